//! The bound functions. Most return their arguments, so each conversion runs in both directions.

use std::collections::{BTreeMap, BTreeSet};

use halua::{Class, Result, TypedCallback, prelude::*};

use crate::types::*;

/// Declares functions that note what Rust received, and return it.
macro_rules! echo {
    ($($name:ident($($arg:ident: $type:ty),+);)+) => {$(
        #[lua_fn]
        pub fn $name($($arg: $type),+) -> ($($type,)+) {
            crate::note(format!("got {:?}", ($(&$arg,)+)));
            ($($arg,)+)
        }
    )+};
}

echo! {
    signed(a: i8, b: i16, c: i32, d: i64, e: i128);
    unsigned(a: u8, b: u16, c: u32, d: usize, e: u64);
    floats(a: f32, b: Option<f64>, c: bool);
    lists(a: Vec<i64>, b: Vec<Option<i16>>, c: [f64; 3]);
    words(a: Box<[String]>, b: Vec<Vec<u32>>);
    maps(a: Counts, b: BTreeMap<i64, String>, c: BTreeSet<String>);
    data(a: Shape, b: Tree, c: (i64, Option<String>));
    forest(a: BTreeMap<String, Tree>);
    nodes(a: Vec<Node>, b: BTreeMap<String, Node>);
}

#[lua_fn] fn texts<'a>(a: &'a str, b: &[u8], c: String, d: char) -> (&'a str, Vec<u8>, String, char) { (a, b.into(), c, d) }
#[lua_fn] fn many(values: Variadic<i64>) -> Variadic<i64> { values }
#[lua_fn] fn range_of(#[lua(default = 2)] count: u8) -> Vec<u32> { (0..count.into()).collect() }
#[lua_fn] fn id(number: u8) -> Id { Id(number) }
#[lua_fn] fn apply(f: TypedCallback<i64, Option<i64>>, x: i64) -> Result<Option<i64>> { f.call(x) }
#[lua_fn] fn each(list: &[i64], f: Callback) -> Result<()> { list.iter().try_for_each(|&x| f.call((x, "a", vec![x]))) }
#[lua_fn] fn count_to(end: u8) -> impl Iterator<Item = (u8, Node)> { (0..end.min(3)).map(|n| (n, Node::new(0))) }
#[lua_fn(errors = "return")] fn halve(x: i64) -> Result<i64, &'static str> { if x % 2 == 0 { Ok(x / 2) } else { Err("odd") } }
#[lua_fn] fn tick_all(class: Class<Mob>, x: i64) -> Result<()> { class.call_all("tick", x) }

#[lua_fn(name = "pick")] fn pick_byte(x: u8) -> (u8, u8) { (1, x) }
#[lua_fn(name = "pick")] fn pick_float(x: f64) -> (u8, f64) { (2, x) }
#[lua_fn(name = "pick")] fn pick_two(x: i64, text: &str) -> (u8, i64, usize) { (3, x, text.len()) }
#[lua_fn(name = "pick")] fn pick_node(node: &Node) -> &Node { node }
#[lua_fn(name = "pick")] fn pick_list(list: Vec<f64>) -> Vec<f64> { list }
#[lua_fn(name = "pick")] fn pick_tree(tree: Option<Tree>) -> Option<Tree> { tree }

// For the prelude.
#[lua_fn] fn note(line: &[u8]) { crate::note(String::from_utf8_lossy(line).into()) }
#[lua_fn] fn has_room() -> bool { crate::token::has_room() }
#[lua_fn] fn touch_node(_node: &mut Node) {}
#[lua_fn] fn touch_vec(_vec: &mut Vec2) {}

pub fn bind(rt: &Runtime) -> Result<()> {
    rt.bind::<(signed, unsigned, floats, lists, words, maps, data, forest, nodes, texts, many)>()?;
    rt.bind::<(range_of, id, apply, each, count_to, halve, tick_all, Vec2, Node, Mob)>()?;
    rt.bind::<(pick_byte, pick_float, pick_two, pick_node, pick_list, pick_tree)>()?;
    rt.bind::<(note, has_room, touch_node, touch_vec)>()
}
