//! Lua values that Rust keeps. They live in the registry, which has no limit but memory.

use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

use mlua::ffi;
use rustc_hash::FxHashMap;

use super::{Scalar, Shared, Stack, Table, Value, api, finalize, prim, version};
use crate::error::{Error, Result};

/// A value that halua keeps for as long as the state lives, and uses only on that state.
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

    /// Pushes the value without saying where, which through the C API saves a call.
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

/// The registry slots behind [`Ref`]s. A slot is never given back to Lua, only reused, which takes
/// one store where `luaL_ref` and `luaL_unref` take several.
#[derive(Default)]
pub(super) struct References {
    /// How many `Ref`s share each slot, by its key.
    counts: Vec<usize>,
    /// The script version that a slot's value belongs to, for the few that have one.
    versions: FxHashMap<usize, Version>,
    free: Vec<usize>,
    /// Slots that were let go of while Luau was sweeping, and still hold their values.
    swept: Vec<usize>,
}

impl References {
    #[inline(never)]
    fn forget_version(&mut self, key: usize) {
        self.versions.remove(&key);
    }
}

/// One run of a script's top level. It is retired when a reload replaces it, or when it fails.
#[derive(Clone, Default)]
pub(crate) struct Version(Rc<Cell<bool>>);

impl Version {
    pub(crate) fn retire(&self) {
        self.0.set(true);
    }
}

/// A value that is kept until this and its clones are dropped. Users may carry it to another state.
pub(crate) struct Ref {
    shared: Rc<Shared>,
    key: usize,
}

impl Ref {
    #[inline(always)]
    pub(crate) fn new(value: Value<'_>) -> Result<Self> {
        assert!(!value.is_nil());
        let stack = value.stack;
        let mut references = stack.shared.references.borrow_mut();
        let Some(key) = references.free.pop() else {
            drop(references);
            return Self::in_new_slot(value);
        };
        references.counts[key] = 1;
        drop(references);
        let this = Self { shared: stack.shared.handle(), key };
        // SAFETY: the registry has the key, so nothing is allocated.
        unsafe {
            if !stack.shared.registry.try_set(key as i64, stack.state(), value.index) {
                value.put()?;
                ffi::lua_rawseti(stack.state(), ffi::LUA_REGISTRYINDEX, in_registry(key));
                stack.moved(-1);
            }
        }
        Ok(this)
    }

    #[cold]
    fn in_new_slot(value: Value<'_>) -> Result<Self> {
        let shared = value.stack.shared;
        let key = Pinned::new(value)?.reference as usize;
        let counts = &mut shared.references.borrow_mut().counts;
        counts.resize(counts.len().max(key + 1), 0);
        counts[key] = 1;
        Ok(Self { shared: shared.handle(), key })
    }

    /// Makes the value part of the script whose top level is running, if there is one.
    #[inline(always)]
    pub(crate) fn in_loading_version(self) -> Self {
        #[cold]
        fn note(shared: &Shared, key: usize, version: &Version) {
            shared.references.borrow_mut().versions.insert(key, version.clone());
        }
        self.shared
            .loading
            .borrow()
            .as_ref()
            .inspect(|version| note(&self.shared, self.key, version));
        self
    }

    /// Whether the value is part of a script version that is retired.
    #[inline(always)]
    pub(crate) fn is_retired(&self) -> bool {
        let versions = &self.shared.references.borrow().versions;
        !versions.is_empty() && versions.get(&self.key).is_some_and(|version| version.0.get())
    }

    #[inline(always)]
    pub(crate) fn shared(&self) -> &Shared {
        &self.shared
    }

    #[inline(always)]
    pub(crate) fn push<'a>(&self, stack: Stack<'a>) -> Result<Value<'a>> {
        self.put(stack).map(|()| stack.last())
    }

    /// See [`Pinned::put`].
    #[inline(always)]
    pub(crate) fn put(&self, stack: Stack<'_>) -> Result<()> {
        stack.shared.check_same(&self.shared, "value")?;
        stack.reserve(1)?;
        // SAFETY: there is room, and the registry is a table.
        unsafe {
            if !stack.shared.registry.try_push(self.key as i64, stack.state()) {
                api::push_element(
                    stack.state(),
                    ffi::LUA_REGISTRYINDEX,
                    in_registry(self.key) as _,
                );
            }
        }
        stack.moved(1);
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn push_table<'a>(&self, stack: Stack<'a>) -> Result<Table<'a>> {
        self.push(stack)?.table().ok_or_else(altered)
    }
}

#[inline(always)]
fn in_registry(key: usize) -> ffi::lua_Integer {
    version::registry_key(key as c_int).into()
}

#[cold]
fn altered() -> Error {
    Error::script("halua's registry was altered")
}

impl Clone for Ref {
    fn clone(&self) -> Self {
        self.shared.references.borrow_mut().counts[self.key] += 1;
        Self { shared: Rc::clone(&self.shared), key: self.key }
    }
}

impl Drop for Ref {
    #[inline]
    fn drop(&mut self) {
        let mut references = self.shared.references.borrow_mut();
        let count = &mut references.counts[self.key];
        *count -= 1;
        if *count > 0 {
            return;
        }
        if !references.versions.is_empty() {
            references.forget_version(self.key);
        }
        if finalize::is_sweeping() {
            return references.swept.push(self.key);
        }
        drop(references);
        // A state that is closing frees the value anyway.
        if let Ok(_open) = self.shared.lua() {
            self.shared.with_stack(|stack| stack.release(self.key));
        }
    }
}

impl Stack<'_> {
    /// Lets go of the value in a slot, and frees that for reuse.
    #[inline(always)]
    fn release(self, key: usize) {
        // SAFETY: the registry has the key, so nothing is allocated.
        unsafe {
            let is_cleared =
                self.shared.registry.try_set_scalar(key as i64, Scalar::Boolean(false));
            if !is_cleared && self.push_bool(false).is_ok() {
                ffi::lua_rawseti(self.state(), ffi::LUA_REGISTRYINDEX, in_registry(key));
                self.moved(-1);
            }
        }
        self.shared.references.borrow_mut().free.push(key);
    }

    #[inline(always)]
    pub(super) fn release_swept(self) {
        if cfg!(feature = "luau") {
            let swept = std::mem::take(&mut self.shared.references.borrow_mut().swept);
            swept.into_iter().for_each(|key| self.release(key));
        }
    }
}
