//! The conversions of objects: by reference, by value, from a table, and on loan.

use std::marker::PhantomData;
use std::rc::Rc;

use super::build::from_table;
use super::cell::{Guard, Holding, Lock};
use super::create::{push_lent, push_root};
use super::lens::{Lens, View};
use super::outline::shape_of;
use super::structs::{Identity, LuaEntity};
use super::ty::{Form, Node};
use super::wording::{borrow, explain};
use crate::convert::{Borrowed, Filled, Fit, Holder, Lends, Loans, Mode, Shape, Slot, ToLua};
use crate::error::{Error, Result};
use crate::stack::{Pinned, Scale, Stack, Value, WeakTable, shrink_by};

/// The node of an object that is or flattens a `T`, and the offset of the `T`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn find<T: LuaEntity>(value: Value<'_>) -> Option<(Node<'_>, usize)> {
    let node = Node::of(value)?;
    Some((node, node.kind.offset_of(T::ty())?))
}

fn fit_reference<T: LuaEntity>(value: Value<'_>) -> Fit {
    match find::<T>(value) {
        Some((node, _)) if std::ptr::eq(node.kind, T::ty()) => Fit::Exact,
        Some(_) => Fit::Loose,
        None => Fit::No,
    }
}

/// Holds an object, and once the call has borrowed it, the guard.
pub struct ObjectHolder<'f, T, const WRITE: bool> {
    node: Node<'f>,
    offset: usize,
    guard: Option<Guard<'f>>,
    ty: PhantomData<fn(T) -> T>,
}

impl<'f, T: LuaEntity, const WRITE: bool> ObjectHolder<'f, T, WRITE> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(value: Value<'f>) -> Result<Self> {
        let (node, offset) = find::<T>(value).ok_or_else(|| value.mismatch(T::NAME))?;
        Ok(Self { node, offset, guard: None, ty: PhantomData })
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn borrow(&mut self) -> Result<*mut T> {
        let guard = self.guard.insert(borrow(self.node, WRITE)?);
        Ok(guard.data.wrapping_add(self.offset).cast())
    }
}

impl<T: LuaEntity> Lends for ObjectHolder<'_, T, false> {
    type Item<'h> = &'h T;
}

impl<T: LuaEntity> Holder for ObjectHolder<'_, T, false> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get(&mut self) -> Result<&T> {
        // SAFETY: the holder keeps the guard for as long as the reference lives.
        self.borrow().map(|value| unsafe { &*value })
    }
}

impl<T: LuaEntity> Lends for ObjectHolder<'_, T, true> {
    type Item<'h> = &'h mut T;
}

impl<T: LuaEntity> Holder for ObjectHolder<'_, T, true> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get(&mut self) -> Result<&mut T> {
        // SAFETY: the holder keeps the exclusive guard for as long as the reference lives.
        self.borrow().map(|value| unsafe { &mut *value })
    }
}

macro_rules! references {
    ($($reference:ty => $write:literal),*) => {$(
        impl<T: LuaEntity> Borrowed for $reference {
            type Holder<'f> = ObjectHolder<'f, T, $write>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn hold(value: Value<'_>) -> Result<Self::Holder<'_>> {
                ObjectHolder::new(value)
            }

            fn fit(value: Value<'_>) -> Fit {
                fit_reference::<T>(value)
            }

            fn accepts() -> Shape {
                shape_of::<T>()
            }
        }
    )*};
}

references!(&T => false, &mut T => true);

/// Stands for a `self` that is taken by value. A `Copy` type is copied; any other leaves its object.
pub struct Consumed<T>(PhantomData<T>);

pub enum ConsumedHolder<'f, T> {
    Copied(Option<T>),
    Object(Value<'f>),
}

impl<T: LuaEntity> Borrowed for Consumed<T> {
    type Holder<'f> = ConsumedHolder<'f, T>;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn hold(value: Value<'_>) -> Result<Self::Holder<'_>> {
        ObjectHolder::<T, false>::new(value)?;
        if T::IS_COPY {
            return Ok(ConsumedHolder::Copied(Some(read_object(value)?)));
        }
        Ok(ConsumedHolder::Object(value))
    }

    fn fit(value: Value<'_>) -> Fit {
        fit_reference::<T>(value)
    }

    fn accepts() -> Shape {
        shape_of::<T>()
    }
}

impl<T: LuaEntity> Lends for ConsumedHolder<'_, T> {
    type Item<'h> = T;
}

impl<T: LuaEntity> Holder for ConsumedHolder<'_, T> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn get(&mut self) -> Result<T> {
        match self {
            Self::Copied(copy) => Ok(copy.take().expect("an argument is taken once")),
            Self::Object(value) => consume(*value),
        }
    }
}

