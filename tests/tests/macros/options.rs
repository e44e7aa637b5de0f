//! Every option of every macro, and every form of `LuaData`.

use std::fmt::Debug;
use std::net::Ipv4Addr;

use halua::prelude::*;
use halua::{Entity, FromLua, RawStack, ToLua, mlua};

use crate::{bound, raises, shown};

mod dotted {
    use std::net::Ipv4Addr;

    use halua::{Error, Filled, Result, Slot, Value};

    pub fn from_lua(value: Value<'_>) -> Result<Ipv4Addr> {
        value.as_str()?.parse().map_err(Error::external)
    }

    pub fn to_lua<'s>(address: &Ipv4Addr, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.put(address.to_string())
    }
}

const HOME: Ipv4Addr = Ipv4Addr::LOCALHOST;

#[test]
fn function_options() {
    #[lua_fn(name = "plus", lenient)]
    fn add(a: i64, b: i64) -> i64 {
        a + b
    }
    #[lua_fn(errors = "return")]
    fn parse(text: &str) -> Result<u8, std::num::ParseIntError> {
        text.parse()
    }
    #[lua_fn(errors = "raise")]
    fn refuse() -> Result<(), String> {
        Err("no".into())
    }
    #[lua_fn(raw)]
    fn count(stack: &mut RawStack) -> halua::Result<usize> {
        stack.push(stack.len())?;
        Ok(1)
    }
    let rt = bound::<(add, parse, refuse, count)>();
    assert_eq!(shown(&rt, "add, plus(1, 2, 'extra'), count(7, 8, 9)"), "nil 3 3");
    assert_eq!(shown(&rt, "parse('12'), parse('x')"), "12 nil invalid digit found in string");
    raises(&rt, "refuse()", ":1: no");
    assert_eq!(add(1, 2), 3);
}

#[test]
fn parameter_options() {
    #[lua_fn]
    fn defaults(
        #[lua(default)] a: i64,
        #[lua(default = 2.5)] b: f64,
        #[lua(default = "c")] c: &str,
        #[lua(default)] d: Vec<i64>,
    ) -> String {
        format!("{a} {b} {c} {d:?}")
    }
    #[lua_fn]
    fn tally(#[lua(context)] total: &mut i64, n: i64, #[lua(context)] factor: &u8) -> i64 {
        *total += n * i64::from(*factor);
        *total
    }
    #[lua_fn]
    fn first_octets(
        #[lua(with = dotted)] a: Ipv4Addr,
        #[lua(with = dotted, default = HOME)] b: Ipv4Addr,
    ) -> (u8, u8) {
        (a.octets()[0], b.octets()[0])
    }
    #[lua_fn]
    fn text(#[lua(sequence)] bytes: Vec<u8>) -> Vec<u8> {
        bytes
    }
    let rt = bound::<(defaults, tally, first_octets, text)>();
    rt.set_context(1_i64).unwrap();
    rt.set_context(10_u8).unwrap();
    assert_eq!(shown(&rt, "defaults(), defaults(1, nil, 'x', {4})"), "0 2.5 c [] 1 2.5 x [4]");
    assert_eq!(shown(&rt, "tally(2), first_octets('10.0.0.1')"), "21 10 127");
    assert_eq!(shown(&rt, "text({104, 105})"), "hi");
}

#[derive(LuaEntity, Clone, Copy, Default)]
struct Body {
    mass: f64,
}

#[derive(LuaEntity)]
#[lua(name = "Ship")]
struct Vessel {
    #[lua(name = "hp")]
    health: i64,
    #[lua(readonly)]
    id: u32,
    #[lua(skip)]
    secret: std::cell::Cell<u8>,
    #[lua(flatten)]
    body: Body,
    #[lua(with = dotted)]
    address: Ipv4Addr,
    #[lua(with = dotted, readonly)]
    home: Ipv4Addr,
    #[lua(sequence)]
    bytes: Vec<u8>,
}

#[lua_methods(lenient)]
impl Vessel {
    const MAX: i64 = 100;
    #[lua(name = "MIN")]
    const LEAST: i64 = 0;
    #[lua(skip)]
    const HIDDEN: u8 = 3;

