//! Spawning and despawning, from Rust and from Lua.

use std::rc::Rc;

use halua::prelude::*;

use crate::support::*;

#[test]
fn init_gets_its_arguments_and_on_despawn_the_last_word() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:init(a, b) self.hp = self.hp + a * b end
         function imp:on_despawn() print(is_alive(self)); self.hp = -self.hp end",
    );
    let imp = imps.spawn_with(mob(1), (2, 3)).unwrap();
    assert_eq!(imp.despawn().unwrap(), mob(-7));
    assert_eq!((&*game.printed(), imp.is_alive(), imps.len()), ("true", false, 0));
    assert_eq!(message(imp.despawn()), format!("imp {} was despawned", imp.id()));
}

#[test]
fn a_failing_init_hands_the_value_back_and_leaves_nothing() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:init()
           imp.last = self; self.hp = 2
           self:start(function() wait(); print('task') end)
           error('no', 0)
         end
         function imp:on_despawn() print('hook') end",
    );
    let failed = imps.spawn(mob(1)).unwrap_err();
    assert_eq!((&*failed.error.to_string(), failed.value), ("no", Some(mob(2))));
    assert_fails(game.exec("spawn(imp, new_mob(1))"), "no");
    game.advance(1.0).unwrap();
    assert_eq!((&*game.printed(), imps.len(), &*game.show("is_alive(imp.last)")), ("", 0, "false"));
}

#[test]
fn init_may_despawn_its_own_entity() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:init(fail) despawn(self); assert(not fail) end
         function imp:on_despawn() print('hook') end",
    );
    assert!(!imps.spawn(mob(1)).unwrap().is_alive());
    assert_eq!(imps.spawn_with(mob(1), true).unwrap_err().value, None);
    assert_eq!(game.show("is_alive(spawn(imp, new_mob(1)))"), "false");
    assert_eq!((&*game.printed(), imps.len()), ("hook, hook, hook", 0));
}

#[test]
fn a_failing_on_despawn_keeps_the_data_for_the_next_try() {
    let game = Game::new();
    let imp = game.mobs("imp", "function imp:on_despawn() error('no') end").spawn(mob(4)).unwrap();
    assert_eq!(message(imp.despawn()), "imp:1: no");
    assert!(imp.is_alive());
    assert_eq!(imp.despawn().unwrap(), mob(4));
}

#[test]
fn entities_that_despawn_each_other_go_once_and_keep_their_data() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:on_despawn() despawn(self.twin); despawn(self); print(self.hp) end",
    );
    let (a, b) = (game.spawn_as("a", &imps, 1), game.spawn_as("b", &imps, 2));
    game.run("a.twin, b.twin = b, a");
    assert_eq!(a.despawn().unwrap(), mob(1));
    assert_eq!((&*game.printed(), b.is_alive()), ("2, 1", false));
}

#[test]
fn scripts_spawn_call_and_despawn_each_other() {
    let game = Game::new();
    let darts = game.mobs("dart", "function dart:init(owner) self.target = owner end; function dart:hit() self.target:hurt(self.hp) end");
    let imps = game.mobs(
        "imp",
        "function imp:shoot()
           local d = spawn(dart, { hp = 3, at = { x = 0, y = 0 } }, self)
           d:hit(); despawn(d); despawn(d)
           return spawn(dart, self)
         end",
    );
    let imp = imps.spawn(mob(10)).unwrap();
    let copy = imp.call("shoot", ()).unwrap();
    assert_eq!((hp(&imp), hp(&copy)), (7, 7));
    assert_eq!(darts.iter().collect::<Vec<_>>(), [copy]);
}

#[test]
fn the_script_functions_name_a_bad_argument() {
    let game = Game::new();
    game.mobs("imp", "");
    for (source, why) in [
        ("spawn('imp', {})", "bad argument #1 to 'spawn' (class expected, got string)"),
        ("spawn(imp, 5)", "bad argument #2 to 'spawn'"),
        ("despawn(nil)", "bad argument #1 to 'despawn' (entity expected, got nil)"),
        ("is_alive({})", "bad argument #1 to 'is_alive' (entity expected, got table)"),
    ] {
        assert_fails(game.exec(source), why);
    }
    assert_eq!(game.show("is_alive(nil)"), "false");
}

