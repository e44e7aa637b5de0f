//! What `self.k` finds, and where `self.k = v` goes.

use crate::support::*;

#[test]
fn an_own_field_comes_before_the_class_and_the_class_before_rust() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:kind() return 'class' end");
    game.spawn_as("e", &imps, 3);
    game.run("e.kind = function() return 'own' end");
    assert_eq!(game.show("e:kind()"), "own");
    game.run("e.kind = nil");
    assert_eq!(game.show("e:kind()"), "class");
    game.run("imp.kind = nil");
    assert_eq!(game.show("e:kind(), e.hp, e.other, e[1]"), "rust 3 nil nil");
}

#[test]
fn a_class_field_is_a_default_that_each_entity_overrides() {
    let game = Game::new();
    let lamps = game
        .mobs("lamp", "lamp.clicks = 0; function lamp:tick() self.clicks = self.clicks + 1 end");
    game.spawn_as("a", &lamps, 0);
    game.spawn_as("b", &lamps, 0);
    lamps.call_all("tick", ()).unwrap();
    assert_eq!(game.show("a.clicks, b.clicks, lamp.clicks"), "1 1 0");
}

#[test]
fn false_is_a_value_at_every_level() {
    let game = Game::new();
    let lamps = game.mobs("lamp", "lamp.lit = false; lamp.kind = false; lamp.on = true");
    let lamp = game.spawn_as("e", &lamps, 0);
    game.run("e.on = false");
    assert_eq!(game.show("e.lit, e.kind, e.on"), "false false false");
    assert_eq!(lamp.get::<Option<bool>>("lit").unwrap(), Some(false));
    assert_eq!(lamp.get::<Option<bool>>("kind").unwrap(), Some(false));
}

#[test]
fn writes_reach_rust_or_raise() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let imp = game.spawn_as("e", &imps, 3);
    game.run("e.at.x = 2; e.hp = 9; e.at.y = e.at.x + 1; e:hurt(1); e.hp = e.hp + 2");
    assert_eq!(*imp.borrow().unwrap(), Mob { hp: 10, at: Point { x: 2.0, y: 3.0 }, target: None });
    assert_eq!(
        message(game.exec("e.at = nil")),
        "exec:1: cannot set Mob.at (Point expected, got nil)"
    );
    assert_fails(imp.set("hp", "full"), "cannot set Mob.hp (integer expected, got string)");
    imp.borrow_mut().unwrap().at.x = 7.5;
    assert_eq!(game.show("e.at.x"), "7.5");
}

#[test]
fn a_replaced_method_takes_effect_within_the_batch() {
    let game = Game::new();
    let imps = game
        .mobs("imp", "function imp:tick() print('old'); function imp:tick() print('new') end end");
    spawn_all(&imps, 0..3);
    imps.call_all("tick", ()).unwrap();
    assert_eq!(game.printed(), "old, new, new");
}

#[test]
fn a_rust_method_that_was_used_can_still_be_overridden() {
    type Edit<'a> = &'a dyn Fn();
    let game = Game::new();
    let parents = game.mobs("base", "");
    let imps = game.mobs("imp", "extends(base)");
    game.spawn_as("e", &imps, 0);
    let twice = || game.show("e:kind(), e:kind()");
    let overrides: [(Edit, Edit); 5] = [
        (&|| game.run("function imp:kind() return 'lua' end"), &|| game.run("imp.kind = nil")),
        (&|| game.run("function base:kind() return 'lua' end"), &|| game.run("base.kind = nil")),
        (&|| game.run("rawset(imp, 'kind', function() return 'lua' end)"), &|| {
            game.run("imp.kind = nil")
        }),
        (&|| parents.reload_from("function base:kind() return 'lua' end").unwrap(), &|| {
            parents.reload_from("").unwrap()
        }),
        (&|| imps.reload_from("function imp:kind() return 'lua' end").unwrap(), &|| {
            imps.reload_from("").unwrap()
        }),
    ];
    for (add, remove) in overrides {
        assert_eq!(twice(), "rust rust");
        add();
        assert_eq!(twice(), "lua lua");
        remove();
    }
}

#[test]
fn a_metatable_of_the_scripts_own_comes_before_rust() {
    let game = Game::new();
    game.run("mixin = {}");
    let imps = game.mobs("imp", "setmetatable(imp, { __index = mixin })");
    game.spawn_as("e", &imps, 0);
    assert_eq!(game.show("e:kind(), e:kind()"), "rust rust");
    game.run("function mixin:kind() print('called'); return 'mixin' end");
    assert_eq!(game.show("e:kind()"), "mixin");
    imps.call_all("kind", ()).unwrap();
    assert_eq!(game.printed(), "called, called");
}

