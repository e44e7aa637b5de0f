//! Options that are misspelt, repeated or malformed. Each item stays usable.

use halua::prelude::*;

#[lua_fn(nmae = "a")]
fn misspelt() {}

#[lua_fn(asynchronous)]
fn unknown() {}

#[lua_fn(lenient, lenient)]
fn repeated() {}

#[lua_fn(lenient = true)]
fn flag_with_value() {}

#[lua_fn(name = plus)]
fn unquoted() {}

#[lua_fn(name = "")]
fn empty() {}

#[lua_fn(errors = "retrun")]
fn wrong_choice() {}

#[lua_fn("plus")]
fn no_key() {}

#[lua_fn(name("plus"))]
fn parentheses() {}

#[lua_fn]
#[lua(name = "plus")]
fn wrong_attribute() {}

#[derive(LuaEntity)]
struct Cube {
    #[lua = "hp"]
    health: i64,
    #[lua(with = "codec")]
    quoted: i64,
    #[lua(read_only)]
    id: i64,
    #[lua(rename = "label")]
    name: String,
}

fn main() {
    no_key();
    Runtime::new().unwrap().bind::<(misspelt, no_key, wrong_attribute, Cube)>().unwrap();
}
