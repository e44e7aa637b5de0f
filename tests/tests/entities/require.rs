//! Helpers from module roots and loaders.

use halua::{Error, Runtime};

use crate::support::*;

#[test]
fn a_helper_runs_once_with_globals_of_its_own() {
    let game = Game::new();
    game.write("ai/path.lua", "\u{feff}print('run', ...); secret = 1; return { n = secret }");
    game.write("ui/init.lua", "");
    game.mobs("imp", "imp.path = require 'ai.path'");
    assert_eq!(
        game.show("require('ai.path') == imp.path, imp.path.n, secret, require 'ui'"),
        "true 1 nil true"
    );
    assert_eq!(game.printed(), "run ai.path");
}

#[test]
fn preloads_come_first_then_loaders_then_roots_in_order() {
    let (first, second) = (Game::new(), Game::new());
    for name in ["a", "b", "c"] {
        first.write(&format!("{name}.lua"), "return 'first'");
    }
    for name in ["c", "d"] {
        second.write(&format!("{name}.lua"), "return 'second'");
    }
    let rt = Runtime::builder()
        .module_root(first.root.path())
        .module_root(second.root.path())
        .loader(|name| Ok(matches!(name, "a" | "b").then_some("return 'loader'")))
        .build()
        .unwrap();
    // Luau has no `package`.
    let a = if cfg!(feature = "luau") { "loader" } else { "preload" };
    rt.exec("if package then function package.preload.a() return 'preload' end end").unwrap();
    let found =
        ["a", "b", "c", "d"].map(|name| rt.eval::<String>(format!("(require '{name}')")).unwrap());
    assert_eq!(found, [a, "loader", "first", "second"]);
}

#[test]
fn a_name_cannot_leave_the_root() {
    let game = Game::new();
    game.write("secret.lua", "return 1");
    game.write("root/sub/x.lua", "");
    let rt = Runtime::builder().module_root(game.root.path().join("root")).build().unwrap();
    let absolute = game.root.path().join("secret").display().to_string();
    for name in [
        "../secret",
        "sub/../../secret",
        "..secret",
        "..\\secret",
        "C:secret",
        "x\0",
        "",
        &absolute,
    ] {
        assert_fails(rt.call::<()>("require", name), "reaches outside the module root");
    }
}

#[cfg(unix)]
#[test]
fn a_link_cannot_leave_the_root() {
    use std::os::unix::fs::symlink;
    let (game, outside) = (Game::new(), Game::new());
    outside.write("secret.lua", "return 1");
    game.write("real.lua", "return 2");
    let root = game.root.path();
    symlink(outside.root.path().join("secret.lua"), root.join("file.lua")).unwrap();
    symlink(outside.root.path(), root.join("dir")).unwrap();
    symlink(root.join("real.lua"), root.join("alias.lua")).unwrap();
    for name in ["file", "dir.secret"] {
        assert_fails(game.call::<()>("require", name), "reaches outside the module root");
    }
    assert_eq!(game.show("require 'alias'"), "2");
}

#[test]
fn a_cycle_is_spelled_out() {
    let game = Game::new();
    game.write("a.lua", "require 'b'");
    game.write("b.lua", "require 'a'");
    assert_fails(game.exec("require 'a'"), "modules require each other: a -> b -> a");
    game.write("b.lua", "");
    assert_eq!(game.show("require 'a'"), "true");
}

#[test]
fn failures_name_their_cause() {
    let game = Game::new();
    game.write("bad.lua", "\nerror('here')");
    game.write("binary.lua", b"\x1bLua");
    assert_fails(game.exec("require 'bad'"), "bad.lua:2: here");
    assert_fails(game.exec("require 'binary'"), "binary chunk");
    assert_fails(game.exec("require 'absent'"), "module 'absent' not found");
    assert_fails(game.exec("require 'absent'"), "absent.lua'");
    assert_fails(
        Runtime::builder().module_root(game.root.path().join("no")).build(),
        "as a module root",
    );
    let rt = Runtime::builder()
        .loader(|_| Err::<Option<&str>, _>(Error::new("pack is corrupt")))
        .build()
        .unwrap();
    assert_eq!(message(rt.exec("require 'x'")), "exec:1: pack is corrupt");
}
