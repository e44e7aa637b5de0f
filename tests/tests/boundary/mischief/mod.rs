//! Scripts that misbehave. Each gets a particular error or result, and leaves its runtime working.

mod excess;
mod finalizers;
mod forgery;
mod panics;
mod runtimes;
mod stale;

use halua::prelude::*;
use halua::{Class, Result};

use crate::collector::MODES;
use crate::scene::{Chest, Token, host, play, tokens};

const HELPERS: &str = "
function fails(words, f, ...)
  local ok, why = pcall(f, ...)
  if ok then error('no error, instead of: ' .. words, 2) end
  if not tostring(why):find(words, 1, true) then error(('%q lacks %q'):format(tostring(why), words), 2) end
end
function overflows(f, ...)
  local ok, why = pcall(f, ...)
  assert(not ok, 'it did not overflow')
  -- Recursion through a conversion may reach the bound on nested tables first.
  assert(why:find('stack overflow') or why:find('nested more than 128 levels'), why)
end
unpack = unpack or table.unpack";

/// Calls `f` while Rust owns a value, which an error or a yield must not skip.
#[lua_fn]
fn hold(f: Callback) -> Result<()> {
    let _held = Token::new("h");
    f.call(())
}

/// Runs `test` with the collector as it comes, and then in each of its eager modes.
fn in_each_mode(test: impl Fn(&str)) {
    for mode in [""].iter().chain(MODES) {
        println!("collector: {mode}");
        test(mode);
        assert_eq!(tokens(), 0);
    }
}

/// Gives `rt` the scene and the helpers, and sets its collector.
fn furnish(rt: &Runtime, mode: &str) -> Class<Chest> {
    let chests = host(rt).unwrap();
    rt.bind::<hold>().unwrap();
    run(rt, HELPERS);
    run(rt, mode);
    chests
}

/// Runs `test` in each mode, on a runtime from `open` that must then play the scene.
fn survives_in(open: fn() -> Result<Runtime>, test: impl Fn(&Runtime, &Class<Chest>)) {
    in_each_mode(|mode| {
        let rt = open().unwrap();
        let chests = furnish(&rt, mode);
        test(&rt, &chests);
        for left in chests.iter() {
            left.despawn().unwrap();
        }
        play(&rt, &chests).unwrap();
    });
}

fn survives(test: impl Fn(&Runtime, &Class<Chest>)) {
    survives_in(Runtime::new, test);
}

fn survives_script(script: &str) {
    survives(|rt, _| run(rt, script));
}

#[track_caller]
fn run(rt: &Runtime, script: &str) {
    if let Err(error) = rt.exec(script) {
        panic!("{error:#}");
    }
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, words: &str) {
    let Err(error) = outcome else { panic!("no error, instead of: {words}") };
    assert!(error.to_string().contains(words), "{error}");
}
