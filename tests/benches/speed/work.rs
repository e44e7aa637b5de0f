//! The Rust functions behind the rows, so that every binding does the same work.

use std::collections::HashMap;

pub const ENTITIES: usize = 10_000;
pub const CUBE_SCRIPT: &str = include_str!("cube.lua");
pub const WORKLOADS: &str = include_str!("workloads.lua");

pub fn lerp(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

pub fn greet(name: &str) -> String {
    ["hello ", name].concat()
}

pub fn divmod(a: i64, b: i64) -> (i64, i64) {
    (a / b, a % b)
}

pub fn range(count: i64) -> Vec<i64> {
    (1..=count).collect()
}

pub fn squares(count: i64) -> HashMap<i64, i64> {
    (1..=count).map(|n| (n * 101, n * n)).collect()
}

pub fn average(values: &[f64]) -> (f64, f64) {
    let sum: f64 = values.iter().sum();
    (sum / values.len() as f64, sum)
}

/// Does one row's operation so many times.
pub type Runner = Box<dyn FnMut(usize)>;

/// One way of binding the workloads.
pub struct Binding {
    pub lua: mlua::Lua,
    /// The table that `workloads.lua` returned.
    pub rows: mlua::Table,
    /// The rows that Rust drives.
    pub from_rust: HashMap<&'static str, Runner>,
}

impl Binding {
    pub fn new(lua: &mlua::Lua) -> mlua::Result<Self> {
        let rows = lua.load(WORKLOADS).set_name("=workloads.lua").eval()?;
        Ok(Self { lua: lua.clone(), rows, from_rust: HashMap::new() })
    }

    pub fn drive(&mut self, row: &'static str, run: impl FnMut(usize) + 'static) {
        self.from_rust.insert(row, Box::new(run));
    }

    pub fn run(&mut self, row: &str, count: usize) {
        match self.from_rust.get_mut(row) {
            Some(run) => run(count),
            None => mlua::ObjectLike::call_function(&self.rows, row, count).expect(row),
        }
    }
}
