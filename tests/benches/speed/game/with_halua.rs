//! The game on halua.

use halua::Result;
use halua::prelude::*;

use super::{CLASSES, WORKLOADS};
use crate::options::Interface;
use crate::work::Binding;

#[derive(LuaEntity, Clone, Copy)]
struct Vec2 {
    x: f64,
    y: f64,
}

#[lua_methods]
impl Vec2 {
    #[lua(meta = "add")]
    fn plus(&self, other: &Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }

    #[lua(meta = "sub")]
    fn minus(&self, other: &Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }

    #[lua(meta = "mul")]
    fn times(&self, by: f64) -> Self {
        Self { x: self.x * by, y: self.y * by }
    }

    fn length(&self) -> f64 {
        (self.x * self.x + self.y * self.y).sqrt()
    }

    fn limit(&self, most: f64) -> Self {
        self.times(super::limiting(self.length(), most))
    }
}

#[derive(LuaEntity)]
struct Body {
    position: Vec2,
    velocity: Vec2,
    health: i64,
}

#[lua_methods]
impl Body {
    fn damage(&mut self, amount: i64) {
        self.health -= amount;
    }
}

#[lua_fn]
fn vec2(x: f64, y: f64) -> Vec2 {
    Vec2 { x, y }
}

#[lua_fn]
fn distance(a: &Vec2, b: &Vec2) -> f64 {
    a.minus(b).length()
}

#[lua_fn]
fn clamp(x: f64, low: f64, high: f64) -> f64 {
    x.clamp(low, high)
}

#[lua_fn]
fn noise(seed: u32) -> f64 {
    super::noise(seed)
}

pub fn bind(interface: Interface) -> Result<Binding> {
    let rt = interface.runtime()?;
    rt.bind::<(vec2, distance, clamp, noise)>()?;
    let classes = CLASSES.iter().map(|&(name, script)| rt.class::<Body>(name, script));
    let classes = classes.collect::<Result<Vec<_>>>()?;
    rt.bind_fn("play_frame", move |dt: f64| {
        classes.iter().try_for_each(|class| class.call_all("tick", dt))
    })?;
    Binding::load_in(rt, WORKLOADS)
}
