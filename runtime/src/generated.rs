//! What generated code calls. None of it is public API, and none of it lets safe code break memory
//! safety.
//!
//! The macros judge types by their traits, never by their spelling. Where one of several traits may
//! apply, they ask a [`Probe`]: method lookup tries `&&Probe` before `&Probe` before `Probe`, and an
//! inherent constant before a trait's, and passes over any whose bounds do not hold.

use std::convert::Infallible;
use std::error::Error as StdError;
use std::fmt::Display;
use std::marker::PhantomData;

use crate::convert::{Borrowed, Copied, Filled, FromLua, Held, Slot, ToLua};
pub use crate::convert::{
    ByCopy, ByRef, ByValue, Codec, Data, Fields, Fit, Frame, InContext, Loans, Results, Role,
    Shape, Site, as_list, body, codec, entry, raw_entry, read_discriminant, read_variant,
    unknown_variant, untagged,
};
pub use crate::describe::{Function, Item, Namespace, Parameter};
use crate::error::{Error, Result};
use crate::object::{Consumed, Lens, List, ListOf, LuaEntity, Map, MapOf, SequenceField};
pub use crate::object::{
    Field, FieldOf, Identity, Live, Member, ObjectLens, Plain, Struct, StructLens, Type,
    copy_object, fit_object, has_field, items_of, lend_object, push_object, read_object,
};

/// Stands for a type, to ask about its traits.
pub struct Probe<T: ?Sized>(PhantomData<T>);

impl<T: ?Sized> Probe<T> {
    pub const NEW: Self = Self(PhantomData);

    #[inline(always)]
    pub fn of(_: &T) -> Self {
        Self(PhantomData)
    }
}

/// Every trait that a probe's answer may come from.
pub mod probes {
    pub use super::{
        AnyError as _, AnyField as _, AnyParam as _, AnyResult as _, BorrowedParam as _,
        CollectionField as _, CopiedParam as _, IteratorResult as _, Lacks as _, LiveField as _,
        NoMembers as _, PlainReturn as _, StandardError as _, ValueResult as _,
    };
}

/// Declares one rung of a probe: a trait with these methods, and its impl for a receiver.
macro_rules! rung {
    ($Trait:ident for $receiver:ty where [$($bounds:tt)*] { $($method:item)* }) => {
        pub trait $Trait<T> {
            $(#[inline(always)] $method)*
        }
        impl<T> $Trait<T> for $receiver where $($bounds)* {}
    };
}

// How a parameter is passed.
rung!(BorrowedParam for &&Probe<T> where [T: Borrowed] { fn passed(&self) -> ByRef { ByRef } });
rung!(CopiedParam for &Probe<T> where [T: Copied] { fn passed(&self) -> ByCopy { ByCopy } });
rung!(AnyParam for Probe<T> where [] { fn passed(&self) -> ByValue { ByValue } });

// What a result is. The last rung is there to report a type that is neither.
rung!(ValueResult for &&Probe<T> where [T: ToLua] { fn returned(&self) -> AsValue { AsValue } });
rung!(IteratorResult for &Probe<T> where [T: Iterator] {
    fn returned(&self) -> AsIterator { AsIterator }
});
rung!(AnyResult for Probe<T> where [] { fn returned(&self) -> AsValue { AsValue } });

// How an `Err` is kept: whole if it can be, and else as its text.
rung!(StandardError for &Probe<T> where [T: Into<Box<dyn StdError + Send + Sync>>] {
    fn error<E: Into<Box<dyn StdError + Send + Sync>>>(&self, error: E) -> Error {
        Error::external(error)
    }
});
rung!(AnyError for Probe<T> where [] {
    fn error<E: Message>(&self, error: E) -> Error { Error::new(error) }
});

// How a field is shown. `F` is `T` again, so that an error points at the field's type.
rung!(LiveField for &&Probe<T> where [T: Live] {
    fn field<F: Live>(&self) -> FieldOf<F> { FieldOf::through::<F::Lens>() }
    fn read_only<F: Live>(&self) -> FieldOf<F> { FieldOf::reading::<F::Lens>() }
    fn field_or<F: Live>(&self, _: FieldOf<F>) -> FieldOf<F> { self.field() }
});
rung!(CollectionField for &Probe<T> where [T: OfPlain] {
    fn field<F: OfPlain>(&self) -> FieldOf<F> { FieldOf::through::<F::Lens>() }
    fn read_only<F: OfPlain>(&self) -> FieldOf<F> { FieldOf::reading::<F::Lens>() }
    fn field_or<F: OfPlain>(&self, _: FieldOf<F>) -> FieldOf<F> { self.field() }
});
rung!(AnyField for Probe<T> where [] {
    fn field<F: Data>(&self) -> FieldOf<F> { FieldOf::coded(codec::<F>) }
    fn read_only<F: ToLua + 'static>(&self) -> FieldOf<F> { FieldOf::shown() }
    fn field_or<F>(&self, plain: FieldOf<F>) -> FieldOf<F> { plain }
});

/// A collection of a type whose conversions the user wrote. It is live; its elements are values.
pub trait OfPlain: Sized + 'static {
    type Lens: Lens<Value = Self>;
}

