//! Running a script's top level, and withdrawing what a run has registered and spawned.

use super::instance;
use super::source::{Code, Run, Source};
use super::world::World;
use crate::error::{Error, Result};
use crate::stack::Stack;

/// Runs `body` on the script's current text, as a new version. If it fails, that is withdrawn.
pub(super) fn run<R>(
    stack: Stack<'_>,
    source: &Source,
    body: impl FnOnce(&Code) -> Result<R>,
) -> Result<(R, Run)> {
    let code = source.fetch()?;
    let loading = &World::of(stack)?.loading;
    let (depth, new) = (loading.borrow().len(), Run::default());
    let version = new.version.clone();
    loading.borrow_mut().push(new);
    let result = stack.shared().as_part_of(Some(version), || body(&code));
    let run = loading.borrow_mut().drain(depth..).next().expect("it was pushed");

    match result {
        Ok(result) => Ok((result, run)),
        Err(error) => {
            source.wanted.replace(run.requires.clone());
            Err(abandon(stack, run, error))
        }
    }
}

/// Withdraws a run that `error` has stopped. That error is the one to report.
pub(super) fn abandon(stack: Stack<'_>, run: Run, error: Error) -> Error {
    _ = withdraw(stack, run);
    error
}

/// Makes the run's callbacks stale, and despawns its entities.
pub(super) fn withdraw(stack: Stack<'_>, run: Run) -> Result<()> {
    run.version.retire();
    let mut errors = Vec::new();
    let mut failures = Vec::new();
    for id in run.spawned {
        let _scope = stack.scope();
        let Some(entity) = World::of(stack)?.push(stack, id)? else { continue };
        if let Err(error) = instance::despawn(entity) {
            failures.push(entity.failure(error));
            errors.extend(instance::discard(entity, entity.class()?).err());
        }
    }
    errors.extend(Error::gather("'on_despawn'", failures).err());
    Error::combine(errors.into_iter())
}
