//! What a host has given its scripts.

use std::collections::BTreeMap;
use std::ops::Bound;

use crate::convert::{Shape, ToLua};
use crate::describe::{IntoFunction, Item, Parameter, by_name};

pub(crate) enum Global {
    /// One item, or the overloads of a function.
    Bound(Vec<Item>),
    Closure(fn() -> (Vec<Parameter>, Shape)),
    Value(fn() -> Shape),
    Table,
    Nil,
}

impl Global {
    pub(crate) fn closure<F: IntoFunction<Marker>, Marker>(_: &F) -> Self {
        Self::Closure(F::signature)
    }

    #[inline]
    pub(crate) fn value<T: ToLua>(_: &T) -> Self {
        let is_nil = size_of::<T>() == 0 && matches!(T::gives(), Shape::Named("nil"));
        if is_nil { Self::Nil } else { Self::Value(T::gives) }
    }
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By dotted path, so a table comes before what is in it.
    pub(super) globals: BTreeMap<String, Global>,
    pub(super) preloaded: BTreeMap<&'static str, Vec<Item>>,
}

impl Ledger {
    pub(crate) fn bind(&mut self, mut items: Vec<Item>) {
        items.sort_by_key(Item::name);
        for (name, group) in by_name(&mut items, Item::name) {
            self.set(name, Global::Bound(group.to_vec()));
        }
    }

    pub(crate) fn preload(&mut self, items: fn(&mut Vec<Item>)) {
        let mut items = Item::list(items);
        let groups = by_name(&mut items, Item::name);
        self.preloaded.extend(groups.map(|(name, group)| (name, group.to_vec())));
    }

    /// Notes a write, which also replaces whatever was inside the old value.
    pub(crate) fn set(&mut self, path: &str, global: Global) {
        let later = self.globals.range::<str, _>((Bound::Excluded(path), Bound::Unbounded));
        let alike = later.map(|(other, _)| other).take_while(|other| other.starts_with(path));
        let inside = alike.filter(|other| other[path.len()..].starts_with('.'));
        for other in inside.cloned().collect::<Vec<_>>() {
            self.globals.remove(&other);
        }
        let is_element = || path.split('.').any(|part| part.parse::<u64>().is_ok());
        match (self.globals.get_mut(path), global) {
            (_, Global::Nil) => _ = self.globals.remove(path),
            (Some(old), new) => *old = new,
            (None, _) if is_element() => {}
            (None, new) => _ = self.globals.insert(path.to_owned(), new),
        }
    }
}
