//! Each kind of value, on its way to Lua and back.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

use halua::prelude::*;
use halua::{FromLua, Serde, ToLua};

use super::{sweep, sweep_script};
use crate::scene::{Token, echo, token};

fn sweep_round_trip<T: ToLua + FromLua + PartialEq + Debug>(make: fn() -> T) {
    sweep(
        |rt| rt.eval::<Callback>("function(...) return ... end"),
        |_, same| same.call(make()).map(|back: T| assert_eq!(back, make())),
    );
}

#[test]
fn scalars_and_strings() {
    sweep_round_trip(|| {
        let numbers = (-7_i64, 0.5_f64, true, Duration::from_secs(2));
        let texts = ('é', "short".to_owned(), "long".repeat(500), PathBuf::from("a/b"));
        (numbers, texts, b"\xff\0".to_vec(), Some(Box::<str>::from("boxed")))
    });
}

#[test]
fn lists_and_tuples() {
    sweep_round_trip(|| {
        let options = vec![Some("first".to_owned()), Some("second".to_owned())];
        let tokens = vec![(1, Token::new("a")), (2, Token::new("b"))];
        (options, tokens, [[1_i32, 2], [3, 4]], VecDeque::from([0.5_f64]))
    });
}

#[test]
fn maps_and_sets() {
    sweep_round_trip(|| {
        let named = HashMap::from(["one", "two"].map(|key| (key.to_owned(), Token::new("n"))));
        let numbered: BTreeMap<i32, Vec<i32>> = (-1..4).map(|n| (n, vec![n])).collect();
        (named, numbered, BTreeSet::from(["red", "green"].map(str::to_owned)))
    });
}

#[test]
fn data_and_enums() {
    #[derive(LuaData, PartialEq, Debug)]
    enum Mood {
        VeryCalm,
    }
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(untagged)]
    enum Prize {
        Coins { coins: u32 },
        Trinket { trinket: Token },
    }
    #[derive(LuaData, PartialEq, Debug)]
    enum Event {
        Idle,
        Found(Token, Mood),
        Won { prizes: Vec<Prize> },
    }
    sweep_round_trip(|| {
        let prizes = vec![Prize::Coins { coins: 3 }, Prize::Trinket { trinket: Token::new("t") }];
        vec![Event::Idle, Event::Found(Token::new("f"), Mood::VeryCalm), Event::Won { prizes }]
    });
}

#[test]
fn untagged_data_whose_keys_lua_has_not_seen() {
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(untagged)]
    enum Width {
        Fixed { pixels: u32, unseen: Option<u32> },
        Any(BTreeMap<String, u32>),
    }
    sweep(
        |rt| rt.exec("width = {pixels = 3}"),
        |rt, ()| {
            assert_eq!(rt.get::<Width>("width")?, Width::Fixed { pixels: 3, unseen: None });
            Ok(())
        },
    );
}

#[test]
fn serde_types() {
    #[derive(serde::Serialize, serde::Deserialize, PartialEq, Debug)]
    enum Entry {
        Blank,
        Pair(u8, String),
        Record { title: Option<String>, scores: BTreeMap<String, Vec<f64>> },
    }
    let make = || {
        let scores = BTreeMap::from([("ann".to_owned(), vec![0.5, 1.5])]);
        let record = Entry::Record { title: Some("finals".into()), scores };
        vec![Entry::Blank, Entry::Pair(1, "paired".into()), record]
    };
    sweep(
        |rt| rt.eval::<Callback>("function(...) return ... end"),
        |_, same| same.call(Serde(make())).map(|back: Serde<Vec<_>>| assert_eq!(make(), back.0)),
    );
}

#[test]
fn arguments_that_are_refused_half_way() {
    sweep_script::<(token, echo)>(
        "",
        "refused('tokens[2]: Token expected', echo, {text = 'n', tokens = {token('a'), 5}})
         refused('stray', echo, {text = 'n', tokens = {token('a')}, stray = 1})",
    );
}
