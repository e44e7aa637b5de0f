//! Types that cannot be data as they stand. Using them adds no errors.

use halua::prelude::*;

#[derive(LuaData)]
struct Borrowing<'a> {
    name: &'a str,
}

#[derive(LuaData)]
union Bits {
    n: u32,
}

#[derive(LuaData)]
#[repr(packed)]
struct Header(u8, u32);

#[derive(LuaData)]
#[lua(tag = "type", untagged)]
enum Both {
    One(i64),
}

#[derive(LuaData)]
#[lua(rename_all = "camelcase", tag = "type")]
struct Window {
    #[lua(readonly)]
    width: u32,
}

#[derive(LuaData)]
struct Pair(#[lua(name = "first")] i64, i64);

#[derive(LuaData)]
enum Level {
    #[lua(name = "lo")]
    Low = 1,
}

#[lua_fn]
fn convert(_bits: Bits, _header: Header, _both: Both, _window: Window) -> Borrowing<'static> {
    Borrowing { name: "" }
}

fn main() {}
