//! The facade: the state, its libraries, and binding.

mod builder;
mod facade;

pub use builder::Builder;
pub use facade::{Runtime, bind_into};
