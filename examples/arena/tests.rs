//! The game, played by the bot on the real scripts or on an edited copy.

use std::fs;
use std::path::Path;

use ratatui::Terminal;
use ratatui::backend::TestBackend;
use tempfile::TempDir;

use crate::bindings::{Actor, Item, Scoreboard, Tint};
use crate::game::Game;
use crate::headless::{self, Bot};
use crate::{SCRIPTS, screen};

/// A game on its own copy of the scripts.
struct Match {
    game: Game,
    bot: Bot,
    scripts: TempDir,
}

impl Match {
    fn new(seed: u32) -> Self {
        let scripts = TempDir::new().unwrap();
        copy(Path::new(SCRIPTS), scripts.path());
        Self { game: Game::new(scripts.path(), seed).unwrap(), bot: Bot::new(seed), scripts }
    }

    fn play(&mut self, frames: u32) -> Scoreboard {
        self.bot.play(&mut self.game, frames).unwrap();
        self.game.scoreboard.borrow().unwrap().clone()
    }

    fn edit(&mut self, script: &str, old: &str, new: &str) {
        let path = self.scripts.path().join(script);
        let text = fs::read_to_string(&path).unwrap();
        assert!(text.contains(old), "{script} has no `{old}`");
        fs::write(path, text.replace(old, new)).unwrap();
        self.game.reload();
    }

    fn last_logged(&self) -> String {
        self.game.log.entries().back().unwrap().to_string()
    }

    fn screen(&self, width: u16, height: u16) -> String {
        let scoreboard = self.game.scoreboard.borrow().unwrap().clone();
        let mut terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
        terminal.draw(|frame| screen::draw(frame, &self.game, &scoreboard, false)).unwrap();
        terminal.backend().to_string()
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy(&from, &to) } else { _ = fs::copy(from, to).unwrap() }
    }
}

#[test]
fn the_seed_decides_the_game() {
    let outcome = |seed| {
        let mut played = Match::new(seed);
        played.play(600);
        (headless::summary(&played.game).unwrap(), played.screen(100, 30))
    };
    assert_eq!(outcome(1), outcome(1));
    assert_ne!(outcome(1).0, outcome(2).0);
}

#[test]
fn the_bot_shoots_kills_and_loots_its_way_to_the_ogre_without_a_script_error() {
    let mut played = Match::new(1);
    let board = played.play(1800);
    assert_eq!(played.game.log.errors(), [""; 0]);
    assert!(
        board.wave >= 3 && board.shots > 50 && board.kills > 15 && board.pickups > 2,
        "{board:?}"
    );
    assert!(played.game.log.entries().iter().any(|entry| entry.text == "an ogre stomps in"));
}

#[test]
fn a_bomb_leaves_the_inventory_and_becomes_bullets_that_expire() {
    let Match { mut game, .. } = Match::new(1);
    game.step(&[]).unwrap();
    assert_eq!(game.hero(|hero| hero.inventory.clone()).unwrap(), [Item::Potion, Item::Bomb]);
    game.step(&["e", "e"]).unwrap();
    assert_eq!(game.hero(|hero| hero.inventory.clone()).unwrap(), [Item::Potion]);
    assert_eq!(game.shots.len(), 32);
    let bullet = game.shots.iter().next().unwrap();
    (0..60).for_each(|_| game.step(&[]).unwrap());
    assert!(!bullet.is_alive());
}

#[test]
fn the_game_goes_on_after_the_hero_dies() {
    let mut played = Match::new(1);
    played.edit("goblin.lua", "goblin.bite = 1", "goblin.bite = 100");
    played.edit("goblin.lua", "goblin.toughness = 2", "goblin.toughness = 1000");
    played.play(900);
    assert_eq!(played.game.hero(|hero| hero.health), None);
    assert!(played.screen(100, 30).contains("GAME OVER"));
    assert_eq!(played.game.log.errors(), [""; 0]);
}

