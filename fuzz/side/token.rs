//! A value that owns heap memory and counts its drops.

use std::cell::Cell;

use halua::{Error, Filled, FromLua, Result, Slot, ToLua, Value};

/// Scripts stop at this many, which bounds their data.
const LIMIT: usize = 400;

thread_local!(static LIVE: Cell<usize> = const { Cell::new(0) });

pub fn live() -> usize {
    LIVE.get()
}

pub fn has_room() -> bool {
    live() < LIMIT
}

#[derive(Debug, PartialEq)]
pub struct Token(Box<u8>);

impl Token {
    pub fn new(number: u8) -> Self {
        LIVE.set(live() + 1);
        Self(Box::new(number))
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new(*self.0)
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        LIVE.set(live().checked_sub(1).expect("a value drops once"));
    }
}

/// A table that is reached twice is converted twice, so the limit applies here too.
impl FromLua for Token {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        if has_room() { value.get().map(Self::new) } else { Err(Error::new("too much data")) }
    }
}

impl ToLua for Token {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(*self.0)
    }
}
