//! How a parameter is passed, or why it cannot be.

use std::marker::PhantomData;

use super::Probe;
use crate::convert::{
    Borrowed, ByCopy, ByRef, ByValue, Copied, Fit, Frame, FromLua, Held, Holder, InContext, Lends,
    Param, Shape,
};
use crate::describe::Parameter;
use crate::error::Result;
use crate::object::{Consumed, LuaEntity};
use crate::stack::Value;

/// A parameter that is read as a `P`, in the manner `How`.
pub struct Passing<P, How>(PhantomData<P>, How);

impl<P, How> Passing<P, How> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn new(how: How) -> Self {
        Self(PhantomData, how)
    }

    /// The same parameter, when it has a default.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn optional(self) -> Passing<Option<P>, How> {
        Passing::new(self.1)
    }
}

impl<P: Param<How>, How> Passing<P, How> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn hold<'f>(self, frame: &mut Frame<'f>) -> Result<Held<'f, P::Holder<'f>>> {
        frame.param::<P, How>(self.1)
    }

    pub fn describe(self, name: &'static str) -> Parameter {
        Parameter::of::<P, How>(self.1, name)
    }
}

/// Takes the place of a parameter that the compiler has refused, so that it has no more to report.
pub struct Refused<P>(PhantomData<P>);

type Refusal<P> = Passing<Refused<P>, ByRef>;

impl<P> Borrowed for Refused<P> {
    type Holder<'f> = Self;

    fn hold(value: Value<'_>) -> Result<Self> {
        Err(value.mismatch("nothing"))
    }

    fn fit(_: Value<'_>) -> Fit {
        Fit::No
    }

    fn accepts() -> Shape {
        Shape::Any
    }
}

impl<P> Lends for Refused<P> {
    type Item<'h> = P;
}

impl<P> Holder for Refused<P> {
    fn get(&mut self) -> Result<P> {
        unreachable!("a refused parameter is never held")
    }
}

// An argument. `P` is `T` again, so that an error points at the parameter's type. The last three
// rungs are reached only by types that fail their methods' bounds.
rung!(BorrowedParam for &&&&Probe<T> where [T: Borrowed] {
    fn passed<P>(&self) -> Passing<T, ByRef> { Passing::new(ByRef) }
});
rung!(CopiedParam for &&&Probe<T> where [T: Copied] {
    fn passed<P>(&self) -> Passing<T, ByCopy> { Passing::new(ByCopy) }
});
rung!(OwnedParam for &&Probe<T> where [T: FromLua] {
    fn passed<P>(&self) -> Passing<T, ByValue> { Passing::new(ByValue) }
});
rung!(ObjectParam for &Probe<T> where [T: LuaEntity] {
    fn passed<P: Cloned>(&self) -> Refusal<T> { Passing::new(ByRef) }
});
rung!(WrittenParam for &Probe<&mut T> where [T: FromLua] {
    fn passed<P: Writable>(&self) -> Refusal<P> { Passing::new(ByRef) }
});
rung!(AnyParam for Probe<T> where [] {
    fn passed<P: Argument>(&self) -> Refusal<T> { Passing::new(ByRef) }
});

// `self`. The block as a whole reports a type that is not an object.
rung!(ObjectSelf for &Probe<T> where [T: LuaEntity] {
    fn shared<'a>(&self) -> Passing<&'a T, ByRef> { Passing::new(ByRef) }
    fn exclusive<'a>(&self) -> Passing<&'a mut T, ByRef> { Passing::new(ByRef) }
    fn consumed(&self) -> Passing<Consumed<T>, ByRef> { Passing::new(ByRef) }
});
rung!(AnySelf for Probe<T> where [] {
    fn shared<'a>(&self) -> Refusal<&'a T> { Passing::new(ByRef) }
    fn exclusive<'a>(&self) -> Refusal<&'a mut T> { Passing::new(ByRef) }
    fn consumed(&self) -> Refusal<T> { Passing::new(ByRef) }
});

// A `#[lua(context)]` parameter.
rung!(LentContext for &Probe<T> where [T: ContextRef] {
    fn context<P>(&self) -> Passing<InContext<T>, ByRef> { Passing::new(ByRef) }
});
rung!(AnyContext for Probe<T> where [] {
    fn context<P: ContextRef>(&self) -> Refusal<T> { Passing::new(ByRef) }
});

#[diagnostic::on_unimplemented(
    message = "Lua cannot pass `{Self}` as an argument",
    label = "no conversion from a Lua value",
    note = "for a type of your own, derive `LuaData` (a plain table) or `LuaEntity` (an object, \
            which needs `Clone` to be taken by value), or implement `halua::FromLua`",
    note = "for another crate's type, use `#[lua(with = module)]`, `Serde<T>` or `Mlua<T>`",
    note = "for the host's own state, mark a reference `#[lua(context)]`",
    note = "of mlua's types, `Variadic<T>` becomes `halua::Variadic<T>` and `UserDataRef<T>` becomes \
            `&T`; any value at all is an `mlua::Value`"
)]
pub trait Argument {}

#[diagnostic::do_not_recommend]
impl<T: FromLua> Argument for T {}

#[diagnostic::on_unimplemented(
    message = "Lua cannot pass `{Self}` by value, because it is not `Clone`",
    label = "the script keeps its object, so Rust would need a copy",
    note = "take `&{Self}` or `&mut {Self}`, or derive `Clone`"
)]
pub trait Cloned {}

#[diagnostic::do_not_recommend]
impl<T: Clone> Cloned for T {}

/// Nothing has this: a `&mut` that can be passed stops at the first rung.
#[diagnostic::on_unimplemented(
    message = "Lua cannot pass `{Self}`, because the script would not see the changes",
    label = "this arrives as a copy",
    note = "take it by value and return it, or put it in a `LuaEntity` type and take that as `&mut`",
    note = "for the host's own state, mark the parameter `#[lua(context)]`"
)]
pub trait Writable {}

#[diagnostic::on_unimplemented(
    message = "a context cannot be taken as `{Self}`",
    label = "a context is lent, not given",
    note = "take `&T` or `&mut T`, where `T` is the type given to `set_context` or `with_context`"
)]
pub trait ContextRef {}

#[diagnostic::do_not_recommend]
impl<T: 'static> ContextRef for &T {}

#[diagnostic::do_not_recommend]
impl<T: 'static> ContextRef for &mut T {}
