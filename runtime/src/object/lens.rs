//! How a property or an element of each Rust type shows in Lua: as a value, or as a live view.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::marker::PhantomData;
use std::num::NonZero;
use std::ptr::null_mut;

use super::cell::Project;
use super::ty::{Type, Weigh};
use crate::call::{Callback, TypedCallback};
use crate::convert::{Codec, Filled, FromBytes, FromLua, Generated, Mlua, Slot, Stateless, ToLua};
use crate::error::Result;
use crate::stack::{Scale, Value};

/// The view that a lens gives of its value.
#[derive(Clone, Copy)]
pub struct View {
    pub(super) ty: fn() -> &'static Type,
    /// Leads from the value to what the view shows, if that is elsewhere.
    pub(super) project: Option<Project>,
    /// Whether `project` may find nothing.
    pub(super) optional: bool,
}

impl View {
    pub(super) const fn of(ty: fn() -> &'static Type) -> Self {
        Self { ty, project: None, optional: false }
    }
}

/// One way to show a Rust type as a property.
///
/// # Safety
///
/// If there is a `VIEW`, `target` leads from a `Value` to a value of the view's type, or to null,
/// and is the identity unless the view has a `project`.
pub unsafe trait Lens: 'static {
    type Value: 'static;
    const VIEW: Option<View> = None;
    const FILLS_HOLES: bool = false;
    /// Whether `give` moves objects, which `write` might not be able to clone.
    const HOLDS_OBJECTS: bool = false;
    const FROM_BYTES: Option<FromBytes<Self::Value>> = None;

    fn read(value: Value<'_>) -> Result<Self::Value>;
    fn write<'s>(value: &Self::Value, slot: Slot<'s>) -> Result<Filled<'s>>;

    /// Gives Lua a value that was taken out of a collection.
    fn give(value: Self::Value, slot: Slot<'_>) -> Result<Filled<'_>> {
        Self::write(&value, slot)
    }

    /// See `ToLua::weigh`.
    fn weigh(value: &Self::Value, scale: &mut Scale);

    /// # Safety
    ///
    /// `value` points to a `Value` that is borrowed, exclusively if `write`.
    #[inline(always)]
    unsafe fn target(value: *mut u8, _write: bool) -> *mut u8 {
        value
    }
}

/// How to weigh a lens's value with its type erased.
pub(super) const fn weigher_through<L: Lens>() -> Option<Weigh> {
    unsafe fn weigh<L: Lens>(value: *const u8, scale: &mut Scale) {
        // SAFETY: the caller borrows one of the lens's values.
        L::weigh(unsafe { &*value.cast() }, scale);
    }
    if std::mem::needs_drop::<L::Value>() { Some(weigh::<L>) } else { None }
}

/// A type that has a lens of its own, and so can be an element of a live collection.
pub trait Live: ToLua + Sized + 'static {
    type Lens: Lens<Value = Self>;
}

/// Shows a value by converting it. A table or an object made that way is read-only.
pub struct Plain<T>(PhantomData<T>);

// SAFETY: there is no view.
unsafe impl<T: FromLua + ToLua> Lens for Plain<T> {
    type Value = T;
    const FILLS_HOLES: bool = T::FILLS_HOLES;
    const FROM_BYTES: Option<FromBytes<T>> = T::FROM_BYTES;

    #[inline(always)]
    fn read(value: Value<'_>) -> Result<T> {
        T::from_lua(value)
    }

    #[inline(always)]
    fn write<'s>(value: &T, slot: Slot<'s>) -> Result<Filled<'s>> {
        value.to_lua(slot)
    }

    fn weigh(value: &T, scale: &mut Scale) {
        value.weigh(scale);
    }

    fn give(value: T, slot: Slot<'_>) -> Result<Filled<'_>> {
        value.move_to_lua(slot)
    }
}

/// Like [`Plain`], through the codec that `C`, a function with no captures, returns.
pub(super) struct Coded<T, C>(PhantomData<(T, C)>);

// SAFETY: there is no view.
unsafe impl<T: 'static, C: Fn() -> Codec<T> + Stateless> Lens for Coded<T, C> {
    type Value = T;

    #[inline(always)]
    fn read(value: Value<'_>) -> Result<T> {
        (Generated::<C>::closure()().read)(value)
    }

    #[inline(always)]
    fn write<'s>(value: &T, slot: Slot<'s>) -> Result<Filled<'s>> {
        (Generated::<C>::closure()().write)(value, slot)
    }

    fn weigh(value: &T, scale: &mut Scale) {
        (Generated::<C>::closure()().weigh)(value, scale);
    }
}

macro_rules! plain {
    ($([$($generics:tt)*] $ty:ty),* $(,)?) => {$(
        impl<$($generics)*> Live for $ty
        where
            Self: FromLua + ToLua,
        {
            type Lens = Plain<Self>;
        }
    )*};
}

macro_rules! plain_integers {
    ($($ty:ty),*) => { plain!($([] $ty, [] NonZero<$ty>),*); };
}

