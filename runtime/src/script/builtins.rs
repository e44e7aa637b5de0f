//! The global functions of entity scripts.

use std::ffi::c_int;

use super::instance;
use super::tasks::Wait;
use super::world::{ClassData, Instance, World};
use crate::call::Passed;
use crate::error::{Error, Result};
use crate::object::{LuaEntity, consume, find, read_object};
use crate::stack::{Entry, Native, Stack, Value};

/// Adds those functions whose names the host has not taken.
pub(super) fn install(stack: Stack<'_>) -> Result<()> {
    let _scope = stack.scope();
    let globals = stack.push_globals()?;
    for (name, entry) in [
        ("spawn", Entry::of::<Spawn>()),
        ("despawn", Entry::of::<Despawn>()),
        ("is_alive", Entry::of::<IsAlive>()),
        ("entities_of", Entry::of::<Entities>()),
        ("wait", Entry::yielding::<Wait>()),
    ] {
        if globals.field(name)?.is_nil() {
            stack.push_function(entry)?;
            globals.pop_named(name)?;
        }
    }
    Ok(())
}

/// The class that is the first argument of `function`.
fn first_class<'a>(stack: Stack<'a>, function: &str) -> Result<&'a ClassData> {
    let given = stack.at(1);
    World::of(stack)?.class_of(given)?.ok_or_else(|| {
        let is_plain = given.table().is_some() && given.handle().is_none();
        let mut why = given.mismatch("class");
        if is_plain {
            why = why.with_hint("a class is named after its script, not its Rust type");
        }
        why.within(format_args!("bad argument #1 to '{function}'"))
    })
}

/// `entities_of(class)`: a new list of those that are alive, in spawn order.
struct Entities;

impl Native for Entities {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let class = first_class(stack, "entities_of")?;
        let list = stack.push_table((class.len.get() - class.gaps.get()) as usize, 0)?;
        let mut len = 0;
        class.for_each(stack, |entity| {
            len += 1;
            entity.table.value().put()?;
            list.pop_element(len)
        })?;
        Ok(1)
    }
}

/// `spawn(class, value, ...)`. The rest goes to `init`.
struct Spawn;

impl Native for Spawn {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let args = Passed(stack.at(3), stack.top());
        let class = first_class(stack, "spawn")?;
        let entity = (class.spawn_from_lua)(class, stack.at(2))?;
        instance::init(entity, class, args)
            .or_else(|e| instance::discard(entity, class).and(Err(e)))?;
        entity.table.value().push().map(|_| 1)
    }
}

/// Makes an entity from a table or a copy of an object. An object that cannot be copied moves in.
pub(super) fn spawn_from_lua<'a, T: LuaEntity>(
    class: &'a ClassData,
    value: Value<'a>,
) -> Result<Instance<'a>> {
    let moves = T::CLONE.is_none() && find::<T>(value).is_some();
    let data = if let (true, Some(default)) = (value.is_nil(), T::DEFAULT) {
        Ok(default())
    } else if moves {
        consume::<T>(value)
    } else {
        read_object::<T>(value)
    };
    let data = data.map_err(|error| error.within("bad argument #2 to 'spawn'"))?;
    instance::create(value.stack(), class, &mut Some(data))
}

/// `despawn(entity)`. For one that is gone or going, it does nothing.
struct Despawn;

impl Native for Despawn {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let entity = Instance::expect(stack.at(1));
        let entity = entity.map_err(|error| error.within("bad argument #1 to 'despawn'"))?;
        if entity.is_alive() && !instance::is_leaving(entity)? {
            instance::despawn(entity)?;
        }
        Ok(0)
    }
}

/// `is_alive(entity)`. No entity at all is not alive.
struct IsAlive;

impl Native for IsAlive {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let is_alive = !stack.at(1).is_nil() && {
            let entity = Instance::expect(stack.at(1));
            entity.map_err(|error| error.within("bad argument #1 to 'is_alive'"))?.is_alive()
        };
        stack.push_bool(is_alive).map(|()| 1)
    }
}

/// Replaces `rawset` with one that cannot hide a Rust property.
pub(crate) fn guard_rawset(stack: Stack<'_>) -> Result<()> {
    let globals = stack.push_globals()?;
    stack.push_function(Entry::of::<RawSet>())?;
    globals.pop_named("rawset")
}

struct RawSet;

impl Native for RawSet {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let (target, key, value) = (stack.at(1), stack.at(2), stack.at(3));
        let bad = |n, error: Error| error.within(format_args!("bad argument #{n} to 'rawset'"));
        let table = target.table().ok_or_else(|| bad(1, target.mismatch("table")))?;
        if value.is_missing() {
            return Err(bad(stack.top() + 1, Error::script("value expected")));
        }
        if Instance::of(target).is_some() {
            return Err(bad(1, Error::script("an entity's fields are set by assignment only")));
        }
        if table.has_metatable()? && World::of(stack)?.class_of(target)?.is_some() {
            target.store(key, value)?;
        } else {
            table.set(key, value)?;
        }
        stack.truncate(1);
        Ok(1)
    }
}