    fn new() -> Self {
        let (secret, body) = (Self::HIDDEN.into(), Body::default());
        Self { health: 10, id: 1, secret, body, address: HOME, home: HOME, bytes: vec![1, 2] }
    }

    #[lua(skip)]
    fn internal(&self) -> &std::cell::Cell<u8> {
        &self.secret
    }

    #[lua(name = "hit")]
    fn damage(&mut self, #[lua(default = 1)] amount: i64) -> i64 {
        self.health -= amount;
        self.health
    }

    #[lua(get)]
    fn code(&self) -> u8 {
        self.internal().get()
    }

    #[lua(set)]
    fn set_code(&mut self, code: u8) {
        self.secret.set(code);
    }

    #[lua(meta = "add")]
    fn sum(&self, other: &Self) -> i64 {
        self.health + other.health
    }

    #[lua(errors = "return")]
    fn check(&self, ok: bool) -> Result<(), &'static str> {
        if ok { Ok(()) } else { Err("leaking") }
    }

    #[lua(raw)]
    fn count(stack: &mut RawStack<'_>) -> halua::Result<usize> {
        stack.push(stack.len())?;
        Ok(1)
    }

    fn scrap(self) -> i64 {
        self.health
    }

    fn is_afloat(this: Entity<Self>) -> bool {
        this.is_alive()
    }
}

#[test]
fn field_options() {
    let rt = bound::<Vessel>();
    rt.exec("s = Ship.new(); s.hp = 5; s.mass = 1.5; s.address = '10.0.0.1'; s.bytes[2] = 9")
        .unwrap();
    let read = shown(&rt, "s.hp, s.id, s.mass, s.address, s.home, s.bytes[2]");
    assert_eq!(read, "5 1 1.5 10.0.0.1 127.0.0.1 9");
    raises(&rt, "s.id = 2", "cannot set Ship.id (it is read-only)");
    raises(&rt, "s.home = '10.0.0.1'", "cannot set Ship.home (it is read-only)");
    raises(&rt, "return s.secret", "Ship has no property 'secret'");
}

#[test]
fn method_options() {
    let rt = bound::<Vessel>();
    rt.exec("s = Ship.new(); s.code = s.code + 1").unwrap();
    assert_eq!(shown(&rt, "Ship.MAX, Ship.MIN, Ship.HIDDEN, Ship.internal"), "100 0 nil nil");
    assert_eq!(shown(&rt, "s:hit(), s:hit(2, 'extra'), s.code, s + s"), "9 7 4 14");
    assert_eq!(shown(&rt, "s:check(true), s:check(false)"), "true nil leaking");
    assert_eq!(shown(&rt, "Ship.count(1, 2), s:scrap()"), "2 7");
    let ship = rt.class::<Vessel>("ship", "").unwrap().spawn(Vessel::new()).unwrap();
    assert!(ship.call::<bool>("is_afloat", ()).unwrap());
}

#[test]
fn type_options() {
    #[derive(LuaEntity)]
    #[lua(opaque)]
    enum Handle {
        Open(std::cell::Cell<u8>),
    }
    #[lua_methods]
    impl Handle {
        fn open() -> Self {
            Self::Open(4.into())
        }

        fn read(&self) -> u8 {
            let Self::Open(cell) = self;
            cell.get()
        }
    }
    #[derive(LuaEntity, Clone, Copy, PartialEq, Eq, Hash)]
    #[lua(id)]
    struct Key(u32);
    #[lua_fn]
    fn key(n: u32) -> Key {
        Key(n)
    }
    #[derive(LuaEntity)]
    struct Pair(i64, #[lua(name = "second")] bool);

    let rt = bound::<(Handle, key)>();
    rt.set("pair", Pair(3, true)).unwrap();
    assert_eq!(shown(&rt, "Handle.open():read(), pair[1], pair.second"), "4 3 true");
    assert_eq!(shown(&rt, "rawequal(key(1), key(1)), key(1) == key(2)"), "true false");
}

#[lua_fn]
fn outside() -> &'static str {
    "outside"
}

