//! Numbers and booleans.

use std::fmt::Display;
use std::num::NonZero;
use std::time::Duration;

use super::{Filled, Fit, FromLua, Shape, Slot, ToLua};
use crate::error::{Error, Result};
use crate::stack::Value;

/// Why `value` is not an integer from `min` to `max`.
#[cold]
fn bad_integer(value: Value<'_>, min: &dyn Display, max: &dyn Display) -> Error {
    match value.number() {
        None => value.mismatch("integer"),
        Some(float) if float.fract() != 0.0 => {
            Error::conversion(format_args!("integer expected, got {}", value.shown()))
        }
        Some(_) => Error::conversion(format_args!(
            "integer from {min} to {max} expected, got {}",
            value.shown()
        )),
    }
}

#[cold]
fn too_large(integer: &dyn Display) -> Error {
    Error::conversion(format_args!("{integer} does not fit in a Lua integer"))
}

/// An integer type's exact reading of a Lua number.
trait Integer: Sized {
    fn read(value: Value<'_>) -> Option<Self>;
    fn read_slowly(value: Value<'_>) -> Result<Self>;
}

macro_rules! integers {
    ($($ty:ty $({ from { $($from:tt)* } to { $($to:tt)* } })?),*) => {$(
        impl Integer for $ty {
            fn read(value: Value<'_>) -> Option<Self> {
                if let Some(integer) = value.integer() {
                    return Self::try_from(integer).ok();
                }
                // A cast saturates, and `MAX` may round up as a float, so that end needs its own test.
                let float = value.number()?;
                let integer = float as Self;
                (integer as f64 == float && float < Self::MAX as f64 + 1.0).then_some(integer)
            }

            #[inline(never)]
            fn read_slowly(value: Value<'_>) -> Result<Self> {
                Self::read(value).ok_or_else(|| bad_integer(value, &Self::MIN, &Self::MAX))
            }
        }

        impl FromLua for $ty {
            #[inline(always)]
            fn from_lua(value: Value<'_>) -> Result<Self> {
                match value.integer().map(Self::try_from) {
                    Some(Ok(integer)) => Ok(integer),
                    _ => unlikely(Self::read_slowly(value)),
                }
            }

            fn fit(value: Value<'_>) -> Fit {
                match (Self::read(value), value.integer()) {
                    (None, _) => Fit::No,
                    (_, None) => Fit::Loose,
                    _ => Fit::Exact,
                }
            }

            fn accepts() -> Shape {
                Shape::Named("integer")
            }

            $($($from)*)?
        }

        impl ToLua for $ty {
            #[inline(always)]
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                let integer = i64::try_from(*self).map_err(|_| too_large(&{ *self }))?;
                slot.fill(|stack| stack.push_integer(integer))
            }

            $($($to)*)?
        }

        impl FromLua for NonZero<$ty> {
            #[inline]
            fn from_lua(value: Value<'_>) -> Result<Self> {
                Self::new(value.get()?)
                    .ok_or_else(|| Error::conversion("non-zero integer expected, got 0"))
            }

            fn accepts() -> Shape {
                Shape::Named("integer")
            }
        }

        impl ToLua for NonZero<$ty> {
            #[inline]
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                slot.put(self.get())
            }
        }
    )*};
}

/// Keeps the branch that calls it out of the straight line.
#[cold]
#[inline]
fn unlikely<T>(value: T) -> T {
    value
}

integers!(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize, u8 {
    from {
        const FROM_BYTES: Option<fn(&[u8]) -> Vec<u8>> = Some(<[u8]>::to_vec);
    }
    to {
        #[inline]
        fn as_bytes(bytes: &[u8]) -> Option<&[u8]> {
            Some(bytes)
        }
    }
});

impl FromLua for f64 {
    #[inline(always)]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.number().ok_or_else(|| value.mismatch("number"))
    }

    fn fit(value: Value<'_>) -> Fit {
        match value.integer() {
            Some(_) => Fit::Loose,
            None => Fit::exact_if(value.number().is_some()),
        }
    }

    fn accepts() -> Shape {
        Shape::Named("number")
    }
}

impl ToLua for f64 {
    #[inline(always)]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.fill(|stack| stack.push_float(*self))
    }
}

#[inline(always)]
fn narrow(wide: f64) -> Option<f32> {
    let narrow = wide as f32;
    (narrow.is_finite() || !wide.is_finite()).then_some(narrow)
}

impl FromLua for f32 {
    #[inline(always)]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        #[cold]
        fn too_large(value: Value<'_>) -> Error {
            Error::conversion(format_args!("{} is too large for a 32-bit float", value.shown()))
        }
        narrow(value.get()?).ok_or_else(|| too_large(value))
    }

    fn fit(value: Value<'_>) -> Fit {
        f64::fit(value).min(Fit::exact_if(value.number().and_then(narrow).is_some()))
    }

    fn accepts() -> Shape {
        Shape::Named("number")
    }
}

impl ToLua for f32 {
    #[inline(always)]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(f64::from(*self))
    }
}

impl FromLua for bool {
    #[inline(always)]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.boolean().ok_or_else(|| value.mismatch("boolean"))
    }

    fn fit(value: Value<'_>) -> Fit {
        Fit::exact_if(value.boolean().is_some())
    }

    fn accepts() -> Shape {
        Shape::Named("boolean")
    }
}

impl ToLua for bool {
    #[inline(always)]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.fill(|stack| stack.push_bool(*self))
    }
}

impl FromLua for Duration {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        if let Some(Ok(seconds)) = value.integer().map(u64::try_from) {
            return Ok(Self::from_secs(seconds));
        }
        Self::try_from_secs_f64(value.get()?).map_err(|_| {
            let got = value.shown();
            Error::conversion(format_args!("seconds from 0 to 2^64 expected, got {got}"))
        })
    }

    fn accepts() -> Shape {
        Shape::Named("number")
    }
}

impl ToLua for Duration {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(self.as_secs_f64())
    }
}
