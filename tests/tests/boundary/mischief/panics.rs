//! Panics in the trait implementations that halua calls on a script's behalf.

use std::cell::Cell;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use halua::prelude::*;
use halua::{ErrorKind, Filled, FromLua, Result, Slot, ToLua, Value};

use super::{run, survives};
use crate::scene::Token;

thread_local! {
    static FUSE: Cell<Option<String>> = const { Cell::new(None) };
}

/// Has the next call of the named trait's method panic.
#[lua_fn]
fn light(name: String) {
    FUSE.set(Some(name));
}

#[lua_fn]
fn has_blown() -> bool {
    let fuse = FUSE.take();
    FUSE.set(fuse.clone());
    fuse.is_none()
}

fn blow_if_lit(name: &str) {
    match FUSE.take() {
        // Unlike `panic!`, this skips the hook, whose backtraces are slow.
        Some(lit) if lit == name => std::panic::resume_unwind(Box::new(lit)),
        other => FUSE.set(other),
    }
}

#[derive(LuaEntity)]
struct Bomb {
    token: Token,
}

#[lua_fn]
fn bomb() -> Bomb {
    Bomb { token: Token::new("b") }
}

impl Drop for Bomb {
    fn drop(&mut self) {
        blow_if_lit("Drop");
    }
}

impl Clone for Bomb {
    fn clone(&self) -> Self {
        blow_if_lit("Clone");
        bomb()
    }
}

impl PartialEq for Bomb {
    fn eq(&self, _: &Self) -> bool {
        blow_if_lit("PartialEq");
        true
    }
}

impl fmt::Display for Bomb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        blow_if_lit("Display");
        f.write_str("a bomb")
    }
}

#[derive(LuaEntity, Clone, Copy, Eq)]
#[lua(id)]
struct Tag(u8);

impl PartialEq for Tag {
    fn eq(&self, other: &Self) -> bool {
        blow_if_lit("PartialEq");
        self.0 == other.0
    }
}

impl Hash for Tag {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        blow_if_lit("Hash");
        self.0.hash(hasher);
    }
}

#[lua_fn]
fn tag(number: u8) -> Tag {
    Tag(number)
}

#[derive(LuaEntity, Clone)]
struct Depot {
    one: Bomb,
    spare: Option<Bomb>,
    list: Vec<Bomb>,
    tagged: HashMap<Tag, Bomb>,
}

#[lua_fn]
fn depot() -> Depot {
    let tagged = HashMap::from([(Tag(1), bomb())]);
    Depot { one: bomb(), spare: Some(bomb()), list: vec![bomb(), bomb()], tagged }
}

#[lua_fn]
fn misfire() -> Result<(), Bomb> {
    Err(bomb())
}

/// Runs a script in which `blows(name, f)` expects `f` to raise the panic of that trait.
fn survives_panics(script: &str) {
    survives(|rt, _| {
        rt.bind::<(light, has_blown, bomb, tag, depot, misfire)>().unwrap();
        rt.class::<Depot>("store", "").unwrap();
        run(rt, "function blows(name, f) light(name) fails('Rust panicked: ' .. name, f) end");
        run(rt, script);
        assert!(has_blown());
    });
}

#[test]
fn a_panic_in_clone_changes_nothing() {
    survives_panics(
        "local d, b = depot(), bomb()
         local one = d.one
         blows('Clone', function() return d:clone() end)
         blows('Clone', function() d.one = b end)
         blows('Clone', function() d.list = {b, b, b} end)
         blows('Clone', function() d.list:insert(1, b) end)
         blows('Clone', function() return d.tagged:to_table() end)
         blows('Clone', function() spawn(store, d) end)
         assert(rawequal(one, d.one) and #d.list == 2)
         d.one = b",
    );
}

#[test]
fn a_panic_in_display_is_an_error() {
    survives_panics(
        "local d = depot()
         blows('Display', function() return tostring(d.one) end)
         blows('Display', function() return tostring(d) end)
         blows('Display', misfire)
         d.one = bomb()
         assert(tostring(d.one) == 'a bomb')",
    );
}

#[test]
fn a_panic_in_eq_or_hash_leaves_ids_and_maps_whole() {
    survives_panics(
        "local d, first, b = depot(), tag(1), bomb()
         blows('PartialEq', function() return d.one == b end)
         for _, name in ipairs {'Hash', 'PartialEq'} do
           blows(name, function() return tag(1) end)
           blows(name, function() return d.tagged[first] end)
           blows(name, function() d.tagged[first] = b end)
           blows(name, function() d.tagged:remove(first) end)
         end
         assert(rawequal(tag(1), first) and #d.tagged == 1)
         d.tagged[first] = nil
         assert(#d.tagged == 0)",
    );
}

#[test]
fn a_panic_in_the_drop_of_a_replaced_value_is_an_error_after_the_change() {
    survives_panics(
        "local d, source, b, first = depot(), depot(), bomb(), tag(1)
         local entity = spawn(store, source)
         blows('Drop', function() d.one = b end)
         blows('Drop', function() d.spare = nil end)
         blows('Drop', function() d.list[1] = b end)
         blows('Drop', function() source.list = {b} end)
         blows('Drop', function() d.tagged[first] = nil end)
         blows('Drop', function() despawn(entity) end)
         assert(#d.one.token.label == 20 and d.spare == nil and #d.list == 2 and #d.tagged == 0)
         assert(#source.list == 1 and not is_alive(entity))",
    );
}

#[test]
fn a_panic_in_drop_does_not_stop_the_collector() {
    survives_panics(
        "local ok, why = pcall(function()
           coroutine.wrap(function() local all = {bomb(), depot(), bomb()} light('Drop') end)()
           collectgarbage() collectgarbage()
         end)
         -- Up to 5.3, a finalizer's error reaches the script.
         assert(ok or why:find('Rust panicked: Drop'), why)
         collectgarbage()",
    );
}

#[test]
fn a_panic_in_drop_does_not_stop_the_runtime_from_closing() {
    super::in_each_mode(|mode| {
        let rt = Runtime::new().unwrap();
        run(&rt, mode);
        rt.set("kept", vec![bomb(), bomb()]).unwrap();
        rt.class("store", "").unwrap().spawn(depot()).unwrap();
        light("Drop".into());
        drop(rt);
        assert!(has_blown());
    });
}

#[test]
fn a_panic_in_a_conversion_or_an_iterator_is_an_error() {
    struct Shaky;
    impl FromLua for Shaky {
        fn from_lua(_: Value<'_>) -> Result<Self> {
            blow_if_lit("FromLua");
            Ok(Self)
        }
    }
    impl ToLua for Shaky {
        fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
            blow_if_lit("ToLua");
            slot.put(true)
        }
    }
    #[lua_fn]
    fn each(rows: Vec<Vec<(Token, Shaky)>>) -> impl Iterator<Item = Vec<(Token, Shaky)>> {
        rows.into_iter().inspect(|_| blow_if_lit("Iterator"))
    }
    survives(|rt, _| {
        rt.bind::<each>().unwrap();
        run(
            rt,
            "function walk() for row in each {{{token('t'), true}}} do seen = row[1][2] end end",
        );
        for name in ["FromLua", "ToLua", "Iterator"] {
            light(name.into());
            let error = rt.call::<()>("walk", ()).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Panic, "{error}");
            assert!(error.to_string().contains(name), "{error}");
        }
        run(rt, "assert(not seen) walk() assert(seen)");
    });
}
