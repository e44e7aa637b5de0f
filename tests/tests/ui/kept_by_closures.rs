//! A closure given to `bind_fn` cannot move a borrowed argument into what it captures.

use halua::IntoFunction;
use halua::mlua::Lua;
use halua::prelude::*;

#[derive(LuaEntity)]
struct Cube;

fn text(rt: &Runtime, mut kept: Vec<&'static str>) {
    _ = rt.bind_fn("f", move |text: &str| kept.push(text));
}

fn bytes(rt: &Runtime, mut kept: Vec<&'static [u8]>) {
    _ = rt.bind_fn("f", move |bytes: &[u8]| kept.push(bytes));
}

fn exclusive(rt: &Runtime, mut kept: Vec<&'static mut Cube>) {
    _ = rt.bind_fn("f", move |cube: &mut Cube| kept.push(cube));
}

fn optional(rt: &Runtime, mut kept: Vec<&'static Cube>) {
    _ = rt.bind_fn("f", move |cube: Option<&Cube>| kept.extend(cube));
}

fn state(rt: &Runtime, mut kept: Vec<&'static Lua>) {
    _ = rt.bind_fn("f", move |lua: &Lua| kept.push(lua));
}

/// Has the bound of `bind_fn`.
fn bind<Marker>(_: impl IntoFunction<Marker>) {}

fn spelled() {
    bind(|_: &'static str| ());
    bind(|_: &'static [f64]| ());
    bind(|_: &'static Cube| ());
    bind(|_: &'static mut Cube| ());
    bind(|_: Option<&'static Cube>| ());
    bind(|_: &'static Lua| ());
}

fn returned(rt: &Runtime) {
    _ = rt.bind_fn("f", |text: &str| text);
}

fn main() {}
