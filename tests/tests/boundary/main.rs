//! The rules at the C boundary: whatever Lua does, no Rust value leaks, drops twice or dangles.
//!
//! CI also runs this suite under valgrind.

mod collector;
mod memory;
mod mischief;
mod recursion;
mod reentry;
mod scene;
mod sweep;
