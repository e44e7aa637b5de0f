//! `call_all`: one protected call for a whole class, with the loop on the Lua side.
//!
//! Calling from Lua is cheaper than from C, and a failure only costs one more protected call, which
//! goes on after the entity that failed.

use std::cell::Cell;
use std::rc::Rc;

use super::dispatch::read_class;
use super::instance::close_gaps;
use super::mistakes;
use super::world::{ClassData, Instance};
use crate::call::{Quoted, bad_argument, push_again};
use crate::convert::{Loans, Spread, ToLua};
use crate::error::{Error, Result};
use crate::stack::{Pinned, Stack, Table, Value};

/// Up to this many arguments have parameters of their own, which is faster than `...`.
const NAMED_ARGS: i32 = 8;

/// A table in whose first element the loop notes the running entity. There is one for each level of
/// nesting, kept so that a steady frame allocates nothing.
struct Progress<'a> {
    table: Table<'a>,
    depth: &'a Cell<usize>,
}

impl<'a> Progress<'a> {
    fn claim(stack: Stack<'a>) -> Result<Self> {
        #[derive(Default)]
        struct Depth(Cell<usize>);
        struct Level(Pinned);
        let Depth(depth) = stack.singleton()?;
        let make = || Ok(Rc::new(Level(Pinned::new(stack.push_table(1, 0)?.value())?)));
        let table = stack.stored(depth.get(), make)?.0.push_table(stack)?;
        depth.set(depth.get() + 1);
        Ok(Self { table, depth })
    }

    /// Pushes the entity that was running, and forgets it.
    fn take(&self) -> Result<Option<Instance<'a>>> {
        let entity = Instance::of(self.table.element(1)?);
        self.table.value().stack().push_bool(false)?;
        self.table.pop_element(1)?;
        Ok(entity)
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.depth.set(self.depth.get() - 1);
    }
}

/// The loop for `args` arguments.
fn push_loop(stack: Stack<'_>, args: i32) -> Result<Value<'_>> {
    struct Loop(Pinned);
    let found = stack.stored(args.min(NAMED_ARGS + 1) as usize, || {
        let args = match args {
            ..=NAMED_ARGS => (1..=args).map(|n| format!(", a{n}")).collect(),
            _ => ", ...".to_owned(),
        };
        let source = include_str!("call_all.lua").replace("--[[args]]", &args);
        let handler = stack.push_handler()?;
        let chunk = stack.load(source.as_bytes(), "=[halua call_all]", None)?;
        stack.call(handler, chunk)?;
        Ok(Rc::new(Loop(Pinned::new(chunk)?)))
    })?;
    found.0.push(stack)
}

/// Whether any entity may answer `key` differently from its class. The first question about a key
/// looks at them all; from then on, adding such a field updates the answer.
fn is_overridden<'a>(class: &ClassData, overridden: Table<'a>, key: Value<'a>) -> Result<bool> {
    let stack = key.stack();
    let _scope = stack.scope();
    if let Some(known) = overridden.get(key)?.boolean() {
        return Ok(known);
    }
    overridden.set(key, stack.push(false)?)?;
    let mut found = class.members().find(key).is_some();
    class.for_each(stack, |entity| {
        found |= !entity.table.get(key)?.is_nil();
        Ok(())
    })?;
    if found {
        overridden.set(key, stack.push(true)?)?;
    }
    Ok(found)
}

pub(super) fn call_all(
    stack: Stack<'_>,
    class: &ClassData,
    method: &str,
    args: impl ToLua,
) -> Result<()> {
    let _scope = stack.scope();
    let first = stack.at(stack.top() + 1);
    let mut loans = Loans::new();
    let count = Spread::arguments(stack, &mut loans, args);
    let count = count.map_err(|error| bad_argument(Quoted(method), error))?;
    let called = run(class, method, first, count);
    close_gaps(stack, class);
    called
}

/// Calls `method` on each entity, with the `count` values from `args` on.
fn run(class: &ClassData, method: &str, args: Value<'_>, count: i32) -> Result<()> {
    let stack = args.stack();
    let key = stack.push(method)?;
    let overridden = class.overridden.push_table(stack)?;
    if !is_overridden(class, overridden, key)? && read_class(stack, class, key)?.is_nil() {
        return Ok(());
    }
    mistakes::check_colon(stack, class, method, count)?;

    let _looping = class.looping();
    let (mut next, last) = (1, class.len.get());
    let list = class.list.push_table(stack)?;
    let progress = Progress::claim(stack)?;
    let handler = stack.push_handler()?;
    let mut failures = Vec::new();
    while next <= last {
        let _scope = stack.scope();
        let function = push_loop(stack, count)?;
        class.push_table(stack)?;
        for value in [list.value(), overridden.value(), progress.table.value(), key] {
            value.push()?;
        }
        stack.push(next)?;
        stack.push(last)?;
        push_again(args, args.index() + count - 1)?;
        let Err(error) = stack.call(handler, function) else { break };
        // If the loop could not even start, no entity is to blame.
        let Some(entity) = progress.take()? else { return Err(error) };
        failures.push(entity.failure(mistakes::explain_missing_self(error)));
        next = entity.tenant.position.get() + 1;
    }
    Error::gather(Quoted(method), failures)
}
