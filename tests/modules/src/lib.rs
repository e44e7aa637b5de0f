//! Several native modules in one library, for the specs to load.

#![forbid(unsafe_code)]

use halua::prelude::*;

#[lua_module(init = finish)]
mod probe {
    use std::cell::Cell;
    use std::collections::BTreeMap;

    use halua::mlua::{self, Function, Lua, Table, Thread};
    use halua::prelude::*;

    pub const ANSWER: i64 = 42;

    fn finish(_: &Lua, module: &Table) -> mlua::Result<()> {
        module.set("doubled", module.get::<i64>("ANSWER")? * 2)
    }

    #[lua_module]
    mod shapes {
        #[halua::lua_fn]
        fn area(width: f64, height: f64) -> f64 {
            width * height
        }
    }

    #[lua_fn]
    fn add(a: i32, b: i32) -> i64 {
        i64::from(a) + i64::from(b)
    }

    #[lua_fn]
    fn explode(message: &str) {
        panic!("{message}");
    }

    #[lua_fn]
    fn apply(callback: Callback, value: i64) -> halua::Result<i64> {
        callback.call(value)
    }

    #[lua_fn]
    fn apply_with_mlua(function: Function, table: Table) -> mlua::Result<Table> {
        table.set("result", function.call::<i64>(table.get::<i64>("value")?)?)?;
        Ok(table)
    }

    #[lua_fn]
    fn running(lua: &Lua) -> Thread {
        lua.current_thread()
    }

    #[derive(LuaData)]
    struct Style {
        name: Option<String>,
        #[lua(default = 8)]
        width: u8,
    }

    #[lua_fn]
    fn show_optional(value: Option<i64>, #[lua(default = 7)] other: i64) -> String {
        format!("{value:?} {other}")
    }

    #[lua_fn]
    fn show_style(style: Style) -> String {
        format!("{:?} {}", style.name, style.width)
    }

    #[lua_fn]
    fn show_list(list: Vec<Option<i64>>) -> String {
        format!("{list:?}")
    }

    #[lua_fn]
    fn show_map(map: BTreeMap<String, Option<i64>>) -> String {
        format!("{map:?}")
    }

    #[derive(LuaEntity, Clone, Default)]
    struct Point {
        x: f64,
        y: f64,
    }

    /// It has the name of one of `fuzzy`'s types.
    #[derive(LuaEntity, Default)]
    struct Index {
        origin: Point,
        target: Option<Point>,
        marks: Vec<i64>,
        #[lua(skip)]
        listener: Option<Callback>,
    }

    #[lua_methods]
    impl Index {
        fn new() -> Self {
            Self::default()
        }

        fn shift(&mut self, by: f64) {
            self.origin.x += by;
        }

        fn total(&self) -> i64 {
            self.marks.iter().sum()
        }

        fn listen(&mut self, listener: Callback) {
            self.listener = Some(listener);
        }

        fn notify(&self, value: i64) -> halua::Result<Option<i64>> {
            self.listener.as_ref().map(|listener| listener.call(value)).transpose()
        }

        fn explode(&mut self) {
            panic!("while borrowed");
        }
    }

    thread_local! {
        static TOKENS: Cell<usize> = const { Cell::new(0) };
    }

    /// How many tokens have been made and not dropped.
    #[lua_fn]
    fn tokens() -> usize {
        TOKENS.get()
    }

    #[derive(LuaEntity)]
    struct Token {
        /// What it prints when it drops.
        farewell: Option<String>,
    }

    #[lua_methods]
    impl Token {
        fn new(farewell: Option<String>) -> Self {
            TOKENS.set(TOKENS.get() + 1);
            Self { farewell }
        }
    }

    impl Drop for Token {
        fn drop(&mut self) {
            TOKENS.set(TOKENS.get() - 1);
            if let Some(farewell) = &self.farewell {
                println!("{farewell}");
            }
        }
    }
}

#[lua_module(name = "probe.text.case")]
mod case {
    #[halua::lua_fn]
    fn upper(text: &str) -> String {
        text.to_uppercase()
    }
}

#[lua_module(name = "probe.failing", init = refuse)]
mod failing {
    use halua::mlua::{Lua, Table};

    fn refuse(_: &Lua, _: &Table) -> std::io::Result<()> {
        Err(std::io::Error::other("no licence file"))
    }
}

#[lua_module(name = "probe.panicking", init = explode)]
mod panicking {
    use halua::mlua::{self, Lua, Table};

    fn explode(_: &Lua, _: &Table) -> mlua::Result<()> {
        panic!("in init");
    }
}
