//! One of everything that can be bound.

use std::collections::{BTreeMap, BTreeSet};

use expect_test::expect_file;
use halua::prelude::*;
use halua::{Entity, Filled, FromLua, RawStack, Slot, ToLua, TypedCallback, Value};

/// A place on the map.
#[derive(LuaEntity, Clone, Copy)]
struct Point {
    /// Towards the east.
    x: f64,
    y: f64,
}

#[lua_methods]
impl Point {
    /// The middle of the map.
    const ORIGIN: Self = Self { x: 0.0, y: 0.0 };

    fn new(x: f64, #[lua(default = 0.5)] y: f64) -> Self {
        Self { x, y }
    }

    /// The distance from the origin.
    #[lua(get)]
    fn length(&self) -> f64 {
        self.x.hypot(self.y)
    }

    #[lua(meta = "add")]
    fn plus(&self, other: &Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    #[lua(meta = "mul")]
    fn scaled(&self, by: f64) -> Self {
        Self { x: self.x * by, y: self.y * by }
    }

    #[lua(meta = "unm")]
    fn negated(&self) -> Self {
        self.scaled(-1.0)
    }

    #[lua(meta = "call")]
    fn axis(&self, is_first: bool) -> f64 {
        if is_first { self.x } else { self.y }
    }
}

#[derive(LuaEntity, Default)]
struct Body {
    health: i64,
}

#[lua_methods]
impl Body {
    /// Returns the health that is left.
    fn damage(&mut self, amount: i64) -> i64 {
        self.health -= amount;
        self.health
    }
}

#[derive(LuaEntity)]
struct Unit {
    #[lua(flatten)]
    body: Body,
    position: Point,
    #[lua(readonly)]
    id: u32,
    path: Vec<Point>,
    counts: BTreeMap<String, u32>,
    style: Style,
    #[lua(sequence)]
    levels: Vec<u8>,
    target: Option<Entity<Unit>>,
    #[lua(skip)]
    name: String,
}

#[lua_methods]
impl Unit {
    #[lua(get)]
    fn name(&self) -> &str {
        &self.name
    }

    #[lua(set)]
    fn set_name(&mut self, name: &str) {
        self.name = name.to_owned();
    }

    /// Goes to a point.
    fn go(&mut self, to: Point) {
        self.position = to;
    }

    /// Goes to two coordinates.
    #[lua(name = "go")]
    fn go_xy(&mut self, x: f64, y: f64) {
        self.position = Point { x, y };
    }

    fn steps(&self) -> impl Iterator<Item = (usize, &Point)> {
        self.path.iter().enumerate()
    }
}

/// How a unit is drawn.
#[derive(LuaData)]
struct Style {
    /// The side that it is on.
    team: Team,
    #[lua(default = 1)]
    width: u32,
    label: Option<String>,
}

#[derive(LuaData)]
enum Team {
    /// The player's.
    Blue,
    DarkRed,
}

#[derive(LuaData)]
enum Level {
    Low = -1,
    High = 10,
}

#[derive(LuaData)]
enum Area {
    /// Around the origin.
    Circle {
        radius: f64,
    },
    Segment(Point, Point),
    Everywhere,
}

#[derive(LuaData)]
#[lua(untagged)]
enum Tree {
    Empty,
    Leaf(i64),
    Branch(Vec<Tree>),
}

#[derive(LuaData)]
struct Menu {
    entries: Vec<Menu>,
}

#[derive(LuaData)]
struct Meters(f64);

#[derive(LuaData)]
struct Page<T> {
    items: Vec<T>,
}

/// Its conversions say nothing of its shape.
struct Own;

impl FromLua for Own {
    fn from_lua(_: Value<'_>) -> halua::Result<Self> {
        Ok(Self)
    }
}

impl ToLua for Own {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> halua::Result<Filled<'s>> {
        slot.put(true)
    }
}

/// The mean and the sum.
///
/// It needs one number.
#[lua_fn]
fn average(first: f64, rest: Variadic<f64>) -> (f64, f64) {
    let sum = first + rest.iter().sum::<f64>();
    (sum / (1 + rest.len()) as f64, sum)
}

#[lua_fn(errors = "return")]
fn parse(text: &str, #[lua(default = 10)] base: u32) -> Result<i64, std::num::ParseIntError> {
    i64::from_str_radix(text, base)
}

#[lua_fn]
fn split(#[lua(context)] _state: &u8, text: &str, at: Option<char>) -> Option<(String, String)> {
    text.split_once(at.unwrap_or(' ')).map(|(a, b)| (a.into(), b.into()))
}

