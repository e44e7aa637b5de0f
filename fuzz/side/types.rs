//! The bound types.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::{BuildHasherDefault, DefaultHasher};

use halua::{Entity, EntityId, Result, prelude::*};

use crate::token::Token;

/// With a fixed hasher, so that both paths walk it in one order.
pub type Counts = HashMap<String, i32, BuildHasherDefault<DefaultHasher>>;

#[derive(LuaEntity, Clone, Copy, PartialEq, Eq, Hash)]
#[lua(id)]
pub struct Id(pub u8);

#[derive(LuaData, Clone, Debug, PartialEq)]
pub enum Shape { Dot, Circle { radius: f32 }, Line(Vec2, Vec2) }

#[derive(LuaData, Clone, Debug, PartialEq)]
#[lua(untagged)]
pub enum Size { Auto, Fixed(u16), Steps(Vec<i64>) }

#[derive(LuaData, Clone, Debug, PartialEq)]
pub struct Tree {
    token: Token,
    #[lua(default)] label: String,
    #[lua(default)] kids: Vec<Tree>,
    size: Option<Size>,
}

#[derive(LuaEntity, Clone, Copy, Debug, PartialEq)]
pub struct Vec2 { x: f64, y: f32 }

#[lua_methods]
impl Vec2 {
    const ONE: Self = Self { x: 1.0, y: 1.0 };

    fn new(x: f64, y: f32) -> Self { Self { x, y } }
    fn scale(&mut self, by: f64) -> &mut Self { self.x *= by; self }
    fn copy_from(&mut self, other: &Self) { *self = *other }
    #[lua(meta = "add")] fn plus(self, other: Self) -> Self { Self::new(self.x + other.x, other.y) }
    #[lua(meta = "mul")] fn times(&self, by: f64) -> Self { Self::new(self.x * by, self.y) }
    #[lua(meta = "mul")] fn dot(&self, other: &Self) -> f64 { self.x * other.x }
    #[lua(meta = "unm")] fn negated(&self) -> Self { self.times(-1.0) }
    #[lua(meta = "lt")] fn is_left_of(&self, other: &Self) -> bool { self.x < other.x }
    #[lua(meta = "call")] fn along(&self, by: f64) -> (f64, f32) { (self.x + by, self.y) }
    #[lua(meta = "concat")] fn labelled(&self, label: &str) -> String { format!("{label}{}", self.y) }
    #[lua(meta = "close")] fn closed(&mut self) { self.y += 1.0 }
}

#[derive(LuaEntity, Clone, Debug, PartialEq)]
pub struct Node {
    token: Token,
    small: i16,
    name: String,
    pos: Vec2,
    aim: Option<Vec2>,
    boxed: Box<Vec2>,
    next: Option<Box<Node>>,
    kids: Vec<Node>,
    named: BTreeMap<String, Node>,
    ints: Vec<i64>,
    gaps: VecDeque<Option<i32>>,
    trio: [f32; 3],
    counts: Counts,
    spots: BTreeMap<i64, Vec2>,
    tags: BTreeSet<String>,
    pair: (i8, Option<String>),
    shape: Shape,
    tree: Tree,
}

#[lua_methods]
impl Node {
    pub fn new(depth: u8) -> Self {
        let child = || (depth > 0).then(|| Self::new(depth.min(2) - 1));
        Self {
            token: Token::new(depth), small: 1, name: "a".into(),
            pos: Vec2::ONE, aim: Some(Vec2::ONE), boxed: Box::new(Vec2::ONE),
            next: child().map(Box::new),
            kids: child().into_iter().chain(child()).collect(),
            named: child().map(|child| ("a".into(), child)).into_iter().collect(),
            ints: vec![3, 1, 2], gaps: [Some(1), None, Some(3)].into(), trio: [0.5; 3],
            counts: Counts::from_iter([("a".into(), 1)]), spots: [(1, Vec2::ONE)].into(),
            tags: BTreeSet::new(), pair: (1, None), shape: Shape::Dot,
            tree: Tree { token: Token::new(0), label: String::new(), kids: Vec::new(), size: None },
        }
    }

    /// Moves what views may name.
    fn shuffle(&mut self) { self.kids.reverse(); self.kids.shrink_to_fit(); self.ints.reserve(64) }
    /// Frees what views may name.
    fn prune(&mut self) { (self.next, self.aim, self.kids) = (None, None, Vec::new()); self.named.pop_first(); }
    fn adopt(&mut self, child: Node) { self.kids.push(child) }
    fn consume(self) -> Tree { self.tree }
    fn slice(&self) -> &[i64] { &self.ints }
    fn names(&self) -> impl Iterator<Item = (&str, i16)> { self.named.iter().map(|(name, node)| (&**name, node.small)) }
    fn visit(&mut self, visitor: Callback) -> Result<()> { self.kids.iter_mut().try_for_each(|kid| visitor.call(kid)) }
    fn peek(&self, visitor: Callback) -> Result<()> { visitor.call(self) }
    #[lua(get)] fn double(&self) -> i32 { i32::from(self.small) * 2 }
    #[lua(set)] fn set_double(&mut self, double: i16) { self.small = double / 2 }
}

#[derive(LuaEntity, Clone, Debug)]
pub struct Mob {
    hp: i32,
    #[lua(flatten)] at: Vec2,
    node: Node,
    friend: Option<EntityId>,
    hook: Option<Callback>,
}

#[lua_methods]
impl Mob {
    pub fn new() -> Self { Self { hp: 9, at: Vec2::ONE, node: Node::new(0), friend: None, hook: None } }
    fn fire(&self) -> Result<()> { self.hook.as_ref().map_or(Ok(()), |hook| hook.call(self.hp)) }
    fn call(this: Entity<Self>, method: &str, x: i64) -> Result<Option<i64>> { this.call(method, x) }
}
