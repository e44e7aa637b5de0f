//! Parameters: the one place where a type may borrow from Lua.
//!
//! A parameter is read in two steps. `hold` converts what is passed by value and finds what is
//! passed by reference; only when every argument is held does `get` take any borrow. So
//! `self:move_to(self.home)` copies `home` before `self` is borrowed.

use super::{Fit, FromLua, Shape};
use crate::error::Result;
use crate::stack::Value;

/// How many of the script's arguments a parameter uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Takes {
    /// The host supplies it.
    Nothing,
    One,
    Rest,
}

/// What a [`Holder`] gives: the parameter's type, borrowing from the holder.
///
/// It is a trait of its own so that `Item` needs no `Self: 'h`, which closures could not prove.
pub trait Lends {
    type Item<'h>;
}

/// Keeps an argument, and whatever it borrows, for the length of the call.
pub trait Holder: Lends {
    /// Called once.
    fn get(&mut self) -> Result<Self::Item<'_>>;
}

/// A parameter type that borrows. It stands for the same type with any lifetime, and so cannot
/// have the blanket impl that `FromLua` types get.
pub trait Borrowed {
    type Holder<'f>: Holder;
    const TAKES: Takes = Takes::One;
    const USES_MLUA: bool = false;

    fn hold(value: Value<'_>) -> Result<Self::Holder<'_>>;
    fn fit(value: Value<'_>) -> Fit;
    fn accepts() -> Shape;
}

/// Selects the impl of [`Param`] for [`FromLua`] types.
pub struct ByValue;

/// Selects the impl of [`Param`] for [`Borrowed`] types.
pub struct ByRef;

/// Selects the impl of [`Param`] for [`Copied`] types.
pub struct ByCopy;

/// Any parameter type. `How` keeps the blanket impls apart.
#[diagnostic::on_unimplemented(
    message = "Lua cannot pass a `{Self}` as an argument",
    label = "no conversion from a Lua value",
    note = "for a type of your own, derive `LuaData` (a plain table, taken by value) or \
            `LuaEntity` (an object, taken by reference, or by value if it is `Clone`), or \
            implement `halua::FromLua`",
    note = "for another crate's type, use `#[lua(with = module)]`, `Serde<T>` or `Mlua<T>`; for \
            the host's own state, `#[lua(context)]`"
)]
pub trait Param<How> {
    type Holder<'f>: Holder;
    const TAKES: Takes;
    const USES_MLUA: bool;
    /// Whether only halua's own code sees the value, and at once.
    const IS_READ_AT_ONCE: bool = false;

    fn hold(value: Value<'_>) -> Result<Self::Holder<'_>>;
    fn fit(value: Value<'_>) -> Fit;
    fn accepts() -> Shape;
}

#[diagnostic::do_not_recommend]
impl<T: FromLua> Param<ByValue> for T {
    type Holder<'f> = Owned<T>;
    const TAKES: Takes = if T::TAKES_REST { Takes::Rest } else { Takes::One };
    const IS_READ_AT_ONCE: bool = T::FROM_SCALAR.is_some();
    const USES_MLUA: bool = T::USES_MLUA;

    #[inline(always)]
    fn hold(value: Value<'_>) -> Result<Owned<T>> {
        let read = if T::TAKES_REST { T::from_list(value) } else { T::from_lua(value) };
        read.map(Owned::new)
    }

    fn fit(value: Value<'_>) -> Fit {
        T::fit(value)
    }

    fn accepts() -> Shape {
        T::accepts()
    }
}

#[diagnostic::do_not_recommend]
impl<T: Borrowed> Param<ByRef> for T {
    type Holder<'f> = T::Holder<'f>;
    const TAKES: Takes = T::TAKES;
    const USES_MLUA: bool = T::USES_MLUA;
    const IS_READ_AT_ONCE: bool = true;

    #[inline(always)]
    fn hold(value: Value<'_>) -> Result<Self::Holder<'_>> {
        T::hold(value)
    }

    fn fit(value: Value<'_>) -> Fit {
        T::fit(value)
    }

    fn accepts() -> Shape {
        T::accepts()
    }
}

/// A reference to a type that crosses by value: `&Config`, `&Vec<T>`, `Option<&String>`.
pub trait Copied {
    type Target: FromLua;
    type Holder: Holder;

    fn hold(value: Self::Target) -> Self::Holder;
}

impl<T: FromLua> Copied for &T {
    type Target = T;
    type Holder = Kept<T>;

    #[inline(always)]
    fn hold(value: T) -> Kept<T> {
        Kept(value)
    }
}

impl<T: Copied> Copied for Option<T> {
    type Target = Option<T::Target>;
    type Holder = Option<T::Holder>;

    #[inline(always)]
    fn hold(value: Self::Target) -> Self::Holder {
        value.map(T::hold)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Copied> Param<ByCopy> for T {
    type Holder<'f> = T::Holder;
    const TAKES: Takes = <T::Target as Param<ByValue>>::TAKES;
    const USES_MLUA: bool = <T::Target as FromLua>::USES_MLUA;

    #[inline(always)]
    fn hold(value: Value<'_>) -> Result<T::Holder> {
        <T::Target as Param<ByValue>>::hold(value)?.get().map(T::hold)
    }

    fn fit(value: Value<'_>) -> Fit {
        <T::Target as FromLua>::fit(value)
    }

    fn accepts() -> Shape {
        <T::Target as FromLua>::accepts()
    }
}

/// Holds a value for the call to borrow.
pub struct Kept<T>(T);

impl<T: 'static> Lends for Kept<T> {
    type Item<'h> = &'h T;
}

impl<T: 'static> Holder for Kept<T> {
    #[inline(always)]
    fn get(&mut self) -> Result<&T> {
        Ok(&self.0)
    }
}

/// Holds a value until the call takes it.
pub struct Owned<T>(Option<T>);

impl<T> Owned<T> {
    #[inline(always)]
    pub(crate) fn new(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: 'static> Lends for Owned<T> {
    type Item<'h> = T;
}

impl<T: 'static> Holder for Owned<T> {
    #[inline(always)]
    fn get(&mut self) -> Result<T> {
        Ok(self.0.take().expect("an argument is taken once"))
    }
}

/// Holds a reference that needs no guard.
pub struct Ready<R>(pub(super) R);

impl<T: ?Sized + 'static> Lends for Ready<&T> {
    type Item<'h> = &'h T;
}

impl<T: ?Sized + 'static> Holder for Ready<&T> {
    #[inline(always)]
    fn get(&mut self) -> Result<&T> {
        Ok(self.0)
    }
}

impl<T: Borrowed> Borrowed for Option<T> {
    type Holder<'f> = Option<T::Holder<'f>>;
    const TAKES: Takes = T::TAKES;
    const USES_MLUA: bool = T::USES_MLUA;

    #[inline(always)]
    fn hold(value: Value<'_>) -> Result<Self::Holder<'_>> {
        if T::TAKES == Takes::One && value.is_nil() { Ok(None) } else { T::hold(value).map(Some) }
    }

    fn fit(value: Value<'_>) -> Fit {
        if value.is_nil() { Fit::Exact } else { T::fit(value) }
    }

    fn accepts() -> Shape {
        Shape::Optional(T::accepts().into())
    }
}

impl<H: Holder> Lends for Option<H> {
    type Item<'h> = Option<H::Item<'h>>;
}

impl<H: Holder> Holder for Option<H> {
    #[inline(always)]
    fn get(&mut self) -> Result<Self::Item<'_>> {
        self.as_mut().map(H::get).transpose()
    }
}