#[lua_fn]
fn bytes(text: &[u8]) -> halua::Result<(Vec<u8>, Variadic<u8>)> {
    Ok((text.into(), text.iter().copied().collect()))
}

#[lua_fn]
fn apply(step: TypedCallback<(i64, String), bool>, own: Own) -> halua::Result<Option<Own>> {
    Ok(step.call((1, String::new()))?.then_some(own))
}

#[lua_fn]
fn leader(of: Entity<Unit>) -> Entity<Unit> {
    of
}

#[lua_fn(raw)]
fn nothing(_: &mut RawStack) -> usize {
    0
}

#[lua_fn]
fn paint(_area: Area, _style: &Style, _level: Level, _reach: Meters) {}

#[lua_fn]
fn nest(_tree: Tree, _menu: Menu, _tags: BTreeSet<String>, _pair: (i64, Option<bool>)) {}

#[lua_fn]
fn titles(page: Page<i64>) -> Page<String> {
    Page { items: page.items.iter().map(i64::to_string).collect() }
}

#[derive(LuaData, Default)]
#[lua(default)]
struct Layout {
    scale: u8,
    #[lua(sequence)]
    margins: Vec<u8>,
}

#[derive(LuaEntity)]
#[lua(opaque)]
struct Grid(Vec<u8>);

#[lua_methods]
impl Grid {
    fn new(#[lua(sequence)] cells: Vec<u8>, layout: Layout) -> Self {
        Self(cells.iter().map(|cell| cell * layout.scale).chain(layout.margins).collect())
    }

    #[lua(errors = "return", lenient)]
    fn save(&self) -> Result<(), &'static str> {
        Err("no disk")
    }

    #[lua(meta = "len")]
    fn count(&self) -> usize {
        self.0.len()
    }

    #[lua(meta = "index")]
    fn cell(&self, n: usize) -> u8 {
        self.0[n - 1]
    }

    #[lua(meta = "newindex")]
    fn set_cell(&mut self, n: usize, cell: u8) {
        self.0[n - 1] = cell;
    }

    #[lua(meta = "concat")]
    fn joined(&self, text: &str) -> String {
        format!("{:?}{text}", self.0)
    }

    #[lua(meta = "div")]
    fn share(width: f64, grid: &Self) -> Point {
        Point { x: width / grid.0.len() as f64, y: 0.0 }
    }
}

/// Measures things.
#[lua_module]
mod geo {
    use halua::prelude::*;

    /// A full turn.
    pub const TURN: f64 = std::f64::consts::TAU;

    #[lua_module]
    pub mod units {
        #[halua::lua_fn]
        fn feet(meters: f64) -> f64 {
            meters / 0.3048
        }
    }
}

#[lua_module(name = "text.case")]
mod case {
    #[halua::lua_fn]
    fn upper(text: &str) -> String {
        text.to_uppercase()
    }
}

type Api = (Point, average, parse, split, bytes, apply, nothing, paint, nest, titles, geo::Module);

fn runtime() -> Runtime {
    let rt = Runtime::new().unwrap();
    rt.bind::<Api>().unwrap();
    rt.bind::<(leader, Grid)>().unwrap();
    rt.preload::<case::Module>().unwrap();
    rt.new_table("host").unwrap();
    rt.set("host.version", 3).unwrap();
    rt.bind_fn("host.log", |_: &str, level: Option<u8>| level.is_some()).unwrap();
    rt.class::<Unit>("soldier", "").unwrap();
    rt.class::<Unit>("captain", "extends(soldier)").unwrap();
    rt
}

#[test]
fn everything_that_is_bound_is_declared() {
    let text = runtime().definitions();
    crate::assert_parses(&text);
    expect_file!["api/definitions.lua"].assert_eq(&text);
}

#[test]
fn the_order_of_binding_makes_no_difference() {
    assert_eq!(
        halua::definitions::<(titles, Point, paint)>(),
        halua::definitions::<(paint, titles, Point)>()
    );
}

#[test]
fn a_runtime_and_the_function_agree() {
    let rt = Runtime::new().unwrap();
    rt.bind::<Api>().unwrap();
    assert_eq!(rt.definitions(), halua::definitions::<Api>());
}

#[test]
fn without_its_classes_an_entity_has_the_members_of_its_data() {
    let text = halua::definitions::<Unit>();
    assert!(text.contains("---@field target Unit.Entity|table|nil\n"), "{text}");
    assert!(text.contains("---@class Unit.Entity: Unit, halua.Entity\n"));
}
