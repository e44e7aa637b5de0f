//! Classes that extend others.

use crate::support::*;

#[test]
fn a_child_inherits_overrides_and_calls_its_ancestors() {
    let game = Game::new();
    let bases = game.mobs(
        "base",
        "base.speed = 1; function base:init() self.hp = 7 end; function base:say() return 'b' end",
    );
    game.mobs("imp", "extends(base); function imp:say() return base.say(self) .. 'i' end");
    let chiefs =
        game.mobs("chief", "extends(imp); function chief:say() print(imp.say(self) .. 'c') end");
    game.spawn_as("e", &chiefs, 0);
    bases.call_all("say", ()).unwrap();
    chiefs.call_all("say", ()).unwrap();
    assert_eq!(game.printed(), "bic");
    assert_eq!(game.show("e.hp, e.speed, chief.speed"), "7 1 1");
    game.run("chief.speed = 5");
    assert_eq!(game.show("e.speed, base.speed"), "5 1");
}

#[test]
fn a_child_sees_its_parents_reload() {
    let game = Game::new();
    let bases = game.mobs("base", "function base:say() return 'old' end");
    let imps = game.mobs(
        "imp",
        "extends(base); local parent = base; function imp:ask() return parent.say(self) end",
    );
    game.spawn_as("e", &imps, 4);
    bases
        .reload_from(
            "function base:say() return 'new' end; function base:on_reload() print(self.hp) end",
        )
        .unwrap();
    assert_eq!(game.printed(), "4");
    assert_eq!(game.show("e:say(), e:ask(), imp.say()"), "new new new");
}

#[test]
fn a_parent_may_have_another_type_but_no_field_named_like_a_property() {
    let game = Game::new();
    let doors = game.class::<Door>("door", "door.hp = 1").unwrap();
    let hidden = "door.hp would hide the property of Mob";
    assert_fails(game.class::<Mob>("mimic", "extends(door)"), hidden);
    doors.reload_from("function door:knock() return self.hp end").unwrap();
    let mimic = game.mobs("mimic", "extends(door)").spawn(mob(6)).unwrap();
    assert_eq!(mimic.call::<i64>("knock", ()).unwrap(), 6);
    assert_fails(game.exec("door.hp = 1"), hidden);
    assert_fails(doors.reload_from("door.hp = 1"), hidden);
}

#[test]
fn extends_refuses_what_cannot_work() {
    let game = Game::new();
    let bases = game.mobs("base", "function base:late() extends(base) end");
    game.mobs("imp", "extends(base)");
    for (script, why) in [
        (
            "extends(absent)",
            "bad argument #1 to 'extends' (class expected, got nil; load the parent first)",
        ),
        ("extends(orc)", "class expected, got table"),
        ("extends(base); extends(imp)", "a class extends only one other"),
        (
            "extends(base); setmetatable(orc, { __index = {} })",
            "both extends and a metatable's __index",
        ),
        ("return base", "that table is a class already; use extends(parent)"),
    ] {
        assert_fails(game.class::<Mob>("orc", script), why);
    }
    assert_fails(
        bases.reload_from("extends(imp)"),
        "a class cannot extend itself, or a class that extends it",
    );
    assert_fails(game.exec("base.late()"), "'extends' belongs at the top of the script");
}
