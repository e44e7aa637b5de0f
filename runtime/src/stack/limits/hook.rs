//! Stopping Lua code whose time is up.
//!
//! Lua calls the hook every few instructions and at every call, which covers loops that C runs over
//! functions. Once the time is up, it raises at every instruction, call and return, so catching its
//! error gains a script nothing. Luau has an interrupt instead, at every loop, call and return.
//!
//! # Safety
//!
//! Every function needs a valid `state`.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::with_running;

/// Reading the clock costs more than the rest of the hook, so it waits for so many calls.
const CALLS: u32 = 8;

/// Whether the time is up, after an event that counts as `weight` calls.
#[inline]
fn is_late(state: *mut lua_State, weight: u32) -> bool {
    let late = with_running(|_, limits| match limits.patience.get().checked_sub(weight) {
        Some(left) => {
            limits.patience.set(left);
            limits.has_run_over()
        }
        None => {
            limits.patience.set(CALLS - 1);
            limits.is_late(state)
        }
    });
    late == Some(true)
}

/// Raises the running call's overrun. No frame that it jumps over may own anything.
#[cold]
unsafe fn raise(state: *mut lua_State) -> ! {
    let message = with_running(|_, limits| {
        limits.overrun.borrow().as_ref().map(|error| std::ptr::from_ref(error.message()))
    });
    // SAFETY: the overrun stays as it is until its call returns. Lua gives a hook room, but Luau
    // gives an interrupt none.
    unsafe {
        #[cfg(feature = "luau")]
        ffi::lua_rawcheckstack(state, 1);
        let message = message.flatten().map_or("", |message| &*message);
        ffi::lua_pushlstring(state, message.as_ptr().cast(), message.len());
        ffi::lua_error(state)
    }
}

/// Raises if the time is up, for a C function that owns nothing and has room for one value.
pub(in crate::stack) unsafe fn check(state: *mut lua_State) {
    if is_late(state, 1) {
        // SAFETY: by the caller's promise.
        unsafe { raise(state) }
    }
}

/// Like [`check`], but sure to read the clock.
#[inline(never)]
pub(in crate::stack) unsafe fn check_now(state: *mut lua_State) {
    if is_late(state, CALLS) {
        // SAFETY: by the caller's promise.
        unsafe { raise(state) }
    }
}

cfg_select! {
    feature = "luau" => {
        pub(super) unsafe fn install(state: *mut lua_State) {
            unsafe extern "C-unwind" fn interrupt(state: *mut lua_State, collecting: c_int) {
                if collecting < 0 {
                    // SAFETY: Luau allows an error wherever it interrupts, but in the collector.
                    unsafe { check(state) }
                }
            }
            // SAFETY: by the module's contract.
            unsafe { (*ffi::lua_callbacks(state)).interrupt = Some(interrupt) }
        }

        pub(in crate::stack) unsafe fn was_stopped(_: *mut lua_State) -> bool {
            false
        }
    }
    _ => {
        /// The clock is also read after so many instructions.
        const INSTRUCTIONS: c_int = 64;

        /// Coroutines get the hook from the thread that makes them.
        pub(super) unsafe fn install(state: *mut lua_State) {
            let events = ffi::LUA_MASKCOUNT | ffi::LUA_MASKCALL;
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_sethook(state, Some(hook), events, INSTRUCTIONS) };
        }

        /// Whether the hook has raised on this thread, which has not run since. Lua turns hooks off
        /// inside a hook, and leaves them off in a coroutine that dies of its error. So closing such
        /// a coroutine would run its `__close` handlers with no limit.
        pub(in crate::stack) unsafe fn was_stopped(state: *mut lua_State) -> bool {
            // SAFETY: by the module's contract.
            unsafe {
                ffi::lua_gethook(state).is_some_and(|own| std::ptr::fn_addr_eq(own, stop as ffi::lua_Hook))
            }
        }

        unsafe extern "C-unwind" fn hook(state: *mut lua_State, event: *mut ffi::lua_Debug) {
            // SAFETY: Lua gives a hook its running thread and the event.
            unsafe {
                let weight = if (*event).event == ffi::LUA_HOOKCOUNT { CALLS } else { 1 };
                if is_late(state, weight) {
                    stop(state, event);
                }
            }
        }

        /// The hook of a thread that ran out of time. It steps down when the thread next runs in time.
        #[inline(never)]
        unsafe extern "C-unwind" fn stop(state: *mut lua_State, event: *mut ffi::lua_Debug) {
            let events = ffi::LUA_MASKCOUNT | ffi::LUA_MASKCALL | ffi::LUA_MASKRET;
            let late = with_running(|shared, limits| limits.has_run_over().then_some(shared.main));
            // SAFETY: as in `hook`, and the main thread is valid. This frame owns nothing.
            unsafe {
                let Some(main) = late.flatten() else { return install(state) };
                for thread in [state, main] {
                    ffi::lua_sethook(thread, Some(stop), events, 1);
                }
                if !is_haluas_own(state, event) {
                    raise(state)
                }
            }
        }

        /// Whether the event is the start or the end of one of halua's protected operations, which
        /// must still work, so that it can tidy up.
        unsafe fn is_haluas_own(state: *mut lua_State, event: *mut ffi::lua_Debug) -> bool {
            // SAFETY: a hook has room, and the function is popped again.
            unsafe {
                matches!((*event).event, ffi::LUA_HOOKCALL | ffi::LUA_HOOKRET)
                    && ffi::lua_getinfo(state, c"f".as_ptr(), event) != 0
                    && {
                        let function = ffi::lua_tocfunction(state, -1);
                        ffi::lua_pop(state, 1);
                        let own: ffi::lua_CFunction = crate::stack::protect::run_job;
                        function.is_some_and(|function| std::ptr::fn_addr_eq(function, own))
                    }
            }
        }
    }
}
