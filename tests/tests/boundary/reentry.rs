//! Code that runs in the middle of a conversion or a call, and changes what that is using.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use halua::prelude::*;
use halua::{Filled, RawStack, Result, Slot, ToLua};

#[test]
fn a_map_that_is_resized_while_it_is_read_is_refused() {
    #[derive(LuaData, Debug)]
    struct Point {
        x: i64,
    }
    let read = Runtime::new().unwrap().eval::<BTreeMap<i64, Point>>(
        "local t = {}
        for i = 1, 64 do t[i] = {x = i} end
        t[1000], t[1001] = {x = 0}, {x = 0}
        t[60] = setmetatable({}, {__index = function()
          for i = 1, 64 do t[i] = nil end
          for i = 2000, 2100 do t[i] = {x = 0} end
          return 60
        end})
        return t",
    );
    let error = read.unwrap_err().to_string();
    assert!(error.contains("the table changed while it was being read"), "{error}");
}

#[test]
fn a_slot_cannot_be_filled_from_inside_another_conversion() {
    struct Outer(Callback);
    struct Inner<'a, 's>(Cell<Option<Slot<'s>>>, &'a Cell<Option<Filled<'s>>>);
    impl ToLua for Inner<'_, '_> {
        fn to_lua<'t>(&self, _: Slot<'t>) -> Result<Filled<'t>> {
            self.1.set(Some(self.0.take().unwrap().put(1)?));
            Err(mlua::Error::runtime("never mind").into())
        }
    }
    impl ToLua for Outer {
        fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
            let filled = Cell::new(None);
            self.0.call::<()>(Inner(Cell::new(Some(slot)), &filled)).unwrap_err();
            Ok(filled.take().unwrap())
        }
    }
    let rt = Runtime::new().unwrap();
    rt.bind_fn("make", |f: Callback| vec![Outer(f)]).unwrap();
    let error = rt.exec("make(function() end)").unwrap_err().to_string();
    assert!(error.contains("a slot was filled from inside another conversion"), "{error}");
}

#[test]
fn a_raw_stack_cannot_pop_what_a_conversion_is_building() {
    struct Popper<'a, 'f>(RefCell<&'a mut RawStack<'f>>);
    impl ToLua for Popper<'_, '_> {
        fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
            self.0.borrow_mut().set_top(-2)?;
            slot.put(1)
        }
    }
    #[lua_fn(raw)]
    fn popper(stack: &mut RawStack) -> Result<usize> {
        let f: Callback = stack.get(1)?;
        f.call::<()>(vec![Popper(RefCell::new(stack))])?;
        Ok(0)
    }
    let rt = Runtime::new().unwrap();
    rt.bind::<popper>().unwrap();
    let error = rt.exec("popper(function() end)").unwrap_err().to_string();
    assert!(error.contains("cannot change the stack while a conversion is using it"), "{error}");
}

#[cfg(any(feature = "lua54", feature = "lua55"))]
#[derive(LuaEntity)]
struct Unit {
    hp: i64,
}

#[cfg(feature = "lua54")]
#[test]
fn a_finalizer_cannot_close_a_failed_task_under_its_traceback() {
    const SCRIPT: &str = r#"
        local co, skip
        local function arm()
          setmetatable({}, {__gc = function()
            if co and coroutine.status(co) == "dead" then
              skip = skip - 1
              if skip < 0 then coroutine.close(co); co = nil end
            end
            arm()
          end})
        end
        local dive = load([[
          local function dive(n) if n == 0 then error("the bottom") end dive(n - 1) end
          return dive]], "=" .. ("n"):rep(55))()
        function unit:go(skips)
          collectgarbage("incremental", 4, 1000, 40)
          collectgarbage()
          arm()
          self:start(function() co, skip = coroutine.running(), skips; dive(15) end)
        end"#;
    for skips in 0..4 {
        let rt = Runtime::new().unwrap();
        let unit = rt.class::<Unit>("unit", SCRIPT).unwrap().spawn(Unit { hp: 1 }).unwrap();
        let error = unit.call::<()>("go", skips).unwrap_err().to_string();
        assert!(error.contains("the bottom"), "{error}");
    }
}

#[cfg(feature = "lua55")]
#[test]
fn a_coroutine_cannot_close_itself_across_a_binding() {
    let rt = Runtime::new().unwrap();
    rt.bind_fn("visit", |f: Callback| f.call::<()>(&mut Unit { hp: 7 })).unwrap();
    for close in ["coroutine.close(coroutine.running())", "coroutine.close()"] {
        let (ok, error): (bool, String) = rt
            .eval(format!(
                "coroutine.resume(coroutine.create(function() visit(function(u) kept = u; {close} end) end))"
            ))
            .unwrap();
        assert!(!ok && error.contains("cannot close a running coroutine"), "{error}");
        assert!(rt.eval::<i64>("kept.hp").is_err());
    }
    assert!(rt.eval::<bool>("coroutine.resume(coroutine.create(coroutine.close))").unwrap());
}
