//! Options that the function's types do not suit.

use halua::prelude::*;

#[lua_fn(raw)]
fn wrong_stack(_stack: i64) -> halua::Result<usize> {
    Ok(0)
}

#[lua_fn(raw)]
fn wrong_count(_stack: &mut halua::RawStack) -> halua::Result<String> {
    Ok(String::new())
}

#[lua_fn(errors = "return")]
fn infallible() -> i64 {
    1
}

#[lua_fn]
fn wrong_default(#[lua(default = "one")] _n: i64) {}

#[lua_fn]
fn no_default(#[lua(default)] _f: Callback) {}

#[lua_fn]
fn not_bytes(#[lua(sequence)] _text: String) {}

fn main() {}
