//! The calls on halua.

use std::rc::Rc;

use halua::prelude::*;

use super::{WORKLOADS, work};
use crate::options::Interface;
use crate::work::{Binding, with_wide_fields};

#[derive(LuaData)]
enum Heading {
    North,
    NorthEast,
    East,
    SouthEast,
    South,
    SouthWest,
    West,
    NorthWest,
}

#[derive(LuaData)]
struct Waypoint {
    id: u32,
    x: f64,
    y: f64,
}

macro_rules! settings {
    ($($field:ident)*) => {
        #[derive(LuaData)]
        struct Settings { $($field: i64),* }

        #[lua_fn]
        fn sum_settings(all: Settings) -> i64 {
            [$(all.$field),*].iter().sum()
        }

        #[lua_fn]
        fn settings(value: i64) -> Settings {
            Settings { $($field: value),* }
        }
    };
}
with_wide_fields!(settings);

#[lua_fn]
fn strlen(text: &str) -> usize {
    text.len()
}

#[lua_fn]
fn rule(length: usize) -> String {
    "-".repeat(length)
}

#[lua_fn]
fn greet(name: &str) -> String {
    crate::work::greet(name)
}

#[lua_fn]
fn weigh(count: i64, mass: f64, crates: u32, tare: f32) -> f64 {
    work::weigh(count, mass, crates, tare)
}

#[lua_fn]
fn price(base: i64, count: Option<i64>, discount: Option<i64>) -> i64 {
    work::price(base, count, discount)
}

#[lua_fn(name = "size")]
fn size_of_square(side: f64) -> f64 {
    side * side
}

#[lua_fn(name = "size")]
fn size_of_rectangle(width: f64, height: f64) -> f64 {
    width * height
}

#[lua_fn(name = "size")]
fn size_of_text(text: &str) -> f64 {
    text.len() as f64
}

#[lua_fn]
fn turn(heading: Heading) -> Heading {
    match heading {
        Heading::North => Heading::NorthEast,
        Heading::NorthEast => Heading::East,
        Heading::East => Heading::SouthEast,
        Heading::SouthEast => Heading::South,
        Heading::South => Heading::SouthWest,
        Heading::SouthWest => Heading::West,
        Heading::West => Heading::NorthWest,
        Heading::NorthWest => Heading::North,
    }
}

#[lua_fn]
fn count_to(last: i64) -> impl Iterator<Item = i64> {
    1..=last
}

#[lua_fn]
fn withdraw(amount: i64) -> Result<i64, &'static str> {
    work::withdraw(amount)
}

#[lua_fn]
fn sum(values: Vec<f64>) -> f64 {
    values.iter().sum()
}

#[lua_fn]
fn halves(count: u32) -> Vec<f64> {
    work::halves(count)
}

#[lua_fn]
fn total_length(names: Vec<String>) -> usize {
    work::total_length(&names)
}

#[lua_fn]
fn names(count: u32) -> Vec<String> {
    work::names(count)
}

#[lua_fn]
fn sum_route(route: Vec<Waypoint>) -> f64 {
    route.iter().map(|point| f64::from(point.id) + point.x + point.y).sum()
}

#[lua_fn]
fn route(count: u32) -> Vec<Waypoint> {
    (1..=count).map(|id| Waypoint { id, x: 0.5, y: 1.5 }).collect()
}

pub fn bind(interface: Interface) -> halua::Result<Binding> {
    let rt = Rc::new(interface.runtime()?);
    rt.bind::<(strlen, rule, greet, weigh, price, turn, count_to, withdraw)>()?;
    rt.bind::<(size_of_square, size_of_rectangle, size_of_text)>()?;
    rt.bind::<(sum_settings, settings, sum, halves, total_length, names, sum_route, route)>()?;
    let mut clock = 0;
    rt.bind_fn("advance", move |step: i64| {
        clock += step;
        clock
    })?;

    let mut binding = Binding::load_in(Rc::clone(&rt), WORKLOADS)?;
    binding.drive("call_by_name", move |n| {
        assert_eq!((0..n).fold(0, |x, _| rt.call::<i64>("increment", x).unwrap()), n as i64);
    });
    Ok(binding)
}
