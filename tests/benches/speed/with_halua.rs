//! The workloads on halua, as its README would have them written.

use std::collections::HashMap;
use std::rc::Rc;

use halua::prelude::*;
use halua::{Result, TypedCallback};

use crate::options::Interface;
use crate::work::{self, Binding, CUBE_SCRIPT, ENTITIES};

#[derive(LuaEntity, Clone, Copy, Default)]
pub struct Vec3 {
    x: f64,
    y: f64,
    z: f64,
}

#[lua_methods]
impl Vec3 {
    #[lua(meta = "add")]
    fn plus(&self, other: &Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y, z: self.z + other.z }
    }
}

#[derive(LuaEntity, Clone)]
pub struct Cube {
    position: Vec3,
    velocity: Vec3,
    health: i64,
}

#[lua_methods]
impl Cube {
    fn damage(&mut self, amount: i64) {
        self.health -= amount;
    }
}

pub const CUBE: Cube = Cube {
    position: Vec3 { x: 0.0, y: 0.0, z: 0.0 },
    velocity: Vec3 { x: 1.0, y: 2.0, z: 3.0 },
    health: 100,
};

#[derive(LuaEntity)]
pub struct Bag {
    pub counts: Vec<i64>,
}

#[derive(LuaData)]
pub struct Window {
    title: String,
    width: i64,
    height: i64,
    scale: f64,
    visible: bool,
}

#[lua_fn]
pub fn add(a: i64, b: i64) -> i64 {
    a + b
}

#[lua_fn]
fn lerp(from: f64, to: f64, t: f64) -> f64 {
    work::lerp(from, to, t)
}

#[lua_fn]
fn strlen(text: &str) -> usize {
    text.len()
}

#[lua_fn]
pub fn greet(name: &str) -> String {
    work::greet(name)
}

#[lua_fn]
fn divmod(a: i64, b: i64) -> (i64, i64) {
    work::divmod(a, b)
}

#[lua_fn]
fn sum(values: Vec<f64>) -> f64 {
    values.iter().sum()
}

#[lua_fn]
fn range(count: i64) -> Vec<i64> {
    work::range(count)
}

#[lua_fn]
fn vec3(x: f64, y: f64, z: f64) -> Vec3 {
    Vec3 { x, y, z }
}

#[lua_fn]
fn dot(a: &Vec3, b: &Vec3) -> f64 {
    a.x * b.x + a.y * b.y + a.z * b.z
}

#[lua_fn]
fn area(window: Window) -> i64 {
    window.width * window.height
}

#[lua_fn]
fn window(width: i64) -> Window {
    Window { title: "main".into(), width, height: 480, scale: 1.5, visible: true }
}

#[lua_fn]
fn total(scores: HashMap<String, i64>) -> i64 {
    scores.values().sum()
}

#[lua_fn]
fn squares(count: i64) -> HashMap<i64, i64> {
    work::squares(count)
}

#[lua_fn]
fn average(values: Variadic<f64>) -> (f64, f64) {
    work::average(&values)
}

#[lua_fn]
fn apply(function: Callback, x: i64) -> Result<i64> {
    function.call(x)
}

pub fn runtime(interface: Interface) -> Result<Runtime> {
    let rt = interface.runtime()?;
    rt.bind::<(add, lerp, strlen, greet, divmod, sum, range, vec3, dot)>()?;
    rt.bind::<(area, window, total, squares, average, apply)>()?;
    Ok(rt)
}

/// A state with 10,000 live entities if `crowded`, and else with one.
pub fn bind(interface: Interface, crowded: bool) -> Result<Binding> {
    let rt = Rc::new(runtime(interface)?);
    let cubes = rt.class::<Cube>("cube", CUBE_SCRIPT)?;
    rt.set("e", rt.class::<Cube>("single", "")?.spawn(CUBE)?)?;
    rt.set("bag", Bag { counts: vec![0; 10] })?;
    let count = if crowded { ENTITIES } else { 0 };
    for _ in 0..count {
        cubes.spawn(CUBE)?;
    }
    rt.bind_fn("tick_all", move |method: &str, dt: f64| cubes.call_all(method, dt))?;
    let mut binding = Binding::new(rt.lua())?;

    let increment: TypedCallback<i64, i64> = rt.get("increment")?;
    binding.drive("call", move |n| {
        assert_eq!((0..n).fold(0, |x, _| increment.call(x).unwrap()), n as i64);
    });

    let heal: Callback = rt.get("heal")?;
    binding.drive("lent_call", move |n| {
        let mut cube = CUBE;
        (0..n).for_each(|_| heal.call::<()>(&mut cube).unwrap());
        assert_eq!(cube.health, CUBE.health + n as i64);
    });

    let attached = rt.class::<Cube>("attached", CUBE_SCRIPT.replace("cube:", "attached:"))?;
    let column = (0..count).map(|_| Ok((attached.attach()?.id(), CUBE)));
    let mut column = column.collect::<Result<Vec<_>>>()?;
    let host = Rc::clone(&rt);
    binding.drive("ecs_tick10k", move |n| {
        for _ in 0..n {
            host.call_each(column.iter_mut().map(|(id, cube)| (*id, cube)), "tick", 0.016).unwrap();
        }
        assert!(column[0].1.position.x > 0.0);
    });

    let brief = rt.class::<Cube>("brief", "")?;
    binding.drive("spawn_despawn", move |n| {
        for _ in 0..n {
            assert_eq!(brief.spawn(CUBE).unwrap().despawn().unwrap().health, CUBE.health);
        }
    });
    Ok(binding)
}
