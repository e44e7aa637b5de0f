//! Writing a class, the mistakes made in that, and each script's own globals.

use halua::{Class, ErrorKind, Runtime, mlua::Lua};

use crate::support::*;

/// Luau does not name the global that was nil, so its own message is all there is.
fn for_nil_global(advice: &str) -> &str {
    if cfg!(feature = "luau") { ":1: attempt to index nil with" } else { advice }
}

#[test]
fn a_class_can_be_written_in_three_ways() {
    for script in [
        "function imp:who() return imp end",
        "imp = {}; function imp:who() return imp end",
        "local imp = {}; function imp:who() return imp end; return imp",
        "local M = {}; function M:who() return imp end; return M",
    ] {
        let game = Game::new();
        let imps = game.load("imp.lua", script).unwrap();
        game.spawn_as("e", &imps, 0);
        assert_eq!(
            (imps.name(), &*game.show("rawequal(e:who(), imp)")),
            ("imp", "true"),
            "{script}"
        );
    }
}

#[test]
fn a_file_may_have_a_bom_a_shebang_and_crlf() {
    let game = Game::new();
    let text = "\u{feff}#!/usr/bin/lua\r\nfunction imp:tick() error('here') end\r\n";
    let imp = game.load("imp.lua", text).unwrap().spawn(mob(0)).unwrap();
    assert_fails(imp.call::<()>("tick", ()), "imp.lua:2: here");
}

#[test]
fn a_missing_file_is_named() {
    let game = Game::new();
    let error = game.load_class::<Mob>(game.root.path().join("absent.lua")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert_fails(Err::<(), _>(error), "absent.lua");
}

#[test]
fn a_file_whose_name_is_no_identifier_works_or_says_how() {
    let game = Game::new();
    let script = "function big_imp:size() return 9 end";
    assert_fails(
        game.load("big-imp.lua", script),
        for_nil_global(
            "'big-imp' is no Lua name: rename the file, or load it with load_class_as(\"big_imp\", ...)",
        ),
    );
    let named = game.load_class_as::<Mob>("big_imp", game.root.path().join("big-imp.lua")).unwrap();
    let returned = game.load("big-imp.lua", "return { size = function() return 9 end }").unwrap();
    for class in [named, returned] {
        assert_eq!(class.spawn(mob(0)).unwrap().call::<i64>("size", ()).unwrap(), 9);
    }
}

#[test]
fn a_script_whose_methods_miss_its_class_is_told_what_to_change() {
    let game = Game::new();
    for (script, advice) in [
        (
            "function Imp:tick() end",
            for_nil_global("this script's class is called 'imp': rename 'Imp'"),
        ),
        ("Imp = {}\nfunction Imp:tick() end", "this script's class is called 'imp': rename 'Imp'"),
        ("local M = {}\nfunction M:tick() end", "or end it with 'return M'"),
        ("local M = {}\nfunction M.tick(self) end", "or end it with 'return M'"),
        (
            "local imp = {}\nfunction imp:tick() end",
            "end the script with 'return imp', or drop its 'local'",
        ),
        ("function tick() end", "write 'function imp:tick' instead of 'function tick'"),
        (
            "imp.speed = 1; return {}",
            "it puts fields on 'imp', and then makes another table its class",
        ),
        ("return 5", "a table for the class expected, got number"),
    ] {
        assert_fails(game.class::<Mob>("imp", script), advice);
    }
}

#[test]
fn a_script_cannot_put_its_methods_on_another_class_by_mistake() {
    let game = Game::new();
    game.mobs("imp", "function imp:kind() return 'imp' end");
    assert_fails(
        game.class::<Mob>("orc", "function imp:kind() end"),
        "its methods would go to the class 'imp'",
    );
    assert_eq!(game.show("imp.kind()"), "imp");
}

#[cfg(parameter_names)]
#[test]
fn a_method_defined_with_a_dot_asks_for_a_colon() {
    let game = Game::new();
    let imps =
        game.mobs("imp", "function imp.tick(dt) end; function imp.idle() return self.hp end");
    let orcs = game.mobs("orc", "extends(imp)");
    let advice = "imp.tick would get the entity as 'dt'; write 'function imp:tick' with a colon";
    for class in [&imps, &orcs] {
        let entity = class.spawn(mob(0)).unwrap();
        assert_eq!(message(entity.call::<()>("tick", 0.5)), advice);
        assert_fails(class.call_all("tick", 0.5), advice);
        assert_fails(class.call_all("idle", ()), "a method that uses self is defined with a colon");
    }
    game.run("function imp:tick(dt) print(dt) end");
    imps.call_all("tick", 0.5).unwrap();
    assert_eq!(game.printed(), "0.5");
}

#[cfg(parameter_names)]
#[test]
fn a_dotted_init_asks_for_a_colon() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp.init(level) end");
    assert_fails(imps.spawn_with(mob(0), 3), "write 'function imp:init' with a colon");
    assert_fails(game.exec("spawn(imp, new_mob(0), 3)"), "write 'function imp:init' with a colon");
    assert!(imps.is_empty());
}

