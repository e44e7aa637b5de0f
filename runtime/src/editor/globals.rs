//! Declarations of globals, modules and classes.

use super::functions::Signature;
use super::ledger::{Global, Ledger};
use super::notation::{Own, Writer};
use super::spelling::{comment, identifier, member};
use crate::convert::Shape;
use crate::describe::{Item, Namespace, Note};

/// The tables that the language server has declared.
const LIBRARIES: &str = "_G coroutine debug io math os package string table utf8";

/// The globals of entity scripts. One of the host's replaces each.
const BUILT_INS: [(&str, &str); 5] = [
    ("spawn", include_str!("own/spawn.lua")),
    ("entities_of", include_str!("own/entities_of.lua")),
    ("despawn", include_str!("own/despawn.lua")),
    ("is_alive", include_str!("own/is_alive.lua")),
    ("wait", include_str!("own/wait.lua")),
];

impl Writer {
    pub(super) fn globals(&mut self, ledger: &Ledger) {
        self.tables.extend(LIBRARIES.split(' ').map(String::from));
        for (path, global) in &ledger.globals {
            match global {
                Global::Bound(items) => items.iter().for_each(|item| self.item("", "", item)),
                Global::Closure(signature) => {
                    let (table, name) = self.holder("", path);
                    self.function(&table, name, &Signature::new(signature()));
                }
                Global::Nil => {}
                &Global::Value(shape) => {
                    let (table, name) = self.holder("", path);
                    self.value(member(&table, name), Note { doc: "", shape });
                }
                Global::Table => {
                    let (table, name) = self.holder("", path);
                    self.plain_table(member(&table, name));
                }
            }
        }
        for (name, items) in &ledger.preloaded {
            self.preloaded(name, items);
        }
    }

    /// The language server ties `require` to files, so a preloaded item is only a type.
    fn preloaded(&mut self, name: &str, items: &[Item]) {
        if let [Item::Table(namespace)] = items {
            self.line("\ndo");
            self.local_table(namespace);
            self.line("end");
            return;
        }
        let class = self.fresh_name(name);
        self.line(format!("\n---@class {class}"));
        for item in items {
            if let Item::Function(function) = item {
                let line = self.overload(Signature::of(function));
                self.line(line);
            }
        }
    }

    pub(super) fn classes(&mut self, ledger: &Ledger) {
        if self.classes.is_empty() {
            return;
        }
        for n in 0..self.classes.len() {
            let data = self.object(self.classes[n].0.ty);
            let (class, name) = &self.classes[n];
            let parent =
                self.classes.iter().find(|(own, _)| Some(&own.name) == class.parent.as_ref());
            let parent = parent.map_or("halua.Entity", |(_, name)| name);
            let global = member("", &class.name);
            self.line(format!("\n---@class {name}: {data}, {parent}\n{global} = {{}}"));
        }
        self.used.insert(Own::Entity);
        for (_, text) in BUILT_INS.iter().filter(|(name, _)| !ledger.globals.contains_key(*name)) {
            self.line("");
            self.text += text;
        }
        self.line("");
        self.text += include_str!("own/top_level.lua");
    }

    /// Declares a module or a type's table as a local, and returns the local's name.
    pub(super) fn local_table(&mut self, namespace: &Namespace) -> String {
        let local = identifier(namespace.name);
        // A global may have had the same name.
        let outer = std::mem::take(&mut self.tables);
        self.table("local ", local.clone(), namespace.name, namespace);
        self.tables = outer;
        local
    }

    /// An item in `table`. `within` is the start of the type names of the tables inside that one.
    fn item(&mut self, table: &str, within: &str, item: &Item) {
        match *item {
            Item::Function(function) => {
                self.function(table, function.name, &Signature::of(function))
            }
            Item::Constant(name, _, note) => self.value(member(table, name), note),
            Item::Table(ref namespace) => {
                let (table, name) = self.holder(table, namespace.name);
                let wanted = format!("{within}{}", namespace.name);
                self.table("", member(&table, name), &wanted, namespace);
            }
        }
    }

    fn table(&mut self, keyword: &str, path: String, wanted: &str, namespace: &Namespace) {
        let class = match (namespace.note.shape)() {
            Shape::Any => self.fresh_name(wanted),
            ty => {
                let ty = self.notation(&ty);
                self.fresh_name(&format!("{ty}.Type"))
            }
        };
        self.line("");
        self.text += &comment(namespace.note.doc);
        self.line(format!("---@class {class}"));
        if namespace.init.is_some() {
            self.line("---@field [string] any");
        }
        self.line(format!("{keyword}{path} = {{}}"));
        self.tables.insert(path.clone());
        let mut items = Item::list(namespace.items);
        items.sort_by_key(|item| item.name().matches('.').count());
        items.iter().for_each(|item| self.item(&path, &format!("{class}."), item));
    }

    fn value(&mut self, path: String, note: Note) {
        let notation = self.notation(&(note.shape)());
        self.line(format!("\n{}---@type {notation}\n{path} = nil", comment(note.doc)));
        self.tables.insert(path);
    }

    fn plain_table(&mut self, path: String) {
        if self.tables.insert(path.clone()) {
            self.line(format!("\n{path} = {{}}"));
        }
    }

    /// Declares the tables on the way to a dotted `path`. Returns the last, and the name in it.
    fn holder<'p>(&mut self, table: &str, mut path: &'p str) -> (String, &'p str) {
        let mut table = table.to_owned();
        while let Some((outer, rest)) = path.split_once('.') {
            (table, path) = (member(&table, outer), rest);
            self.plain_table(table.clone());
        }
        (table, path)
    }
}
