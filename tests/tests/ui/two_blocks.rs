//! A type has one methods block.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Cube;

#[lua_methods]
impl Cube {
    fn first(&self) {}
}

#[lua_methods]
impl Cube {
    fn second(&self) {}
}

fn main() {}