#[test]
fn a_saved_class_changes_the_actors_that_are_alive() {
    let mut played = Match::new(1);
    played.play(70);
    let goblins = |played: &Match, tint| {
        let mut actors = played.game.world.query::<&Actor>();
        actors.iter().filter(|actor| actor.look.glyph == 'g' && actor.look.color == tint).count()
    };
    let count = goblins(&played, Tint::Green);
    assert!(count > 0);
    played.edit("goblin.lua", "\"green\"", "\"red\"");
    assert_eq!(played.last_logged(), "reloaded goblin");
    assert_eq!((goblins(&played, Tint::Green), goblins(&played, Tint::Red)), (0, count));
}

#[test]
fn a_saved_helper_changes_the_classes_that_require_it() {
    let mut played = Match::new(1);
    let before = played.play(150);
    played.edit("lib/fire.lua", "team = from.team", "team = \"neutral\"");
    assert!(played.last_logged().starts_with("reloaded lib.fire, "), "{}", played.last_logged());
    let in_flight = played.play(60);
    let after = played.play(60);
    assert!(before.kills > 0 && after.shots > in_flight.shots, "{before:?} {after:?}");
    assert_eq!(after.kills, in_flight.kills);
}

#[test]
fn a_broken_edit_is_shown_and_the_old_code_plays_on() {
    let (mut played, mut untouched) = (Match::new(1), Match::new(1));
    played.play(100);
    played.edit("goblin.lua", "extends(creature)", "extends(creature))");
    assert!(played.screen(100, 30).contains("goblin.lua:3: unexpected symbol near ')'"));
    assert_eq!(played.play(200), untouched.play(300));

    played.edit("goblin.lua", "extends(creature))", "extends(creature)");
    assert_eq!(played.last_logged(), "reloaded goblin");
}

#[test]
fn an_error_in_every_tick_is_one_counted_line() {
    let mut played = Match::new(1);
    played.play(1);
    played.edit("hero.lua", "self.velocity =", "self.velocty =");
    played.play(10);
    let [error] = &played.game.log.errors()[..] else { panic!("{:?}", played.game.log.errors()) };
    assert!(error.contains("'velocity'") && error.ends_with("(×10)"), "{error}");
    let headless = headless::run(played.scripts.path(), 1, 10).unwrap_err();
    assert_eq!(&headless.to_string(), error);
}

#[test]
fn a_task_that_failed_runs_again_once_its_script_is_mended() {
    let mut played = Match::new(1);
    played.edit("hero.lua", "fire.fan(", "fire.fun(");
    assert_eq!(played.play(150).shots, 0);
    assert!(played.last_logged().contains("field 'fun'"), "{}", played.last_logged());
    played.edit("hero.lua", "fire.fun(", "fire.fan(");
    assert!(played.play(30).shots > 0);
}

#[test]
fn a_saved_director_plays_the_same_wave_on_the_new_code() {
    let mut played = Match::new(1);
    played.play(60);
    played.edit("director.lua", "self.wave // 3", "self.wave");
    assert_eq!(played.play(60).wave, 1);
    assert_eq!(played.last_logged(), "an ogre stomps in");
}

#[test]
fn any_size_of_terminal_can_be_drawn() {
    let mut played = Match::new(1);
    played.play(100);
    for (width, height) in [(1, 1), (24, 10), (80, 24), (300, 100)] {
        assert_eq!(played.screen(width, height).contains('@'), width >= 24, "{width} by {height}");
    }
}

/// To refresh the file: `UPDATE_EXPECT=1 cargo test --example arena`.
#[test]
fn the_editor_definitions_are_current() {
    let game = Game::new(Path::new(SCRIPTS), 1).unwrap();
    expect_test::expect_file![concat!(env!("CARGO_MANIFEST_DIR"), "/definitions.lua")]
        .assert_eq(&game.rt.definitions());
}
