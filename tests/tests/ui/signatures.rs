//! Functions that Lua cannot call. Each stays callable from Rust, and can still be named in `bind`.

use halua::prelude::*;

#[lua_fn]
async fn fetch() {}

#[lua_fn]
unsafe fn peek() {}

#[lua_fn]
fn show<T: ToString, const N: usize>(_value: T) {}

#[lua_fn]
fn each(_visit: impl Fn(i64)) {}

#[lua_fn]
fn join(_parts: Variadic<String>, _separator: &str) {}

#[lua_fn(raw)]
fn not_raw(_a: i64, _b: i64) {}

#[lua_fn(raw, errors = "return")]
fn raw_errors(_stack: &mut halua::RawStack) -> halua::Result<usize> {
    Ok(0)
}

fn main() {
    show::<_, 1>(1);
    Runtime::new().unwrap().bind::<(fetch, peek, show, each, join, not_raw)>().unwrap();
}
