//! Counting a long list's entries on LuaJIT, whose own loop does that faster than its C API.

use std::rc::Rc;

use mlua::ffi;

use super::{Pinned, Stack, Table, Value, script};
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
    /// Like [`count`](Self::count), but it may run Lua code, as converting the elements may.
    #[inline(always)]
    pub(crate) fn count_of_list(self) -> Result<usize> {
        if cfg!(feature = "luajit") && self.border() >= LONG {
            self.count_in_lua()
        } else {
            self.count()
        }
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
