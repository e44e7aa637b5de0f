//! Mistakes that people make in class scripts, and what to tell them.

use bstr::ByteSlice;

use super::world::{ClassData, World};
use crate::error::{Error, Result, words};
use crate::stack::{Kind, Stack, Table};

/// The functions of a class whose first parameter is not `self`.
pub(super) fn dotted_functions(class: Table<'_>) -> Result<Vec<(String, u8, String)>> {
    let mut dotted = Vec::new();
    class.for_each(|name, function| {
        if let (Ok(name), Some((count, first))) = (name.get(), function.parameters()?)
            && !matches!(first.as_str(), "self" | "this" | "_")
        {
            dotted.push((name, count, first));
        }
        Ok(())
    })?;
    Ok(dotted)
}

/// Refuses to call `function cube.tick(dt)` with `args` arguments, where the entity would land in
/// `dt`. A function that has a parameter to spare for the entity is called whatever it names it.
#[inline]
pub(super) fn check_colon(
    stack: Stack<'_>,
    class: &ClassData,
    method: &str,
    args: i32,
) -> Result<()> {
    #[inline(never)]
    fn check(stack: Stack<'_>, class: &ClassData, method: &str, args: i32) -> Result<()> {
        let _scope = stack.scope();
        let key = stack.push(method)?;
        // The nearest class that has the method decides.
        let verdict = class.inherited(World::of(stack)?, |owner, definition| {
            let found = definition.dotted.iter().find(|(name, ..)| name == method);
            let defines = definition.table.push_table(stack).and_then(|table| table.get(key));
            let name = &owner.name;
            defines.is_ok_and(|own| !own.is_nil()).then(|| match found {
                Some((_, count, first)) if i32::from(*count) <= args => {
                    Err(Error::script(format_args!(
                        "{name}.{method} would get the entity as '{first}'; write \
                     'function {name}:{method}' with a colon"
                    )))
                }
                _ => Ok(()),
            })
        });
        verdict.unwrap_or(Ok(()))
    }
    let is_plain = class.definition.borrow().as_ref().is_none_or(|definition| {
        definition.parent.is_none() && definition.dotted.iter().all(|(name, ..)| name != method)
    });
    if is_plain || args == 0 { Ok(()) } else { check(stack, class, method, args) }
}

/// Adds the likely cause to Lua's complaint about a global called `self`.
#[cold]
pub(super) fn explain_missing_self(error: Error) -> Error {
    with_hint(error, "(global 'self')", "a method that uses self is defined with a colon")
}

fn with_hint(error: Error, symptom: &str, hint: &str) -> Error {
    if !error.message().ends_with(symptom) {
        return error;
    }
    error.reworded(|message| format!("{message}; {hint}")).placed(String::new)
}

/// The first table that the script defines a function on: `Cube` in `function Cube:tick`.
fn defined_on(code: &[u8], separators: &[u8]) -> Option<String> {
    code.lines().find_map(|line| {
        let rest = line.trim_ascii_start().strip_prefix(b"function ")?.trim_ascii_start();
        let name = &rest[..rest.find_byteset(separators)?];
        words::is_identifier(name).then(|| name.to_str_lossy().into_owned())
    })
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
    match defined_on(code, b":.").filter(|used| used != class) {
        Some(used) => with_hint(error, &format!("(global '{used}')"), &how_to_name(class, &used)),
        None => error,
    }
}

/// For a script that left its class empty: refuses it if its methods went elsewhere.
pub(super) fn check_empty(class: &str, code: &[u8], environment: Table<'_>) -> Result<()> {
    if let Some(used) = defined_on(code, b":") {
        let fix = match used == class {
            true => format!("end the script with 'return {used}', or drop its 'local'"),
            false => format!("{}, or end it with 'return {used}'", how_to_name(class, &used)),
        };
        return Err(Error::script(format_args!("its methods are not on its class; {fix}")));
    }
    let mut globals = Vec::new();
    environment.for_each(|name, value| {
        if value.kind() == Kind::Function {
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
