//! The benchmark's rows as a native module, on the Lua of the interpreter that loads it.

#![allow(dead_code, reason = "the shared files also serve the checks on scaling")]

#[path = "../speed/calls/mod.rs"]
mod calls;
#[path = "../speed/game/mod.rs"]
mod game;
#[path = "../speed/objects/mod.rs"]
mod objects;
#[path = "../speed/options.rs"]
mod options;
#[path = "../speed/report.rs"]
mod report;
#[path = "../speed/rows.rs"]
mod rows;
#[path = "../speed/startup.rs"]
mod startup;
#[path = "../speed/timing.rs"]
mod timing;
#[path = "../speed/with_halua.rs"]
mod with_halua;
#[path = "../speed/with_mlua.rs"]
mod with_mlua;
#[path = "../speed/work.rs"]
mod work;

use halua::lua_module;
use mlua::{Lua, ffi};

const IS_MODULE: bool = true;

/// A state as a module finds it: the interpreter's library made it, with its own allocator. It is
/// never closed.
fn new_state() -> Lua {
    // SAFETY: the state is new and stays open.
    unsafe {
        let state = ffi::luaL_newstate();
        ffi::luaL_openlibs(state);
        Lua::get_or_init_from_ptr(state).clone()
    }
}

#[lua_module]
mod speed {
    use halua::prelude::*;

    use crate::options::Options;
    use crate::timing;

    #[lua_fn]
    fn run(args: Variadic<String>) -> halua::Result<()> {
        timing::run(&Options::parse_or_exit(args.0), None).map(drop)
    }
}
