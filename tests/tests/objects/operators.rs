//! Metamethods, written and by default.

use std::collections::BTreeMap;

use halua::prelude::*;

use crate::support::*;

#[derive(LuaEntity, Clone, Debug, PartialEq)]
struct Num {
    n: i64,
}

macro_rules! arithmetic {
    ($($meta:literal $name:ident $operator:tt),*; $($rest:tt)*) => {
        #[lua_methods]
        impl Num {
            $(#[lua(meta = $meta)] fn $name(&self, other: i64) -> i64 { self.n $operator other })*
            $($rest)*
        }
    };
}

arithmetic! {
    "add" plus +, "sub" minus -, "mul" times *, "idiv" quotient /, "mod" remainder %,
    "band" and &, "bor" or |, "bxor" xor ^, "shl" left <<, "shr" right >>;

    fn new(n: i64) -> Self { Self { n } }
    #[lua(meta = "sub")] fn from_number(number: i64, num: &Num) -> i64 { number - num.n }
    #[lua(meta = "mul")] fn times_num(a: &Num, b: &Num) -> i64 { a.n * b.n }
    #[lua(meta = "mul")] fn repeated(a: &Num, text: &str) -> String { text.repeat(a.n as usize) }
    #[lua(meta = "div")] fn over(a: &Num, b: f64) -> f64 { a.n as f64 / b }
    #[lua(meta = "pow")] fn power(a: &Num, b: u32) -> i64 { a.n.pow(b) }
    #[lua(meta = "unm")] fn negated(a: &Num) -> i64 { -a.n }
    #[lua(meta = "bnot")] fn inverted(a: &Num) -> i64 { !a.n }
    #[lua(meta = "lt")] fn below(a: &Num, b: &Num) -> bool { a.n < b.n }
    #[lua(meta = "le")] fn at_most(a: &Num, b: &Num) -> bool { a.n <= b.n }
    #[lua(meta = "eq")] fn same_digit(a: &Num, b: &Num) -> bool { a.n % 10 == b.n % 10 }
    #[lua(meta = "concat")] fn before(a: &Num, b: &str) -> String { format!("{}{b}", a.n) }
    #[lua(meta = "concat")] fn after(a: &str, b: &Num) -> String { format!("{a}{}", b.n) }
    #[lua(meta = "call")] fn sum(a: &Num, rest: Variadic<i64>) -> i64 { a.n + rest.iter().sum::<i64>() }
    #[lua(meta = "tostring")] fn text(a: &Num) -> String { format!("<{}>", a.n) }
    #[lua(meta = "close")] fn close(a: &mut Num) { a.n += 100 }
}

#[test]
fn every_operator_works_on_objects_entities_and_loans() {
    each_way(
        Num::new(12),
        "assert(e + 1 == 13 and e - 1 == 11 and e * 2 == 24 and e / 8 == 1.5)
         assert(e % 5 == 2 and e ^ 2 == 144 and -e == -12 and e <= e and not (e < e))
         assert(e .. '!' == '12!' and '#' .. e == '#12' and tostring(e) == '<12>')
         assert(e() == 12 and e(1, 2) == 15)",
    );
    #[cfg(integers)]
    each_way(
        Num::new(12),
        "assert(e // 5 == 2 and e & 4 == 4 and e | 1 == 13 and e ~ 4 == 8 and ~e == -13)
         assert(e << 1 == 24 and e >> 2 == 3)",
    );
}

#[cfg(to_be_closed)]
#[test]
fn close_runs_however_the_block_ends() {
    let num = each_way(
        Num::new(12),
        "do local closing <close> = e end
         pcall(function() local closing <close> = e; error('oops') end)",
    );
    assert_eq!(num.n, 212);
}

#[derive(LuaEntity, Clone, Debug, PartialEq)]
struct Rope {
    metres: i64,
}

#[lua_methods]
impl Rope {
    #[lua(meta = "len")]
    fn length(&self) -> i64 {
        self.metres
    }

    #[lua(meta = "eq")]
    fn is_as_long(&self, other: &Num) -> bool {
        self.metres == other.n
    }

    #[lua(meta = "lt")]
    fn is_shorter(&self, other: &Num) -> bool {
        self.metres < other.n
    }
}

#[test]
fn objects_of_two_types_compare() {
    let rt = runtime();
    rt.bind::<Num>().unwrap();
    rt.set("rope", Rope { metres: 2 }).unwrap();
    run(
        &rt,
        "assert(rope == Num.new(2) and rope ~= Num.new(3) and rope ~= Vec3.UP and #rope == 2)",
    );
    run(&rt, "assert(rope < Num.new(3) and not (rope < Num.new(2)))");
}

#[test]
fn an_entity_never_ignores_its_types_len_or_pairs() {
    if cfg!(table_len) {
        each_way(Rope { metres: 2 }, "assert(#e == 2)");
    } else {
        let why = runtime().class::<Rope>("rope", "").unwrap_err().to_string();
        assert!(
            why.ends_with("Rope cannot be an entity on this Lua, which would ignore its '__len'"),
            "{why}"
        );
    }
    assert_eq!(runtime().class::<Settings>("settings", "").is_ok(), cfg!(pairs_metamethods));
}

#[test]
fn operands_come_in_either_order_and_of_several_types() {
    let rt = runtime();
    rt.bind::<Num>().unwrap();
    run(
        &rt,
        r#"local two = Num.new(2)
           assert(3 * two == 6 and 1 + two == 3 and 10 - two == 8 and two - 10 == -8)
           assert(two * two == 4 and two * "ab" == "abab")
           assert(two < Num.new(3) and two >= two and two == Num.new(12) and two ~= Vec3.UP)
           fails_with("Num expected, got number", function() return 8 / two end)
           fails_with("no overload of '__mul' fits (Num, boolean)", function() return two * true end)"#,
    );
}

#[test]
fn a_number_times_a_view_is_the_view_times_the_number() {
    on_hero("assert(0.5 * e.position == e.position * 0.5 and (0.5 * e.position).z == 1.5)");
}

#[derive(LuaEntity, Default)]
struct Settings {
    version: i64,
    #[lua(skip)]
    extras: BTreeMap<String, i64>,
}

#[lua_methods]
impl Settings {
    fn count(&self) -> usize {
        self.extras.len()
    }

    #[lua(meta = "index")]
    fn extra(&self, key: &str) -> Option<i64> {
        self.extras.get(key).copied()
    }

    #[lua(meta = "newindex")]
    fn set_extra(&mut self, key: String, value: i64) {
        self.extras.insert(key, value);
    }

    #[lua(meta = "pairs")]
    fn entries(&self) -> impl Iterator<Item = (String, i64)> + use<> {
        self.extras.clone().into_iter()
    }
}

#[test]
fn index_and_newindex_see_only_unknown_keys() {
    let rt = runtime();
    rt.set("s", Settings::default()).unwrap();
    run(
        &rt,
        "s.version, s.volume = 2, 7
         assert(s.version == 2 and s.volume == 7 and s.other == nil and s:count() == 1)
         fails_with('integer expected, got string', function() s.volume = 'loud' end)
         fails_with('cannot read Settings[1] (', function() return s[1] end)",
    );
    run(
        &rt,
        cfg_select! {
            pairs_metamethods => "local seen = ''
                                  for key, value in pairs(s) do seen = seen .. key .. value end
                                  assert(seen == 'volume7')",
            _ => "fails_with('table expected', pairs, s)",
        },
    );
}

#[derive(LuaEntity, Default)]
struct Palette {
    #[lua(skip)]
    colour: Vec3,
}

#[lua_methods]
impl Palette {
    #[lua(meta = "index")]
    fn colour(&self, _name: &str) -> Vec3 {
        self.colour
    }
}

#[test]
fn what_index_returns_is_read_only_like_a_computed_property() {
    let rt = runtime();
    rt.set("palette", Palette::default()).unwrap();
    run(
        &rt,
        "assert(palette.sky.x == 0); fails_with('read-only copy', function() palette.sky.x = 1 end)",
    );
}

#[derive(LuaEntity)]
struct Label {
    text: String,
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{}]", self.text)
    }
}

