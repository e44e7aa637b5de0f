//! `#[lua_fn(raw)]`: a function that works on its Lua stack itself.

use std::ffi::c_int;
use std::marker::PhantomData;

use super::glue::{Generated, Stateless};
use super::{FromLua, ToLua};
use crate::error::{Error, Result};
use crate::stack::{Entry, Native, Stack, Value};

/// The Lua stack of a `#[lua_fn(raw)]` function.
///
/// It starts with the arguments. Index 1 is the bottom and -1 the top; any index that names no
/// value is an error. The function returns how many of the values on top are its results.
///
/// ```
/// use halua::{RawStack, prelude::*};
///
/// /// Returns its arguments, the last first.
/// #[lua_fn(raw)]
/// fn last_first(stack: &mut RawStack) -> halua::Result<usize> {
///     stack.insert(1)?;
///     Ok(stack.len())
/// }
///
/// let rt = Runtime::new()?;
/// rt.bind::<last_first>()?;
/// assert_eq!(rt.eval::<(i64, i64, i64)>("last_first(1, 2, 3)")?, (3, 1, 2));
/// # Ok::<(), halua::Error>(())
/// ```
pub struct RawStack<'f> {
    stack: Stack<'f>,
    /// The top, as this function left it. Anything above belongs to a call that it is making.
    top: c_int,
}

impl<'f> RawStack<'f> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.top as usize
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Converts the value at `index`.
    pub fn get<T: FromLua>(&self, index: i32) -> Result<T> {
        let value = self.at(index)?;
        value.get().map_err(|error| error.within(format_args!("bad value at index {index}")))
    }

    /// The type of the value at `index`, as messages name it.
    pub fn type_name(&self, index: i32) -> Result<String> {
        self.at(index).map(Value::type_name)
    }

    /// Pushes one value.
    pub fn push(&mut self, value: impl ToLua) -> Result<()> {
        self.change(|raw| {
            raw.stack.push(value).map(drop).inspect_err(|_| raw.stack.truncate(raw.top))
        })
    }

    /// Makes the value at `index` the top, by popping or by pushing nils. Zero empties the stack.
    pub fn set_top(&mut self, index: i32) -> Result<()> {
        let top = self.top;
        let len = if index < 0 { top + 1 + index } else { index };
        if len < 0 {
            return Err(self.bad_index(index));
        }
        self.change(|raw| {
            raw.stack.reserve((len - top).max(0))?;
            raw.stack.truncate(len.min(top));
            (top..len).try_for_each(|_| raw.stack.push_nil())
        })
    }

    /// Pushes the value at `index` again.
    pub fn duplicate(&mut self, index: i32) -> Result<()> {
        self.change(|raw| raw.at(index)?.push().map(drop))
    }

    /// Removes the value at `index`. Those above it move down.
    pub fn remove(&mut self, index: i32) -> Result<()> {
        self.change(|raw| raw.at(index).map(|value| raw.stack.remove(value.index())))
    }

    /// Moves the top value to `index`. Those from there on move up.
    pub fn insert(&mut self, index: i32) -> Result<()> {
        self.change(|raw| raw.at(index).map(|value| raw.stack.insert(value.index())))
    }

    /// Overwrites the value at `index` with the top value, and pops that.
    pub fn replace(&mut self, index: i32) -> Result<()> {
        self.change(|raw| raw.at(index)?.assign(raw.stack.last()).map(|()| raw.stack.pop(1)))
    }

    fn change(&mut self, change: impl FnOnce(&Self) -> Result<()>) -> Result<()> {
        if !self.stack.is_as_counted() || self.stack.top() != self.top {
            return Err(Error::script("cannot change the stack while a conversion is using it"));
        }
        let changed = change(self);
        self.top = self.stack.top();
        changed
    }

    fn at(&self, index: i32) -> Result<Value<'f>> {
        if !self.stack.is_as_counted() {
            return Err(Error::script("cannot read the stack from inside another call"));
        }
        let top = self.top.min(self.stack.top());
        match if index < 0 { top + 1 + index } else { index } {
            absolute if (1..=top).contains(&absolute) => Ok(self.stack.at(absolute)),
            _ => Err(self.bad_index(index)),
        }
    }

    fn bad_index(&self, index: i32) -> Error {
        Error::script(format_args!("bad stack index {index} (the stack holds {})", self.len()))
    }
}

impl Stack<'_> {
    /// Comes before the host's own code wherever nothing else has been pushed. A [`RawStack`] that
    /// such code has captured then sees that the stack is in use.
    pub(crate) fn push_placeholder(self) -> Result<()> {
        self.push_nil()
    }
}

struct Raw<F>(PhantomData<F>);

impl<F: Fn(&mut RawStack<'_>) -> Result<usize> + Stateless> Native for Raw<F> {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let mut raw = RawStack { stack, top: stack.top() };
        let count = Generated::<F>::closure()(&mut raw);
        stack.recount();
        match count? {
            count if count <= raw.len().min(stack.top() as usize) => Ok(count as c_int),
            count => Err(Error::script(format_args!(
                "cannot return {count} results (the stack holds {})",
                raw.len()
            ))),
        }
    }
}

/// The C function that runs `body`.
pub const fn raw_entry<F: Fn(&mut RawStack<'_>) -> Result<usize> + Stateless>(_: F) -> Entry {
    Entry::of::<Raw<F>>()
}
