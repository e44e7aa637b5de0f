//! Types with serde's traits, under halua's own conversion rules.

mod read;
mod write;

use std::fmt::Display;

use super::{Filled, FromLua, Serde, Slot, ToLua};
use crate::error::{Error, Result};
use crate::stack::Value;

impl<T: serde::de::DeserializeOwned + 'static> FromLua for Serde<T> {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        T::deserialize(read::Reader(value)).map(Self)
    }
}

impl<T: serde::Serialize> ToLua for Serde<T> {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        write::Node::of(&self.0)?.to_lua(slot)
    }
}

impl serde::de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::conversion(message)
    }
}

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::conversion(message)
    }
}
