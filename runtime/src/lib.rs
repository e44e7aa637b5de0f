//! Fast, exact Lua bindings from annotated Rust.
//!
//! Put [`#[lua_fn]`](lua_fn) on functions and [`#[derive(LuaEntity)]`](derive@LuaEntity) on structs,
//! and scripts use both as if they were Lua's own. The data stays in Rust.
//!
//! ```
//! use halua::prelude::*;
//!
//! #[lua_fn]
//! fn add(a: i64, b: i64) -> i64 { a + b }
//!
//! #[derive(LuaEntity)]
//! struct Counter { count: i64 }
//!
//! let rt = Runtime::new()?;
//! rt.bind::<add>()?;
//! let counters = rt.class::<Counter>("counter", "
//!     function counter:tick(step) self.count = add(self.count, step) end
//! ")?;
//! let counter = counters.spawn(Counter { count: 0 })?;
//! counters.call_all("tick", 2)?;
//! assert_eq!(counter.borrow()?.count, 2);
//! # Ok::<(), halua::Error>(())
//! ```
//!
//! Start at [`Runtime`]. [`Class`] and [`Entity`] script game entities; [`FromLua`] and [`ToLua`]
//! are the conversions.
//!
//! | Cargo feature | Effect |
//! |---|---|
//! | `lua54`, `vendored` (default) | Builds Lua 5.4 from source and links it statically |
//! | `lua51`, `lua52`, `lua53`, `lua55`, `luajit`, `luau` | Another Lua, with the default features off |
//! | `module` | Builds a native module, for the interpreter that loads it. Excludes `vendored` |
//! | `glam` | glam's vectors and `Quat` as objects |
//! | `serde` | `Serde<T>`, for types with serde's traits |
//! | `c-api` | Reaches Lua only through its C API, never its memory. Slower |

#![warn(missing_docs)]

// The floors, from the bottom up. Each imports only from those before it.
mod error;

mod stack;

mod convert;

mod call;

mod describe;

mod object;

mod script;

mod editor;

mod runtime;

#[doc(hidden)]
#[path = "generated.rs"]
pub mod __private;

#[cfg(feature = "glam")]
mod glam;

pub use call::{Callback, TypedCallback};
#[cfg(feature = "serde")]
pub use convert::Serde;
pub use convert::{Filled, FromLua, Halua, Mlua, RawStack, Slot, ToLua, Variadic};
pub use describe::{Bind, IntoFunction};
pub use error::{EntityId, Error, ErrorKind, Failure, Result};
pub use halua_macros::*;
pub use mlua;
pub use object::LuaEntity;
pub use runtime::{Builder, Runtime, bind_into, definitions};
pub use script::{Class, Entity, EntityMut, EntityRef, SpawnError};
pub use stack::Value;

/// The macros, and the types that most programs name.
///
/// It leaves out [`Entity`], [`Error`] and [`Result`], which clash with game engines' own.
pub mod prelude {
    pub use halua_macros::*;

    pub use crate::{Callback, Runtime, Variadic};
}