#[lua_module(name = "game.tools", init = stamp, lenient)]
mod tools {
    use halua::mlua;
    use halua::prelude::*;

    #[lua]
    use super::outside;

    pub const PUBLIC: i64 = 1;
    #[lua(name = "MARKED")]
    const OWN: &str = "own";
    const PRIVATE: i64 = 3;
    #[lua(skip)]
    pub const SKIPPED: i64 = 4;

    #[lua_fn]
    fn three() -> i64 {
        PRIVATE
    }

    #[derive(LuaEntity)]
    struct Nail {
        length: i64,
    }

    #[lua_methods]
    impl Nail {
        fn new() -> Self {
            Self { length: SKIPPED }
        }
    }

    #[lua_module]
    mod inner {
        #[halua::lua_fn(name = "five")]
        fn fifth() -> i64 {
            5
        }
    }

    fn stamp(_: &mlua::Lua, table: &mlua::Table) -> mlua::Result<()> {
        table.set("stamped", true)
    }
}

#[test]
fn module_options() {
    let rt = bound::<tools::Module>();
    rt.exec("t = game.tools").unwrap();
    assert_eq!(shown(&rt, "t.PUBLIC, t.MARKED, t.PRIVATE, t.SKIPPED"), "1 own nil nil");
    assert_eq!(shown(&rt, "t.three(0), t.Nail.new(0).length, t.inner.five(0)"), "3 4 5");
    assert_eq!(shown(&rt, "t.outside(), t.stamped"), "outside true");
}

/// Asserts that `source` reads as `expected`, and that `expected` writes as `written`.
#[track_caller]
fn crosses<T: FromLua + ToLua + PartialEq + Debug>(source: &str, expected: T, written: &str) {
    const SAME: &str = "
        local function same(a, b)
            if type(a) ~= 'table' or type(b) ~= 'table' then return a == b end
            for k, v in pairs(a) do if not same(v, b[k]) then return false end end
            for k in pairs(b) do if a[k] == nil then return false end end
            return true
        end";
    let rt = Runtime::new().unwrap();
    assert_eq!(rt.eval::<T>(source).unwrap(), expected);
    rt.set("value", expected).unwrap();
    let is_same = rt.eval::<bool>(format!("{SAME} return same(value, {written})")).unwrap();
    assert!(is_same, "{:?} is not {written}", rt.get::<mlua::Value>("value"));
}

#[test]
fn data_structs() {
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(name = "Host", rename_all = "camelCase", lenient)]
    struct Server {
        max_users: u32,
        #[lua(name = "title")]
        name: String,
        #[lua(default)]
        busy: bool,
        #[lua(default = 80)]
        port: u16,
        #[lua(skip)]
        cache: Vec<u8>,
        #[lua(skip, default = 7)]
        seed: u8,
        #[lua(with = dotted)]
        address: Ipv4Addr,
        #[lua(sequence)]
        key: Vec<u8>,
    }
    #[derive(LuaData, PartialEq, Debug, Default)]
    #[lua(default)]
    struct Filled {
        a: i64,
        #[lua(default = 2)]
        b: i64,
    }
    #[derive(LuaData, PartialEq, Debug)]
    struct Meters(f64);
    #[derive(LuaData, PartialEq, Debug)]
    struct Pair(i64, String);
    #[derive(LuaData, PartialEq, Debug)]
    struct Empty;
    #[derive(LuaData, PartialEq, Debug)]
    struct Tree {
        children: Vec<Tree>,
        next: Option<Box<Self>>,
    }

    let given = "maxUsers = 1, title = 'a', address = '127.0.0.1', key = {1}";
    let server = Server {
        max_users: 1,
        name: "a".into(),
        busy: false,
        port: 80,
        cache: Vec::new(),
        seed: 7,
        address: HOME,
        key: vec![1],
    };
    let written = format!("{{{given}, busy = false, port = 80}}");
    crosses(&format!("{{{given}, extra = 1}}"), server, &written);
    crosses("{}", Filled { a: 0, b: 2 }, "{a = 0, b = 2}");
    crosses("1.5", Meters(1.5), "1.5");
    crosses("{1, 'a'}", Pair(1, "a".into()), "{1, 'a'}");
    crosses("{}", Empty, "{}");
    let tree = Tree { children: vec![Tree { children: Vec::new(), next: None }], next: None };
    crosses("{children = {{children = {}}}}", tree, "{children = {{children = {}}}}");
    let error = Runtime::new().unwrap().eval::<Server>("1").unwrap_err().to_string();
    assert!(error.contains("Host expected, got number"), "{error}");
}

