//! Hot reload: running changed scripts again, and those that required them.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::batch::call_all;
use super::define::redefine;
use super::modules::Modules;
use super::source::Source;
use super::top_level::withdraw;
use super::world::{ClassData, World};
use crate::error::{Error, Result};
use crate::stack::Stack;

type Names = BTreeSet<String>;
type Helpers = BTreeMap<String, Rc<Source>>;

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
    let (modules, world) = (stack.singleton::<Modules>()?, World::of(stack)?);
    watch_wanted(stack, modules, world)?;
    let helpers = modules.helpers.borrow().clone();
    let changed =
        helpers.iter().filter(|(name, helper)| watches_helper(name) && helper.has_changed());
    let changed = changed.map(|(name, _)| name.clone()).collect();

    let (mut fresh, mut errors) = (Names::new(), Vec::new());
    for group in groups(&helpers, affected(&helpers, changed)) {
        if !stack.may_go_on() {
            break;
        }
        match reload_helpers(stack, modules, &group, &mut errors) {
            Ok(()) => fresh.extend(group.into_keys()),
            Err(error) => errors.push(error),
        }
    }
    let mut reloaded = Vec::new();
    for class in world.classes().filter(|class| wants_class(class) || uses(&class.source, &fresh)) {
        if !stack.may_go_on() {
            class.source.forget();
            continue;
        }
        match redefine(stack, class) {
            Ok(former) => {
                reloaded.push(class.number);
                errors.extend(withdraw(stack, former).err());
            }
            Err(error) => errors.push(error),
        }
    }
    // An entity's code has changed if its class or any ancestor has.
    for class in world.classes() {
        let is_new = |class: &ClassData, _: &_| reloaded.contains(&class.number).then_some(());
        if class.inherited(world, is_new).is_some() {
            if !stack.may_go_on() {
                class.source.forget();
                continue;
            }
            class.is_reloading.set(true);
            errors.extend(call_all(stack, class, "on_reload", ()).err());
            class.is_reloading.set(false);
        }
    }
    errors.extend(stack.overrun().filter(|_| errors.is_empty()));
    Error::combine(errors.into_iter())?;
    Ok(fresh.into_iter().chain(reloaded.iter().map(|&n| world.class(n).name.clone())).collect())
}

fn uses(source: &Source, helpers: &Names) -> bool {
    source.requires().iter().any(|name| helpers.contains(name))
}

/// Starts to watch the helpers that a failed script asked for, and that have appeared since.
fn watch_wanted(stack: Stack<'_>, modules: &Modules, world: &World) -> Result<()> {
    let _scope = stack.scope();
    let (loaded, preloads) = (stack.push_loaded()?, stack.push_preloads()?);
    let helpers = modules.helpers.borrow().clone();
    let sources =
        helpers.values().map(|helper| &**helper).chain(world.classes().map(|c| &c.source));
    for name in sources.flat_map(|source| source.wanted.borrow().clone()) {
        let _scope = stack.scope();
        if loaded.field(&name)?.is_nil() && preloads.field(&name)?.is_nil() {
            // A name that cannot be looked up was the script's error, and has been reported.
            _ = modules.watch(world, &name);
        }
    }
    Ok(())
}

/// The `changed` helpers, those that require them, and those that were held back with these.
fn affected(helpers: &Helpers, mut changed: Names) -> Names {
    loop {
        let is_affected = |name: &String, helper: &Source| {
            let is_needed = || changed.iter().any(|user| helpers[user].requires().contains(name));
            uses(helper, &changed) || (helper.is_behind.get() && is_needed())
        };
        match helpers
            .iter()
            .find(|(name, helper)| !changed.contains(*name) && is_affected(name, helper))
        {
            Some((name, _)) => changed.insert(name.clone()),
            None => return changed,
        };
    }
}

/// Splits `names` into groups, such that no helper requires one of another group.
fn groups(helpers: &Helpers, names: Names) -> Vec<Helpers> {
    let mut groups: Vec<Helpers> = Vec::new();
    for name in names {
        let (helper, requires) = (Rc::clone(&helpers[&name]), helpers[&name].requires());
        let is_linked = |group: &mut Helpers| {
            group.iter().any(|(other, source)| {
                requires.contains(other) || source.requires().contains(&name)
            })
        };
        let mut group: Helpers = groups.extract_if(.., is_linked).flatten().collect();
        group.insert(name, helper);
        groups.push(group);
    }
    groups
}

/// Runs all of `helpers` again, or if one fails, leaves them all as they were. What goes wrong in
/// withdrawing a run is added to `errors`.
fn reload_helpers(
    stack: Stack<'_>,
    modules: &Modules,
    helpers: &Helpers,
    errors: &mut Vec<Error>,
) -> Result<()> {
    let _scope = stack.scope();
    let loaded = stack.push_loaded()?;
    let mut former = Vec::new();
    for name in helpers.keys() {
        let key = stack.push(name)?;
        former.push((key, loaded.get(key)?));
    }
    former.iter().try_for_each(|&(key, _)| loaded.remove(key))?;
    let outer = modules.pending.replace(Some(Vec::new()));
    let ran = helpers.iter().try_for_each(|(name, source)| {
        let _scope = stack.scope();
        modules.require(stack, name, source).map(drop)
    });
    let runs = modules.pending.replace(outer).unwrap_or_default();
    if ran.is_err() {
        // Any helper that ran may hold the value of one that is now put back.
        for (name, helper) in modules.helpers.borrow().clone() {
            let _scope = stack.scope();
            if runs.iter().any(|(source, _)| Rc::ptr_eq(source, &helper)) {
                loaded.remove(stack.push(name)?)?;
            }
        }
        former.into_iter().try_for_each(|(key, value)| loaded.set(key, value))?;
        // Those whose turn never came count as tried too, so that the failure is reported once.
        helpers
            .values()
            .filter(|helper| helper.has_changed())
            .for_each(|helper| _ = helper.fetch());
    }
    for (source, run) in runs {
        let unused = if ran.is_ok() {
            source.adopt(run)
        } else {
            source.wanted.replace(run.requires.clone());
            run
        };
        errors.extend(withdraw(stack, unused).err());
    }
    ran
}
