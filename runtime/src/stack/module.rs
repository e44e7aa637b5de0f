//! The way in for a native module.

use std::ffi::c_int;
use std::rc::Rc;

use mlua::Lua;
use mlua::ffi::{self, lua_State};

use super::trampoline::{catching, enter};
use super::{Kind, Pinned, Shared, Stack, version};
use crate::error::Result;

/// Runs `body` as the whole of a `luaopen_` function.
///
/// # Safety
///
/// Lua is calling that function with `state`, and its frame owns nothing.
pub(crate) unsafe fn open_module(
    state: *mut lua_State,
    body: fn(Stack<'_>) -> Result<c_int>,
) -> c_int {
    stay_loaded();
    // SAFETY: by the caller's promise. A module's `Shared` is never freed, and the message is not
    // dropped before the jump.
    unsafe {
        match shared_of(state).map_err(|error| &*error.to_string().leak()) {
            Ok(shared) => enter(&*shared, state, false, |stack| {
                note_null(stack)?;
                body(stack)
            }),
            Err(message) => {
                ffi::lua_pushlstring(state, message.as_ptr().cast(), message.len());
                ffi::lua_error(state)
            }
        }
    }
}

/// This library's part of the state. Only the first `require` asks mlua: a later one may come from
/// a finalizer, after the closing state has freed mlua's part.
///
/// # Safety
///
/// As for [`open_module`]. It can raise.
unsafe fn shared_of(state: *mut lua_State) -> Result<*const Shared> {
    static KEY: u8 = 0;
    let key = (&raw const KEY).cast();
    // SAFETY: a new frame has room, and nothing is left to drop at a call that can raise. mlua keeps
    // the thread that it first sees, so it gets one that stays.
    unsafe {
        ffi::lua_rawgetp(state, ffi::LUA_REGISTRYINDEX, key);
        let known = ffi::lua_touserdata(state, -1);
        ffi::lua_pop(state, 1);
        if !known.is_null() {
            return Ok(known.cast());
        }
        let main = version::main_thread(state);
        let shared = catching(|| Ok(Rc::as_ptr(&Shared::of(Lua::get_or_init_from_ptr(main))?)))?;
        ffi::lua_pushlightuserdata(state, shared.cast_mut().cast());
        ffi::lua_rawsetp(state, ffi::LUA_REGISTRYINDEX, key);
        Ok(shared)
    }
}

/// A closing Lua 5.1 or LuaJIT unloads the library before it runs older finalizers, which may still
/// call it. glibc and macOS keep a library that has a thread-local destructor to run, and musl
/// unloads nothing.
fn stay_loaded() {
    struct Anchor;
    impl Drop for Anchor {
        fn drop(&mut self) {}
    }
    thread_local!(static ANCHOR: Anchor = const { Anchor });
    _ = ANCHOR.try_with(|_| ());
}

/// Neovim has `vim.NIL` where JSON and Vimscript have null, and that counts as nil.
fn note_null(stack: Stack<'_>) -> Result<()> {
    let _scope = stack.scope();
    if let Some(vim) = stack.push_globals()?.field("vim")?.table() {
        let null = vim.field("NIL")?;
        if null.kind() == Kind::Userdata && stack.shared.null.get() == 0 {
            Pinned::new(null)?;
            stack.shared.null.set(null.userdata_memory().addr());
        }
    }
    Ok(())
}
