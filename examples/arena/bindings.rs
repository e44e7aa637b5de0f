//! Everything that scripts see of Rust.

use glam::Vec2;
use halua::prelude::*;
use halua::{Class, EntityId};

/// The arena's width and height. A unit is about one row, or two columns.
pub const SIZE: Vec2 = Vec2::new(38.0, 20.0);

/// A creature or a piece of loot. It is a hecs component, which scripts change in place.
#[derive(LuaEntity, Default)]
pub struct Actor {
    pub position: Vec2,
    pub velocity: Vec2,
    pub look: Look,
    pub team: Team,
    pub health: i32,
    pub max_health: i32,
    /// Whether it is drawn highlighted.
    pub flash: bool,
    pub inventory: Vec<Item>,
}

/// A bullet or a spark. Scripts `spawn` these, and the runtime owns them.
#[derive(LuaEntity, Clone)]
pub struct Shot {
    pub position: Vec2,
    pub velocity: Vec2,
    pub look: Look,
    pub team: Team,
}

/// The state of the match, which scripts know as `game`.
#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
pub struct Scoreboard {
    pub wave: u32,
    pub score: u32,
    pub shots: u32,
    pub kills: u32,
    pub pickups: u32,
    pub banner: Option<String>,
}

#[derive(LuaData, Clone, Copy, Default)]
pub struct Look {
    pub glyph: char,
    pub color: Tint,
}

#[derive(LuaData, Clone, Copy, Debug, Default, PartialEq)]
pub enum Tint {
    #[default]
    White,
    Gray,
    Red,
    Orange,
    Yellow,
    Green,
    Cyan,
    Purple,
}

#[derive(LuaData, Clone, Copy, Default, PartialEq)]
pub enum Team {
    /// Neither hits nor is hit.
    #[default]
    Neutral,
    Hero,
    Monsters,
}

#[derive(LuaData, Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Potion,
    Bomb,
}

/// The context of the functions below. While scripts run, the hecs world is lent to them, so these
/// functions read a snapshot of it and queue their changes.
#[derive(Default)]
pub struct Stage {
    pub monsters: Vec<Vec2>,
    pub arrivals: Vec<(EntityId, Actor)>,
}

/// Adds an actor of this class, from the next frame on.
#[lua_fn]
pub fn summon(
    #[lua(context)] stage: &mut Stage,
    class: Class<Actor>,
    position: Vec2,
) -> halua::Result<EntityId> {
    let id = class.attach()?.id();
    stage.arrivals.push((id, Actor { position, ..Actor::default() }));
    Ok(id)
}

/// Where the monster nearest to `position` is, or `nil` if none is left.
#[lua_fn]
pub fn nearest_monster(#[lua(context)] stage: &Stage, position: Vec2) -> Option<Vec2> {
    let distance = |monster: &Vec2| monster.distance_squared(position);
    stage.monsters.iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
