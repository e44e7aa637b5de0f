//! What is particular to Lua 5.4.

use std::ffi::c_void;

use super::layout::{Node, Slot, Text};

pub(super) type Aligned = u64;

/// The bit of a call's status that says it is a C function.
pub(super) const IN_C: u32 = 1 << 1 << if cfg!(target_endian = "little") { 16 } else { 0 };

#[repr(C)]
pub(super) struct Table {
    pub(super) next: *mut c_void,
    pub(super) tag: u8,
    pub(super) colour: u8,
    pub(super) flags: u8,
    pub(super) log_nodes: u8,
    /// A safe bound for `array`, which may be longer: see `array_len`.
    pub(super) limit: u32,
    array: *mut Slot,
    pub(super) nodes: *mut Node,
    /// Null for the shared, empty node.
    last_free: *mut Node,
    pub(super) metatable: *mut Table,
}

impl Table {
    /// The array's true length. Bit 7 of the flags says that `limit` was lowered from a power of two.
    #[inline(always)]
    pub(super) fn array_len(&self) -> usize {
        let limit = self.limit as usize;
        if self.flags & 0x80 == 0 || limit == 0 { limit } else { limit.next_power_of_two() }
    }

    #[inline(always)]
    pub(super) fn has_own_nodes(&self) -> bool {
        !self.last_free.is_null()
    }

    /// Where the payload and the tag are of the element at `position`, which is within the array.
    #[inline(always)]
    pub(super) fn element(&self, position: usize) -> (*mut u64, *mut u8) {
        let slot = self.array.wrapping_add(position);
        (slot.cast(), slot.cast::<u8>().wrapping_add(std::mem::offset_of!(Slot, tag)))
    }
}

/// # Safety
///
/// `text` is a live long string.
#[inline(always)]
pub(super) unsafe fn long_bytes(text: *const Text) -> *const u8 {
    // SAFETY: by the caller's promise.
    unsafe { (&raw const (*text).bytes).cast() }
}
