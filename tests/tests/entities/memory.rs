//! A steady frame allocates nothing, and churn leaks nothing.

use halua_tests::heap;

use crate::support::*;

const MOVER: &str = "function imp:tick(dt)
    self.age = (self.age or 0) + dt
    self.at.x = self.at.x + dt
    self:hurt(1)
end";

#[track_caller]
fn assert_steady(mut frame: impl FnMut()) {
    (0..3).for_each(|_| frame());
    let before = heap::allocations();
    (0..10).for_each(|_| frame());
    assert_eq!(heap::allocations() - before, 0);
}

/// The allowance is far below a byte for each of the rounds' entities, or a table for each reload.
#[track_caller]
fn assert_flat(game: &Game, rounds: usize, mut round: impl FnMut()) {
    let mut held_after = |rounds| {
        (0..rounds).for_each(|_| round());
        game.run("collectgarbage(); collectgarbage(); collectgarbage()");
        heap::bytes()
    };
    let before = held_after(rounds / 4);
    let between = held_after(rounds);
    // A leak grows in every stretch. What LuaJIT's compiler keeps comes once, at no set time.
    if between - before >= 4096 {
        let grown = held_after(2 * rounds) - between;
        assert!(grown < 4096, "it grew by {} bytes, and then by {grown}", between - before);
    }
}

#[test]
fn call_all_allocates_nothing() {
    let game = Game::new();
    for class in [game.mobs("imp", MOVER), game.mobs("orc", "extends(imp)")] {
        spawn_all(&class, 0..100);
        assert_steady(|| class.call_all("tick", 0.5).unwrap());
    }
}

#[test]
fn call_each_allocates_nothing() {
    let game = Game::new();
    let classes = [game.mobs("imp", MOVER), game.mobs("orc", "extends(imp)")];
    let mut rows: Vec<_> =
        (0..100).map(|n| (classes[n % 2].attach().unwrap().id(), mob(0))).collect();
    assert_steady(|| {
        game.call_each(rows.iter_mut().map(|(id, mob)| (*id, mob)), "tick", 0.5).unwrap()
    });
    assert_eq!(rows[99].1.hp, -13);
}

#[test]
fn sleeping_tasks_allocate_nothing() {
    let game = Game::new();
    let imps = game
        .mobs("imp", "function imp:init() self:start(function() wait(100); self.hp = 1 end) end");
    let all = spawn_all(&imps, [0; 10_000]);
    assert_steady(|| game.advance(0.5).unwrap());
    game.advance(100.0).unwrap();
    assert_eq!(all.iter().map(hp).sum::<i64>(), 10_000);
}

#[test]
fn memory_is_flat_over_spawns_and_despawns() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:init() self.at.x = 1; self.target = self; self:start(function() wait(9) end) end");
    imps.spawn(mob(0)).unwrap();
    assert_flat(&game, 80, || {
        for imp in spawn_all(&imps, 0..100) {
            imp.despawn().unwrap();
        }
    });
}

#[test]
fn memory_is_flat_over_reloads() {
    let game = Game::new();
    game.write("tuning.lua", "return 0");
    let imps = game.mobs("imp", &format!("imp.n = require 'tuning' {MOVER}"));
    spawn_all(&imps, 0..10);
    let mut n = 0;
    assert_flat(&game, 400, || {
        n += 1;
        game.write("tuning.lua", format!("return {n}"));
        assert_eq!(game.reload_changed().unwrap().len(), 2);
        imps.call_all("tick", 0.5).unwrap();
    });
}

#[test]
fn memory_is_flat_over_failures() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:init() error('no') end");
    assert_flat(&game, 400, || {
        assert_fails(game.class::<Mob>("orc", "extends(imp); error('no')"), "no");
        assert_fails(imps.reload_from("imp.hp = 1"), "would hide");
        assert_fails(imps.spawn(mob(0)), "no");
    });
}

/// mlua's own handles run out near 8,000 on Lua 5.1.
#[test]
fn twenty_thousand_entities_and_callbacks_live_at_once() {
    let game = Game::new();
    let imps =
        game.mobs("imp", "function imp:healer() return function(n) self.hp = self.hp + n end end");
    let all = spawn_all(&imps, 0..20_000);
    let healers: Vec<halua::Callback> =
        all.iter().map(|imp| imp.call("healer", ()).unwrap()).collect();
    imps.call_all("hurt", 1).unwrap();
    healers.iter().for_each(|healer| healer.call(3).unwrap());
    assert!(all.iter().map(hp).eq(2..20_002));
}
