//! The time limit, against every way found to get past it.

use halua::prelude::*;
use halua::{Error, ErrorKind, mlua};

use crate::support::*;

type Cube<T> = Vec<Vec<Vec<T>>>;

const SPIN: &str = "local function spin() while true do end end ";

/// Runs a script that must not finish, and checks that the next call works.
#[track_caller]
fn stop(rt: &Runtime, script: &str) -> Error {
    let _watchdog = watchdog(script);
    let error = rt.exec(format!("{SPIN}{script}")).expect_err(script);
    // On a busy machine, even this can take too long.
    assert!((0..50).any(|_| rt.eval::<u8>("select(2, pcall(tonumber, '7'))").is_ok()), "{script}");
    error
}

#[track_caller]
fn all_time_out(scripts: &[&str]) {
    let rt = timed(LIMIT);
    rt.bind_fn("ignore", |f: Callback| f.call::<()>(()).is_ok()).unwrap();
    rt.bind_fn("ignore_in_mlua", |f: mlua::Function| f.call::<()>(()).is_ok()).unwrap();
    rt.bind_fn("blank", || " ").unwrap();
    rt.bind_fn("nap", |_: Variadic<mlua::Value>| std::thread::sleep(LIMIT / 2)).unwrap();
    rt.bind_fn("take", |rows: Cube<Cube<bool>>| rows.len()).unwrap();
    for script in scripts {
        let error = stop(&rt, script);
        assert_eq!(error.kind(), ErrorKind::Timeout, "{script}: {error:?}");
    }
}

#[test]
fn the_error_names_the_limit_and_the_line() {
    let error = stop(&timed(LIMIT), "\n\nwhile true do end");
    assert_eq!(error.to_string(), "exec:3: time limit of 20ms exceeded");
    assert!(error.traceback().is_some());
}

#[test]
fn an_endless_loop_stops_inside_an_endless_pcall_loop_and_inside_a_coroutine() {
    all_time_out(&[
        "while true do pcall(spin) end",
        "coroutine.wrap(function() while true do pcall(spin) end end)()",
        "while true do coroutine.resume(coroutine.create(function() while true do pcall(spin) end end)) end",
    ]);
}

#[test]
fn catching_the_error_gains_nothing() {
    all_time_out(&[
        "return pcall(spin)",
        "return coroutine.resume(coroutine.create(spin))",
        "pcall(spin) error('something else')",
        "local function again() pcall(spin) return again() end again()",
        "while true do xpcall(spin, spin) end",
        "while true do xpcall(error, spin) end",
        "while true do load(spin) end",
        "load(spin) spin()",
        "while true do ignore(spin) end",
        "while true do ignore_in_mlua(spin) end",
        "error(setmetatable({}, {__tostring = spin}))",
    ]);
}

#[test]
fn work_cannot_hide_in_short_coroutines_or_in_c() {
    all_time_out(&[
        "local function tree(n) if n > 0 then coroutine.wrap(tree)(n - 1) coroutine.wrap(tree)(n - 1) end end tree(60)",
        "while true do nap() end",
        "load(blank)",
        "string.gsub(('x'):rep(1e5), '.', nap)",
        "local t = {} for i = 1, 1000 do t[i] = i end table.sort(t, nap)",
        "local s, t = ('x'):rep(1e7), {} for i = 1, 1e4 do t[i] = s end t[1] = s .. 'x' while true do table.sort(t) end",
        "local t = {} for _ = 1, 5 do t = {t, t, t, t, t, t, t, t, t, t, t, t, t, t, t, t} end while true do take(t) end",
    ]);
}

#[cfg(not(feature = "luau"))]
#[test]
fn source_that_is_slow_to_parse_stops() {
    let source = format!("local a if a then {} end", "elseif a then ".repeat(1_000_000));
    all_time_out(&["load('local a if a then ' .. ('elseif a then '):rep(1e6) .. ' end')"]);
    let _watchdog = watchdog("the parser");
    assert_eq!(timed(LIMIT).exec(source).unwrap_err().kind(), ErrorKind::Timeout);
}

#[test]
fn runaway_patterns_stop() {
    let subject = "local s, p = ('a'):rep(60), ('a*'):rep(30) .. 'b' ";
    let scripts = [
        "s:find(p)",
        "string.match(s, p)",
        "string.match(s, '^' .. p, '2')",
        "for _ in s:gmatch(p) do end",
        "(string.gfind or string.gmatch)(s, p)()",
        "s:gsub(p, '')",
        "string.gsub('x' .. s, 'x?' .. p:gsub('%*', '-'), '', 2)",
        "string.find(1234567890123, ('.-'):rep(60) .. 'x')",
        "string.find(('('):rep(1e6), '%b()')",
        "string.gsub(('a'):rep(1e6), '(x?)', ('%1'):rep(1e6))",
        "string.find(('a'):rep(4e6), ('a'):rep(2e6) .. 'b', 1, true)",
        "string.find(('a'):rep(4e6), ('a'):rep(2e6) .. 'b')",
    ];
    let scripts = scripts.map(|script| format!("{subject}{script}"));
    all_time_out(&scripts.each_ref().map(String::as_str));
}

