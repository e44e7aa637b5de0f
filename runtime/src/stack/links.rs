//! Making a userdata with *links*: other Lua values that it keeps alive.
//!
//! From Lua 5.4 on they are its user values. Elsewhere they are in a table, which most objects never
//! need, so it is made only when the links are *opened*. Until then, the shared metatable stands in on
//! Lua 5.1, LuaJIT and Luau, where a userdata cannot have no table.
//!
//! # Safety
//!
//! Every function needs a valid, running `state` with room for four values. `create` and `open`
//! can raise; the others allocate nothing.

use std::ffi::{c_int, c_void};

use mlua::ffi::{self, lua_State};

/// How many links a userdata may have.
pub(super) const MOST: c_int = 3;

/// What Luau calls, in place of `__gc`, as it frees a userdata.
pub(super) type Destructor = unsafe extern "C" fn(*mut lua_State, *mut c_void);

/// Where Luau finds a userdata's destructor.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "luau"), expect(dead_code))]
pub(super) enum Ending {
    Plain,
    Destructor(Destructor),
    Tag(c_int),
}

cfg_select! {
    any(feature = "lua54", feature = "lua55") => {
        /// Whether the links are kept in a table.
        pub(super) const NEED_A_TABLE: bool = false;

        #[inline(always)]
        pub(super) unsafe fn create(state: *mut lua_State, size: usize, links: c_int, _: Ending) -> *mut c_void {
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_newuserdatauv(state, size, links) }
        }

        /// Readies the links of the new userdata on top, which has its metatable.
        #[inline(always)]
        pub(super) unsafe fn begin(_: *mut lua_State) {}

        /// Whether the links of the userdata at `index` can be set.
        #[inline(always)]
        pub(super) unsafe fn are_open(_: *mut lua_State, _index: c_int) -> bool {
            true
        }

        /// Pops a userdata, and gives it room for so many links, unless a finalizer does meanwhile.
        pub(super) unsafe fn open(_: *mut lua_State, _links: c_int) {
            unreachable!("user values are always open")
        }

        /// Pushes link `n` of the userdata at `index`, and says whether it left another value below.
        #[inline]
        pub(super) unsafe fn push(state: *mut lua_State, index: c_int, n: c_int) -> bool {
            // SAFETY: by the module's contract.
            unsafe { ffi::lua_getiuservalue(state, index, n) };
            false
        }

        /// Pops the top value into link `n` of the userdata at `index`, whose links are open.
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
        pub(super) unsafe fn create(state: *mut lua_State, size: usize, _links: c_int, _ending: Ending) -> *mut c_void {
            // SAFETY: by the module's contract.
            unsafe {
                #[cfg(feature = "luau")]
                match _ending {
                    Ending::Plain => {}
                    Ending::Destructor(own) => return ffi::lua_newuserdatadtor(state, size, own),
                    Ending::Tag(tag) => return ffi::lua_newuserdatatagged(state, size, tag),
                }
                ffi::lua_newuserdata(state, size)
            }
        }

        #[inline(always)]
        pub(super) unsafe fn begin(_state: *mut lua_State) {
            // SAFETY: by the module's contract.
            #[cfg(any(feature = "lua51", feature = "luajit"))]
            unsafe {
                ffi::lua_getmetatable(_state, -1);
                ffi::lua_setfenv(_state, -2);
            }
        }

        pub(super) unsafe fn are_open(state: *mut lua_State, index: c_int) -> bool {
            // SAFETY: by the module's contract, and all that is pushed is popped.
            unsafe {
                let index = ffi::lua_absindex(state, index);
                push_table(state, index) && {
                    cfg_select! {
                        feature = "luau" => ffi::lua_rawgeti(state, -1, 2),
                        _ => ffi::lua_getmetatable(state, index),
                    };
                    let is_shared = ffi::lua_rawequal(state, -1, -2) != 0;
                    ffi::lua_pop(state, 2);
                    !is_shared
                }
            }
        }

        pub(super) unsafe fn open(state: *mut lua_State, _links: c_int) {
            // SAFETY: by the module's contract. Luau's finalizers cannot reach a userdata.
            unsafe {
                cfg_select! {
                    feature = "luau" => {{
                        ffi::lua_getmetatable(state, -1);
                        ffi::lua_clonetable(state, -1);
                        ffi::lua_setmetatable(state, -3);
                        ffi::lua_pop(state, 2);
                    }}
                    _ => {{
                        ffi::lua_createtable(state, _links, 0);
                        match are_open(state, -2) {
                            true => ffi::lua_pop(state, 1),
                            #[cfg(any(feature = "lua51", feature = "luajit"))]
                            false => _ = ffi::lua_setfenv(state, -2),
                            #[cfg(any(feature = "lua52", feature = "lua53"))]
                            false => ffi::lua_setuservalue(state, -2),
                        }
                        ffi::lua_pop(state, 1);
                    }}
                }
            }
        }

        /// Pushes the table of links, if there is one.
        #[inline]
        unsafe fn push_table(state: *mut lua_State, index: c_int) -> bool {
            // SAFETY: by the module's contract. On Lua 5.1, every userdata has a table.
            unsafe {
                cfg_select! {
                    feature = "luau" => ffi::lua_getmetatable(state, index) != 0,
                    any(feature = "lua51", feature = "luajit") => {{
                        ffi::lua_getfenv(state, index);
                        true
                    }}
                    _ => ffi::lua_getuservalue(state, index) == ffi::LUA_TTABLE || {
                        ffi::lua_pop(state, 1);
                        false
                    },
                }
            }
        }

        #[inline]
        pub(super) unsafe fn push(state: *mut lua_State, index: c_int, n: c_int) -> bool {
            // SAFETY: by the module's contract.
            unsafe {
                let has_table = push_table(state, index);
                match has_table {
                    true => super::api::push_element(state, -1, (TAKEN + n).into()),
                    false => ffi::lua_pushnil(state),
                }
                has_table
            }
        }

        #[inline]
        pub(super) unsafe fn pop_into(state: *mut lua_State, index: c_int, n: c_int) {
            // SAFETY: the table was made with room, so nothing is allocated.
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
