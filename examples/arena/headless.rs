//! Playing without a screen. The seed decides everything.

use std::path::Path;

use halua::{Error, Result};

use crate::bindings::Scoreboard;
use crate::game::Game;

/// Plays, and prints a summary. It fails if a script did.
pub fn run(scripts: &Path, seed: u32, frames: u32) -> Result<()> {
    let mut game = Game::new(scripts, seed)?;
    Bot::new(seed).play(&mut game, frames)?;
    println!("seed {seed}, {frames} frames\n{}", summary(&game)?);
    match game.log.errors().as_slice() {
        [] => Ok(()),
        errors => Err(Error::new(errors.join("\n"))),
    }
}

pub fn summary(game: &Game) -> Result<String> {
    let Scoreboard { wave, score, shots, kills, pickups, .. } = *game.scoreboard.borrow()?;
    let hero = game.hero(|hero| {
        format!("at {:.2}, health {}, carrying {:?}", hero.position, hero.health, hero.inventory)
    });
    Ok(format!(
        "wave {wave}, score {score}: {shots} shots, {kills} kills, {pickups} pickups\nhero: {}",
        hero.as_deref().unwrap_or("not in the arena")
    ))
}

/// Runs about at random, drinks when hurt, and throws a bomb once in a while.
pub struct Bot(fastrand::Rng);

impl Bot {
    pub fn new(seed: u32) -> Self {
        Self(fastrand::Rng::with_seed(seed.into()))
    }

    pub fn play(&mut self, game: &mut Game, frames: u32) -> Result<()> {
        for _ in 0..frames {
            let is_hurt = game.hero(|hero| hero.health < hero.max_health / 2) == Some(true);
            let key = match self.0.u32(..300) {
                0 => Some("e"),
                1..20 => self.0.choice(["up", "down", "left", "right"]),
                20..40 if is_hurt => Some("f"),
                _ => None,
            };
            game.step(key.as_slice())?;
        }
        Ok(())
    }
}
