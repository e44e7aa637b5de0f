//! Small scenarios, each run once for every Lua allocation in it, with that allocation failing.
//!
//! Every run has a new runtime, so what halua makes on first use fails too. `HALUA_SWEEP_STRIDE=n`
//! tries only every nth allocation, and `--nocapture` shows how many were tried.

mod binding;
mod calls;
mod entities;
#[cfg_attr(not(feature = "luau"), path = "allocator.rs")]
#[cfg_attr(feature = "luau", path = "pages.rs")]
mod famine;
mod objects;
mod values;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use halua::{Bind, Callback, ErrorKind, Result, Runtime};

use self::famine::{Famine, Plan};
use crate::scene::tokens;

/// What scenarios use in place of `pcall` and `coroutine.wrap`, which would hide or reword an error
/// about memory.
const HELPERS: &str = "
function refused(words, f, ...)
  local ok, why = pcall(f, ...)
  assert(not ok, 'it was not refused')
  if not why:find(words, 1, true) then error(why, 0) end
end
function inside(f)
  local ok, why = coroutine.resume(coroutine.create(f))
  if not ok then error(why, 0) end
end";

/// Sweeps a script, which is compiled beforehand. It must be able to run again from any point.
fn sweep_script<B: Bind>(globals: &str, script: &str) {
    sweep(
        |rt| {
            rt.bind::<B>()?;
            rt.eval::<Callback>(format!("{HELPERS}\n{globals}\nreturn function() {script} end"))
        },
        |_, script| script.call(()),
    );
}

/// Sweeps `run`, which checks its own results. `prepare` has all the memory that it wants.
fn sweep<S>(prepare: impl Fn(&Runtime) -> Result<S>, run: impl Fn(&Runtime, &S) -> Result<()>) {
    sweep_in(|| Runtime::new().unwrap(), prepare, run);
}

fn sweep_in<S>(
    open: impl Fn() -> Runtime,
    prepare: impl Fn(&Runtime) -> Result<S>,
    run: impl Fn(&Runtime, &S) -> Result<()>,
) {
    // How many tokens a runtime holds after a run. The first run, in which nothing fails, says.
    let mut held = None;
    let (mut points, mut errors, mut faults) = (BTreeSet::new(), 0, Vec::new());
    famine::each_plan(stride(), |plan: Plan| {
        let before = tokens();
        let rt = open();
        let prepared = prepare(&rt).unwrap();
        let famine = Famine::start(rt.lua(), &plan);
        let outcome = catch_unwind(AssertUnwindSafe(|| run(&rt, &prepared)));
        let report = famine.end();

        let mut fault = |what: String| faults.push(format!("{plan:?}: {what}"));
        match outcome {
            // Lua does without some memory, such as a larger table of strings.
            Ok(Ok(())) => {}
            Ok(Err(error)) if error.kind() == ErrorKind::Memory && plan.may_fail() => errors += 1,
            Ok(Err(error)) => fault(format!("failed with {:?}: {error}", error.kind())),
            Err(_) => fault("panicked".into()),
        }
        if let Err(error) = run(&rt, &prepared) {
            fault(format!("the next run failed: {error}"));
        }
        // An object may outlast the collection that finalizes whatever held it.
        for _ in 0..4 {
            rt.lua().gc_collect().unwrap();
            if held == Some(tokens() - before) {
                break;
            }
        }
        let (found, expected) = (tokens() - before, *held.get_or_insert(tokens() - before));
        if found != expected {
            fault(format!("{found} tokens are held, not {expected}"));
        }
        drop(prepared);
        if famine.leaves_state_closable() {
            drop(rt);
            if tokens() != before {
                fault(format!("{} tokens outlived the runtime", tokens() - before));
            }
        } else {
            std::mem::forget(rt);
        }
        points.extend(report.first_refused);
        report
    });
    let name = std::thread::current().name().unwrap_or_default().to_owned();
    println!("{name}: {} failure points, {errors} errors", points.len());
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    assert!(errors > 0, "no run was short of memory");
}

/// Removes the libraries. Loading a class or a helper walks all that the globals reach, and on
/// Lua 5.1 and LuaJIT allocates at each step.
fn without_libraries(rt: Runtime) -> Runtime {
    rt.exec(
        "local next, kept = next, {_G = true, package = true, require = true}
         for _, all in next, {_G, package and package.loaded} do
           for name in next, all do
             if not kept[name] then all[name] = nil end
           end
         end",
    )
    .unwrap();
    rt
}

fn stride() -> usize {
    let Ok(text) = std::env::var("HALUA_SWEEP_STRIDE") else { return 1 };
    text.parse::<std::num::NonZero<usize>>().expect("HALUA_SWEEP_STRIDE is a count").get()
}
