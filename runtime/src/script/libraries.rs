//! Lua's libraries, of which each script in a default runtime has its own copy.

use std::rc::Rc;

use crate::call::invoke;
use crate::error::Result;
use crate::stack::{Pinned, Stack, Table};

/// What `libraries.lua` returns.
struct Libraries {
    furnish: Pinned,
    follow: Pinned,
    names: Vec<String>,
}

/// From now on, scripts get copies of the tables that are globals now.
pub(crate) fn isolate_libraries(stack: Stack<'_>) -> Result<()> {
    let make = || {
        let furnish = stack.run_own(include_bytes!("libraries.lua"), || Ok(()))?;
        let (follow, libraries) = (stack.at(furnish.index() + 1), stack.last());
        let mut names = Vec::new();
        let libraries = libraries.table().ok_or_else(|| libraries.mismatch("table"))?;
        libraries.for_each(|name, _| name.get().map(|name| names.push(name)))?;
        Ok(Rc::new(Libraries {
            furnish: Pinned::new(furnish)?,
            follow: Pinned::new(follow)?,
            names,
        }))
    };
    stack.stored(0, make).map(drop)
}

/// Puts the copies into a script's new environment.
pub(super) fn furnish(environment: Table<'_>) -> Result<()> {
    let stack = environment.value().stack();
    let Some(Libraries { furnish, .. }) = stack.find(0) else { return Ok(()) };
    let _scope = stack.scope();
    invoke(stack, "halua", || furnish.put(stack).and(environment.value().put()), ())
}

/// Has the copies follow a write of the host's to the global at a dotted `path`.
pub(crate) fn follow_host(stack: Stack<'_>, path: &str) -> Result<()> {
    let Some(Libraries { follow, names, .. }) = stack.find(0) else { return Ok(()) };
    let mut parts = path.split('.');
    match parts.next().filter(|name| names.iter().any(|own| own == name)) {
        Some(name) => invoke(stack, "halua", || follow.put(stack), (name, parts.next())),
        None => Ok(()),
    }
}
