//! What a runtime remembers of the host's globals.

use halua::prelude::*;

#[derive(LuaEntity)]
struct Rock;

/// The declarations, without the heading and the empty lines.
fn declared(rt: &Runtime) -> Vec<String> {
    let text = rt.definitions();
    crate::assert_parses(&text);
    text.lines().skip(2).filter(|line| !line.is_empty()).map(String::from).collect()
}

#[test]
fn the_last_write_to_a_global_decides_its_type() {
    let rt = Runtime::new().unwrap();
    rt.new_table("limit").unwrap();
    rt.set("limit.low", 1).unwrap();
    rt.set("limit", "none").unwrap();
    assert_eq!(declared(&rt), ["---@type string", "limit = nil"]);
    rt.set("limit", ()).unwrap();
    assert_eq!(declared(&rt), [""; 0]);
}

#[test]
fn failed_writes_elements_and_the_globals_of_scripts_are_left_out() {
    let rt = Runtime::new().unwrap();
    rt.exec("own = 1").unwrap();
    rt.set("missing.key", 1).unwrap_err();
    rt.class::<Rock>("broken", "error('no')").unwrap_err();
    rt.set("list", [1]).unwrap();
    rt.set("list.2", 2).unwrap();
    assert_eq!(declared(&rt), ["---@type integer[]", "list = nil"]);
}

#[test]
fn a_closure_joins_a_library_without_replacing_it() {
    let rt = Runtime::new().unwrap();
    rt.bind_fn("math.double", |x: f64| x * 2.0).unwrap();
    assert_eq!(
        declared(&rt),
        ["---@param arg1 number", "---@return number", "function math.double(arg1) end"]
    );
}

#[test]
fn the_hosts_own_function_replaces_a_built_in() {
    let rt = Runtime::new().unwrap();
    rt.bind_fn("spawn", || ()).unwrap();
    rt.class::<Rock>("rock", "").unwrap();
    let lines = declared(&rt);
    let spawns: Vec<_> = lines.iter().filter(|line| line.starts_with("function spawn")).collect();
    assert_eq!(spawns, ["function spawn() end"]);
    assert!(lines.iter().any(|line| line == "function despawn(entity) end"));
}
