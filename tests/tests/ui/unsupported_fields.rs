//! One error for each field that cannot cross.

use halua::prelude::*;

struct Mesh;

#[derive(LuaEntity)]
struct Cube {
    mesh: Mesh,
    levels: Vec<Mesh>,
    #[lua(readonly)]
    shadow: Mesh,
    #[lua(sequence)]
    name: String,
}

#[derive(LuaData)]
struct Model {
    mesh: Option<Mesh>,
    #[lua(sequence)]
    name: String,
    #[lua(skip)]
    cache: Mesh,
}

#[derive(LuaData)]
struct Wrapper(Mesh);

#[derive(LuaData)]
#[lua(untagged)]
enum Source {
    Inline(Mesh),
    Shared { mesh: Mesh },
}

#[derive(LuaData)]
#[lua(default)]
struct Settings {
    width: u32,
}

fn main() {}
