//! Dropping what a userdata owns when Lua collects it.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::links::Destructor;
use super::trampoline::contain;
use super::{Entry, Native, Stack, version};
use crate::error::Result;

/// Drops what one kind of userdata owns.
pub(crate) trait Finalize {
    /// Returns `false` if that is still in use, and must wait for a later collection.
    ///
    /// # Safety
    ///
    /// `memory` is that of a userdata of this kind.
    unsafe fn finalize(memory: NonNull<u8>) -> bool;
}

/// A [`Finalize`], in the forms that the Luas need.
#[derive(Clone, Copy)]
pub(crate) struct Finalizer {
    pub(super) metamethod: Entry,
    pub(super) destructor: Destructor,
}

thread_local! {
    /// Whether Luau is in the middle of freeing memory, when no call into it is allowed. A destructor
    /// gets nothing to find its state by, so this is for all states of the thread.
    static IS_SWEEPING: Cell<bool> = const { Cell::new(false) };
}

#[inline(always)]
pub(super) fn is_sweeping() -> bool {
    cfg!(feature = "luau") && IS_SWEEPING.get()
}

impl Finalizer {
    pub(crate) const fn of<F: Finalize>() -> Self {
        unsafe extern "C" fn destructor<F: Finalize>(_: *mut lua_State, memory: *mut c_void) {
            let outer = IS_SWEEPING.replace(true);
            if let Some(memory) = NonNull::new(memory) {
                // SAFETY: Luau calls this with the userdata that was made with it. Nothing can
                // resurrect one, so it is not in use.
                contain(|| _ = unsafe { F::finalize(memory.cast()) });
            }
            IS_SWEEPING.set(outer);
        }
        Self { metamethod: Entry::of::<Collect<F>>(), destructor: destructor::<F> }
    }
}

struct Collect<F>(PhantomData<F>);

impl<F: Finalize> Native for Collect<F> {
    const IS_ESSENTIAL: bool = true;

    fn call(stack: Stack<'_>) -> Result<c_int> {
        // SAFETY: the metatable is protected, so only the collector calls this, with its userdata.
        let is_done = unsafe {
            NonNull::new(ffi::lua_touserdata(stack.state(), 1))
                .is_none_or(|memory| F::finalize(memory.cast()))
        };
        if is_done {
            return Ok(0);
        }
        if !version::FINALIZES_AGAIN {
            return Retry::<F>::schedule(stack).map(|()| 0);
        }
        // Setting the metatable again has the userdata finalized when it is next unreachable.
        if let Some(metatable) = stack.at(1).metatable()? {
            stack.at(1).set_metatable(metatable)?;
        }
        Ok(0)
    }
}

/// The finalizer of a piece of garbage that stands in for a userdata whose own has had its turn.
struct Retry<F>(PhantomData<F>);

impl<F: Finalize> Retry<F> {
    /// Has the next collection try the userdata at index 1 again.
    fn schedule(stack: Stack<'_>) -> Result<()> {
        let metatable = stack.push_table(0, 1)?;
        stack.at(1).push()?;
        stack.push_closure(Entry::of::<Self>(), 1)?;
        metatable.pop_field(c"__gc")?;
        // SAFETY: the body leaves one userdata.
        unsafe { stack.protect(0, 1, |state| _ = ffi::lua_newuserdata(state, 0))? };
        stack.last().set_metatable(metatable)
    }
}

impl<F: Finalize> Native for Retry<F> {
    const IS_ESSENTIAL: bool = true;

    fn call(stack: Stack<'_>) -> Result<c_int> {
        stack.at(1).assign(stack.captured(1)?)?;
        Collect::<F>::call(stack)
    }
}
