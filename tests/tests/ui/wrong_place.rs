//! A macro on the wrong kind of item.

use halua::prelude::*;

#[lua_fn]
struct Cube;

#[lua_methods]
fn free() {}

#[lua_module]
impl Cube {}

impl Cube {
    #[lua_fn]
    fn method(&self, #[lua(default)] _n: i64) {}

    #[lua_fn]
    fn new() -> Self {
        Self
    }
}

#[lua_methods]
impl Default for Cube {
    #[lua(name = "new")]
    fn default() -> Self {
        Self
    }
}

fn main() {
    free();
    Cube::new().method(1);
    Cube::default();
}
