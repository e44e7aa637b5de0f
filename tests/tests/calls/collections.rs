//! Lists, arrays, tuples, maps and sets.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use halua::prelude::*;

use crate::support::*;

#[test]
fn a_hole_is_an_error_that_names_its_index() {
    #[lua_fn]
    fn sum(v: Vec<f64>) -> f64 {
        v.iter().sum()
    }
    let rt = bound::<sum>();
    assert_eq!(rt.eval::<f64>("sum {1, 2.5, 3}").unwrap(), 6.5);
    assert_eq!(
        failure(&rt, "sum({1, nil, 3})"),
        "bad argument #1 to 'sum' (v[2]: the list has a hole here, and goes on to index 3)"
    );
}

#[test]
fn a_list_refuses_stray_keys() {
    for (entry, key) in
        [("n = 2", "'n'"), ("[0] = 0", "0"), ("[-1] = 0", "-1"), ("[1.5] = 0", "1.5")]
    {
        let expected = format!("v: list expected, got a table with the key {key}");
        let table = format!("{{1, 2, {entry}}}");
        assert_eq!(refusal::<Vec<i64>>(&table), expected);
        assert_eq!(refusal::<Vec<Option<i64>>>(&table), expected);
        assert_eq!(refusal::<[i64; 2]>(&table), expected);
        assert_eq!(refusal::<(i64, i64)>(&table), expected);
    }
}

#[test]
fn a_list_may_be_built_in_any_order() {
    assert_eq!(read::<VecDeque<i64>>("{[3] = 3, [1] = 1, [2] = 2.0}"), [1, 2, 3]);
    assert_eq!(read::<Vec<i64>>("setmetatable({1}, {__index = table})"), [1]);
}

#[test]
fn a_proxy_is_refused_instead_of_read_as_empty() {
    assert_eq!(
        refusal::<Vec<i64>>("setmetatable({}, {__index = {1, 2}})"),
        "v: list expected, got a proxy table (it has __index); pass a plain copy"
    );
    assert_eq!(
        refusal::<HashMap<String, i64>>("setmetatable({}, {__pairs = print})"),
        "v: table expected, got a proxy table (it has __pairs); pass a plain copy"
    );
}

#[test]
fn a_list_of_options_keeps_its_length_or_raises() {
    assert_eq!(read::<Vec<Option<i64>>>("{nil, 2, nil, 4}"), [None, Some(2), None, Some(4)]);
    let holed = vec![Some(1), None, Some(3)];
    if cfg!(feature = "lua55") {
        assert_eq!(unsendable(holed), "[2]: a Lua list cannot keep this nil and a length of 3");
    } else {
        arrives(holed, "#v == 3 and v[2] == nil and v[3] == 3");
    }
    let why = "[2]: a Lua list cannot keep this nil and a length of 2";
    assert_eq!(unsendable(vec![Some(1), None]), why);
    assert_eq!(unsendable([Some(1), None]), why);
    assert_eq!(
        refusal::<Vec<Option<i64>>>("{[1e9] = 1}"),
        "v[1]: the list has a hole here, and goes on to index 1000000000"
    );
}

#[test]
fn arrays_and_nested_tuples_have_one_length() {
    assert_eq!(read::<[u8; 2]>("{1, 2}"), [1, 2]);
    assert_eq!(read::<[Option<u8>; 3]>("{nil, 2}"), [None, Some(2), None]);
    assert_eq!(refusal::<[u8; 2]>("{1}"), "v: list of length 2 expected, got length 1");
    let too_long = "v: list of length 2 expected, got length 3";
    assert_eq!(refusal::<[u8; 2]>("{1, 2, 3}"), too_long);
    assert_eq!(refusal::<[Option<u8>; 2]>("{1, 2, 3}"), too_long);
    assert_eq!(refusal::<(u8, u8)>("{1, 2, 3}"), too_long);
    assert_eq!(refusal::<(u8, u8)>("{1}"), "v[2]: integer expected, got nil");
    arrives(vec![(1, "a")], "#v == 1 and v[1][1] == 1 and v[1][2] == 'a'");
}

#[test]
fn bytes_are_a_string_unless_marked_as_a_sequence() {
    #[lua_fn]
    fn pack(#[lua(sequence)] bytes: Vec<u8>) -> Vec<u8> {
        bytes
    }
    assert!(bound::<pack>().eval::<bool>(r"pack {0, 255} == '\0\255'").unwrap());
    assert_eq!(read::<Vec<Vec<u8>>>(r"{'\255', ''}"), [vec![255], vec![]]);
    assert_eq!(refusal::<Vec<u8>>("{1}"), "v: string expected, got table");
}

#[test]
fn maps_check_keys_and_values() {
    assert_eq!(read::<BTreeMap<i64, bool>>("{true, [5] = false}"), [(1, true), (5, false)].into());
    assert_eq!(
        refusal::<HashMap<String, i64>>("{7}"),
        "v: bad key 1 (string expected, got number)"
    );
    assert_eq!(
        refusal::<HashMap<String, Vec<(u8, bool)>>>("{['a b'] = {{1, true}, {2, 0}}}"),
        "v['a b'][2][2]: boolean expected, got number"
    );
}

