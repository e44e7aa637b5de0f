//! Checks, once in a process, that direct slots agree with the C API.

use std::ffi::c_int;
use std::sync::OnceLock;

use mlua::ffi::{self, lua_State};

use super::{Scalar, Via, api, links, prim, version};
use crate::error::{Error, Result};

/// One value of each shape that the primitives tell apart.
const SAMPLES: &str = r#"
    local check, userdata = ...
    local shrunk = {1, 2, 3, 4, 5, 6, 7, 8}
    shrunk[8], shrunk[7] = nil, nil
    local _ = #shrunk
    shrunk[8] = 8
    local object, old = setmetatable({}, {__index = check}), {false}
    if _VERSION >= "Lua 5.4" then collectgarbage("generational") end
    return check(nil, true, false, -7, 1234, 2.5, "key", ("long"):rep(20), check, userdata,
        {1, 2.5, "key", nil, 5, key = 1, other = 2}, shrunk, setmetatable({}, {userdata}), old)
        and object.field == true and not pcall(function() object:method() end)
"#;

pub(super) fn check() -> Result<()> {
    static AGREES: OnceLock<bool> = OnceLock::new();
    if *AGREES.get_or_init(|| run().unwrap_or(false)) {
        return Ok(());
    }
    Err(Error::new(
        "this build of Lua is not laid out as halua's direct slots expect; \
         turn on halua's `c-api` feature",
    ))
}

fn run() -> mlua::Result<bool> {
    let lua = mlua::Lua::new();
    // SAFETY: the closure holds nothing to drop, and leaves a closure and a marked userdata.
    let (check, userdata): (mlua::Function, mlua::Value) = unsafe {
        lua.exec_raw((), |state| {
            ffi::lua_pushlightuserdata(state, state.cast());
            ffi::lua_pushcclosure(state, compare, 1);
            links::create(state, 8, 2, links::Ending::Plain);
            ffi::lua_createtable(state, 1, 0);
            ffi::lua_pushlightuserdata(state, (&raw const api::MARK).cast_mut().cast());
            ffi::lua_rawseti(state, -2, 1);
            ffi::lua_setmetatable(state, -2);
        })?
    };
    lua.load(SAMPLES).call((check, userdata))
}

/// Returns whether both paths see the same in every argument. As an `__index`, it answers a field
/// access with whether it was seen as one, and a method call with something callable if it was not.
unsafe extern "C-unwind" fn compare(state: *mut lua_State) -> c_int {
    // SAFETY: Lua calls this with a valid state, and room for `LUA_MINSTACK` values.
    unsafe {
        let top = api::top(state);
        if top == 2 {
            match (prim::indexing_for_call(state), api::bytes(state, 2) == Some(b"field")) {
                (Some(true), _) | (None, false) => api::push_nil(state),
                (_, true) => api::push_scalar(state, Scalar::Boolean(true)),
                (_, false) => ffi::lua_pushcfunction(state, nothing),
            }
            return 1;
        }
        let agrees = prim::top(state) == top
            && prim::has_room(state, top, ffi::LUA_MINSTACK)
            && !prim::has_room(state, top, ffi::LUA_MINSTACK + 1)
            && prim::upvalue(state, 1) == api::upvalue(state, 1)
            && prim::allocator(state) == api::allocator(state)
            && (1..=top + 1).all(|index| same_value(state, index))
            && (1..=top).all(|index| same_table(state, index, top))
            && writes_are_seen(state, top)
            && (!version::FINALIZERS_RAISE || collector_is_held(state));
        api::push_scalar(state, Scalar::Boolean(agrees));
    }
    1
}

extern "C-unwind" fn nothing(_: *mut lua_State) -> c_int {
    0
}

unsafe fn same_value(state: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the state is valid, and each primitive accepts any value.
    unsafe {
        prim::type_of(state, index) == api::type_of(state, index)
            && prim::integer(state, index) == api::integer(state, index)
            && prim::scalar(state, index) == api::scalar(state, index)
            && prim::bytes(state, index) == api::bytes(state, index)
            && [Via::Itself, Via::Handle].into_iter().all(|via| {
                prim::marked(state, index, via, None) == api::marked(state, index, via, None)
            })
    }
}

/// Checks that the C API finds what is written in place, and that the collector's colour is seen:
/// where Lua has generations, the table at `top` is old, so it must refuse a collectable value.
unsafe fn writes_are_seen(state: *mut lua_State, top: c_int) -> bool {
    // SAFETY: at most four values are pushed, and nothing here needs dropping if one raises.
    unsafe {
        let mut seen = !cfg!(any(feature = "lua54", feature = "lua55"))
            || !prim::Elements::of_lasting(state, top).try_set(1, state, top);
        for key in 1..top {
            ffi::lua_createtable(state, 0, 8);
            api::push_copy(state, key);
            api::push_copy(state, top + 2);
            api::push_copy(state, top);
            if prim::try_pop_entry(state, top + 1) {
                api::push_entry(state, top + 1, top + 2);
                seen &= ffi::lua_rawequal(state, -1, top) != 0;
            }
            api::truncate(state, top);
        }
        seen
    }
}

/// Checks that garbage stays while the collector is held back, and that a step is due afterwards.
unsafe fn collector_is_held(state: *mut lua_State) -> bool {
    // SAFETY: one value is pushed at a time, and nothing here needs dropping if that raises.
    unsafe {
        ffi::lua_gc(state, ffi::LUA_GCCOLLECT, 0);
        let kib = ffi::lua_gc(state, ffi::LUA_GCCOUNT, 0);
        let litter = || {
            for _ in 0..4 * kib {
                ffi::lua_newuserdata(state, 1024);
                ffi::lua_pop(state, 1);
            }
        };
        prim::undisturbed(state, litter).is_some()
            && ffi::lua_gc(state, ffi::LUA_GCCOUNT, 0) >= 5 * kib
            && prim::undisturbed(state, || ()).is_none()
    }
}

/// Walks the value at `index`, if it is a table, and looks each entry up both ways.
unsafe fn same_table(state: *mut lua_State, index: c_int, top: c_int) -> bool {
    // SAFETY: the slot holds a table, and at most four values are pushed.
    unsafe {
        if api::type_of(state, index) != ffi::LUA_TTABLE {
            return true;
        }
        let count = api::count(state, index, 0);
        let mut same = prim::count(state, index, 0) == count
            && prim::has_metatable(state, index) == api::has_metatable(state, index);
        let (mut cursor, mut seen) = (0, 0);
        prim::push_nil(state);
        prim::push_nil(state);
        while prim::next(state, index, &mut cursor) == Some(true) {
            prim::push_entry(state, index, top + 1);
            api::push_entry(state, index, top + 1);
            same &= ffi::lua_rawequal(state, -1, -2) != 0 && ffi::lua_rawequal(state, -1, -3) != 0;
            prim::truncate(state, top + 2);
            seen += 1;
        }
        api::truncate(state, top);
        same && seen == count
    }
}
