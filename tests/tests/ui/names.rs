//! Two things with one Lua name.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Twins {
    a: i64,
    #[lua(name = "a")]
    b: i64,
}

#[derive(LuaEntity)]
struct Cube {
    health: i64,
}

#[lua_methods]
impl Cube {
    fn health(&self) -> i64 {
        self.health
    }

    #[lua(get)]
    fn size(&self) -> i64 {
        1
    }

    #[lua(name = "size")]
    fn measure(&self) {}

    fn hit(&self, _amount: i64) {}

    #[lua(name = "hit")]
    fn strike(&self, _force: i64) {}
}

#[derive(LuaData)]
enum Mode {
    Fast,
    #[lua(name = "fast")]
    Quick,
}

#[derive(LuaData)]
enum Event {
    Spawn { kind: String },
}

fn main() {}