#[test]
fn guarded_functions_still_give_luas_results_and_errors() {
    const SCRIPT: &str = r#"
        local out = {}
        local function note(...) for i = 1, select('#', ...) do out[#out + 1] = tostring((select(i, ...))) end end
        note(("key = value"):match("^(%w+)%s*=%s*(%w+)$"))
        note(("a.b"):find(".", -2, true))
        note(string.find(12345, 34))
        note(("hello world"):gsub("o", {o = "0"}, 1))
        for word in ("one two"):gmatch("%a+") do note(word) end
        note(("ab"):rep(3), (""):rep(5))
        local t = {3, 1, 2}
        table.sort(t) table.insert(t, 1, 0) table.insert(t, 4) note(table.remove(t, 2), table.concat(t))
        note(xpcall(function() error("inner") end, function(why) return "handled " .. why end))
        local co = coroutine.wrap(function(a) note(coroutine.yield(a + 1)) error("out") end)
        note(co(1)) note(pcall(co, "in"))
        note(pcall(function() local _ = ("x"):find("[a") end))
        note(pcall(function() table.sort({1, "x"}) end))
        note((pcall(string.find)), (pcall(table.sort)), (pcall(table.insert, 1, 2, 3)))
        return table.concat(out, "|")"#;
    let expected: String = Runtime::from_lua(mlua::Lua::new()).unwrap().eval(SCRIPT).unwrap();
    assert_eq!(timed(AMPLE).eval::<String>(SCRIPT).unwrap(), expected);
}

#[test]
fn library_loops_over_nothing_are_cut_short_or_refused() {
    let rt = timed(AMPLE);
    let _watchdog = watchdog("a loop in the library");
    assert_eq!(rt.eval::<String>("(''):rep(2^31 - 1) .. (''):rep(2^31 - 1, '')").unwrap(), "");
    let mut scripts =
        vec!["table.insert(setmetatable({}, {__len = function() return 2^30 end}), 1, 1)"];
    if rt.eval::<bool>("table.move ~= nil").unwrap() && !cfg!(feature = "luajit") {
        scripts.extend(["table.move({}, 1, 2^30, 2)", "table.move('', '1', '1073741824', 2, {})"]);
    }
    if !cfg!(feature = "luau") {
        scripts.push("table.insert({}, -2^30, 1)");
    }
    rt.exec("deep = {'x', x = 'x'} for _ = 1, 90 do deep = setmetatable({}, {__index = deep}) end")
        .unwrap();
    scripts.push("string.gsub('x', '.', deep)");
    if cfg!(table_metamethods) {
        scripts.extend(["table.concat(deep, '', 1, 1)", "table.unpack(deep, 1, 1)"]);
    }
    if cfg!(feature = "luau") {
        scripts.push("assert(load(('x = 1 '):rep(1e5)))");
    }
    for script in scripts {
        let error = stop(&rt, script);
        assert!(error.to_string().ends_with("under a time limit"), "{script}: {error}");
    }
    rt.exec("local t = {} for i = 1, 1e5 do t[i] = i end table.insert(t, 1, 0) table.remove(t, 1)")
        .unwrap();
}

#[cfg(finalizers)]
#[test]
fn finalizers_are_refused() {
    let rt = timed(AMPLE);
    let error = stop(&rt, "setmetatable({}, {__gc = spin})");
    assert_eq!(error.to_string(), "exec:1: '__gc' cannot be used under a time limit");
    let late = "local mt = {} setmetatable(unit, mt) mt.__gc = spin";
    let error = rt.class::<Unit>("unit", format!("{SPIN}{late}")).unwrap_err();
    assert!(error.to_string().contains("'__gc' cannot be used"), "{error}");
    let _watchdog = watchdog("a finalizer that was added later");
    rt.exec(format!("{SPIN}local mt = {{}} setmetatable({{}}, mt) mt.__gc = spin")).unwrap();
    drop(rt);
}

#[cfg(to_be_closed)]
#[test]
fn closing_handlers_stop() {
    let body =
        "local function body() local _ <close> = setmetatable({}, {__close = spin}) spin() end ";
    let scripts = [
        "body()",
        "while true do pcall(body) end",
        "coroutine.wrap(body)()",
        "kept = coroutine.create(body) coroutine.resume(kept)",
        "assert(not coroutine.close(kept)) spin()",
        "local co = coroutine.create(function() local _ <close> = setmetatable({}, {__close = spin}) coroutine.yield() end)
         coroutine.resume(co) coroutine.close(co)",
    ];
    let scripts = scripts.map(|script| format!("{body}{script}"));
    all_time_out(&scripts.each_ref().map(String::as_str));

    let rt = timed(LIMIT);
    let _watchdog = watchdog("a task's closing handler");
    let units =
        rt.class::<Unit>("unit", format!("{SPIN}{body} function unit:go() self:start(body) end"));
    let error = units.unwrap().spawn(Unit::default()).unwrap().call::<()>("go", ()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Timeout);
}

#[test]
fn each_call_from_the_host_has_its_own_time() {
    let rt = timed(AMPLE);
    rt.exec("co = coroutine.wrap(function() while true do for _ = 1, 1000 do end coroutine.yield() end end)").unwrap();
    stop(&rt, "co() spin()");
    let none = std::iter::empty::<(_, &mut Unit)>();
    rt.lend(none, || {
        std::thread::sleep(AMPLE);
        rt.exec("co()")
    })
    .unwrap();
    std::thread::sleep(AMPLE);
    rt.lua().load("co()").exec().unwrap();
    rt.exec("co()").unwrap();
}

#[test]
fn a_callback_shares_the_time_of_the_call_that_it_is_in() {
    let rt = timed(LIMIT);
    rt.bind_fn("forever", |f: Callback| -> halua::Result<()> {
        loop {
            f.call::<()>(())?;
        }
    })
    .unwrap();
    assert_eq!(stop(&rt, "forever(function() end)").kind(), ErrorKind::Timeout);
}
