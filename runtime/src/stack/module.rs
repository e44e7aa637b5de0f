//! The way in for a native module.

use std::ffi::c_int;
use std::rc::Rc;

use mlua::Lua;
use mlua::ffi::{self, lua_State};

use super::trampoline::{catching, enter};
use super::{Shared, Stack, version};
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
    // SAFETY: by the caller's promise. mlua keeps the thread that it first sees, so it gets one that
    // stays. The state keeps the `Shared`, and the message is not dropped before the jump.
    unsafe {
        let main = version::main_thread(state);
        let shared = catching(|| {
            Shared::of(Lua::get_or_init_from_ptr(main)).map(|shared| Rc::as_ptr(&shared))
        });
        match shared.map_err(|error| &*error.to_string().leak()) {
            Ok(shared) => enter(&*shared, state, |stack| {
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

/// Neovim has `vim.NIL` where JSON and Vimscript have null, and that counts as nil.
fn note_null(stack: Stack<'_>) -> Result<()> {
    let _scope = stack.scope();
    if let Some(vim) = stack.push_globals()?.field("vim")?.table() {
        let null = vim.field("NIL")?;
        super::Pinned::new(null)?;
        stack.shared.null.set(null.userdata_address());
    }
    Ok(())
}
