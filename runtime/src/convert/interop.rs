//! Living beside mlua: its types in halua's signatures, and halua's in its API.

use std::ops::{Deref, DerefMut};

use mlua::Lua;

use super::{
    Borrowed, Filled, Fit, FromLua, Holder, Lends, Shape, Slot, Spread, Takes, ToLua, Variadic,
    write_list,
};
use crate::error::{ErrorKind, Result};
use crate::stack::{Shared, Value};

pub(crate) fn to_mlua(value: impl ToLua, lua: &Lua) -> mlua::Result<mlua::Value> {
    Ok(Shared::of(lua)?
        .enter(|stack| stack.push_placeholder().and_then(|()| stack.push(value))?.to_mlua())?)
}

pub(crate) fn from_mlua<T: FromLua>(value: &mlua::Value, lua: &Lua) -> mlua::Result<T> {
    Ok(Shared::of(lua)?.enter(|stack| stack.push_mlua(value)?.get())?)
}

fn read<T: mlua::FromLua>(value: Value<'_>) -> Result<T> {
    Ok(T::from_lua(value.to_mlua()?, &value.stack().shared().lua()?)?)
}

fn write(value: impl mlua::IntoLua, slot: Slot<'_>) -> Result<Filled<'_>> {
    slot.fill(|stack| stack.push_mlua(&value.into_lua(&stack.shared().lua()?)?))
}

macro_rules! wrappers {
    ($($(#[$attr:meta])* $name:ident;)*) => {$(
        $(#[$attr])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name<T>(pub T);

        impl<T> Deref for $name<T> {
            type Target = T;

            fn deref(&self) -> &T {
                &self.0
            }
        }

        impl<T> DerefMut for $name<T> {
            fn deref_mut(&mut self) -> &mut T {
                &mut self.0
            }
        }
    )*};
}

wrappers! {
    /// A type with mlua's conversion traits, in a halua signature. It converts as mlua defines.
    ///
    /// Giving one to Lua needs `Clone`, because a property or an element is read by reference.
    Mlua;

    /// A type with halua's conversion traits, in mlua's API. It converts as halua defines.
    ///
    /// ```
    /// use halua::{Halua, mlua::Lua, prelude::*};
    ///
    /// #[derive(LuaEntity, Clone)]
    /// struct Door { open: bool }
    ///
    /// let lua = Lua::new();
    /// lua.globals().set("door", Halua(Door { open: false }))?;
    /// let Halua(door): Halua<Door> = lua.load("door.open = true; return door").eval()?;
    /// assert!(door.open);
    /// # Ok::<(), halua::Error>(())
    /// ```
    Halua;
}

impl<T: mlua::FromLua + 'static> FromLua for Mlua<T> {
    const USES_MLUA: bool = true;

    fn from_lua(value: Value<'_>) -> Result<Self> {
        read(value).map(Self)
    }
}

impl<T: mlua::IntoLua + Clone> ToLua for Mlua<T> {
    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        self.clone().move_to_lua(slot)
    }

    fn move_to_lua(self, slot: Slot<'_>) -> Result<Filled<'_>> {
        write_copy(slot, |lua| self.0.into_lua(lua))
    }
}

/// Writes what `convert` makes. A table stands for Rust data here, so it is frozen where a copy
/// must be.
fn write_copy<'s>(
    slot: Slot<'s>,
    convert: impl FnOnce(&Lua) -> mlua::Result<mlua::Value>,
) -> Result<Filled<'s>> {
    let stack = slot.stack();
    let value = convert(&stack.shared().lua()?)?;
    match value {
        mlua::Value::Table(table) if slot.is_frozen() => copy_table(&table, slot),
        other => write(other, slot),
    }
}

