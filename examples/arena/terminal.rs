//! Playing in a terminal: keys, the clock, and watching the scripts.

use std::io::{IsTerminal, stdin, stdout};
use std::time::{Duration, Instant};

use halua::{Error, Result};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, KeyModifiers};

use crate::game::{Game, STEP};
use crate::log::Level;
use crate::screen;

/// How many frames pass between looks at the scripts.
const RELOAD_EVERY: u64 = 8;

pub fn run(new_game: impl Fn() -> Result<Game>) -> Result<()> {
    if !(stdin().is_terminal() && stdout().is_terminal()) {
        return Err(Error::new("the game needs a terminal; use --headless to run without one"));
    }
    let game = new_game()?;
    // This restores the terminal when `play` returns or panics.
    ratatui::run(|terminal| play(terminal, game, new_game))
}

fn play(
    terminal: &mut DefaultTerminal,
    mut game: Game,
    new_game: impl Fn() -> Result<Game>,
) -> Result<()> {
    let mut is_paused = false;
    for frame in 0.. {
        let deadline = Instant::now() + Duration::from_secs_f64(STEP);
        let scoreboard = game.scoreboard.borrow()?.clone();
        terminal.draw(|frame| screen::draw(frame, &game, &scoreboard, is_paused))?;

        let pressed = keys_until(deadline)?;
        let mut keys = Vec::new();
        for key in &pressed {
            match key.as_str() {
                "q" | "esc" | "ctrl-c" => return Ok(()),
                "p" => is_paused = !is_paused,
                "r" => match new_game() {
                    Ok(new) => (game, is_paused) = (new, false),
                    Err(error) => game.log.add(Level::Error, error),
                },
                key => keys.push(key),
            }
        }
        if frame % RELOAD_EVERY == 0 {
            game.reload();
        }
        if !is_paused {
            game.step(&keys)?;
        }
    }
    Ok(())
}

/// The names of the keys pressed until `deadline`, such as `w`, `left`, `space` and `ctrl-c`.
fn keys_until(deadline: Instant) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    while event::poll(deadline.saturating_duration_since(Instant::now()))? {
        if let Some(key) = event::read()?.as_key_press_event() {
            let prefix = if key.modifiers.contains(KeyModifiers::CONTROL) { "ctrl-" } else { "" };
            keys.push(format!("{prefix}{}", key.code).to_lowercase());
        }
    }
    Ok(keys)
}
