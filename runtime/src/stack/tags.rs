//! Marked userdata on Luau, which tells them by a tag in one call, where their metatable takes four.
//!
//! Each copy of halua takes the highest tag of the state that has no destructor yet. No script can
//! set a tag. All marked userdata share it, so it does not say which metatable one has.

use std::ffi::c_int;

use super::{Finalizer, Marked, Shared, Stack};
use crate::error::Result;

impl Marked {
    /// Whether it matches only the userdata of one metatable, and not every marked one.
    pub(crate) const IS_EXACT: bool = !cfg!(feature = "luau");

    /// On Luau, the tag.
    #[inline(always)]
    pub(super) fn tag(self) -> c_int {
        self.0 as c_int
    }
}

impl Shared {
    /// On Luau, what every marked userdata matches.
    #[inline(always)]
    pub(super) fn tag(&self) -> Option<usize> {
        (!Marked::IS_EXACT).then(|| self.tag.get().0)
    }
}

impl Stack<'_> {
    /// On Luau, the state's tag, whose userdata all have this `finalizer`.
    pub(super) fn claim_tag(self, _finalizer: Finalizer) -> Result<Marked> {
        #[cfg(feature = "luau")]
        if self.shared.tag.get().0 == Marked::NONE.0 {
            use mlua::ffi;
            // SAFETY: the state is valid, and the tags are within Luau's range.
            unsafe {
                let is_free = |&tag: &c_int| ffi::lua_getuserdatadtor(self.state(), tag).is_none();
                let tag = (1..ffi::LUA_UTAG_LIMIT).rfind(is_free);
                let tag =
                    tag.ok_or_else(|| crate::error::Error::new("Luau has no userdata tag left"))?;
                ffi::lua_setuserdatadtor(self.state(), tag, Some(_finalizer.destructor));
                self.shared.tag.set(Marked(tag as usize));
            }
        }
        Ok(self.shared.tag.get())
    }
}
