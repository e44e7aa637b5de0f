//! The host's handle to one entity.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::instance;
use super::world::{Instance, World, despawned};
use crate::call::{Quoted, is_callable};
use crate::convert::{Filled, Fit, FromLua, Shape, Slot, ToLua, from_mlua, to_mlua};
use crate::error::{EntityId, Error, Result};
use crate::object::{Guard, Live, LuaEntity, Node, Plain, Stage, borrow};
use crate::stack::{Ref, Value};

/// A handle to one scripted entity, whose data is a `T`.
///
/// The entity lives until it is despawned, whatever handles are dropped. Handles are cheap to
/// clone, compare by identity, and cross to Lua as the entity itself. They do not keep the runtime
/// alive.
pub struct Entity<T> {
    table: Ref,
    /// Its root, which the table keeps allocated while the state is open.
    root: NonNull<u8>,
    id: EntityId,
    data: PhantomData<fn(T) -> T>,
}

/// A shared borrow of an entity's data. While it lasts, scripts cannot change that data.
pub struct EntityRef<'a, T>(Borrow<'a>, PhantomData<&'a T>);

/// An exclusive borrow of an entity's data. While it lasts, scripts cannot touch that data.
pub struct EntityMut<'a, T>(Borrow<'a>, PhantomData<&'a mut T>);

/// The guard comes first, so that it is dropped while the state is still open.
struct Borrow<'a> {
    guard: Guard<'a>,
    _open: mlua::Lua,
}

impl<T> Entity<T> {
    /// The entity's id, which stays the same after it is despawned.
    pub fn id(&self) -> EntityId {
        self.id
    }
}

impl<T: LuaEntity> Entity<T> {
    /// `entity`'s data must be a `T`.
    #[inline]
    pub(super) fn new(entity: Instance<'_>) -> Result<Self> {
        assert!(std::ptr::eq(entity.root.kind, T::ty()));
        let table = Ref::new(entity.table.value())?;
        Ok(Self { table, root: entity.root.memory(), id: entity.tenant.id, data: PhantomData })
    }

    /// The root, and the state, which must stay open while the root is in use.
    #[inline]
    fn root(&self) -> Result<(Node<'_>, mlua::Lua)> {
        let open = self.table.shared().lua()?;
        // SAFETY: the handle keeps the table, whose protected metatable keeps the root.
        Ok((unsafe { Node::new(self.root) }, open))
    }

    #[inline]
    fn enter<R>(&self, body: impl FnOnce(Instance<'_>) -> Result<R>) -> Result<R> {
        self.table.enter(|stack, table| {
            // SAFETY: as in `root`.
            let (table, root) = (table.push_table(stack)?, unsafe { Node::new(self.root) });
            body(Instance::new(table, root).alive()?)
        })
    }

    /// Whether the entity has not been despawned, and its runtime is still there.
    pub fn is_alive(&self) -> bool {
        let stage = self.root().map(|(root, _open)| root.tenant().map(|tenant| tenant.stage.get()));
        stage.is_ok_and(|stage| stage != Some(Stage::Dead))
    }

    /// Borrows the entity's data.
    #[inline]
    pub fn borrow(&self) -> Result<EntityRef<'_, T>> {
        self.guard(false).map(|borrow| EntityRef(borrow, PhantomData))
    }

    /// Borrows the entity's data, to change it.
    #[inline]
    pub fn borrow_mut(&self) -> Result<EntityMut<'_, T>> {
        self.guard(true).map(|borrow| EntityMut(borrow, PhantomData))
    }

    #[inline]
    fn guard(&self, write: bool) -> Result<Borrow<'_>> {
        let (root, _open) = self.root()?;
        // Such a borrow could outlast the loan.
        if let Some(tenant) = root.tenant().filter(|tenant| tenant.is_attached) {
            return Err(Error::access(format_args!("{tenant} is attached: the host has its data")));
        }
        Ok(Borrow { guard: borrow(root, write)?, _open })
    }

    /// Calls a method, as `entity:method(args)` would. It is an error if there is none.
    ///
    /// `args` is one value, a tuple of several, or `()`; so is `R`.
    pub fn call<R: FromLua>(&self, method: &str, args: impl ToLua) -> Result<R> {
        self.enter(|entity| {
            if entity.tenant.stage.get() == Stage::Waiting {
                return Err(Error::access(format_args!(
                    "cannot call '{method}' on {} before its first loan, which runs 'init'",
                    entity.tenant
                )));
            }
            let class = entity.class()?;
            let function = instance::lookup(entity, class, entity.stack().push_name(method)?)?;
            if function.is_nil() {
                return Err(Error::script(format_args!("{} has no method '{method}'", class.name)));
            }
            if !is_callable(function)? {
                let context = format_args!("cannot call {}.{method}", class.name);
                return Err(function.mismatch("function").within(context));
            }
            instance::call(entity, class, method, function, args)
        })
    }

    /// Reads a key as a script would: a property, a field of the script's own, or the class's.
    pub fn get<V: FromLua>(&self, key: &str) -> Result<V> {
        self.enter(|entity| {
            let value = instance::lookup(entity, entity.class()?, entity.stack().push_name(key)?)?;
            value.get().map_err(|error| {
                let context = format_args!("cannot get {} of {}", Quoted(key), entity.tenant);
                error.rooted_at(key).within(context)
            })
        })
    }

    /// Writes a key as a script would: the property if there is one, and else its own field.
    pub fn set(&self, key: &str, value: impl ToLua) -> Result<()> {
        self.enter(|entity| {
            let stack = entity.stack();
            entity.table.value().store(stack.push_name(key)?, stack.push(value)?)
        })
    }

    /// Runs the script's `on_despawn`, cancels the entity's tasks, and returns its data.
    ///
    /// If `on_despawn` fails, that is the error, and the entity stays, so its data is not lost.
    /// Despawning it again skips the hook.
    pub fn despawn(&self) -> Result<T> {
        self.enter(|entity| {
            if entity.tenant.is_attached {
                let tenant = entity.tenant;
                return Err(Error::access(format_args!("{tenant} is attached: use `detach`")));
            }
            let class = entity.class()?;
            instance::announce_despawn(entity, class)?;
            take(entity)?.ok_or_else(|| despawned(entity.tenant))
        })
    }

    /// Like [`despawn`](Self::despawn), but returns no data, so it suits an attached entity.
    pub fn detach(&self) -> Result<()> {
        self.enter(instance::despawn)
    }
}

