//! Small Lua values that would be huge in Rust.

use std::collections::HashMap;

use halua::prelude::*;
use halua::{ErrorKind, FromLua, Serde};

use crate::support::Unit;

#[derive(LuaData, Clone, serde::Deserialize)]
struct Tree {
    children: Vec<Tree>,
}

#[derive(LuaData, Clone)]
enum Part {
    Nothing,
    Inner { node: Box<Node> },
}

#[derive(LuaEntity, Clone, Default)]
struct Node {
    text: String,
    list: Vec<Node>,
    left: Option<Box<Node>>,
    right: Option<Box<Node>>,
    part: Option<Part>,
    pair: Option<(Box<Node>, bool)>,
}

fn limited() -> Runtime {
    Runtime::builder().memory_limit(4 << 20).build().unwrap()
}

#[track_caller]
fn too_large<T: FromLua>(rt: &Runtime, script: &str) {
    let error = rt.eval::<T>(script).err().expect(script);
    assert_eq!(error.kind(), ErrorKind::Limit, "{script}: {error}");
    assert!(error.to_string().contains("too large to copy"), "{script}: {error}");
}

const SHARED: &str =
    "local t = {children = {}} for _ = 1, 50 do t = {children = {t, t}} end return t";
const COPIES: &str =
    "local function copies(v, n) local t = {} for i = 1, n do t[i] = v end return t end ";

#[test]
fn a_table_shared_many_times_over_is_refused_without_any_limit_set() {
    too_large::<Tree>(&Runtime::new().unwrap(), SHARED);
    too_large::<Vec<Vec<u8>>>(
        &Runtime::new().unwrap(),
        &format!("{COPIES}return copies(('x'):rep(1e6), 1e5)"),
    );
}

#[test]
fn every_way_of_sharing_counts() {
    let rt = limited();
    rt.set("node", Node { text: "x".repeat(100_000), ..Node::default() }).unwrap();
    let with = |script: &str| format!("{COPIES}return {script}");
    too_large::<Serde<Tree>>(&rt, SHARED);
    too_large::<Vec<Vec<f64>>>(&rt, &with("copies(copies(1, 2e4), 2e4)"));
    too_large::<Vec<HashMap<i64, bool>>>(&rt, &with("copies(copies(true, 2e4), 2e4)"));
    too_large::<Vec<Vec<Option<f64>>>>(&rt, &with("copies({[60000] = 1}, 2e4)"));
    too_large::<Vec<Node>>(&rt, &with("copies(node, 2e4)"));
    too_large::<Serde<Vec<String>>>(&rt, &with("copies(('x'):rep(1e5), 2e4)"));
    too_large::<Variadic<String>>(
        &rt,
        &with("(table.unpack or unpack)(copies(('x'):rep(1e5), 5000))"),
    );
}

#[test]
fn large_values_and_ordinary_sharing_pass() {
    let rt = Runtime::new().unwrap();
    let grid: Vec<Vec<f64>> =
        rt.eval(format!("{COPIES}return copies(copies(1, 2000), 2000)")).unwrap();
    assert_eq!((grid.len(), grid[1999].len()), (2000, 2000));
    let trees: Vec<Tree> =
        rt.eval(format!("{COPIES}return copies({{children = {{}}}}, 2e5)")).unwrap();
    assert_eq!(trees.len(), 200_000);
    // The bound is for each conversion alone.
    let rt = limited();
    rt.bind_fn("count", |texts: Vec<String>| texts.len()).unwrap();
    rt.exec("local t = {('x'):rep(1e5)} for _ = 1, 2000 do count(t) end").unwrap();
}

#[test]
fn an_object_cannot_double_itself_without_end() {
    for step in ["a.list = {a, a}", "a.list:push(a)", "a.left = a a.right = a"] {
        let rt = Runtime::new().unwrap();
        rt.set("a", Node { text: "x".repeat(1 << 20), ..Node::default() }).unwrap();
        too_large::<()>(&rt, &format!("for _ = 1, 100 do {step} end"));
    }
}

#[test]
fn an_object_cannot_deepen_itself_through_an_enum_or_a_tuple() {
    for step in ["a.part = {kind = 'inner', node = a}", "a.pair = {a, true}"] {
        let rt = Runtime::new().unwrap();
        rt.set("a", Node::default()).unwrap();
        let error = rt.exec(format!("for _ = 1, 1000 do {step} end")).unwrap_err().to_string();
        assert!(error.contains("nested more than 128 levels deep"), "{error}");
    }
}

#[test]
fn a_giant_index_into_a_view_allocates_nothing() {
    let rt = Runtime::new().unwrap();
    rt.set("a", Node::default()).unwrap();
    for script in
        ["a.list[2^40] = a", "a.list:insert(2^53, a)", "a.list:remove(2^31)", "a.list[-2^40] = a"]
    {
        let error = rt.exec(script).unwrap_err().to_string();
        assert!(error.ends_with("(index out of range; the length is 0)"), "{error}");
    }
    assert!(rt.eval::<bool>("a.list[2^40] == nil and #a.list == 0").unwrap());
}

#[test]
fn many_failures_do_not_each_keep_a_long_message() {
    let rt = Runtime::new().unwrap();
    let script = "local why = ('x'):rep(1e5) function unit:fail() error(why, 0) end";
    let units = rt.class::<Unit>("unit", script).unwrap();
    (0..200).for_each(|_| _ = units.spawn(Unit::default()).unwrap());
    let error = units.call_all("fail", ()).unwrap_err();
    let lengths = error.failures().iter().map(|failure| failure.error.to_string().len());
    assert_eq!(lengths.collect::<Vec<_>>(), [&[100_000][..], &[4099; 99], &[515; 100]].concat());
}
