//! Reloading a class: what stays, what goes, and what must not double.

use std::cell::RefCell;
use std::rc::Rc;

use halua::Callback;

use crate::support::*;

#[test]
fn entities_keep_their_fields_and_lose_removed_methods() {
    let game = Game::new();
    let imps = game
        .load("imp.lua", "function imp:init() self.age = 3 end; function imp:hit() end")
        .unwrap();
    game.spawn_as("e", &imps, 5);
    game.write(
        "imp.lua",
        "function imp:init() error('again') end; function imp:on_reload() print(self.age) end",
    );
    imps.reload().unwrap();
    assert_eq!(game.printed(), "3");
    assert_eq!(game.show("e.age, e.hp, e.hit"), "3 5 nil");
}

#[test]
fn a_broken_edit_leaves_the_old_code_and_is_reported_once() {
    let game = Game::new();
    let imps = game.load("imp.lua", "function imp:v() return 1 end").unwrap();
    game.spawn_as("e", &imps, 0);
    for (edit, why) in [
        ("function imp:v() return 2 end end", "imp.lua:1:"),
        ("function imp:v() return 2 end; error('late')", "late"),
        ("function imp:v() return 2 end; imp.hp = 1", "would hide"),
    ] {
        game.write("imp.lua", edit);
        assert_fails(game.reload_changed(), why);
        assert!(game.reload_changed().unwrap().is_empty());
        assert_eq!(game.show("e:v()"), "1");
    }
    std::fs::remove_file(game.root.path().join("imp.lua")).unwrap();
    assert_fails(game.reload_changed(), "cannot read");
    assert!(game.reload_changed().unwrap().is_empty());
    game.write("imp.lua", "function imp:v() return 3 end");
    assert_eq!(game.reload_changed().unwrap(), ["imp"]);
    assert_eq!(game.show("e:v()"), "3");
}

#[test]
fn only_changed_classes_reload_and_one_failure_stops_no_other() {
    let game = Game::new();
    for name in ["a", "b", "c"] {
        game.load(&format!("{name}.lua"), "print('run')").unwrap();
    }
    game.printed();
    game.write("a.lua", "?");
    game.write("c.lua", "print('new')");
    assert_fails(game.reload_changed(), "a.lua:1:");
    assert_eq!(game.printed(), "new");
}

#[test]
fn a_failing_on_reload_names_its_entity_and_the_new_code_stays() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let all = spawn_all(&imps, [1, 2]);
    let error = imps
        .reload_from("function imp:on_reload() assert(self.hp == 2); print('ok') end")
        .unwrap_err();
    assert_eq!((error.failures()[0].entity, &*game.printed()), (all[0].id(), "ok"));
}

#[test]
fn what_the_top_level_sets_is_reset_and_other_state_is_kept() {
    let game = Game::new();
    let script = "imp.count = 0; total = 0
        function imp:init() imp.count = 1; total = 1; imp.first = self; leader = self end
        function imp:report() return imp.count, total, imp.first == self, leader == self, imp.gone end";
    let imps = game.mobs("imp", &format!("{script} imp.gone = 1"));
    game.spawn_as("e", &imps, 0);
    for _ in 0..2 {
        imps.reload_from(script).unwrap();
        assert_eq!(game.show("e:report()"), "0 0 true true nil");
    }
}

#[test]
fn a_stored_class_reaches_the_new_code() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp.v() return 1 end");
    game.run("kept = imp");
    for v in [2, 3] {
        imps.reload_from(format!("function imp.v() return {v} end")).unwrap();
    }
    game.run("kept.speed = 4; spawn(kept, new_mob(0))");
    assert_eq!(
        (&*game.show("kept.v(), imp.speed, kept == imp, kept == {}"), imps.len()),
        ("3 4 true false", 1)
    );
}

#[test]
fn plain_objects_made_from_the_class_reach_the_new_code() {
    for make in [
        "imp.__index = imp; function imp.new() return setmetatable({}, imp) end",
        "function imp:new() self.__index = self; return setmetatable({}, self) end",
    ] {
        let game = Game::new();
        let imps = game.mobs("imp", &format!("{make} function imp:v() return 1 end"));
        game.run("old = imp:new()");
        imps.reload_from(format!("{make} function imp:v() return 2 end")).unwrap();
        assert_eq!(game.show("old:v(), imp:new():v()"), "2 2");
    }
}

#[test]
fn a_reload_during_a_batch_serves_the_rest_of_it() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:tick() print('old'); reload() end");
    let inner = imps.clone();
    game.bind_fn("reload", move || inner.reload_from("function imp:tick() print('new') end"))
        .unwrap();
    spawn_all(&imps, 0..3);
    imps.call_all("tick", ()).unwrap();
    assert_eq!(game.printed(), "old, new, new");
}

