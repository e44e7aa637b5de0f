//! Live views of `Vec`, `VecDeque`, arrays and boxed slices.

use std::any::TypeId;
use std::collections::VecDeque;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::cell::{Key, Lock};
use super::collection::{Listed, NextElement};
use super::lens::{Lens, Live, View, part};
use super::spot::{Spot, Views};
use super::ty::{Collection, Form, Node, Order, Shortcut, Type};
use super::wording::{borrow, fixed};
use crate::convert::{Each, Filled, Slot, ToLua, read_array, read_vec, write_list};
use crate::error::{Error, Result};
use crate::stack::{Entry, Glance, Scale, Value, WeakTable};

/// A container that a list view can show.
pub trait List: ToLua + Sized + 'static {
    type Item: ToLua + 'static;
    /// Whether it crosses as a string when its items are bytes.
    const MAY_BE_TEXT: bool = false;
    const IS_FIXED: bool = false;

    fn read<L: Lens<Value = Self::Item>>(value: Value<'_>) -> Result<Self>;
    fn items(&self) -> impl ExactSizeIterator<Item = &Self::Item>;
    fn len(&self) -> usize {
        self.items().len()
    }

    fn at(&self, n: usize) -> Option<&Self::Item>;
    fn at_mut(&mut self, n: usize) -> Option<&mut Self::Item>;
    /// `n` is at most the length.
    fn insert_at(&mut self, n: usize, item: Self::Item) -> Result<()>;
    /// `n` is below the length.
    fn remove_at(&mut self, n: usize) -> Result<Option<Self::Item>>;
    /// Frees room, if most of it is unused.
    fn trim(&mut self) {}
}

fn each<L: Lens>() -> Each<L::Value, impl Fn(Value<'_>) -> Result<L::Value>> {
    Each { read: L::read, fills_holes: L::FILLS_HOLES, from_scalar: None }
}

fn read_items<L: Lens>(value: Value<'_>) -> Result<Vec<L::Value>> {
    read_view::<L>(value)?.map_or_else(|| read_vec(value, each::<L>()), Ok)
}

/// Reads a list view element by element, if nil may be among them. A table made from it could not
/// end in nil.
fn read_view<L: Lens>(value: Value<'_>) -> Result<Option<Vec<L::Value>>> {
    let Some(node) = Node::of_userdata(value).filter(|_| L::FILLS_HOLES) else { return Ok(None) };
    let Form::List(list) = &node.kind.form else { return Ok(None) };
    // SAFETY: the guard borrows the list that the operations were made for.
    let len = unsafe { (list.len)(borrow(node, false)?.data) };
    let stack = value.stack();
    let item = |n: usize| {
        let _scope = stack.scope();
        L::read(value.lookup(stack.push(n)?)?).map_err(|error| error.at_index(n))
    };
    stack.nested(|| (1..=len).map(item).collect()).map(Some)
}

macro_rules! trimming {
    () => {
        fn trim(&mut self) {
            if self.len() < self.capacity() / 4 {
                self.shrink_to(2 * self.len());
            }
        }
    };
}
pub(super) use trimming;

macro_rules! indexing {
    () => {
        fn items(&self) -> impl ExactSizeIterator<Item = &T> {
            self.iter()
        }

        #[inline(always)]
        fn at(&self, n: usize) -> Option<&T> {
            self.get(n)
        }

        #[inline(always)]
        fn at_mut(&mut self, n: usize) -> Option<&mut T> {
            self.get_mut(n)
        }
    };
}

impl<T: ToLua + 'static> List for Vec<T> {
    type Item = T;
    const MAY_BE_TEXT: bool = true;
    indexing!();
    trimming!();

    fn read<L: Lens<Value = T>>(value: Value<'_>) -> Result<Self> {
        match L::FROM_BYTES {
            Some(from_bytes) => value.as_bytes().map(from_bytes),
            None => read_items::<L>(value),
        }
    }

    fn insert_at(&mut self, n: usize, item: T) -> Result<()> {
        self.insert(n, item);
        Ok(())
    }

    fn remove_at(&mut self, n: usize) -> Result<Option<T>> {
        Ok(Some(self.remove(n)))
    }
}

