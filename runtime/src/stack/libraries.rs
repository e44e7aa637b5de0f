//! Which of Lua's libraries a new state gets.

use std::rc::Rc;

use mlua::{Lua, LuaOptions, StdLib, ffi};

use super::{Pinned, Shared, Stack, script, version};
use crate::error::Result;

/// A new state: with every library, or with those that [`restrict`] can make safe.
pub(crate) fn open(trusted: bool) -> Result<Lua> {
    #[cfg(feature = "luau")]
    let libraries = StdLib::ALL_SAFE;
    #[cfg(not(feature = "luau"))]
    let libraries = StdLib::ALL_SAFE ^ StdLib::IO;
    let lua = match trusted {
        // SAFETY: `debug` and native libraries let a script break memory safety. The host has asked
        // for them, and answers for its scripts.
        true => unsafe { Lua::unsafe_new() },
        false => Lua::new_with(libraries, LuaOptions::new())?,
    };
    Shared::of(&lua)?.enter(|stack| {
        if cfg!(feature = "luau") {
            stack.run_own(script!("require.lua"), None, || {
                stack.push_loaded().and(stack.push_preloads()).and(stack.push_bool(trusted))
            })?;
        }
        if cfg!(any(feature = "lua51", feature = "luau")) {
            stack.run_own(script!("read_all.lua", "load.lua"), None, || Ok(()))?;
        }
        Ok(())
    })?;
    Ok(lua)
}

/// Removes every way to files, processes, the environment, native code and binary chunks.
pub(crate) fn restrict(stack: Stack<'_>) -> Result<()> {
    if cfg!(feature = "luau") {
        stack.push_loaded()?.remove(stack.push_str("debug")?)?;
    }
    if cfg!(feature = "lua55") {
        stack.run_own(script!("close.lua"), None, || Ok(()))?;
    }
    stack.run_own(script!("restrict.lua"), None, || Ok(())).map(drop)
}

impl Stack<'_> {
    /// Whether the running metamethod was called by Lua's own `table[name]`, whatever scripts have
    /// done to the library since.
    pub(crate) fn is_called_by_table(self, name: &str) -> Result<bool> {
        struct Library(Pinned);
        let _scope = self.scope();
        self.reserve(2)?;
        // SAFETY: there is room for the caller.
        let is_from_c = version::TABLE_LIBRARY_USES_METAMETHODS
            && unsafe {
                version::push_caller(self.state()) && ffi::lua_iscfunction(self.state(), -1) != 0
            };
        self.recount();
        if !is_from_c {
            return Ok(false);
        }
        let caller = self.last();
        let Library(library) = self.stored(0, || {
            // SAFETY: on these Luas, opening the library only leaves one new table.
            unsafe { self.protect(0, 1, |state| _ = ffi::luaopen_table(state))? };
            Ok(Rc::new(Library(Pinned::new(self.last())?)))
        })?;
        Ok(library.push_table(self)?.field(name)?.is(caller))
    }
}
