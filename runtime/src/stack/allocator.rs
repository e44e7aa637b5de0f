//! Tells when an allocation cannot raise, so that it needs no protected call.
//!
//! mlua's allocator refuses a request only under a memory limit: when the system itself refuses,
//! it aborts, as Rust does. So with that allocator and no limit, Lua never runs out of memory.
//!
//! mlua has no quick way to ask for the limit, so this reads it in place. That is fenced like direct
//! slots: it is on only if a probe finds the limit where it is expected, and `c-api` turns it off.

use std::sync::OnceLock;

use mlua::ffi::lua_State;

use super::{api, prim};

/// A native module uses its host's allocator.
const IS_ON: bool = !cfg!(any(feature = "c-api", feature = "module"));

/// The address of mlua's allocator, or zero if allocations must always be protected.
pub(super) fn trusted() -> usize {
    static ADDRESS: OnceLock<usize> = OnceLock::new();
    *ADDRESS.get_or_init(|| {
        if !IS_ON {
            return 0;
        }
        let lua = mlua::Lua::new();
        // SAFETY: the state is alive.
        let (address, data) = unsafe { api::allocator(lua.state()) };
        let found = [0x1234_5678, 0x0765_4321, 0].into_iter().all(|limit| {
            // SAFETY: if mlua can set a limit, `data` is its record of a limit and a usage.
            lua.set_memory_limit(limit).is_ok() && unsafe { limit_in(data.cast()) } == limit
        });
        if found { address } else { 0 }
    })
}

#[inline(always)]
unsafe fn limit_in(data: *const usize) -> usize {
    // SAFETY: the caller gives mlua's record, which has at least two words.
    unsafe { *data.add(1) }
}

/// Whether an allocation on `state`, which must be valid, is sure to return.
#[inline(always)]
pub(super) unsafe fn cannot_fail(state: *mut lua_State, trusted: usize) -> bool {
    // SAFETY: the data is mlua's record when the allocator is mlua's.
    IS_ON
        && unsafe {
            let (address, data) = prim::allocator(state);
            address == trusted && limit_in(data.cast()) == 0
        }
}
