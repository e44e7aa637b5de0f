//! The Rust functions behind the rows, so that every binding does the same work.

use std::any::Any;
use std::collections::HashMap;
use std::rc::Rc;

pub const ENTITIES: usize = 10_000;
pub const CUBE_SCRIPT: &str = include_str!("cube.lua");
pub const WORKLOADS: &str = include_str!("workloads.lua");

pub fn lerp(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

pub fn greet(name: &str) -> String {
    ["hello ", name].concat()
}

pub fn divmod(a: i64, b: i64) -> (i64, i64) {
    (a / b, a % b)
}

pub fn range(count: i64) -> Vec<i64> {
    (1..=count).collect()
}

pub fn squares(count: i64) -> HashMap<i64, i64> {
    (1..=count).map(|n| (n * 101, n * n)).collect()
}

pub fn average(values: &[f64]) -> (f64, f64) {
    let sum: f64 = values.iter().sum();
    (sum / values.len() as f64, sum)
}

/// Gives `$declare!` the names of a wide struct's 100 fields.
macro_rules! with_wide_fields {
    ($declare:ident) => {
        $declare! {
            p00 p01 p02 p03 p04 p05 p06 p07 p08 p09 p10 p11 p12 p13 p14 p15 p16 p17 p18 p19
            p20 p21 p22 p23 p24 p25 p26 p27 p28 p29 p30 p31 p32 p33 p34 p35 p36 p37 p38 p39
            p40 p41 p42 p43 p44 p45 p46 p47 p48 p49 p50 p51 p52 p53 p54 p55 p56 p57 p58 p59
            p60 p61 p62 p63 p64 p65 p66 p67 p68 p69 p70 p71 p72 p73 p74 p75 p76 p77 p78 p79
            p80 p81 p82 p83 p84 p85 p86 p87 p88 p89 p90 p91 p92 p93 p94 p95 p96 p97 p98 p99
        }
    };
}
pub(crate) use with_wide_fields;

/// Sets fields of an mlua table to new functions.
macro_rules! set_functions {
    ($lua:expr, $table:expr, { $($name:literal: $function:expr;)* }) => {
        $($table.raw_set($name, $lua.create_function($function)?)?;)*
    };
}
pub(crate) use set_functions;

/// Does one row's operation so many times. What it returns is dropped once the clock has stopped.
type Runner = Box<dyn FnMut(usize) -> Box<dyn Any>>;

/// One way of binding the workloads.
pub struct Binding {
    lua: mlua::Lua,
    /// The rows that Lua drives.
    rows: mlua::Table,
    /// The rows that Rust drives.
    from_rust: HashMap<&'static str, Runner>,
    leftovers: Option<Box<dyn Any>>,
    _runtime: Option<Rc<halua::Runtime>>,
    /// What the last run returned, if Lua drove it. All bindings must agree on it.
    pub digest: Option<f64>,
}

impl Binding {
    pub fn new(lua: &mlua::Lua) -> mlua::Result<Self> {
        Self::load(lua, WORKLOADS)
    }

    /// `source` returns a table of rows.
    pub fn load(lua: &mlua::Lua, source: &str) -> mlua::Result<Self> {
        Ok(Self {
            lua: lua.clone(),
            rows: lua.load(source).set_name("=workloads.lua").eval()?,
            from_rust: HashMap::new(),
            leftovers: None,
            _runtime: None,
            digest: None,
        })
    }

    /// As [`Self::load`], and keeps the runtime open.
    pub fn load_in(runtime: impl Into<Rc<halua::Runtime>>, source: &str) -> halua::Result<Self> {
        let runtime = runtime.into();
        let binding = Self::load(runtime.lua(), source)?;
        Ok(Self { _runtime: Some(runtime), ..binding })
    }

    pub fn drive<T: Any>(&mut self, row: &'static str, mut run: impl FnMut(usize) -> T + 'static) {
        self.from_rust.insert(row, Box::new(move |count| Box::new(run(count))));
    }

    pub fn is_driven_by_rust(&self, row: &str) -> bool {
        self.from_rust.contains_key(row)
    }

    /// Frees what earlier runs left.
    pub fn tidy(&mut self) {
        self.leftovers = None;
        self.lua.gc_collect().expect("collecting succeeds");
    }

    pub fn run(&mut self, row: &str, count: usize, in_coroutine: bool) {
        if let Some(run) = self.from_rust.get_mut(row) {
            self.leftovers = Some(run(count));
            return;
        }
        let function: mlua::Function = self.rows.get(row).expect(row);
        let digest = if in_coroutine {
            self.lua.create_thread(function).and_then(|thread| thread.resume(count))
        } else {
            function.call(count)
        };
        self.digest = digest.expect(row);
    }
}
