//! What is particular to Lua 5.5.

use std::ffi::c_void;

use super::Node;

/// Aligned as C's `long double`.
#[repr(C)]
#[cfg_attr(
    not(any(target_env = "msvc", all(target_vendor = "apple", target_arch = "aarch64"))),
    repr(align(16))
)]
pub(in crate::stack::direct) struct Aligned(u64);

/// The bit of a call's status that says it is a C function.
pub(super) const IN_C: u32 = 1 << 15;

#[repr(C)]
pub(in crate::stack::direct) struct Table {
    next: *mut c_void,
    tag: u8,
    pub(in crate::stack::direct) colour: u8,
    pub(in crate::stack::direct) flags: u8,
    pub(in crate::stack::direct) log_nodes: u8,
    pub(in crate::stack::direct) limit: u32,
    /// Payloads grow down from here. Above it come a hint for `#`, and then the tags.
    array: *mut u64,
    pub(in crate::stack::direct) nodes: *mut Node,
    pub(in crate::stack::direct) metatable: *mut Table,
}

impl Table {
    #[inline(always)]
    pub(in crate::stack::direct) fn array_len(&self) -> usize {
        self.limit as usize
    }

    /// Bit 6 of the flags says that the table has the shared, empty node.
    #[inline(always)]
    pub(in crate::stack::direct) fn has_own_nodes(&self) -> bool {
        self.flags & 0x40 == 0
    }

    /// Where the payload and the tag are of the element at `position`, which is within the array.
    #[inline(always)]
    pub(in crate::stack::direct) fn element(&self, position: usize) -> (*mut u64, *mut u8) {
        let tags = self.array.cast::<u8>().wrapping_add(size_of::<u32>());
        (self.array.wrapping_sub(1 + position), tags.wrapping_add(position))
    }
}
