//! The game: a hecs world, a runtime, and one frame's calls from the first into the second.

use std::path::Path;

use glam::Vec2;
use halua::{Class, Entity, EntityId, Result, Runtime};
use hecs::{CommandBuffer, World};

use crate::bindings::{Actor, SIZE, Scoreboard, Shot, Stage, Team, nearest_monster, summon};
use crate::log::{Level, Log};
use crate::physics;

/// The seconds in a frame. It is fixed, so that a seed and the keys decide the whole game.
pub const STEP: f64 = 1.0 / 30.0;

/// The scripts whose data is an [`Actor`]. A class comes after the one that it extends.
const ACTORS: [&str; 6] = ["creature", "hero", "goblin", "archer", "ogre", "loot"];

pub struct Game {
    /// Each of its entities has an [`Actor`], and the [`EntityId`] of that actor's script.
    pub world: World,
    pub shots: Class<Shot>,
    pub scoreboard: Entity<Scoreboard>,
    pub log: Log,
    hero: EntityId,
    pub rt: Runtime,
}

impl Game {
    pub fn new(scripts: &Path, seed: u32) -> Result<Self> {
        let log = Log::default();
        let printed = log.clone();
        let rt = Runtime::builder()
            .module_root(scripts)
            .on_print(move |line| printed.add(Level::Print, line))
            .build()?;
        rt.bind::<(Vec2, summon, nearest_monster)>()?;
        rt.set("SIZE", SIZE)?;
        rt.call::<()>("math.randomseed", seed)?;

        let script = |name| scripts.join(name).with_extension("lua");
        let shots = rt.load_class(script("bullet"))?;
        for name in ACTORS {
            rt.load_class::<Actor>(script(name))?;
        }

        let mut stage = Stage::default();
        let hero = summon(&mut stage, rt.get("hero")?, SIZE / 2.0)?;
        rt.set_context(stage)?;
        rt.set("player", hero)?;
        let scoreboard = rt.load_class(script("director"))?.spawn(Scoreboard::default())?;
        rt.set("game", &scoreboard)?;
        Ok(Self { world: World::new(), shots, scoreboard, log, hero, rt })
    }

    /// Plays one frame. A script's error goes to the log, and the game goes on.
    pub fn step(&mut self, keys: &[&str]) -> Result<()> {
        self.update_cast()?;
        let Self { world, shots, log, hero, rt, .. } = self;
        log.check(rt.call_each(actors(world), "tick", STEP));

        physics::move_actors(world);
        physics::move_shots(shots)?;
        let contacts = physics::contacts(world, shots)?;

        // Tasks and handlers may reach any actor, so all of them are lent.
        log.check(rt.lend(actors(world), || {
            for key in keys {
                if let Some(hero) = rt.entity::<Actor>(*hero) {
                    log.check(hero.call("on_key", key));
                }
            }
            for (id, other) in contacts {
                // An earlier contact may have despawned either of them.
                if !rt.is_alive(other) {
                    continue;
                }
                if let Some(actor) = rt.entity::<Actor>(id) {
                    log.check(actor.call("on_touch", other));
                } else if let Some(shot) = shots.get(id) {
                    log.check(shot.call("on_touch", other));
                }
            }
            rt.advance(STEP)
        }));

        let mut gone = CommandBuffer::new();
        for (entity, id) in world.query_mut::<(hecs::Entity, &EntityId)>() {
            if !rt.is_alive(*id) {
                gone.despawn(entity);
            }
        }
        gone.run_on(world);
        Ok(())
    }

    /// Adds the actors that were summoned, and notes where the monsters are.
    fn update_cast(&mut self) -> Result<()> {
        let mut stage = self.rt.context::<Stage>()?;
        stage.monsters.clear();
        let actors = self.world.query_mut::<&Actor>().into_iter();
        stage.monsters.extend(actors.filter(|a| a.team == Team::Monsters).map(|a| a.position));
        self.world.extend(stage.arrivals.drain(..));
        Ok(())
    }

    /// Reloads the scripts that were saved. One that is broken keeps its old code.
    pub fn reload(&mut self) {
        // The actors are lent for their `on_reload`.
        match self.rt.lend(actors(&mut self.world), || self.rt.reload_changed()) {
            Ok(names) if names.is_empty() => {}
            Ok(names) => self.log.add(Level::Reload, format!("reloaded {}", names.join(", "))),
            Err(error) => self.log.add(Level::Error, error),
        }
    }

    /// Reads the hero's data, unless the hero is dead.
    pub fn hero<R>(&self, read: impl FnOnce(&Actor) -> R) -> Option<R> {
        let mut actors = self.world.query::<(&EntityId, &Actor)>();
        actors.iter().find(|(id, _)| **id == self.hero).map(|(_, actor)| read(actor))
    }
}

/// Each actor's script and data, as the runtime borrows them.
fn actors(world: &mut World) -> impl Iterator<Item = (EntityId, &mut Actor)> {
    world.query_mut::<(&EntityId, &mut Actor)>().into_iter().map(|(id, actor)| (*id, actor))
}
