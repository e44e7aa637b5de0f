//! The facade: the state, its libraries, and binding.

mod builder;
mod facade;
#[cfg(feature = "module")]
mod native;

pub use builder::Builder;
pub use facade::{Runtime, bind_into, definitions};
#[cfg(feature = "module")]
pub use native::{open_definitions, open_module};
