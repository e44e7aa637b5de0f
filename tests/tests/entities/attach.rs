//! Entities whose data lives in the host's own storage.

use std::panic::{AssertUnwindSafe, catch_unwind};

use halua::{Class, EntityId};

use crate::support::*;

type Rows = Vec<(EntityId, Mob)>;

/// One row for each class, with 1, 2, 3... hit points.
fn rows(classes: &[&Class<Mob>]) -> Rows {
    classes.iter().zip(1..).map(|(class, hp)| (class.attach().unwrap().id(), mob(hp))).collect()
}

fn lent(rows: &mut Rows) -> impl DoubleEndedIterator<Item = (EntityId, &mut Mob)> {
    rows.iter_mut().map(|(id, mob)| (*id, mob))
}

fn hps(rows: &Rows) -> Vec<i64> {
    rows.iter().map(|(_, mob)| mob.hp).collect()
}

#[test]
fn call_each_visits_mixed_classes_in_the_order_given() {
    let game = Game::new();
    let imps =
        game.mobs("imp", "function imp:tick(n) print('imp', self.hp); self.hp = self.hp + n end");
    let orcs = game.mobs("orc", "function orc:tick(n) print('orc', self.hp); self:hurt(n) end");
    let mut rows = rows(&[&imps, &orcs, &game.mobs("rock", ""), &imps]);
    game.call_each(lent(&mut rows).rev(), "tick", 10).unwrap();
    assert_eq!(game.printed(), "imp 4, orc 2, imp 1");
    assert_eq!(hps(&rows), [11, -8, 3, 14]);
}

#[test]
fn views_follow_data_that_moves_and_raise_between_loans() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:init() imp.place = self.at end; function imp:tick() imp.place.x = imp.place.x + 1 end");
    let mut rows = rows(&[&imps]);
    game.call_each(lent(&mut rows), "tick", ()).unwrap();
    let mut moved = rows.clone();
    game.call_each(lent(&mut moved), "tick", ()).unwrap();
    assert_eq!((rows[0].1.at.x, moved[0].1.at.x), (1.0, 2.0));
    assert_fails(game.exec("imp.place.x = 9"), "and is not lending it now");
}

#[test]
fn the_whole_batch_is_lent_at_once() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:tick() last:hurt(1) end");
    let mut rows = rows(&[&imps; 3]);
    game.set("last", rows[2].0).unwrap();
    game.call_each(lent(&mut rows), "tick", ()).unwrap();
    assert_eq!(hps(&rows), [1, 2, 0]);
}

#[test]
fn no_method_runs_before_init() {
    let game = Game::new();
    let script = "function imp:init() print('init', self.hp) end; function imp:tick() print('tick') end
                  function imp:on_despawn() print('bye') end; function imp:on_reload() print('reload') end";
    let imps = game.mobs("imp", script);
    let mut rows = rows(&[&imps]);
    imps.attach().unwrap().detach().unwrap();
    imps.call_all("tick", ()).unwrap();
    imps.reload().unwrap();
    assert_fails(imps.get(rows[0].0).unwrap().call::<()>("tick", ()), "before its first loan");
    assert_eq!(game.printed(), "");
    for _ in 0..2 {
        game.lend(lent(&mut rows), || imps.call_all("tick", ())).unwrap();
    }
    assert_eq!(game.printed(), "init 1, tick, tick");
}

#[test]
fn a_failing_init_despawns_its_entity_and_the_batch_goes_on() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:init() assert(self.hp ~= 1) end; function imp:tick() assert(self.hp ~= 2); self.hp = 0 end");
    let mut rows = rows(&[&imps; 3]);
    let error = game.call_each(lent(&mut rows), "tick", ()).unwrap_err();
    assert_eq!(
        error.failures().iter().map(|f| f.entity).collect::<Vec<_>>(),
        [rows[0].0, rows[1].0]
    );
    assert_eq!((hps(&rows), game.is_alive(rows[0].0), imps.len()), (vec![1, 2, 0], false, 2));
}

