//! Making a userdata with *links*: other Lua values that it keeps alive. Each Lua has its own way.
//!
//! # Safety
//!
//! Every function needs a valid, running `state` with room for three values. `create` and `finish`
//! can raise; the others allocate nothing.

use std::ffi::{c_int, c_void};

use mlua::ffi::{self, lua_State};

/// What Luau calls, in place of `__gc`, as it frees a userdata.
pub(super) type Destructor = unsafe extern "C" fn(*mut lua_State, *mut c_void);

cfg_select! {
    any(feature = "lua54", feature = "lua55") => {
        /// Whether `finish` is needed for a userdata that has links.
        pub(super) const NEED_A_TABLE: bool = false;

        #[inline(always)]
        pub(super) unsafe fn create(state: *mut lua_State, size: usize, links: c_int, _: Option<Destructor>) -> *mut c_void {
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_newuserdatauv(state, size, links) }
        }

        pub(super) unsafe fn finish(_: *mut lua_State, _links: c_int) {}

        /// Pushes link `n` of the userdata at `index`.
        #[inline]
        pub(super) unsafe fn push(state: *mut lua_State, index: c_int, n: c_int) {
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_getiuservalue(state, index, n) };
        }

        /// Pops the top value into link `n` of the userdata at `index`, which has such a link.
        #[inline]
        pub(super) unsafe fn pop_into(state: *mut lua_State, index: c_int, n: c_int) {
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_setiuservalue(state, index, n) };
        }
    }
    _ => {
        pub(super) const NEED_A_TABLE: bool = true;

        /// How many elements of the table of links are taken. A Luau userdata has nothing but its
        /// metatable, so there it gets a copy of its own, after the mark and the original.
        const TAKEN: c_int = if cfg!(feature = "luau") { 2 } else { 0 };

        #[inline(always)]
        pub(super) unsafe fn create(state: *mut lua_State, size: usize, _: c_int, _destructor: Option<Destructor>) -> *mut c_void {
            // SAFETY: by the module's contract.
            unsafe {
                #[cfg(feature = "luau")]
                if let Some(destructor) = _destructor {
                    return ffi::lua_newuserdatadtor(state, size, destructor);
                }
                ffi::lua_newuserdata(state, size)
            }
        }

        /// Gives the userdata on top, which has its metatable, a table with room for its links.
        pub(super) unsafe fn finish(state: *mut lua_State, links: c_int) {
            // SAFETY: by the module's contract.
            unsafe {
                #[cfg(feature = "luau")]
                {
                    ffi::lua_getmetatable(state, -1);
                    ffi::lua_clonetable(state, -1);
                    ffi::lua_remove(state, -2);
                    for n in 1..=links {
                        ffi::lua_pushboolean(state, 0);
                        ffi::lua_rawseti(state, -2, (TAKEN + n).into());
                    }
                    ffi::lua_setmetatable(state, -2);
                }
                #[cfg(not(feature = "luau"))]
                {
                    ffi::lua_createtable(state, links, 0);
                    ffi::lua_setuservalue(state, -2);
                }
            }
        }

        /// Pushes the table of links, if there is one.
        #[inline]
        unsafe fn push_table(state: *mut lua_State, index: c_int) -> bool {
            // SAFETY: by the module's contract.
            unsafe {
                #[cfg(feature = "luau")]
                return ffi::lua_getmetatable(state, index) != 0;
                #[cfg(not(feature = "luau"))]
                {
                    let found = ffi::lua_getuservalue(state, index) == ffi::LUA_TTABLE;
                    ffi::lua_pop(state, c_int::from(!found));
                    found
                }
            }
        }

        /// A link that is not set is nil or `false`.
        #[inline]
        pub(super) unsafe fn push(state: *mut lua_State, index: c_int, n: c_int) {
            // SAFETY: by the module's contract.
            unsafe {
                if !push_table(state, index) {
                    return ffi::lua_pushnil(state);
                }
                ffi::lua_rawgeti(state, -1, (TAKEN + n).into());
                ffi::lua_remove(state, -2);
            }
        }

        #[inline]
        pub(super) unsafe fn pop_into(state: *mut lua_State, index: c_int, n: c_int) {
            // SAFETY: `finish` made room in the table, so nothing is allocated.
            unsafe {
                if push_table(state, index) {
                    ffi::lua_insert(state, -2);
                    ffi::lua_rawseti(state, -2, (TAKEN + n).into());
                }
                ffi::lua_pop(state, 1);
            }
        }
    }
}
