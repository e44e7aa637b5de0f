//! A look at the arguments of `__index` or `__newindex` that cannot fail and runs no code.

use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::{Marked, Pinned, Scalar, Shared, Via, api, prim};

/// The new frame of a metamethod: a receiver, a key, and perhaps a value.
///
/// Each method may be called once. Together they stay within the room that every new frame has.
#[derive(Clone, Copy)]
pub(crate) struct Glance<'a> {
    pub(super) state: *mut lua_State,
    arguments: prim::Arguments,
    frame: PhantomData<&'a ()>,
}

impl<'a> Glance<'a> {
    /// Whether finding the receiver costs more than asking first whether that is of any use.
    pub(crate) const IS_COSTLY: bool = !prim::IS_DIRECT;

    /// Runs `body` on a frame of `args` arguments. If that declines, more may be left above them.
    ///
    /// # Safety
    ///
    /// Lua has just called the running [`Entry`](super::Entry) on `state`.
    #[inline(always)]
    pub(super) unsafe fn take(
        state: *mut lua_State,
        args: c_int,
        body: impl FnOnce(Glance<'_>) -> Option<c_int>,
    ) -> Option<c_int> {
        // SAFETY: by the caller's promise.
        let arguments = unsafe { prim::arguments(state, args) }?;
        body(Glance { state, arguments, frame: PhantomData })
    }

    /// See [`Stack::data`](super::Stack::data).
    ///
    /// # Safety
    ///
    /// As for that.
    #[inline(always)]
    pub(crate) unsafe fn data<T>(self) -> &'a T {
        // SAFETY: by the caller's promise.
        unsafe { &*prim::upvalue(self.arguments, 2).cast::<T>() }
    }

    /// The function's hints, where they take no call to read.
    ///
    /// # Safety
    ///
    /// The function was pushed with hints.
    #[inline(always)]
    pub(crate) unsafe fn hints(self) -> Option<[*const u8; 2]> {
        // SAFETY: by the caller's promise.
        prim::IS_DIRECT.then(|| unsafe {
            [
                prim::upvalue(self.arguments, 3).cast_const().cast(),
                prim::upvalue(self.arguments, 4).cast_const().cast(),
            ]
        })
    }

    /// The key's [`interned`](super::Value::interned) address.
    #[inline(always)]
    pub(crate) fn name(self) -> Option<usize> {
        // SAFETY: the state is valid.
        unsafe { prim::interned(self.arguments, 2) }
    }

    /// The key, if it is an integer.
    #[inline(always)]
    pub(crate) fn position(self) -> Option<i64> {
        // SAFETY: the state is valid.
        unsafe { prim::integer(self.arguments, 2) }
    }

    /// The memory of the marked userdata that the receiver is or holds. With a `metatable`, it must
    /// match that.
    #[inline(always)]
    pub(crate) fn receiver(self, via: Via, metatable: Option<Marked>) -> Option<NonNull<u8>> {
        // SAFETY: the frame is new, so it has room.
        unsafe {
            prim::glance(self.arguments, 1, via, metatable.map(|own| own.0).or_else(|| self.tag()))
        }
    }

    /// See [`Shared::tag`].
    #[inline(always)]
    fn tag(self) -> Option<usize> {
        // SAFETY: the running function is an `Entry`.
        let shared = || unsafe { &*prim::upvalue(self.arguments, 1).cast::<Shared>() };
        if Marked::IS_EXACT { None } else { shared().tag() }
    }

    /// Whether the receiver's [handle](super::Value::handle) is the userdata with this `memory`.
    /// Through the C API, that takes half the calls of finding it.
    #[inline(always)]
    pub(crate) fn has_handle(self, memory: NonNull<u8>) -> bool {
        // SAFETY: the frame is new, so it has room, and a metatable is a table.
        unsafe {
            ffi::lua_getmetatable(self.state, 1) != 0 && {
                api::push_element(self.state, -1, 1);
                ffi::lua_touserdata(self.state, -1) == memory.as_ptr().cast()
            }
        }
    }

    /// The value, if it is a number or a boolean.
    #[inline(always)]
    pub(crate) fn scalar(self) -> Option<Scalar> {
        // SAFETY: the state is valid.
        unsafe { prim::scalar(self.arguments, 3) }
    }

    /// The value, if it is any number.
    #[inline(always)]
    pub(crate) fn number(self) -> Option<f64> {
        // SAFETY: the state is valid.
        unsafe { prim::number(self.arguments, 3) }
    }

    /// The value's memory, if it is a marked userdata.
    #[inline(always)]
    pub(crate) fn marked(self) -> Option<NonNull<u8>> {
        // SAFETY: the frame is new, so it has room.
        unsafe { prim::glance(self.arguments, 3, Via::Itself, self.tag()) }
    }

    /// Makes `scalar` the one result.
    #[inline(always)]
    pub(crate) fn answer(self, scalar: Scalar) -> Option<c_int> {
        // SAFETY: the frame is new, so it has room.
        unsafe { prim::answer(self.arguments, scalar) }.then_some(1)
    }

    /// Makes `value` the one result.
    #[inline(always)]
    pub(crate) fn answer_pinned(self, value: &Pinned) -> Option<c_int> {
        // SAFETY: the frame is new, so it has room, and the state's registry keeps the value.
        unsafe { prim::push_pinned(self.state, value.reference, value.pin) };
        Some(1)
    }

    /// Answers with the userdata that is filed under the key, in the table that is the receiver's
    /// `link`, or with a `part`, in that element of it.
    ///
    /// # Safety
    ///
    /// The receiver is a userdata of halua's that has this link. If that is a table, so is its `part`.
    #[inline(always)]
    pub(super) unsafe fn answer_filed(self, link: c_int, part: Option<usize>) -> Option<c_int> {
        let state = self.state;
        // SAFETY: the frame is new, so it has room, and only tables are read as such.
        unsafe {
            prim::glance_at_link(state, 1, link);
            let first = prim::top(state);
            if prim::type_of(state, first) == ffi::LUA_TTABLE {
                let table = first + c_int::from(part.is_some());
                part.inspect(|&part| prim::push_element(state, first, part as i64));
                prim::push_entry(state, table, 2);
                if prim::type_of(state, table + 1) == ffi::LUA_TUSERDATA {
                    return Some(1);
                }
            }
            prim::truncate(state, first - 1);
        }
        None
    }

    /// Answers with the userdata that the table at the receiver's `link` has under the key.
    ///
    /// # Safety
    ///
    /// The receiver is a userdata of halua's that has this link.
    #[inline(always)]
    pub(crate) unsafe fn answer_linked(self, link: c_int) -> Option<c_int> {
        // SAFETY: by the caller's promise.
        unsafe { self.answer_filed(link, None) }
    }

    /// Answers with `first`, and then what `second` answers with.
    ///
    /// # Safety
    ///
    /// `second` does nothing but call [`answer`](Self::answer), or decline.
    #[inline(always)]
    pub(crate) unsafe fn answer_two(
        self,
        first: Scalar,
        second: impl FnOnce() -> Option<c_int>,
    ) -> Option<c_int> {
        // SAFETY: the frame is new, so it has room.
        unsafe { prim::answer_two(self.arguments, first, second) }.then_some(2)
    }
}
