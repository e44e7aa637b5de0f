//! Classes, and the lives of their entities.

use std::cell::Cell;
use std::rc::Rc;

use halua::prelude::*;
use halua::{Class, Entity, Result};

use super::{sweep, sweep_in, without_libraries};
use crate::scene::{Token, token};

#[derive(LuaEntity, Clone)]
struct Imp {
    held: Token,
    ticks: u32,
}

fn imp() -> Imp {
    Imp { held: Token::new("i"), ticks: 0 }
}

/// Sweeps `run` on a class, and first removes the entities that a failed run has left.
fn sweep_class(script: &str, run: impl Fn(&Runtime, &Class<Imp>) -> Result<()>) {
    sweep(
        |rt| rt.bind::<token>().and_then(|()| rt.class::<Imp>("imp", script)),
        |rt, imps| {
            assert_eq!(imps.iter().count(), imps.len());
            for left in imps.iter() {
                drop(left.borrow_mut().expect("no borrow is stuck"));
                left.despawn()?;
            }
            run(rt, imps)?;
            assert!(imps.is_empty());
            Ok(())
        },
    );
}

fn bare_runtime() -> Runtime {
    without_libraries(Runtime::new().unwrap())
}

/// A name that no earlier run has used.
fn new_name(count: &Cell<u32>) -> String {
    format!("imp{}", count.replace(count.get() + 1))
}

#[test]
fn loading_a_class() {
    sweep_in(
        bare_runtime,
        |_| Ok(Cell::new(0)),
        |rt, count| {
            let name = new_name(count);
            rt.class::<Imp>(&name, "strict() return {speed = 3}")?;
            rt.get(&format!("{name}.speed")).map(|speed: u32| assert_eq!(speed, 3))
        },
    );
}

#[test]
fn spawning_and_despawning() {
    const SCRIPT: &str = "
        function imp:init(gift) self.gift = gift end
        function imp:on_despawn() self.held = self.gift end";
    sweep_class(SCRIPT, |_, imps| {
        let spawned = imps.spawn_with(imp(), Token::new("g")).inspect_err(|failed| {
            assert!(failed.value.is_some() && imps.is_empty(), "a failed spawn is undone");
        })?;
        spawned.set("note", "own field")?;
        assert_eq!(spawned.get::<String>("note")?, "own field");
        assert_eq!(spawned.despawn()?.held, Token::new("g"));
        Ok(())
    });
}

#[test]
fn spawning_from_a_script() {
    const SCRIPT: &str = "
        function imp.breed()
          local child = spawn(imp, {held = token('c'), ticks = 0})
          local view = child.held
          despawn(child)
          return is_alive(child)
        end";
    sweep_class(SCRIPT, |rt, _| rt.call("imp.breed", ()).map(|lives: bool| assert!(!lives)));
}

#[test]
fn calling_all() {
    const SCRIPT: &str = "
        function imp:tick(gift, step) self.held, self.ticks = gift, self.ticks + #step end";
    sweep_class(SCRIPT, |_, imps| {
        let all = [imps.spawn(imp())?, imps.spawn(imp())?];
        imps.call_all("tick", (&Token::new("g"), vec![0, 0]))?;
        for each in all {
            each.call::<()>("tick", (Token::new("h"), "x"))?;
            assert_eq!(each.despawn()?.ticks, 3);
        }
        Ok(())
    });
}

#[test]
fn attached_entities() {
    const SCRIPT: &str = "
        function imp:init() self.view = self.held end
        function imp:tick() self.ticks = self.ticks + #self.view.label end";
    sweep(
        |rt| rt.class::<Imp>("imp", SCRIPT),
        |rt, imps| {
            for left in imps.iter() {
                assert!(left.borrow().is_err(), "the loan has ended");
                left.detach()?;
            }
            let mut rows = [(imps.attach()?, imp()), (imps.attach()?, imp())];
            rt.call_each(rows.iter_mut().map(|(entity, data)| (entity.id(), data)), "tick", ())?;
            let pairs = rows.iter_mut().map(|(entity, data)| (entity.id(), data));
            rt.lend(pairs, || imps.call_all("tick", ()))?;
            for (entity, data) in rows {
                assert_eq!(data.ticks, 40);
                entity.detach()?;
            }
            Ok(())
        },
    );
}

#[test]
fn tasks() {
    const SCRIPT: &str = "
        function imp:init() self:start(self.work, token('t')) end
        function imp:work(gift)
          wait(1)
          self.held, self.ticks = gift, 1
          self:start(function() wait(9) end)
          wait(9)
        end";
    sweep_class(SCRIPT, |rt, imps| {
        let worker = imps.spawn(imp())?;
        rt.advance(1.0)?;
        assert_eq!(worker.despawn()?.ticks, 1);
        Ok(())
    });
}

#[test]
fn inheritance() {
    sweep_in(
        bare_runtime,
        |rt| {
            rt.class::<Imp>("imp", "function imp:hit() self.ticks = 7 end")?;
            Ok((Cell::new(0), Cell::new(None::<Entity<Imp>>)))
        },
        |rt, (count, left)| {
            left.take().filter(Entity::is_alive).map(|left| left.despawn()).transpose()?;
            let chief = rt.class(&new_name(count), "extends(imp) return {}")?.spawn(imp())?;
            left.set(Some(chief.clone()));
            chief.call::<()>("hit", ())?;
            chief.despawn().map(|data| assert_eq!(data.ticks, 7))
        },
    );
}

#[test]
fn reloading_a_class() {
    const SCRIPT: &str = "hooks[#hooks + 1] = function() end spawn(pet, seed)";
    const EDITED: &str = "function imp:on_reload() self.ticks = 2 end";
    sweep_in(
        bare_runtime,
        |rt| {
            rt.new_table("hooks")?;
            rt.set("seed", imp())?;
            rt.class::<Imp>("pet", "")?;
            let imps = rt.class::<Imp>("imp", SCRIPT)?;
            Ok((imps.spawn(imp())?, imps))
        },
        |_, (kept, imps)| {
            imps.reload_from(EDITED)?;
            assert_eq!(kept.borrow()?.ticks, 2);
            Ok(())
        },
    );
}

#[test]
fn reloading_a_helper() {
    let edition = Rc::new(Cell::new(0_u32));
    let open = || {
        let edition = Rc::clone(&edition);
        let source = move |_: &str| Ok(Some(format!("return {}", edition.get())));
        without_libraries(Runtime::builder().loader(source).build().unwrap())
    };
    sweep_in(
        open,
        |rt| rt.class::<Imp>("imp", "imp.edition = require 'edition'"),
        |rt, _| {
            edition.set(edition.get() + 1);
            assert_eq!(rt.reload_changed()?.len(), 2);
            rt.get("imp.edition").map(|found: u32| assert_eq!(found, edition.get()))
        },
    );
}

#[test]
fn a_class_that_could_not_load_leaves_its_name_free() {
    sweep_in(
        bare_runtime,
        |_| Ok(Cell::new(false)),
        |rt, is_loaded| {
            if !is_loaded.get() {
                rt.class::<Imp>("imp", "imp.speed = 3")?;
                is_loaded.set(true);
            }
            rt.get("imp.speed").map(|speed: u32| assert_eq!(speed, 3))
        },
    );
}
