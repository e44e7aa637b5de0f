//! A conversion, a raw function or a lazy iterator cannot keep what it is lent.

use std::cell::Cell;

use halua::__private::{Frame, Results};
use halua::prelude::*;
use halua::{Filled, FromLua, RawStack, Result, Slot, ToLua, Value};

thread_local! {
    static VALUE: Cell<Option<Value<'static>>> = const { Cell::new(None) };
    static SLOT: Cell<Option<Slot<'static>>> = const { Cell::new(None) };
    static STACK: Cell<Option<&'static RawStack<'static>>> = const { Cell::new(None) };
}

struct Text(&'static str);

impl FromLua for Text {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.as_str().map(Self)
    }
}

struct Bytes(&'static [u8]);

impl FromLua for Bytes {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.as_bytes().map(Self)
    }
}

struct Keeper;

impl FromLua for Keeper {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        VALUE.set(Some(value));
        Ok(Self)
    }
}

impl ToLua for Keeper {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        SLOT.set(Some(slot));
        Err(halua::Error::new("kept"))
    }
}

#[lua_fn(raw)]
fn raw(stack: &mut RawStack) -> usize {
    STACK.set(Some(stack));
    0
}

fn swap_stacks(outer: &mut RawStack, inner: &mut RawStack) {
    std::mem::swap(outer, inner);
}

#[lua_fn]
fn boxed(text: &str) -> Box<dyn Iterator<Item = char>> {
    Box::new(text.chars())
}

fn lazy<'f>(frame: &Frame<'f>, text: &str) -> Result<Results<'f>> {
    frame.iterate(text.chars())
}

fn main() {}
