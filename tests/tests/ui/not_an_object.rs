//! Places that need a `LuaEntity` type, and an `id` that cannot be a key.

use halua::prelude::*;

struct Mesh;

#[lua_methods]
impl Mesh {
    fn draw(&self) {}

    fn clear(&mut self) {}
}

#[derive(LuaData)]
struct Color {
    red: u8,
}

#[lua_methods]
impl Color {
    fn black() -> Self {
        Self { red: 0 }
    }
}

#[derive(LuaEntity)]
struct Cube {
    #[lua(flatten)]
    color: Color,
}

#[derive(LuaEntity)]
#[lua(id)]
struct Key(u32);

fn main() {
    Runtime::new().unwrap().bind::<Color>().unwrap();
}
