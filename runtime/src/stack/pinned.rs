//! Lua values that halua keeps for good. They live in the registry, which has no limit but memory.

use std::ffi::c_int;

use mlua::ffi;

use super::{Stack, Table, Value, prim, version};
use crate::error::{Error, Result};

/// A value that halua keeps for as long as the state lives, and uses only on that state.
#[derive(Clone, Copy)]
pub(crate) struct Pinned {
    pub(super) reference: c_int,
    pub(super) pin: prim::Pin,
}

impl Pinned {
    pub(crate) fn new(value: Value<'_>) -> Result<Self> {
        let stack = value.stack;
        stack.reserve(3)?;
        value.push()?;
        // SAFETY: the value is on top, and there is room. Storing it raises only for memory.
        unsafe {
            if stack.has_memory() {
                Ok(Self::of_top(stack.state())).inspect(|_| stack.moved(-1))
            } else {
                stack.protect(1, 0, |state| Self::of_top(state))
            }
        }
    }

    /// Pops the top value into the registry. It needs room for two values, and can raise.
    pub(super) unsafe fn of_top(state: *mut ffi::lua_State) -> Self {
        // SAFETY: by the caller's promise.
        unsafe {
            let pin = prim::pin(state, prim::top(state));
            Self { pin, reference: version::new_reference(state) }
        }
    }

    #[inline(always)]
    pub(crate) fn push<'a>(&self, stack: Stack<'a>) -> Result<Value<'a>> {
        self.put(stack).map(|()| stack.last())
    }

    /// Like [`push`](Self::push), for a caller that has no use for its place.
    #[inline(always)]
    pub(crate) fn put(&self, stack: Stack<'_>) -> Result<()> {
        stack.reserve(1)?;
        // SAFETY: there is room, and this state's registry keeps the value.
        unsafe { prim::push_pinned(stack.state(), self.reference, self.pin) };
        stack.moved(1);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push_table<'a>(&self, stack: Stack<'a>) -> Result<Table<'a>> {
        stack.reserve(1)?;
        // SAFETY: there is room, and this state's registry keeps the value.
        let found = unsafe { prim::push_pinned_for_type(stack.state(), self.reference, self.pin) };
        stack.moved(1);
        if found == ffi::LUA_TTABLE { Ok(Table(stack.last())) } else { Err(altered()) }
    }
}

#[cold]
pub(super) fn altered() -> Error {
    Error::script("halua's registry was altered")
}
