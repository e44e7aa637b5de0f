//! Every value is dropped exactly once, and no script reaches one that is gone or forged.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use halua::prelude::*;

use crate::support::*;

thread_local! {
    /// The next serial number, and those in use.
    static LIVE: RefCell<(u64, BTreeSet<u64>)> = RefCell::default();
    static DROPPED_TWICE: RefCell<Vec<u64>> = RefCell::default();
}

fn live() -> usize {
    assert_eq!(DROPPED_TWICE.take(), []);
    LIVE.with_borrow(|(_, live)| live.len())
}

#[derive(LuaEntity)]
#[lua(opaque)]
struct Token(u64);

#[lua_methods]
impl Token {
    fn new() -> Self {
        LIVE.with_borrow_mut(|(next, live)| {
            *next += 1;
            live.insert(*next);
            Self(*next)
        })
    }

    fn is_live(&self) -> bool {
        LIVE.with_borrow(|(_, live)| live.contains(&self.0))
    }

    fn spend(self) {}

    fn during(&self, callback: Callback) -> halua::Result<bool> {
        callback.call::<()>(()).map(|()| self.is_live())
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if !LIVE.with_borrow_mut(|(_, live)| live.remove(&self.0)) {
            DROPPED_TWICE.with_borrow_mut(|twice| twice.push(self.0));
        }
    }
}

#[derive(LuaEntity, Clone)]
struct Purse {
    one: Token,
    list: Vec<Token>,
    map: BTreeMap<String, Token>,
    maybe: Option<Box<Token>>,
    on_use: Option<Callback>,
    count: i64,
}

#[lua_methods]
impl Purse {
    fn new() -> Self {
        let (list, map) = Default::default();
        Self { one: Token::new(), list, map, maybe: None, on_use: None, count: 0 }
    }
}

fn counting_runtime() -> Runtime {
    let rt = runtime();
    rt.bind::<(Token, Purse)>().unwrap();
    rt
}

const CHURN: &str = "function churn()
    local purse, token = Purse.new(), Token.new()
    local old = purse.one
    purse.one, purse.maybe, purse.list = token, token, {token, token, token}
    purse.map.a, purse.map.b = token, purse.list[2]
    local kept = {purse.map.a, purse.maybe, purse.list[1], purse.list[3]}
    purse.list:insert(1, old)
    purse.list:remove(2):spend()
    purse.map:remove('a')
    purse.maybe = nil
    local remove = table_takes_views and table.remove or purse.list.remove
    remove(purse.list, 1)
    pcall(function() purse.list = {token, token, 5} end)
    pcall(function() purse.list[9] = token end)
    token:spend()
    return purse:clone().list:to_table()
  end";

#[test]
fn the_collector_drops_each_value_once() {
    let rt = counting_runtime();
    run(&rt, CHURN);
    run(&rt, "kept = churn(); collectgarbage(); collectgarbage()");
    assert_eq!(live(), 2);
    drop(rt);
    assert_eq!(live(), 0);
}

#[test]
fn a_table_that_fails_half_way_drops_what_it_had_converted() {
    let rt = counting_runtime();
    let table = "{one = Token.new(), list = {Token.new()}, map = {}, count = 'many'}";
    assert!(rt.eval::<Purse>(table).is_err());
    run(&rt, "collectgarbage()");
    assert_eq!(live(), 0);
}

#[test]
fn a_value_whose_callback_refers_back_to_it_drops_with_the_runtime() {
    let rt = counting_runtime();
    run(
        &rt,
        "function tie(purse) purse.on_use = function() return purse end end; tie(Purse.new())",
    );
    let entity = rt.class::<Purse>("purse", "").unwrap().spawn(Purse::new()).unwrap();
    rt.call::<()>("tie", &entity).unwrap();
    assert_eq!(live(), 2);
    drop(rt);
    assert_eq!(live(), 0);
    assert!(entity.borrow().is_err());
}

#[test]
fn running_out_of_memory_at_any_point_leaks_nothing() {
    let mut outcomes = BTreeSet::new();
    for spare in (0..40_000).step_by(101) {
        let rt = counting_runtime();
        run(&rt, CHURN);
        rt.lua().gc_collect().unwrap();
        rt.lua().set_memory_limit(rt.lua().used_memory() + spare).unwrap();
        outcomes.insert(rt.call::<()>("churn", ()).is_ok());
        rt.lua().set_memory_limit(0).unwrap();
        run(&rt, "assert(#churn() == 2); collectgarbage(); collectgarbage()");
        assert_eq!(live(), 0, "with {spare} bytes to spare");
        // LuaJIT miscounts a closure that it could not finish, and its debug build aborts on closing.
        #[cfg(feature = "luajit")]
        std::mem::forget(rt);
    }
    assert_eq!(outcomes, [false, true].into());
}

