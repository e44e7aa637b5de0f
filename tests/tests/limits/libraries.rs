//! Lua's libraries: each script has its own, and none of their functions takes the host down.

use halua::prelude::*;

use crate::support::Unit;

const WITNESS: &str = "
local loaded = package and package.loaded.string or string
function witness:look()
  return math.floor(1.5), ('a'):upper(), string.upper('b'), require('string').upper('c'), loaded.upper('d'), math.added
end";

#[test]
fn one_script_cannot_alter_the_libraries_that_another_sees() {
    let routes = [
        "string, math",
        "_G.string, _G.math",
        "require 'string', require 'math'",
        "require('_G').string, require('_G').math",
        "package.loaded.string, package.loaded.math",
        "package.loaded._G.string, package.loaded._G.math",
        "require('package').loaded.string, package.loaded.package.loaded.math",
        "getmetatable('').__index, getmetatable(math).__index",
        "load('return string, math')()",
        "load('return string, math', 'x', 't', nil)()",
        "loadstring('return string, math')()",
        "require('helper')()",
        "(function() string, math = nil, nil return string, math end)()",
        "(function() _G = nil return _G.string, _G.math end)()",
        "(function() load = nil return load('return string, math')() end)()",
        "(function() require = nil return require 'string', require 'math' end)()",
        "(function() package = nil return package.loaded.string, package.loaded.math end)()",
        "require 'string\\0', require 'math\\0'",
    ];
    for route in routes {
        let helper = |name: &str| {
            Ok((name == "helper").then_some("return function() return string, math end"))
        };
        let rt = Runtime::builder().loader(helper).build().unwrap();
        let before = rt.class::<Unit>("witness", WITNESS).unwrap();
        let vandal = format!(
            "pcall(function()
               local string, math = {route}
               pcall(rawset, string, 'upper', print)
               pcall(function() math.floor, math.added = print, true end)
             end)
             function vandal:idle() end"
        );
        rt.class::<Unit>("vandal", vandal).unwrap();
        let after = rt.class::<Unit>("later", WITNESS.replace("witness", "later")).unwrap();
        for class in [before, after] {
            let seen: (u8, char, char, char, char, Option<bool>) =
                class.spawn(Unit::default()).unwrap().call("look", ()).expect(route);
            assert_eq!(seen, (1, 'A', 'B', 'C', 'D', None), "{route}");
        }
        assert!(rt.eval::<bool>("math.floor(1.5) == 1 and string.upper('a') == 'A'").unwrap());
    }
}

#[test]
fn a_script_may_change_its_own_libraries() {
    let script = "
        function table.first(t) return t[1] end
        function unit:look()
          local count = 0
          for _ in pairs(math) do count = count + 1 end
          return table.first {7}, require 'table' == table, count > 10
        end";
    let rt = Runtime::new().unwrap();
    let unit = rt.class::<Unit>("unit", script).unwrap().spawn(Unit::default()).unwrap();
    assert_eq!(unit.call::<(u8, bool, bool)>("look", ()).unwrap(), (7, true, true));
}

#[cfg(not(feature = "luau"))]
#[test]
fn a_script_cannot_put_its_own_module_in_the_place_of_anothers() {
    let rt = Runtime::builder().loader(|_| Ok(Some("return 'the host'"))).build().unwrap();
    let first = "package.preload.a, package.loaded.b = function() return 'a' end, 'b'
                 first.seen = require 'a' .. require 'b'";
    rt.class::<Unit>("first", first).unwrap();
    rt.class::<Unit>("second", "second.seen = require 'a' .. require 'b'").unwrap();
    let seen: (String, String) = rt.eval("first.seen, second.seen").unwrap();
    assert_eq!(seen, ("ab".into(), "the hostthe host".into()));
}

#[test]
fn what_the_host_does_to_a_library_reaches_scripts_that_are_loaded_already() {
    let rt = Runtime::new().unwrap();
    let obstruction = "os = setmetatable({}, {__eq = error}) function other:idle() end";
    rt.class::<Unit>("other", obstruction).unwrap();
    let script = "function unit:get(code) return load('return ' .. code)() end";
    let unit = rt.class::<Unit>("unit", script).unwrap().spawn(Unit::default()).unwrap();
    rt.bind_fn("math.random", || 4).unwrap();
    rt.exec("function string.twice(s) return s .. s end").unwrap();
    rt.set("table.concat", ()).unwrap();
    rt.set("os", ()).unwrap();
    for condition in [
        "math.random() == 4",
        "string.twice('a') .. ('b'):twice() == 'aabb'",
        "table.concat == nil",
        "os == nil",
    ] {
        assert!(unit.call::<bool>("get", condition).unwrap(), "{condition}");
    }
    if !cfg!(feature = "luau") {
        rt.set("package.loaded.os", ()).unwrap();
        assert!(
            unit.call::<bool>("get", "not (pcall(require, 'os') or package.loaded.os)").unwrap()
        );
    }
}

#[test]
fn library_calls_that_could_overflow_the_stack_raise() {
    let rt = Runtime::new().unwrap();
    for script in [
        "local function again() string.gsub('a', 'a', again) end again()",
        // LuaJIT compiles `format`, so there it has no guard.
        #[cfg(not(feature = "luajit"))]
        "local t = setmetatable({}, {__tostring = function(t) return ('%s'):format(t) end}) tostring(t)",
        "local t = setmetatable({}, {__index = function(t) return table.concat(t, '', 1, 1) end}) print(t[1])",
        "string.find(('a'):rep(3e5), ('a?'):rep(3e5))",
        "(table.unpack or unpack)({}, 0, 2^31 - 1)",
    ] {
        let error = rt.exec(script).unwrap_err().to_string();
        let words = [
            "stack overflow",
            "too complex",
            "too many results",
            "string expected",
            "invalid value",
        ];
        assert!(words.iter().any(|word| error.contains(word)), "{script}: {error}");
    }
}