/// The root whose whole value `node` shows, if Lua owns it. An element that `:remove` took out of a
/// collection is still a view, of its keeper.
fn owner_of(node: Node<'_>) -> Option<Node<'_>> {
    match node.parent() {
        Some(keeper) => {
            (matches!(keeper.kind.form, Form::Kept) && !node.projects()).then_some(keeper)
        }
        None => matches!(node.holding(), Holding::Owned | Holding::Consumed).then_some(node),
    }
}

pub(crate) fn consume<T: LuaEntity>(value: Value<'_>) -> Result<T> {
    let node = Node::of(value).filter(|node| std::ptr::eq(node.kind, T::ty()));
    let (node, owner) = node.and_then(|node| Some((node, owner_of(node)?))).ok_or_else(|| {
        Error::access(format_args!(
            "it takes the {} by value, but this one belongs to something else; use ':clone()'",
            T::NAME
        ))
    })?;
    let data = owner.consume().map_err(|refusal| explain(node, refusal))?;
    // SAFETY: the root owned this `T`, and has let go of it.
    let object = unsafe { data.cast::<T>().read() };
    shrink_by(|scale| object.weigh(scale));
    Ok(object)
}

#[cold]
fn not_clone(name: &str) -> Error {
    Error::conversion(format_args!("{name} cannot be copied, because its Rust type is not Clone"))
}

/// A `T` of its own from an object, which is cloned, or from a table that describes one.
#[inline]
pub fn read_object<T: LuaEntity>(value: Value<'_>) -> Result<T> {
    let Some((node, offset)) = find::<T>(value) else { return from_table(value) };
    let clone = T::CLONE.ok_or_else(|| not_clone(T::NAME))?;
    let guard = borrow(node, false)?;
    // SAFETY: the guard borrows the object, which has a `T` at this offset.
    let object = unsafe { &*guard.data.wrapping_add(offset).cast() };
    if std::mem::needs_drop::<T>() {
        Scale::of(|scale| T::weigh(object, scale)).spend(value.stack())?;
    }
    Ok(clone(object))
}

pub fn fit_object<T: LuaEntity>(value: Value<'_>) -> Fit {
    match fit_reference::<T>(value) {
        Fit::No if value.table().is_some() => Fit::of(read_object::<T>(value)).min(Fit::Loose),
        fit => fit,
    }
}

/// Moves `value` into a new object.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn push_object<T: LuaEntity>(value: T, slot: Slot<'_>) -> Result<Filled<'_>> {
    let lock = slot.is_frozen().then_some(Lock::Copy);
    slot.fill(|stack| match T::IDENTITY {
        // Being constant, the guard keeps `push_id` out of an unoptimised build of other types.
        Some(identity) if const { T::IDENTITY.is_some() } => push_id(stack, value, &identity),
        _ => {
            let weight = admit(stack, &value)?;
            push_root(stack, T::ty(), Holding::Owned, lock, ())?.fill(value);
            stack.grow_by(weight);
            Ok(())
        }
    })
}

/// Checks that Lua may keep `object` within the memory limit, and returns what it counts for.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) fn admit<T: LuaEntity>(stack: Stack<'_>, object: &T) -> Result<usize> {
    if std::mem::needs_drop::<T>() { stack.admit(|scale| object.weigh(scale)) } else { Ok(0) }
}

/// Pushes the one object that stands for `id`, which is made if no script holds it.
fn push_id<T: LuaEntity>(stack: Stack<'_>, id: T, identity: &Identity<T>) -> Result<()> {
    struct Ids(Pinned);
    let make = || Ok(Rc::new(Ids(Pinned::new(WeakTable::push(stack)?.0.value())?)));
    let ids = stack.stored(std::ptr::from_ref(T::ty()).addr(), make)?.0.push_table(stack)?;
    let ids = WeakTable(ids);
    let key = stack.push((identity.bytes)(&id))?;
    let find = || loop {
        if let Some(found) = ids.get(key).transpose() {
            break found;
        }
    };
    let mut known = find()?;
    if known.is_nil() {
        let root = push_root(stack, T::ty(), Holding::Owned, Some(Lock::Field), ())?;
        // Allocating may have run a finalizer that made this id too.
        known = find()?;
        if known.is_nil() {
            ids.insert(key, root.userdata)?;
            root.userdata.push()?;
            root.fill(id);
            stack.collapse_to(ids.0.value().index());
            return Ok(());
        }
    }
    if !(identity.equal)(&read_object(known)?, &id) {
        let message = format_args!("two unequal {} ids hash alike; derive its Hash", T::NAME);
        return Err(Error::conversion(message));
    }
    stack.collapse_to(ids.0.value().index());
    Ok(())
}