#[test]
fn an_assignment_that_runs_out_of_memory_happens_wholly_or_not_at_all() {
    let mut outcomes = BTreeSet::new();
    for spare in (0..4000).step_by(24).chain([1 << 20]) {
        let rt = runtime();
        run(&rt, "e = Hero.new(); old = e.position; function assign() e.position = Vec3.UP end");
        run(&rt, "kept = {}; function hoard() while true do kept = { kept } end end");
        rt.lua().gc_collect().unwrap();
        // Luau has room in its pages that the limit does not count.
        rt.lua().set_memory_limit(rt.lua().used_memory() + 2000).unwrap();
        rt.call::<()>("hoard", ()).unwrap_err();
        rt.lua().set_memory_limit(rt.lua().used_memory() + spare).unwrap();
        let is_done = rt.call::<()>("assign", ()).is_ok();
        rt.lua().set_memory_limit(0).unwrap();
        let seen: (f64, f64, bool) =
            rt.eval("old.x, e.position.x, rawequal(old, e.position)").unwrap();
        assert_eq!(seen, if is_done { (1.0, 0.0, false) } else { (1.0, 1.0, true) });
        outcomes.insert(is_done);
    }
    assert_eq!(outcomes, [false, true].into());
}

#[cfg(finalizers)]
#[test]
fn an_object_that_a_finalizer_brings_back_raises_once_collected() {
    let rt = counting_runtime();
    run(
        &rt,
        "do
           local holder = setmetatable({}, {__gc = function(holder) back = holder end})
           holder.purse = Purse.new()
           holder.view = holder.purse.one
         end
         collectgarbage(); collectgarbage()
         fails('cannot read Purse.count (the Purse was collected)', function() return back.purse.count end)
         fails_with('the Purse was collected', Token.is_live, back.view)",
    );
    assert_eq!(live(), 0);
}

#[cfg(finalizers)]
#[test]
fn an_object_is_not_finalized_while_a_call_borrows_it() {
    let rt = counting_runtime();
    run(
        &rt,
        "collectgarbage('stop')
         do
           local token = Token.new()
           for _ = 1, 1000 do setmetatable({}, {__gc = function() end}) end
           setmetatable({}, {__gc = function() back = token end})
         end
         repeat collectgarbage('step') until back
         assert(back:during(collectgarbage) and back:is_live())
         back = nil
         collectgarbage(); collectgarbage()",
    );
    assert_eq!(live(), 0);
}

#[cfg(finalizers)]
#[test]
fn finalizers_may_change_an_object_in_the_middle_of_an_access() {
    let rt = counting_runtime();
    run(
        &rt,
        "local purse, token, runs = Purse.new(), Token.new(), 0
         local function meddle()
           setmetatable({}, {__gc = function()
             runs = runs + 1
             if not done then meddle() end
             purse.list, purse.one, purse.map.a = {token, token, token}, token, token
           end})
         end
         meddle()
         if _VERSION < 'Lua 5.4' then collectgarbage('setpause', 100) else collectgarbage('generational', 1) end
         for _ = 1, 3000 do
           local one, entry = purse.one, purse.map.a
           purse.one, purse.map.a = one, token
           pcall(function() purse.list:insert(1, purse.list[1]); purse.list:remove(2) end)
           assert(one:is_live() and purse.one:is_live() and (not entry or entry:is_live()))
         end
         done = true
         assert(runs > 10)",
    );
    drop(rt);
    assert_eq!(live(), 0);
}

#[cfg(finalizers)]
#[test]
fn views_stay_true_when_a_finalizer_assigns_during_a_removal() {
    run(
        &runtime(),
        "local list, runs = Hero.new().inventory, 0
         local function meddle()
           setmetatable({}, {__gc = function()
             if done then return end
             runs = runs + 1
             meddle()
             list[#list] = Item.new('new', runs)
           end})
         end
         meddle()
         if _VERSION < 'Lua 5.4' then collectgarbage('setpause', 100) else collectgarbage('generational', 1) end
         for _ = 1, 3000 do
           local first, last = list[1], list[#list]
           list:remove(1)
           collectgarbage('stop')
           assert(list[#list] == list:to_table()[#list])
           list:push(first)
           collectgarbage('restart')
         end
         done = true
         assert(runs > 10)",
    );
}

#[cfg(finalizers)]
#[test]
fn a_finalizer_that_runs_as_the_state_closes_leaks_nothing() {
    let rt = counting_runtime();
    run(&rt, "last = setmetatable({}, {__gc = function() made = Token.new() end})");
    drop(rt);
    assert_eq!(live(), 0);
}

#[test]
fn nothing_else_passes_for_an_object() {
    let rt = runtime();
    let foreign = rt.lua().create_any_userdata([0_u8; 64]).unwrap();
    rt.lua().globals().set("foreign", foreign).unwrap();
    run(
        &rt,
        "local e = Hero.new()
         assert(getmetatable(e) == 'Hero' and getmetatable(e.scores) == 'list')
         for _, forged in ipairs {
           foreign, e.position, e.scores, e.tags, 'Hero', {e},
           setmetatable({}, {e}), setmetatable({}, {__index = e, __name = 'Hero'}),
         } do fails_with('Hero expected', e.heal, forged, 1) end
         local step = e.scores:iter()
         for _, forged in ipairs {foreign, e, e.tags, {}} do
           fails_with('list or map expected', e.scores.push, forged, 1)
           fails_with('list or map expected', step, forged, 0)
         end
         assert(e.health == 10)",
    );
}
