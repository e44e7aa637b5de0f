//! The time limit, in calls that run many scripts.

use halua::{Class, Entity, ErrorKind, Runtime};

use crate::support::*;

const SCRIPT: &str = "
function unit:tick()
  while self.is_stuck do pcall(function() while true do end end) end
  self.ticks = self.ticks + 1
end
function unit:later() self:start(function() wait(1) self:tick() end) end";

fn units(rt: &Runtime, stuck: &[bool]) -> (Class<Unit>, Vec<Entity<Unit>>) {
    let class = rt.class::<Unit>("unit", SCRIPT).unwrap();
    let spawn = |&is_stuck| {
        let unit = class.spawn(Unit::default()).unwrap();
        unit.set("is_stuck", is_stuck).unwrap();
        unit
    };
    (class.clone(), stuck.iter().map(spawn).collect())
}

fn ticks(units: &[Entity<Unit>]) -> Vec<i64> {
    units.iter().map(|unit| unit.borrow().unwrap().ticks).collect()
}

#[test]
fn call_all_names_the_entity_that_ran_over_and_calls_the_others() {
    let (rt, _watchdog) = (timed(AMPLE), watchdog("call_all"));
    let (class, all) = units(&rt, &[false, true, false]);
    let error = class.call_all("tick", ()).unwrap_err();
    let id = all[1].id();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    assert_eq!(
        error.to_string(),
        format!("unit:3: time limit of 400ms exceeded (in 'tick' of unit {id})")
    );
    assert_eq!(error.failures().iter().map(|failure| failure.entity).collect::<Vec<_>>(), [id]);
    assert_eq!(ticks(&all), [1, 0, 1]);

    all[1].despawn().unwrap();
    class.call_all("tick", ()).unwrap();
}

#[test]
fn many_entities_that_run_over_do_not_multiply_the_time() {
    let (rt, _watchdog) = (timed(AMPLE), watchdog("call_all"));
    let (class, _) = units(&rt, &[true; 1000]);
    let error = class.call_all("tick", ()).unwrap_err();
    assert_eq!(error.failures().len(), 4);
    assert!(error.to_string().ends_with("no time was left for the rest"), "{error}");
}

#[test]
fn a_batch_that_a_script_asks_for_gets_no_more_time() {
    let (rt, _watchdog) = (timed(AMPLE), watchdog("call_all"));
    let (class, all) = units(&rt, &[true, false]);
    rt.bind_fn("tick_all", move || class.call_all("tick", ()).is_ok()).unwrap();
    assert_eq!(rt.exec("while true do tick_all() end").unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(ticks(&all), [0, 0]);
}

#[test]
fn a_task_that_runs_over_ends_and_the_others_go_on() {
    let (rt, _watchdog) = (timed(AMPLE), watchdog("advance"));
    let (class, all) = units(&rt, &[true, false]);
    class.call_all("later", ()).unwrap();
    let error = rt.advance(1.0).unwrap_err();
    assert_eq!((error.kind(), error.failures()[0].entity), (ErrorKind::Timeout, all[0].id()));
    assert_eq!(ticks(&all), [0, 1]);
    rt.advance(1.0).unwrap();
}

#[test]
fn a_script_that_runs_over_while_loading_changes_nothing() {
    let (rt, _watchdog) = (timed(AMPLE), watchdog("a top level"));
    let (class, all) = units(&rt, &[false]);
    let error = class.reload_from("function unit:tick() end while true do end").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
    let error =
        rt.class::<Unit>("other", "spawn(unit, {ticks = 0}) while true do end").unwrap_err();
    assert_eq!((error.kind(), class.len()), (ErrorKind::Timeout, 1));
    class.call_all("tick", ()).unwrap();
    assert_eq!(ticks(&all), [1]);

    let slow =
        rt.class::<Unit>("slow", "function slow:init() self.ticks = 5 while true do end end");
    let failed = slow.unwrap().spawn(Unit::default()).unwrap_err();
    assert_eq!((failed.error.kind(), failed.value.unwrap().ticks), (ErrorKind::Timeout, 5));
}

#[test]
fn an_entity_that_is_slow_inside_a_binding_is_the_one_that_is_named() {
    let rt = timed(AMPLE);
    rt.bind_fn("nap", || std::thread::sleep(AMPLE)).unwrap();
    let (class, all) = units(&rt, &[false, false]);
    all[0].set("tick", rt.eval::<halua::Callback>("function() nap() end").unwrap()).unwrap();
    class.call_all("later", ()).unwrap();
    for error in [class.call_all("tick", ()).unwrap_err(), rt.advance(1.0).unwrap_err()] {
        let named: Vec<_> = error.failures().iter().map(|failure| failure.entity).collect();
        assert_eq!(named, [all[0].id()]);
    }
    assert_eq!(ticks(&all), [0, 2]);
}

#[test]
fn a_class_that_a_reload_had_no_time_for_is_reloaded_by_the_next() {
    let version = std::rc::Rc::new(std::cell::Cell::new(1));
    let current = version.clone();
    let loader = move |_: &str| Ok(Some(format!("return {}", current.get())));
    let rt = Runtime::builder().time_limit(AMPLE).loader(loader).build().unwrap();
    for name in ["a", "b", "c", "d"] {
        rt.class::<Unit>(name, "while require 'version' > 1 do end return {}").unwrap();
    }
    rt.class::<Unit>("last", "last.version = require 'version'").unwrap();
    version.set(2);
    assert_eq!(rt.reload_changed().unwrap_err().kind(), ErrorKind::Timeout);
    assert_eq!(rt.reload_changed().unwrap(), ["last"]);
    assert_eq!(rt.get::<u8>("last.version").unwrap(), 2);
}
