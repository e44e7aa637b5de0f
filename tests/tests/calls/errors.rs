//! Errors and panics, as scripts and the host see them.

use std::fmt;

use halua::prelude::*;
use halua::{Error, ErrorKind};

use crate::support::*;

#[derive(Debug, PartialEq)]
pub struct Jammed(pub u8);

impl fmt::Display for Jammed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "door {} is jammed", self.0)
    }
}

impl std::error::Error for Jammed {}

#[lua_fn]
fn open(door: u8) -> Result<(), Jammed> {
    Err(Jammed(door))
}

#[lua_fn]
fn run(f: Callback) -> halua::Result<()> {
    f.call(())
}

#[lua_fn]
fn explode(code: u8) {
    panic!("fuse {code}")
}

#[test]
fn scripts_get_plain_strings_that_start_with_their_line() {
    let rt = bound::<(open, explode)>();
    for (call, why) in [
        ("open, 1", "door 1 is jammed"),
        ("open", "bad argument #1 to 'open' (door: integer expected, got no value)"),
        ("explode, 2", "Rust panicked: fuse 2"),
    ] {
        let script = format!("\n'failed: ' .. select(2, pcall({call}))");
        assert_eq!(rt.eval::<String>(script).unwrap(), format!("failed: eval:2: {why}"));
    }
}

#[test]
fn the_host_gets_its_own_error_back_by_any_route() {
    let rt = bound::<(open, run)>();
    for script in [
        "open(3)",
        "run(function() run(function() open(3) end) end)",
        "coroutine.wrap(function() open(3) end)()",
        "local _, why = pcall(open, 3); error('again: ' .. why)",
        #[cfg(to_be_closed)]
        "local guard <close> = setmetatable({}, {__close = function() end}); open(3)",
    ] {
        let error = rt.exec(script).unwrap_err();
        assert_eq!(error.downcast_ref(), Some(&Jammed(3)), "{script}");
        assert_eq!(error.kind(), ErrorKind::Host);
    }
    assert_eq!(failure(&rt, "run(function() open(3) end)"), "door 3 is jammed");
}

#[test]
fn a_caught_error_is_not_taken_for_a_later_one() {
    let error = bound::<open>().exec("pcall(open, 3); error('door')").unwrap_err();
    assert_eq!((error.kind(), error.downcast_ref::<Jammed>()), (ErrorKind::Script, None));
}

#[test]
fn an_error_needs_only_display() {
    struct Code(u8);
    impl fmt::Display for Code {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "code {}", self.0)
        }
    }
    #[lua_fn]
    fn refuse() -> Result<(), Code> {
        Err(Code(4))
    }
    assert_eq!(failure(&bound::<refuse>(), "refuse()"), "code 4");
}

#[test]
fn a_thrown_value_passes_through_rust_unchanged() {
    let rt = bound::<run>();
    rt.exec(
        r"for _, thrown in ipairs {{retry = 2}, 7, false, print, 'caf\233', 'text'} do
            local ok, caught = pcall(run, function() run(function() error(thrown, 0) end) end)
            assert(not ok and rawequal(caught, thrown), tostring(caught))
          end
          assert(select(2, pcall(run, error)) == select(2, pcall(error)))",
    )
    .unwrap();
}

#[test]
fn the_host_gets_a_message_for_any_thrown_value() {
    let rt = runtime();
    for (thrown, message) in [
        ("{}", "error object is a table value"),
        ("7", "7"),
        ("setmetatable({}, {__tostring = function() return 'mine' end})", "mine"),
        ("setmetatable({}, {__tostring = error})", "error object is a table value"),
    ] {
        assert_eq!(rt.exec(format!("error({thrown}, 0)")).unwrap_err().to_string(), message);
    }
}

#[test]
fn a_panic_is_an_error_and_the_runtime_goes_on() {
    let rt = bound::<(explode, run)>();
    for script in [
        "explode(1)",
        "run(function() explode(1) end)",
        "coroutine.wrap(function() explode(1) end)()",
    ] {
        let error = rt.exec(script).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panic);
        // `coroutine.wrap` adds its own place to the message.
        assert_eq!(
            error.to_string().replace("exec:1: exec:1:", "exec:1:"),
            "exec:1: Rust panicked: fuse 1"
        );
        assert_eq!(rt.eval::<u8>("1 + 1").unwrap(), 2);
    }
}

#[test]
fn the_traceback_reaches_the_innermost_function() {
    let rt = bound::<(open, run)>();
    let script = "local function inner()\n open(1)\n end\n run(function() inner() end)";
    let error = rt.exec(script).unwrap_err();
    assert_eq!(error.to_string(), "exec:2: door 1 is jammed");
    let traceback = error.traceback().unwrap();
    let is_inner = |line: &str| line.starts_with("\texec:2: in ") && line.ends_with(" 'inner'");
    assert!(traceback.lines().any(is_inner), "{traceback}");
    assert_eq!(traceback.matches("\texec:4: in ").count(), 2, "{traceback}");
    assert_eq!(format!("{error:#}"), format!("{error}\n{traceback}"));
    assert_eq!(rt.exec("=").unwrap_err().traceback(), None);
}

#[test]
fn an_error_outlives_its_runtime_on_another_thread() {
    let error: Error = runtime().exec("error({})").unwrap_err();
    let shown = std::thread::spawn(move || error.to_string()).join().unwrap();
    assert_eq!(shown, "error object is a table value");
}

#[test]
fn endless_recursion_through_rust_is_an_error() {
    #[lua_fn]
    fn relay(f: mlua::Function) -> mlua::Result<()> {
        f.call(())
    }
    #[lua_fn]
    fn stored(#[lua(context)] f: &mlua::Function) -> mlua::Result<()> {
        f.call(())
    }
    let rt = bound::<(run, relay, stored)>();
    rt.set_context(rt.eval::<mlua::Function>("function() f() end").unwrap()).unwrap();
    for step in ["run(f)", "relay(f)", "stored()"] {
        for body in [step.to_owned(), format!("coroutine.wrap(function() {step} end)()")] {
            let error = rt.exec(format!("function f() {body} end; f()")).unwrap_err();
            // On Luau and LuaJIT, mlua's own message handler may be what overflows.
            let in_handler = cfg!(any(feature = "luau", feature = "luajit"))
                && error.to_string().ends_with("error handling");
            assert!(error.to_string().contains("stack overflow") || in_handler, "{body}: {error}");
            assert_eq!(rt.eval::<u8>("run(function() end); return 1").unwrap(), 1);
        }
    }
}