#[test]
fn a_dotted_method_with_a_parameter_for_the_entity_works() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp.tick(me, n) me.hp = n end");
    let imp = imps.spawn(mob(0)).unwrap();
    imps.call_all("tick", 4).unwrap();
    assert_eq!(hp(&imp), 4);
}

#[test]
fn a_name_cannot_be_taken_twice() {
    let game = Game::new();
    game.load("a/imp.lua", "").unwrap();
    assert_eq!(
        message(game.load("b/imp.lua", "")),
        "cannot load the class 'imp': there is a class of that name already; give it another with `load_class_as`"
    );
    assert_fails(game.load("table.lua", ""), "there is a global of that name already");
    assert_fails(game.load("spawn.lua", ""), "there is a global of that name already");
}

#[test]
fn a_class_that_fails_to_load_leaves_nothing() {
    let game = Game::new();
    let pets = game.mobs("pet", "");
    let script = "imp.speed = 1; leak = 1; spawn(pet, new_mob(1)); error('no')";
    assert_eq!(message(game.class::<Mob>("imp", script)), "imp:1: no");
    assert_eq!((&*game.show("imp, leak"), pets.len()), ("nil nil", 0));
    game.mobs("imp", "");
    assert_eq!(game.show("imp.speed"), "nil");
}

#[test]
fn each_script_has_its_own_globals() {
    let game = Game::new();
    game.run("shared = 'all'");
    let entities = ["imp", "orc"].map(|name| {
        let script = format!(
            "function kind() return '{name}' end; function {name}:ask() return kind() .. shared end"
        );
        game.load(&format!("{name}.lua"), script).unwrap().spawn(mob(0)).unwrap()
    });
    assert_eq!(entities.map(|e| e.call::<String>("ask", ()).unwrap()), ["impall", "orcall"]);
    assert_eq!(game.show("kind"), "nil");
}

#[test]
fn global_writes_stay_in_the_script_whichever_way_they_are_made() {
    let game = Game::new();
    game.mobs(
        "imp",
        "_G.a = 1; rawset(_G, 'b', 2); load('c = a + b')(); load('d = 4', 'named', 't')()
         local given = {}; load('e = 5', 'named', 't', given)()
         imp.speed = 0; print(a, b, c, d, e, given.e, load('?') == nil)",
    );
    assert_eq!(game.printed(), "1 2 3 4 nil 5 true");
    assert_eq!(game.show("a, b, c, d, e"), "nil nil nil nil nil");
}

#[test]
fn the_hosts_globals_come_before_the_built_in_ones() {
    let game = Game::new();
    game.bind_fn("spawn", |what: &str| format!("spawned {what}")).unwrap();
    game.mobs("imp", "function imp:go() print(spawn('it'), load('slot')) end")
        .spawn(mob(0))
        .unwrap();
    game.bind_fn("load", |what: &str| format!("loaded {what}")).unwrap();
    game.run("imp.go()");
    assert_eq!(game.printed(), "spawned it loaded slot");
}

#[test]
fn classes_work_in_a_state_of_the_hosts() {
    let rt = Runtime::from_lua(Lua::new()).unwrap();
    // The host's Lua 5.1 or Luau has no `load` that takes an environment.
    let set =
        if cfg!(any(feature = "lua51", feature = "luau")) { "n = 2" } else { "load('n = 2')()" };
    let imps =
        rt.class::<Mob>("imp", format!("function imp:init() {set}; self.hp = n end")).unwrap();
    assert_eq!(hp(&imps.spawn(mob(0)).unwrap()), 2);
    assert_eq!(rt.get::<Option<i64>>("n").unwrap(), None);
}

#[test]
fn a_class_crosses_as_itself() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    game.class::<Door>("door", "").unwrap();
    game.bind_fn("summon", |class: Class<Mob>| class.attach()).unwrap();
    game.run("summon(imp)");
    assert_eq!(imps.len(), 1);
    assert_eq!(game.get::<Class<Mob>>("imp").unwrap(), imps);
    game.set("again", &imps).unwrap();
    assert_eq!(game.show("rawequal(again, imp)"), "true");
    assert_fails(game.exec("summon(door)"), "Mob class expected, got door, a Door class");
    assert_fails(game.exec("summon({})"), "Mob class expected, got table");
    assert_fails(Game::new().set("x", &imps), "the class belongs to another runtime");
}
