//! Lua's libraries, of which each script in a default runtime has its own copy.

use std::rc::Rc;

use crate::call::invoke;
use crate::error::Result;
use crate::stack::{LOAD_NEEDS_A_TABLE, Pinned, Stack, Table, Value, script};

/// The globals that a runtime started with, and the libraries among them, by name.
struct Original {
    globals: Pinned,
    libraries: Pinned,
}

/// What `libraries.lua` returns. A runtime that loads no script never runs that.
struct Copier {
    furnish: Pinned,
    follow: Pinned,
}

/// From now on, scripts get copies of the tables that are globals now.
pub(crate) fn isolate_libraries(stack: Stack<'_>) -> Result<()> {
    let note = || {
        let (now, globals, libraries) =
            (stack.push_globals()?, stack.push_table(0, 64)?, stack.push_table(0, 8)?);
        now.for_each(|name, value| match value.table() {
            Some(_) if !value.is(now.value()) => {
                libraries.set(name, value).and(globals.set(name, value))
            }
            _ => globals.set(name, value),
        })?;
        let [globals, libraries] = [globals, libraries].map(|table| Pinned::new(table.value()));
        Ok(Rc::new(Original { globals: globals?, libraries: libraries? }))
    };
    stack.stored(0, note).map(drop)
}

/// Puts the copies into a script's new environment, and pushes what that should fall back on.
pub(super) fn furnish<'a>(
    environment: Table<'a>,
    helper: Option<&str>,
) -> Result<Option<Value<'a>>> {
    let stack = environment.value().stack();
    let Some(Original { globals, libraries }) = stack.find(0) else { return Ok(None) };
    let copier = stack.stored(0, || {
        let (source, globals) = (script!("libraries.lua"), globals.push_table(stack)?);
        let furnish = stack.run_own(source, Some(globals), || {
            stack.push_globals().and(libraries.put(stack)).and(stack.push_bool(LOAD_NEEDS_A_TABLE))
        })?;
        let follow = stack.last();
        Ok(Rc::new(Copier { furnish: Pinned::new(furnish)?, follow: Pinned::new(follow)? }))
    })?;
    let push_callee = || copier.furnish.put(stack).and(environment.value().put());
    invoke(stack, "halua", push_callee, helper).map(|()| Some(stack.last()))
}

/// Has the copies follow a write of the host's to the global at a dotted `path`.
pub(crate) fn follow_host(stack: Stack<'_>, path: &str) -> Result<()> {
    let (Some(Original { libraries, .. }), Some(Copier { follow, .. })) =
        (stack.find(0), stack.find(0))
    else {
        return Ok(());
    };
    let (mut parts, _scope) = (path.split('.'), stack.scope());
    let name = parts.next().unwrap_or_default();
    if libraries.push_table(stack)?.field(name)?.is_nil() {
        return Ok(());
    }
    invoke(stack, "halua", || follow.put(stack), (name, parts.next()))
}
