//! Hot reload: running changed scripts again, and those that required them.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::batch::call_all;
use super::define::define;
use super::modules::Modules;
use super::source::Source;
use super::world::{ClassData, World};
use crate::error::{Error, Result};
use crate::stack::Stack;

type Names = BTreeSet<String>;

/// Reloads every class and helper whose text has changed, and says which were reloaded.
pub(crate) fn reload_changed(stack: Stack<'_>) -> Result<Vec<String>> {
    let changed = |class: &ClassData| class.source.has_changed();
    reload(stack, |_| true, changed)
}

/// Reloads one class, changed or not, and the changed helpers that it requires.
pub(super) fn reload_class(stack: Stack<'_>, class: &ClassData) -> Result<()> {
    let helpers = stack.singleton::<Modules>()?.helpers.borrow().clone();
    let mut required = Names::new();
    let mut queue = class.source.requires();
    while let Some(name) = queue.pop() {
        let further = helpers.get(&name).map(|helper| helper.requires());
        if required.insert(name) {
            queue.extend(further.into_iter().flatten());
        }
    }
    reload(stack, |name| required.contains(name), |other| other.number == class.number).map(drop)
}

fn reload(
    stack: Stack<'_>,
    watches_helper: impl Fn(&str) -> bool,
    wants_class: impl Fn(&ClassData) -> bool,
) -> Result<Vec<String>> {
    let modules = stack.singleton::<Modules>()?;
    let helpers: Vec<_> = modules.helpers.borrow().clone().into_iter().collect();
    let changed =
        helpers.iter().filter(|(name, helper)| watches_helper(name) && helper.has_changed());
    let mut stale: Names = changed.map(|(name, _)| name.clone()).collect();
    let uses = |source: &Source, stale: &Names| source.requires().iter().any(|n| stale.contains(n));
    while let Some((name, _)) =
        helpers.iter().find(|(name, helper)| !stale.contains(name) && uses(helper, &stale))
    {
        stale.insert(name.clone());
    }

    let mut errors = Vec::new();
    let to_run: Vec<_> = helpers.into_iter().filter(|(name, _)| stale.contains(name)).collect();
    if let Err(error) = reload_helpers(stack, modules, &to_run) {
        errors.push(error);
        stale.clear();
    }

    let world = World::of(stack)?;
    let mut reloaded = Vec::new();
    for class in world.classes().filter(|class| wants_class(class) || uses(&class.source, &stale)) {
        match define(stack, class) {
            Ok(()) => reloaded.push(class.number),
            Err(error) => errors.push(error),
        }
    }
    // An entity's code has changed if its class or any ancestor has.
    for class in world.classes() {
        let is_new = |class: &ClassData, _: &_| reloaded.contains(&class.number).then_some(());
        if class.inherited(world, is_new).is_some() {
            class.is_reloading.set(true);
            errors.extend(call_all(stack, class, "on_reload", ()).err());
            class.is_reloading.set(false);
        }
    }
    Error::combine(errors.into_iter())?;
    Ok(stale.into_iter().chain(reloaded.iter().map(|&n| world.class(n).name.clone())).collect())
}

/// Runs all of `helpers` again, or if one fails, leaves them all as they were.
fn reload_helpers(
    stack: Stack<'_>,
    modules: &Modules,
    helpers: &[(String, Rc<Source>)],
) -> Result<()> {
    if helpers.is_empty() {
        return Ok(());
    }
    let _scope = stack.scope();
    let loaded = stack.push_loaded()?;
    let mut former = Vec::new();
    for (name, _) in helpers {
        let key = stack.push(name)?;
        former.push((key, loaded.get(key)?));
        loaded.remove(key)?;
    }
    let outer = modules.pending.replace(Some(Vec::new()));
    let ran = helpers.iter().try_for_each(|(name, source)| {
        let _scope = stack.scope();
        modules.require(stack, name, source).map(drop)
    });
    for (source, run) in modules.pending.replace(outer).into_iter().flatten() {
        let is_replacement = helpers.iter().any(|(_, helper)| Rc::ptr_eq(helper, &source));
        if ran.is_err() && is_replacement { run.version.retire() } else { source.adopt(run) }
    }
    if ran.is_err() {
        former.into_iter().try_for_each(|(key, value)| loaded.set(key, value))?;
    }
    ran
}
