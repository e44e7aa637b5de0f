//! Classes and entities: loading, ticking, waiting and reloading.

mod attach;
mod batch;
mod builtins;
mod class;
mod define;
mod dispatch;
mod entity;
mod environment;
mod handlers;
mod instance;
mod libraries;
mod mistakes;
mod modules;
mod outline;
mod reload;
mod source;
mod tasks;
mod top_level;
mod world;

pub(crate) use attach::{call_each, lend};
pub(crate) use builtins::guard_rawset;
pub use class::{Class, SpawnError};
pub use entity::{Entity, EntityMut, EntityRef};
pub(crate) use libraries::{follow_host, isolate_libraries};
pub(crate) use modules::{Loader, Modules};
pub(crate) use outline::{ClassOutline, outline_classes};
pub(crate) use reload::reload_changed;
pub(crate) use source::Origin;
pub(crate) use tasks::advance;
pub(crate) use world::is_alive;
