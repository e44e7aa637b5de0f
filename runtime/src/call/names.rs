//! The names that the host calls and reads by.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::stack::{Pinned, Stack, Value};

impl<'a> Stack<'a> {
    /// Pushes a name that the host is likely to use again. The first so many are kept, which saves
    /// Lua's hashing, and on some Luas a protected call.
    #[inline]
    pub(crate) fn push_name(self, name: &str) -> Result<Value<'a>> {
        const MOST: usize = 256;
        const LONGEST: usize = 64;
        #[derive(Default)]
        struct Names(RefCell<FxHashMap<Box<[u8]>, Pinned>>);
        #[cold]
        fn push_new<'a>(stack: Stack<'a>, names: &Names, name: &str) -> Result<Value<'a>> {
            let value = stack.push_str(name)?;
            if name.len() <= LONGEST && names.0.borrow().len() < MOST {
                let pinned = Pinned::new(value)?;
                names.0.borrow_mut().insert(name.as_bytes().into(), pinned);
            }
            Ok(value)
        }
        let names = self.singleton::<Names>()?;
        let known = names.0.borrow().get(name.as_bytes()).copied();
        known.map_or_else(|| push_new(self, names, name), |known| known.push(self))
    }
}
