//! The stack and the running call.

use std::ffi::{c_int, c_void};

use mlua::ffi::{self, lua_State};

use super::tables::{push_element, push_element_for_type};
use crate::stack::version::{self, HAS_INTEGERS};

/// What `pin` remembers about a value so that `push_pinned` is quick: here, nothing.
#[derive(Clone, Copy)]
pub(in crate::stack) struct Pin;

/// A number or a boolean: a value that needs neither a stack slot nor the collector.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Integer(i64),
    Float(f64),
    Boolean(bool),
}

impl Scalar {
    #[inline(always)]
    pub(crate) fn number(self) -> Option<f64> {
        match self {
            Self::Float(float) => Some(float),
            Self::Integer(integer) => Some(integer as f64),
            Self::Boolean(_) => None,
        }
    }

    #[inline(always)]
    pub(crate) fn boolean(self) -> Option<bool> {
        match self {
            Self::Boolean(boolean) => Some(boolean),
            _ => None,
        }
    }

    /// A number of a Lua that has no integer subtype.
    #[inline(always)]
    pub(in crate::stack) fn of_any_number(float: f64) -> Self {
        whole(float).map_or(Self::Float(float), Self::Integer)
    }

    /// The integer, if this Lua can hold it exactly.
    #[inline(always)]
    pub(crate) fn exact(integer: i64) -> Option<Self> {
        let is_small = integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
        (HAS_INTEGERS || is_small || whole(integer as f64) == Some(integer))
            .then_some(Self::Integer(integer))
    }
}

/// The float as an integer, if it is one. Minus zero is not.
#[inline(always)]
pub(in crate::stack) fn whole(float: f64) -> Option<i64> {
    let integer = float as i64;
    ((integer as f64).to_bits() == float.to_bits() && integer != i64::MAX).then_some(integer)
}

#[inline]
pub(in crate::stack) unsafe fn top(state: *mut lua_State) -> c_int {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_gettop(state) }
}

/// Whether `index` is past the top of a frame that has `top` values.
#[inline]
pub(in crate::stack) unsafe fn is_missing(_: *mut lua_State, top: c_int, index: c_int) -> bool {
    index > top
}

#[inline]
pub(in crate::stack) unsafe fn truncate(state: *mut lua_State, len: c_int) {
    // SAFETY: halua marks no slot to be closed, so this runs no code.
    unsafe { ffi::lua_settop(state, len) }
}

#[inline]
pub(in crate::stack) unsafe fn pop(state: *mut lua_State, count: c_int) {
    // SAFETY: as in `truncate`.
    unsafe { ffi::lua_pop(state, count) }
}

/// Whether a frame that has `top` values surely has room for `count` more. This counts on only the
/// room that every frame has.
#[inline]
pub(in crate::stack) unsafe fn has_room(_: *mut lua_State, top: c_int, count: c_int) -> bool {
    count <= ffi::LUA_MINSTACK - version::SPARE - top
}

#[inline]
pub(in crate::stack) unsafe fn type_of(state: *mut lua_State, index: c_int) -> c_int {
    // SAFETY: Lua accepts an index past the top only within the frame's guaranteed slots.
    unsafe {
        if index > ffi::LUA_MINSTACK && index > top(state) {
            return ffi::LUA_TNONE;
        }
        ffi::lua_type(state, index)
    }
}

/// The value, if it is a number of the integer subtype.
#[inline]
pub(in crate::stack) unsafe fn integer(state: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: an index is read only where Lua accepts it; see `type_of`.
    unsafe {
        if !HAS_INTEGERS {
            let is_number = type_of(state, index) == ffi::LUA_TNUMBER;
            return is_number.then(|| whole(ffi::lua_tonumber(state, index))).flatten();
        }
        let accepted = index <= ffi::LUA_MINSTACK || index <= top(state);
        (accepted && ffi::lua_isinteger(state, index) != 0)
            .then(|| ffi::lua_tointeger(state, index) as _)
    }
}

