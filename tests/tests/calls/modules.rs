//! `#[lua_module]`.

use halua::prelude::*;

use crate::support::*;

#[lua_module(init = finish)]
mod geo {
    use halua::mlua::{Lua, Table};
    use halua::prelude::*;

    pub const SIDES: [u8; 2] = [3, 4];
    const SECRET: i64 = 2;

    #[derive(LuaEntity)]
    pub struct Square {
        side: i64,
    }

    #[lua_methods]
    impl Square {
        fn new(side: i64) -> Self {
            Self { side }
        }
    }

    #[lua_fn]
    fn area(square: &Square) -> i64 {
        square.side.pow(2)
    }

    #[lua_fn(name = "area")]
    fn triangle(base: i64, height: i64) -> i64 {
        base * height / SECRET
    }

    #[lua_module]
    pub mod units {
        pub const INCH: f64 = 2.54;
    }

    fn finish(_: &Lua, module: &Table) -> halua::Result<()> {
        Ok(module.set("has_area", module.contains_key("area")?)?)
    }
}

#[lua_module(name = "geo.solid.cubes")]
mod cubes {
    pub const FACES: u8 = 6;
}

const USES_GEO: &str = "assert(geo.area(geo.Square.new(3)) == 9 and geo.area(3, 4) == 6)
    assert(geo.SIDES[2] == 4 and geo.units.INCH == 2.54 and geo.has_area)
    assert(geo.SECRET == nil and geo.finish == nil and area == nil)";

#[test]
fn a_bound_module_is_one_global_table() {
    let rt = bound::<geo::Module>();
    rt.exec(USES_GEO).unwrap();
    assert!(failure(&rt, "geo.SIDES[1] = 0").contains("read-only"));
}

#[test]
fn a_preloaded_module_waits_for_require() {
    let rt = runtime();
    rt.preload::<(geo::Module, cubes::Module)>().unwrap();
    rt.exec("assert(geo == nil and require 'geo' == require 'geo')").unwrap();
    rt.exec(format!("local geo = require 'geo'; {USES_GEO}")).unwrap();
    assert_eq!(rt.eval::<u8>("require('geo.solid.cubes').FACES").unwrap(), 6);
}

#[test]
fn a_dotted_name_nests_whatever_the_order() {
    assert_eq!(bound::<cubes::Module>().get::<u8>("geo.solid.cubes.FACES").unwrap(), 6);
    for rt in [bound::<(cubes::Module, geo::Module)>(), bound::<(geo::Module, cubes::Module)>()] {
        rt.exec(USES_GEO).unwrap();
        assert_eq!(rt.get::<u8>("geo.solid.cubes.FACES").unwrap(), 6);
    }
}

#[test]
fn a_dotted_name_needs_tables_on_its_way() {
    let rt = runtime();
    rt.set("geo", 1).unwrap();
    assert_eq!(
        rt.bind::<cubes::Module>().unwrap_err().to_string(),
        "cannot bind 'geo.solid.cubes' (geo: table expected, got number)"
    );
}

#[test]
fn a_failing_init_binds_nothing() {
    #[lua_module(init = refuse)]
    mod audio {
        fn refuse(_: &halua::mlua::Lua, _: &halua::mlua::Table) -> halua::Result<()> {
            Err(halua::Error::new("no device"))
        }
    }
    let rt = runtime();
    let error = rt.bind::<audio::Module>().unwrap_err();
    assert_eq!(error.to_string(), "cannot bind 'audio' (no device)");
    assert!(rt.eval::<bool>("audio == nil").unwrap());
}

#[test]
fn only_functions_may_share_a_name() {
    #[lua_fn(name = "geo")]
    fn rival() {}
    assert_eq!(
        runtime().bind::<(geo::Module, rival)>().unwrap_err().to_string(),
        "cannot bind 'geo' (two items have this name; only functions may share one)"
    );
}
