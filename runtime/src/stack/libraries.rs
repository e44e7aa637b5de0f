//! Which of Lua's libraries a new state gets.

use mlua::{Lua, LuaOptions, StdLib};

use super::Stack;
use crate::error::Result;

/// A new state: with every library, or with those that [`restrict`] can make safe.
pub(crate) fn open(trusted: bool) -> Result<Lua> {
    if trusted {
        // SAFETY: `debug` and native libraries let a script break memory safety. The host has asked
        // for them, and answers for its scripts.
        return Ok(unsafe { Lua::unsafe_new() });
    }
    let libraries = StdLib::ALL_SAFE ^ StdLib::IO;
    Ok(Lua::new_with(libraries, LuaOptions::new())?)
}

/// Removes every way to files, processes, the environment, native code and binary chunks.
pub(crate) fn restrict(stack: Stack<'_>) -> Result<()> {
    let handler = stack.push_handler()?;
    let chunk = stack.load(include_bytes!("restrict.lua"), "=[halua]", None)?;
    stack.call(handler, chunk)
}
