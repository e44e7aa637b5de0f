//! Finalizers that bring objects back, fail, or re-enter halua. Luau gives scripts none.

#![cfg(not(feature = "luau"))]

use std::cell::Cell;
use std::collections::BTreeMap;

use halua::prelude::*;
use halua::{Class, Filled, FromLua, Result, Slot, ToLua, Value};

use super::stale::KEEP;
use super::{run, survives_in};
use crate::scene::{Chest, Token};

/// `on_collect(f)` gives a value whose finalizer is `f`.
const ON_COLLECT: &str = cfg_select! {
    finalizers => "function on_collect(f) return setmetatable({}, {__gc = f}) end",
    _ => "function on_collect(f)
            local proxy = newproxy(true)
            getmetatable(proxy).__gc = f
            return proxy
          end",
};

fn survives(test: impl Fn(&Runtime, &Class<Chest>)) {
    // Where tables have no finalizers, `newproxy` is the only way to one.
    let open =
        if cfg!(finalizers) { Runtime::new } else { || Runtime::builder().trusted().build() };
    survives_in(open, |rt, chests| {
        run(rt, ON_COLLECT);
        test(rt, chests);
    });
}

thread_local! {
    static COLLECT: Cell<Option<Callback>> = const { Cell::new(None) };
}

/// A number whose conversions run the pending finalizers, as any allocation there might.
#[derive(Clone)]
struct Pause(i64);

impl Pause {
    fn collect() -> Result<()> {
        COLLECT.take().map_or(Ok(()), |collect| collect.call(()))
    }
}

impl FromLua for Pause {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        Self::collect().and_then(|()| value.get().map(Self))
    }
}

impl ToLua for Pause {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        Self::collect().and_then(|()| slot.put(self.0))
    }
}

#[derive(LuaEntity, Clone)]
struct Shelf {
    rows: Vec<(Pause, Token)>,
}

/// Runs a script in which `meddle(f)` makes `f` a finalizer inside the next conversion of a `Pause`.
fn survives_meddling(script: &str) {
    #[lua_fn]
    fn arm(collect: Callback) {
        COLLECT.set(Some(collect));
    }
    #[lua_fn]
    fn gather(text: &str, rows: BTreeMap<i64, (Pause, Token)>) -> (String, usize) {
        (text.to_owned(), rows.len())
    }
    survives(|rt, _| {
        rt.bind::<(arm, gather)>().unwrap();
        let shelf =
            || Shelf { rows: vec![(Pause(1), Token::new("a")), (Pause(2), Token::new("b"))] };
        rt.set("entity", rt.class("rack", "").unwrap().spawn(shelf()).unwrap()).unwrap();
        run(
            rt,
            "function meddle(f)
               arm(function()
                 coroutine.wrap(function() on_collect(function() f() meddled = true end) end)()
                 collectgarbage() collectgarbage()
               end)
             end",
        );
        run(rt, script);
        assert!(rt.get::<bool>("meddled").unwrap());
    });
}

#[test]
fn all_that_a_finalizer_brings_back_of_a_collected_object_raises() {
    survives(|rt, _| {
        run(rt, KEEP);
        run(
            rt,
            "coroutine.wrap(function()
               local try
               local last = on_collect(function() revived = try end)
               try = keep(Chest.new())
             end)()
             collectgarbage() collectgarbage()
             revived('was collected')",
        );
    });
}

#[test]
fn an_iterator_that_a_finalizer_brings_back_raises() {
    survives(|rt, _| {
        run(
            rt,
            "coroutine.wrap(function()
               local step
               local last = on_collect(function() revived = step end)
               step = Chest.new():open()
             end)()
             collectgarbage() collectgarbage()
             fails('collected', revived)",
        );
    });
}

#[test]
fn a_finalizer_may_empty_the_table_that_is_being_read() {
    survives_meddling(
        "local rows = {{1, token('a')}, {2, token('b')}}
         meddle(function() rows[1], rows[2] = nil, nil end)
         local ok, text, count = pcall(gather, ('x'):rep(99), rows)
         -- Only some Luas can go on from a key that is gone.
         if ok then assert(text == ('x'):rep(99) and count == 1) end
         assert(ok or text:find('the table changed while it was being read'), text)",
    );
}

#[test]
fn a_finalizer_may_call_the_function_whose_arguments_are_being_read() {
    survives_meddling(
        "local inner
         meddle(function()
           fails('Token expected', gather, '', {{1, 2}})
           inner = gather('inner', {{1, token('i')}})
         end)
         local text, count = gather('outer', {{1, token('a')}, {2, token('b')}})
         assert(inner == 'inner' and text == 'outer' and count == 2)",
    );
}

#[test]
fn a_finalizer_cannot_change_the_list_that_is_being_copied() {
    survives_meddling(
        "local rows = entity.rows
         meddle(function()
           fails('borrowed', rows.remove, rows)
           fails('borrowed', despawn, entity)
         end)
         assert(rows:to_table()[2][2].label == ('b'):rep(20))",
    );
}

#[test]
fn a_finalizer_may_take_away_the_place_that_is_being_assigned() {
    survives_meddling(
        "local rows = entity.rows
         meddle(function() entity.rows:remove() entity.rows:remove() end)
         fails('out of', function() rows[2] = {3, token('c')} end)
         assert(#rows == 0)
         meddle(function() despawn(entity) end)
         fails('was despawned', rows.push, rows, {3, token('c')})",
    );
}

#[test]
fn a_finalizer_that_fails_inside_a_binding_skips_no_drop() {
    survives(|rt, _| {
        let outcome = rt.exec(
            "hold(function()
               collectgarbage('stop')
               coroutine.wrap(function() on_collect(function() ran = true error('late') end) end)()
               collectgarbage()
             end)",
        );
        assert!(rt.get::<bool>("ran").unwrap());
        // From 5.4 on, and in LuaJIT, the error is only a warning.
        if cfg!(any(feature = "lua51", feature = "lua52", feature = "lua53")) {
            super::assert_fails(outcome, "late");
        } else {
            outcome.unwrap();
        }
        run(rt, "collectgarbage('restart')");
    });
}

#[test]
fn finalizers_that_fail_in_any_allocation_of_a_result_skip_no_drop() {
    #[lua_fn]
    fn hoard(round: u32) -> Vec<(String, Vec<String>, Token)> {
        let name = |n| format!("{round}.{n}");
        (0..40).map(|n| (name(n), vec![name(n + 40), name(n + 80)], Token::new("t"))).collect()
    }
    survives(|rt, _| {
        rt.bind::<hoard>().unwrap();
        run(
            rt,
            "failed, whole = 0, 0
             local function fail() if armed then failed = failed + 1 error('late') end end
             local function attempt(round)
               armed = true
               local list = hoard(round)
               armed = false
               return list
             end
             for round = 1, 300 do
               if round % 3 == 0 then on_collect(fail) end
               local ok, list = pcall(attempt, round)
               armed = false
               if ok then
                 assert(list[40][2][2] == round .. '.119')
                 whole = whole + 1
               end
             end",
        );
        let (failed, whole): (u32, u32) = rt.eval("failed, whole").unwrap();
        assert!(failed > 0 && whole > 0, "{failed} finalizers failed, {whole} results were whole");
    });
}
