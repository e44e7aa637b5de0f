//! Reading and writing an entity's keys.
//!
//! An entity is a table, so the script's own fields cost nothing. Its metatable is its own, and
//! holds its root. A missing key goes to `__index`: at first the dispatcher here, and once the
//! entity has a view or a Rust method worth keeping, a *cache* table that falls back to the
//! dispatcher. A cached read never leaves the VM; a write always reaches `__newindex`.

use std::ffi::c_int;

use super::tasks::{Start, StopTasks};
use super::world::{ClassData, Definition, HOOKS, Instance, Metamethods, World, despawned};
use crate::call::push_again;
use crate::error::{Error, Result, words};
use crate::object::{CHILDREN_OF_ROOT, Found, Members, Node, Stage};
use crate::stack::{
    Entry, Glance, Native, Pinned, Quick, Stack, Table, Template, Value, Via, tables_ignore,
};

/// The methods that every entity has, unless its class or its Rust type has one of the same name.
const BUILT_IN: [(&[u8], Entry); 2] =
    [(b"start", Entry::of::<Start>()), (b"stop_tasks", Entry::of::<StopTasks>())];

pub(super) fn built_in(key: Value<'_>) -> Option<Entry> {
    let key = key.bytes()?;
    BUILT_IN.iter().find(|(name, _)| key == *name).map(|(_, entry)| *entry)
}

impl Metamethods {
    pub(super) fn new(stack: Stack<'_>, class: &ClassData) -> Result<Self> {
        let _scope = stack.scope();
        let function = |entry| Pinned::new(class.members().push_dispatcher(stack, entry, class)?);
        let text = |text: &str| Pinned::new(stack.push(text)?);
        let mut entries = vec![
            [text("__index")?, function(Entry::quick::<Index>())?],
            [text("__newindex")?, function(Entry::quick::<NewIndex>())?],
            [text("__tostring")?, function(Entry::of::<ToString>())?],
            [text("__metatable")?, text(&class.name)?],
        ];
        // An entity keeps its identity, its own fields and its lookup order, whatever the type says.
        for (name, function) in &class.members().metamethods {
            if tables_ignore(name) {
                return Err(Error::script(format_args!(
                    "{} cannot be an entity on this Lua, which would ignore its '{name}'",
                    class.members().ty.name
                )));
            }
            if !matches!(*name, "__index" | "__newindex" | "__tostring" | "__eq") {
                entries.push([text(name)?, *function]);
            }
        }
        let of_cache = stack.push_table(0, 1)?;
        function(Entry::quick::<IndexPastCache>())?.put(stack)?;
        of_cache.pop_field(c"__index")?;
        Ok(Self {
            template: Template::new(stack, &entries)?,
            index_key: text("__index")?,
            index_when_dead: function(Entry::of::<IndexWhenDead>())?,
            of_cache: Pinned::new(of_cache.value())?,
            init_key: text(HOOKS[0])?,
            on_despawn_key: text(HOOKS[1])?,
        })
    }
}

/// The running metamethod's class.
#[inline(always)]
fn class(stack: Stack<'_>) -> &ClassData {
    // SAFETY: these functions are pushed with a class, which the state keeps.
    unsafe { stack.data() }
}

#[inline(always)]
fn members_at(glance: Glance<'_>) -> &Members {
    // SAFETY: as in `class`.
    unsafe { glance.data::<ClassData>() }.members()
}

/// Checks that `root` has the type that the class's members were made for.
#[inline(always)]
fn checked<'a>(stack: Stack<'a>, class: &ClassData, root: Option<Node<'a>>) -> Result<Node<'a>> {
    let own = root.filter(|root| std::ptr::eq(root.kind, class.members().ty));
    own.ok_or_else(|| stack.at(1).mismatch("entity"))
}

/// `__index` of an entity that has no cache.
struct Index;

impl Quick for Index {
    const ARGS: c_int = 2;

    #[inline(always)]
    fn quickly<const FAR: bool>(glance: Glance<'_>) -> Option<c_int> {
        // SAFETY: this function is pushed as a dispatcher of those members.
        unsafe { members_at(glance).read_quickly::<FAR>(glance, Via::Handle) }
    }
}

