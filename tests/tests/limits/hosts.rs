//! Safe Rust that tries to reach memory that is no longer its own, or helps a script to.

use std::cell::Cell;

use halua::prelude::*;
use halua::{Filled, FromLua, Halua, RawStack, Result, Slot, ToLua, Value, mlua};

use crate::support::Unit;

thread_local!(static RUNTIME: Runtime = Runtime::new().unwrap());

/// Runs a closure in the middle of a conversion.
struct Meanwhile<F>(Cell<Option<F>>);

fn meanwhile<F: FnOnce() -> Result<()>>(run: F) -> Meanwhile<F> {
    Meanwhile(Cell::new(Some(run)))
}

impl<F: FnOnce() -> Result<()>> ToLua for Meanwhile<F> {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        self.0.take().unwrap()()?;
        slot.put(true)
    }
}

#[test]
fn a_missing_argument_stays_missing_whatever_is_pushed() {
    struct Late(String);
    impl FromLua for Late {
        fn from_lua(value: Value<'_>) -> Result<Self> {
            let mut seen = String::new();
            let look = meanwhile(|| {
                seen = value.type_name();
                Ok(())
            });
            RUNTIME.with(|rt| rt.call::<()>("select", (1, "a", "b", look)))?;
            Ok(Self(seen))
        }
    }
    RUNTIME.with(|rt| {
        rt.bind_fn("late", |_: Option<i64>, late: Late| late.0).unwrap();
        assert_eq!(rt.eval::<String>("late()").unwrap(), "no value");
        assert_eq!(rt.eval::<Late>("").unwrap().0, "no value");
        assert_eq!(rt.eval::<(u8, Late)>("1").unwrap().1.0, "no value");
    });
}

#[test]
fn a_raw_stack_cannot_change_inside_another_call() {
    #[lua_fn(raw)]
    fn in_loan(stack: &mut RawStack) -> Result<usize> {
        RUNTIME.with(|rt| rt.lend(std::iter::empty::<(_, &mut Unit)>(), || stack.set_top(500)))?;
        Ok(500)
    }
    #[lua_fn(raw)]
    fn in_mlua(stack: &mut RawStack) -> Result<usize> {
        RUNTIME.with(|rt| rt.lua().pack(Halua(meanwhile(|| stack.set_top(0)))))?;
        Ok(0)
    }
    RUNTIME.with(|rt| {
        rt.bind::<(in_loan, in_mlua)>().unwrap();
        for script in ["in_loan()", "in_mlua({})"] {
            let error = rt.exec(script).unwrap_err().to_string();
            assert!(error.contains("cannot change the stack"), "{error}");
        }
    });
}

#[test]
fn a_getter_that_converts_its_receiver_gets_the_entity() {
    #[derive(LuaEntity)]
    struct Mirror {
        list: Vec<i64>,
    }
    #[lua_methods]
    impl Mirror {
        #[lua(get)]
        fn me(this: mlua::Value) -> mlua::Value {
            this
        }
    }
    let script = "function mirror:look() return rawequal(self.me, self), #self.list, rawequal(self.me, self) end";
    let rt = Runtime::new().unwrap();
    let mirror = rt.class::<Mirror>("mirror", script).unwrap().spawn(Mirror { list: vec![] });
    assert_eq!(mirror.unwrap().call::<(bool, u8, bool)>("look", ()).unwrap(), (true, 0, true));
}

#[cfg(feature = "luau")]
#[test]
fn a_vector_with_a_nan_is_no_key() {
    let rt = Runtime::new().unwrap();
    rt.set("e", rt.class::<Unit>("unit", "").unwrap().spawn(Unit::default()).unwrap()).unwrap();
    let error = rt.exec("e[vector.create(0/0, 0, 0)] = 1").unwrap_err();
    assert_eq!(error.to_string(), "exec:1: table index is NaN");
}
