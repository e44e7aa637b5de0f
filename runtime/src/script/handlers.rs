//! The functions that a script's top level leaves in shared lists, such as an event bus's.
//!
//! Running the script again would add each a second time, so the former ones are silenced. They are
//! found by walking what the globals and the loaded helpers reach. A list is never shortened, since
//! its owner may have handed out positions as ids.

use std::ffi::c_int;

use super::world::Instance;
use crate::error::Result;
use crate::stack::{Entry, Kind, Native, Ref, Stack, Table, Value};

/// The handlers of one run of a script.
pub(super) struct Handlers {
    chunk: String,
    /// The functions, as keys.
    functions: Ref,
}

impl Handlers {
    /// Pushes the set of `chunk`'s functions that are listed now.
    pub(super) fn push_listed<'a>(stack: Stack<'a>, chunk: &str) -> Result<Table<'a>> {
        let functions = stack.push_table(0, 0)?;
        for_each_place(stack, chunk, |_, _, function| functions.set(function, stack.push(true)?))?;
        Ok(functions)
    }

    /// The functions of `chunk` that are listed now, and were not `before`.
    pub(super) fn added(
        stack: Stack<'_>,
        chunk: &str,
        before: Option<Table<'_>>,
    ) -> Result<Option<Self>> {
        let _scope = stack.scope();
        let functions = Self::push_listed(stack, chunk)?;
        if let Some(before) = before {
            before.for_each(|function, _| functions.remove(function))?;
        }
        if functions.count()? == 0 {
            return Ok(None);
        }
        Ok(Some(Self { chunk: chunk.to_owned(), functions: Ref::new(functions.value())? }))
    }

    /// Takes these functions out of sets, and replaces them in lists with one that does nothing.
    pub(super) fn silence(&self, stack: Stack<'_>) -> Result<()> {
        struct Nothing;
        impl Native for Nothing {
            fn call(_: Stack<'_>) -> Result<c_int> {
                Ok(0)
            }
        }
        let _scope = stack.scope();
        let functions = self.functions.push_table(stack)?;
        for_each_place(stack, &self.chunk, |holder, key, function| {
            if functions.get(function)?.is_nil() {
                return Ok(());
            }
            let nothing = stack.push_function(Entry::of::<Nothing>())?;
            match holder.table() {
                Some(set) if key.is(function) => set.remove(key),
                Some(list) => list.set(key, nothing),
                None => holder.set_upvalue(key.get()?, nothing),
            }
        })
    }
}

/// Calls `visit` with the holder, the key and the function, for each place where a function of
/// `chunk` is listed. The holder is a table, or a function whose upvalue has that number.
fn for_each_place<'a>(
    stack: Stack<'a>,
    chunk: &str,
    mut visit: impl FnMut(Value<'a>, Value<'a>, Value<'a>) -> Result<()>,
) -> Result<()> {
    let _scope = stack.scope();
    let mut walk = Walk {
        chunk,
        seen: stack.push_table(0, 0)?,
        queue: List::new(stack)?,
        places: List::new(stack)?,
    };
    walk.enqueue(stack.push_globals()?.value(), false)?;
    walk.enqueue(stack.push_loaded()?.value(), false)?;
    let mut done = 0;
    while done < walk.queue.len {
        done += 1;
        let _scope = stack.scope();
        walk.look_inside(walk.queue.table.element(done)?)?;
    }
    let List { table, len } = walk.places;
    (1..=len).step_by(3).try_for_each(|n| {
        let _scope = stack.scope();
        visit(table.element(n)?, table.element(n + 1)?, table.element(n + 2)?)
    })
}

/// A value is *listed* if its key is no name, or if it is a key itself. So is a function that a
/// listed value holds, as in `{ run = f }` or a wrapper around `f`.
struct Walk<'a, 'n> {
    chunk: &'n str,
    /// For each table and function met, whether it is listed.
    seen: Table<'a>,
    queue: List<'a>,
    /// A holder, a key and a function for each place found.
    places: List<'a>,
}

impl<'a> Walk<'a, '_> {
    fn look_inside(&mut self, holder: Value<'a>) -> Result<()> {
        let stack = holder.stack();
        let is_listed = self.seen.get(holder)?.boolean() == Some(true);
        let inherits = |value: Value<'_>| is_listed && value.kind() == Kind::Function;
        if let Some(table) = holder.table() {
            return table.for_each(|key, value| {
                self.meet(holder, key, value, key.kind() != Kind::String || inherits(value))?;
                self.meet(holder, key, key, true)
            });
        }
        for n in 1.. {
            let _scope = stack.scope();
            let Some(value) = holder.upvalue(n)? else { break };
            self.meet(holder, stack.push(n)?, value, inherits(value))?;
        }
        Ok(())
    }

    fn meet(
        &mut self,
        holder: Value<'a>,
        key: Value<'a>,
        value: Value<'a>,
        is_listed: bool,
    ) -> Result<()> {
        match value.kind() {
            Kind::Function if value.is_from_chunk(self.chunk)? => match is_listed {
                true => [holder, key, value].into_iter().try_for_each(|part| self.places.add(part)),
                false => Ok(()),
            },
            Kind::Function | Kind::Table if Instance::of(value).is_none() => {
                self.enqueue(value, is_listed)
            }
            _ => Ok(()),
        }
    }

    /// A value that turns out to be listed after all gets a second look.
    fn enqueue(&mut self, value: Value<'a>, is_listed: bool) -> Result<()> {
        if self.seen.get(value)?.boolean() < Some(is_listed) {
            self.seen.set(value, value.stack().push(is_listed)?)?;
            self.queue.add(value)?;
        }
        Ok(())
    }
}

struct List<'a> {
    table: Table<'a>,
    len: usize,
}

impl<'a> List<'a> {
    fn new(stack: Stack<'a>) -> Result<Self> {
        Ok(Self { table: stack.push_table(0, 0)?, len: 0 })
    }

    fn add(&mut self, value: Value<'a>) -> Result<()> {
        value.push()?;
        self.len += 1;
        self.table.pop_element(self.len)
    }
}
