//! What no binding can avoid, for the rows that are mostly that: Lua's own calls and allocations,
//! and the Rust work that the row's signature calls for.
//!
//! Nothing is checked, and most values never cross, so the outcomes are wrong and `assert` is off.
//! mlua's time over this one is a ceiling for the row's ratio.

use std::cell::Cell;
use std::collections::HashMap;
use std::ffi::{CStr, c_int};
use std::hint::black_box;
use std::sync::LazyLock;

use mlua::Result;
use mlua::ffi::*;

use crate::rows::{Row, Suite};
use crate::with_c::{c_functions, text};
use crate::work::{self, Binding};
use crate::{calls, objects};

const PRELUDE: &str = r#"
    function assert() end
    local function loop(step) return function() return step, 1, 1 end end
    count_to, wide = loop(next_item), {}
    squad = { scores = { iter = loop(next_element) }, stock = { iter = loop(next_entry) } }
"#;

static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| calls::work::names(10_000));
static STOCK: LazyLock<(HashMap<String, i64>, Vec<String>)> =
    LazyLock::new(|| (objects::stock(), objects::stock().into_keys().collect()));

/// The number of this step in a loop of 100, from 0.
#[inline(always)]
fn step() -> Option<usize> {
    thread_local!(static STEP: Cell<usize> = const { Cell::new(0) });
    let step = STEP.get();
    STEP.set(if step < 100 { step + 1 } else { 0 });
    (step < 100).then_some(step)
}

c_functions! {
    fn push(l, text: &str) -> c_int {
        lua_pushlstring(l, text.as_ptr().cast(), text.len());
        1
    }

    fn rule(l) -> c_int {
        push(l, &"-".repeat(black_box(4096)))
    }

    fn greet(l) -> c_int {
        push(l, &work::greet(str::from_utf8_unchecked(text(l, 1))))
    }

    fn squares(l) -> c_int {
        lua_createtable(l, 0, black_box(work::squares(black_box(10))).len() as c_int);
        1
    }

    fn names(l) -> c_int {
        let names = calls::work::names(10_000);
        lua_createtable(l, names.len() as c_int, 0);
        for (n, name) in (1..).zip(&names) {
            push(l, name);
            lua_rawseti(l, -2, n);
        }
        1
    }

    fn next_entry(l) -> c_int {
        let Some(key) = step().map(|n| &STOCK.1[n]) else { return 0 };
        push(l, key);
        lua_pushinteger(l, STOCK.0[key]);
        2
    }

    fn apply(l) -> c_int {
        lua_pcall(l, 1, 1, 0);
        1
    }

    fn call_often(l) -> c_int {
        for _ in 0..lua_tointeger(l, 2) {
            lua_pushvalue(l, 1);
            lua_pushinteger(l, 1);
            lua_pcall(l, 1, 0, 0);
        }
        0
    }
}

/// These give back the arguments that they got.
extern "C-unwind" fn advance(_: *mut lua_State) -> c_int {
    1
}

extern "C-unwind" fn next_of<const VALUES: c_int>(_: *mut lua_State) -> c_int {
    step().map_or(0, |_| VALUES)
}

extern "C-unwind" fn total_length(_: *mut lua_State) -> c_int {
    black_box(calls::work::total_length(&black_box(NAMES.clone())));
    1
}

pub fn bind(row: &Row) -> Result<Binding> {
    let lua = crate::new_state();
    let functions: [(&CStr, lua_CFunction); 11] = [
        (c"rule", rule),
        (c"greet", greet),
        (c"squares", squares),
        (c"names", names),
        (c"total_length", total_length),
        (c"advance", advance),
        (c"apply", apply),
        (c"call_often", call_often),
        (c"next_item", next_of::<1>),
        (c"next_element", next_of::<2>),
        (c"next_entry", next_entry),
    ];
    // SAFETY: the closure holds nothing to drop, and pushes one value at a time.
    unsafe {
        lua.exec_raw::<()>((), |l| {
            functions.iter().for_each(|&(name, function)| lua_register(l, name.as_ptr(), function));
        })?;
    }
    lua.load(PRELUDE).exec()?;
    let mut binding = Binding::load(
        &lua,
        match row.suite {
            Suite::Calls => calls::WORKLOADS,
            Suite::Objects => objects::WORKLOADS,
            _ => work::WORKLOADS,
        },
    )?;
    let call_often = lua.load("call_often(increment, ...)").into_function()?;
    binding.drive("call", move |n| call_often.call::<()>(n).unwrap());
    Ok(binding)
}
