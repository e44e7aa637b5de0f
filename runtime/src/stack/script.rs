//! halua's own Lua code. Each script is compiled once in a process, so that further states start sooner.

use std::sync::OnceLock;

use super::{Stack, Table, Value};
use crate::error::Result;

const NAME: &str = "=[halua]";

pub(crate) struct Script {
    source: &'static str,
    compiled: OnceLock<Vec<u8>>,
}

/// The script that is made of these files.
macro_rules! script {
    ($($file:literal),*) => {{
        static SCRIPT: $crate::stack::Script = $crate::stack::Script::new(concat!($(include_str!($file)),*));
        &SCRIPT
    }};
}
pub(crate) use script;

impl Script {
    pub(crate) const fn new(source: &'static str) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl<'a> Stack<'a> {
    /// Runs a script, and gives the first of the results that it leaves.
    pub(crate) fn run_own(
        self,
        script: &Script,
        globals: Option<Table<'a>>,
        push_arguments: impl FnOnce() -> Result<()>,
    ) -> Result<Value<'a>> {
        let handler = self.push_handler()?;
        let chunk = self.push_script(script, globals)?;
        push_arguments()?;
        self.call(handler, chunk).map(|()| chunk)
    }

    fn push_script(self, script: &Script, globals: Option<Table<'a>>) -> Result<Value<'a>> {
        let compiled = match script.compiled.get() {
            Some(compiled) => compiled,
            None => self.compile(script.source).map(|own| script.compiled.get_or_init(|| own))?,
        };
        // SAFETY: this Lua compiled the chunk.
        unsafe { self.load_as(compiled, c"b", NAME, globals) }
    }

    #[cfg(feature = "luau")]
    fn compile(self, source: &str) -> Result<Vec<u8>> {
        Ok(mlua::chunk::Compiler::new().compile(source)?)
    }

    #[cfg(not(feature = "luau"))]
    fn compile(self, source: &str) -> Result<Vec<u8>> {
        use std::ffi::{c_int, c_void};

        use mlua::ffi::{self, lua_State};

        unsafe extern "C-unwind" fn write(
            _: *mut lua_State,
            piece: *const c_void,
            len: usize,
            chunk: *mut c_void,
        ) -> c_int {
            if len > 0 {
                // SAFETY: Lua gives so many bytes, and passes on the vector that it was given.
                unsafe {
                    let piece = std::slice::from_raw_parts(piece.cast(), len);
                    (*chunk.cast::<Vec<u8>>()).extend_from_slice(piece);
                }
            }
            0
        }
        self.load(source.as_bytes(), NAME, None)?;
        let mut compiled = Vec::<u8>::new();
        let chunk = (&raw mut compiled).cast();
        // SAFETY: the body gets the function, and the vector outlives it.
        unsafe { self.protect(1, 0, |state| ffi::lua_dump(state, write, chunk, 0))? };
        Ok(compiled)
    }
}
