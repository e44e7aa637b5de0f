//! Tells in one step that a list has no other keys, on a Lua that halua has not built.
//!
//! A table keeps its elements in an array, and other entries in *nodes*, which `next` visits last. The
//! C API does not say how many nodes there are, so this reads the one byte that does. It has had the
//! same place from Lua 5.1 to 5.5. That is fenced like direct slots: it is only read, only once a probe
//! has found it there, and `c-api` turns it off.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{Scalar, Table, prim};
use crate::error::Result;

const IS_ON: bool =
    !prim::IS_DIRECT && !cfg!(any(feature = "c-api", feature = "luajit", feature = "luau"));

/// The logarithm of the number of nodes of the table at `index`.
#[inline(always)]
unsafe fn log_nodes(state: *mut lua_State, index: c_int) -> u8 {
    // SAFETY: the caller promises a table. However that is laid out, it takes more than two words.
    unsafe { *ffi::lua_topointer(state, index).cast::<u8>().add(size_of::<usize>() + 3) }
}

/// Whether this state's tables show their nodes. It can raise, and needs room for one value.
pub(super) unsafe fn probe(state: *mut lua_State) -> bool {
    // SAFETY: by the caller's promise.
    let shows = |(elements, entries, log)| unsafe {
        ffi::lua_createtable(state, elements, entries);
        let found = log_nodes(state, -1);
        ffi::lua_pop(state, 1);
        found == log
    };
    IS_ON && [(0, 0, 0), (5, 1, 0), (0, 2, 1), (3, 20, 5)].into_iter().all(shows)
}

/// The length of `table`, if it surely has no key outside 1 to that. With at most one node, that is so
/// if nothing comes after the element that `#` finds.
#[inline(always)]
pub(super) fn sure_len(table: Table<'_>) -> Result<Option<usize>> {
    let (stack, index) = (table.0.stack, table.0.index);
    if !(IS_ON && stack.shared.shows_nodes) {
        return Ok(None);
    }
    // On Lua 5.1 this can run finalizers, so it comes before any look at the table.
    stack.reserve(2)?;
    let (state, border) = (stack.state(), table.border());
    // SAFETY: the slot holds a table, and there is room. A border above zero is one of its keys, and no
    // code runs meanwhile, so `lua_next` does not raise. What that leaves is popped.
    unsafe {
        if border == 0 || log_nodes(state, index) > 0 {
            return Ok(None);
        }
        prim::push_scalar(state, Scalar::Integer(border as i64));
        if ffi::lua_next(state, index) != 0 {
            prim::pop(state, 2);
            return Ok(None);
        }
    }
    Ok(Some(border))
}
