//! Giving things to a runtime, and loading code.

use halua::prelude::*;

use super::{sweep, sweep_in, without_libraries};
use crate::scene::{Chest, Token, echo, refuse, token};

#[lua_module(name = "game.dice", init = finish)]
mod dice {
    use halua::prelude::*;

    pub const NAME: &str = "six-sided";

    #[lua_fn]
    fn best(count: u32) -> u32 {
        count * 6
    }

    #[lua_module]
    mod loaded {
        pub const FACES: [u32; 2] = [6, 6];
    }

    fn finish(_: &mlua::Lua, table: &mlua::Table) -> mlua::Result<()> {
        table.set("edition", 2)
    }
}

#[test]
fn functions() {
    sweep(
        |_| Ok(()),
        |rt, ()| {
            rt.bind::<(token, echo, refuse)>()?;
            rt.call::<Token>("token", "t").map(|made| assert_eq!(made.label.len(), 20))
        },
    );
}

#[test]
fn types() {
    sweep(
        |_| Ok(()),
        |rt, ()| {
            rt.bind::<Chest>()?;
            rt.call::<Chest>("Chest.new", ()).map(drop)
        },
    );
}

#[test]
fn modules() {
    sweep(
        |_| Ok(()),
        |rt, ()| {
            rt.bind::<dice::Module>()?;
            assert_eq!(rt.call::<u32>("game.dice.best", 2)?, 12);
            assert_eq!(rt.get::<u32>("game.dice.loaded.FACES.2")?, 6);
            Ok(())
        },
    );
}

#[test]
fn preloaded_modules() {
    sweep(
        |rt| rt.eval::<Callback>("function() return require('game.dice').edition end"),
        |rt, edition| {
            rt.preload::<dice::Module>()?;
            edition.call(()).map(|edition: u32| assert_eq!(edition, 2))
        },
    );
}

#[test]
fn closures_and_paths() {
    sweep(
        |_| Ok(()),
        |rt, ()| {
            let kept = Token::new("k");
            rt.new_table("shop")?;
            rt.set("shop.stock", Token::new("s"))?;
            rt.bind_fn("shop.copy", move || kept.clone())?;
            assert_eq!(rt.call::<Token>("shop.copy", ())?.label, "k".repeat(20));
            assert_eq!(rt.get::<String>("shop.stock.label")?, "s".repeat(20));
            Ok(())
        },
    );
}

#[test]
fn chunks_and_printing() {
    sweep_in(
        || Runtime::builder().on_print(|line| assert_eq!(line, "sum\t42")).build().unwrap(),
        |_| Ok(()),
        |rt, ()| {
            rt.exec("print('sum', 42)")?;
            rt.eval("6 * 7").map(|product: u32| assert_eq!(product, 42))
        },
    );
}

#[test]
fn helpers() {
    let source = |name: &str| match name {
        "outer" => Ok(Some("return {require 'inner'}")),
        _ => Ok(Some("return token('h')")),
    };
    sweep_in(
        || without_libraries(Runtime::builder().loader(source).build().unwrap()),
        |rt| rt.bind::<token>(),
        |rt, ()| rt.call("require", "outer").map(|found: Vec<Token>| assert_eq!(found.len(), 1)),
    );
}
