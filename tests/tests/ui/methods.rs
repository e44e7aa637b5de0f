//! Mistakes in a methods block. One build reports them all, and the block survives.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Cube {
    health: i64,
}

#[lua_methods]
impl Cube {
    #[lua_fn]
    fn stray(&self) {}

    fn boxed(self: Box<Self>) {}

    #[lua(get)]
    fn with_argument(&self, _n: i64) -> i64 {
        0
    }

    #[lua(set)]
    fn set_nothing(&mut self) {}

    #[lua(get, set)]
    fn both(&self) {}

    #[lua(get, errors = "return")]
    fn fallible(&self) -> Result<i64, String> {
        Ok(0)
    }

    #[lua(get, raw)]
    fn raw(this: &mut halua::RawStack) -> halua::Result<usize> {
        Ok(this.len())
    }

    #[lua(meta = "plus")]
    fn plus(&self, _other: &Self) {}

    #[lua(meta = "add")]
    fn add(&self) {}

    #[lua(meta = "len", name = "size")]
    fn len(&self) -> usize {
        0
    }

    #[lua(set)]
    fn set_size(&mut self, size: i64) -> i64 {
        size
    }

    #[lua(get)]
    const SIDES: i64 = 6;
}

fn main() {
    Cube { health: Cube::SIDES }.stray();
    Runtime::new().unwrap().bind::<Cube>().unwrap();
}
