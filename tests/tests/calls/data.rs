//! `#[derive(LuaData)]`.

use halua::ErrorKind;
use halua::prelude::*;

use crate::support::*;

#[derive(LuaData, Debug, PartialEq)]
struct Point {
    x: f64,
    y: f64,
}

#[derive(LuaData, Debug, PartialEq)]
struct Menu {
    items: Vec<Menu>,
}

#[test]
fn a_struct_is_a_plain_table() {
    assert_eq!(read::<Point>("{x = 1, y = 2}"), Point { x: 1.0, y: 2.0 });
    arrives(Point { x: 1.0, y: 2.0 }, "type(v) == 'table' and v.x == 1 and v.y == 2");
    assert_eq!(refusal::<Point>("7"), "v: Point expected, got number");
}

#[test]
fn an_error_gives_the_path_to_the_bad_value() {
    #[lua_fn]
    fn follow(path: Vec<Point>) -> usize {
        path.len()
    }
    assert_eq!(
        failure(&bound::<follow>(), "local p = {x = 0, y = 0}; follow {p, p, {y = 1}}"),
        "bad argument #1 to 'follow' (path[3].x: number expected, got nil)"
    );
}

#[test]
fn an_unknown_key_lists_the_valid_ones() {
    #[derive(LuaData)]
    struct Size {
        width: u32,
        height: Option<u32>,
    }
    let choices = "in Size; expected one of 'width', 'height'";
    assert_eq!(
        refusal::<Size>("{width = 1, hieght = 2}"),
        format!("v: unknown key 'hieght' {choices}; did you mean 'height'?")
    );
    assert_eq!(
        refusal::<Size>("{widht = 1}"),
        format!("v: unknown key 'widht' {choices}; did you mean 'width'?")
    );
    assert_eq!(refusal::<Size>("{5, width = 1}"), format!("v: unknown key 1 {choices}"));
}

#[test]
fn lenient_ignores_unknown_keys_but_not_bad_values() {
    #[derive(LuaData)]
    #[lua(lenient)]
    struct Loose {
        x: u8,
    }
    assert_eq!(read::<Loose>("{x = 1, note = 'hi', 9}").x, 1);
    assert_eq!(refusal::<Loose>("{x = 'a'}"), "v.x: integer expected, got string");
}

#[test]
fn inherited_fields_count() {
    assert_eq!(
        read::<Point>("setmetatable({x = 1}, {__index = {x = 8, y = 9}})"),
        Point { x: 1.0, y: 9.0 }
    );
}

#[test]
fn field_options_rename_default_and_skip() {
    #[derive(LuaData, Debug, PartialEq)]
    #[lua(name = "Options", rename_all = "camelCase")]
    struct Raw {
        #[lua(default = true)]
        full_screen: bool,
        #[lua(name = "end", default)]
        last: u8,
        #[lua(skip, default = 7)]
        cache: u8,
        #[lua(sequence, default)]
        mask: Vec<u8>,
    }
    let defaults = Raw { full_screen: true, last: 0, cache: 7, mask: vec![] };
    assert_eq!(read::<Raw>("{}"), defaults);
    let given = read::<Raw>("{fullScreen = false, ['end'] = 3, mask = {1}}");
    assert_eq!(given, Raw { full_screen: false, last: 3, cache: 7, mask: vec![1] });
    arrives(given, "v.fullScreen == false and v['end'] == 3 and v.cache == nil and v.mask[1] == 1");
    assert_eq!(
        refusal::<Raw>("{cache = 1}"),
        "v: unknown key 'cache' in Options; expected one of 'fullScreen', 'end', 'mask'"
    );
}

#[test]
fn a_default_struct_fills_in_what_is_missing() {
    #[derive(LuaData, Debug, PartialEq)]
    #[lua(default)]
    struct Range {
        low: i64,
        high: i64,
    }
    impl Default for Range {
        fn default() -> Self {
            Self { low: 1, high: 10 }
        }
    }
    assert_eq!(read::<Range>("{low = 5}"), Range { low: 5, high: 10 });
    assert_eq!(refusal::<Range>("{low = false}"), "v.low: integer expected, got boolean");
}

#[test]
fn a_newtype_is_its_field_and_a_tuple_struct_a_list() {
    #[derive(LuaData, Debug, PartialEq)]
    struct Meters(f64);
    #[derive(LuaData, Debug, PartialEq)]
    struct Pair<T>(T, T);
    assert_eq!(read::<Pair<Meters>>("{1, 2}"), Pair(Meters(1.0), Meters(2.0)));
    arrives(Pair(Meters(1.0), Meters(2.0)), "#v == 2 and v[2] == 2");
    assert_eq!(refusal::<Pair<u8>>("{1, 2, 3}"), "v: unknown key 3 in Pair; expected 1 to 2");
    assert_eq!(refusal::<Pair<u8>>("{1}"), "v[2]: integer expected, got nil");
}

#[test]
fn a_plain_enum_is_a_string() {
    #[derive(LuaData, Debug, PartialEq)]
    enum Align {
        TopLeft,
        #[lua(name = "middle")]
        Center,
    }
    #[derive(LuaData)]
    #[lua(rename_all = "kebab-case")]
    enum Ease {
        InOut,
    }
    assert_eq!(read::<Vec<Align>>("{'top_left', 'middle'}"), [Align::TopLeft, Align::Center]);
    arrives((Align::TopLeft, Ease::InOut), "v[1] == 'top_left' and v[2] == 'in-out'");
    let choices = "expected one of 'top_left', 'middle'";
    assert_eq!(
        refusal::<Align>("'topleft'"),
        format!("v: unknown Align 'topleft'; {choices}; did you mean 'top_left'?")
    );
    assert_eq!(refusal::<Align>("1"), format!("v: Align expected, got number; {choices}"));
}

