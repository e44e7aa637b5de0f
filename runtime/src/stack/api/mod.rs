//! The slot primitives, on Lua's C API. Each call into Lua counts, so these make as few as they can.
//!
//! # Safety
//!
//! Every function needs a valid, running `state`, and positive indices. Those that push need room
//! for what they push. Those that take a `table` need a table at that index. None raises.

// With direct slots, only the fall-through cases and the probe come here.
#![allow(dead_code)]

mod slots;
mod tables;
mod userdata;

pub use slots::Scalar;
pub(super) use slots::*;
pub(super) use tables::*;
pub(crate) use userdata::Via;
pub(super) use userdata::*;

pub(super) const IS_DIRECT: bool = false;
