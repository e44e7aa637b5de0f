//! The descriptors that the macros emit, and the Lua functions and tables made from them.

mod closure;
mod overloads;

use rustc_hash::FxHashMap;

pub use closure::IntoFunction;
pub(crate) use overloads::{Overloads, Spare};

use crate::convert::{Filled, Fit, Mode, Param, Shape, Slot, Takes};
use crate::error::{Error, Result};
use crate::stack::{Entry, Kind, Stack, Table, Value};

/// A bound function, method or operator.
#[doc(hidden)]
pub struct Function {
    pub name: &'static str,
    /// Whether extra arguments are ignored.
    pub lenient: bool,
    pub params: fn() -> Vec<Parameter>,
    pub note: Note,
    pub entry: Entry,
}

/// What an editor shows of a value, or of a function and its results.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Note {
    pub doc: &'static str,
    pub shape: fn() -> Shape,
}

#[doc(hidden)]
pub struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) takes: Takes,
    fit: fn(Value<'_>) -> Fit,
    accepts: fn() -> Shape,
    is_sequence: bool,
    /// For one that has a default: that default as written, or nothing.
    pub(crate) default: Option<&'static str>,
}

#[doc(hidden)]
impl Parameter {
    pub fn of<P: Param<How>, How>(_: How, name: &'static str) -> Self {
        Self {
            name,
            takes: P::TAKES,
            fit: P::fit,
            accepts: P::accepts,
            is_sequence: false,
            default: None,
        }
    }

    /// A parameter that a `with` module converts.
    pub fn with(name: &'static str, fit: fn(Value<'_>) -> Fit) -> Self {
        Self {
            name,
            takes: Takes::One,
            fit,
            accepts: Shape::any,
            is_sequence: false,
            default: None,
        }
    }

    pub fn sequence(self) -> Self {
        Self { is_sequence: true, ..self }
    }

    pub fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    pub fn shape(&self) -> Shape {
        if self.is_sequence { Shape::sequence() } else { (self.accepts)() }
    }
}

/// Something with a name in Lua.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Item {
    Function(&'static Function),
    Constant(&'static str, for<'s> fn(Slot<'s>) -> Result<Filled<'s>>, Note),
    Table(Namespace),
}

/// A module, or a type's constructors, methods and constants.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Namespace {
    /// A module's name may have dots.
    pub name: &'static str,
    /// Its shape is the type's, or `Any` for a module.
    pub note: Note,
    pub items: fn(&mut Vec<Item>),
    pub init: Option<fn(&mlua::Lua, &mlua::Table) -> Result<()>>,
}

/// What can be bound: a `#[lua_fn]` function, a `LuaEntity` type, the `Module` of a
/// `#[lua_module]`, or a tuple of those.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be bound",
    label = "not a bound function, type or module",
    note = "bind a `#[lua_fn]` function, a `#[derive(LuaEntity)]` type, or `name::Module` of a \
            `#[lua_module]`; a `LuaData` type needs no binding"
)]
pub trait Bind {
    #[doc(hidden)]
    fn items(items: &mut Vec<Item>);
}

macro_rules! bind_tuples {
    () => {};
    ($First:ident $($T:ident)*) => {
        #[diagnostic::do_not_recommend]
        impl<$First: Bind, $($T: Bind),*> Bind for ($First, $($T,)*) {
            fn items(items: &mut Vec<Item>) {
                $First::items(items);
                $($T::items(items);)*
            }
        }
        bind_tuples!($($T)*);
    };
}

bind_tuples!(A B C D E F G H I J K L M N O P);

impl Item {
    pub(crate) fn list(items: fn(&mut Vec<Item>)) -> Vec<Item> {
        let mut list = Vec::new();
        items(&mut list);
        list
    }

    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Function(function) => function.name,
            Self::Constant(name, ..) => name,
            Self::Table(namespace) => namespace.name,
        }
    }
}

/// Brings namesakes together, where the first of them was, and gives each name with its things.
pub(crate) fn by_name<T>(
    things: &mut [T],
    name: impl Fn(&T) -> &'static str + Copy,
) -> impl Iterator<Item = (&'static str, &[T])> {
    let mut places = FxHashMap::with_capacity_and_hasher(things.len(), Default::default());
    places.extend(things.iter().map(name).enumerate().rev().map(|(place, name)| (name, place)));
    let has_namesakes = places.len() < things.len();
    if has_namesakes {
        things.sort_by_cached_key(|thing| places[name(thing)]);
    }
    let groups = things.chunk_by(move |a, b| has_namesakes && name(a) == name(b));
    groups.map(move |group| (name(&group[0]), group))
}

