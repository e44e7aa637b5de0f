//! Generated items need no documentation: only the user's own item is reported.

#![forbid(missing_docs)]

use halua::prelude::*;

/// Documented.
#[lua_fn]
pub fn documented() {}

#[lua_fn]
pub fn undocumented() {}

/// Documented.
#[derive(LuaEntity)]
pub struct Cube;

#[lua_methods]
impl Cube {
    /// Documented.
    pub fn roll(&self) {}
}

/// Documented.
#[lua_module]
pub mod tools {}

fn main() {}