impl Native for Index {
    #[inline(always)]
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let class = class(stack);
        let root = checked(stack, class, Node::of_entity(stack.at(1)))?;
        let cache = || make_cache(class, Instance::expect(stack.at(1))?);
        match class.members().find(stack.at(2)) {
            Some(Found::Property(property)) => {
                if property.has_view() {
                    cache()?;
                }
                // SAFETY: the root is of the members' type, and the frame is `__index`'s.
                unsafe { property.read(stack, root).map(|()| 1) }
            }
            found => read_behaviour(stack, class, found, &cache),
        }
    }
}

/// `__index` of a cache, which Lua calls with the cache rather than the entity.
struct IndexPastCache;

impl Quick for IndexPastCache {
    const ARGS: c_int = 2;

    #[inline(always)]
    fn quickly<const FAR: bool>(glance: Glance<'_>) -> Option<c_int> {
        // SAFETY: this function is pushed as a dispatcher of those members.
        unsafe { members_at(glance).read_quickly::<FAR>(glance, Via::Hidden) }
    }
}

impl Native for IndexPastCache {
    #[inline(always)]
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let class = class(stack);
        let cache = stack.at(1).table().ok_or_else(|| stack.at(1).mismatch("entity"))?;
        let userdata = cache.hidden()?;
        let root = checked(stack, class, Node::of_userdata(userdata))?;
        match class.members().find(stack.at(2)) {
            Some(Found::Property(property)) => {
                // No script may get hold of the root.
                let receiver = match root.tenant().filter(|_| property.converts_receiver()) {
                    Some(tenant) => {
                        let entity = World::of(stack)?.push(stack, tenant.id)?;
                        entity.ok_or_else(|| despawned(tenant))?.table.value()
                    }
                    None => userdata,
                };
                stack.at(1).assign(receiver)?;
                // SAFETY: as in `Index`; the root or its entity has taken the cache's place.
                unsafe { property.read(stack, root).map(|()| 1) }
            }
            found => read_behaviour(stack, class, found, &|| Ok(cache)),
        }
    }
}

/// Leaves the class's field on top, or else the Rust method, a built-in one, or nil.
#[inline(never)]
fn read_behaviour<'a>(
    stack: Stack<'a>,
    class: &ClassData,
    found: Option<&Found>,
    cache: &dyn Fn() -> Result<Table<'a>>,
) -> Result<c_int> {
    let key = stack.at(2);
    if !read_class(stack, class, key)?.is_nil() {
        return Ok(1);
    }
    if let Some(Found::Method(method)) = found {
        let foreign = |_: &_, definition: &Definition| definition.has_foreign_parent.then_some(());
        if class.inherited(World::of(stack)?, foreign).is_none() {
            let cache = cache()?;
            // Making the cache may have run a finalizer that gave the class this key.
            if read_class(stack, class, key)?.is_nil() {
                class.has_cached_methods.set(true);
                cache.set(key, method.push(stack)?)?;
            }
        }
        method.push(stack)?;
    } else if let Some(entry) = built_in(key) {
        stack.push_function(entry)?;
    }
    Ok(1)
}

/// Leaves the field of the class or its ancestors, or nil, on top.
#[inline(always)]
pub(super) fn read_class<'a>(
    stack: Stack<'a>,
    class: &ClassData,
    key: Value<'a>,
) -> Result<Value<'a>> {
    #[inline(never)]
    fn read_parent<'a>(parent: u16, key: Value<'a>) -> Result<Value<'a>> {
        read_class(key.stack(), World::of(key.stack())?.class(parent), key)
    }
    let table = class.push_table(stack)?;
    let own = table.get(key)?;
    if !own.is_nil() {
        return Ok(own);
    }
    let ancestry = class.definition.borrow().as_ref().map(|d| (d.parent, d.has_foreign_parent));
    match ancestry {
        Some((_, true)) => table.value().lookup(key),
        Some((Some(parent), _)) => read_parent(parent, key),
        _ => Ok(own),
    }
}

#[cold]
fn make_cache<'a>(class: &ClassData, entity: Instance<'a>) -> Result<Table<'a>> {
    let stack = entity.stack();
    let cache = stack.push_table(0, 1 + class.members().views.clamp(1, 3))?;
    let root = entity.table.value().push_handle()?;
    root.open_links(CHILDREN_OF_ROOT)?;
    cache.set_hidden(root)?;
    cache.value().adopt(&class.metamethods().of_cache)?;
    // Allocating may have run a finalizer that made a cache too, or despawned the entity.
    if let Some(existing) = root.link(CHILDREN_OF_ROOT)?.table() {
        return Ok(existing);
    }
    let metatable = entity.alive()?.table.value().metatable()?.expect("an entity has one");
    let key = class.metamethods().index_key.push(stack)?;
    stack.reserve(4)?;
    root.set_link(CHILDREN_OF_ROOT, cache.value())?;
    metatable.replace(key, cache.value());
    Ok(cache)
}

