//! Draws each row's ratio to mlua as a bar on a log scale, best first, in columns.

use svg::Document;
use svg::node::element::{Group, Line, Rectangle, Text, Title};

use crate::report::format_ratio;
use crate::timing::Timing;

// The background is transparent, and these mid-tones show on both white and near-black.
const INK: &str = "#768390";
const FASTER: &str = "#2f81f7";
const SLOWER: &str = "#d9730d";

const COLUMNS: usize = 3;
const COLUMN_WIDTH: f64 = 280.0;
/// Where the bars' area starts and ends within a column. Names go before it, and ratios after.
const BARS: (f64, f64) = (106.0, 242.0);
const ROW_HEIGHT: f64 = 15.0;
const TOP: f64 = 46.0;

/// The ratios at the two ends of the bars' area.
struct Scale {
    least: f64,
    most: f64,
}

impl Scale {
    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio / self.least).ln() / (self.most / self.least).ln();
        (BARS.0 + share * (BARS.1 - BARS.0)).round()
    }
}

fn text(content: impl Into<String>, x: f64, y: f64, anchor: &str) -> Text {
    Text::new(content).set("x", x).set("y", y).set("text-anchor", anchor)
}

fn bar(timing: &Timing, scale: &Scale, y: f64) -> Group {
    let ratio = timing.ratio();
    let (start, end) = (scale.x(ratio.min(1.0)), scale.x(ratio.max(1.0)));
    let bar = Rectangle::new()
        .set("x", start)
        .set("y", y + 2.0)
        .set("width", (end - start).max(1.0))
        .set("height", ROW_HEIGHT - 4.0)
        .set("fill", if ratio >= 1.0 { FASTER } else { SLOWER });
    let baseline = y + ROW_HEIGHT - 4.0;
    Group::new().add(text(timing.row.name, BARS.0 - 6.0, baseline, "end")).add(bar).add(text(
        format_ratio(ratio),
        end.max(scale.x(2.0)) + 4.0,
        baseline,
        "start",
    ))
}

fn column(timings: &[&Timing], scale: &Scale) -> Group {
    let y = |row: usize| TOP + row as f64 * ROW_HEIGHT;
    let mut column = Group::new();
    for (row, timing) in timings.iter().enumerate() {
        column = column.add(bar(timing, scale, y(row)));
    }
    for (ratio, dashes) in [(1.0, "none"), (2.0, "3 2")] {
        let x = scale.x(ratio);
        let line = Line::new()
            .set("x1", x)
            .set("x2", x)
            .set("y1", TOP - 3.0)
            .set("y2", y(timings.len()))
            .set("stroke", INK)
            .set("stroke-dasharray", dashes);
        column = column.add(line).add(text(format!("{ratio}×"), x, TOP - 7.0, "middle"));
    }
    column
}

pub fn draw(timings: &[Timing]) -> Document {
    let mut sorted: Vec<&Timing> = timings.iter().collect();
    sorted.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
    let ratios = || timings.iter().map(Timing::ratio);
    let scale = Scale { least: ratios().fold(1.0, f64::min), most: ratios().fold(2.0, f64::max) };

    let rows = sorted.len().div_ceil(COLUMNS);
    let (width, height) = (COLUMNS as f64 * COLUMN_WIDTH, TOP + rows as f64 * ROW_HEIGHT + 6.0);
    let title = "halua's speed as a multiple of mlua's, on Lua 5.4 (log scale)";
    let mut document = Document::new()
        .set("width", width)
        .set("height", height)
        .set("viewBox", (0.0, 0.0, width, height))
        .set("font-family", "Helvetica, Arial, sans-serif")
        .set("font-size", 11)
        .set("fill", INK)
        .add(Title::new(title))
        .add(text(title, width / 2.0, 16.0, "middle").set("font-size", 14));
    for (n, timings) in sorted.chunks(rows).enumerate() {
        let shift = format!("translate({})", n as f64 * COLUMN_WIDTH);
        document = document.add(column(timings, &scale).set("transform", shift));
    }
    document
}
