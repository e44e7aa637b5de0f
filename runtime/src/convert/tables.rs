//! Reading a table exactly: every entry is accounted for, or the conversion fails.

use std::ffi::CStr;

use super::FromLua;
use crate::error::{Error, Result};
use crate::stack::{Kind, Scalar, Table, Value};

/// The metamethod by which one of halua's userdata gives its contents as a plain table.
pub(crate) const SNAPSHOT: &CStr = c"__snapshot";

/// A list may have this many more holes than values. It stops `{[1e9] = 1}` from becoming gigabytes.
const SPARE_HOLES: usize = 1 << 16;

/// Runs `read` on `value` as a table, one level deeper.
#[inline(always)]
pub(crate) fn read_table<'a, R>(
    value: Value<'a>,
    expected: &str,
    read: impl FnOnce(Table<'a>) -> Result<R>,
) -> Result<R> {
    let stack = value.stack();
    let _scope = stack.scope();
    let table = as_table(value, expected)?;
    stack.nested(|| read(table))
}

/// `value` as a table, or a view's contents, which are left on the stack.
#[inline(always)]
pub(super) fn as_table<'a>(value: Value<'a>, expected: &str) -> Result<Table<'a>> {
    match value.table() {
        Some(table) if !table.has_metatable()? => Ok(table),
        _ => unusual_table(value, expected),
    }
}

#[inline(never)]
fn unusual_table<'a>(value: Value<'a>, expected: &str) -> Result<Table<'a>> {
    let stack = value.stack();
    if let Some(table) = value.table().filter(|_| value.handle().is_none()) {
        // Such a table may show scripts other entries than it holds.
        for name in [c"__len", c"__pairs"] {
            if value.metafield(name)?.is_some() {
                return Err(proxy(expected, name));
            }
        }
        return Ok(table);
    }
    if value.kind() == Kind::Userdata {
        let handler = stack.push_handler()?;
        if let Some(snapshot) = value.metafield(SNAPSHOT)? {
            value.push()?;
            stack.call(handler, snapshot)?;
            return snapshot.table().ok_or_else(|| value.mismatch(expected));
        }
        stack.truncate(handler.index() - 1);
    }
    Err(value.mismatch(expected))
}

fn proxy(expected: &str, metamethod: &CStr) -> Error {
    let metamethod = metamethod.to_string_lossy();
    Error::conversion(format_args!(
        "{expected} expected, got a proxy table (it has {metamethod}); pass a plain copy"
    ))
}

/// How to read a list's elements.
pub(crate) struct Each<T, R> {
    pub(crate) read: R,
    pub(crate) fills_holes: bool,
    pub(crate) from_scalar: Option<fn(Scalar) -> Option<T>>,
}

#[inline(always)]
pub(crate) fn each<T: FromLua>() -> Each<T, impl Fn(Value<'_>) -> Result<T>> {
    Each { read: T::from_lua, fills_holes: T::FILLS_HOLES, from_scalar: T::FROM_SCALAR }
}

/// A table that is being read as a list.
#[derive(Clone, Copy)]
pub(super) struct List<'a>(pub(super) Table<'a>);

impl<'a> List<'a> {
    #[inline(always)]
    pub(super) fn read<R>(value: Value<'a>, read: impl FnOnce(Self) -> Result<R>) -> Result<R> {
        read_table(value, "table", |table| read(Self(table)))
    }

    /// Converts element `n`, which may be nil.
    #[inline(always)]
    pub(super) fn get<T>(self, n: usize, read: impl FnOnce(Value<'a>) -> Result<T>) -> Result<T> {
        let element = self.0.element(n)?;
        let converted = read(element).map_err(|error| error.at_index(n))?;
        element.stack().truncate(element.index() - 1);
        Ok(converted)
    }

    /// Converts every element. A table with at most `len` entries is a list if 1 to `len` are all
    /// there, so the keys are looked at only once one of those is missing.
    #[inline(always)]
    pub(super) fn to_vec<T>(
        self,
        Each { read, fills_holes, from_scalar }: Each<T, impl Fn(Value<'_>) -> Result<T>>,
    ) -> Result<Vec<T>> {
        let stack = self.0.value().stack();
        let top = stack.top();
        let mut len = self.0.most_entries()?;
        stack.spend_on::<T>(len)?;
        let mut elements = Vec::with_capacity(len);
        if let Some(from_scalar) = from_scalar {
            let read =
                self.0.read_scalars(&mut elements.spare_capacity_mut()[..len], from_scalar)?;
            // SAFETY: so many elements were just written.
            unsafe { elements.set_len(read) };
        }
        let mut has_holes = false;
        while elements.len() < len {
            let n = elements.len() + 1;
            let is_nil = self.0.put_element(n)?;
            let element = stack.last();
            if is_nil && !has_holes {
                let last = self.len_with_holes(n, self.0.count()?, fills_holes)?;
                stack.spend_on::<T>(last.saturating_sub(len))?;
                (len, has_holes) = (last, true);
            }
            elements.push(read(element).map_err(|error| error.at_index(n))?);
            stack.tidy(top);
        }
        self.check_nothing_inherited(len + 1)?;
        Ok(elements)
    }

    /// The length, for elements that may or may not take nil.
    #[cfg(feature = "serde")]
    pub(super) fn len(self) -> Result<usize> {
        let count = self.0.count()?;
        let mut len = count;
        for n in 1..=count {
            if self.get(n, |element| Ok(element.is_nil()))? {
                len = self.len_with_holes(n, count, true)?;
                break;
            }
        }
        self.0.value().stack().spend_on::<mlua::Value>(len)?;
        self.check_nothing_inherited(len + 1).map(|()| len)
    }

    #[cold]
    fn len_with_holes(self, hole: usize, count: usize, fills_holes: bool) -> Result<usize> {
        let last = self.last_index()?;
        if fills_holes && last - count.min(last) <= count + SPARE_HOLES {
            return Ok(last);
        }
        // A host's null, at the end of a list, is an element like any other.
        if hole == last {
            return Ok(last);
        }
        let message = format_args!("the list has a hole here, and goes on to index {last}");
        Err(Error::conversion(message).at_index(hole))
    }

    /// The greatest key. Any key but a positive integer is an error.
    fn last_index(self) -> Result<usize> {
        let mut last = 0;
        self.0.for_each(|key, _| match key.integer().map(usize::try_from) {
            Some(Ok(n @ 1..)) => {
                last = last.max(n);
                Ok(())
            }
            _ => Err(Error::conversion(format_args!(
                "list expected, got a table with the key {}",
                key.shown()
            ))),
        })?;
        Ok(last)
    }

    /// Checks that there is nothing but elements 1 to `len`, of which some may be nil.
    pub(super) fn check_within(self, len: usize) -> Result<()> {
        match self.last_index()? {
            last if last > len => Err(wrong_length(len, last)),
            last => self.check_nothing_inherited(last + 1),
        }
    }

    /// Checks that `__index` does not carry the list on past its end, as `ipairs` would see it.
    #[inline]
    fn check_nothing_inherited(self, n: usize) -> Result<()> {
        if !self.0.has_metatable()? {
            return Ok(());
        }
        let stack = self.0.value().stack();
        let _scope = stack.scope();
        if self.0.value().lookup(stack.push(n)?)?.is_nil() {
            return Ok(());
        }
        Err(proxy("list", c"__index"))
    }
}

#[cold]
pub(super) fn wrong_length(expected: usize, got: usize) -> Error {
    Error::conversion(format_args!("list of length {expected} expected, got length {got}"))
}
