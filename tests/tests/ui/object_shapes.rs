//! Types that cannot be objects as they stand. Using them adds no errors.

use halua::prelude::*;

#[derive(LuaEntity, Clone)]
struct Pool<T>(Vec<T>);

#[derive(LuaEntity)]
struct Label<'a>(&'a str);

#[derive(LuaEntity)]
enum State {
    Idle,
}

#[derive(LuaEntity)]
union Bits {
    n: u32,
}

#[derive(LuaEntity)]
#[repr(packed)]
struct Header(u8, u32);

#[lua_methods]
impl<T> Pool<T> {
    fn clear(&mut self) {}
}

#[lua_fn]
fn refill(_pool: &mut Pool<i64>, _state: &State, _header: &Header) -> Pool<u8> {
    Pool(Vec::new())
}

fn main() {
    Runtime::new().unwrap().bind::<(Pool<i64>, Label, State, Bits, Header)>().unwrap();
}
