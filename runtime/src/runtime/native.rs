//! Native modules: a `#[lua_module]` as a `luaopen_` function in a library that Lua loads.

use std::ffi::c_int;

use crate::describe::{self, Bind, Item};
use crate::editor;
use crate::error::Result;
use crate::stack::{self, Stack};

/// The whole of `luaopen_name`. It returns the module's table, and sets no globals.
///
/// # Safety
///
/// Lua is calling that function with `state`.
#[doc(hidden)]
pub unsafe fn open_module<M: Bind>(state: *mut mlua::lua_State) -> c_int {
    fn push_module<M: Bind>(stack: Stack<'_>) -> Result<c_int> {
        let result = stack.push(())?;
        describe::for_each_value(stack, &mut Item::list(M::items), |_, module| {
            result.assign(module)
        })?;
        Ok(1)
    }
    // SAFETY: by the caller's promise.
    unsafe { stack::open_module(state, push_module::<M>) }
}

/// The whole of `luaopen_name_definitions`. It returns the text of the module's editor definitions.
///
/// # Safety
///
/// Lua is calling that function with `state`.
#[doc(hidden)]
pub unsafe fn open_definitions<M: Bind>(state: *mut mlua::lua_State) -> c_int {
    fn push_text<M: Bind>(stack: Stack<'_>) -> Result<c_int> {
        stack.push(editor::module_file(M::items)).map(|_| 1)
    }
    // SAFETY: by the caller's promise.
    unsafe { stack::open_module(state, push_text::<M>) }
}
