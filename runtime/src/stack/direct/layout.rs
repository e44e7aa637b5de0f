//! The structures that Lua 5.4 and 5.5 share, as far as they are used.

use std::ffi::{c_int, c_void};

pub(super) use super::lua::{Aligned, IN_C, Table, long_bytes};

// A tag has the type in bits 0 to 3, the variant in 4 and 5, and in 6 whether it is collectable.
pub(super) const TYPE: u8 = 0x0f;
pub(super) const COLLECTABLE: u8 = 0x40;
pub(super) const NIL: u8 = 0x00;
pub(super) const FALSE: u8 = 0x01;
pub(super) const TRUE: u8 = 0x11;
pub(super) const LIGHT_USERDATA: u8 = 0x02;
pub(super) const INTEGER: u8 = 0x03;
pub(super) const FLOAT: u8 = 0x13;
pub(super) const SHORT_STRING: u8 = 0x44;
pub(super) const LONG_STRING: u8 = 0x54;
pub(super) const TABLE: u8 = 0x45;
pub(super) const USERDATA: u8 = 0x47;

/// The colour of an object that the collector has finished with.
pub(super) const BLACK: u8 = 1 << 5;

/// The bits of a table's flags that remember which metamethods it lacks.
pub(super) const ABSENT_METAMETHODS: u8 = 0x3f;

#[derive(Clone, Copy)]
#[repr(C)]
pub(super) union Payload {
    pub(super) integer: i64,
    pub(super) float: f64,
    pub(super) pointer: *mut c_void,
}

/// `TValue`. Its padding is in use in stacks and nodes, so it is only ever written field by field.
#[derive(Clone, Copy)]
#[repr(C)]
pub(in crate::stack) struct Pin {
    pub(super) payload: std::mem::MaybeUninit<Payload>,
    pub(super) tag: u8,
}
pub(super) type Slot = Pin;

#[repr(C)]
pub(super) struct State {
    pub(super) next: *mut c_void,
    pub(super) header: [u8; 6],
    pub(super) top: *mut Slot,
    pub(super) global: *mut Global,
    pub(super) call: *mut Call,
}

#[repr(C)]
pub(super) struct Global {
    pub(super) allocator: usize,
    pub(super) allocator_data: *mut c_void,
}

/// `CallInfo`.
#[repr(C)]
pub(super) struct Call {
    pub(super) function: *mut Slot,
    pub(super) limit: *mut Slot,
    pub(super) previous: *mut Call,
    pub(super) next: *mut Call,
    /// In a Lua function's frame, its next instruction.
    pub(super) instruction: *const u32,
    pub(super) rest: [usize; 2],
    pub(super) transfer: c_int,
    pub(super) status: u32,
}

#[repr(C)]
pub(super) struct Text {
    pub(super) next: *mut c_void,
    pub(super) header: [u8; 3],
    pub(super) short_len: u8,
    pub(super) hash: u32,
    pub(super) long_len: usize,
    /// The bytes, or for a long string of Lua 5.5, a pointer to them.
    pub(super) bytes: [u8; 0],
}

#[repr(C)]
pub(super) struct Userdata {
    pub(super) next: *mut c_void,
    pub(super) tag: u8,
    pub(super) colour: u8,
    pub(super) user_values: u16,
    pub(super) len: usize,
    pub(super) metatable: *mut Table,
    /// The memory, when there are no user values.
    pub(super) memory: [Aligned; 0],
    pub(super) gray_list: *mut c_void,
    pub(super) alignment: [Aligned; 0],
    pub(super) values: [Slot; 0],
}

#[repr(C)]
pub(super) struct Closure {
    pub(super) next: *mut c_void,
    pub(super) header: [u8; 3],
    pub(super) gray_list: *mut c_void,
    pub(super) function: *mut c_void,
    pub(super) upvalues: [Slot; 0],
}

#[repr(C)]
pub(super) struct Node {
    pub(super) payload: Payload,
    pub(super) tag: u8,
    pub(super) key_tag: u8,
    pub(super) next: c_int,
    pub(super) key: std::mem::MaybeUninit<Payload>,
}
