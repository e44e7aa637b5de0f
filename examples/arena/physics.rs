//! Moving things, and finding which of them touch. What a touch means is up to the scripts.

use glam::Vec2;
use halua::{Class, EntityId, Result};
use hecs::World;

use crate::bindings::{Actor, SIZE, Shot, Team};
use crate::game::STEP;

/// How near two things are when they touch.
const REACH: f32 = 0.9;

/// Moves the actors, keeps them inside the walls, and spreads out team-mates that overlap.
pub fn move_actors(world: &mut World) {
    let crowd: Vec<_> =
        world.query_mut::<&Actor>().into_iter().map(|actor| (actor.team, actor.position)).collect();
    for actor in world.query_mut::<&mut Actor>() {
        let mates = crowd.iter().filter(|(team, _)| *team == actor.team);
        let offsets = mates.map(|(_, position)| actor.position - *position);
        let push: Vec2 = offsets.filter(|offset| offset.length() < 1.5 * REACH).sum();
        let moved = actor.position + (actor.velocity + 3.0 * push) * STEP as f32;
        actor.position = moved.clamp(Vec2::ZERO, SIZE);
    }
}

pub fn move_shots(shots: &Class<Shot>) -> Result<()> {
    for shot in shots.iter() {
        let shot = &mut *shot.borrow_mut()?;
        shot.position += shot.velocity * STEP as f32;
    }
    Ok(())
}

/// Each shot or actor that touches an actor of another team, and that actor.
pub fn contacts(world: &World, shots: &Class<Shot>) -> Result<Vec<(EntityId, EntityId)>> {
    let mut query = world.query::<(&EntityId, &Actor)>();
    let actors: Vec<_> =
        query.iter().map(|(id, actor)| (*id, actor.team, actor.position)).collect();
    let mut bodies = actors.clone();
    for shot in shots.iter() {
        let Shot { team, position, .. } = *shot.borrow()?;
        bodies.extend((team != Team::Neutral).then_some((shot.id(), team, position)));
    }
    let mut contacts = Vec::new();
    for (id, team, position) in bodies {
        for &(other, other_team, at) in &actors {
            if other_team != team && other_team != Team::Neutral && at.distance(position) < REACH {
                contacts.push((id, other));
            }
        }
    }
    Ok(contacts)
}
