//! Lua calling Rust, Rust calling Lua, and the values and errors that pass between them.

mod callbacks;
mod collections;
mod contexts;
mod data;
mod errors;
mod files;
mod globals;
mod interop;
mod libraries;
mod modules;
mod own_conversions;
mod raw;
mod results;
mod round_trips;
mod scalars;
mod serde_types;
mod signatures;
mod support;
