//! What the topics share.

use halua::{Bind, FromLua, Runtime, ToLua};

/// What the parser says before a token that starts no expression.
pub const UNEXPECTED: &str = cfg_select! {
    feature = "luau" => "Expected identifier when parsing expression, got",
    _ => "unexpected symbol near",
};

pub fn runtime() -> Runtime {
    Runtime::new().unwrap()
}

pub fn bound<T: Bind>() -> Runtime {
    let rt = runtime();
    rt.bind::<T>().unwrap();
    rt
}

/// The value of a Lua expression, as a `T`.
#[track_caller]
pub fn read<T: FromLua>(expression: &str) -> T {
    with_v(expression).get("v").unwrap()
}

/// Why the value of a Lua expression, called `v`, is no `T`.
#[track_caller]
pub fn refusal<T: FromLua>(expression: &str) -> String {
    let error = with_v(expression).get::<T>("v").err().expect("the value was accepted");
    between(&error.to_string(), "cannot get 'v' (", ")")
}

/// Checks that a Lua condition holds for `value`, called `v`.
#[track_caller]
pub fn arrives(value: impl ToLua, condition: &str) {
    let rt = runtime();
    rt.set("v", value).unwrap();
    assert!(rt.eval::<bool>(condition).unwrap(), "{condition}");
}

/// Why Lua cannot be given `value`.
#[track_caller]
pub fn unsendable(value: impl ToLua) -> String {
    between(&runtime().set("v", value).unwrap_err().to_string(), "cannot set 'v' (", ")")
}

/// The error that one line of Lua raises, after its place.
#[track_caller]
pub fn failure(rt: &Runtime, line: &str) -> String {
    between(&rt.exec(line).unwrap_err().to_string(), "exec:1: ", "")
}

#[track_caller]
fn with_v(expression: &str) -> Runtime {
    let rt = runtime();
    rt.exec(format!("v = {expression}")).unwrap();
    rt
}

#[track_caller]
fn between(message: &str, start: &str, end: &str) -> String {
    let Some(inner) = message.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else {
        panic!("expected `{start}...{end}`, got `{message}`")
    };
    inner.to_owned()
}
