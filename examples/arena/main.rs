//! A small terminal game whose behaviour is all in Lua. Save a script while it runs, and it changes.
//!
//! `cargo run --release --example arena`

mod bindings;
mod game;
mod headless;
mod log;
mod physics;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::game::Game;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/scripts");

/// A small terminal game whose behaviour is all in Lua.
#[derive(Parser)]
#[command(name = "arena")]
struct Options {
    /// Let a bot play without a screen, and print a summary
    #[arg(long)]
    headless: bool,
    /// How many frames the bot plays, at 30 a second
    #[arg(long, value_name = "N", default_value_t = 1800, requires = "headless")]
    frames: u32,
    /// Seed for everything random [default: 0 with --headless, else a new one each game]
    #[arg(long, value_name = "S")]
    seed: Option<u32>,
    /// The folder of Lua scripts
    #[arg(long, value_name = "DIR", default_value = SCRIPTS)]
    scripts: PathBuf,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("arena: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(options: &Options) -> halua::Result<()> {
    let Options { headless, frames, seed, ref scripts } = *options;
    if headless {
        headless::run(scripts, seed.unwrap_or(0), frames)
    } else {
        terminal::run(|| Game::new(scripts, seed.unwrap_or_else(|| fastrand::u32(..))))
    }
}
