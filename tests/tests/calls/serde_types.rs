//! `Serde<T>`.

use std::collections::BTreeMap;

use halua::Serde;
use halua::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Step {
    Rest,
    Wait(f32),
    Move(i8, i8),
    Say { text: String, to: Option<char> },
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
struct Plan {
    #[serde(default)]
    id: u64,
    note: Option<String>,
    steps: Vec<Step>,
}

#[test]
fn structs_and_enums_cross_in_serde_forms() {
    let say = Step::Say { text: "hi".into(), to: None };
    let steps = vec![Step::Rest, Step::Wait(0.5), Step::Move(1, -1), say];
    let plan = Plan { id: 1, note: None, steps };
    let table =
        "{id = 1.0, steps = {'Rest', {Wait = 0.5}, {Move = {1, -1}}, {Say = {text = 'hi'}}}}";
    assert_eq!(read::<Serde<Plan>>(table).0, plan);
    arrives(
        Serde(plan),
        "v.note == nil and v.steps[1] == 'Rest' and v.steps[3].Move[2] == -1
         and v.steps[4].Say.text == 'hi' and getmetatable(v.steps) == nil",
    );
    arrives(Serde(None::<u8>), "v == nil");
}

#[test]
fn serde_attributes_apply() {
    #[derive(Serialize, Deserialize, Debug, PartialEq)]
    #[serde(tag = "type", rename_all = "lowercase")]
    enum Order {
        Run {
            #[serde(flatten)]
            plan: Plan,
        },
    }
    let order = read::<Serde<Order>>("{type = 'run', id = 2, steps = {'Rest'}}");
    assert_eq!(order.0, Order::Run { plan: Plan { id: 2, note: None, steps: vec![Step::Rest] } });
    arrives(order, "v.type == 'run' and v.id == 2 and v.note == nil");
    assert_eq!(read::<Serde<Plan>>("{steps = {}, unknown = print}").steps, []);
}

#[test]
fn nothing_is_rounded_or_dropped_on_the_way_out() {
    assert_eq!(
        unsendable(Serde(Plan { id: u64::MAX, note: None, steps: vec![] })),
        "id: 18446744073709551615 does not fit in a Lua integer"
    );
    assert_eq!(
        unsendable(Serde(vec![Some(1), None])),
        "[2]: a Lua list cannot keep this nil and a length of 2"
    );
    assert_eq!(unsendable(Serde(BTreeMap::from([("a", ())]))), "a: a Lua table cannot hold nil");
}

#[test]
fn nothing_is_rounded_or_dropped_on_the_way_in() {
    for (steps, why) in [
        ("{x = 'Rest'}", "v.steps: list expected, got a table with the key 'x'"),
        ("{'Rest', [3] = 'Rest'}", "v.steps[2]: Step expected, got nil"),
        ("{{Wait = 1e39}}", "v.steps[1].Wait: 1e39 is too large for a 32-bit float"),
        ("{{Move = {1, 0.5}}}", "v.steps[1].Move[2]: integer expected, got 0.5"),
        ("{{Move = {1, 2, 3}}}", "v.steps[1].Move: list of length 2 expected, got length 3"),
        ("{{Say = {}}}", "v.steps[1].Say: missing field `text`"),
        ("{{}}", "v.steps[1]: Step expected, as a table with one key, got 0 keys"),
    ] {
        assert_eq!(refusal::<Serde<Plan>>(&format!("{{steps = {steps}}}")), why);
    }
    assert_eq!(read::<Serde<Plan>>("setmetatable({steps = {}}, {__index = {id = 9}})").id, 9);
}

#[test]
fn a_cycle_is_an_error() {
    #[derive(Deserialize)]
    struct Chain {
        _next: Option<Box<Chain>>,
    }
    let why = refusal::<Serde<Chain>>("{}; v._next = v");
    assert!(why.ends_with("does it contain itself?"), "{why}");
}

#[test]
fn a_property_is_a_read_only_copy_that_converts_back() {
    #[derive(LuaEntity)]
    struct Robot {
        steps: Serde<Vec<Step>>,
    }
    let rt = runtime();
    rt.set("robot", Robot { steps: Serde(vec![Step::Move(1, 2)]) }).unwrap();
    assert!(failure(&rt, "robot.steps[1].Move[1] = 5").contains("read-only"));
    rt.exec("robot.steps = {'Rest', robot.steps[1]}").unwrap();
    assert_eq!(
        rt.get::<Serde<Vec<Step>>>("robot.steps").unwrap().0,
        [Step::Rest, Step::Move(1, 2)]
    );
}
