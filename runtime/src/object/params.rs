//! Objects on their way to Rust: by reference, by value, or from a table.

use std::marker::PhantomData;

use super::build::from_table;
use super::cell::{Guard, Holding};
use super::outline::shape_of;
use super::structs::LuaEntity;
use super::ty::{Form, Node};
use super::wording::{borrow, explain, not_clone};
use crate::convert::{Borrowed, Fit, Holder, Lends, Shape};
use crate::error::{Error, Result};
use crate::stack::{Scale, Value, shrink_by};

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
