//! A cheaper way, on Luau, for a userdata to keep one other value alive.
//!
//! A link takes a whole copy of the metatable there, and thousands of those crowd the processor's
//! cache. A tether is an entry in one table with weak keys. Luau marks such a table's values whatever
//! becomes of their keys, so whoever ties a tether must see to it that no way leads back from the value
//! once the two are garbage.

use std::rc::Rc;

use super::{Pinned, Value};
use crate::error::Result;

/// Whether a tether is worth that care.
pub(crate) const TETHERS_PAY: bool = cfg!(feature = "luau");

struct Tethers(Pinned);

impl Value<'_> {
    /// Has this userdata keep `to` alive.
    pub(crate) fn tether(self, to: Self) -> Result<()> {
        let (stack, _scope) = (self.stack, self.stack.scope());
        let make = || Pinned::new(stack.push_weak(true)?.0).map(Tethers).map(Rc::new);
        stack.stored(0, make)?.0.push_table(stack)?.set(self, to)
    }

    /// Moves the tether, if there is one, and says so. It cannot fail once the stack has room for
    /// three values.
    pub(crate) fn retether(self, to: Self) -> Result<bool> {
        let (stack, _scope) = (self.stack, self.stack.scope());
        let Some(Tethers(tethers)) = stack.find(0) else { return Ok(false) };
        Ok(tethers.push_table(stack)?.replace(self, to))
    }
}
