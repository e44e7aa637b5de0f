//! Comparing userdata of two types, on the Luas that need both to have the same metamethod.
//!
//! Every metatable gets one shared function, which calls the operands' own as Lua 5.4 would.

use std::ffi::{CStr, c_int};
use std::rc::Rc;

use super::{Entry, Native, Pinned, Stack, Table};
use crate::error::Result;

/// Each metamethod, and the field that the type's own function moves to.
const FIELDS: [(&CStr, &CStr); 3] =
    [(c"__eq", c"own =="), (c"__lt", c"own <"), (c"__le", c"own <=")];
const EQUAL: usize = 0;

pub(super) fn share_metamethods(metatable: Table<'_>) -> Result<()> {
    share::<EQUAL>(metatable)?;
    share::<1>(metatable)?;
    share::<2>(metatable)
}

fn share<const N: usize>(metatable: Table<'_>) -> Result<()> {
    struct Function(Pinned);
    let (stack, (field, own)) = (metatable.value().stack(), FIELDS[N]);
    // Without its metamethod an order raises, but `==` would just be false.
    if metatable.get(stack.push_literal(field)?)?.is_nil() && N != EQUAL {
        return Ok(());
    }
    metatable.pop_field(own)?;
    let pin = || Pinned::new(stack.push_function(Entry::of::<Compare<N>>())?);
    stack.stored(N, || pin().map(Function).map(Rc::new))?.0.push(stack)?;
    metatable.pop_field(field)
}

struct Compare<const N: usize>;

impl<const N: usize> Native for Compare<N> {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        // Luau asks even about one value and itself.
        if N == EQUAL && stack.at(1).is(stack.at(2)) {
            return stack.push_bool(true).map(|()| 1);
        }
        let handler = stack.push_handler()?;
        for operand in [1, 2] {
            if let Some(own) = stack.at(operand).metafield(FIELDS[N].1)? {
                stack.at(1).push()?;
                stack.at(2).push()?;
                return stack.call(handler, own).map(|()| stack.top() + 1 - own.index);
            }
        }
        stack.push_bool(false).map(|()| 1)
    }
}
