//! The host's handle to a class.

use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::builtins::{self, spawn_from_lua};
use super::entity::{Entity, take};
use super::source::{Origin, Source};
use super::world::{ClassData, World};
use super::{batch, define, instance, reload};
use crate::convert::{Filled, FromLua, Shape, Slot, ToLua};
use crate::error::{EntityId, Error, Result};
use crate::object::{LuaEntity, Members};
use crate::stack::{Shared, Stack, Value};

/// A script that gives behaviour to entities whose data is a `T`.
///
/// Get one from [`Runtime::load_class`](crate::Runtime::load_class). It is cheap to clone, and does
/// not keep the runtime alive. It crosses to and from Lua as the class itself.
pub struct Class<T> {
    shared: Rc<Shared>,
    name: Rc<str>,
    number: u16,
    data: PhantomData<fn(T) -> T>,
}

/// A spawn that failed, with the value that it was given. `?` turns it into an [`Error`].
#[non_exhaustive]
pub struct SpawnError<T> {
    /// Why it failed.
    pub error: Error,
    /// The value, as `init` left it. It is `None` only if `init` despawned its own entity.
    pub value: Option<T>,
}

impl<T: LuaEntity> Class<T> {
    pub(crate) fn load(stack: Stack<'_>, name: &str, origin: Origin) -> Result<Self> {
        builtins::install(stack)?;
        let members = Members::of(stack, T::ty())?;
        let class = define::load(stack, name, Source::new(origin), members, spawn_from_lua::<T>)?;
        Ok(Self::new(stack, class))
    }

    /// The entities of `class` must hold a `T`.
    fn new(stack: Stack<'_>, class: &ClassData) -> Self {
        let (shared, name) = (stack.shared().handle(), class.name.as_str().into());
        Self { shared, name, number: class.number, data: PhantomData }
    }

    #[inline]
    fn enter<R>(
        &self,
        body: impl for<'a> FnOnce(Stack<'a>, &'a ClassData) -> Result<R>,
    ) -> Result<R> {
        self.shared.enter(|stack| body(stack, World::of(stack)?.class(self.number)))
    }

    /// The name that scripts know the class by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Makes an entity that owns `value`, and runs the script's `init` on it.
    ///
    /// If `init` fails, no entity is left, and the error hands the value back.
    pub fn spawn(&self, value: T) -> Result<Entity<T>, SpawnError<T>> {
        self.spawn_with(value, ())
    }

    /// Like [`spawn`](Self::spawn), with arguments for `init`.
    pub fn spawn_with(&self, value: T, args: impl ToLua) -> Result<Entity<T>, SpawnError<T>> {
        let mut value = Some(value);
        let spawned = self.enter(|stack, class| {
            let entity = instance::create(stack, class, &mut value)?;
            let handle = Entity::new(entity);
            let started =
                handle.and_then(|handle| instance::init(entity, class, args).map(|()| handle));
            if started.is_err() && entity.is_alive() {
                value = take(entity)?;
            }
            started
        });
        spawned.map_err(|error| SpawnError { error, value })
    }

    /// Makes an entity whose data lives elsewhere, such as in an ECS column.
    ///
    /// Its properties are there only while [`Runtime::call_each`](crate::Runtime::call_each) or
    /// [`Runtime::lend`](crate::Runtime::lend) lends the data. `init` runs at the first loan.
    pub fn attach(&self) -> Result<Entity<T>> {
        self.enter(|stack, class| {
            let entity = instance::create_attached::<T>(stack, class)?;
            Entity::new(entity).or_else(|error| instance::discard(entity, class).and(Err(error)))
        })
    }

    /// Calls a method on every entity, in spawn order. Those that lack it are passed over.
    ///
    /// One entity's error does not stop the others: see [`Error::failures`]. Entities may be spawned
    /// and despawned meanwhile; a new one is first visited by the next call.
    pub fn call_all(&self, method: &str, args: impl ToLua) -> Result<()> {
        self.enter(|stack, class| batch::call_all(stack, class, method, args))
    }

    /// The entities in spawn order. Like `call_all`, it visits those that are alive now and still
    /// are when their turn comes.
    pub fn iter(&self) -> impl Iterator<Item = Entity<T>> + use<T> {
        let mut ids = Vec::new();
        // Without a runtime there are no entities.
        _ = self.enter(|stack, class| {
            class.for_each(stack, |entity| {
                ids.push(entity.tenant.id);
                Ok(())
            })
        });
        let this = self.clone();
        ids.into_iter().filter_map(move |id| this.get(id))
    }

    /// The live entity of this class that has this id.
    pub fn get(&self, id: EntityId) -> Option<Entity<T>> {
        let found = self.shared.enter(|stack| {
            let entity = World::of(stack)?.push(stack, id)?;
            entity.filter(|entity| entity.tenant.class == self.number).map(Entity::new).transpose()
        });
        found.ok().flatten()
    }

    /// The number of live entities.
    pub fn len(&self) -> usize {
        self.enter(|_, class| Ok((class.len.get() - class.gaps.get()) as usize)).unwrap_or(0)
    }

    /// Whether there are no live entities.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Makes the class strict, as `strict()` in its script does: only `init` may add fields to an
    /// entity. Call it before spawning.
    pub fn make_strict(&self) -> Result<()> {
        self.enter(|_, class| {
            class.strict_by_host.set(true);
            Ok(())
        })
    }

    /// Runs the script again, with any helpers of its that have changed, and then each entity's
    /// `on_reload`. Entities keep their fields. If the new code fails, the old stays in use.
    pub fn reload(&self) -> Result<()> {
        self.enter(reload::reload_class)
    }

    /// Like [`reload`](Self::reload), but the class takes its script from `source` from now on.
    pub fn reload_from(&self, source: impl AsRef<[u8]>) -> Result<()> {
        self.enter(|stack, class| {
            class.source.origin.replace(Origin::text(&class.name, source.as_ref()));
            reload::reload_class(stack, class)
        })
    }
}

impl<T: LuaEntity> FromLua for Class<T> {
    fn from_lua(value: Value<'_>) -> Result<Self> {
        match World::of(value.stack())?.class_of(value)? {
            Some(class) if std::ptr::eq(class.members().ty, T::ty()) => {
                Ok(Self::new(value.stack(), class))
            }
            Some(class) => Err(Error::conversion(format_args!(
                "{} class expected, got {}, a {} class",
                T::NAME,
                class.name,
                class.members().ty.name
            ))),
            None => Err(value.mismatch(&format!("{} class", T::NAME))),
        }
    }

    fn accepts() -> Shape {
        Shape::Scripted("class", Some(T::ty()))
    }
}

impl<T: LuaEntity> ToLua for Class<T> {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        slot.fill(|stack| {
            stack.shared().check_same(&self.shared, "class")?;
            Ok(World::of(stack)?.class(self.number).push_table(stack)?.value())
        })
    }

    fn gives() -> Shape {
        Self::accepts()
    }
}

impl<T> PartialEq for Class<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.shared, &other.shared) && self.number == other.number
    }
}

impl<T> Eq for Class<T> {}

impl<T> Clone for Class<T> {
    fn clone(&self) -> Self {
        Self { shared: Rc::clone(&self.shared), name: Rc::clone(&self.name), ..*self }
    }
}

impl<T> fmt::Debug for Class<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Class({})", self.name)
    }
}

impl<T> fmt::Debug for SpawnError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<T> fmt::Display for SpawnError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<T> std::error::Error for SpawnError<T> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.error.source()
    }
}

impl<T> From<SpawnError<T>> for Error {
    fn from(failed: SpawnError<T>) -> Self {
        failed.error
    }
}
