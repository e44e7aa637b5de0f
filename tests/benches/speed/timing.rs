//! How the rows are timed.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use crate::options::{Interface, Options};
use crate::rows::{IS_DEFAULT, ROWS, Row, Suite};
use crate::work::Binding;
use crate::{calls, game, objects, report, startup, with_halua, with_mlua};

/// Each row gets at least so many rounds, and goes on for so long. On a shared machine, many short
/// runs are likelier than a few long ones to include a quiet one for every contender.
pub const ROUNDS: usize = if IS_DEFAULT { 27 } else { 7 };
const PATIENCE: Duration = Duration::from_millis(if IS_DEFAULT { 1400 } else { 300 });

/// A row's nanoseconds per operation, on each binding.
pub struct Timing {
    pub row: &'static Row,
    pub halua: f64,
    pub mlua: f64,
    pub c: Option<f64>,
    pub bare: Option<f64>,
}

impl Timing {
    /// How many times faster than mlua halua is.
    pub fn ratio(&self) -> f64 {
        self.mlua / self.halua
    }

    pub fn meets_target(&self) -> bool {
        self.ratio() >= self.row.target()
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

/// Makes the contenders that are written on Lua's C API.
#[derive(Clone, Copy)]
pub struct InC {
    pub checked: fn(&Row) -> mlua::Result<Binding>,
    pub bare: fn(&Row) -> mlua::Result<Binding>,
}

/// halua, mlua, and then those of `in_c` that have the row. Each row gets new states, so that none
/// inherits another's heap.
fn bind(row: &Row, interface: Interface, in_c: Option<InC>) -> halua::Result<Vec<Binding>> {
    let crowded = row.suite == Suite::Crowd;
    let mut bindings = Vec::from(match row.suite {
        Suite::Core | Suite::Crowd => {
            [with_halua::bind(interface, crowded)?, with_mlua::bind(crowded)?]
        }
        Suite::Calls => calls::bind(interface)?,
        Suite::Objects => objects::bind(interface)?,
        Suite::Game => game::bind(interface)?,
        Suite::Startup => startup::bind()?,
    });
    if let Some(InC { checked, bare }) = in_c {
        bindings.extend(row.in_c.then(|| checked(row)).transpose()?);
        bindings.extend(row.has_ceiling.then(|| bare(row)).transpose()?);
    }
    Ok(bindings)
}

fn time(row: &'static Row, bindings: Vec<Binding>, in_coroutine: bool) -> Timing {
    let (contenders, bindings) = (bindings.len(), RefCell::new(bindings));
    let run = |n: usize| bindings.borrow_mut()[n].run(row.name, row.count, in_coroutine);
    let times = best_of(ROUNDS, contenders, run, |n| bindings.borrow_mut()[n].tidy());
    for pair in bindings.borrow().windows(2) {
        assert_eq!(pair[0].digest, pair[1].digest, "the bindings disagree on {}", row.name);
    }
    let each = |time: &f64| time / (row.count * row.operations) as f64;
    let mut in_c = times[2..].iter().map(each);
    let c = if row.in_c { in_c.next() } else { None };
    Timing { row, halua: each(&times[0]), mlua: each(&times[1]), c, bare: in_c.next() }
}

/// A function of its own, for `valgrind --tool=callgrind --toggle-collect='*timing::profile'`.
#[inline(never)]
fn profile(row: &Row, binding: &mut Binding, in_coroutine: bool) {
    (0..10).for_each(|_| binding.run(row.name, row.count, in_coroutine));
    println!("{}: {} operations", row.name, 10 * row.count * row.operations);
}

/// Times the rows that `options` wants, and prints them.
pub fn run(options: &Options, in_c: Option<InC>) -> halua::Result<Vec<Timing>> {
    let interface = options.interface;
    report::heading(options);
    let mut timings = Vec::new();
    for row in ROWS.iter().filter(|row| options.wants(row.name)) {
        let mut bindings = bind(row, interface, in_c)?;
        if interface.coroutine && bindings[0].is_driven_by_rust(row.name) {
            continue;
        }
        if options.profile {
            profile(row, &mut bindings[0], interface.coroutine);
            continue;
        }
        let timing = time(row, bindings, interface.coroutine);
        report::line(options, &timing);
        timings.push(timing);
    }
    Ok(timings)
}
