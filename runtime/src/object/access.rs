//! Describing a struct's fields. Generated code picks each field's lens through these.

use std::marker::PhantomData;

use super::cell::Lock;
use super::lens::{Coded, Lens, weigher_through};
use super::list::ListOf;
use super::spot::Spot;
use super::structs::LuaEntity;
use super::ty::{Access, Field, FieldKind, Node, Property, Shortcut, dropper, weigher};
use crate::convert::{Codec, Stateless, ToLua, codec};
use crate::describe::Note;
use crate::error::Result;
use crate::stack::{Stack, Value};

/// How a field of type `T` is read and written.
pub struct FieldOf<T>(Access, PhantomData<fn(T) -> T>);

/// The spot of a field. The view of an `Option` is filed under an address, so that it is never
/// found by name, as a view in an entity's cache is, without a check that it is still there.
#[inline(always)]
fn spot<'a>(
    stack: Stack<'a>,
    owner: Node<'a>,
    property: &Property,
    optional: bool,
) -> Result<Spot<'a>> {
    let label = if optional {
        stack.push_address(property)?;
        stack.last()
    } else {
        stack.at(2)
    };
    let lock = property.read_only.then_some(Lock::Field);
    Ok(Spot { owner, label, offset: property.offset, element: None, lock })
}

#[inline(always)]
fn spot_for<'a, L: Lens>(
    stack: Stack<'a>,
    owner: Node<'a>,
    property: &Property,
) -> Result<Spot<'a>> {
    spot(stack, owner, property, L::VIEW.is_some_and(|view| view.optional))
}

unsafe fn get<'a, L: Lens>(stack: Stack<'a>, owner: Node<'a>, property: &Property) -> Result<()> {
    // SAFETY: the property is a field of the owner that has the lens's type.
    unsafe { spot_for::<L>(stack, owner, property)?.read::<L>(|| Ok(None)) }
}

unsafe fn set<'a, L: Lens>(stack: Stack<'a>, owner: Node<'a>, property: &Property) -> Result<()> {
    let spot = spot_for::<L>(stack, owner, property)?;
    // SAFETY: as in `get`. The store runs while the owner is borrowed exclusively.
    unsafe {
        spot.assign::<L>(stack.at(3), 0, |data, new| {
            Ok(Some(spot.locate(data, true).cast::<L::Value>().replace(new)))
        })
    }
}

unsafe fn init<L: Lens>(place: *mut u8, value: Value<'_>, is_filled: bool) -> Result<()> {
    let (place, value) = (place.cast::<L::Value>(), L::read(value)?);
    // SAFETY: the caller gives room for the lens's value, and says whether one is there.
    unsafe { if is_filled { *place = value } else { place.write(value) } };
    Ok(())
}

impl<T: 'static> FieldOf<T> {
    pub fn through<L: Lens<Value = T>>() -> Self {
        let access =
            Access { set: Some(set::<L>), init: Some(init::<L>), ..Self::reading::<L>().0 };
        Self(access, PhantomData)
    }

    pub fn reading<L: Lens<Value = T>>() -> Self {
        let view = L::VIEW.map(|view| view.ty);
        Self(
            Access {
                get: get::<L>,
                set: None,
                init: None,
                drop: dropper::<T>(),
                weigh: weigher_through::<L>(),
                view,
                shortcut: Shortcut::of::<L>(),
            },
            PhantomData,
        )
    }

    /// A field that converts through the codec that `_codec`, which captures nothing, returns.
    pub fn coded<C: Fn() -> Codec<T> + Stateless>(_codec: C) -> Self {
        Self::through::<Coded<T, C>>()
    }

    /// A `readonly` field whose type only goes to Lua.
    pub fn shown() -> Self
    where
        T: ToLua,
    {
        unsafe fn get<'a, T: ToLua>(
            stack: Stack<'a>,
            owner: Node<'a>,
            property: &Property,
        ) -> Result<()> {
            // SAFETY: the property is a field of the owner that has the type `T`.
            unsafe { spot(stack, owner, property, false)?.copy(T::to_lua) }
        }
        let access = Access {
            get: get::<T>,
            set: None,
            init: None,
            drop: dropper::<T>(),
            weigh: weigher::<T>(),
            view: None,
            shortcut: Shortcut::None,
        };
        Self(access, PhantomData)
    }

    pub fn erase(self) -> Access {
        self.0
    }
}

/// The type of a `#[lua(sequence)]` field.
#[diagnostic::on_unimplemented(
    message = "`sequence` applies to `Vec<u8>`, not to `{Self}`",
    label = "this crosses as it is",
    note = "`Vec<u8>` crosses as a string, and `sequence` makes it a list of numbers"
)]
pub trait SequenceField: Sized {
    fn field() -> FieldOf<Self>;
}

#[diagnostic::do_not_recommend]
impl SequenceField for Vec<u8> {
    fn field() -> FieldOf<Self> {
        fn numbers<C: Fn() -> Codec<u8> + Stateless>(_: C) -> FieldOf<Vec<u8>> {
            FieldOf::through::<ListOf<Vec<u8>, Coded<u8, C>, true>>()
        }
        numbers(codec::<u8>)
    }
}

impl Field {
    /// # Safety
    ///
    /// The struct that lists this has an aligned field at `offset`, of the type that `access` erases.
    pub const unsafe fn new(
        name: &'static str,
        offset: usize,
        read_only: bool,
        access: fn() -> Access,
        note: Note,
    ) -> Self {
        Self { name, offset, read_only, kind: FieldKind::Property(access), note }
    }

    /// # Safety
    ///
    /// The struct that lists this has an aligned `T` at `offset`.
    pub const unsafe fn flattened<T: LuaEntity>(offset: usize) -> Self {
        let note = Note { doc: "", shape: T::gives };
        Self { name: "", offset, read_only: false, kind: FieldKind::Flattened(T::ty), note }
    }
}
