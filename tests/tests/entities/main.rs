//! Classes and entities, as a game uses them.

mod attach;
mod batch;
mod classes;
mod handles;
mod inheritance;
mod lifecycle;
mod lookup;
mod memory;
mod reload;
mod reload_helpers;
mod require;
mod scripting;
mod support;
mod tasks;

#[global_allocator]
static HEAP: halua_tests::heap::Counting = halua_tests::heap::Counting;