#[test]
fn a_despawned_entity_raises_and_never_shows_a_newcomer() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:tick() end");
    let old = game.spawn_as("old", &imps, 1);
    game.run("at, hurt = old.at, old.hurt; old.name = 'Ib'");
    old.despawn().unwrap();
    let new = imps.spawn(mob(2)).unwrap();
    let gone = format!("imp {} was despawned", old.id());
    for source in [
        "_ = old.hp",
        "old.hp = 5",
        "old:tick()",
        "old:kind()",
        "_ = old.at",
        "_ = at.x",
        "at.x = 1",
        "hurt(old, 1)",
        "old.more = 1",
    ] {
        assert_fails(game.exec(source), &gone);
    }
    assert_fails(old.borrow(), &gone);
    assert_fails(old.get::<i64>("hp"), &gone);
    assert_eq!(
        game.show("old, is_alive(old), old.name"),
        format!("imp {} (despawned) false Ib", old.id())
    );
    assert_eq!((imps.get(old.id()), hp(&new)), (None, 2));
}

#[test]
fn a_borrowed_entity_cannot_be_despawned() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:on_despawn() print('hook') end");
    let imp = game.spawn_as("e", &imps, 1);
    assert_fails(
        game.exec("e:during(function() despawn(e) end)"),
        "the Mob is already mutably borrowed",
    );
    let borrow = imp.borrow().unwrap();
    assert_fails(imp.despawn(), "the Mob is already borrowed");
    assert_fails(game.exec("e.hp = 2"), "the Mob is already borrowed");
    drop(borrow);
    assert_eq!(game.printed(), "");
    assert_eq!((imp.despawn().unwrap(), &*game.printed()), (mob(1), "hook"));
}

#[test]
fn data_is_dropped_once_however_the_entity_ends() {
    #[derive(LuaEntity)]
    struct Token {
        #[lua(skip)]
        _count: Rc<()>,
    }
    let (rt, count) = (Runtime::new().unwrap(), Rc::new(()));
    let tokens = rt.class::<Token>("token", "function token:die() despawn(self) end").unwrap();
    let [by_host, by_script, _] =
        [(); 3].map(|()| tokens.spawn(Token { _count: Rc::clone(&count) }).unwrap());
    let live = || Rc::strong_count(&count) - 1;
    rt.exec("collectgarbage()").unwrap();
    assert_eq!((live(), tokens.len()), (3, 3));
    drop(by_host.despawn());
    by_script.call::<()>("die", ()).unwrap();
    assert_eq!(live(), 1);
    drop(rt);
    assert_eq!(live(), 0);
}

#[test]
fn a_hook_may_be_the_types_the_entitys_own_or_added_later() {
    #[derive(LuaEntity, Default)]
    struct Lamp {
        steps: Vec<String>,
    }
    #[lua_methods]
    impl Lamp {
        fn init(&mut self) {
            self.steps.push("init".into());
        }
    }
    let game = Game::new();
    let lamp = game.class::<Lamp>("lamp", "").unwrap().spawn(Lamp::default()).unwrap();
    assert_eq!(lamp.despawn().unwrap().steps, ["init"]);

    let imps = game.mobs("imp", "");
    let [plain, own, late] = [1, 2, 3].map(|hp| imps.spawn(mob(hp)).unwrap());
    game.set("own", &own).unwrap();
    game.exec("function own:on_despawn() self.hp = 20 end").unwrap();
    assert_eq!([plain, own].map(|imp| imp.despawn().unwrap().hp), [1, 20]);
    game.exec("function imp:on_despawn() self.hp = 30 end").unwrap();
    assert_eq!(late.despawn().unwrap().hp, 30);
}