/// Drops the Rust methods from every cache, because a class may now have a method that comes first.
pub(super) fn forget_methods(stack: Stack<'_>) -> Result<()> {
    for class in World::of(stack)?.classes().filter(|class| class.has_cached_methods.get()) {
        let _scope = stack.scope();
        let names = class.members().method_names().iter().map(|name| stack.push(name));
        let names = names.collect::<Result<Vec<_>>>()?;
        class.for_each(stack, |entity| {
            let cache = entity.table.value().push_handle()?.link(CHILDREN_OF_ROOT)?.table();
            cache.map_or(Ok(()), |cache| names.iter().try_for_each(|&name| cache.remove(name)))
        })?;
        class.has_cached_methods.set(false);
    }
    Ok(())
}

struct IndexWhenDead;

impl Native for IndexWhenDead {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let why = despawned(Instance::expect(stack.at(1))?.tenant);
        Err(why.within(format_args!("cannot read {}", stack.at(2).shown())))
    }
}

struct NewIndex;

impl Quick for NewIndex {
    const ARGS: c_int = 3;

    #[inline(always)]
    fn quickly<const FAR: bool>(glance: Glance<'_>) -> Option<c_int> {
        // SAFETY: this function is pushed as a dispatcher of those members.
        unsafe { members_at(glance).write_quickly::<FAR>(glance, Via::Handle) }
    }
}

impl Native for NewIndex {
    #[inline(always)]
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let class = class(stack);
        let root = checked(stack, class, Node::of_entity(stack.at(1)))?;
        match class.members().find(stack.at(2)) {
            // SAFETY: the root is of the members' type, and the frame is `__newindex`'s.
            Some(Found::Property(property)) => unsafe { property.write(stack, root)? },
            _ => add_field(stack, class)?,
        }
        Ok(0)
    }
}

/// Gives the entity a field of the script's own.
#[inline(never)]
fn add_field(stack: Stack<'_>, class: &ClassData) -> Result<()> {
    let (entity, key) = (Instance::expect(stack.at(1))?, stack.at(2));
    let refused = |error: Error| error.within(format_args!("cannot set {}", key.shown()));
    entity.alive().map_err(refused)?;
    if key.bytes().is_some() {
        check_declared(entity, class, key).map_err(refused)?;
    }
    entity.table.set(key, stack.at(3))
}

/// For a strict class: notes a field that `init` sets, and refuses any other new one.
fn check_declared<'a>(entity: Instance<'a>, class: &ClassData, key: Value<'a>) -> Result<()> {
    let stack = entity.stack();
    let is_strict = class.inherited(World::of(stack)?, |class, definition| {
        (definition.is_strict || class.strict_by_host.get()).then_some(())
    });
    if is_strict.is_none() {
        return Ok(());
    }
    let declared = class.declared.push_table(stack)?;
    if entity.tenant.stage.get() == Stage::Starting || class.is_reloading.get() {
        return declared.set(key, stack.push(true)?);
    }
    if !declared.get(key)?.is_nil() || !read_class(stack, class, key)?.is_nil() {
        return Ok(());
    }
    let mut names: Vec<String> = class.members().property_names().map(str::to_owned).collect();
    for known in [declared, class.push_table(stack)?] {
        known.for_each(|name, _| {
            names.extend(name.get::<String>());
            Ok(())
        })?;
    }
    let hint = words::suggestion(key.as_bytes()?, names.iter().map(String::as_str));
    let name = &class.name;
    Err(Error::script(format_args!("{name} is strict, so only 'init' may add fields{hint}")))
}

/// The type's own `tostring` while the data is there, and else `goblin #12`.
struct ToString;

impl Native for ToString {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let entity = Instance::expect(stack.at(1))?;
        let own = class(stack).members().metamethod("__tostring");
        if let Some(own) = own.filter(|_| entity.root.borrow(false).is_ok()) {
            let handler = stack.push_handler()?;
            let function = own.push(stack)?;
            push_again(stack.at(1), 1)?;
            return stack.call(handler, function).map(|()| 1);
        }
        let gone = if entity.is_alive() { "" } else { " (despawned)" };
        stack.push(format!("{}{gone}", entity.tenant)).map(|_| 1)
    }
}
