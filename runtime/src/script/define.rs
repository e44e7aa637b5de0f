//! Running a class's script, and putting the table that it made in use.
//!
//! The script works on a plain table in an environment of its own, so nothing changes for the
//! entities until it has run to its end and passed the checks.

use std::cell::Cell;
use std::ffi::c_int;
use std::rc::Rc;

use super::dispatch::forget_methods;
use super::mistakes;
use super::source::{self, Code, push_environment};
use super::world::{ClassData, Definition, World};
use crate::error::{Error, Result, words};
use crate::object::Found;
use crate::stack::{Entry, Native, Ref, Stack, Table, Value};

/// What the script asked for with `extends(parent)` and `strict()`.
#[derive(Default)]
struct Directives {
    parent: Cell<Option<u16>>,
    is_strict: Cell<bool>,
    is_closed: Cell<bool>,
}

/// Runs the class's script. On failure the class keeps the definition that it had.
pub(super) fn define(stack: Stack<'_>, class: &ClassData) -> Result<()> {
    let _scope = stack.scope();
    let code = class.source.fetch()?;
    let ((), run) = source::run(stack, || {
        let (table, definition) = evaluate(stack, class, &code)?;
        commit(class, table, definition)
    })?;
    class.source.adopt(run);
    Ok(())
}

fn evaluate<'a>(
    stack: Stack<'a>,
    class: &ClassData,
    code: &Code,
) -> Result<(Table<'a>, Definition)> {
    let name = &class.name;
    let made = stack.push_table(0, 0)?;
    let environment = push_environment(stack)?;
    let directives = Rc::new(Directives::default());
    add_directives(environment, class.number, &directives)?;
    environment.set(stack.push(name)?, made.value())?;

    let handler = stack.push_handler()?;
    let returned = code.load(stack, Some(environment))?;
    let ran = stack.call(handler, returned);
    directives.is_closed.set(true);
    ran.map_err(|error| mistakes::explain_wrong_name(error, name, code.text()))?;
    let returned = returned.push()?;

    let check = || {
        let global = environment.field(name)?;
        let chosen = if returned.is_nil() { global } else { returned };
        let table = chosen.table().filter(|_| chosen.handle().is_none());
        let table = table.ok_or_else(|| chosen.mismatch("a table for the class"))?;
        for other in [made.value(), global] {
            let is_used = other.table().map_or(Ok(0), Table::count)? > 0;
            if is_used && !other.is(chosen) {
                return Err(Error::script(format_args!(
                    "it puts fields on '{name}', and then makes another table its class"
                )));
            }
        }
        if World::of(stack)?.class_of(chosen)?.is_some() {
            return Err(Error::script("that table is a class already; use extends(parent)"));
        }
        table.for_each(|key, _| check_not_property(class, key))?;
        let has_foreign_parent = chosen.metafield(c"__index")?.is_some();
        if has_foreign_parent && directives.parent.get().is_some() {
            return Err(Error::script("it uses both extends and a metatable's __index"));
        }
        if table.count()? == 0 && returned.is_nil() {
            for directive in ["extends", "strict"] {
                environment.remove(stack.push(directive)?)?;
            }
            mistakes::check_empty(name, code.text(), environment)?;
        }
        let definition = Definition {
            table: Ref::new(chosen)?,
            parent: directives.parent.get(),
            has_foreign_parent,
            is_strict: directives.is_strict.get(),
            dotted: mistakes::dotted_functions(table)?,
        };
        Ok((table, definition))
    };
    check().map_err(|error| {
        error.reworded(|why| format!("{}: {why}", code.name())).placed(String::new)
    })
}

fn add_directives(environment: Table<'_>, class: u16, directives: &Rc<Directives>) -> Result<()> {
    fn open(directives: &Directives, name: &str) -> Result<()> {
        if directives.is_closed.get() {
            return Err(Error::script(format_args!("'{name}' belongs at the top of the script")));
        }
        Ok(())
    }
    let stack = environment.value().stack();
    let asked = Rc::clone(directives);
    stack.push_boxed(move |stack| {
        open(&asked, "extends")?;
        let world = World::of(stack)?;
        let parent = world.class_of(stack.at(1))?.ok_or_else(|| {
            let why = stack.at(1).mismatch("class");
            why.reworded(|why| {
                format!("bad argument #1 to 'extends' ({why}; load the parent first)")
            })
        })?;
        if parent.inherited(world, |ancestor, _| (ancestor.number == class).then_some(())).is_some()
        {
            return Err(Error::script("a class cannot extend itself, or a class that extends it"));
        }
        if asked.parent.replace(Some(parent.number)).is_some() {
            return Err(Error::script("a class extends only one other"));
        }
        Ok(0)
    })?;
    environment.pop_named("extends")?;
    let asked = Rc::clone(directives);
    stack.push_boxed(move |_| {
        open(&asked, "strict").map(|()| asked.is_strict.set(true)).map(|()| 0)
    })?;
    environment.pop_named("strict")
}

fn check_not_property(class: &ClassData, key: Value<'_>) -> Result<()> {
    match class.members().find(key) {
        Some(Found::Property(_)) => Err(Error::script(format_args!(
            "{}{} would hide the property of {}; rename it, or set self{} in 'init'",
            class.name,
            key.as_step(),
            class.members().ty.name,
            key.as_step(),
        ))),
        _ => Ok(()),
    }
}

/// Makes `table` the class. Whoever still holds a former table is sent on to this one.
fn commit(class: &ClassData, table: Table<'_>, definition: Definition) -> Result<()> {
    let stack = table.value().stack();
    let number = stack.push(class.number)?;
    let guard = stack.push_table(0, 4)?;
    if let Some(own) = table.value().metatable()? {
        own.for_each(|key, value| guard.set(key, value))?;
    }
    if let Some(parent) = definition.parent {
        World::of(stack)?.class(parent).push_table(stack)?;
        guard.pop_field(c"__index")?;
    }
    stack.push_function_with(Entry::of::<AddToClass>(), class)?;
    guard.pop_field(c"__newindex")?;
    let forward = class.forward.push_table(stack)?;
    for metatable in [guard, forward] {
        stack.push("class")?;
        metatable.pop_field(c"__metatable")?;
        metatable.set_hidden(number)?;
    }
    if words::is_identifier(class.name.as_bytes()) {
        stack.push_globals()?.set(stack.push(&class.name)?, table.value())?;
    }
    for name in [c"__index", c"__newindex"] {
        table.value().push()?;
        forward.pop_field(name)?;
    }
    table.value().set_metatable(guard)?;

    if let Some(former) = class.definition.replace(Some(definition)) {
        let former = former.table.push_table(stack)?;
        let keys = stack.push_table(0, 0)?;
        former.for_each(|key, value| keys.set(key, value))?;
        keys.for_each(|key, _| former.remove(key))?;
        former.value().set_metatable(forward)?;
        forget_methods(stack)?;
    }
    Ok(())
}

/// `__newindex` of a class: a new field must not hide a property, or stay hidden behind a cache.
struct AddToClass;

impl Native for AddToClass {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        // SAFETY: this function is pushed with a class, which the state keeps.
        let class = unsafe { stack.data::<ClassData>() };
        let key = stack.at(2);
        check_not_property(class, key)?;
        class.push_table(stack)?.set(key, stack.at(3))?;
        let hides_method =
            |class: &ClassData| matches!(class.members().find(key), Some(Found::Method(_)));
        if World::of(stack)?.classes().any(hides_method) {
            forget_methods(stack)?;
        }
        Ok(0)
    }
}