fn copy_table<'s>(table: &mlua::Table, slot: Slot<'s>) -> Result<Filled<'s>> {
    slot.table(table.raw_len(), 0, |copy| {
        table.pairs().try_for_each(|entry| {
            let (key, value): (mlua::Value, mlua::Value) = entry?;
            copy.push(|slot| write(key, slot))?;
            copy.push(|slot| write_copy(slot, |_| Ok(value)))?;
            copy.table().pop_entry()
        })
    })
}

impl<T: FromLua> mlua::FromLua for Halua<T> {
    fn from_lua(value: mlua::Value, lua: &Lua) -> mlua::Result<Self> {
        from_mlua(&value, lua).map(Self)
    }
}

impl<T: ToLua> mlua::IntoLua for Halua<T> {
    fn into_lua(self, lua: &Lua) -> mlua::Result<mlua::Value> {
        to_mlua(self.0, lua)
    }
}

macro_rules! handles {
    ($($ty:ty => $shape:expr;)*) => {$(
        impl FromLua for $ty {
            const USES_MLUA: bool = true;

            fn from_lua(value: Value<'_>) -> Result<Self> {
                read(value).map_err(|error| match ($shape, error.kind()) {
                    (Shape::Named(name), ErrorKind::Conversion) => value.mismatch(name),
                    _ => error,
                })
            }

            fn fit(value: Value<'_>) -> Fit {
                Fit::of(Self::from_lua(value)).min(Fit::Loose)
            }

            fn accepts() -> Shape {
                $shape
            }
        }

        impl ToLua for $ty {
            fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
                write(<$ty>::clone(self), slot)
            }

            fn gives() -> Shape {
                $shape
            }
        }
    )*};
}

handles! {
    mlua::Value => Shape::Any;
    mlua::Table => Shape::Named("table");
    mlua::Function => Shape::Named("function");
    mlua::Thread => Shape::Named("thread");
    mlua::LuaString => Shape::Named("string");
    mlua::AnyUserData => Shape::Named("userdata");
    mlua::LightUserData => Shape::Named("lightuserdata");
}

impl FromLua for mlua::MultiValue {
    const TAKES_REST: bool = true;
    const USES_MLUA: bool = true;

    fn from_lua(value: Value<'_>) -> Result<Self> {
        value.get().map(Self::from_vec)
    }

    fn from_list(first: Value<'_>) -> Result<Self> {
        Variadic::from_list(first).map(|values| Self::from_vec(values.0))
    }

    fn fit(_: Value<'_>) -> Fit {
        Fit::Loose
    }

    fn accepts() -> Shape {
        Shape::Rest(Shape::Any.into())
    }
}

impl ToLua for mlua::MultiValue {
    const IS_REST: bool = true;

    fn to_lua<'s>(&self, slot: Slot<'s>) -> Result<Filled<'s>> {
        write_list(slot, self.iter(), ToLua::to_lua)
    }

    fn spread<'l>(self, list: &mut Spread<'_, '_, 'l>) -> Result<()>
    where
        Self: 'l,
    {
        self.into_iter().try_for_each(|value| list.push(value))
    }

    fn gives() -> Shape {
        Shape::anything()
    }
}

pub struct LuaHolder(Lua);

impl Borrowed for &Lua {
    type Holder<'f> = LuaHolder;
    const TAKES: Takes = Takes::Nothing;
    const USES_MLUA: bool = true;

    fn hold(value: Value<'_>) -> Result<LuaHolder> {
        value.stack().shared().lua().map(LuaHolder)
    }

    fn fit(_: Value<'_>) -> Fit {
        Fit::Exact
    }

    fn accepts() -> Shape {
        Shape::Any
    }
}

impl Lends for LuaHolder {
    type Item<'h> = &'h Lua;
}

impl Holder for LuaHolder {
    fn get(&mut self) -> Result<&Lua> {
        Ok(&self.0)
    }
}

#[cfg(feature = "serde")]
wrappers! {
    /// A type with serde's traits, in a halua signature. Its parts convert as halua's own types do,
    /// so `None` and `()` are `nil`. An enum is its variant's name, or `{Variant = fields}`.
    Serde;
}
