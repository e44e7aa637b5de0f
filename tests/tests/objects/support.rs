//! The types and helpers that several topics share.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use halua::LuaEntity;
use halua::prelude::*;

#[derive(LuaEntity, Clone, Copy, Debug, Default, PartialEq)]
pub struct Vec3 {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[lua_methods]
impl Vec3 {
    pub const UP: Self = Self { x: 0.0, y: 1.0, z: 0.0 };

    pub fn new(x: f64, y: f64, z: f64) -> Self {
        Self { x, y, z }
    }

    fn dot(&self, other: &Vec3) -> f64 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    fn scale(&mut self, by: f64) -> &mut Self {
        *self = self.times(by);
        self
    }

    fn copy_from(&mut self, other: &Vec3) {
        *self = *other;
    }

    #[lua(meta = "add")]
    fn plus(&self, other: &Vec3) -> Self {
        Self::new(self.x + other.x, self.y + other.y, self.z + other.z)
    }

    #[lua(meta = "mul")]
    fn times(&self, by: f64) -> Self {
        Self::new(self.x * by, self.y * by, self.z * by)
    }
}

#[derive(LuaData, Clone, Debug, Default, PartialEq)]
pub struct Stats {
    pub weight: i64,
    #[lua(default)]
    pub marks: Vec<i64>,
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub name: String,
    pub stats: Stats,
}

#[lua_methods]
impl Item {
    pub fn new(name: &str, weight: i64) -> Self {
        Self { name: name.into(), stats: Stats { weight, marks: Vec::new() } }
    }

    fn into_name(self) -> String {
        self.name
    }
}

#[derive(LuaData, Clone, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Idle,
    Walk {
        speed: i64,
    },
}

/// Has a field of every kind.
#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
pub struct Hero {
    pub health: i64,
    pub name: String,
    pub position: Vec3,
    pub home: Vec3,
    pub target: Option<Vec3>,
    pub boxed: Box<Vec3>,
    pub stats: Stats,
    pub inventory: Vec<Item>,
    pub scores: Vec<i64>,
    pub slots: Vec<Option<i64>>,
    pub queue: VecDeque<Vec3>,
    pub corners: [i64; 3],
    pub trail: Box<[Vec3]>,
    pub grid: Vec<Vec<i64>>,
    pub counts: HashMap<String, i64>,
    pub gear: BTreeMap<String, Item>,
    pub tags: BTreeSet<String>,
    pub span: (i64, Vec3),
    pub order: Order,
    #[lua(readonly)]
    pub id: u32,
    #[lua(readonly)]
    pub trophies: Vec<Item>,
    #[lua(skip)]
    pub secret: i64,
}

#[lua_methods]
impl Hero {
    pub fn new() -> Self {
        Self {
            health: 10,
            position: Vec3::new(1.0, 2.0, 3.0),
            inventory: vec![Item::new("rope", 2), Item::new("axe", 5), Item::new("map", 1)],
            scores: vec![30, 10, 20],
            corners: [1, 2, 3],
            trail: [Vec3::UP].into(),
            id: 7,
            trophies: vec![Item::new("cup", 4)],
            ..Self::default()
        }
    }

    fn heal(&mut self, amount: i32) -> &mut Self {
        self.health += i64::from(amount);
        self
    }

    fn move_to(&mut self, to: Vec3) {
        self.position = to;
    }

    fn lose_all(&mut self) {
        (self.inventory, self.gear, self.target) = Default::default();
    }

    fn visit(&mut self, visitor: Callback) -> halua::Result<()> {
        visitor.call(())
    }

    fn first_item(&mut self) -> Option<&mut Item> {
        self.inventory.first_mut()
    }

    #[lua(get)]
    fn alive(&self) -> bool {
        self.health > 0
    }

    #[lua(get)]
    fn place(&self) -> Vec3 {
        self.position
    }

    #[lua(set)]
    fn set_place(&mut self, place: Vec3) -> Result<(), String> {
        if place.y < 0.0 {
            return Err("under the ground".into());
        }
        self.position = place;
        Ok(())
    }
}

/// `fails(message, f)` checks an error's whole text, after its place. `fails_with` checks a part.
const HELPERS: &str = r#"
    local function message_of(f, ...)
      local ok, why = pcall(f, ...)
      if ok then error("it did not fail", 3) end
      return (why:gsub("^[^:]+:%d+: ", ""))
    end
    function fails(expected, f, ...)
      local why = message_of(f, ...)
      if why ~= expected then error("wrong message: " .. why, 2) end
    end
    function fails_with(part, f, ...)
      local why = message_of(f, ...)
      if not why:find(part, 1, true) then error("wrong message: " .. why, 2) end
    end
    function names(items)
      local found = {}
      for n = 1, #items do found[n] = items[n].name end
      return table.concat(found, " ")
    end
"#;

pub fn bare_runtime() -> Runtime {
    let rt = Runtime::new().unwrap();
    run(&rt, HELPERS);
    rt.set("table_takes_views", cfg!(table_metamethods).then_some(true)).unwrap();
    rt
}

pub fn runtime() -> Runtime {
    let rt = bare_runtime();
    rt.bind::<(Vec3, Item, Hero)>().unwrap();
    rt
}

#[track_caller]
pub fn run(rt: &Runtime, script: &str) {
    if let Err(error) = rt.exec(script) {
        panic!("{error}");
    }
}

/// Runs `script` on `e` as Lua's own object, as an entity and on loan. Returns what Rust then sees,
/// which must be the same each time.
#[track_caller]
pub fn each_way<T>(value: T, script: &str) -> T
where
    T: LuaEntity + halua::FromLua + Clone + PartialEq + std::fmt::Debug,
{
    let rt = runtime();
    run(&rt, &format!("function script(e) {script} end"));
    rt.set("object", value.clone()).unwrap();
    run(&rt, "script(object)");
    let owned: T = rt.get("object").unwrap();

    let entity = rt.class::<T>("thing", "").unwrap().spawn(value.clone()).unwrap();
    rt.call::<()>("script", &entity).unwrap();
    assert_eq!(entity.despawn().unwrap(), owned);

    let mut lent = value;
    rt.call::<()>("script", &mut lent).unwrap();
    assert_eq!(lent, owned);
    owned
}

#[track_caller]
pub fn on_hero(script: &str) -> Hero {
    each_way(Hero::new(), script)
}
