//! Making an object out of a table that describes it.

use std::mem::MaybeUninit;

use super::members::{Found, Members};
use super::structs::LuaEntity;
use super::ty::{FieldKind, Node, Property, Type};
use crate::convert::read_table;
use crate::error::{Error, Result, words};
use crate::stack::{Pinned, Value};

#[inline]
pub(super) fn from_table<T: LuaEntity>(value: Value<'_>) -> Result<T> {
    if let Some(default) = T::DEFAULT {
        let mut object = default();
        // SAFETY: the place holds a `T`, which nothing else can reach.
        return unsafe { build(value, T::ty(), (&raw mut object).cast(), true) }.map(|()| object);
    }
    let mut object = MaybeUninit::<T>::zeroed();
    // SAFETY: there is room for a `T`, all of whose fields a success has initialised.
    unsafe {
        build(value, T::ty(), object.as_mut_ptr().cast(), false).map(|()| object.assume_init())
    }
}

/// Whether scripts may set every field of `ty`, and so may make one out of a table.
fn is_open(ty: &Type) -> bool {
    ty.as_struct().is_some_and(|form| form.is_whole)
        && ty.fields().iter().all(|field| match field.kind {
            FieldKind::Property(access) => !field.read_only && access().init.is_some(),
            FieldKind::Flattened(inner) => is_open(inner()),
        })
}

/// Initialises the struct of type `ty` at `place` from a table, wholly or not at all. If one
/// `is_filled` there already, it sets the fields that the table has.
#[inline(never)]
unsafe fn build(
    value: Value<'_>,
    ty: &'static Type,
    place: *mut u8,
    is_filled: bool,
) -> Result<()> {
    /// Drops the fields that were written, unless it is forgotten.
    struct Undo<'a>(*mut u8, &'a [(Pinned, Property)]);
    impl Drop for Undo<'_> {
        fn drop(&mut self) {
            for (_, field) in self.1 {
                // SAFETY: these fields are initialised, and nothing else will see them.
                field.access.drop.inspect(|drop| unsafe { drop(self.0.add(field.offset)) });
            }
        }
    }
    if value.table().is_none() || Node::of(value).is_some() {
        return Err(value.mismatch(ty.name));
    }
    if !is_filled && !is_open(ty) {
        return Err(value.mismatch(ty.name).with_hint(
            "a table cannot describe one, as it has hidden or read-only fields and no #[lua(default)]",
        ));
    }
    let stack = value.stack();
    let members = Members::of(stack, ty)?;
    read_table(value, ty.name, |table| {
        table.for_each(|key, _| match members.find(key) {
            Some(Found::Property(field)) if field.is_field() && field.read_only => {
                Err(Error::access("it is read-only").under(key.as_step()))
            }
            Some(Found::Property(field)) if field.is_field() => Ok(()),
            _ => Err(unknown_field(members, key)),
        })?;
        let mut undo = Undo(place, &[]);
        for (n, (key, field)) in members.properties.iter().enumerate() {
            let Some(init) = field.access.init.filter(|_| !field.read_only) else { continue };
            let _scope = stack.scope();
            let key = key.push(stack)?;
            let given = table.value().lookup(key)?;
            if is_filled && given.is_nil() {
                continue;
            }
            // SAFETY: the caller gives room for the struct, which has this field at this offset.
            let written = unsafe { init(place.add(field.offset), given, is_filled) };
            written.map_err(|error| error.under(key.as_step()))?;
            if !is_filled {
                undo.1 = &members.properties[..=n];
            }
        }
        std::mem::forget(undo);
        Ok(())
    })
}

#[cold]
fn unknown_field(members: &Members, key: Value<'_>) -> Error {
    let fields = members.properties.iter().filter(|(_, property)| property.is_field());
    let names: Vec<_> = fields.map(|(_, field)| field.name).collect();
    let choices = words::choices(key.bytes().unwrap_or_default(), &names);
    Error::conversion(format_args!("unknown key {} in {}; {choices}", key.shown(), members.ty.name))
}
