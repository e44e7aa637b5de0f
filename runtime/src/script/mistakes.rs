//! Mistakes that people make in class scripts, and what to tell them.

use bstr::ByteSlice;

use super::source::Code;
use super::world::{ClassData, World};
use crate::error::{Error, Result, words};
use crate::stack::{Table, Value};

/// For a function whose first parameter is not `self`: its parameter count, and that name.
fn without_self(function: Value<'_>) -> Result<Option<(u8, String)>> {
    Ok(function.parameters()?.filter(|(_, first)| !matches!(first.as_str(), "self" | "this" | "_")))
}

/// The functions of a class whose first parameter is not `self`.
pub(super) fn dotted_functions(class: Table<'_>) -> Result<Vec<(String, u8)>> {
    let mut dotted = Vec::new();
    class.for_each(|name, function| {
        dotted.extend(name.get().ok().zip(without_self(function)?.map(|(count, _)| count)));
        Ok(())
    })?;
    Ok(dotted)
}

/// The class or ancestor whose script defined `method` with no parameter to spare for the entity.
#[inline]
pub(super) fn lacks_colon<'a>(
    world: &'a World,
    class: &'a ClassData,
    method: &str,
    args: i32,
) -> Option<&'a ClassData> {
    class.inherited(world, |owner, definition| {
        let is_short = |(name, count): &(String, u8)| name == method && i32::from(*count) <= args;
        definition.dotted.iter().any(is_short).then_some(owner)
    })
}

/// Refuses to call `function cube.tick(dt)` with `args` arguments, where the entity would land in
/// `dt`. A function that has a parameter to spare for the entity is called whatever it names it.
#[inline]
pub(super) fn check_colon(
    class: &ClassData,
    method: &str,
    function: Value<'_>,
    args: i32,
) -> Result<()> {
    #[cold]
    fn check(class: &str, method: &str, function: Value<'_>, args: i32) -> Result<()> {
        match without_self(function)? {
            Some((count, first)) if i32::from(count) <= args => Err(Error::script(format_args!(
                "{class}.{method} would get the entity as '{first}'; write \
                 'function {class}:{method}' with a colon"
            ))),
            _ => Ok(()),
        }
    }
    if args == 0 {
        return Ok(());
    }
    lacks_colon(World::of(function.stack())?, class, method, args)
        .map_or(Ok(()), |owner| check(&owner.name, method, function, args))
}

/// Adds the likely cause to Lua's complaint about a global called `self`.
#[cold]
pub(super) fn explain_missing_self(error: Error) -> Error {
    with_hint(error, "self", "a method that uses self is defined with a colon")
}

/// Adds `hint` if the error is about a `global` that is nil, in either of Lua's wordings.
fn with_hint(error: Error, global: &str, hint: &str) -> Error {
    let symptoms = [format!("(global '{global}')"), format!("global '{global}' (a nil value)")];
    if !symptoms.iter().any(|symptom| error.message().ends_with(symptom)) {
        return error;
    }
    error.reworded(|message| format!("{message}; {hint}")).placed(String::new)
}

/// The tables that the script defines functions on, and whether each function takes `self`:
/// `("Cube", true)` for `function Cube:tick`.
fn defined_on(code: &[u8]) -> impl Iterator<Item = (&str, bool)> {
    code.lines().filter_map(|line| {
        let rest = line.trim_ascii_start().strip_prefix(b"function ")?.trim_ascii_start();
        let (name, rest) = rest.split_at(rest.find_byteset(b":.")?);
        let is_method = rest.starts_with(b":") || rest.contains_str("(self");
        Some((name.to_str().ok().filter(|_| words::is_identifier(name))?, is_method))
    })
}

/// Refuses a script, probably a copy, that would give all its methods to another class.
pub(super) fn check_own_name(world: &World, class: &str, code: &Code) -> Result<()> {
    let text = code.text();
    let is_other_class = |used: &str| {
        world.classes().any(|other| other.name == used)
            && !text.contains_str(format!("local {used}"))
            && !text.contains_str(format!("{used} = "))
    };
    match defined_on(text).find(|&(used, is_method)| is_method && is_other_class(used)) {
        Some((used, _)) if defined_on(text).all(|(used, _)| used != class) => {
            Err(Error::script(format_args!(
                "{}: its methods would go to the class '{used}'; this script's class is called \
                 '{class}': rename '{used}'",
                code.name()
            )))
        }
        _ => Ok(()),
    }
}

fn how_to_name(class: &str, used: &str) -> String {
    let call = format!("load it with load_class_as(\"{used}\", ...)");
    if words::is_identifier(class.as_bytes()) {
        format!("this script's class is called '{class}': rename '{used}', or {call}")
    } else {
        format!("'{class}' is no Lua name: rename the file, or {call}")
    }
}

/// Adds the class's name to the error of a script that uses another.
pub(super) fn explain_wrong_name(error: Error, class: &str, code: &[u8]) -> Error {
    match defined_on(code)
        .map(|(used, _)| used)
        .find(|&used| used != class && error.message().contains(&format!("'{used}'")))
    {
        Some(used) => with_hint(error, used, &how_to_name(class, used)),
        None => error,
    }
}

/// For a script that left its class empty: refuses it if its methods went elsewhere.
pub(super) fn check_empty(class: &str, code: &Code, environment: Table<'_>) -> Result<()> {
    if let Some((used, _)) = defined_on(code.text()).find(|&(_, is_method)| is_method) {
        let fix = match used == class {
            true => format!("end the script with 'return {used}', or drop its 'local'"),
            false => format!("{}, or end it with 'return {used}'", how_to_name(class, used)),
        };
        return Err(Error::script(format_args!("its methods are not on its class; {fix}")));
    }
    let mut globals = Vec::new();
    environment.for_each(|name, value| {
        if value.is_from_chunk(code.name())? {
            globals.extend(name.get::<String>());
        }
        Ok(())
    })?;
    match globals.iter().min() {
        Some(name) => Err(Error::script(format_args!(
            "its class has no methods; write 'function {class}:{name}' instead of 'function {name}'"
        ))),
        None => Ok(()),
    }
}