#[test]
fn call_all_follows_the_lookup_order() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:tick(n) print('class', n) end");
    let all = ["a", "b", "c"].map(|name| game.spawn_as(name, &imps, 10));
    game.run("function a:tick(n) print('own', n) end; b.tick = false");
    imps.call_all("tick", 5).unwrap();
    assert_eq!(game.printed(), "own 5, class 5");
    game.run("function b:hurt() end");
    imps.call_all("hurt", 4).unwrap();
    assert_eq!(all.each_ref().map(hp), [6, 10, 6]);
}

#[test]
fn nothing_can_hide_a_property() {
    let game = Game::new();
    let hidden = "imp.hp would hide the property of Mob; rename it, or set self.hp in 'init'";
    assert_eq!(message(game.class::<Mob>("imp", "imp.hp = 1")), format!("imp: {hidden}"));
    let imps = game.mobs("imp", "");
    game.spawn_as("e", &imps, 3);
    assert_eq!(message(game.exec("imp.hp = 1")), format!("exec:1: {hidden}"));
    assert_fails(game.exec("rawset(imp, 'hp', 1)"), hidden);
    assert_fails(game.exec("rawset(e, 'hp', 1)"), "an entity's fields are set by assignment only");
    assert_fails(game.exec("setmetatable(e, {})"), "protected metatable");
    assert_fails(game.exec("setmetatable(imp, {})"), "protected metatable");
    assert_eq!(game.show("e.hp, rawset({}, 'k', 2).k"), "3 2");
}

#[test]
fn pairs_lists_the_own_fields_alone() {
    let game = Game::new();
    let imps = game.mobs("imp", "imp.speed = 1");
    game.spawn_as("e", &imps, 3);
    game.run(
        "e.name = 'Ib'; e.hp = 4; e.at.x = 1; e:kind(); for k, v in pairs(e) do print(k, v) end",
    );
    assert_eq!(game.printed(), "name Ib");
}

#[test]
fn the_host_reads_writes_and_calls_as_a_script_would() {
    let game = Game::new();
    let imps = game.mobs("imp", "imp.speed = 2; function imp:pair(a) return a, self.hp end");
    let imp = imps.spawn(mob(3)).unwrap();
    imp.set("hp", 8).unwrap();
    imp.set("name", "Ib").unwrap();
    assert_eq!(imp.get::<String>("name").unwrap(), "Ib");
    assert_eq!(imp.get::<i64>("speed").unwrap(), 2);
    assert_eq!(imp.call::<(i64, i64)>("pair", 1).unwrap(), (1, 8));
    assert_eq!(imp.call::<String>("kind", ()).unwrap(), "rust");
    assert_eq!(message(imp.call::<()>("fly", ())), "imp has no method 'fly'");
    assert_eq!(
        message(imp.call::<()>("speed", ())),
        "cannot call imp.speed (function expected, got number)"
    );
    assert_fails(imp.get::<i64>("name"), "integer expected, got string");
}

#[test]
fn a_strict_class_takes_new_fields_only_in_init() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "strict(); imp.speed = 1; function imp:init() self.foe = nil; self.anger = 0 end",
    );
    game.spawn_as("e", &imps, 3);
    game.run("e.foe = 1; e.foe = nil; e.foe = 2; e.speed = 3; e.hp = 4");
    assert_eq!(game.show("e.foe, e.speed, e.hp"), "2 3 4");
    assert_eq!(
        message(game.exec("e.traget = e")),
        "exec:1: cannot set 'traget' (imp is strict, so only 'init' may add fields; did you mean 'target'?)"
    );
    assert_fails(game.exec("e.angre = 1"), "did you mean 'anger'?");
}

#[test]
fn strictness_comes_from_the_host_or_a_parent_too() {
    let game = Game::new();
    let bases = game.mobs("base", "");
    let imps = game.mobs("imp", "extends(base)");
    let imp = imps.spawn(mob(0)).unwrap();
    imp.set("before", 1).unwrap();
    bases.make_strict().unwrap();
    assert_fails(imp.set("after", 1), "imp is strict");
    imps.reload_from("extends(base); function imp:on_reload() self.after = 2 end").unwrap();
    assert_eq!(imp.get::<i64>("after").unwrap(), 2);
}
