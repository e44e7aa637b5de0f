//! Lua values that halua keeps for good. They live in the registry, which has no limit but memory.

use std::cell::RefCell;
use std::ffi::c_int;

use mlua::ffi;
use rustc_hash::FxHashMap;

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
        self.push(stack)?.table().ok_or_else(altered)
    }
}

impl<'a> Stack<'a> {
    /// Pushes a name that the host is likely to use again. The first so many are kept, which saves
    /// Lua's hashing, and on some Luas a protected call.
    #[inline]
    pub(crate) fn push_name(self, name: &str) -> Result<Value<'a>> {
        const MOST: usize = 256;
        const LONGEST: usize = 64;
        #[derive(Default)]
        struct Names(RefCell<FxHashMap<Box<[u8]>, Pinned>>);
        #[cold]
        fn push_new<'a>(stack: Stack<'a>, names: &Names, name: &str) -> Result<Value<'a>> {
            let value = stack.push_str(name)?;
            if name.len() <= LONGEST && names.0.borrow().len() < MOST {
                let pinned = Pinned::new(value)?;
                names.0.borrow_mut().insert(name.as_bytes().into(), pinned);
            }
            Ok(value)
        }
        let names = self.singleton::<Names>()?;
        let known = names.0.borrow().get(name.as_bytes()).copied();
        known.map_or_else(|| push_new(self, names, name), |known| known.push(self))
    }
}

#[cold]
pub(super) fn altered() -> Error {
    Error::script("halua's registry was altered")
}
