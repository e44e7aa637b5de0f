//! A `with` module that lacks a function, or converts another type.

use halua::prelude::*;

mod read_only {
    pub fn from_lua(value: halua::Value<'_>) -> halua::Result<i64> {
        value.get()
    }
}

#[derive(LuaData)]
struct Config {
    #[lua(with = read_only)]
    size: i64,
}

#[lua_fn]
fn wrong_type(#[lua(with = read_only)] _text: String) {}

fn main() {}
