//! One error for each parameter that Lua cannot fill.

use halua::prelude::*;

use std::fs::File;

#[derive(LuaEntity)]
struct Cube;

#[lua_fn]
fn owned(_n: i64, _file: File) {}

#[lua_fn]
fn borrowed(_file: &File) {}

#[lua_fn]
fn nested(_files: Option<Vec<File>>) {}

#[lua_fn]
fn with_default(#[lua(default)] _files: Vec<File>) {}

#[lua_fn]
fn written_to(_list: &mut Vec<i64>) {}

#[lua_fn]
fn owned_context(#[lua(context)] _total: i64) {}

#[lua_methods]
impl Cube {
    fn load(&mut self, _file: std::fs::File) {}

    #[lua(set)]
    fn set_source(&mut self, _file: File) {}
}

fn main() {}
