//! Values and types that recurse, none of which may overflow the host's stack.

use std::collections::HashMap;

use halua::prelude::*;
use halua::{ErrorKind, Serde};

#[derive(LuaEntity, Clone, Default)]
struct Link {
    next: Option<Box<Link>>,
    list: Vec<Link>,
    map: HashMap<String, Link>,
}

#[test]
fn an_object_cannot_be_copied_into_itself_without_end() {
    for step in ["a.next = {next = a, list = {}, map = {}}", "a.list = {a}", "a.map.a = a"] {
        let rt = Runtime::new().unwrap();
        rt.set("a", Link::default()).unwrap();
        rt.exec(format!("for i = 1, 60 do {step} end")).unwrap();
        let error = rt.exec(format!("for i = 1, 200 do {step} end")).unwrap_err().to_string();
        assert!(error.contains("nested more than 128 levels deep"), "{error}");
    }
}

#[test]
fn a_deep_read_only_copy_is_refused_by_to_table() {
    #[derive(LuaEntity)]
    struct Bag {
        pair: (mlua::Value, i64),
    }
    let rt = Runtime::new().unwrap();
    rt.set("bag", Bag { pair: (mlua::Value::Boolean(true), 1) }).unwrap();
    rt.exec("for i = 1, 200 do bag.pair = {bag.pair, 1} end").unwrap();
    let error = rt.exec("bag.pair:to_table()").unwrap_err().to_string();
    assert!(error.contains("nested more than 128 levels deep"), "{error}");
}

#[test]
fn a_type_that_wraps_itself_gives_up() {
    #[derive(LuaData, Debug, PartialEq)]
    #[lua(untagged)]
    enum Loose {
        Number(f64),
        Boxed(Box<Loose>),
    }
    #[derive(serde::Deserialize, Debug, PartialEq)]
    struct Chain(Option<Box<Chain>>);

    let rt = Runtime::new().unwrap();
    assert_eq!(rt.eval::<Loose>("'x'").unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(rt.eval::<Loose>("1.5").unwrap(), Loose::Number(1.5));
    let error = rt.eval::<Serde<Chain>>("1").err().unwrap().to_string();
    assert!(error.contains("nested more than 128 levels deep"), "{error}");
}