/// Groups items in the order for binding: `a` before `a.b`, which it would otherwise replace.
fn groups(items: &mut [Item]) -> impl Iterator<Item = &[Item]> {
    items.sort_by_key(|item| match item {
        Item::Table(namespace) => namespace.name.matches('.').count(),
        _ => 0,
    });
    by_name(items, Item::name).map(|(_, group)| group)
}

/// Calls `each` with the first of some namesakes, and the Lua value made for them.
fn with_value<'a>(
    stack: Stack<'a>,
    group: &[Item],
    each: impl FnOnce(&Item, Value<'a>) -> Result<()>,
) -> Result<()> {
    let (name, _scope) = (group[0].name(), stack.scope());
    let value = push_group(stack, name, group);
    each(&group[0], value.map_err(|e| e.within(format_args!("cannot bind '{name}'")))?)
}

/// Calls `each` with every name among `items`, and the Lua value made for it.
pub(crate) fn for_each_value<'a>(
    stack: Stack<'a>,
    items: &mut [Item],
    mut each: impl FnMut(&Item, Value<'a>) -> Result<()>,
) -> Result<()> {
    groups(items).try_for_each(|group| with_value(stack, group, &mut each))
}

/// Puts `items` into `table`. Functions that come in a row go in together.
pub(crate) fn install(table: Table<'_>, items: &mut [Item]) -> Result<()> {
    let mut functions = Vec::with_capacity(items.len());
    for group in groups(items) {
        if let [Item::Function(only)] = group
            && (!functions.is_empty() || !table.has_metatable()?)
        {
            functions.push((only.name, only.entry));
            continue;
        }
        table.set_functions(&functions)?;
        functions.clear();
        with_value(table.value().stack(), group, |item, value| store(table, item, value))?;
    }
    table.set_functions(&functions)
}

/// Stores the `value` of `item` under its name, which for a table is a path.
fn store<'a>(table: Table<'a>, item: &Item, value: Value<'a>) -> Result<()> {
    let (stack, whole) = (value.stack(), item.name());
    let (mut holder, mut name) = (table.value(), whole);
    while let (Item::Table(_), Some((outer, rest))) = (item, name.split_once('.')) {
        let key = stack.push_str(outer)?;
        let mut inner = holder.lookup(key)?;
        if inner.is_nil() {
            inner = stack.push_table(0, 1)?.value();
            holder.store(key, inner)?;
        }
        if !matches!(inner.kind(), Kind::Table | Kind::Userdata) {
            let error = inner.mismatch("table").rooted_at(&whole[..whole.len() - rest.len() - 1]);
            return Err(error.within(format_args!("cannot bind '{whole}'")));
        }
        (holder, name) = (inner, rest);
    }
    holder.store(stack.push_str(name)?, value)
}

fn push_group<'a>(stack: Stack<'a>, name: &'static str, group: &[Item]) -> Result<Value<'a>> {
    let function = |item: &Item| match *item {
        Item::Function(function) => Ok(function),
        _ => Err(Error::new("two items have this name; only functions may share one")),
    };
    match group {
        [Item::Function(only)] => stack.push_function(only.entry),
        // One value serves every script, so none may change it.
        [Item::Constant(_, write, _)] => Slot::offer(stack, Mode::Frozen, write),
        [Item::Table(namespace)] => namespace.push(stack),
        _ => {
            let functions = group.iter().map(function).collect::<Result<Vec<_>>>()?;
            Overloads::push(stack, name, &functions, Spare::Raise)
        }
    }
}

impl Namespace {
    pub(crate) fn push<'a>(&self, stack: Stack<'a>) -> Result<Value<'a>> {
        let mut items = Item::list(self.items);
        let table = stack.push_table(0, items.len())?;
        install(table, &mut items)?;
        if let Some(init) = self.init {
            init(&stack.shared().lua()?, &table.value().get()?)?;
        }
        Ok(table.value())
    }
}
