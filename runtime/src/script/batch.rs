//! Calling one method on many entities, under one protected call.
//!
//! A failure only costs one more protected call, which goes on with the next entity.

use super::instance::{close_gaps, lookup};
use super::mistakes;
use super::world::{ClassData, Instance, World};
use crate::call::{Quoted, bad_argument};
use crate::convert::{Loans, Spread, ToLua};
use crate::error::{EntityId, Error, Failure, Result};
use crate::stack::{Stack, Value};

/// A method's name and its arguments, side by side on the stack. Inside the loop's own frame, the
/// name is at index 1.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    name: &'a str,
    key: Value<'a>,
    args: i32,
}

impl<'a> Call<'a> {
    /// Runs `body` with the call's values on top of the stack, and its references lent.
    #[inline]
    pub(super) fn with(
        stack: Stack<'a>,
        name: &'a str,
        args: impl ToLua,
        body: impl FnOnce(Self) -> Result<()>,
    ) -> Result<()> {
        let _scope = stack.scope();
        let key = stack.push(name)?;
        let mut loans = Loans::new();
        let args = Spread::arguments(stack, &mut loans, args);
        body(Self { name, key, args: args.map_err(|error| bad_argument(Quoted(name), error))? })
    }

    /// In the loop's frame: pushes the entity's method, the entity and the arguments, unless it has
    /// no such method.
    #[inline(always)]
    fn push<'s>(self, entity: Instance<'s>, class: &ClassData) -> Result<Option<Value<'s>>> {
        let stack = entity.stack();
        let method = match lookup(entity, class, stack.at(1)) {
            Ok(method) if method.is_nil() || method.boolean() == Some(false) => return Ok(None),
            Ok(method) => method,
            // A function that raises makes this the entity's failure, not the loop's.
            Err(error) => stack.push_boxed(move |_| Err(error.clone()))?,
        };
        entity.table.value().push()?;
        (2..self.args + 2).try_for_each(|index| stack.at(index).push().map(drop))?;
        Ok(Some(method))
    }

    /// Has `next` leave each call on top in turn, and gathers the failures. `next` keeps its cursor,
    /// and `running` says from that whose call failed.
    #[inline]
    fn run<Cursor>(
        self,
        mut cursor: Cursor,
        next: impl for<'s> Fn(Stack<'s>, &mut Cursor) -> Result<Option<Value<'s>>> + Copy,
        running: impl Fn(&Cursor) -> Result<(EntityId, String)>,
    ) -> Result<()> {
        let stack = self.key.stack();
        let mut failures = Vec::new();
        let count = stack.top() - self.key.index() + 1;
        while let Err(error) = stack.call_many(self.key, count, &mut cursor, next)? {
            let (entity, class) = running(&cursor)?;
            failures.push(Failure { entity, class, error: mistakes::explain_missing_self(error) });
        }
        Error::gather(Quoted(self.name), failures)
    }
}

pub(super) fn call_all(stack: Stack<'_>, class: &ClassData, name: &str, args: impl ToLua) -> Result<()> {
    let called = Call::with(stack, name, args, |call| call_class(class, call));
    close_gaps(stack, class);
    called
}

fn call_class(class: &ClassData, call: Call<'_>) -> Result<()> {
    let stack = call.key.stack();
    mistakes::check_colon(stack, class, call.name, call.args)?;
    let _looping = class.looping();
    let last = class.len.get();
    class.list.push(stack)?;
    class.push_table(stack)?;
    call.run(
        0,
        #[inline(always)]
        move |stack, position| {
            while *position < last {
                *position += 1;
                let usual = stack.try_push_method_call(call.args, *position as usize);
                if let Some(method) = usual.map_or_else(|| push_call(stack, class, call, *position), |m| Ok(Some(m)))? {
                    return Ok(Some(method));
                }
            }
            Ok(None)
        },
        |&position| Ok((class.id_at(stack, position)?, class.name.clone())),
    )
}

/// In the loop's frame: pushes the call for the entity at `position`, if there is one to make.
#[inline(never)]
fn push_call<'a>(stack: Stack<'a>, class: &ClassData, call: Call<'_>, position: u32) -> Result<Option<Value<'a>>> {
    let top = stack.top();
    let pushed = class.push_at(stack, position)?.map(|entity| call.push(entity, class)).transpose()?;
    if pushed.flatten().is_none() {
        stack.truncate(top);
    }
    Ok(pushed.flatten())
}

/// Calls the live entities among `ids`, which may be of different classes.
pub(super) fn call_ids(ids: &[EntityId], call: Call<'_>) -> Result<()> {
    let world = World::of(call.key.stack())?;
    call.run(
        (ids.iter(), None::<(EntityId, u16)>),
        #[inline(always)]
        move |stack, (ids, running)| {
            let top = stack.top();
            for &id in ids {
                if let Some(entity) = world.push(stack, id)? {
                    let class = world.class(entity.tenant.class);
                    if running.replace((id, class.number)).is_none_or(|(_, last)| last != class.number) {
                        mistakes::check_colon(stack, class, call.name, call.args)?;
                    }
                    if let Some(method) = call.push(entity, class)? {
                        return Ok(Some(method));
                    }
                }
                stack.truncate(top);
            }
            Ok(None)
        },
        |(_, running)| {
            let (id, class) = running.expect("a call was made");
            Ok((id, world.class(class).name.clone()))
        },
    )
}
