//! Objects, their views and operators, loans and ids.

use std::collections::BTreeSet;

use halua::prelude::*;

use super::{sweep, sweep_script};
use crate::scene::{Chest, Token, token};

/// Sweeps a script on an object that outlasts each run, so that a stuck borrow stops the next.
fn sweep_chest(script: &str) {
    sweep_script::<(Chest, token)>("local chest = Chest.new()", script);
}

#[derive(LuaEntity, Clone, PartialEq)]
struct Wrap {
    inner: Token,
}

#[derive(LuaEntity, Clone, PartialEq)]
struct Gift {
    #[lua(flatten)]
    wrap: Wrap,
    tags: BTreeSet<String>,
    pair: (u8, Token),
}

#[lua_methods]
impl Gift {
    fn new() -> Self {
        let wrap = Wrap { inner: Token::new("w") };
        Self { wrap, tags: ["new".into()].into(), pair: (1, Token::new("p")) }
    }

    #[lua(get)]
    fn copy(&self) -> Token {
        self.wrap.inner.clone()
    }

    #[lua(set)]
    fn set_copy(&mut self, copy: Token) {
        self.wrap.inner = copy;
    }

    #[lua(meta = "mul")]
    fn repeated(&self, times: usize) -> Vec<Token> {
        vec![self.copy(); times]
    }

    #[lua(meta = "mul")]
    fn joined(&self, other: &Self) -> Self {
        Self { pair: other.pair.clone(), ..self.clone() }
    }

    #[lua(meta = "concat")]
    fn signed(&self, name: &str) -> String {
        format!("from {name}")
    }

    #[lua(meta = "call")]
    fn unwrapped(&mut self) -> Token {
        self.copy()
    }

    #[lua(meta = "index")]
    fn other(&self, key: &str) -> Vec<String> {
        vec![key.repeat(2)]
    }
}

#[test]
fn properties_and_replaced_views() {
    sweep_chest(
        "chest.main = token('m')
         local old = chest.main
         chest.main, chest.spare = token('x'), old
         assert(old.label:sub(1, 1) == 'm' and chest.spare == old and chest:label():sub(1, 1) == 'x')
         chest.spare = nil",
    );
}

#[test]
fn list_views() {
    sweep_chest(
        "local list = chest.list
         while #list > 0 do list:remove() end
         list:push(token('a'))
         local first = list[1]
         list:insert(1, token('b'))
         list[1], list[2] = list[2], list[1]
         assert(list:remove(1) == first)
         for _, each in list:iter() do assert(each == list:to_table()[1]) end",
    );
}

#[test]
fn map_views() {
    sweep_chest(
        "local named = chest.named
         named.one = token('a')
         local old = named.one
         named:insert('one', token('b'))
         for key, each in named:iter() do assert(each == named:to_table()[key] and each ~= old) end
         assert(#named:remove('one').label == 20 and #named == 0)",
    );
}

#[test]
fn computed_properties_and_read_only_copies() {
    sweep_script::<(Gift, Chest)>(
        "local gift, chest = Gift.new(), Chest.new()",
        "gift.copy = gift.copy
         gift.tags = gift.tags:clone()
         assert(gift.tags.new and #gift.pair[2].label == 20 and #gift.inner.label == 20)
         assert(#chest:contents():to_table() == 2)",
    );
}

#[test]
fn operators() {
    sweep_script::<Gift>(
        "local gift = Gift.new()",
        "assert(#(2 * gift) == 2 and gift * gift == gift:clone() and gift() == gift.inner)
         assert(#(gift .. 'me') == 7 and #gift.zz[1] == 4)",
    );
}

#[test]
fn printing_an_object() {
    sweep_script::<Gift>(
        "local gift = Gift.new()",
        r#"local text = tostring(gift)
           assert(text:find("^Gift { inner = Token { label = 'w+' }, tags = read%-only table"), text)"#,
    );
}

#[test]
fn refused_accesses() {
    sweep_chest(
        "refused('Token expected', function() chest.list = {token('a'), 5} end)
         refused('borrowed', chest.visit, chest, function() return chest.count end)",
    );
}

#[test]
fn loans() {
    const SCRIPT: &str = "function(chest, token)
        kept = chest.list[1]
        chest.main = token
        return chest:visit(function(lent) return lent.label end)
      end";
    sweep(
        |rt| rt.eval::<Callback>(SCRIPT),
        |rt, borrow| {
            // Whatever an earlier run kept of its loan must be out of reach.
            if rt.get::<Option<mlua::Value>>("kept")?.is_some() {
                let error = rt.get::<String>("kept.label").unwrap_err();
                assert!(error.to_string().contains("lent for one call"), "{error}");
            }
            let label: String = borrow.call((&mut Chest::new(), &Token::new("l")))?;
            assert_eq!(label, "l".repeat(20));
            Ok(())
        },
    );
}

#[test]
fn ids() {
    #[derive(LuaEntity, Clone, Copy, PartialEq, Eq, Hash)]
    #[lua(id)]
    struct Seat(u32);
    #[lua_fn]
    fn seat(number: u32) -> Seat {
        Seat(number)
    }
    sweep_script::<seat>(
        "local seats = {}",
        "for n = 1, 5 do seats[n] = seats[n] or seat(n) end
         for n = 1, 5 do assert(rawequal(seats[n], seat(n))) end",
    );
}

/// Lua 5.2 never calls a finalizer again that it had no memory to start.
#[cfg(not(feature = "lua52"))]
#[test]
fn collecting_an_object() {
    sweep_script::<token>("", "token('g') collectgarbage()");
}
