//! The rows that compare halua with the other bindings, and how they are timed.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::work::{Binding, ENTITIES};
use crate::{with_halua, with_mlua};

/// Each row gets at least so many rounds, and goes on for so long. On a shared machine, many short
/// runs are likelier than a few long ones to include a quiet one for every contender.
const ROUNDS: usize = if IS_DEFAULT { 27 } else { 7 };
const PATIENCE: Duration = Duration::from_millis(if IS_DEFAULT { 3000 } else { 500 });

/// Whether this is halua's default build, which the rows' targets are for. Any other should be no
/// slower than mlua, and tick four times as fast.
pub const IS_DEFAULT: bool =
    cfg!(all(feature = "lua54", not(feature = "c-api"))) && !crate::IS_MODULE;

struct Row {
    name: &'static str,
    /// How many times faster than mlua halua should be.
    target: f64,
    /// Operations in one timed run.
    count: usize,
    /// Whether an operation visits every entity, and is reported per entity.
    is_frame: bool,
    /// Whether the C binding has this row.
    in_c: bool,
}

impl Row {
    fn target(&self) -> f64 {
        match self.name {
            _ if IS_DEFAULT => self.target,
            "tick10k" => 4.0,
            _ => 1.0,
        }
    }
}

const fn core(name: &'static str, target: f64, count: usize) -> Row {
    Row { name, target, count, is_frame: false, in_c: true }
}

const fn frame(name: &'static str, target: f64) -> Row {
    Row { is_frame: true, ..core(name, target, 6) }
}

const fn further(name: &'static str, target: f64, count: usize) -> Row {
    Row { in_c: false, ..core(name, target, count) }
}

const ROWS: [Row; 29] = [
    core("add", 2.0, 50_000),
    core("lerp", 2.0, 50_000),
    core("str_arg", 4.5, 50_000),
    core("str_ret", 2.3, 50_000),
    core("multi", 2.0, 50_000),
    core("vec_arg100", 6.5, 2_000),
    core("vec_ret100", 2.5, 2_000),
    core("get", 2.8, 50_000),
    core("set", 3.3, 50_000),
    core("method", 3.3, 50_000),
    core("nested_get", 10.0, 50_000),
    core("new_obj", 3.5, 50_000),
    core("obj_arg", 2.8, 50_000),
    frame("tick10k", 7.0),
    frame("idle10k", 2.2),
    frame("think10k", 20.0),
    further("data_in", 2.0, 20_000),
    further("data_out", 2.0, 20_000),
    further("map_in10", 2.0, 10_000),
    further("map_out10", 2.0, 10_000),
    further("variadic5", 2.0, 50_000),
    core("callback", 2.0, 50_000),
    core("call", 2.0, 50_000),
    further("element_get", 2.0, 50_000),
    further("element_set", 2.0, 50_000),
    further("operator", 2.0, 50_000),
    further("lent_call", 2.0, 20_000),
    Row { in_c: false, ..frame("ecs_tick10k", 7.0) },
    further("spawn_despawn", 1.0, 50_000),
];

/// The names on the command line. With none, everything runs.
pub struct Filter(pub Vec<String>);

impl Filter {
    pub fn wants(&self, name: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|wanted| wanted == name)
    }
}

/// The best time, in nanoseconds, of each of `contenders` runs, which take turns.
pub fn best_of(
    rounds: usize,
    contenders: usize,
    run: impl Fn(usize),
    prepare: impl Fn(usize),
) -> Vec<f64> {
    let mut best = vec![f64::INFINITY; contenders];
    let begun = Instant::now();
    for round in 0.. {
        if round >= rounds && begun.elapsed() > PATIENCE {
            break;
        }
        for (contender, best) in best.iter_mut().enumerate() {
            prepare(contender);
            let start = Instant::now();
            run(contender);
            *best = best.min(start.elapsed().as_nanos() as f64);
        }
    }
    best
}

pub fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "MISSED" }
}

type Bind = fn(bool) -> mlua::Result<Binding>;

fn time(row: &Row, in_c: Option<Bind>) -> halua::Result<()> {
    // Each row gets new states, so that none inherits another's heap.
    let mut bindings = vec![with_halua::bind(row.is_frame)?, with_mlua::bind(row.is_frame)?];
    bindings.extend(in_c.filter(|_| row.in_c).map(|bind| bind(row.is_frame)).transpose()?);
    let (contenders, bindings) = (bindings.len(), RefCell::new(bindings));
    let run = |n: usize| bindings.borrow_mut()[n].run(row.name, row.count);
    let collect = |n: usize| bindings.borrow()[n].lua.gc_collect().expect("collecting succeeds");
    let operations = (row.count * if row.is_frame { ENTITIES } else { 1 }) as f64;
    let times: Vec<f64> =
        best_of(ROUNDS, contenders, run, collect).iter().map(|t| t / operations).collect();

    let (halua, mlua) = (times[0], times[1]);
    let (c, over_c) = match times.get(2) {
        Some(c) => (format!("{c:.1}"), format!("{:.2}", c / halua)),
        None => Default::default(),
    };
    let (name, target, ratio) = (row.name, row.target(), mlua / halua);
    let met = verdict(ratio >= target);
    println!("{name:<14}{halua:>8.1}{mlua:>9.1}{c:>9}{over_c:>8}{ratio:>9.2}{target:>8.1}  {met}");
    Ok(())
}

/// Times the rows that `filter` wants, and prints them. `in_c` makes the C API binding, if any.
pub fn run(filter: &Filter, in_c: Option<Bind>) -> halua::Result<()> {
    println!(
        "Nanoseconds per operation, loop included; the best of at least {ROUNDS} interleaved runs.\n"
    );
    println!(
        "{:<14}{:>8}{:>9}{:>9}{:>8}{:>9}{:>8}",
        "row", "halua", "mlua", "C API", "x C", "x mlua", "target"
    );
    ROWS.iter().filter(|row| filter.wants(row.name)).try_for_each(|row| time(row, in_c))
}
