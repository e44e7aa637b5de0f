//! Metatables that many start out like, such as those of a class's entities.

use mlua::ffi;

use super::pinned::altered;
use super::{Pinned, Stack, Table, Value, prim, script};
use crate::error::Result;

/// A table with `false` for its first element, and at least four other entries. It never changes.
pub(crate) struct Template {
    table: Pinned,
    room: usize,
    /// The function from `template.lua`. Lua fills a table faster than its C API does.
    make: Pinned,
}

impl Template {
    pub(crate) fn new(stack: Stack<'_>, entries: &[[Pinned; 2]]) -> Result<Self> {
        let (_scope, room) = (stack.scope(), entries.len());
        let mut table = stack.push_entries(1, room)?;
        entries.iter().try_for_each(|[key, value]| table.set(key, || value.put(stack)))?;
        stack.push_bool(false)?;
        table.table().pop_element(1)?;
        let make = stack.run_own(script!("template.lua"), None, || {
            let list = stack.push_table(2 * room, 0)?;
            let mut parts = (1..).zip(entries.as_flattened());
            parts.try_for_each(|(n, part)| part.put(stack).and_then(|()| list.pop_element(n)))
        })?;
        Ok(Self { table: Pinned::new(table.table().0)?, room, make: Pinned::new(make)? })
    }

    /// Leaves an empty table on top, whose metatable is a copy that has `first` for its first element.
    #[inline(always)]
    pub(crate) fn push_instance<'a>(&self, first: Value<'a>) -> Result<Table<'a>> {
        let stack = first.stack;
        let instance = match self.try_push_pair(stack)? {
            Some([instance, copy]) => {
                first.put().and_then(|()| copy.pop_element(1)).map(|()| instance)?
            }
            None => self.push_pair_from_lua(first)?,
        };
        // SAFETY: both are tables, and the copy is on top. Setting it allocates nothing.
        unsafe { ffi::lua_setmetatable(stack.state(), instance.0.index) };
        stack.moved(-1);
        Ok(instance)
    }

    /// Pushes an empty table and then a copy, if there is a quick way to copy.
    #[inline(always)]
    fn try_push_pair<'a>(&self, stack: Stack<'a>) -> Result<Option<[Table<'a>; 2]>> {
        if !prim::IS_DIRECT && !cfg!(feature = "luau") {
            return Ok(None);
        }
        let instance = stack.push_table(0, 0)?;
        #[cfg(feature = "luau")]
        {
            self.table.push_table(stack)?;
            stack.reserve(1)?;
            // SAFETY: a table is on top, and there is room for the copy, which takes its place.
            unsafe {
                stack.allocate(1, 1, |state| {
                    ffi::lua_clonetable(state, -1);
                    ffi::lua_replace(state, -2);
                })?;
            }
        }
        if cfg!(feature = "luau") || stack.push_entries(1, self.room)?.try_copy(&self.table) {
            return Ok(Some([instance, Table(stack.last())]));
        }
        stack.pop(2);
        Ok(None)
    }

    /// Pushes an empty table, which it gives, and then a copy that has `first`.
    #[inline]
    fn push_pair_from_lua<'a>(&self, first: Value<'a>) -> Result<Table<'a>> {
        let stack = first.stack;
        let instance = self.make.push(stack)?;
        first.put()?;
        stack.call_own(instance, 2)?;
        stack.last().table().and(instance.table()).ok_or_else(altered)
    }
}
