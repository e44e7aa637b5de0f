//! Tables that many start out like, such as the metatables of a class's entities.

use super::{Pinned, Stack, Table, Value};
use crate::error::Result;

/// A table with `false` for its first element, and some other entries. It never changes.
pub(crate) struct Template {
    table: Pinned,
    #[cfg_attr(feature = "luau", expect(dead_code))]
    entries: Vec<(Pinned, Pinned)>,
}

impl Template {
    pub(crate) fn new(stack: Stack<'_>, entries: Vec<(Pinned, Pinned)>) -> Result<Self> {
        let _scope = stack.scope();
        let table = push_filled(stack, &entries, None)?;
        stack.push_bool(false)?;
        table.pop_element(1)?;
        Ok(Self { table: Pinned::new(table.0)?, entries })
    }

    /// Pushes a copy that has `first` for its first element.
    #[inline(always)]
    pub(crate) fn push_copy<'a>(&self, first: Value<'a>) -> Result<Table<'a>> {
        let stack = first.stack;
        let copy = cfg_select! {
            feature = "luau" => {{
                self.table.put(stack)?;
                stack.reserve(1)?;
                // SAFETY: a table is on top, and there is room for the copy, which takes its place.
                unsafe {
                    stack.allocate(1, 1, |state| {
                        mlua::ffi::lua_clonetable(state, -1);
                        mlua::ffi::lua_replace(state, -2);
                    })?;
                }
                Table(stack.last())
            }}
            _ => push_filled(stack, &self.entries, Some(&self.table))?,
        };
        first.put()?;
        copy.pop_element(1).map(|()| copy)
    }
}

/// Pushes a table that has `entries`, as `original` does.
#[inline(always)]
fn push_filled<'a>(
    stack: Stack<'a>,
    entries: &[(Pinned, Pinned)],
    original: Option<&Pinned>,
) -> Result<Table<'a>> {
    let mut filling = stack.push_entries(1, entries.len())?;
    if !original.is_some_and(|original| filling.try_copy(original)) {
        entries.iter().try_for_each(|(key, value)| filling.set(key, || value.put(stack)))?;
    }
    Ok(filling.table())
}
