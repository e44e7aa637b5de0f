//! `Option`, references and smart pointers.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use super::{Filled, Fit, FromLua, Loans, Shape, Slot, Spread, ToLua};
use crate::error::{Error, Result};
use crate::stack::{Scalar, Scale, Value};

impl<T: FromLua> FromLua for Option<T> {
    const FILLS_HOLES: bool = true;
    const USES_MLUA: bool = T::USES_MLUA;

    #[inline(always)]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        if value.is_nil() { Ok(None) } else { T::from_lua(value).map(Some) }
    }

    #[inline]
    fn from_list(first: Value<'_>) -> Result<Self> {
        if first.is_nil() { Ok(None) } else { T::from_list(first).map(Some) }
    }

    fn fit(value: Value<'_>) -> Fit {
        if value.is_nil() { Fit::Exact } else { T::fit(value) }
    }

    fn accepts() -> Shape {
        Shape::Optional(T::accepts().into())
    }
}

#[cold]
fn indistinct() -> Error {
    Error::conversion("a `Some` that holds nil cannot be told from `None`")
}

#[inline(always)]
fn optional<'s, T>(
    option: Option<T>,
    slot: Slot<'s>,
    write: impl FnOnce(T, Slot<'s>) -> Result<Filled<'s>>,
) -> Result<Filled<'s>> {
    let stack = slot.stack();
    let Some(value) = option else { return slot.fill(|stack| stack.push_nil()) };
    let filled = write(value, slot)?;
    if stack.last().is_nil() { Err(indistinct()) } else { Ok(filled) }
}

impl<T: ToLua> ToLua for Option<T> {
    fn weigh(&self, scale: &mut Scale) {
        self.iter().for_each(|value| value.weigh(scale));
    }

    #[inline(always)]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        optional(self.as_ref(), slot, T::to_lua)
    }

    #[inline(always)]
    fn move_to_lua(self, slot: Slot<'_>) -> Result<Filled<'_>> {
        optional(self, slot, T::move_to_lua)
    }

    /// `Some((a, b))` is two results, and `None` one nil, as is the custom in Lua.
    #[inline(always)]
    fn spread<'l>(self, list: &mut Spread<'_, '_, 'l>) -> Result<()>
    where
        Self: 'l,
    {
        let Some(value) = self else { return list.push(()) };
        let before = list.count();
        value.spread(list)?;
        if list.count() == before {
            // `Some(())` has nothing else to show that it is not `None`.
            return list.push(true);
        }
        if list.first_since(before).is_nil() { Err(indistinct()) } else { Ok(()) }
    }

    #[inline]
    fn pass<'s, 'l>(self, slot: Slot<'s>, loans: &mut Loans<'l>) -> Result<Filled<'s>>
    where
        Self: 'l,
    {
        optional(self, slot, |value, slot| value.pass(slot, loans))
    }

    fn gives() -> Shape {
        Shape::Optional(T::gives().into())
    }
}

impl<T: ToLua + ?Sized> ToLua for &T {
    const STAYS_DISTINCT: bool = T::STAYS_DISTINCT;
    const AS_TEXT: Option<fn(&Self) -> &str> = match T::AS_TEXT {
        Some(_) => Some(|this| T::AS_TEXT.map_or("", |text| text(this))),
        None => None,
    };

    #[inline(always)]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        T::to_lua(self, slot.borrowed())
    }

    #[inline(always)]
    fn to_scalar(&self) -> Option<Scalar> {
        T::to_scalar(self)
    }

    #[inline]
    fn pass<'s, 'l>(self, slot: Slot<'s>, loans: &mut Loans<'l>) -> Result<Filled<'s>>
    where
        Self: 'l,
    {
        T::lend(self, slot, loans)
    }

    fn gives() -> Shape {
        T::gives().single()
    }
}

impl<T: FromLua> FromLua for Box<T> {
    const FILLS_HOLES: bool = T::FILLS_HOLES;
    const USES_MLUA: bool = T::USES_MLUA;

    #[inline]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.stack().spend_on::<T>(1)?;
        value.stack().wrapped(|| T::from_lua(value)).map(Self::new)
    }

    fn fit(value: Value<'_>) -> Fit {
        value.stack().wrapped(|| Ok(T::fit(value))).unwrap_or(Fit::No)
    }

    fn accepts() -> Shape {
        T::accepts()
    }
}

impl<T: ToLua> ToLua for Box<T> {
    fn weigh(&self, scale: &mut Scale) {
        scale.add(size_of::<T>());
        T::weigh(self, scale);
    }

    #[inline]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        T::to_lua(self, slot)
    }

    #[inline]
    fn move_to_lua(self, slot: Slot<'_>) -> Result<Filled<'_>> {
        T::move_to_lua(*self, slot)
    }

    fn gives() -> Shape {
        T::gives().single()
    }
}

impl ToLua for Box<str> {
    fn weigh(&self, scale: &mut Scale) {
        scale.add(self.len());
    }

    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        str::to_lua(self, slot)
    }

    fn gives() -> Shape {
        str::gives()
    }
}

/// Others may hold the same value, so these cross as references do.
macro_rules! shared {
    ($($ty:ty $(where $bound:ident { $weigh:item })?),*) => {$(
        impl<T: ToLua + ?Sized $(+ $bound)?> ToLua for $ty {
            $($weigh)?

            #[inline]
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                T::to_lua(self, slot.borrowed())
            }

            fn gives() -> Shape {
                T::gives().single()
            }
        }
    )*};
}

shared!(Rc<T>, Arc<T>, Cow<'_, T> where ToOwned {
    fn weigh(&self, scale: &mut Scale) {
        if let Self::Owned(_) = self {
            T::weigh(self, scale);
        }
    }
});