/// Ends a live entity, and moves its data out.
pub(super) fn take<T: LuaEntity>(entity: Instance<'_>) -> Result<Option<T>> {
    assert!(std::ptr::eq(entity.root.kind, T::ty()));
    let data = instance::remove(entity, entity.class()?)?;
    // SAFETY: the root owned this `T` and has let go of it, and the stack keeps its memory.
    Ok(data.map(|data| unsafe { data.cast::<T>().read() }))
}

impl<T> Deref for EntityRef<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the guard borrows the entity's `T`.
        unsafe { &*self.0.guard.data.cast() }
    }
}

impl<T> Deref for EntityMut<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: the guard borrows the entity's `T`.
        unsafe { &*self.0.guard.data.cast() }
    }
}

impl<T> DerefMut for EntityMut<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the guard borrows the entity's `T` exclusively.
        unsafe { &mut *self.0.guard.data.cast() }
    }
}

impl<T: fmt::Debug> fmt::Debug for EntityRef<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T: fmt::Debug> fmt::Debug for EntityMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, f)
    }
}

impl<T> Clone for Entity<T> {
    fn clone(&self) -> Self {
        Self { table: self.table.clone(), ..*self }
    }
}

impl<T> PartialEq for Entity<T> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl<T> Eq for Entity<T> {}

impl<T> Hash for Entity<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

impl<T> fmt::Debug for Entity<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Entity({})", self.id)
    }
}

fn entity_of<T: LuaEntity>(value: Value<'_>) -> Option<Instance<'_>> {
    Instance::of(value).filter(|entity| std::ptr::eq(entity.root.kind, T::ty()))
}

impl<T: LuaEntity> FromLua for Entity<T> {
    #[inline]
    fn from_lua(value: Value<'_>) -> Result<Self> {
        Self::new(
            entity_of::<T>(value).ok_or_else(|| value.mismatch(&format!("{} entity", T::NAME)))?,
        )
    }

    fn fit(value: Value<'_>) -> Fit {
        Fit::exact_if(entity_of::<T>(value).is_some())
    }

    fn accepts() -> Shape {
        Shape::Scripted(T::NAME, Some(T::ty()))
    }
}

impl<T: LuaEntity> ToLua for Entity<T> {
    #[inline]
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.fill(|stack| self.table.push(stack))
    }

    fn gives() -> Shape {
        Self::accepts()
    }
}

impl<T: LuaEntity> Live for Entity<T> {
    type Lens = Plain<Self>;
}

impl<T: LuaEntity> mlua::FromLua for Entity<T> {
    fn from_lua(value: mlua::Value, lua: &mlua::Lua) -> mlua::Result<Self> {
        from_mlua(&value, lua)
    }
}

impl<T: LuaEntity> mlua::IntoLua for Entity<T> {
    fn into_lua(self, lua: &mlua::Lua) -> mlua::Result<mlua::Value> {
        to_mlua(self, lua)
    }
}

/// An id crosses as the entity that it names.
impl FromLua for EntityId {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        let tenant = Node::of(value).and_then(Node::tenant);
        tenant.map(|tenant| tenant.id).ok_or_else(|| value.mismatch("entity"))
    }

    fn accepts() -> Shape {
        Shape::Scripted("entity", None)
    }
}

impl ToLua for EntityId {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.fill(|stack| {
            let entity = World::of(stack)?.push(stack, *self)?;
            entity.ok_or_else(|| Error::access(format_args!("no live entity has the id {self}")))
        })
    }

    fn gives() -> Shape {
        Self::accepts()
    }
}

impl Live for EntityId {
    type Lens = Plain<Self>;
}