#[test]
fn data_enums() {
    #[derive(LuaData, PartialEq, Debug)]
    enum Mode {
        FullScreen,
        #[lua(name = "boxed")]
        Windowed,
    }
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(rename_all = "kebab-case")]
    enum Renamed {
        FullScreen = 1,
    }
    #[derive(LuaData, PartialEq, Debug)]
    enum Level {
        Low = -1,
        High = 10,
    }
    #[derive(LuaData, PartialEq, Debug)]
    enum Shape {
        Dot,
        Circle(f64),
        Line(f64, f64),
        #[lua(rename_all = "UPPERCASE", lenient)]
        Square {
            side: f64,
        },
    }
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(tag = "type")]
    enum Event {
        Key { code: u8 },
    }
    #[derive(LuaData, PartialEq, Debug)]
    #[lua(untagged)]
    enum Size {
        Auto,
        Pixels(u32),
        Both { w: u32, h: u32 },
    }
    #[derive(LuaData, Debug)]
    enum Never {}

    crosses("'full_screen'", Mode::FullScreen, "'full_screen'");
    crosses("'boxed'", Mode::Windowed, "'boxed'");
    crosses("'full-screen'", Renamed::FullScreen, "'full-screen'");
    crosses("{-1, 10}", vec![Level::Low, Level::High], "{-1, 10}");
    crosses("'dot'", Shape::Dot, "{kind = 'dot'}");
    crosses("{kind = 'circle', 2}", Shape::Circle(2.0), "{kind = 'circle', 2}");
    crosses("{kind = 'line', 1, 2}", Shape::Line(1.0, 2.0), "{kind = 'line', 1, 2}");
    let square = Shape::Square { side: 1.0 };
    crosses("{kind = 'square', SIDE = 1, x = 0}", square, "{kind = 'square', SIDE = 1}");
    crosses("{type = 'key', code = 1}", Event::Key { code: 1 }, "{type = 'key', code = 1}");
    let sizes = vec![Size::Auto, Size::Pixels(3), Size::Both { w: 1, h: 2 }];
    crosses("{'auto', 3, {w = 1, h = 2}}", sizes, "{'auto', 3, {w = 1, h = 2}}");
    assert!(Runtime::new().unwrap().eval::<Never>("'any'").is_err());
}

#[test]
fn defaults_apply_to_newtypes_and_skipped_fields() {
    #[derive(LuaData, PartialEq, Debug)]
    struct Port(#[lua(default = 80)] u16);
    #[derive(LuaData, PartialEq, Debug, Default)]
    #[lua(default)]
    struct Count(u8);
    #[derive(LuaData, PartialEq, Debug, Default)]
    #[lua(default)]
    struct Seeded {
        #[lua(skip, default = 7)]
        seed: u8,
    }
    crosses("nil", Port(80), "80");
    crosses("81", Port(81), "81");
    crosses("nil", Count(0), "0");
    crosses("{}", Seeded { seed: 7 }, "{}");
}

#[test]
fn overloads_may_differ_only_in_their_options() {
    #[derive(LuaEntity)]
    struct Net;
    #[lua_methods]
    impl Net {
        fn size(bytes: Vec<u8>) -> usize {
            bytes.len()
        }

        #[lua(name = "size")]
        fn size_or_none(#[lua(default)] bytes: Vec<u8>) -> usize {
            bytes.len()
        }
    }
    assert_eq!(shown(&bound::<Net>(), "Net.size('ab'), Net.size()"), "2 0");
}
