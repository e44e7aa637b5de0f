//! No name of the user's interferes with generated code, and any name reaches Lua.

use halua::prelude::*;

use crate::{bound, raises, shown};

#[test]
fn raw_identifiers_lose_their_prefix() {
    #[lua_fn]
    fn r#match(r#type: i64) -> i64 {
        r#type
    }
    #[derive(LuaEntity)]
    struct Token {
        r#type: i64,
    }
    #[lua_methods]
    impl Token {
        fn r#move(&self) -> Style {
            Style { r#ref: self.r#type }
        }

        #[lua(get)]
        fn r#final(&self) -> bool {
            true
        }
    }
    #[derive(LuaData)]
    struct Style {
        r#ref: i64,
    }
    #[lua_module]
    mod r#mod {
        pub const ONE: i64 = 1;
    }
    let rt = bound::<(r#match, r#mod::Module)>();
    rt.set("t", Token { r#type: 2 }).unwrap();
    assert_eq!(shown(&rt, "match(1), t.type, t:move().ref, t.final, mod.ONE"), "1 2 2 true 1");
    raises(&rt, "match()", "bad argument #1 to 'match' (type: integer expected");
}

#[test]
fn lua_keywords_are_reached_with_brackets() {
    #[lua_fn]
    fn repeat(span: Span) -> i64 {
        span.end
    }
    #[derive(LuaEntity, Clone)]
    struct Span {
        end: i64,
    }
    let rt = bound::<repeat>();
    rt.set("s", Span { end: 4 }).unwrap();
    assert_eq!(shown(&rt, "s['end'], _G['repeat'](s)"), "4 4");
}

#[test]
fn parameters_may_be_patterns() {
    #[derive(LuaData)]
    struct Point {
        x: i64,
    }
    #[lua_fn]
    fn patterns(_: bool, mut n: i64, (a, b): (i64, i64), Point { x }: Point, [y]: [i64; 1]) -> i64 {
        n += a + b + x + y;
        n
    }
    let rt = bound::<patterns>();
    assert_eq!(shown(&rt, "patterns(true, 1, {2, 3}, {x = 4}, {5})"), "15");
    raises(&rt, "patterns(1)", "bad argument #1 to 'patterns' (boolean expected, got number)");
}

#[test]
fn names_may_match_generated_ones() {
    #[lua_fn]
    fn __value(__lua_arguments: i64, __arg0: i64, __value: i64) -> i64 {
        __lua_arguments * 100 + __arg0 * 10 + __value
    }
    #[lua_fn]
    fn items(#[lua(default = __arg0())] items: i64) -> i64 {
        items
    }
    fn __arg0() -> i64 {
        7
    }
    #[derive(LuaData)]
    struct Fields {
        __slot: i64,
        __field0: i64,
    }
    #[derive(LuaEntity)]
    struct Probe;
    #[lua_methods]
    impl Probe {
        const NAME: &str = "own";
        const MEMBERS: i64 = 1;

        fn ty() -> Fields {
            Fields { __slot: 2, __field0: 3 }
        }

        fn to_lua(&self) -> i64 {
            4
        }
    }
    let rt = bound::<(__value, items, Probe)>();
    rt.set("p", Probe).unwrap();
    assert_eq!(shown(&rt, "__value(1, 2, 3), items(), p:to_lua()"), "123 7 4");
    assert_eq!(shown(&rt, "Probe.NAME, Probe.MEMBERS, Probe.ty().__field0"), "own 1 3");
}

#[test]
fn items_may_come_from_macro_rules() {
    macro_rules! object {
        ($name:ident, $lua:expr, $field:ident: $ty:ty, $default:expr, $this:ty, $krate:path) => {
            #[derive(LuaEntity)]
            #[lua(name = $lua, crate = $krate)]
            struct $name {
                $field: $ty,
            }

            #[lua_methods(crate = $krate)]
            impl $name {
                fn new(#[lua(default = $default)] $field: $ty) -> Self {
                    Self { $field }
                }

                #[allow(clippy::needless_arbitrary_self_type)]
                fn plus(self: $this, $field: $ty, n: $ty) -> $ty {
                    self.$field + $field + n
                }
            }
        };
    }
    macro_rules! twice_removed {
        ($lua:expr, $ty:ty, $this:ty) => {
            object!(Counter, $lua, n: $ty, 1 + 2, $this, halua);
        };
    }
    macro_rules! function {
        ($(#[$option:meta])* $name:ident -> $ty:ty $body:block) => {
            $(#[$option])*
            fn $name() -> $ty $body
        };
    }
    macro_rules! data {
        ($(#[$option:meta])* $field:ident: $ty:ty) => {
            #[derive(LuaData)]
            struct Record { $(#[$option])* $field: $ty }
        };
    }
    twice_removed!("Tally", i64, &Self);
    data!(#[lua(name = "key")] field: Option<i64>);
    function!(#[lua_fn(name = "made")] make -> Result<Record, String> { Ok(Record { field: Some(5) }) });
    let rt = bound::<(Counter, make)>();
    assert_eq!(shown(&rt, "Tally.new():plus(10, 100), made().key"), "113 5");
}

/// One use of each kind of generated code.
macro_rules! everything {
    ($($krate:tt)*) => {
        #[$($krate)*::lua_module(crate = $($krate)*, name = "all")]
        pub mod all {
            surroundings!();

            pub const ONE: ::core::primitive::u8 = 1;

            #[derive($($krate)*::LuaData)]
            #[lua(crate = $($krate)*)]
            pub struct Table {
                #[lua(default)]
                mode: ::core::option::Option<Mode>,
                level: Level,
                shape: Shape,
                size: Size,
                #[lua(sequence, default)]
                bytes: ::std::vec::Vec<::core::primitive::u8>,
            }

            #[derive($($krate)*::LuaData)]
            #[lua(crate = $($krate)*)]
            pub enum Mode { On }

            #[derive($($krate)*::LuaData)]
            #[lua(crate = $($krate)*)]
            pub enum Level { Low = 1 }

            #[derive($($krate)*::LuaData)]
            #[lua(crate = $($krate)*)]
            pub enum Shape { Circle { radius: f64 } }

            #[derive($($krate)*::LuaData)]
            #[lua(crate = $($krate)*, untagged)]
            pub enum Size { Auto, Exact(#[lua(default)] f64) }

            #[derive($($krate)*::LuaEntity)]
            #[lua(crate = $($krate)*)]
            pub struct Object { table: Table }

            #[$($krate)*::lua_methods(crate = $($krate)*)]
            impl Object {
                fn new(table: Table) -> Self { Self { table } }

                #[lua(get)]
                fn two(&self) -> f64 { 2.0 }
            }

            #[$($krate)*::lua_fn(crate = $($krate)*, errors = "return")]
            fn three(#[lua(default = 3)] n: i64) -> ::core::result::Result<i64, f64> {
                ::core::result::Result::Ok(n)
            }
        }
    };
}

#[track_caller]
fn check_everything<T: halua::Bind>() {
    let rt = bound::<T>();
    rt.exec("o = all.Object.new{level = 1, shape = {kind = 'circle', radius = 1}, size = 'auto'}")
        .unwrap();
    assert_eq!(shown(&rt, "all.ONE, o.two, all.three(), o.table.size"), "1 2.0 3 auto");
}

#[test]
fn the_prelude_may_be_shadowed() {
    macro_rules! surroundings {
        () => {
            surroundings! {
                Ok Err Some None Option Result Vec String Box Default Clone Copy Debug Sized
                Iterator Into From bool str usize u8 i128 core std halua
            }
            #[expect(unused_macros)]
            macro_rules! vec { () => {}; }
        };
        ($($name:ident)*) => {
            $(#[allow(dead_code, non_camel_case_types)] struct $name;)*
        };
    }
    everything!(::halua);
    check_everything::<all::Module>();
}

#[no_implicit_prelude]
mod bare {
    macro_rules! surroundings {
        () => {};
    }
    everything!(::halua);
}

#[test]
fn the_prelude_may_be_absent() {
    check_everything::<bare::all::Module>();
}

pub(crate) use halua as renamed;

#[test]
fn the_crate_may_be_reached_by_another_path() {
    macro_rules! surroundings {
        () => {};
    }
    everything!(crate::hygiene::renamed);
    check_everything::<all::Module>();
}

#[test]
fn plain_impl_blocks_may_stand_beside_the_bound_one() {
    #[derive(LuaEntity)]
    struct Cube;
    impl Cube {
        fn unbound(&self) -> i64 {
            1
        }
    }
    const _: () = {
        #[lua_methods]
        impl Cube {
            fn bound(&self) -> i64 {
                self.unbound() + 1
            }
        }
    };
    let rt = Runtime::new().unwrap();
    rt.set("c", Cube).unwrap();
    assert_eq!(shown(&rt, "c:bound()"), "2");
    raises(&rt, "c:unbound()", "Cube has no property 'unbound'");
}
