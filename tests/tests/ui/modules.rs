//! Mistakes in a module.

use halua::prelude::*;

mod other {
    #[halua::lua_fn]
    pub fn one() {}

    pub struct Plain;
}

#[lua_module(name = "game..tools")]
#[allow(unused_imports)]
mod tools {
    #[lua]
    use super::other::*;
    #[lua(name = "uno")]
    use super::other::one;
    #[lua]
    use super::other::Plain;
    #[lua]
    use halua::Bind as _;

    pub const LIMIT: i64 = 1;
    #[lua(name = "LIMIT")]
    pub const MOST: i64 = 2;

    #[lua(name = "two")]
    pub fn unbound() {}
}

#[lua_module(init = start)]
mod started {
    fn start() {}
}

fn main() {
    tools::unbound();
    Runtime::new().unwrap().bind::<tools::Module>().unwrap();
}