impl<T: ToLua + 'static> List for VecDeque<T> {
    type Item = T;
    indexing!();
    trimming!();

    fn read<L: Lens<Value = T>>(value: Value<'_>) -> Result<Self> {
        read_items::<L>(value).map(Self::from)
    }

    fn insert_at(&mut self, n: usize, item: T) -> Result<()> {
        self.insert(n, item);
        Ok(())
    }

    fn remove_at(&mut self, n: usize) -> Result<Option<T>> {
        Ok(self.remove(n))
    }
}

impl<T: ToLua + 'static, const N: usize> List for [T; N] {
    type Item = T;
    const IS_FIXED: bool = true;
    indexing!();

    fn read<L: Lens<Value = T>>(value: Value<'_>) -> Result<Self> {
        let Some(items) = read_view::<L>(value)? else { return read_array(value, each::<L>()) };
        items.try_into().map_err(|items: Vec<T>| {
            Error::conversion(format_args!(
                "list of length {N} expected, got length {}",
                items.len()
            ))
        })
    }

    fn insert_at(&mut self, _: usize, _: T) -> Result<()> {
        Err(fixed(N))
    }

    fn remove_at(&mut self, _: usize) -> Result<Option<T>> {
        Err(fixed(N))
    }
}

impl<T: ToLua + 'static> List for Box<[T]> {
    type Item = T;
    const MAY_BE_TEXT: bool = true;
    const IS_FIXED: bool = true;
    indexing!();

    fn read<L: Lens<Value = T>>(value: Value<'_>) -> Result<Self> {
        Vec::read::<L>(value).map(Vec::into_boxed_slice)
    }

    fn insert_at(&mut self, _: usize, _: T) -> Result<()> {
        Err(fixed(List::len(self)))
    }

    fn remove_at(&mut self, _: usize) -> Result<Option<T>> {
        Err(fixed(List::len(self)))
    }
}

#[cold]
fn out_of_range(len: usize) -> Error {
    Error::access(format_args!("index out of range; the length is {len}"))
}

/// Shows the container `C` as a list whose elements go through `L`. With `NUMBERS`, bytes are
/// copied out as a list too.
pub struct ListOf<C, L, const NUMBERS: bool = false>(PhantomData<(C, L)>);

impl<T: Live> Live for Vec<T> {
    type Lens = ListOf<Self, T::Lens>;
}

impl<T: Live> Live for VecDeque<T> {
    type Lens = ListOf<Self, T::Lens>;
}

impl<T: Live> Live for Box<[T]> {
    type Lens = ListOf<Self, T::Lens>;
}

impl<T: Live, const N: usize> Live for [T; N] {
    type Lens = ListOf<Self, T::Lens>;
}

// SAFETY: the view's operations are made for `C`, which is the value itself.
unsafe impl<C: List, L: Lens<Value = C::Item>, const NUMBERS: bool> Lens for ListOf<C, L, NUMBERS> {
    type Value = C;
    const HOLDS_OBJECTS: bool = L::HOLDS_OBJECTS;
    const VIEW: Option<View> = match C::MAY_BE_TEXT && L::FROM_BYTES.is_some() {
        true => None,
        false => Some(View::of(|| Self::TYPE)),
    };

    fn read(value: Value<'_>) -> Result<C> {
        C::read::<L>(value)
    }

    fn write<'s>(list: &C, slot: Slot<'s>) -> Result<Filled<'s>> {
        if NUMBERS { write_list(slot, list.items(), L::write) } else { list.to_lua(slot) }
    }

    fn weigh(value: &C, scale: &mut Scale) {
        value.weigh(scale);
    }

    fn give(list: C, slot: Slot<'_>) -> Result<Filled<'_>> {
        if NUMBERS { Self::write(&list, slot) } else { list.move_to_lua(slot) }
    }
}

impl<C: List, L: Lens<Value = C::Item>, const NUMBERS: bool> Listed for ListOf<C, L, NUMBERS> {
    #[inline(always)]
    unsafe fn read_quickly(list: *mut u8, n: usize, glance: Glance<'_>) -> Option<c_int> {
        // SAFETY: by the caller's promise.
        unsafe { Self::quickly::<false>(list, n, glance) }
    }

    #[inline(always)]
    unsafe fn len(list: *const u8) -> usize {
        // SAFETY: by the caller's promise.
        unsafe { &*list.cast::<C>() }.len()
    }
}

