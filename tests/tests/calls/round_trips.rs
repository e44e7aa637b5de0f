//! Any value goes to Lua and comes back the same, or is refused on the way out.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::fmt::Debug;
use std::num::NonZero;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use halua::prelude::*;
use halua::{FromLua, Mlua, Serde, ToLua};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::runtime;

/// The widest integer of which this Lua holds every value.
type Wide = cfg_select! { integers => i64, _ => i32 };

/// Sends each value through a global, a bound function and a call, by reference and by value.
#[track_caller]
fn crosses_if<T>(values: impl Strategy<Value = T>, fits: impl Fn(&T) -> bool)
where
    T: FromLua + ToLua + Clone + Debug + PartialEq,
{
    let rt = runtime();
    rt.bind_fn("echo", |value: T| (value,)).unwrap();
    let config = Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&values, |value| {
        let sent = rt.set("v", &value).map_err(|error| error.to_string());
        // Lua 5.5's `#` may stop at any nil, so there a list with one inside may be refused too.
        let is_cut = cfg!(feature = "lua55")
            && sent.as_ref().is_err_and(|why| why.contains("a Lua list cannot keep this nil"));
        prop_assert_eq!(sent.is_ok(), fits(&value) && !is_cut);
        if sent.is_ok() {
            prop_assert_eq!(&rt.get::<T>("v")?, &value);
            prop_assert_eq!(&rt.call::<(T,)>("echo", (value.clone(),))?.0, &value);
        }
        Ok(())
    });
    outcome.unwrap();
}

#[track_caller]
fn crosses<T: FromLua + ToLua + Clone + Debug + PartialEq>(values: impl Strategy<Value = T>) {
    crosses_if(values, |_| true);
}

macro_rules! any_of {
    ($($ty:ty),* $(,)?) => {{ $(crosses(any::<$ty>());)* }};
}

#[test]
fn integers() {
    fn fits(n: impl TryInto<i64>) -> bool {
        n.try_into().is_ok_and(|n| cfg!(integers) || n as f64 as i128 == i128::from(n))
    }
    any_of!(i8, u8, i16, u16, i32, u32, NonZero<u8>);
    crosses(-(1_i64 << 53)..=1 << 53);
    crosses_if(any::<i64>(), |&n| fits(n));
    crosses_if(any::<isize>(), |&n| fits(n));
    crosses_if(any::<NonZero<i64>>(), |n| fits(n.get()));
    crosses_if(any::<u64>(), |&n| fits(n));
    crosses_if(any::<usize>(), |&n| fits(n));
    crosses_if(-(1_i128 << 64)..1 << 64, |&n| fits(n));
    crosses_if(0..1_u128 << 64, |&n| fits(n));
}

#[test]
fn floats_booleans_and_durations() {
    any_of!(f32, f64, bool);
    // A float holds every nanosecond of 2^23 seconds.
    crosses((0..1_u64 << 23, 0..1_000_000_000_u32).prop_map(|(s, n)| Duration::new(s, n)));
}

#[test]
fn text_and_bytes() {
    any_of!(char, String, Box<str>, Rc<str>, Arc<str>, Vec<u8>, Box<[u8]>);
    crosses(any::<String>().prop_map(Cow::<str>::Owned));
    crosses(any::<String>().prop_map(PathBuf::from));
    crosses(any::<String>().prop_map(OsString::from));
}

#[test]
fn collections() {
    any_of!(Option<i32>, Box<i32>, Vec<f64>, Vec<bool>, VecDeque<u8>, [i16; 5], [u8; 0]);
    any_of!(HashMap<String, Wide>, BTreeMap<i8, (bool, Option<char>)>, HashSet<i8>, BTreeSet<bool>);
    any_of!((u8,), (Option<u8>, String, [(f32, bool); 2]));
    crosses_if(any::<Option<Option<u8>>>(), |option| *option != Some(None));
    crosses_if(any::<Vec<Option<Wide>>>(), |list| list.last() != Some(&None));
    crosses_if(any::<[Option<Wide>; 4]>(), |array| array[3].is_some());
}

#[derive(LuaData, serde::Serialize, serde::Deserialize, Clone, Debug, PartialEq)]
enum Tree {
    Bare,
    Leaf(Wide, String),
    Branch { weight: Option<f64>, children: Vec<Tree> },
    Named(BTreeMap<String, Tree>),
}

fn trees() -> impl Strategy<Value = Tree> {
    let leaf = any::<(Wide, String)>().prop_map(|(n, text)| Tree::Leaf(n, text));
    prop_oneof![Just(Tree::Bare), leaf].prop_recursive(5, 40, 4, |tree| {
        prop_oneof![
            (any::<Option<f64>>(), vec(tree.clone(), 0..4))
                .prop_map(|(weight, children)| Tree::Branch { weight, children }),
            btree_map(any::<String>(), tree, 0..4).prop_map(Tree::Named),
        ]
    })
}

#[test]
fn data_objects_and_wrappers() {
    #[derive(LuaEntity, Clone, Debug, PartialEq)]
    struct Pot {
        tree: Tree,
    }
    crosses(trees());
    crosses(trees().prop_map(|tree| Pot { tree }));
    crosses(trees().prop_map(Serde));
    crosses(any::<Vec<Wide>>().prop_map(Mlua));
    crosses(vec(any::<Vec<i8>>().prop_map(Variadic), 0..3));
}