#[inline]
pub(in crate::stack) unsafe fn scalar(state: *mut lua_State, index: c_int) -> Option<Scalar> {
    // SAFETY: each read follows a check of the slot's type.
    unsafe {
        match type_of(state, index) {
            ffi::LUA_TNUMBER if !HAS_INTEGERS => {
                Some(Scalar::of_any_number(ffi::lua_tonumber(state, index)))
            }
            ffi::LUA_TNUMBER => Some(match integer(state, index) {
                Some(integer) => Scalar::Integer(integer),
                None => Scalar::Float(ffi::lua_tonumber(state, index)),
            }),
            ffi::LUA_TBOOLEAN => Some(Scalar::Boolean(ffi::lua_toboolean(state, index) != 0)),
            _ => None,
        }
    }
}

/// The value, if it is any number.
#[inline]
pub(in crate::stack) unsafe fn number(state: *mut lua_State, index: c_int) -> Option<f64> {
    // SAFETY: the read follows a check of the slot's type.
    unsafe { (type_of(state, index) == ffi::LUA_TNUMBER).then(|| ffi::lua_tonumber(state, index)) }
}

/// For a string, an address that equal strings share if they are short enough to be interned.
/// Another value may give an address too, but never a string's.
#[inline]
pub(in crate::stack) unsafe fn interned(state: *mut lua_State, index: c_int) -> Option<usize> {
    // SAFETY: an index is read only where Lua accepts it; see `type_of`.
    unsafe {
        #[cfg(feature = "luau")]
        if index <= ffi::LUA_MINSTACK {
            let start = ffi::lua_tostringatom(state, index, std::ptr::null_mut());
            return Some(start.addr()).filter(|&address| address != 0);
        }
        if version::STRINGS_HAVE_ADDRESSES && index <= ffi::LUA_MINSTACK {
            return Some(ffi::lua_topointer(state, index).addr()).filter(|&address| address != 0);
        }
        (type_of(state, index) == ffi::LUA_TSTRING).then(|| match version::STRINGS_HAVE_ADDRESSES {
            true => ffi::lua_topointer(state, index).addr(),
            false => ffi::lua_tolstring(state, index, std::ptr::null_mut()).addr(),
        })
    }
}

/// The bytes of a string, valid for as long as the string is reachable.
#[inline]
pub(in crate::stack) unsafe fn bytes<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    // SAFETY: the slot holds a string, so nothing is converted or allocated.
    unsafe {
        (type_of(state, index) == ffi::LUA_TSTRING).then(|| {
            let mut len = 0;
            let start = ffi::lua_tolstring(state, index, &mut len);
            std::slice::from_raw_parts(start.cast(), len)
        })
    }
}

/// The address in the running C closure's upvalue number `n`, which must be a light userdata.
#[inline]
pub(in crate::stack) unsafe fn upvalue(state: *mut lua_State, n: c_int) -> *mut c_void {
    // SAFETY: by the module's contract.
    unsafe {
        cfg_select! {
            feature = "luau" => ffi::lua_tolightuserdata(state, ffi::lua_upvalueindex(n)),
            _ => ffi::lua_touserdata(state, ffi::lua_upvalueindex(n)),
        }
    }
}

/// Pushes the running C closure's upvalue number `n`, or nil if it has fewer.
#[inline]
pub(in crate::stack) unsafe fn push_upvalue(state: *mut lua_State, n: c_int) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_pushvalue(state, ffi::lua_upvalueindex(n)) }
}

#[inline]
pub(in crate::stack) unsafe fn push_nil(state: *mut lua_State) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_pushnil(state) }
}

#[inline]
pub(in crate::stack) unsafe fn push_scalar(state: *mut lua_State, scalar: Scalar) {
    // SAFETY: by the module's contract.
    unsafe {
        match scalar {
            Scalar::Integer(integer) if HAS_INTEGERS => ffi::lua_pushinteger(state, integer as _),
            Scalar::Integer(integer) => ffi::lua_pushnumber(state, integer as f64),
            Scalar::Float(float) => ffi::lua_pushnumber(state, float),
            Scalar::Boolean(boolean) => ffi::lua_pushboolean(state, boolean.into()),
        }
    }
}

