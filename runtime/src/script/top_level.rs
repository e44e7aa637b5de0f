//! Running a script's top level, and withdrawing what a run has registered and spawned.

use super::handlers::Handlers;
use super::instance;
use super::source::{Code, Run, Source};
use super::world::World;
use crate::error::{Error, Failures, Result};
use crate::stack::Stack;

/// Runs `body` on the script's current text, as a new version. If it fails, that is withdrawn.
pub(super) fn run<R>(
    stack: Stack<'_>,
    source: &Source,
    body: impl FnOnce(&Code) -> Result<R>,
) -> Result<(R, Run)> {
    let code = source.fetch()?;
    let has_run = source.has_run.replace(true);
    let before = has_run.then(|| stack.off_the_clock(|| Handlers::push_listed(stack, code.name())));
    let before = before.transpose()?;

    let loading = &World::of(stack)?.loading;
    let (depth, new) = (loading.borrow().len(), Run::default());
    let version = new.version.clone();
    loading.borrow_mut().push(new);
    let result = stack.shared().as_part_of(Some(version), || body(&code));
    let mut run = loading.borrow_mut().drain(depth..).next().expect("it was pushed");

    let found = stack.off_the_clock(|| Handlers::added(stack, code.name(), before));
    let found = found.map(|found| run.handlers = found);
    match result.and_then(|result| found.map(|()| result)) {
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

/// Makes the run's callbacks stale, silences its handlers, and despawns its entities.
pub(super) fn withdraw(stack: Stack<'_>, run: Run) -> Result<()> {
    run.version.retire();
    let silenced = run.handlers.map(|handlers| stack.off_the_clock(|| handlers.silence(stack)));
    let mut errors = Vec::from_iter(silenced.and_then(Result::err));
    let mut failures = Failures::default();
    for id in run.spawned {
        let _scope = stack.scope();
        let Some(entity) = World::of(stack)?.push(stack, id)? else { continue };
        if let Err(error) = instance::despawn(entity) {
            failures.add(entity.failure(error), true);
            errors.extend(instance::discard(entity, entity.class()?).err());
        }
    }
    errors.extend(failures.gather("'on_despawn'").err());
    Error::combine(errors.into_iter())
}
