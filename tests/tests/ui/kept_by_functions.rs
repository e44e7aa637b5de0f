//! No kind of borrowed parameter outlives the call, even where an alias hides its lifetime.

use std::borrow::Cow;

use halua::mlua::Lua;
use halua::prelude::*;

#[derive(LuaEntity, Clone)]
struct Cube;

#[derive(LuaData)]
struct Config {
    size: i64,
}

type Forever<T> = &'static T;
type ForeverMut<T> = &'static mut T;
type Text = Cow<'static, str>;
type Stack = halua::RawStack<'static>;

#[lua_fn]
fn bytes(_: Forever<[u8]>) {}

#[lua_fn]
fn slice(_: Forever<[f64]>) {}

#[lua_fn]
fn copied(_: Forever<Config>) {}

#[lua_fn]
fn optional(_: Option<Forever<Cube>>) {}

#[lua_fn]
fn defaulted(#[lua(default = "none")] _text: Forever<str>) {}

#[lua_fn]
fn cow(_: Text) {}

#[lua_fn]
fn context(#[lua(context)] _: ForeverMut<i64>) {}

#[lua_fn]
fn state(_: Forever<Lua>) {}

#[lua_fn(raw)]
fn raw(_: &mut Stack) -> usize {
    0
}

#[lua_methods]
impl Cube {
    fn method(_this: ForeverMut<Self>) {}

    #[lua(set)]
    fn set_name(&mut self, _: Forever<str>) {}
}

fn main() {}