#[test]
fn a_map_never_loses_an_entry() {
    assert_eq!(unsendable(HashMap::from([("a", None::<i64>)])), "a: a Lua table cannot hold nil");
    assert_eq!(unsendable(HashMap::from([(None::<i64>, 1)])), "table index is nil");
    assert_eq!(
        refusal::<BTreeMap<Vec<i64>, i64>>("{[{}] = 1, [{}] = 2}"),
        "v[table]: another key converts to the same one"
    );
}

#[test]
fn a_set_is_its_members_as_keys_or_as_a_list() {
    let set = BTreeSet::from(["a".to_owned(), "b".to_owned()]);
    assert_eq!(read::<BTreeSet<String>>("{a = true, b = true, c = false}"), set);
    assert_eq!(read::<BTreeSet<String>>("{'b', 'a', 'b'}"), set);
    arrives(set, "v.a == true and v.b == true and #v == 0");
    assert_eq!(
        refusal::<BTreeSet<String>>("{a = 1}"),
        "v: list expected, got a table with the key 'a'"
    );
}

#[test]
fn views_convert_as_tables_do_and_entities_do_not() {
    #[derive(LuaEntity)]
    struct Bag {
        sizes: Vec<i64>,
        counts: BTreeMap<String, i64>,
    }
    #[lua_fn]
    fn total(sizes: &[i64], counts: &HashMap<String, i64>) -> i64 {
        sizes.iter().chain(counts.values()).sum()
    }
    let rt = bound::<total>();
    let bag = Bag { sizes: vec![1, 2], counts: [("a".to_owned(), 4)].into() };
    rt.set("bag", rt.class::<Bag>("sack", "").unwrap().spawn(bag).unwrap()).unwrap();
    assert_eq!(rt.eval::<i64>("total(bag.sizes, bag.counts)").unwrap(), 7);
    let why = failure(&rt, "total(bag, {})");
    assert!(why.starts_with("bad argument #1 to 'total' (sizes: table expected, got "), "{why}");
}

#[test]
fn a_long_list_crosses_whole() {
    let rt = runtime();
    let list: Vec<String> = (0..100_000).map(|n| n.to_string()).collect();
    rt.set("v", &list).unwrap();
    assert!(rt.get::<Vec<String>>("v").unwrap() == list);
}

#[test]
fn a_list_of_strings_arrives_whole_at_any_length() {
    for len in [0, 1, 63, 64, 65, 128, 129] {
        let texts: Vec<String> = (0..len).map(|n| "é\0".repeat(n)).collect();
        let rt = runtime();
        rt.set("borrowed", texts.iter().map(String::as_str).collect::<VecDeque<_>>()).unwrap();
        rt.set("sliced", &texts[..]).unwrap();
        rt.set("moved", texts.clone()).unwrap();
        for name in ["borrowed", "sliced", "moved"] {
            assert_eq!(rt.get::<Vec<String>>(name).unwrap(), texts, "{name}");
        }
    }
}

#[test]
fn a_long_list_is_read_whole_whatever_has_become_of_next() {
    let once =
        "function(t) local n, v = 1, t[1] while true do coroutine.yield(n, v); n = nil end end";
    for next in ["function() end", "rawget", "type", "nil", &format!("coroutine.wrap({once})")] {
        let rt = runtime();
        rt.exec(format!("next = {next}; v = {{}} for n = 1, 50 do v[n] = n end")).unwrap();
        assert_eq!(rt.get::<Vec<i64>>("v").unwrap(), Vec::from_iter(1..=50), "{next}");
    }
}

#[test]
fn a_stray_key_is_found_wherever_a_list_of_numbers_keeps_its_elements() {
    for len in 1..20 {
        for order in ["1, len", "len, 1, -1"] {
            let build = |stray| {
                format!(
                    "(function(len) local t = {{ {stray} }} for n = {order} do t[n] = n end \
                     return t end)({len})"
                )
            };
            assert_eq!(read::<Vec<i64>>(&build("")), Vec::from_iter(1..=len));
            assert!(refusal::<Vec<i64>>(&build("['1'] = 1")).ends_with("with the key '1'"));
            assert!(refusal::<Vec<i64>>(&build("[99] = 1")).ends_with("goes on to index 99"));
        }
    }
}

#[test]
fn a_sparse_table_whose_length_is_huge_is_refused_for_its_hole() {
    let entries = (0..28).map(|power| format!("[{}] = 1", 1 << power)).collect::<Vec<_>>();
    assert_eq!(
        refusal::<Vec<f64>>(&format!("{{ {} }}", entries.join(", "))),
        "v[3]: the list has a hole here, and goes on to index 134217728"
    );
}

#[test]
fn a_list_of_over_a_million_numbers_is_read_and_checked_to_its_end() {
    let rt = runtime();
    rt.exec("v = {} for n = 1, 1100000 do v[n] = n end").unwrap();
    assert!(rt.get::<Vec<u32>>("v").unwrap().into_iter().eq(1..=1_100_000));
    rt.exec("v.stray = 1").unwrap();
    assert!(rt.get::<Vec<u32>>("v").unwrap_err().to_string().contains("the key 'stray'"));
}