/// A Lua index, counted from 0. One below 1 becomes a position that no list has.
#[inline(always)]
fn position(key: Value<'_>) -> Result<usize> {
    Ok(usize::try_from(key.get::<i64>()?).unwrap_or(0).wrapping_sub(1))
}

/// Each `unsafe` function here requires a node or an address that stands for a `C`.
impl<C: List, L: Lens<Value = C::Item>, const NUMBERS: bool> ListOf<C, L, NUMBERS> {
    /// What an element takes in the list itself.
    const ROOM: usize = size_of::<C::Item>();

    const TYPE: &'static Type = &Type {
        name: "list",
        drop: None,
        weigh: None,
        copy: Some(Self::copy),
        form: Form::List(Collection {
            len: Self::len,
            get: Self::get,
            set: Self::set,
            insert: Self::insert,
            remove: Self::remove,
            order: Order::Positions(TypeId::of::<Self>(), Entry::quick::<NextElement<Self>>()),
            is_fixed: C::IS_FIXED,
            has_sure_views: matches!(L::VIEW, Some(View { optional: false, .. })),
            quick: Some([Self::quickly::<false>, Self::quickly::<true>]),
        }),
    };

    unsafe fn copy(list: *const u8, slot: Slot<'_>) -> Result<Filled<'_>> {
        // SAFETY: the caller borrows the list.
        Self::write(unsafe { &*list.cast() }, slot)
    }

    #[inline(always)]
    unsafe fn element(list: *mut u8, key: *const u8, write: bool) -> *mut u8 {
        // SAFETY: the caller borrows the list as `write` says, and a list's key is a position.
        unsafe {
            let n = *key.cast::<usize>();
            part::<C, _>(list, write, |list| list.at(n), |list| list.at_mut(n))
        }
    }

    #[inline(always)]
    unsafe fn quickly<const WRITE: bool>(
        list: *mut u8,
        n: usize,
        glance: Glance<'_>,
    ) -> Option<c_int> {
        // SAFETY: the list is free for this access, and the shortcut names its elements' type.
        unsafe {
            let place = NonNull::new(Self::element(list, (&raw const n).cast(), WRITE))?.as_ptr();
            let shortcut = Shortcut::of::<L>();
            if WRITE { shortcut.write(place, glance) } else { shortcut.read(place, glance) }
        }
    }

    #[inline(always)]
    fn spot<'a>(owner: Node<'a>, label: Value<'a>, n: &usize) -> Spot<'a> {
        let element = Some((Self::element as _, std::ptr::from_ref(n).cast()));
        Spot { owner, label, offset: 0, element, lock: None }
    }

    unsafe fn get<'a>(owner: Node<'a>, key: Value<'a>) -> Result<()> {
        let n = position(key)?;
        // SAFETY: the list's elements are the lens's values.
        unsafe { Self::spot(owner, key, &n).read::<L>(|| Ok(Some((Key::Position(n), None)))) }
    }

    /// As with a table, the index after the last appends, and nil at the last index removes.
    unsafe fn set<'a>(owner: Node<'a>, key: Value<'a>, value: Value<'a>) -> Result<()> {
        let n = position(key)?;
        let spot = Self::spot(owner, key, &n);
        // SAFETY: as in `get`. The closures run while the list is borrowed exclusively.
        unsafe {
            if value.is_nil() && (!L::FILLS_HOLES || Self::nil_clears(spot, n)?) {
                return Self::clear(spot, n);
            }
            spot.assign::<L>(value, Self::ROOM, |list, new| {
                let list = &mut *list.cast::<C>();
                match (list.len(), list.at_mut(n)) {
                    (_, Some(element)) => Ok(Some(std::mem::replace(element, new))),
                    (len, None) if n == len => list.insert_at(n, new).map(|()| None),
                    (len, None) => Err(out_of_range(len)),
                }
            })
        }
    }

    /// Where nil is an element like any other, writing it keeps the length. It clears only beyond
    /// the list, and as the last step of `table.remove`.
    #[inline(never)]
    unsafe fn nil_clears(spot: Spot<'_>, n: usize) -> Result<bool> {
        // SAFETY: the guard borrows the list.
        let len = unsafe { Self::len(borrow(spot.owner, false)?.data) };
        Ok(n > len || (n + 1 >= len && spot.label.stack().is_called_by_table("remove")?))
    }

    #[inline(never)]
    unsafe fn clear(spot: Spot<'_>, n: usize) -> Result<()> {
        // SAFETY: as in `set`.
        let taken = unsafe {
            spot.take::<L>(Some(Lock::Replaced), Self::ROOM, |list| {
                let list = &mut *list.cast::<C>();
                match list.len() {
                    len if n >= len => Ok(None),
                    len if n + 1 == len => Self::remove_from(list, spot, n),
                    _ => Err(Error::access("nil would leave a hole; use ':remove'")),
                }
            })
        };
        taken.map(drop)
    }

    fn remove_from(list: &mut C, spot: Spot<'_>, n: usize) -> Result<Option<C::Item>> {
        let removed = list.remove_at(n);
        if spot.label.stack().is_thrifty() {
            list.trim();
        }
        removed
    }

    unsafe fn insert<'a>(owner: Node<'a>, key: Value<'a>, value: Value<'a>) -> Result<()> {
        let n = position(key)?;
        let spot = Self::spot(owner, key, &n);
        let new = L::read(value)?;
        let weight = spot.admit::<L>(&new, Self::ROOM)?;
        // SAFETY: the guards borrow the list.
        unsafe {
            let appends = n >= Self::len(borrow(owner, false)?.data);
            let spare = if L::VIEW.is_none() || appends { None } else { spare_views(spot)? };
            let shifted = shift(spot, spare, n, 1)?;
            let guard = borrow(owner, true)?;
            match Self::len(guard.data) {
                len if n > len => return Err(out_of_range(len)),
                _ => (*guard.data.cast::<C>()).insert_at(n, new)?,
            }
            key.stack().grow_by(weight);
            follow(spot, shifted)
        }
    }

    unsafe fn remove<'a>(owner: Node<'a>, key: Value<'a>) -> Result<()> {
        let n = position(key)?;
        let spot = Self::spot(owner, key, &n);
        // SAFETY: as in `set`.
        unsafe {
            let spare = if L::VIEW.is_none() { None } else { spare_views(spot)? };
            let copy = spot.copy_ahead::<L>()?;
            let mut shifted = None;
            let taken = spot.take::<L>(None, Self::ROOM, |list| match Self::len(list) {
                len if n >= len => Err(out_of_range(len)),
                len => {
                    shifted = shift(spot, spare.filter(|_| n + 1 < len), n, -1)?;
                    Self::remove_from(&mut *list.cast(), spot, n)
                }
            })?;
            follow(spot, shifted)?;
            taken.give::<L>(key.stack(), copy)
        }
    }
}

