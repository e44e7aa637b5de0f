//! Guards in front of the library functions that could crash the host, or outlast a time limit.
//!
//! A guard looks at the arguments, and then Lua's own function takes over the frame, so results and
//! errors stay Lua's. What is left costs at most a pass over Lua's memory for each call.

mod lists;
mod pattern;
mod source;
mod strings;

use std::ffi::c_int;
use std::marker::PhantomData;
use std::rc::Rc;

use mlua::ffi;

use self::pattern::Dialect;
use super::limits::hook;
use super::{Entry, Kind, Native, Router, Scalar, Stack, Value, script, version};
use crate::error::{Error, ErrorKind, Result};

trait Guard {
    /// It may replace arguments, and what else it pushes is popped.
    fn check(stack: Stack<'_>) -> Result<()>;
}

struct Guarded<G>(PhantomData<G>);

impl<G: Guard> Router for Guarded<G> {
    fn route(stack: Stack<'_>) -> Result<Entry> {
        G::check(stack)?;
        let _scope = stack.scope();
        c_function(stack.captured(1)?).ok_or_else(|| Error::script("the guard was altered"))
    }
}

/// The body of a C function. It may run in a guard's frame only if it has no use for upvalues.
fn c_function(value: Value<'_>) -> Option<Entry> {
    // SAFETY: the slot is in the frame.
    unsafe { ffi::lua_tocfunction(value.stack.state(), value.index) }.map(Entry)
}

const fn guard<G: Guard>() -> Entry {
    Entry::routed::<Guarded<G>>()
}

const IS_51: bool = cfg!(feature = "lua51");

/// Whether a function with a buffer, calling itself through Lua, can overflow the host's stack.
const RECURSES: bool = version::HAS_LARGE_FRAMES || cfg!(feature = "luajit");

/// Each function, its guard, whether a time limit needs that, and whether this Lua does anyway.
/// None of the functions uses an upvalue, on any Lua.
const GUARDS: [(&str, &str, Entry, bool, bool); 16] = [
    ("string", "find", guard::<strings::Find>(), true, IS_51),
    ("string", "match", guard::<strings::Match>(), true, IS_51),
    ("string", "gmatch", guard::<strings::MatchAll>(), true, IS_51),
    ("string", "gfind", guard::<strings::MatchAll>(), true, IS_51),
    ("string", "gsub", guard::<strings::Substitute>(), true, RECURSES),
    ("string", "split", guard::<strings::Split>(), true, false),
    ("string", "rep", guard::<strings::Repeat>(), true, false),
    ("string", "format", guard::<Nothing>(), false, version::HAS_LARGE_FRAMES && !IS_51),
    (
        "table",
        "concat",
        guard::<lists::Read>(),
        version::TABLE_LIBRARY_USES_METAMETHODS,
        cfg!(feature = "lua53"),
    ),
    ("table", "unpack", guard::<lists::Read>(), version::TABLE_LIBRARY_USES_METAMETHODS, false),
    ("table", "insert", guard::<lists::Shift<3>>(), true, false),
    ("table", "remove", guard::<lists::Shift<2>>(), true, false),
    ("table", "move", guard::<lists::Move>(), true, false),
    ("table", "sort", guard::<lists::Sort>(), true, false),
    ("_G", "unpack", guard::<lists::Unpack>(), false, IS_51),
    ("_G", "setmetatable", guard::<SetMetatable>(), version::TABLES_HAVE_FINALIZERS, false),
];

/// Guards a new state's libraries, while it has them all.
pub(crate) fn guard_libraries(stack: Stack<'_>, is_trusted: bool) -> Result<()> {
    if stack.is_timed() {
        stack.stored(0, || run_script(stack).map(Rc::new))?;
    }
    for (library, name, guard, for_time, for_safety) in GUARDS {
        if (for_time && stack.is_timed()) || (for_safety && !is_trusted) {
            let _scope = stack.scope();
            let Some(library) = stack.push_globals()?.field(library)?.table() else { continue };
            // LuaJIT has some of them in Lua, where the hook runs.
            if c_function(library.field(name)?).is_some() {
                stack.push_closure(guard, 1)?;
                library.pop_named(name)?;
            }
        }
    }
    Ok(())
}

fn run_script(stack: Stack<'_>) -> Result<Dialect> {
    struct IsLate;
    impl Native for IsLate {
        fn call(stack: Stack<'_>) -> Result<c_int> {
            stack.push_bool(stack.overrun().is_some()).map(|()| 1)
        }
    }
    struct WasStopped;
    impl Native for WasStopped {
        fn call(stack: Stack<'_>) -> Result<c_int> {
            // SAFETY: a thread is read only as such, and its slot keeps it alive.
            let was_stopped = stack.at(1).kind() == Kind::Thread
                && unsafe {
                    let thread = ffi::lua_tothread(stack.state(), 1);
                    ffi::lua_status(thread) > ffi::LUA_YIELD && hook::was_stopped(thread)
                };
            stack.push_bool(was_stopped).map(|()| 1)
        }
    }
    struct RehearseSource;
    impl Native for RehearseSource {
        fn call(stack: Stack<'_>) -> Result<c_int> {
            stack.rehearse_source(stack.at(1).bytes().unwrap_or_default()).map(|()| 0)
        }
    }
    let classes = stack.run_own(script!("../read_all.lua", "timed.lua"), None, || {
        stack.push_function(Entry::of::<IsLate>())?;
        stack.push_function(Entry::of::<WasStopped>())?;
        stack.push_function(Entry::of::<RehearseSource>()).map(drop)
    })?;
    let ends_at_nul = stack.last().boolean() == Some(true);
    let classes = classes.table().ok_or_else(|| classes.mismatch("table"))?;
    let classes = (1..=classes.border()).map(|n| {
        let (mut members, _scope) = ([false; 256], stack.scope());
        classes.element(n)?.as_bytes()?.iter().for_each(|&byte| members[usize::from(byte)] = true);
        Ok(members)
    });
    Ok(Dialect { classes: classes.collect::<Result<_>>()?, ends_at_nul })
}

/// An argument that Lua takes as an integer, if it is a number or reads as one. The Luas without
/// integers each round and wrap in their own way, so there it is replaced by a plain one.
fn integer(value: Value<'_>) -> Result<Option<i64>> {
    let mut is_number = 0;
    // SAFETY: this reads one of the first arguments, and changes nothing.
    let number = unsafe { ffi::lua_tonumberx(value.stack.state(), value.index, &mut is_number) };
    if is_number == 0 || version::HAS_INTEGERS {
        return Ok((is_number != 0).then_some(number as i64));
    }
    let (plain, _scope) = (i64::from(number as i32), value.stack.scope());
    value.stack.push_scalar(Scalar::Integer(plain))?;
    value.assign(value.stack.last()).map(|()| Some(plain))
}

/// Refuses a value whose every access could walk a long chain of tables, with no call on the way.
fn check_chain(value: Value<'_>) -> Result<()> {
    const MOST: usize = 16;
    for event in [c"__index", c"__newindex"].into_iter().filter(|_| value.stack.is_timed()) {
        let (mut link, _scope) = (Some(value), value.stack.scope());
        for _ in 0..=MOST {
            link = link.map_or(Ok(None), |link| link.metafield(event))?;
        }
        if link.is_some() {
            let why = format_args!("cannot work through over {MOST} metatables under a time limit");
            return Err(Error::of(ErrorKind::Limit, why));
        }
    }
    Ok(())
}

/// Checks only the depth of the host's stack, as every guard does on entry.
struct Nothing;

impl Guard for Nothing {
    fn check(_: Stack<'_>) -> Result<()> {
        Ok(())
    }
}

struct SetMetatable;

impl Guard for SetMetatable {
    fn check(stack: Stack<'_>) -> Result<()> {
        stack.at(2).table().map_or(Ok(()), |metatable| stack.check_finalizer(metatable))
    }
}
