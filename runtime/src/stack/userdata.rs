//! halua's userdata, and how they are told from everyone else's.

use std::ffi::c_int;
use std::ptr::NonNull;

use mlua::ffi;

use super::api::MARK;
use super::{Kind, Pinned, Stack, Table, Value, prim};
use crate::error::Result;

/// The alignment that Lua gives a userdata's memory.
pub(crate) const USERDATA_ALIGN: usize = align_of::<u64>();

impl<'a> Stack<'a> {
    /// Pushes a userdata with no metatable, and returns its uninitialised memory.
    #[inline(always)]
    pub(crate) fn push_userdata(self, size: usize, links: c_int) -> Result<NonNull<u8>> {
        self.reserve(2)?;
        // SAFETY: there is room. The allocation returns memory or raises.
        unsafe {
            self.allocate(0, 1, |state| {
                NonNull::new_unchecked(ffi::lua_newuserdatauv(state, size, links).cast())
            })
        }
    }

    /// Pushes a protected metatable for userdata called `name`. If scripts can get those, the caller
    /// sets `__index` and `__newindex`.
    pub(crate) fn push_metatable(self, name: &str) -> Result<Table<'a>> {
        // Lua looks these two up on every access. Going in first, into a table with room to spare,
        // they are found at once.
        let metatable = self.push_table(1, 64)?;
        for field in [c"__index", c"__newindex"] {
            self.push_bool(false)?;
            metatable.pop_field(field)?;
        }
        for field in [c"__name", c"__metatable"] {
            self.push_str(name)?;
            metatable.pop_field(field)?;
        }
        Ok(metatable)
    }
}

/// The identity of a marked metatable, for as long as that is pinned.
#[derive(Clone, Copy)]
pub(crate) struct Marked(usize);

impl Marked {
    /// Matches no userdata.
    pub(crate) const NONE: Self = Self(1);
}

/// Where a value has the userdata that is looked for.
#[derive(Clone, Copy)]
pub(crate) enum Via {
    Itself,
    /// See [`Value::handle`].
    Handle,
    /// See [`Table::hidden`]. The search may miss.
    Hidden,
}

impl Table<'_> {
    /// Makes [`Value::marked`] recognise the userdata that have this metatable.
    pub(crate) fn mark(self) -> Result<Marked> {
        self.0.stack.push_address(&MARK)?;
        self.pop_element(1)?;
        // SAFETY: the slot is in the frame.
        Ok(Marked(unsafe { ffi::lua_topointer(self.0.stack.state(), self.0.index) }.addr()))
    }
}

impl<'a> Value<'a> {
    /// The memory of a userdata with a [marked](Table::mark) metatable.
    #[inline(always)]
    pub(crate) fn marked(self) -> Option<NonNull<u8>> {
        // SAFETY: the state is valid.
        unsafe { prim::marked(self.stack.state(), self.index, None) }
    }

    /// The memory of the userdata with this very `metatable` that the value is or holds.
    #[inline(always)]
    pub(crate) fn marked_with(self, metatable: Marked, via: Via) -> Option<NonNull<u8>> {
        let (state, expected) = (self.stack.state(), Some(metatable.0));
        // SAFETY: the state is valid.
        unsafe {
            match via {
                Via::Itself => prim::marked(state, self.index, expected),
                Via::Handle => prim::marked_in_metatable(state, self.index, expected),
                Via::Hidden => prim::marked_hidden(state, self.index, expected),
            }
        }
    }

    /// For a table that stands for an object, the memory of that object's marked userdata, which is
    /// the first element of the table's metatable.
    #[inline(always)]
    pub(crate) fn handle(self) -> Option<NonNull<u8>> {
        // SAFETY: the state is valid.
        unsafe { prim::marked_in_metatable(self.stack.state(), self.index, None) }
    }

    /// Pushes the userdata behind [`handle`](Self::handle), or nil.
    pub(crate) fn push_handle(self) -> Result<Self> {
        let Some(metatable) = self.metatable()? else {
            self.stack.push_nil()?;
            return Ok(self.stack.last());
        };
        metatable.element(1)?;
        Ok(self.stack.collapse_to(metatable.0.index))
    }

    /// Gives the table or userdata that was just made its metatable.
    #[inline(always)]
    pub(crate) fn adopt(self, metatable: &Pinned) -> Result<()> {
        // SAFETY: the state is valid, and its registry keeps the metatable.
        if unsafe { prim::try_set_metatable(self.stack.state(), self.index, metatable.pin) } {
            return Ok(());
        }
        metatable.push_table(self.stack)?;
        // SAFETY: a table is on top. Setting it allocates nothing.
        unsafe { ffi::lua_setmetatable(self.stack.state(), self.index) };
        Ok(())
    }

    /// Pushes link number `n` of one of halua's userdata: a value that it keeps alive. A link that
    /// is not set, or not there, is nil.
    #[inline]
    pub(crate) fn link(self, n: c_int) -> Result<Self> {
        assert!(self.kind() == Kind::Userdata);
        self.stack.reserve(1)?;
        // SAFETY: the slot holds a full userdata, and there is room.
        unsafe { prim::push_link(self.stack.state(), self.index, n) };
        Ok(self.stack.last())
    }

    /// Sets link number `n` of one of halua's userdata.
    #[inline]
    pub(crate) fn set_link(self, n: c_int, to: Self) -> Result<()> {
        assert!(self.kind() == Kind::Userdata);
        to.push()?;
        // SAFETY: the slot holds a full userdata, and the value is on top. Nothing is allocated.
        let linked = unsafe { ffi::lua_setiuservalue(self.stack.state(), self.index, n) };
        assert!(linked != 0, "the userdata was made with too few links");
        Ok(())
    }
}
