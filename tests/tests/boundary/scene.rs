//! A host and a script that between them cross the boundary in every way.

use std::cell::Cell;
use std::collections::BTreeMap;

use halua::prelude::*;
use halua::{Class, Result};

thread_local! {
    static ALIVE: Cell<isize> = const { Cell::new(0) };
}

/// How many [`Token`]s this thread has made and not dropped.
pub fn tokens() -> isize {
    ALIVE.get()
}

/// Counts itself, and owns heap memory, so that valgrind sees a misuse too.
#[derive(LuaEntity, PartialEq, Debug)]
pub struct Token {
    #[lua(readonly)]
    pub label: String,
}

impl Token {
    pub fn new(label: &str) -> Self {
        ALIVE.set(ALIVE.get() + 1);
        Self { label: label.repeat(20) }
    }
}

impl Clone for Token {
    fn clone(&self) -> Self {
        Self::new(&self.label[..1])
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        ALIVE.set(ALIVE.get() - 1);
    }
}

#[derive(LuaData, Clone)]
pub struct Note {
    text: String,
    tokens: Vec<Token>,
}

#[derive(LuaEntity, Clone)]
pub struct Chest {
    main: Token,
    spare: Option<Token>,
    list: Vec<Token>,
    named: BTreeMap<String, Token>,
    count: i64,
}

#[lua_methods]
impl Chest {
    pub fn new() -> Self {
        let (main, list) = (Token::new("m"), vec![Token::new("a"), Token::new("b")]);
        Self { main, spare: None, list, named: BTreeMap::new(), count: 0 }
    }

    fn label(&self) -> &str {
        &self.main.label
    }

    fn contents(&self) -> &[Token] {
        &self.list
    }

    fn visit(&mut self, visitor: Callback) -> Result<String> {
        visitor.call(&mut self.main)
    }

    fn open(self) -> impl Iterator<Item = Token> {
        self.list.into_iter()
    }
}

#[lua_fn]
pub fn token(label: &str) -> Token {
    Token::new(label)
}

#[lua_fn]
pub fn echo(note: Note, _lua: &halua::mlua::Lua) -> (Note, Token) {
    (note, Token::new("e"))
}

#[lua_fn]
pub fn refuse(token: Token) -> Result<(), String> {
    Err(token.label.clone())
}

const SCRIPT: &str = r#"
function chest:init() self.notes = {} end

function chest:work()
  local old = self.main
  self.main, self.spare = token("x"), old
  assert(#old.label == 20 and #self:label() == 20)
  self.list = { token("t"), self.list[2] }
  self.count = self.count + 1
end

function chest:shuffle()
  local first = self.list[1]
  self.list:insert(1, token("i"))
  self.list[1], self.list[2] = self.list[2], self.list[1]
  assert(#self.list:remove(1).label == 20 and #first.label == 20)
  self.named.key = token("n")
  for _, entry in self.named:iter() do assert(#entry.label == 20) end
  self.named.key = nil
  assert(#self:contents() == #self.list:to_table())
end

function chest:cross()
  assert(#self:visit(function(lent) return lent.label end) == 20)
  local note = coroutine.wrap(function(...) return echo(...) end)({ text = ("n"):rep(100), tokens = self.list })
  assert(#note.tokens == #self.list)
  assert(not pcall(refuse, token("r")))
  for each in Chest.new():open() do assert(#each.label == 20) end
  self:start(function() local kept = token("k") wait(1) self.notes[1] = kept.label end)
  despawn(spawn(chest, Chest.new()))
end
"#;

pub fn host(rt: &Runtime) -> Result<Class<Chest>> {
    rt.bind::<(token, echo, refuse, Chest)>()?;
    rt.class("chest", SCRIPT)
}

/// Runs everything once on a new entity, and despawns it.
pub fn play(rt: &Runtime, chests: &Class<Chest>) -> Result<()> {
    let chest = chests.spawn(Chest::new())?;
    for method in ["work", "shuffle", "cross"] {
        chests.call_all(method, ())?;
    }
    rt.advance(1.0)?;
    assert_eq!(chest.get::<Vec<String>>("notes")?, ["k".repeat(20)]);
    assert_eq!(chest.despawn()?.count, 1);
    Ok(())
}
