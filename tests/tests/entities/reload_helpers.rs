//! Reloading helpers, and the scripts that require them.

use std::cell::Cell;
use std::rc::Rc;

use halua::Runtime;

use crate::support::*;

/// `imp` requires `sum`, which requires `a` and `b`. `orc` requires `other`.
fn game() -> Game {
    let game = Game::new();
    for (name, text) in [
        ("a", "return 1"),
        ("b", "return 2"),
        ("sum", "return require 'a' + require 'b'"),
        ("other", "return 7"),
    ] {
        game.write(&format!("{name}.lua"), text);
    }
    game.load("imp.lua", "imp.n = require 'sum'").unwrap();
    game.load("orc.lua", "orc.n = require 'other'").unwrap();
    game
}

#[track_caller]
fn assert_fails_once(game: &Game, why: &str) {
    assert_fails(game.reload_changed(), why);
    assert!(game.reload_changed().unwrap().is_empty());
}

#[test]
fn a_changed_helper_reloads_all_that_require_it() {
    let game = game();
    assert!(game.reload_changed().unwrap().is_empty());
    game.write("a.lua", "return 10");
    assert_eq!(game.reload_changed().unwrap(), ["a", "sum", "imp"]);
    assert_eq!(game.show("imp.n, orc.n"), "12 7");
}

#[test]
fn a_class_reload_takes_only_its_own_helpers() {
    let game = game();
    game.write("a.lua", "return 10");
    game.write("other.lua", "return 8");
    game.get::<halua::Class<Mob>>("imp").unwrap().reload().unwrap();
    assert_eq!(game.show("imp.n, orc.n"), "12 7");
    assert_eq!(game.reload_changed().unwrap(), ["other", "orc"]);
}

#[test]
fn an_edit_that_was_held_back_by_a_broken_helper_follows_its_fix() {
    for (good, broken) in [("a.lua", "b.lua"), ("b.lua", "a.lua")] {
        let game = game();
        game.write(good, "return 10");
        game.write(broken, "error('broken')");
        assert_fails_once(&game, "broken");
        assert_eq!(game.show("imp.n, require 'a', require 'b'"), "3 1 2");
        game.write(broken, "return 20");
        assert_eq!(game.reload_changed().unwrap(), ["a", "b", "sum", "imp"]);
        assert_eq!(game.show("imp.n"), "30");
    }
}

#[test]
fn a_broken_helper_does_not_stop_an_unrelated_one() {
    let game = game();
    game.write("a.lua", "?");
    game.write("other.lua", "return 8");
    assert_fails_once(&game, "a.lua:1:");
    assert_eq!(game.show("imp.n, orc.n"), "3 8");
}

#[test]
fn a_script_is_tried_again_when_the_helper_it_wanted_is_fixed_or_appears() {
    for (file, text, result) in
        [("imp.lua", "imp.n = require 'new'", "5"), ("a.lua", "return require 'new'", "7")]
    {
        for exists in [true, false] {
            let game = game();
            if exists {
                game.write("new.lua", "error('new')");
            }
            game.write(file, text);
            assert_fails_once(&game, "new");
            game.write("new.lua", "return 5");
            game.reload_changed().unwrap();
            assert_eq!(game.show("imp.n"), result, "{file}");
        }
    }
}

#[test]
fn a_helper_required_inside_a_method_is_reloaded_alone() {
    let game = game();
    game.mobs("bat", "function bat.n() return (require 'other') end");
    assert_eq!(game.show("bat.n()"), "7");
    game.write("other.lua", "return 8");
    assert_eq!(game.reload_changed().unwrap(), ["other", "orc"]);
    assert_eq!(game.show("bat.n()"), "8");
}

#[test]
fn a_helpers_handlers_do_not_double_and_its_own_lists_stay_whole() {
    let game = Game::new();
    let script = |v| {
        format!(
            "table.insert(handlers, function() print({v}) end); return {{ function() return {v} end }}"
        )
    };
    game.write("sound.lua", script(1));
    game.run("handlers = {}; kept = require 'sound'");
    game.write("sound.lua", script(2));
    game.reload_changed().unwrap();
    game.run("for _, handler in ipairs(handlers) do handler() end");
    assert_eq!((&*game.printed(), &*game.show("kept[1]()")), ("2", "1"));
}

#[test]
fn a_loaders_helpers_are_watched_too() {
    let version = Rc::new(Cell::new(1));
    let current = Rc::clone(&version);
    let rt = Runtime::builder()
        .loader(move |_| Ok(Some(format!("return {}", current.get()))))
        .build()
        .unwrap();
    rt.class::<Mob>("imp", "imp.n = require 'tuning'").unwrap();
    version.set(2);
    assert_eq!(rt.reload_changed().unwrap(), ["tuning", "imp"]);
    assert_eq!(rt.get::<i64>("imp.n").unwrap(), 2);
}