macro_rules! of_plain {
    ($([$($generics:tt)*] $ty:ty => $Of:ident, $Trait:ident;)*) => {$(
        impl<T: FromLua + ToLua, $($generics)*> OfPlain for $ty
        where
            Self: $Trait<Item = T>,
        {
            type Lens = $Of<Self, Plain<T>>;
        }
    )*};
}

of_plain! {
    [] Vec<T> => ListOf, List;
    [] std::collections::VecDeque<T> => ListOf, List;
    [const N: usize] [T; N] => ListOf, List;
    [K, S] std::collections::HashMap<K, T, S> => MapOf, Map;
    [K] std::collections::BTreeMap<K, T> => MapOf, Map;
}

#[diagnostic::on_unimplemented(
    message = "Lua cannot show a `{Self}` as an error",
    label = "this error has no message",
    note = "implement `Display` for it"
)]
pub trait Message: Display {}

#[diagnostic::do_not_recommend]
impl<T: Display> Message for T {}

pub struct AsValue;

impl AsValue {
    #[inline(always)]
    pub fn owned<'f, T: ToLua>(self, frame: &Frame<'f>, value: T) -> Result<Results<'f>> {
        frame.finish(value)
    }

    #[inline(always)]
    pub fn borrowing<'f, T: ToLua>(self, frame: &Frame<'f>, value: T) -> Result<Results<'f>> {
        frame.finish(value)
    }
}

pub struct AsIterator;

impl AsIterator {
    pub fn owned<'f, T: ToLua>(
        self,
        frame: &Frame<'f>,
        items: impl Iterator<Item = T> + 'static,
    ) -> Result<Results<'f>> {
        frame.iterate(items)
    }

    pub fn borrowing<'f, T: ToLua>(
        self,
        frame: &Frame<'f>,
        items: impl Iterator<Item = T>,
    ) -> Result<Results<'f>> {
        frame.collect(items)
    }
}

/// What a function returned. `settle` makes a `Result` of it, if it is not one.
pub struct Returned<T>(pub T);

impl<T, E> Returned<Result<T, E>> {
    #[inline(always)]
    pub fn settle(self) -> Result<T, E> {
        self.0
    }
}

pub trait PlainReturn<T> {
    fn settle(self) -> Result<T, Infallible>;
}

impl<T> PlainReturn<T> for Returned<T> {
    #[inline(always)]
    fn settle(self) -> Result<T, Infallible> {
        Ok(self.0)
    }
}

#[diagnostic::on_unimplemented(
    message = "`errors = \"return\"` needs a function that returns a `Result`",
    label = "this cannot fail"
)]
pub trait Fallible {}

#[diagnostic::do_not_recommend]
impl<T, E> Fallible for Result<T, E> {}

#[inline(always)]
pub fn fallible<R: Fallible>(result: R) -> R {
    result
}

/// A setter's result, which has nowhere to go.
#[diagnostic::on_unimplemented(
    message = "a setter cannot return a `{Self}`",
    label = "Lua's assignment has no result",
    note = "return nothing, or a `Result<(), E>`"
)]
pub trait Nothing {}

#[diagnostic::do_not_recommend]
impl Nothing for () {}

#[inline(always)]
pub fn assigned<'f>(frame: &Frame<'f>, _: impl Nothing) -> Result<Results<'f>> {
    frame.finish(())
}

/// Declares the functions that read `self`. Their one bound gives one error for a whole block.
macro_rules! receivers {
    ($($name:ident: $ty:ty;)*) => {$(
        #[inline(always)]
        pub fn $name<'f, T: LuaEntity>(
            frame: &mut Frame<'f>,
        ) -> Result<Held<'f, <$ty as Borrowed>::Holder<'f>>> {
            frame.param::<$ty, _>(ByRef)
        }
    )*};
}

receivers! {
    shared_self: &'static T;
    exclusive_self: &'static mut T;
    owned_self: Consumed<T>;
}

pub fn self_parameter<T: LuaEntity>() -> Parameter {
    Parameter::of::<&T, _>(ByRef, "self")
}

#[inline(always)]
pub fn constant<T: ToLua>(value: T, slot: Slot<'_>) -> Result<Filled<'_>> {
    slot.put(value)
}

pub fn sequence<F: SequenceField>() -> FieldOf<F> {
    F::field()
}

/// A type that `#[lua(context)]` can give.
#[diagnostic::on_unimplemented(
    message = "a context cannot be a `{Self}`",
    label = "a context is lent, not given",
    note = "take it as `&T` or `&mut T`"
)]
pub trait ContextRef {
    type Param;
}

#[diagnostic::do_not_recommend]
impl<T: 'static> ContextRef for &T {
    type Param = InContext<&'static T>;
}