/// Pushes an empty table of views, if the list has any.
fn spare_views(spot: Spot<'_>) -> Result<Option<WeakTable<'_>>> {
    spot.views()?.map(|_| WeakTable::push(spot.label.stack())).transpose()
}

/// Fills `spare` with the list's views as they will be once an element is inserted at position `n`
/// (`by` is 1) or removed there (-1). That can fail, so it comes before the change, but after
/// anything that can run a finalizer.
fn shift<'a>(
    spot: Spot<'a>,
    spare: Option<WeakTable<'a>>,
    n: usize,
    by: i64,
) -> Result<Option<WeakTable<'a>>> {
    let Some(shifted) = spare else { return Ok(None) };
    let stack = spot.label.stack();
    let Some(Views::OfElements(views)) = spot.views()? else { unreachable!("a list's views stay") };
    views.for_each(|key, view| {
        let index = key.get::<i64>()?;
        match (index as usize - 1).cmp(&n) {
            std::cmp::Ordering::Less => shifted.insert(key, view),
            std::cmp::Ordering::Equal if by < 0 => Ok(()),
            _ => shifted.insert(stack.push(index + by)?, view),
        }
    })?;
    // With this room, `follow` cannot fail after the list has changed.
    stack.reserve(16)?;
    Ok(Some(shifted))
}

/// Makes each view follow its element to the new position, as a reference to a table would.
fn follow<'a>(spot: Spot<'a>, shifted: Option<WeakTable<'a>>) -> Result<()> {
    let Some(views) = shifted else { return Ok(()) };
    spot.set_views(views.0)?;
    views.for_each(|key, view| {
        let n = position(key)?;
        Node::of_userdata(view).inspect(|node| node.shift_to(n));
        Ok(())
    })
}
