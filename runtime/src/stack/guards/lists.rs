//! The guards of the table library.

use std::ffi::c_int;

use mlua::ffi::{self, lua_State};

use super::{Guard, check_chain, integer};
use crate::error::{Error, ErrorKind, Result};
use crate::stack::limits::hook;
use crate::stack::{Entry, Stack, Value, version};

/// Refuses to walk `span` positions of `list`, if hardly any of them can hold a value.
fn check_span(list: Value<'_>, span: u64) -> Result<()> {
    const SPARE: u64 = 1 << 16;
    check_chain(list)?;
    // Each access to one of halua's views is a call, which the hook sees.
    if span <= SPARE || list.marked().is_some() {
        return Ok(());
    }
    let count = list.table().map_or(Ok(0), |table| table.count())? as u64;
    if span <= SPARE + 2 * count {
        return Ok(());
    }
    let why = format_args!("cannot move {span} elements of {count} under a time limit");
    Err(Error::of(ErrorKind::Limit, why))
}

/// `table.insert` and `table.remove`, which move elements when they have `ARGS` arguments.
pub(super) struct Shift<const ARGS: c_int>;

impl<const ARGS: c_int> Guard for Shift<ARGS> {
    fn check(stack: Stack<'_>) -> Result<()> {
        let Some(list) = stack.at(1).table().filter(|_| stack.top() >= ARGS) else { return Ok(()) };
        let Some(position) = integer(stack.at(2))? else { return Ok(()) };
        let _scope = stack.scope();
        // It could tell the guard one length, and Lua another.
        if list.value().metafield(c"__len")?.is_some() {
            let why = "cannot move the elements of a table that has '__len' under a time limit";
            return Err(Error::of(ErrorKind::Limit, why));
        }
        check_span(list.value(), (list.border() as i64).saturating_sub(position).max(0) as u64)
    }
}

pub(super) struct Move;

impl Guard for Move {
    fn check(stack: Stack<'_>) -> Result<()> {
        let (Some(first), Some(last)) = (integer(stack.at(2))?, integer(stack.at(3))?) else {
            return Ok(());
        };
        check_chain(stack.at(5))?;
        check_span(stack.at(1), last.saturating_sub(first).max(0) as u64)
    }
}

/// `table.concat` and `table.unpack`.
pub(super) struct Read;

impl Guard for Read {
    fn check(stack: Stack<'_>) -> Result<()> {
        check_chain(stack.at(1))
    }
}

/// Has the comparisons that would run no Lua code check the time.
pub(super) struct Sort;

impl Guard for Sort {
    fn check(stack: Stack<'_>) -> Result<()> {
        unsafe extern "C-unwind" fn compare(state: *mut lua_State) -> c_int {
            let own = ffi::lua_upvalueindex(2);
            // SAFETY: a new frame has room, and this one owns nothing, so any call may raise.
            unsafe {
                ffi::lua_settop(state, 2);
                hook::check(state);
                if ffi::lua_type(state, own) == ffi::LUA_TNIL {
                    ffi::lua_pushboolean(state, version::is_less(state, 1, 2).into());
                } else {
                    [own, 1, 2].into_iter().for_each(|index| ffi::lua_pushvalue(state, index));
                    ffi::lua_call(state, 2, 1);
                }
            }
            1
        }
        let order = stack.at(2);
        // SAFETY: the slot is in the frame.
        let is_in_c = || unsafe { ffi::lua_iscfunction(stack.state(), 2) != 0 };
        if stack.top() > 0 && (order.is_nil() || is_in_c()) {
            order.put()?;
            stack.push_closure(Entry(compare), 1)?;
            stack.collapse_to(2);
        }
        Ok(())
    }
}

/// Lua 5.1's own check overflows, and an optimiser removes it.
pub(super) struct Unpack;

impl Guard for Unpack {
    fn check(stack: Stack<'_>) -> Result<()> {
        let Some(list) = stack.at(1).table() else { return Ok(()) };
        let first = integer(stack.at(2))?.unwrap_or(1);
        let last = integer(stack.at(3))?.unwrap_or_else(|| list.border() as i64);
        if last - first < 1 << 30 {
            Ok(())
        } else {
            Err(Error::script("too many results to unpack"))
        }
    }
}
