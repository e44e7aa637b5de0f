//! The targets that compare halua with itself: cost against size, and memory.

use std::hint::black_box;
use std::time::Duration;

use halua::Result;
use halua::prelude::*;
use halua_tests::heap;

use crate::objects::with_halua::Wide;
use crate::options::{Interface, Options};
use crate::report::verdict;
use crate::timing::best_of;
use crate::with_halua::{self, Bag, CUBE, Cube};
use crate::work::{CUBE_SCRIPT, WORKLOADS};

#[lua_fn]
fn echo_windows(windows: Vec<with_halua::Window>) -> Vec<with_halua::Window> {
    windows
}

fn report(check: &str, measured: f64, unit: &str, most: Option<f64>) {
    let bound = most.map(|most| format!("at most {most}{unit} {}", verdict(measured <= most)));
    println!("{check:<58}{:>10}   {}", format!("{measured:.2}{unit}"), bound.unwrap_or_default());
}

/// How much longer one unit of `large` takes than one of `small`. Each is a loop's body in Lua, how
/// often to run it, and how many units that is.
fn ratio(rt: &Runtime, cases: [(&str, usize, usize); 2]) -> Result<f64> {
    let mut loops = Vec::new();
    for (body, times, _) in cases {
        let code = format!("return function() local v; for i = 1, {times} do {body} end end");
        loops.push(rt.eval::<Callback>(code)?);
    }
    let times =
        best_of(7, 2, |n| loops[n].call::<()>(()).unwrap(), |_| rt.lua().gc_collect().unwrap());
    let per_unit = |n: usize| times[n] / (cases[n].1 * cases[n].2) as f64;
    Ok(per_unit(1) / per_unit(0))
}

fn sizes() -> Result<()> {
    let rt = with_halua::runtime(Interface::default())?;
    rt.bind::<echo_windows>()?;
    rt.exec(format!("rows = (function() {WORKLOADS} end)()"))?;
    rt.exec("function windows(n) local t = {} for i = 1, n do t[i] = window(i) end return t end")?;
    for (what, make, call) in [
        ("list in", "rows.halves", "sum"),
        ("list out", "", "range"),
        ("map in", "rows.scores", "total"),
        ("map out", "", "squares"),
        ("list of LuaData in and out", "windows", "echo_windows"),
    ] {
        rt.exec(format!("small, large = {make}(100000), {make}(1000000)"))?;
        let (small, large) = (format!("v = {call}(small)"), format!("v = {call}(large)"));
        let growth = ratio(&rt, [(&small, 1, 100_000), (&large, 1, 1_000_000)])?;
        report(&format!("{what}, per element: 1,000,000 / 100,000"), growth, "x", None);
    }
    rt.exec("small, large = rows.halves(90000), rows.halves(900000)")?;
    let growth = ratio(
        &rt,
        [("average(table.unpack(small))", 1, 90_000), ("average(table.unpack(large))", 1, 900_000)],
    )?;
    report("Variadic, per element: 900,000 / 90,000", growth, "x", None);
    Ok(())
}

fn views() -> Result<()> {
    let rt = Runtime::new()?;
    rt.set("small", Bag { counts: vec![0; 10] })?;
    rt.set("large", Bag { counts: vec![0; 1_000_000] })?;
    rt.set("wide", Wide::default())?;
    let element = ratio(
        &rt,
        [("v = small.counts[5]", 300_000, 1), ("v = large.counts[500000]", 300_000, 1)],
    )?;
    report("one element of a field: 1,000,000 long / 10 long", element, "x", Some(2.0));
    let property = ratio(&rt, [("v = wide.p00", 300_000, 1), ("v = wide.p99", 300_000, 1)])?;
    report("of 100 properties: the last / the first", property, "x", Some(1.25));
    Ok(())
}

fn entities() -> Result<()> {
    let mut worlds = Vec::new();
    for count in [10_000, 1_000_000] {
        let rt = Runtime::new()?;
        let cubes = rt.class::<Cube>("cube", CUBE_SCRIPT)?;
        let before = settled(&rt)?;
        for _ in 0..count {
            cubes.spawn(CUBE)?;
        }
        cubes.call_all("tick", 0.016)?;
        let overhead = (settled(&rt)? - before) / count as f64 - size_of::<Cube>() as f64;
        report(
            &format!("an entity with two views, beyond its struct, of {count}"),
            overhead,
            " B",
            Some(768.0),
        );
        worlds.push((rt, cubes, 1_000_000 / count));
    }
    let tick =
        |n: usize| (0..worlds[n].2).for_each(|_| worlds[n].1.call_all("tick", 0.016).unwrap());
    let times = best_of(5, 2, tick, |_| ());
    report("tick, per entity: 1,000,000 / 10,000", times[1] / times[0], "x", Some(2.0));

    tick(0);
    let before = heap::allocations();
    tick(0);
    report(
        "allocations in 100 steady frames of 10,000 entities",
        (heap::allocations() - before) as f64,
        "",
        Some(0.0),
    );
    Ok(())
}

