//! The row that makes a state and binds 500 functions in it, as 25 modules of 20.
//!
//! On both bindings the modules share their Rust functions, which keeps the benchmark's build short.

use halua::Runtime;
use mlua::{BorrowedStr, Lua};

use crate::options::Interface;
use crate::work::Binding;

const CHECK: &str = "assert(m00.add(1, 2) == 3 and m24.upper('a') == 'A')";

/// Declares the functions, and the modules, on both bindings. A parameter's second type is mlua's.
macro_rules! api {
    ($modules:tt $(fn $name:ident($($arg:ident: $ty:ty | $mlua_ty:ty),*) -> $result:ty $body:block)*) => {
        $(
            #[halua::lua_fn]
            pub fn $name($($arg: $ty),*) -> $result $body
        )*

        fn mlua_module(lua: &Lua) -> mlua::Result<mlua::Table> {
            let table = lua.create_table_with_capacity(0, [$(stringify!($name)),*].len())?;
            $(
                let function = lua.create_function(|_, ($($arg,)*): ($($mlua_ty,)*)| Ok($body))?;
                table.raw_set(stringify!($name), function)?;
            )*
            Ok(table)
        }

        modules!($modules { $($name),* });
    };
}

macro_rules! modules {
    ([$($module:ident)*] $functions:tt) => {
        $(
            #[halua::lua_module]
            mod $module {
                #[lua]
                use super::$functions;
            }
        )*

        fn start_halua() -> halua::Result<Runtime> {
            let rt = Interface { default_runtime: !crate::IS_MODULE, coroutine: false }.runtime()?;
            $(rt.bind::<$module::Module>()?;)*
            rt.exec(CHECK)?;
            Ok(rt)
        }

        fn start_mlua() -> mlua::Result<Lua> {
            let lua = crate::new_state();
            let globals = lua.globals();
            $(globals.raw_set(stringify!($module), mlua_module(&lua)?)?;)*
            lua.load(CHECK).exec()?;
            Ok(lua)
        }
    };
}

api! {
    [
        m00 m01 m02 m03 m04 m05 m06 m07 m08 m09 m10 m11 m12
        m13 m14 m15 m16 m17 m18 m19 m20 m21 m22 m23 m24
    ]
    fn version() -> i64 { 3 }
    fn title() -> &'static str { "arena" }
    fn add(a: i64 | i64, b: i64 | i64) -> i64 { a + b }
    fn larger(a: i64 | i64, b: i64 | i64) -> i64 { a.max(b) }
    fn is_even(n: i64 | i64) -> bool { n % 2 == 0 }
    fn count_bits(n: u32 | u32) -> u32 { n.count_ones() }
    fn divide(a: i64 | i64, b: i64 | i64) -> Option<i64> { a.checked_div(b) }
    fn root(x: f64 | f64) -> f64 { x.sqrt() }
    fn hypot(x: f64 | f64, y: f64 | f64) -> f64 { x.hypot(y) }
    fn power(x: f64 | f64, n: i32 | i32) -> f64 { x.powi(n) }
    fn sin_cos(angle: f64 | f64) -> (f64, f64) { angle.sin_cos() }
    fn choose(first: bool | bool, a: f64 | f64, b: f64 | f64) -> f64 { if first { a } else { b } }
    fn or_zero(n: Option<i64> | Option<i64>) -> i64 { n.unwrap_or(0) }
    fn length(text: &str | BorrowedStr) -> usize { text.len() }
    fn upper(text: &str | BorrowedStr) -> String { text.to_uppercase() }
    fn copies(text: &str | BorrowedStr, n: usize | usize) -> String { text.repeat(n) }
    fn parse(text: &str | BorrowedStr) -> Option<f64> { text.parse::<f64>().ok() }
    fn join(parts: Vec<String> | Vec<String>) -> String { parts.concat() }
    fn sum(values: Vec<f64> | Vec<f64>) -> f64 { values.iter().sum::<f64>() }
    fn zeros(n: usize | usize) -> Vec<i64> { vec![0_i64; n] }
}

/// The states are closed once the clock has stopped.
fn driving<State: 'static>(start: fn() -> State) -> mlua::Result<Binding> {
    let mut binding = Binding::load(&crate::new_state(), "return {}")?;
    binding.drive("startup500", move |n| (0..n).map(|_| start()).collect::<Vec<_>>());
    Ok(binding)
}

/// halua starts as a host does, with `Runtime::new()`, except in a module.
pub fn bind() -> halua::Result<[Binding; 2]> {
    Ok([driving(|| start_halua().unwrap())?, driving(|| start_mlua().unwrap())?])
}
