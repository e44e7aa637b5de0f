//! Handles and ids.

use std::collections::HashSet;

use halua::{Entity, EntityId};

use crate::support::*;

#[test]
fn an_entity_has_one_identity() {
    let game = Game::new();
    let imp = game.spawn_as("e", &game.mobs("imp", ""), 1);
    let (found, id) = (imp.clone(), imp.id());
    game.bind_fn("find", move || found.clone()).unwrap();
    game.bind_fn("by_id", move || id).unwrap();
    assert_eq!(game.show("({ [find()] = true })[find()], rawequal(by_id(), e)"), "true true");
    assert_eq!(game.get::<EntityId>("e").unwrap(), id);
    assert_eq!(HashSet::from([game.get("e").unwrap(), imp]).len(), 1);
}

#[test]
fn a_handle_can_be_a_property() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let (a, b) = (game.spawn_as("a", &imps, 1), game.spawn_as("b", &imps, 5));
    game.run("a.target = b; a.target.hp = 6; a.target.name = 'Ib'");
    assert_eq!(a.borrow().unwrap().target.as_ref(), Some(&b));
    assert_eq!(game.show("rawequal(a.target, b), b.hp, b.name"), "true 6 Ib");
    b.despawn().unwrap();
    assert_eq!(game.show("is_alive(a.target)"), "false");
    assert_fails(game.exec("_ = a.target.hp"), "was despawned");
    game.run("a.target = nil");
    assert_eq!(game.show("a.target"), "nil");
}

#[test]
fn a_handle_takes_only_an_entity_of_its_type() {
    let game = Game::new();
    game.spawn_as("e", &game.mobs("imp", ""), 1);
    let door = game.class::<Door>("door", "").unwrap().spawn(Door::default()).unwrap();
    game.set("d", door).unwrap();
    game.bind_fn("hp_of", |entity: Entity<Mob>| hp(&entity)).unwrap();
    assert_eq!(game.show("hp_of(e)"), "1");
    assert_fails(game.exec("hp_of(d)"), "Mob entity expected, got Door");
    assert_fails(game.exec("hp_of(new_mob(1))"), "Mob entity expected, got Mob");
    assert_fails(game.exec("e.target = d"), "Mob entity expected, got Door");
}

#[test]
fn an_id_finds_its_entity_while_that_lives() {
    fn is_component<T: Copy + Send + Sync + 'static>(id: T) -> T {
        id
    }
    let game = Game::new();
    let (imps, orcs) = (game.mobs("imp", ""), game.mobs("orc", ""));
    let imp = imps.spawn(mob(1)).unwrap();
    let id = is_component(imp.id());
    assert_eq!((imps.get(id), orcs.get(id)), (Some(imp.clone()), None));
    imp.despawn().unwrap();
    assert!(imps.spawn(mob(2)).unwrap().id() > id);
    assert!(!game.is_alive(id));
    assert_fails(game.set("e", id), &format!("no live entity has the id {id}"));
}

#[test]
fn handles_outlive_their_runtime_and_say_so() {
    let game = Game::new();
    let imps = game.mobs("imp", "");
    let imp = imps.spawn(mob(1)).unwrap();
    imp.borrow_mut().unwrap().target = Some(imp.clone());
    let borrow = imp.borrow().unwrap();
    drop(game);
    assert_eq!(borrow.hp, 1);
    drop(borrow);
    let dropped = "the Lua runtime has been dropped";
    assert_eq!(message(imp.borrow()), dropped);
    assert_eq!(message(imp.despawn()), dropped);
    assert_eq!(message(imps.call_all("tick", ())), dropped);
    assert_eq!(imps.spawn(mob(2)).unwrap_err().value, Some(mob(2)));
    assert_eq!((imp.is_alive(), imps.len(), imps.iter().count()), (false, 0, 0));
}

#[test]
fn a_handle_is_refused_by_another_runtime() {
    let (home, away) = (Game::new(), Game::new());
    let visitor = home.mobs("imp", "").spawn(mob(1)).unwrap();
    let locals = away.mobs("imp", "");
    let local = away.spawn_as("e", &locals, 2);
    assert_fails(away.set("v", &visitor), "belongs to another runtime");
    assert_fails(away.set("v", visitor.id()), "no live entity");
    assert_eq!(locals.get(visitor.id()), None);
    local.borrow_mut().unwrap().target = Some(visitor);
    assert_fails(away.exec("_ = e.target"), "belongs to another runtime");
}