#[cfg(parameter_names)]
#[test]
fn a_dotted_method_fails_only_its_own_entities() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:tick(n) self.hp = n end");
    let orcs = game.mobs("orc", "function orc.tick(n) end");
    let mut rows = rows(&[&imps, &orcs, &imps]);
    let error = game.call_each(lent(&mut rows), "tick", 9).unwrap_err();
    let [failure] = error.failures() else { panic!("{error}") };
    assert_eq!((failure.entity, hps(&rows)), (rows[1].0, vec![9, 2, 9]));
    assert_fails(Err::<(), _>(error), "write 'function orc:tick' with a colon");
}

#[test]
fn despawns_during_a_batch_leave_the_hosts_data_alone() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:tick() if self.hp % 20 == 0 then print(self.hp) else despawn(self) end end
         function imp:on_despawn() self.hp = 0 end",
    );
    let mut rows = rows(&[&imps; 60]);
    for _ in 0..2 {
        game.call_each(lent(&mut rows), "tick", ()).unwrap();
        assert_eq!(game.printed(), "20, 40, 60");
    }
    assert_eq!(hps(&rows).iter().sum::<i64>(), 120);
    rows.retain(|(id, _)| game.is_alive(*id));
    assert_eq!(hps(&rows), [20, 40, 60]);
}

#[test]
fn tasks_and_hooks_reach_the_data_only_inside_a_loan() {
    let game = Game::new();
    let imps = game.mobs(
        "imp",
        "function imp:init() self:start(function() while true do wait(); self:hurt(1) end end) end
         function imp:on_despawn() self.hp = 50 end",
    );
    let mut rows = rows(&[&imps; 2]);
    let [a, b] = [0, 1].map(|n| imps.get(rows[n].0).unwrap());
    game.lend(lent(&mut rows), || game.advance(1.0).and_then(|()| a.detach())).unwrap();
    assert_eq!(hps(&rows), [50, 1]);
    let unlent = format!("the host has the data of imp {}, and is not lending it now", b.id());
    assert_fails(game.advance(1.0), &unlent);
    assert_fails(b.detach(), &unlent);
    b.detach().unwrap();
    assert!(imps.is_empty());
}

#[test]
fn loans_of_several_types_nest() {
    let game = Game::new();
    let imps = game.mobs("imp", "function imp:push(d) d.open = self.hp > 0 end");
    let door = game.class::<Door>("door", "").unwrap().attach().unwrap();
    let (mut rows, mut data) = (rows(&[&imps]), Door::default());
    game.lend([(door.id(), &mut data)], || game.call_each(lent(&mut rows), "push", &door)).unwrap();
    assert!(data.open);
}

#[test]
fn a_loan_that_makes_no_sense_is_refused() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let (attached, owner) = (imps.attach().unwrap(), imps.spawn(mob(0)).unwrap());
    let (id, done) = (attached.id(), || Ok(()));
    assert_fails(game.lend([(owner.id(), &mut mob(0))], done), "it owns its data");
    assert_fails(game.lend([(id, &mut Door::default())], done), "its data has another type");
    assert_fails(
        game.lend([(id, &mut mob(0)), (id, &mut mob(0))], done),
        "it has its data already",
    );
    assert_fails(game.lend([(id, &mut mob(0))], || attached.borrow().map(drop)), "is attached");
    assert_fails(attached.despawn(), "use `detach`");
    assert_eq!(game.lend([(id, &mut mob(4))], || attached.get::<i64>("hp")).unwrap(), 4);
}

#[test]
fn a_panic_ends_the_loan() {
    let game = Game::new();
    let imp = game.mobs("imp", "").attach().unwrap();
    let lend = || game.lend::<_, ()>([(imp.id(), &mut mob(1))], || panic!("host"));
    assert!(catch_unwind(AssertUnwindSafe(lend)).is_err());
    assert_fails(imp.get::<i64>("hp"), "is not lending it now");
}
