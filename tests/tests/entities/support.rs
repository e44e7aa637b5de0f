//! The types and the game that the tests share.

use std::cell::RefCell;
use std::fmt::Display;
use std::ops::Deref;
use std::rc::Rc;

use halua::prelude::*;
use halua::{Class, Entity};
use tempfile::TempDir;

#[derive(LuaEntity, Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(LuaEntity, Clone, Debug, Default, PartialEq)]
pub struct Mob {
    pub hp: i64,
    pub at: Point,
    pub target: Option<Entity<Mob>>,
}

#[lua_methods]
impl Mob {
    fn hurt(&mut self, amount: i64) {
        self.hp -= amount;
    }

    fn kind(&self) -> &'static str {
        "rust"
    }

    fn explode(&self) {
        panic!("boom");
    }

    /// Calls `body` while the mob is borrowed.
    fn during(&mut self, body: Callback) -> halua::Result<()> {
        body.call(())
    }
}

#[derive(LuaEntity, Debug, Default)]
pub struct Door {
    pub open: bool,
}

pub fn mob(hp: i64) -> Mob {
    Mob { hp, ..Mob::default() }
}

/// A runtime with a module root of its own, which collects what scripts print. Scripts make a mob's
/// data with `new_mob(hp)`.
pub struct Game {
    runtime: Runtime,
    pub root: TempDir,
    printed: Rc<RefCell<Vec<String>>>,
}

impl Game {
    pub fn new() -> Self {
        let (root, printed) = (TempDir::new().unwrap(), Rc::<RefCell<Vec<String>>>::default());
        let sink = Rc::clone(&printed);
        let runtime = Runtime::builder()
            .module_root(root.path())
            .on_print(move |line| sink.borrow_mut().push(line.replace('\t', " ")))
            .build()
            .unwrap();
        runtime.bind_fn("new_mob", |hp: i64| mob(hp)).unwrap();
        Self { runtime, root, printed }
    }

    /// The lines printed since the last call, joined by commas.
    pub fn printed(&self) -> String {
        self.printed.take().join(", ")
    }

    pub fn write(&self, file: &str, text: impl AsRef<[u8]>) {
        let path = self.root.path().join(file);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Writes a class's file, and loads it.
    pub fn load(&self, file: &str, text: impl AsRef<[u8]>) -> halua::Result<Class<Mob>> {
        self.write(file, text);
        self.load_class(self.root.path().join(file))
    }

    #[track_caller]
    pub fn mobs(&self, name: &str, script: &str) -> Class<Mob> {
        self.class(name, script).unwrap()
    }

    /// Spawns a mob, and makes it the global `name`.
    #[track_caller]
    pub fn spawn_as(&self, name: &str, class: &Class<Mob>, hp: i64) -> Entity<Mob> {
        let entity = class.spawn(mob(hp)).unwrap();
        self.set(name, &entity).unwrap();
        entity
    }

    #[track_caller]
    pub fn run(&self, source: &str) {
        self.exec(source).unwrap();
    }

    /// What `print` shows for these expressions.
    #[track_caller]
    pub fn show(&self, expressions: &str) -> String {
        self.run(&format!("print({expressions})"));
        self.printed.borrow_mut().pop().unwrap()
    }
}

impl Deref for Game {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

pub fn spawn_all(class: &Class<Mob>, hps: impl IntoIterator<Item = i64>) -> Vec<Entity<Mob>> {
    hps.into_iter().map(|hp| class.spawn(mob(hp)).unwrap()).collect()
}

#[track_caller]
pub fn hp(entity: &Entity<Mob>) -> i64 {
    entity.borrow().unwrap().hp
}

#[track_caller]
pub fn message<T, E: Display>(result: Result<T, E>) -> String {
    result.err().expect("it should fail").to_string()
}

#[track_caller]
pub fn assert_fails<T, E: Display>(result: Result<T, E>, part: &str) {
    let message = message(result);
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}
