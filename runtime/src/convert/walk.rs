//! Looping over a collection by a list of its keys, so that it may change meanwhile.

use std::cell::Cell;
use std::ffi::c_int;
use std::marker::PhantomData;

use crate::error::Result;
use crate::stack::{Entry, FIRST_WITH_DATA, Native, Stack, Table, Value};

/// A collection that can be walked by a list of its keys.
pub(crate) trait Keyed: Copy + 'static {
    /// Leaves the entry for `key`, or nil, on top.
    ///
    /// # Safety
    ///
    /// `collection` is the one that came with `self`, and is at stack index 1.
    unsafe fn push_entry<'a>(self, collection: Value<'a>, key: Value<'a>) -> Result<()>;
}

/// Any collection, read as a script would read it.
#[derive(Clone, Copy)]
pub(crate) struct ByLookup;

impl Keyed for ByLookup {
    unsafe fn push_entry<'a>(self, collection: Value<'a>, key: Value<'a>) -> Result<()> {
        collection.lookup(key).map(drop)
    }
}

/// How far a loop has come.
struct Walk<K> {
    keyed: K,
    visited: Cell<usize>,
}

/// Pushes an iterator over the entries that `collection` still has under `keys` when their turn comes.
pub(crate) fn push_key_walk<'a, K: Keyed>(
    keyed: K,
    collection: Value<'a>,
    keys: Table<'a>,
) -> Result<Value<'a>> {
    collection.put()?;
    keys.value().put()?;
    let walk = Walk { keyed, visited: Cell::new(0) };
    collection.stack().push_closure_with(Entry::of::<Step<K>>(), walk, 2)
}

struct Step<K>(PhantomData<K>);

impl<K: Keyed> Native for Step<K> {
    #[inline(always)]
    fn call(stack: Stack<'_>) -> Result<c_int> {
        // SAFETY: this function is pushed with a walk.
        let Walk { keyed, visited } = unsafe { stack.data::<Walk<K>>() };
        stack.truncate(0);
        let collection = stack.captured(FIRST_WITH_DATA)?;
        let Some(keys) = stack.captured(FIRST_WITH_DATA + 1)?.table() else { return Ok(0) };
        loop {
            if keys.put_element(visited.get() + 1)? {
                return Ok(0);
            }
            let key = stack.last();
            visited.update(|visited| visited + 1);
            // SAFETY: the collection is the one that the function was made with.
            unsafe { keyed.push_entry(collection, key)? };
            if !stack.collapse_to(key.index() + 1).is_nil() {
                return Ok(2);
            }
            stack.pop(2);
        }
    }
}