/// The bytes in use once garbage is gone.
fn settled(rt: &Runtime) -> Result<f64> {
    rt.lua().gc_collect()?;
    rt.lua().gc_collect()?;
    Ok(heap::bytes() as f64)
}

fn churn() -> Result<()> {
    let rt = Runtime::new()?;
    let cubes = rt.class::<Cube>("cube", CUBE_SCRIPT)?;
    let growth = |rounds: usize, round: &dyn Fn() -> Result<()>| -> Result<f64> {
        (0..rounds / 10).try_for_each(|_| round())?;
        let before = settled(&rt)?;
        (0..rounds).try_for_each(|_| round())?;
        Ok((settled(&rt)? - before) / 1024.0)
    };
    let spawns = growth(1_000_000, &|| {
        let cube = cubes.spawn(CUBE)?;
        cube.call::<()>("tick", 0.016)?;
        black_box(cube.despawn()).map(drop)
    })?;
    report("memory gained over 1,000,000 spawns and despawns", spawns, " KiB", Some(16.0));
    cubes.spawn(CUBE)?;
    let reloads = growth(1000, &|| cubes.reload().and_then(|()| cubes.call_all("tick", 0.016)))?;
    report("memory gained over 1,000 reloads", reloads, " KiB", Some(16.0));
    Ok(())
}

/// What Lua itself takes to call a C function that does nothing. No binding can cost less.
fn floor() -> Result<()> {
    extern "C-unwind" fn nothing(_: *mut mlua::lua_State) -> std::ffi::c_int {
        0
    }
    let rt = with_halua::runtime(Interface::default())?;
    // SAFETY: the function does nothing.
    rt.set("nothing", unsafe { rt.lua().create_c_function(nothing)? })?;
    let share = ratio(&rt, [("v = add(i, 1)", 100_000, 1), ("v = nothing(i, 1)", 100_000, 1)])?;
    report("a C function that does nothing / add", share, "x", None);
    Ok(())
}

/// How much longer some work takes under each limit than under none.
fn limits() -> Result<()> {
    let builders = [
        Runtime::builder(),
        Runtime::builder().time_limit(Duration::from_secs(3600)),
        Runtime::builder().memory_limit(1 << 30),
    ];
    let mut runtimes = Vec::new();
    for builder in builders {
        let rt = builder.build()?;
        rt.bind::<(with_halua::add, with_halua::greet)>()?;
        let cubes = rt.class::<Cube>("cube", CUBE_SCRIPT)?;
        (0..10_000).try_for_each(|_| cubes.spawn(CUBE).map(drop))?;
        rt.bind_fn("tick_all", move || cubes.call_all("tick", 0.016))?;
        runtimes.push(rt);
    }
    for (what, body, times) in [
        ("arithmetic in Lua", "v = (i * 3 + 1) % 7", 300_000),
        ("add", "v = add(i, 1)", 100_000),
        ("str_ret", "v = greet('world')", 50_000),
        ("tick10k", "tick_all()", 2),
        ("string.match", "v = ('width = 640'):match('^(%w+)%s*=%s*(%d+)$')", 20_000),
    ] {
        let code = format!("local v; for i = 1, {times} do {body} end");
        let times = best_of(27, 3, |n| runtimes[n].exec(&code).unwrap(), |_| ());
        report(&format!("{what}: with a time limit / without"), times[1] / times[0], "x", None);
        report(&format!("{what}: with a memory limit / without"), times[2] / times[0], "x", None);
    }
    Ok(())
}

pub fn run(options: &Options) -> Result<()> {
    let groups = [
        ("sizes", sizes as fn() -> _),
        ("views", views),
        ("entities", entities),
        ("churn", churn),
        ("floor", floor),
        ("limits", limits),
    ];
    groups.iter().filter(|(name, _)| options.wants(name)).try_for_each(|(_, group)| group())
}