/// Makes `scalar` the top value of a frame that has room, and a value to spare.
#[inline]
pub(in crate::stack) unsafe fn answer(state: *mut lua_State, scalar: Scalar) -> bool {
    // SAFETY: by the module's contract.
    unsafe { push_scalar(state, scalar) };
    true
}

/// Like `answer`, for `first` and then what `second` gives to `answer`, unless that declines.
#[inline(always)]
pub(in crate::stack) unsafe fn answer_two(
    state: *mut lua_State,
    first: Scalar,
    second: impl FnOnce() -> Option<c_int>,
) -> bool {
    // SAFETY: by the module's contract.
    unsafe { push_scalar(state, first) };
    second().is_some()
}

/// What reads the arguments of a frame that stays as it is.
pub(in crate::stack) type Arguments = *mut lua_State;

/// The frame's arguments, if it may have just so many. Asking would not be worth a call.
#[inline]
pub(in crate::stack) unsafe fn arguments(
    state: *mut lua_State,
    _count: c_int,
) -> Option<Arguments> {
    Some(state)
}

#[inline]
pub(in crate::stack) unsafe fn push_address(state: *mut lua_State, address: *mut c_void) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_pushlightuserdata(state, address) }
}

/// Pushes the value at `index`, or nil if that is past the top.
#[inline]
pub(in crate::stack) unsafe fn push_copy(state: *mut lua_State, index: c_int) {
    // SAFETY: an index is read only where Lua accepts it; see `type_of`.
    unsafe {
        if index <= ffi::LUA_MINSTACK || index <= top(state) {
            ffi::lua_pushvalue(state, index);
        } else {
            ffi::lua_pushnil(state);
        }
    }
}

/// Pops the top value into a slot below it.
#[inline]
pub(in crate::stack) unsafe fn pop_into(state: *mut lua_State, index: c_int) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_replace(state, index) }
}

/// Remembers a value in the frame, which the caller keeps alive in the registry.
#[inline]
pub(in crate::stack) unsafe fn pin(_: *mut lua_State, _index: c_int) -> Pin {
    Pin
}

#[inline]
pub(in crate::stack) unsafe fn push_pinned(state: *mut lua_State, reference: c_int, _: Pin) {
    // SAFETY: the registry is a table.
    unsafe { push_element(state, ffi::LUA_REGISTRYINDEX, version::registry_key(reference).into()) }
}

/// Like `push_pinned`, and gives the value's type.
#[inline]
pub(in crate::stack) unsafe fn push_pinned_for_type(
    state: *mut lua_State,
    reference: c_int,
    _: Pin,
) -> c_int {
    // SAFETY: the registry is a table.
    unsafe {
        push_element_for_type(state, ffi::LUA_REGISTRYINDEX, version::registry_key(reference))
    }
}

/// The state's allocator and its data.
#[inline]
pub(in crate::stack) unsafe fn allocator(state: *mut lua_State) -> (usize, *mut c_void) {
    let mut data = std::ptr::null_mut();
    // SAFETY: by the module's contract.
    let function = unsafe { ffi::lua_getallocf(state, &mut data) };
    (function as usize, data)
}

/// Runs `body`, which only allocates and is sure to get its memory, unless a finalizer's error could
/// come out of that.
#[inline(always)]
pub(in crate::stack) unsafe fn undisturbed<R>(
    _: *mut lua_State,
    body: impl FnOnce() -> R,
) -> Option<R> {
    (!version::FINALIZERS_RAISE).then(body)
}

/// Whether the running `__index` serves a method call (`a:b()`). The C API cannot tell.
#[inline]
pub(in crate::stack) unsafe fn indexing_for_call(_: *mut lua_State) -> Option<bool> {
    None
}
