//! A script's own globals, and the values that outlast a reload.

use std::ffi::c_int;
use std::rc::Rc;

use super::libraries;
use crate::call::push_again;
use crate::error::Result;
use crate::stack::{Entry, Native, Pinned, Ref, Stack, Table, Value};

/// Pushes a script's own globals. It can read the shared ones, but its writes stay here. A helper
/// gives its name.
pub(super) fn push_environment<'a>(stack: Stack<'a>, helper: Option<&str>) -> Result<Table<'a>> {
    let environment = stack.push_table(0, 4)?;
    let _scope = stack.scope();
    let globals = stack.push_globals()?;
    environment.value().push()?;
    environment.pop_field(c"_G")?;
    if globals.field("load")?.is(push_luas_load(stack)?) && !stack.last().is_nil() {
        environment.value().push()?;
        stack.push_closure(Entry::of::<Load>(), 1)?;
        environment.pop_field(c"load")?;
    }
    let shared = libraries::furnish(environment, helper)?.unwrap_or(globals.value());
    let metatable = stack.push_table(0, 2)?;
    shared.push()?;
    metatable.pop_field(c"__index")?;
    stack.push("environment")?;
    metatable.pop_field(c"__metatable")?;
    environment.value().set_metatable(metatable)?;
    Ok(environment)
}

/// Pushes the global `load` as it was when this was first called. A host may bind another.
pub(super) fn push_luas_load(stack: Stack<'_>) -> Result<Value<'_>> {
    struct Original(Option<Pinned>);
    let Original(load) = stack.stored(0, || {
        let load = stack.push_globals()?.field("load")?;
        Ok(Rc::new(Original((!load.is_nil()).then(|| Pinned::new(load)).transpose()?)))
    })?;
    match load {
        Some(load) => load.push(stack),
        None => stack.push_nil().map(|()| stack.last()),
    }
}

/// A script's `load`, whose chunks get that script's globals unless it names others.
struct Load;

impl Native for Load {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let count = stack.top();
        let original = push_luas_load(stack)?;
        let current = stack.push_globals()?.field("load")?;
        let handler = stack.push_handler()?;
        let function = current.push()?;
        push_again(stack.at(1), count)?;
        if count < 4 && current.is(original) {
            (count..3).try_for_each(|_| stack.push_nil())?;
            stack.captured(1)?;
        }
        stack.call(handler, function).map(|()| stack.top() - handler.index())
    }
}

/// A table that a top level has filled. Its other keys are the game's state, which a reload keeps.
#[derive(Clone)]
pub(super) struct Filled {
    pub(super) table: Ref,
    /// The keys that the top level set.
    keys: Ref,
}

impl Filled {
    pub(super) fn new(table: Table<'_>) -> Result<Self> {
        let stack = table.value().stack();
        let _scope = stack.scope();
        let keys = stack.push_table(0, 0)?;
        table.for_each(|key, _| keys.set(key, stack.push(true)?))?;
        Ok(Self { table: Ref::new(table.value())?, keys: Ref::new(keys.value())? })
    }

    /// Copies the entries that were added to `former` later, unless this top level sets them.
    pub(super) fn carry_over(&self, stack: Stack<'_>, former: &Self) -> Result<()> {
        let _scope = stack.scope();
        let (table, keys) = (self.table.push_table(stack)?, former.keys.push_table(stack)?);
        former.table.push_table(stack)?.for_each(|key, value| {
            let is_state = keys.get(key)?.is_nil() && table.get(key)?.is_nil();
            if is_state { table.set(key, value) } else { Ok(()) }
        })
    }
}
