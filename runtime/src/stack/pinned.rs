//! Lua values that Rust keeps. They live in the registry, which has no limit but memory.

use std::ffi::c_int;
use std::rc::Rc;

use mlua::ffi;

use super::{Scalar, Shared, Stack, Table, Value, prim};
use crate::error::{Error, Result};

/// A value that halua keeps for as long as the state lives, and uses only on that state.
pub(crate) struct Pinned {
    reference: c_int,
    pin: prim::Pin,
}

impl Pinned {
    pub(crate) fn new(value: Value<'_>) -> Result<Self> {
        let stack = value.stack;
        stack.reserve(3)?;
        value.push()?;
        // SAFETY: the value is on top, and `luaL_ref`, which has room, pops it.
        unsafe {
            let pin = prim::pin(stack.state(), stack.top());
            let reference =
                stack.allocate(1, 0, |state| ffi::luaL_ref(state, ffi::LUA_REGISTRYINDEX))?;
            Ok(Self { reference, pin })
        }
    }

    #[inline(always)]
    pub(crate) fn push<'a>(&self, stack: Stack<'a>) -> Result<Value<'a>> {
        stack.reserve(1)?;
        // SAFETY: there is room, and this state's registry keeps the value.
        unsafe { prim::push_pinned(stack.state(), self.reference, self.pin) };
        Ok(stack.last())
    }

    #[inline(always)]
    pub(crate) fn push_table<'a>(&self, stack: Stack<'a>) -> Result<Table<'a>> {
        self.push(stack)?.table().ok_or_else(|| Error::script("halua's registry was altered"))
    }
}

/// The registry slots behind [`Ref`]s. A slot is never given back to Lua, only reused, which takes
/// one store where `luaL_ref` and `luaL_unref` take several.
#[derive(Default)]
pub(super) struct References {
    /// Each slot's registry key, and how many `Ref`s share it.
    slots: Vec<(c_int, usize)>,
    free: Vec<u32>,
}

/// A value that is kept until this and its clones are dropped. Users may carry it to another state.
pub(crate) struct Ref {
    shared: Rc<Shared>,
    value: Pinned,
    slot: u32,
}

impl Ref {
    #[inline(always)]
    pub(crate) fn new(value: Value<'_>) -> Result<Self> {
        assert!(!value.is_nil());
        let stack = value.stack;
        stack.reserve(1)?;
        let mut references = stack.shared.references.borrow_mut();
        let Some(slot) = references.free.pop() else {
            drop(references);
            return Self::in_new_slot(value);
        };
        let (reference, count) = &mut references.slots[slot as usize];
        *count = 1;
        // SAFETY: there is room, and the registry has the key, so nothing is allocated.
        let pin = unsafe {
            if !stack.shared.registry.try_set((*reference).into(), stack.state(), value.index) {
                prim::push_copy(stack.state(), value.index);
                ffi::lua_rawseti(stack.state(), ffi::LUA_REGISTRYINDEX, (*reference).into());
            }
            prim::pin(stack.state(), value.index)
        };
        let value = Pinned { reference: *reference, pin };
        Ok(Self { shared: stack.shared.handle(), value, slot })
    }

    #[cold]
    fn in_new_slot(value: Value<'_>) -> Result<Self> {
        let shared = value.stack.shared;
        let value = Pinned::new(value)?;
        let slots = &mut shared.references.borrow_mut().slots;
        slots.push((value.reference, 1));
        Ok(Self { shared: shared.handle(), value, slot: slots.len() as u32 - 1 })
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Shared {
        &self.shared
    }

    #[inline(always)]
    pub(crate) fn push<'a>(&self, stack: Stack<'a>) -> Result<Value<'a>> {
        stack.shared.check_same(&self.shared, "value")?;
        self.value.push(stack)
    }

    #[inline(always)]
    pub(crate) fn push_table<'a>(&self, stack: Stack<'a>) -> Result<Table<'a>> {
        stack.shared.check_same(&self.shared, "value")?;
        self.value.push_table(stack)
    }
}

impl Clone for Ref {
    fn clone(&self) -> Self {
        self.shared.references.borrow_mut().slots[self.slot as usize].1 += 1;
        Self { shared: Rc::clone(&self.shared), value: Pinned { ..self.value }, slot: self.slot }
    }
}

impl Drop for Ref {
    #[inline]
    fn drop(&mut self) {
        let mut references = self.shared.references.borrow_mut();
        let count = &mut references.slots[self.slot as usize].1;
        *count -= 1;
        if *count > 0 {
            return;
        }
        references.free.push(self.slot);
        drop(references);
        // A state that is closing frees the value anyway.
        let Ok(_open) = self.shared.lua() else { return };
        let (stack, reference) = (Stack { shared: &self.shared }, self.value.reference.into());
        // SAFETY: the state is open, and its registry has the key, so nothing is allocated.
        unsafe {
            let is_cleared = self.shared.registry.try_set_scalar(reference, Scalar::Boolean(false));
            if !is_cleared && stack.push_bool(false).is_ok() {
                ffi::lua_rawseti(stack.state(), ffi::LUA_REGISTRYINDEX, reference);
            }
        }
    }
}