#[test]
fn a_task_goes_on_in_its_old_function_and_calls_new_methods() {
    let game = Game::new();
    let script = |v| {
        format!(
            "function imp:v() return {v} end
             function imp:init() self:start(function() wait(1); print({v}, self:v(), imp.v()) end) end"
        )
    };
    let imps = game.mobs("imp", &script(1));
    imps.spawn(mob(0)).unwrap();
    imps.reload_from(script(2)).unwrap();
    game.advance(1.0).unwrap();
    assert_eq!(game.printed(), "1 2 2");
}

#[test]
fn callbacks_from_the_top_level_do_not_double_and_those_from_init_stay() {
    let game = Game::new();
    let handlers = Rc::new(RefCell::new(Vec::<Callback>::new()));
    let list = Rc::clone(&handlers);
    game.bind_fn("on", move |handler: Callback| list.borrow_mut().push(handler)).unwrap();
    let script = |v| {
        format!(
            "on(function() print('top', {v}) end); function imp:init() on(function() print('init', {v}) end) end"
        )
    };
    let imps = game.mobs("imp", &script(1));
    imps.spawn(mob(0)).unwrap();
    imps.reload_from(script(2)).unwrap();
    assert_fails(imps.reload_from(script(3) + " error('no')"), "no");
    handlers.borrow().iter().for_each(|handler| handler.call(()).unwrap());
    assert_eq!(game.printed(), "init 1, top 2");
    assert_eq!(
        handlers.borrow().iter().map(Callback::is_stale).collect::<Vec<_>>(),
        [true, false, false, true]
    );
}

#[test]
fn handlers_in_a_lua_helper_do_not_double() {
    for (add, fire) in [
        ("all[#all + 1] = f", "for _, f in ipairs(all) do f() end"),
        (
            "all.hit = all.hit or {}; table.insert(all.hit, f)",
            "for _, f in ipairs(all.hit) do f() end",
        ),
        ("all[f] = true", "for f in pairs(all) do f() end"),
        ("all[#all + 1] = { run = f }", "for _, entry in ipairs(all) do entry.run() end"),
        ("all[#all + 1] = function() f() end", "for _, f in ipairs(all) do f() end"),
    ] {
        let game = Game::new();
        game.write("bus.lua", format!("local all = {{}}; return {{ on = function(f) {add} end, fire = function() {fire} end }}"));
        let script = |v| {
            format!(
                "local bus = require 'bus'
                 function imp.heard() print('top{v}') end
                 bus.on(imp.heard)
                 function imp:init() bus.on(function() print('init{v}') end) end"
            )
        };
        game.mobs("orc", "require('bus').on(function() print('orc') end); orc.speed = 1");
        let imps = game.mobs("imp", &script(1));
        imps.spawn(mob(0)).unwrap();
        imps.reload_from(script(2)).unwrap();
        imps.reload_from(script(3)).unwrap();
        assert_fails(imps.reload_from(script(4) + " error('no')"), "no");
        game.run("require('bus').fire()");
        let printed = game.printed();
        let mut fired: Vec<_> = printed.split(", ").collect();
        fired.sort_unstable();
        assert_eq!(fired, ["init1", "orc", "top3"], "{add}");
    }
}

#[test]
fn functions_that_entities_hold_or_that_have_a_name_are_not_silenced() {
    let game = Game::new();
    game.run("hooks = {}");
    let imps = game.mobs(
        "imp",
        "imp.moves = { function() return 'move' end }
         function hooks.hit() return 'hit' end
         function imp:init() self.moves = imp.moves end",
    );
    game.spawn_as("e", &imps, 0);
    imps.reload_from("").unwrap();
    assert_eq!(game.show("e.moves[1](), hooks.hit()"), "move hit");
}

#[test]
fn entities_that_the_top_level_spawns_do_not_double() {
    let game = Game::new();
    let pets = game.mobs("pet", "function pet:on_despawn() print('bye', self.hp) end");
    let levels = game.mobs("level", "spawn(pet, new_mob(1))");
    pets.spawn(mob(9)).unwrap();
    levels.reload_from("spawn(pet, new_mob(2))").unwrap();
    assert_fails(levels.reload_from("spawn(pet, new_mob(3)); error('no')"), "no");
    assert_eq!(game.printed(), "bye 1, bye 3");
    assert_eq!(pets.iter().map(|pet| hp(&pet)).collect::<Vec<_>>(), [9, 2]);
}
