//! A function's name is also declared as a type, which must not hide another.

use halua::prelude::*;

mod log {
    pub fn write(_: &str) {}
}

#[lua_fn]
fn char(code: u8) -> char {
    code.into()
}

#[lua_fn]
fn log(text: &str) {
    log::write(text);
}

fn main() {}