/// Gives Lua an object by reference: the argument that it came from, or else a clone.
pub fn copy_object<'s, T: LuaEntity>(value: &T, slot: Slot<'s>) -> Result<Filled<'s>> {
    if slot.mode() == Mode::Borrowed {
        let stack = slot.stack();
        let is_value = |&argument: &Value<'_>| {
            find::<T>(argument).is_some_and(|(node, offset)| {
                let address = node.last_address().wrapping_add(offset);
                node.root().is_borrowed() && std::ptr::eq(address.cast(), value)
            })
        };
        if let Some(argument) = (1..=stack.top()).map(|index| stack.at(index)).find(is_value) {
            return slot.fill(|_| argument.push());
        }
    }
    push_object(T::CLONE.ok_or_else(|| not_clone(T::NAME))?(value), slot)
}

fn can_lend<T: LuaEntity>(slot: &Slot<'_>) -> bool {
    slot.mode() == Mode::Argument && T::IDENTITY.is_none()
}

/// # Safety
///
/// `value` stays valid, and for a write is not otherwise used, until the loans end.
unsafe fn lend<'s, T: LuaEntity>(
    value: *mut T,
    lock: Option<Lock>,
    slot: Slot<'s>,
    loans: &mut Loans<'_>,
) -> Result<Filled<'s>> {
    slot.fill(|stack| {
        let node = push_lent(stack, T::ty(), lock)?;
        // SAFETY: the cell is in the userdata that was just pushed.
        unsafe { loans.end_with(stack.last(), node.data())? };
        node.data().set(value.cast());
        Ok(())
    })
}

pub fn lend_object<'s, 'l, T: LuaEntity>(
    value: &'l T,
    slot: Slot<'s>,
    loans: &mut Loans<'l>,
) -> Result<Filled<'s>> {
    if !can_lend::<T>(&slot) {
        return copy_object(value, slot);
    }
    // SAFETY: the reference outlives the loans, and the lock rules out writes.
    unsafe { lend(std::ptr::from_ref(value).cast_mut(), Some(Lock::Shared), slot, loans) }
}

#[diagnostic::do_not_recommend]
impl<T: LuaEntity> ToLua for &mut T {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        // Only an argument of its own can be lent. Anywhere else a write could not reach Rust.
        let mode = if slot.mode() == Mode::Returned { Mode::Borrowed } else { Mode::Frozen };
        copy_object::<T>(self, slot.in_mode(mode))
    }

    fn pass<'s, 'l>(self, slot: Slot<'s>, loans: &mut Loans<'l>) -> Result<Filled<'s>>
    where
        Self: 'l,
    {
        if !can_lend::<T>(&slot) {
            return self.to_lua(slot);
        }
        // SAFETY: the reference is exclusive, is used up here, and outlives the loans.
        unsafe { lend(self, None, slot, loans) }
    }

    fn gives() -> Shape {
        shape_of::<T>()
    }
}

/// Shows an object as a live view, or an id as itself.
pub struct ObjectLens<T>(PhantomData<T>);

// SAFETY: the view's type is `T`'s own.
unsafe impl<T: LuaEntity> Lens for ObjectLens<T> {
    type Value = T;
    const HOLDS_OBJECTS: bool = true;
    const VIEW: Option<View> = if T::IDENTITY.is_some() { None } else { Some(View::of(T::ty)) };

    #[inline]
    fn read(value: Value<'_>) -> Result<T> {
        read_object(value)
    }

    fn write<'s>(value: &T, slot: Slot<'s>) -> Result<Filled<'s>> {
        copy_object(value, slot)
    }

    fn weigh(value: &T, scale: &mut Scale) {
        value.weigh(scale);
    }

    fn give(value: T, slot: Slot<'_>) -> Result<Filled<'_>> {
        push_object(value, slot)
    }
}
