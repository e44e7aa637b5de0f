//! What Lua 5.4 and 5.5 share.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;

#[cfg_attr(feature = "lua54", path = "lua54.rs")]
#[cfg_attr(feature = "lua55", path = "lua55.rs")]
mod lua;

pub(in crate::stack::direct) use lua::Table;
use lua::{Aligned, IN_C};

use super::{Payload, Slot};

pub(in crate::stack::direct) type Tag = u8;
pub(in crate::stack::direct) const TRUE: Tag = 0x11;
pub(in crate::stack::direct) const INTEGER: Tag = 0x03;
pub(in crate::stack::direct) const FLOAT: Tag = 0x13;

/// The colour of an object that the collector has finished with.
pub(in crate::stack::direct) const BLACK: u8 = 1 << 5;

/// The bits of a table's flags that remember which metamethods it lacks.
pub(in crate::stack::direct) const ABSENT_METAMETHODS: u8 = 0x3f;

#[repr(C)]
pub(in crate::stack::direct) struct Global {
    pub(in crate::stack::direct) allocator: usize,
    pub(in crate::stack::direct) allocator_data: *mut c_void,
}

impl Global {
    /// Runs `body`. No finalizer's error comes out of an allocation here.
    #[inline(always)]
    pub(in crate::stack::direct) unsafe fn undisturbed<R>(
        _: *mut Self,
        body: impl FnOnce() -> R,
    ) -> Option<R> {
        Some(body())
    }
}

/// `CallInfo`.
#[repr(C)]
pub(in crate::stack::direct) struct Call {
    pub(in crate::stack::direct) function: *mut Slot,
    pub(in crate::stack::direct) limit: *mut Slot,
    previous: *mut Call,
    next: *mut Call,
    /// In a Lua function's frame, its next instruction.
    instruction: *const u32,
    rest: [usize; 2],
    transfer: c_int,
    status: u32,
}

impl Call {
    /// Whether this call of a C function was made by the lookup in a method call.
    pub(in crate::stack::direct) unsafe fn is_for_method(this: *const Self) -> Option<bool> {
        const OPCODE: u32 = 0x7f;
        const OP_GETTABLE: u32 = 12;
        const OP_SELF: u32 = 20;
        // SAFETY: a running C function has a caller. A Lua frame that has called out has saved the
        // place after its running instruction.
        let running = unsafe {
            let caller = (*this).previous;
            ((*caller).status & IN_C == 0).then(|| *(*caller).instruction.sub(1))
        };
        match running.map(|running| (running & OPCODE, running >> 7 & 0xff, running >> 24)) {
            // In a function with over 255 constants, Lua 5.5 calls a method so, with the key two
            // registers above the result. Other code hardly ever has it there.
            Some((OP_GETTABLE, result, key)) if cfg!(feature = "lua55") && key == result + 2 => {
                None
            }
            other => Some(other.is_some_and(|(operation, ..)| operation == OP_SELF)),
        }
    }
}

#[repr(C)]
pub(in crate::stack::direct) struct Userdata {
    next: *mut c_void,
    tag: u8,
    pub(in crate::stack::direct) colour: u8,
    user_values: u16,
    len: usize,
    pub(in crate::stack::direct) metatable: *mut Table,
    /// The memory, when there are no user values.
    memory: [Aligned; 0],
    gray_list: *mut c_void,
    alignment: [Aligned; 0],
    values: [Slot; 0],
}

impl Userdata {
    /// The memory, which follows the user values. If `is_usual`, there is most often one of those.
    #[inline(always)]
    pub(in crate::stack::direct) unsafe fn memory(this: *mut Self, is_usual: bool) -> *mut u8 {
        // SAFETY: the caller gives a live userdata.
        unsafe {
            let (count, values) = ((*this).user_values, (&raw mut (*this).values).cast::<Slot>());
            // With a branch for the usual count, a property's address need not wait for it.
            if is_usual {
                if count == 1 {
                    return values.add(1).cast();
                }
                std::hint::cold_path();
            }
            if count == 0 {
                std::hint::cold_path();
                return (&raw mut (*this).memory).cast();
            }
            values.add(count.into()).cast()
        }
    }

    /// Link `n`, if the userdata has it.
    #[inline(always)]
    pub(in crate::stack::direct) unsafe fn link(this: *const Self, n: c_int) -> Option<Slot> {
        // SAFETY: the caller gives a live userdata, whose user values are read within their count.
        unsafe {
            let is_there = (1..=c_int::from((*this).user_values)).contains(&n);
            is_there.then(|| *(&raw const (*this).values).cast::<Slot>().add(n as usize - 1))
        }
    }
}

/// An entry of a table. It starts with its value.
#[repr(C)]
pub(in crate::stack::direct) struct Node {
    payload: MaybeUninit<Payload>,
    pub(in crate::stack::direct) tag: Tag,
    pub(in crate::stack::direct) key_tag: Tag,
    /// The distance to the next node of the chain, or zero.
    next: c_int,
    pub(in crate::stack::direct) key: MaybeUninit<Payload>,
}

impl Node {
    #[inline(always)]
    pub(in crate::stack::direct) unsafe fn next(this: *mut Self) -> Option<*mut Self> {
        // SAFETY: the caller gives a live node, and Lua keeps each chain within the table's nodes.
        unsafe { ((*this).next != 0).then(|| this.offset((*this).next as isize)) }
    }

    /// Copies a table's `count` nodes, with their chains.
    #[inline(always)]
    pub(in crate::stack::direct) unsafe fn copy_all(
        from: *const Self,
        to: *mut Self,
        count: usize,
    ) {
        // SAFETY: the caller gives so many nodes of two tables.
        unsafe { to.copy_from_nonoverlapping(from, count) }
    }

    /// Where the chain of an integer key starts, among nodes that are numbered up to `last`.
    #[inline(always)]
    pub(in crate::stack::direct) fn start_of_integer(n: u32, last: u32) -> u32 {
        n % (last | 1)
    }
}