plain_integers!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
plain! {
    [] f32, [] f64, [] bool, [] char, [] String, [] Box<str>, [] std::rc::Rc<str>,
    [] std::sync::Arc<str>, [] Cow<'static, str>, [] std::path::PathBuf, [] std::ffi::OsString,
    [] std::time::Duration, [] Callback, [A, R] TypedCallback<A, R>, [T] Mlua<T>,
    [] mlua::Value, [] mlua::Table, [] mlua::Function, [] mlua::Thread, [] mlua::LuaString,
    [] mlua::AnyUserData, [T, S] HashSet<T, S>, [T] BTreeSet<T>,
    [A, B] (A, B), [A, B, C] (A, B, C), [A, B, C, D] (A, B, C, D),
}
#[cfg(feature = "serde")]
plain!([T] crate::convert::Serde<T>);

pub struct OptionOf<T>(PhantomData<T>);

impl<T: Live> Live for Option<T> {
    type Lens = OptionOf<T>;
}

// SAFETY: `target` leads to the inner lens's target, whose type the view has.
unsafe impl<T: Live> Lens for OptionOf<T> {
    type Value = Option<T>;
    const FILLS_HOLES: bool = true;
    const HOLDS_OBJECTS: bool = T::Lens::HOLDS_OBJECTS;
    const VIEW: Option<View> = match T::Lens::VIEW {
        Some(inner) => Some(View { project: Some(Self::target), optional: true, ..inner }),
        None => None,
    };

    #[inline]
    fn read(value: Value<'_>) -> Result<Option<T>> {
        if value.is_nil() { Ok(None) } else { T::Lens::read(value).map(Some) }
    }

    #[inline]
    fn write<'s>(value: &Option<T>, slot: Slot<'s>) -> Result<Filled<'s>> {
        value.to_lua(slot)
    }

    fn weigh(value: &Option<T>, scale: &mut Scale) {
        value.weigh(scale);
    }

    fn give(value: Option<T>, slot: Slot<'_>) -> Result<Filled<'_>> {
        value.move_to_lua(slot)
    }

    unsafe fn target(value: *mut u8, write: bool) -> *mut u8 {
        // SAFETY: by the caller's promise.
        unsafe { through::<Option<T>, T>(value, write, Option::as_ref, Option::as_mut) }
    }
}

pub struct BoxOf<T>(PhantomData<T>);

impl<T: Live> Live for Box<T> {
    type Lens = BoxOf<T>;
}

// SAFETY: as for `OptionOf`.
unsafe impl<T: Live> Lens for BoxOf<T> {
    type Value = Box<T>;
    const FILLS_HOLES: bool = T::Lens::FILLS_HOLES;
    const HOLDS_OBJECTS: bool = T::Lens::HOLDS_OBJECTS;
    const VIEW: Option<View> = match T::Lens::VIEW {
        Some(inner) => Some(View { project: Some(Self::target), ..inner }),
        None => None,
    };

    fn read(value: Value<'_>) -> Result<Box<T>> {
        T::Lens::read(value).map(Box::new)
    }

    fn write<'s>(value: &Box<T>, slot: Slot<'s>) -> Result<Filled<'s>> {
        T::to_lua(value, slot)
    }

    fn weigh(value: &Box<T>, scale: &mut Scale) {
        value.weigh(scale);
    }

    fn give(value: Box<T>, slot: Slot<'_>) -> Result<Filled<'_>> {
        T::Lens::give(*value, slot)
    }

    unsafe fn target(value: *mut u8, write: bool) -> *mut u8 {
        // SAFETY: by the caller's promise.
        unsafe { through::<Box<T>, T>(value, write, |boxed| Some(boxed), |boxed| Some(boxed)) }
    }
}

/// # Safety
///
/// As for [`Lens::target`], on an `Outer`.
#[inline(always)]
unsafe fn through<Outer, T: Live>(
    outer: *mut u8,
    write: bool,
    shared: impl FnOnce(&Outer) -> Option<&T>,
    exclusive: impl FnOnce(&mut Outer) -> Option<&mut T>,
) -> *mut u8 {
    // SAFETY: by the caller's promise, which covers what the outer value holds.
    unsafe {
        match part(outer, write, shared, exclusive) {
            inner if inner.is_null() => inner,
            inner => T::Lens::target(inner, write),
        }
    }
}

/// The address of a part of `whole`, or null. It takes an exclusive reference only for a write,
/// because other readers may hold shared ones.
///
/// # Safety
///
/// `whole` points to a `Whole` that is borrowed, exclusively if `write`.
#[inline(always)]
pub(super) unsafe fn part<Whole, T>(
    whole: *mut u8,
    write: bool,
    shared: impl FnOnce(&Whole) -> Option<&T>,
    exclusive: impl FnOnce(&mut Whole) -> Option<&mut T>,
) -> *mut u8 {
    // SAFETY: by the caller's promise.
    let found = unsafe {
        match write {
            true => exclusive(&mut *whole.cast()).map(std::ptr::from_mut),
            false => shared(&*whole.cast()).map(|part| std::ptr::from_ref(part).cast_mut()),
        }
    };
    found.map_or(null_mut(), |part| part.cast())
}
