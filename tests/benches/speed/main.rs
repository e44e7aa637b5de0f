//! Times halua beside mlua and a hand-written C API binding, interleaved in one process.
//!
//! `cargo bench` runs everything. `cargo bench --bench speed -- tick10k views` runs the rows and
//! groups so named.

mod rows;
mod scaling;
#[cfg(any(feature = "lua54", feature = "lua55"))]
mod with_c;
mod with_halua;
mod with_mlua;
mod work;

use rows::Filter;

#[global_allocator]
static HEAP: halua_tests::heap::Counting = halua_tests::heap::Counting;

const IS_MODULE: bool = false;

fn new_state() -> mlua::Lua {
    mlua::Lua::new()
}

fn main() -> halua::Result<()> {
    let filter = Filter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect());
    let in_c = cfg_select! {
        any(feature = "lua54", feature = "lua55") => Some(with_c::bind as _),
        _ => None,
    };
    rows::run(&filter, in_c)?;
    println!();
    if rows::IS_DEFAULT { scaling::run(&filter) } else { Ok(()) }
}
