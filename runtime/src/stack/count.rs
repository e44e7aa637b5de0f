//! Counting a long list's entries on LuaJIT, whose own loop does that faster than its C API.

use std::rc::Rc;

use mlua::ffi;

use super::{Pinned, Stack, Table, script};
use crate::error::Result;

/// From this length on, the loop is worth a call.
const LONG: usize = 16;

/// The function that counts, unless `next` had been replaced by Lua code.
struct Counter(Option<Pinned>);

impl Counter {
    fn new(stack: Stack<'_>) -> Result<Rc<Self>> {
        let next = stack.push_globals()?.field("next")?;
        // SAFETY: the slot is in the frame.
        let is_own = unsafe { ffi::lua_iscfunction(stack.state(), next.index) != 0 };
        let make = || Pinned::new(stack.run_own(script!("count.lua"), None, || next.put())?);
        Ok(Rc::new(Self(is_own.then(make).transpose()?)))
    }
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
