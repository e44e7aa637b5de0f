//! An object that is not `Clone` cannot be taken by value.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Cube;

#[lua_fn]
fn take(_cube: Cube) {}

fn main() {
    Runtime::new().unwrap().eval::<Cube>("cube").unwrap();
}