#[test]
fn tostring_is_display_or_else_the_fields() {
    let rt = runtime();
    rt.set("label", Label { text: "hi".into() }).unwrap();
    assert_eq!(rt.eval::<String>("tostring(label)").unwrap(), "[hi]");
    assert_eq!(
        rt.eval::<String>("tostring(Item.new('axe', 5))").unwrap(),
        "Item { name = 'axe', stats = Stats { weight = 5, marks = list of 0 } }"
    );
}

#[cfg(pairs_metamethods)]
#[test]
fn pairs_walks_the_properties_in_order() {
    run(
        &runtime(),
        "local seen = ''
         for key, value in pairs(Hero.new().position) do seen = seen .. key .. value + 0.5 end
         assert(seen == 'x1.5y2.5z3.5')
         local found = {}
         for key, value in pairs(Hero.new()) do found[key] = value end
         assert(found.alive == true and found.id == 7 and found.secret == nil and found.heal == nil)",
    );
}

#[test]
fn clone_and_equality_exist_where_rust_has_them() {
    let rt = runtime();
    rt.set("a", Label { text: "hi".into() }).unwrap();
    rt.set("b", Label { text: "hi".into() }).unwrap();
    run(
        &rt,
        "assert(a == a and a ~= b); fails_with([[no property 'clone']], function() a:clone() end)",
    );
    on_hero(
        "local copy = e.position:clone()
         assert(copy == e.position and e.position == copy and not rawequal(copy, e.position))
         copy.x = 5
         assert(copy ~= e.position and e.position ~= e.inventory[1] and e.position ~= e.scores)
         assert(e:clone() == Hero.new())",
    );
}
