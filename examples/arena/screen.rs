//! Drawing a frame. It reads Rust data only, and calls no script.

use glam::Vec2;
use ratatui::layout::Constraint::{Fill, Length, Max};
use ratatui::prelude::*;
use ratatui::widgets::{Block, BorderType, Padding, Paragraph, Wrap};

use crate::bindings::{Actor, Item, Look, SIZE, Scoreboard, Shot, Tint};
use crate::game::Game;
use crate::log::{Level, Log};

const FAINT: Color = Color::Indexed(238);

const KEYS: [(&str, &str); 7] = [
    ("arrows", "run"),
    ("space", "stop"),
    ("f", "drink"),
    ("e", "bomb"),
    ("p", "pause"),
    ("r", "restart"),
    ("q", "quit"),
];

pub fn draw(frame: &mut Frame, game: &Game, scoreboard: &Scoreboard, is_paused: bool) {
    let area = frame.area().centered(Max(100), Max(30));
    let [top, bottom] = Layout::vertical([Fill(1), Length(7)]).areas(area);
    let [left, right] = Layout::horizontal([Fill(1), Length(21)]).areas(top);
    let banner = if is_paused { Some("PAUSED") } else { scoreboard.banner.as_deref() };
    draw_arena(frame, left, game, banner);
    draw_status(frame, right, game, scoreboard);
    draw_log(frame, bottom, &game.log);
}

fn draw_arena(frame: &mut Frame, area: Rect, game: &Game, banner: Option<&str>) {
    let block = panel(" arena ");
    let floor = block.inner(area);
    frame.render_widget(block, area);
    if floor.is_empty() {
        return;
    }
    let buffer = frame.buffer_mut();
    for at in floor.positions().filter(|at| ((at.x - floor.x) % 4, (at.y - floor.y) % 2) == (2, 0))
    {
        buffer[at].set_char('·').set_fg(FAINT);
    }

    let last_cell = Vec2::new(floor.width.into(), floor.height.into()) - 1.0;
    let mut put = |position: Vec2, look: Look, modifier: Modifier| {
        let is_inside = position.cmpge(Vec2::ZERO).all() && position.cmple(SIZE).all();
        if is_inside && !look.glyph.is_control() {
            let cell = (position / SIZE * last_cell).round().as_u16vec2();
            let style = Style::reset().fg(color(look.color)).add_modifier(modifier);
            buffer[(floor.x + cell.x, floor.y + cell.y)].set_char(look.glyph).set_style(style);
        }
    };
    for shot in game.shots.iter() {
        if let Ok(&Shot { position, look, .. }) = shot.borrow().as_deref() {
            put(position, look, Modifier::empty());
        }
    }
    let mut put_actor = |actor: &Actor| {
        let flash = if actor.flash { Modifier::REVERSED } else { Modifier::empty() };
        put(actor.position, actor.look, Modifier::BOLD | flash);
    };
    game.world.query::<&Actor>().iter().for_each(&mut put_actor);
    // Once more, so that nothing hides the hero.
    game.hero(put_actor);

    if let Some(banner) = banner {
        let text = format!("  {banner}  ").bold().fg(color(Tint::Yellow)).reversed();
        let row = Rect { y: floor.y + floor.height / 4, height: 1, ..floor };
        frame.render_widget(text.into_centered_line(), row);
    }
}

fn draw_status(frame: &mut Frame, area: Rect, game: &Game, scoreboard: &Scoreboard) {
    let hero = game.hero(|hero| (hero.health, hero.max_health, hero.inventory.clone()));
    let (health, max_health, inventory) = hero.unwrap_or_default();
    let hearts = (10.0 * health as f32 / max_health as f32).ceil().clamp(0.0, 10.0) as usize;
    let row =
        |label: &str, value: Span<'static>| format!("{label:<7}").fg(color(Tint::Gray)) + value;
    let carried = |item, glyph: &str, tint| {
        glyph.repeat(inventory.iter().filter(|&&held| held == item).count()).fg(color(tint))
    };
    let mut lines = vec![
        row("health", "♥".repeat(hearts).fg(color(Tint::Red))) + "♡".repeat(10 - hearts).fg(FAINT),
        row("potion", carried(Item::Potion, "♥ ", Tint::Purple)),
        row("bomb", carried(Item::Bomb, "● ", Tint::Orange)),
        Line::default(),
        row("wave", scoreboard.wave.to_string().bold()),
        row("score", scoreboard.score.to_string().bold()),
        row("kills", scoreboard.kills.to_string().bold()),
        Line::default(),
    ];
    lines.extend(
        KEYS.map(|(key, action)| format!("{key:<7}").fg(color(Tint::Cyan)) + action.into()),
    );
    frame.render_widget(
        Paragraph::new(lines).block(panel(" hero ").padding(Padding::horizontal(1))),
        area,
    );
}

fn draw_log(frame: &mut Frame, area: Rect, log: &Log) {
    let block = panel(" scripts: save one and it reloads ").padding(Padding::horizontal(1));
    let entries = log.entries();
    let newest_first = entries.iter().rev().take(area.height.into()).flat_map(|entry| {
        let tint = match entry.level {
            Level::Print => Tint::White,
            Level::Reload => Tint::Green,
            Level::Error => Tint::Red,
        };
        let text = Text::from(entry.to_string().replace('\t', " "));
        text.into_iter().map(move |line| line.fg(color(tint)))
    });
    let text = Paragraph::new(Text::from_iter(newest_first)).wrap(Wrap { trim: true });
    frame.render_widget(text.block(block), area);
}

fn panel(title: &str) -> Block<'_> {
    let block = Block::bordered().border_type(BorderType::Rounded);
    block.border_style(Color::Indexed(60)).title(title.bold().fg(color(Tint::Cyan)))
}

fn color(tint: Tint) -> Color {
    match tint {
        Tint::White => Color::Reset,
        Tint::Gray => Color::Indexed(245),
        Tint::Red => Color::Indexed(203),
        Tint::Orange => Color::Indexed(208),
        Tint::Yellow => Color::Indexed(221),
        Tint::Green => Color::Indexed(113),
        Tint::Cyan => Color::Indexed(81),
        Tint::Purple => Color::Indexed(177),
    }
}
