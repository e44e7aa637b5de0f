//! What is borrowed from Lua cannot outlive the call, however its type is spelled.

use halua::prelude::*;

#[derive(LuaEntity, Clone)]
struct Cube;

type Forever<T> = &'static T;
type Exclusive<'a> = &'a mut Cube;

#[lua_fn]
fn spelled(_text: &'static str, _cube: Option<&'static mut Cube>) {}

#[lua_fn]
fn aliased_text(_text: Forever<str>) {}

#[lua_fn]
fn aliased_object(_cube: Forever<Cube>) {}

#[lua_fn]
fn aliased_context(#[lua(context)] _total: Forever<i64>) {}

#[lua_fn]
fn aliased_exclusive(_cube: Exclusive<'static>) {}

#[lua_fn]
fn bounded<'a: 'static>(_text: &'a str) {}

#[lua_methods]
impl Cube {
    fn keep(&'static self) {}
}

fn main() {}
