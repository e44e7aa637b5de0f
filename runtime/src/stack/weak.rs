//! Tables that find a userdata by a label, without keeping it alive.
//!
//! Lua drops a weak value as soon as only finalizers can reach it, though one of them may bring it
//! back. It keeps a weak key until the object is really gone. So each userdata is filed both ways,
//! and after each collection, those that came back are filed under their labels again.

use std::ffi::c_int;
use std::rc::Rc;

use super::{Glance, Pinned, Stack, Table, Value};
use crate::error::Result;

/// A list of two tables: each label's userdata, and each userdata's label. The first also has a
/// witness under the hidden key, which nothing keeps alive, and so is gone after any collection.
#[derive(Clone, Copy)]
pub(crate) struct WeakTable<'a>(pub(crate) Table<'a>);

const BY_LABEL: usize = 1;
const LABELS: usize = 2;

impl<'a> Stack<'a> {
    /// Pushes an empty table that does not keep its keys alive, or else its values.
    pub(super) fn push_weak(self, keys: bool) -> Result<Table<'a>> {
        struct Mode(Pinned);
        let Mode(metatable) = self.stored(keys.into(), || {
            let metatable = self.push_table(0, 1)?;
            self.push_literal(if keys { c"k" } else { c"v" })?;
            metatable.pop_field(c"__mode")?;
            Ok(Rc::new(Mode(Pinned::new(metatable.0)?)))
        })?;
        let table = self.push_table(0, 1)?;
        table.0.adopt(metatable)?;
        Ok(table)
    }
}

impl Glance<'_> {
    /// Like [`answer_linked`](Self::answer_linked), for a [`WeakTable`].
    ///
    /// # Safety
    ///
    /// As for that, and the link is such a table if it is any.
    #[inline(always)]
    pub(crate) unsafe fn answer_weakly_linked(self, link: c_int) -> Option<c_int> {
        // SAFETY: by the caller's promise.
        unsafe { self.answer_filed(link, Some(BY_LABEL)) }
    }
}

impl<'a> WeakTable<'a> {
    pub(crate) fn push(stack: Stack<'a>) -> Result<Self> {
        let both = stack.push_table(2, 0)?;
        for n in [BY_LABEL, LABELS] {
            stack.push_weak(n == LABELS)?;
            both.pop_element(n)?;
        }
        Ok(Self(both))
    }

    #[inline]
    fn part(self, n: usize) -> Result<Table<'a>> {
        let part = self.0.element(n)?;
        part.table().ok_or_else(|| part.mismatch("table"))
    }

    /// Leaves the userdata with this label, or nil, on top. If the table first needs mending, which
    /// may run finalizers, it does that instead, and the caller asks again.
    #[inline]
    pub(crate) fn get(self, label: Value<'a>) -> Result<Option<Value<'a>>> {
        let by_label = self.part(BY_LABEL)?;
        let found = by_label.get(label)?;
        if !found.is_nil() {
            return Ok(Some(found));
        }
        if by_label.hidden()?.is_nil() {
            return self.refile(by_label).map(|()| None);
        }
        found.push().map(Some)
    }

    /// It leaves the witness on the stack, so that asking again is sure to get an answer.
    #[cold]
    fn refile(self, by_label: Table<'a>) -> Result<()> {
        let witness = self.0.0.stack.push_table(0, 0)?.value();
        self.for_each(|label, userdata| by_label.set(label, userdata))?;
        by_label.set_hidden(witness)
    }

    /// Files `userdata` under a label that has none. It runs no finalizer.
    pub(crate) fn insert(self, label: Value<'a>, userdata: Value<'a>) -> Result<()> {
        let _scope = self.0.0.stack.scope();
        self.insert_mortal(label, userdata)?;
        self.part(LABELS)?.set(userdata, label).inspect_err(|_| self.remove(label, userdata))
    }

    /// Like `insert`, for a userdata that is of no use once finalizers have run. It is not filed again.
    pub(crate) fn insert_mortal(self, label: Value<'a>, userdata: Value<'a>) -> Result<()> {
        let _scope = self.0.0.stack.scope();
        self.part(BY_LABEL)?.set(label, userdata)
    }

    /// Undoes `insert`. It cannot fail once the stack has room for four values.
    pub(crate) fn remove(self, label: Value<'a>, userdata: Value<'a>) {
        let stack = self.0.0.stack;
        for (n, key) in [(BY_LABEL, label), (LABELS, userdata)] {
            let _scope = stack.scope();
            if let (Ok(part), Ok(())) = (self.part(n), stack.push_nil()) {
                part.replace(key, stack.last());
            }
        }
    }

    /// Calls `visit` with each label and its userdata.
    pub(crate) fn for_each(
        self,
        mut visit: impl FnMut(Value<'a>, Value<'a>) -> Result<()>,
    ) -> Result<()> {
        let _scope = self.0.0.stack.scope();
        self.part(LABELS)?.for_each(|userdata, label| visit(label, userdata))
    }
}
