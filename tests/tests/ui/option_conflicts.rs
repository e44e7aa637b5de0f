//! Options that cannot stand together, or would do nothing.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Body {
    mass: f64,
}

#[derive(LuaEntity)]
struct Cube {
    #[lua(skip, readonly)]
    health: i64,
    #[lua(flatten, name = "b")]
    body: Body,
}

#[derive(LuaEntity)]
#[lua(opaque)]
struct Handle {
    #[lua(readonly)]
    id: u32,
}

mod bytes {
    pub fn from_lua(value: halua::Value<'_>) -> halua::Result<Vec<u8>> {
        value.get()
    }
}

#[lua_fn]
fn send(#[lua(with = bytes, sequence)] _data: Vec<u8>, #[lua(context, default)] _sent: &u32) {}

#[lua_methods]
impl Cube {
    #[lua(skip, name = "b")]
    fn skipped(&self) {}

    fn marked(#[lua(default)] &self) {}
}

fn main() {}
