//! Rehearsing the compilation of a chunk. Some source takes Lua's parser quadratic time.

use crate::error::Result;
use crate::stack::Stack;

impl Stack<'_> {
    /// Under a time limit, has Lua parse `source` piece by piece, and stops feeding it if the time
    /// runs out. Luau's compiler cannot be fed so.
    pub(in crate::stack) fn rehearse_source(self, source: &[u8]) -> Result<()> {
        const BRIEF: usize = 8 << 10;
        const BINARY: u8 = 0x1b;
        if cfg!(feature = "luau") || !self.is_timed() || source.len() < BRIEF || source[0] == BINARY
        {
            return Ok(());
        }
        #[cfg(not(feature = "luau"))]
        parse(self, source)?;
        self.check_time()
    }
}

#[cfg(not(feature = "luau"))]
fn parse(stack: Stack<'_>, source: &[u8]) -> Result<()> {
    use std::ffi::{c_char, c_void};

    use mlua::ffi::{self, lua_State};

    type Feed<'a> = (Stack<'a>, std::slice::Chunks<'a, u8>);

    unsafe extern "C-unwind" fn read(
        _: *mut lua_State,
        feed: *mut c_void,
        len: *mut usize,
    ) -> *const c_char {
        // SAFETY: Lua passes on the feed that it was given, and a place for the length.
        let ((stack, pieces), len) = unsafe { (&mut *feed.cast::<Feed<'_>>(), &mut *len) };
        let piece = pieces.next().filter(|_| stack.check_time().is_ok()).unwrap_or_default();
        *len = piece.len();
        piece.as_ptr().cast()
    }

    let mut feed: Feed<'_> = (stack, source.chunks(256));
    let (feed, name) = ((&raw mut feed).cast(), c"=".as_ptr());
    // SAFETY: the feed outlives the call, and the source is text. What the parser leaves is dropped.
    unsafe {
        stack.protect(0, 0, |state| {
            _ = cfg_select! {
                any(feature = "lua51", feature = "luajit") => ffi::lua_load(state, read, feed, name),
                _ => ffi::lua_load(state, read, feed, name, c"t".as_ptr()),
            };
        })
    }
}
