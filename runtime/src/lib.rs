//! Fast, exact Lua bindings from annotated Rust.

#![warn(missing_docs)]

// The floors, from the bottom up. Each imports only from those before it.
mod error;

mod stack;

mod convert;

mod call;

mod describe;

mod object;

mod script;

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
pub use runtime::{Builder, Runtime, bind_into};
pub use script::{Class, Entity, EntityMut, EntityRef, SpawnError};
pub use stack::Value;

/// The macros, and the types that most programs name.
///
/// It leaves out [`Entity`], [`Error`] and [`Result`], which clash with game engines' own.
pub mod prelude {
    pub use halua_macros::*;

    pub use crate::{Callback, Runtime, Variadic};
}