#[test]
fn a_numbered_enum_is_an_integer() {
    #[derive(LuaData, Debug, PartialEq)]
    enum Level {
        Low = -1,
        High = 10,
    }
    assert_eq!(read::<Level>("-1"), Level::Low);
    arrives(Level::High, "v == 10");
    assert_eq!(refusal::<Level>("0"), "v: unknown Level 0; expected one of -1 (low), 10 (high)");
}

#[test]
fn an_enum_with_fields_is_a_tagged_table() {
    #[derive(LuaData, Debug, PartialEq)]
    enum Shape {
        Empty,
        Circle { radius: f64 },
        At(Point),
    }
    #[derive(LuaData, Debug, PartialEq)]
    #[lua(tag = "type")]
    enum Event {
        Key { kind: char },
    }
    assert_eq!(read::<Vec<Shape>>("{'empty', {kind = 'empty'}}"), [Shape::Empty, Shape::Empty]);
    assert_eq!(read::<Shape>("{kind = 'circle', radius = 2}"), Shape::Circle { radius: 2.0 });
    arrives(Shape::Empty, "v.kind == 'empty'");
    arrives(Shape::At(Point { x: 1.0, y: 2.0 }), "v.kind == 'at' and v[1].y == 2");
    assert_eq!(read::<Event>("{type = 'key', kind = 'q'}"), Event::Key { kind: 'q' });
    assert_eq!(
        refusal::<Shape>("{radius = 2}"),
        "v.kind: Shape expected, got nil; expected one of 'empty', 'circle', 'at'"
    );
    assert_eq!(refusal::<Shape>("'circle'"), "v.radius: number expected, got nil");
    assert_eq!(
        refusal::<Shape>("{kind = 'circle', radius = 1, r = 2}"),
        "v: unknown key 'r' in Shape 'circle'; expected 'radius'"
    );
}

#[test]
fn an_untagged_enum_takes_the_form_that_fits() {
    #[derive(LuaData, Debug, PartialEq)]
    #[lua(untagged)]
    enum Size {
        Auto,
        Share(f64),
        Pixels(u32),
        Between { min: u32 },
    }
    assert_eq!(
        read::<Vec<Size>>("{'auto', 0.5, 3, -3, {min = 1}}"),
        [
            Size::Auto,
            Size::Share(0.5),
            Size::Pixels(3),
            Size::Share(-3.0),
            Size::Between { min: 1 }
        ]
    );
    arrives([Size::Auto, Size::Pixels(3)], "v[1] == 'auto' and v[2] == 3");
    let why = refusal::<Size>("{min = 'x'}");
    assert!(why.starts_with("v: no form of Size fits (as auto: "), "{why}");
    assert!(why.ends_with("as between: min: integer expected, got string)"), "{why}");
}

#[test]
fn a_table_that_contains_itself_is_a_catchable_error() {
    #[lua_fn]
    fn show(menu: Menu) -> usize {
        menu.items.len()
    }
    let rt = bound::<show>();
    let script = "local m = {items = {}}; m.items[1] = m; return pcall(show, m)";
    let (ok, why): (bool, String) = rt.eval(script).unwrap();
    assert!(!ok && why.len() < 200, "{why}");
    assert!(why.ends_with("nested more than 128 levels deep; does it contain itself?)"), "{why}");
    let shared = "local leaf = {items = {}}; return show {items = {leaf, leaf}}";
    assert_eq!(rt.eval::<usize>(shared).unwrap(), 2);
}

#[test]
fn nesting_stops_at_128_tables_in_both_directions() {
    let menu = |levels| (1..levels).fold(Menu { items: vec![] }, |m, _| Menu { items: vec![m] });
    let rt = runtime();
    rt.set("v", menu(64)).unwrap();
    assert_eq!(rt.get::<Menu>("v").unwrap(), menu(64));
    assert_eq!(rt.eval::<Vec<Menu>>("{v}").unwrap_err().kind(), ErrorKind::Limit);
    assert_eq!(rt.set("v", [menu(64)]).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_struct_arrives_with_just_the_fields_that_have_values_and_can_grow() {
    #[derive(LuaData)]
    struct Report {
        a: Option<i64>,
        b: Option<bool>,
        c: Option<String>,
        d: Option<Point>,
        a_name_that_is_longer_than_any_that_lua_would_intern: Option<i64>,
    }
    #[lua_fn]
    fn report(bits: u8) -> Report {
        let has = |bit: u8| bits >> bit & 1 == 1;
        Report {
            a: has(0).then_some(1),
            b: has(1).then_some(false),
            c: has(2).then(|| "c".into()),
            d: has(3).then_some(Point { x: 1.0, y: 2.0 }),
            a_name_that_is_longer_than_any_that_lua_would_intern: has(4).then_some(5),
        }
    }
    let rt = bound::<report>();
    rt.exec(
        "function keys(bits, added)
           local t, count = report(bits), 0
           for n = 1, added do t['key' .. n] = n end
           collectgarbage()
           for key, value in pairs(t) do
             assert(t[key] == value and (value ~= false or key == 'b'))
             count = count + 1
           end
           return count
         end",
    )
    .unwrap();
    for (bits, added) in (0..32_u8).flat_map(|bits| [0, 3, 20].map(|added| (bits, added))) {
        assert_eq!(rt.call::<u32>("keys", (bits, added)).unwrap(), bits.count_ones() + added);
    }
}
