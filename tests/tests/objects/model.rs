//! Random operations on halua's objects and on a plain-table model of them, which must agree.

use std::collections::{HashMap, VecDeque};

use halua::prelude::*;

use crate::support::{bare_runtime, run};

#[derive(LuaData, Clone, Default, PartialEq)]
struct Leaf {
    n: i64,
    marks: Vec<i64>,
}

#[derive(LuaEntity, Clone, Default, PartialEq)]
struct Part {
    n: i64,
    leaf: Leaf,
    inner: Option<Box<Part>>,
}

#[derive(LuaEntity, Clone, Default, PartialEq)]
struct World {
    n: i64,
    plain: Part,
    boxed: Box<Part>,
    maybe: Option<Part>,
    list: Vec<Part>,
    queue: VecDeque<Part>,
    pair: [Part; 2],
    map: HashMap<String, Part>,
    grid: Vec<Vec<i64>>,
}

#[derive(LuaEntity, Default)]
struct Root {
    #[lua(readonly)]
    locked: Part,
    #[lua(flatten)]
    world: World,
}

/// Moves and frees all that views may show.
#[lua_fn]
fn overwrite(world: &mut World, with: World) {
    *world = with;
}

#[lua_fn]
fn rust_sees(world: &World, expected: World) -> bool {
    *world == expected
}

#[test]
fn objects_entities_and_loans_behave_like_the_model() {
    const STEPS: u32 = 400;
    let rt = bare_runtime();
    rt.bind::<(overwrite, rust_sees)>().unwrap();
    run(&rt, include_str!("model.lua"));
    let class = rt.class::<Root>("root", "").unwrap();
    for seed in 0..9 {
        let outcome: halua::Result<()> = match seed % 3 {
            0 => rt.call("compare", (Root::default(), seed, STEPS)),
            1 => rt.call("compare", (class.spawn(Root::default()).unwrap(), seed, STEPS)),
            _ => rt.call("compare", (&mut Root::default(), seed, STEPS)),
        };
        outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    }
    let tally: HashMap<String, u32> = rt.get("tally").unwrap();
    assert_eq!(tally.len(), if cfg!(table_metamethods) { 15 } else { 12 }, "{tally:?}");
    assert!(tally.values().all(|&count| count >= 10), "{tally:?}");
}
