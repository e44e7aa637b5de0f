//! `call_all`: its order, its failures, and entities that come and go meanwhile.

use halua::ErrorKind;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;

#[test]
fn a_missing_method_is_passed_over() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let imp = imps.spawn(mob(1)).unwrap();
    imps.call_all("tick", (1, "two")).unwrap();
    assert_eq!(hp(&imp), 1);
}

#[test]
fn survivors_tick_once_and_the_despawned_not_at_all() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:tick() print(self.hp); if self == a then despawn(b); despawn(self) end end",
    );
    for (name, hp) in [("a", 1), ("b", 2), ("c", 3)] {
        game.spawn_as(name, &imps, hp);
    }
    imps.call_all("tick", ()).unwrap();
    assert_eq!((&*game.printed(), imps.len()), ("1, 3", 1));
}

#[test]
fn a_newcomer_waits_for_the_next_call() {
    let game = Game::new();
    let imps = game
        .mobs("imp", "function imp:tick() print(self.hp); spawn(imp, new_mob(self.hp * 10)) end");
    spawn_all(&imps, [1, 2]);
    imps.call_all("tick", ()).unwrap();
    assert_eq!(game.printed(), "1, 2");
    imps.call_all("tick", ()).unwrap();
    assert_eq!(game.printed(), "1, 2, 10, 20");
}

#[test]
fn a_nested_call_may_despawn_most_of_the_class() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:tick() if self.hp == 1 then cull_all() end; print(self.hp) end
         function imp:cull() if self.hp % 25 ~= 1 then despawn(self) end end",
    );
    let inner = imps.clone();
    game.bind_fn("cull_all", move || inner.call_all("cull", ())).unwrap();
    spawn_all(&imps, 1..=100);
    imps.call_all("tick", ()).unwrap();
    assert_eq!((&*game.printed(), imps.len()), ("1, 26, 51, 76", 4));
}

#[test]
fn each_failure_has_its_entity_and_traceback() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:fail() error('hp ' .. self.hp) end
         function imp:tick()
           if self.hp == 2 then self:fail() end
           if self.hp == 3 then self:explode() end
           if self.hp == 4 then despawn(self); return self.hp end
           print(self.hp)
         end",
    );
    let all = spawn_all(&imps, 1..=5);
    let error = imps.call_all("tick", ()).unwrap_err();
    assert_eq!(game.printed(), "1, 5");
    let failures = error.failures();
    let seen: Vec<_> = failures.iter().map(|f| (f.entity, &*f.class, f.error.kind())).collect();
    assert_eq!(
        seen,
        [
            (all[1].id(), "imp", ErrorKind::Script),
            (all[2].id(), "imp", ErrorKind::Panic),
            (all[3].id(), "imp", ErrorKind::Access)
        ]
    );
    assert!(
        error.to_string().starts_with(&format!("imp:1: hp 2 (in 'tick' of imp {})\n", all[1].id()))
    );
    for (failure, line) in failures.iter().zip(["imp:3:", "imp:4:", "imp:5:"]) {
        assert!(failure.error.traceback().unwrap().contains(line), "{:#}", failure.error);
    }
    all[2].borrow_mut().unwrap().hp = 9;
    all[2].call::<()>("tick", ()).unwrap();
    assert_eq!(game.printed(), "9");
}

#[test]
fn many_failures_are_all_kept_and_few_spelled_out() {
    let game = Game::new();
    let imps = game.mobs("imp", "imp.tick = 5");
    spawn_all(&imps, 0..50);
    let error = imps.call_all("tick", ()).unwrap_err();
    assert_eq!(
        (error.failures().len(), error.to_string().lines().last()),
        (50, Some("and 47 more"))
    );
}

#[test]
fn an_object_is_lent_for_the_whole_batch_and_no_longer() {
    let game = Game::new();
    let imps =
        game.mobs("imp", "function imp:add(sum) sum.x = sum.x + self.hp; imp.kept = sum end");
    spawn_all(&imps, 1..=4);
    let mut sum = Point::default();
    imps.call_all("add", (&mut sum,)).unwrap();
    assert_eq!(sum.x, 10.0);
    assert_fails(game.exec("_ = imp.kept.x"), "was lent for one call");
}

#[test]
fn iter_passes_over_those_despawned_meanwhile() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let all = spawn_all(&imps, 0..3);
    let mut iter = imps.iter();
    assert_eq!(iter.next().as_ref(), Some(&all[0]));
    all[1].despawn().unwrap();
    imps.spawn(mob(9)).unwrap();
    assert_eq!(iter.collect::<Vec<_>>(), all[2..]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Each round spawns some, has the script despawn those not divisible by a number, and has the
    /// host despawn the oldest few.
    #[test]
    fn spawn_order_survives_any_despawns(rounds in prop::collection::vec((0..60_i64, 1..5_i64, 0..30_usize), 1..8)) {
        let game = Game::new();
        let imps = game.mobs("imp", "function imp:tick(n) print(self.hp); if self.hp % n ~= 0 then despawn(self) end end");
        let (mut model, mut next) = (Vec::new(), 0);
        for (count, divisor, oldest) in rounds {
            spawn_all(&imps, next..next + count);
            model.extend(next..next + count);
            next += count;
            imps.call_all("tick", divisor).unwrap();
            let visited: Vec<_> = model.iter().map(i64::to_string).collect();
            prop_assert_eq!(game.printed(), visited.join(", "));
            model.retain(|hp| hp % divisor == 0);
            for imp in imps.iter().take(oldest) {
                prop_assert_eq!(imp.despawn().unwrap().hp, model.remove(0));
            }
            prop_assert_eq!(imps.len(), model.len());
            prop_assert_eq!(&imps.iter().map(|imp| hp(&imp)).collect::<Vec<_>>(), &model);
        }
    }
}
