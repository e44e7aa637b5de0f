//! Counting a table's entries, which is how a list is known to have no other keys.
//!
//! Lua's C API takes a call for each entry, and that would be half the cost of reading a list. So
//! LuaJIT counts long ones in its own loop, and other Luas are first asked about their [`nodes`].

use std::rc::Rc;

use mlua::ffi;

use super::{Pinned, Stack, Table, Value, nodes, prim, script};
use crate::error::Result;

/// From this length on, the loop is worth a call.
const LONG: usize = 16;

/// The function that counts, unless `next` had been replaced.
struct Counter(Option<Pinned>);

impl Counter {
    fn new(stack: Stack<'_>) -> Result<Rc<Self>> {
        let next = stack.push_globals()?.field("next")?;
        stack.reserve(1)?;
        // SAFETY: the slot is in the frame, and there is room for an upvalue.
        let is_stateless = unsafe {
            ffi::lua_iscfunction(stack.state(), next.index) != 0
                && ffi::lua_getupvalue(stack.state(), next.index, 1).is_null()
        };
        stack.recount();
        let counter = match is_stateless && acts_as_next(next)? {
            true => Some(Pinned::new(stack.run_own(script!("count.lua"), None, || next.put())?)?),
            false => None,
        };
        Ok(Rc::new(Self(counter)))
    }
}

/// Whether `function` gives the first entry of a list, which tells `next` from Lua's other functions.
fn acts_as_next(function: Value<'_>) -> Result<bool> {
    let stack = function.stack;
    let (handler, call, list) = (stack.push_handler()?, function.push()?, stack.push_table(1, 0)?);
    stack.push_bool(true)?;
    list.pop_element(1)?;
    Ok(stack.call(handler, call).is_ok()
        && call.integer() == Some(1)
        && stack.at(call.index + 1).boolean() == Some(true))
}

impl Table<'_> {
    /// The number of entries, of any key.
    #[inline]
    pub(crate) fn count(self) -> Result<usize> {
        self.count_past(0)
    }

    /// The number of entries of a list. For a table with holes it may be too high. It may run Lua
    /// code, as converting the elements may.
    #[inline(always)]
    pub(crate) fn most_entries(self) -> Result<usize> {
        if let Some(len) = nodes::sure_len(self)? {
            return Ok(len);
        }
        match self.border() {
            LONG.. if cfg!(feature = "luajit") => self.count_in_lua(),
            border => self.count_past(border),
        }
    }

    #[inline]
    fn count_past(self, known: usize) -> Result<usize> {
        self.0.stack.reserve(2)?;
        // SAFETY: the slot holds a table, and there is room.
        Ok(unsafe { prim::count(self.state(), self.0.index, known) })
    }

    fn count_in_lua(self) -> Result<usize> {
        let (stack, _scope) = (self.0.stack, self.0.stack.scope());
        let Counter(Some(counter)) = stack.stored(0, || Counter::new(stack))? else {
            return self.count();
        };
        let (handler, function) = (stack.push_handler()?, counter.push(stack)?);
        self.0.put()?;
        stack.call(handler, function)?;
        function.integer().map_or_else(|| self.count(), |count| Ok(count as usize))
    }
}
