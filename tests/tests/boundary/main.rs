//! The rules at the C boundary: whatever Lua does, no Rust value leaks, drops twice or dangles.
//!
//! CI also runs this suite under valgrind.

mod collector;
// When Lua 5.1 or 5.2 runs out of memory while growing a table, that table can lose entries.
#[cfg(not(any(feature = "lua51", feature = "lua52")))]
mod memory;
mod scene;
