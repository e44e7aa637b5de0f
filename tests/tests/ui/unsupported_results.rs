//! One error for each result, error and constant that Lua cannot take.

use halua::prelude::*;

struct Mesh;

#[derive(LuaEntity)]
struct Cube;

#[lua_fn]
fn plain() -> Mesh {
    Mesh
}

#[lua_fn]
fn nested() -> Result<(i64, Vec<Mesh>), String> {
    Ok((0, Vec::new()))
}

#[lua_fn]
fn items() -> impl Iterator<Item = Mesh> {
    std::iter::empty()
}

#[lua_fn]
fn silent_error() -> Result<i64, Mesh> {
    Err(Mesh)
}

#[lua_fn(errors = "return")]
fn returned() -> Result<Mesh, String> {
    Ok(Mesh)
}

#[lua_methods]
impl Cube {
    const SHAPE: Mesh = Mesh;

    #[lua(get)]
    fn mesh(&self) -> &Mesh {
        &Mesh
    }
}

#[lua_module]
mod shapes {
    pub const CUBE: super::Mesh = super::Mesh;
}

fn main() {}
