//! A fuzzy matcher as a native Lua module. This file is all that Lua sees.

#![forbid(unsafe_code)]

mod search;

use halua::prelude::*;

/// Fuzzy matching, with the query syntax of fzf.
#[lua_module]
mod fuzzy {
    use halua::prelude::*;

    use crate::search::{Hit, Options, Query};

    pub const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The score of `text` and the positions that matched, or nil if it does not match.
    #[lua_fn]
    fn score(
        query: &[u8],
        text: &[u8],
        #[lua(default)] options: Options,
    ) -> Result<Option<(u32, Vec<usize>)>, String> {
        Ok(Query::new(query, &options)?.locate(text))
    }

    /// The items that match, best first.
    #[lua_fn]
    fn filter(
        query: &[u8],
        items: Vec<Vec<u8>>,
        #[lua(default)] options: Options,
    ) -> Result<Vec<Hit>, String> {
        Ok(Query::new(query, &options)?.rank(&items))
    }

    /// Strings that stay in Rust, so that each search need not copy them.
    #[derive(LuaEntity)]
    #[lua(opaque)]
    struct Index {
        items: Vec<Vec<u8>>,
    }

    #[lua_methods]
    impl Index {
        /// An index of `items`, or an empty one.
        fn new(#[lua(default)] items: Vec<Vec<u8>>) -> Self {
            Self { items }
        }

        /// Adds an item, and returns its index.
        fn add(&mut self, item: Vec<u8>) -> usize {
            self.items.push(item);
            self.items.len()
        }

        /// Removes every item.
        fn clear(&mut self) {
            self.items.clear();
        }

        /// The items that match, best first.
        fn search(
            &self,
            query: &[u8],
            #[lua(default)] options: Options,
        ) -> Result<Vec<Hit>, String> {
            Ok(Query::new(query, &options)?.rank(&self.items))
        }

        #[lua(meta = "len")]
        fn count(&self) -> usize {
            self.items.len()
        }
    }
}