#[diagnostic::do_not_recommend]
impl<T: 'static> ContextRef for &mut T {
    type Param = InContext<&'static mut T>;
}

/// The members of a type that has no `#[lua_methods]` block. A block shadows this constant, whose
/// name is the headline of the compiler's error when there are two.
pub trait NoMembers {
    const ONE_LUA_METHODS_BLOCK_PER_TYPE: &'static [Member] = &[];
}

impl<T> NoMembers for T {}

/// The constants of a probe whose type lacks the trait in question.
pub trait Lacks<T> {
    const FIELDS: &'static [Field] = &[];
    const IS_COPY: bool = false;
    const CLONE: Option<fn(&T) -> T> = None;
    const EQUAL: Option<fn(&T, &T) -> bool> = None;
    const DISPLAY: Option<fn(&T) -> String> = None;
}

impl<T> Lacks<T> for Probe<T> {}

impl<T: Struct> Probe<T> {
    pub const FIELDS: &'static [Field] = T::FIELDS;
}

impl<T: Copy> Probe<T> {
    pub const IS_COPY: bool = true;
}

impl<T: Clone> Probe<T> {
    pub const CLONE: Option<fn(&T) -> T> = Some(T::clone);
}

impl<T: PartialEq> Probe<T> {
    pub const EQUAL: Option<fn(&T, &T) -> bool> = Some(T::eq);
}

impl<T: Display> Probe<T> {
    pub const DISPLAY: Option<fn(&T) -> String> = Some(T::to_string);
}

/// Why an object cannot be taken by value.
#[diagnostic::on_unimplemented(
    message = "Lua cannot give a `{Self}` by value, because it is not `Clone`",
    label = "the script keeps its object, so Rust would need a copy",
    note = "take `&{Self}` or `&mut {Self}`, or derive `Clone`"
)]
pub trait Cloned {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Cloned for T {}

/// The items of an impl of [`Struct`] that follow from the type's other traits.
#[doc(hidden)]
#[macro_export]
macro_rules! __struct_traits {
    ($ty:ty) => {
        const IS_COPY: ::core::primitive::bool = <$crate::__private::Probe<$ty>>::IS_COPY;
        const CLONE: ::core::option::Option<fn(&Self) -> Self> =
            <$crate::__private::Probe<$ty>>::CLONE;
        const EQUAL: ::core::option::Option<fn(&Self, &Self) -> ::core::primitive::bool> =
            <$crate::__private::Probe<$ty>>::EQUAL;
        const DISPLAY: ::core::option::Option<fn(&Self) -> ::std::string::String> =
            <$crate::__private::Probe<$ty>>::DISPLAY;

        #[inline(always)]
        fn ty() -> &'static $crate::__private::Type {
            static __HALUA_TYPE: $crate::__private::Type = $crate::__private::Type::of::<$ty>();
            &__HALUA_TYPE
        }
    };
}

/// The conversions of an object type, which coherence keeps from being blanket impls.
#[doc(hidden)]
#[macro_export]
macro_rules! __object_conversions {
    ($ty:ty) => {
        impl $crate::LuaEntity for $ty {}

        impl $crate::Bind for $ty {
            fn items(__items: &mut ::std::vec::Vec<$crate::__private::Item>) {
                $crate::__private::items_of::<Self>(__items);
            }
        }

        impl $crate::__private::Live for $ty {
            type Lens = $crate::__private::ObjectLens<Self>;
        }

        // The binder defers the bound, so that a type that is not `Clone` simply lacks this impl.
        impl $crate::FromLua for $ty
        where
            for<'__deferred> $ty: $crate::__private::Cloned,
        {
            #[inline]
            fn from_lua(__value: $crate::Value<'_>) -> $crate::Result<Self> {
                $crate::__private::read_object(__value)
            }

            fn fit(__value: $crate::Value<'_>) -> $crate::__private::Fit {
                $crate::__private::fit_object::<Self>(__value)
            }

            fn accepts() -> $crate::__private::Shape {
                $crate::__private::Shape::Named(<Self as $crate::__private::Struct>::NAME)
            }
        }

        impl $crate::ToLua for $ty {
            fn to_lua<'s>(&self, __slot: $crate::Slot<'s>) -> $crate::Result<$crate::Filled<'s>> {
                $crate::__private::copy_object(self, __slot)
            }

            #[inline(always)]
            fn move_to_lua(self, __slot: $crate::Slot<'_>) -> $crate::Result<$crate::Filled<'_>> {
                $crate::__private::push_object(self, __slot)
            }

            #[inline]
            fn lend<'s, 'l>(
                &'l self,
                __slot: $crate::Slot<'s>,
                __loans: &mut $crate::__private::Loans<'l>,
            ) -> $crate::Result<$crate::Filled<'s>> {
                $crate::__private::lend_object(self, __slot, __loans)
            }
        }
    };
}
