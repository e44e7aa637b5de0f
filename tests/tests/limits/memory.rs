//! The memory limit, on both sides.

use std::collections::HashMap;

use halua::ErrorKind;
use halua::prelude::*;
use halua_tests::heap;

#[global_allocator]
static HEAP: heap::Counting = heap::Counting;

#[derive(LuaEntity, Clone, Default)]
struct Store {
    name: String,
    numbers: Vec<f64>,
    texts: Vec<String>,
    lists: Vec<Vec<String>>,
    named: HashMap<String, bool>,
}

const LIMIT: usize = 2 << 20;

fn limited() -> Runtime {
    let rt = Runtime::builder().memory_limit(LIMIT).build().unwrap();
    rt.set("store", Store::default()).unwrap();
    rt.class::<Store>("stored", "").unwrap();
    rt.exec("big = ('x'):rep(50000)").unwrap();
    rt
}

#[test]
fn reaching_the_limit_is_an_error_and_the_next_call_works() {
    for script in [
        "local t = {} while true do t[#t + 1] = {} end",
        "local s = 'x' while true do s = s .. s end",
        "local _ = ('x'):rep(2^29)",
        "coroutine.wrap(function() local t = {} while true do t = {t} end end)()",
    ] {
        let rt = limited();
        let error = rt.exec(script).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory, "{script}: {error}");
        assert!(rt.lua().used_memory() <= LIMIT);
        assert_eq!(rt.eval::<usize>("#('y'):rep(100000)").unwrap(), 100_000, "{script}");
    }
}

#[test]
fn a_script_cannot_grow_rusts_data_past_the_limit_in_one_call() {
    for step in [
        "store.numbers:push(i)",
        "store.texts[i] = big",
        "store.texts:push('') store.texts[i] = big",
        "store.named[big .. i] = true",
        "store.name = big kept[i] = store:clone()",
        "store.name = big spawn(stored, store)",
        "kept[i] = store.texts store.texts = {big}",
        "store.lists:push({big}) local _ = store.lists[1] kept[i] = store.lists:remove(1)",
    ] {
        let rt = limited();
        let error = rt.exec(format!("local kept = {{}} for i = 1, 1e6 do {step} end")).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Memory, "{step}: {error}");
        assert!(
            error.to_string().contains("may add only so much to Rust's data"),
            "{step}: {error}"
        );
        rt.exec("store.texts:push(big)").unwrap();
    }
}

#[test]
fn what_a_script_replaces_removes_or_lets_go_of_does_not_count() {
    for step in [
        "store.name = big",
        "store.texts:push(big) store.texts[1] = nil",
        "store.named[big] = true store.named[big] = nil",
        "local _ = store.texts store.texts = {big}",
        "store.name = big store:clone()",
        "store.name = big despawn(spawn(stored, store))",
    ] {
        limited().exec(format!("for i = 1, 300 do {step} end")).expect(step);
    }
}

#[test]
fn the_hosts_own_data_does_not_count() {
    let rt = limited();
    rt.set("store", Store { name: "x".repeat(2 * LIMIT), ..Store::default() }).unwrap();
    rt.exec("store.texts:push(big)").unwrap();
}

#[test]
fn a_limit_that_leaves_no_room_is_refused() {
    for limit in [0, 1000] {
        let error = Runtime::builder().memory_limit(limit).build().unwrap_err();
        assert!(error.to_string().starts_with(&format!("the memory limit is {limit} bytes, but")));
    }
}

#[test]
fn rusts_memory_stays_near_the_limit_however_a_script_hides_it() {
    let held = |run: &dyn Fn(&Runtime)| {
        let rt = limited();
        let before = heap::bytes();
        run(&rt);
        (heap::bytes() - before) as usize
    };
    let emptied = "for n = 1, 300 do
                     store.lists:push(blanks)
                     for i = #blanks, 1, -1 do store.lists[n][i] = nil end
                   end";
    let in_capacity = held(&|rt| {
        rt.exec("blanks = {} for i = 1, 1000 do blanks[i] = '' end").unwrap();
        rt.exec(emptied).unwrap();
    });
    let in_garbage = held(&|rt| {
        rt.exec("store.name = big").unwrap();
        (0..600).for_each(|_| rt.exec("store:clone()").unwrap());
    });
    let in_names = held(&|rt| {
        rt.class::<Store>(
            "asker",
            "for i = 1, 300 do pcall(require, big .. i) collectgarbage() end return {}",
        )
        .unwrap();
    });
    for held in [in_capacity, in_garbage, in_names] {
        assert!(held < 2 * LIMIT, "{in_capacity}, {in_garbage} and {in_names} bytes");
    }
}

#[test]
fn old_values_that_only_their_views_held_do_not_count() {
    #[derive(LuaData, Clone, Default)]
    struct Note {
        text: String,
    }
    #[derive(LuaEntity, Default)]
    struct Board {
        note: Note,
    }
    let rt = Runtime::builder().memory_limit(8 << 20).build().unwrap();
    let script = "function board:churn() local big = ('x'):rep(2^20) \
                  for _ = 1, 100 do local old = self.note; self.note = { text = big } end end";
    let board = rt.class::<Board>("board", script).unwrap().spawn(Board::default()).unwrap();
    board.call::<()>("churn", ()).unwrap();
    assert_eq!(board.borrow().unwrap().note.text.len(), 1 << 20);
}

#[test]
fn long_results_that_are_garbage_do_not_pile_up() {
    let rt = Runtime::new().unwrap();
    let before = heap::bytes();
    rt.bind_fn("text", || "x".repeat(1 << 20)).unwrap();
    rt.bind_fn("held", move || heap::bytes() - before).unwrap();
    let script = "local most, recent = 0, {}
                  for n = 1, 200 do recent[n % 4] = text() most = math.max(most, held()) end
                  return most";
    assert!(rt.eval::<isize>(script).unwrap() < 40 << 20);
    if cfg!(any(feature = "lua54", feature = "lua55")) {
        rt.exec("collectgarbage('generational')").unwrap();
        assert!(rt.eval::<isize>(script).unwrap() < 60 << 20);
    }
}

#[test]
fn long_results_count_against_the_limit() {
    let rt = Runtime::builder().memory_limit(4 << 20).build().unwrap();
    rt.bind_fn("text", |n: u8| n.to_string().repeat(1 << 20)).unwrap();
    let error = rt.exec("local kept = {} for n = 1, 9 do kept[n] = text(n) end").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Memory);
}
