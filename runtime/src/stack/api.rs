//! The slot primitives, on Lua's C API.
//!
//! # Safety
//!
//! Every function needs a valid, running `state`, and positive indices. Those that push need room
//! for what they push. Those that take a `table` need a table at that index. None raises.

// With direct slots, only the fall-through cases and the probe come here.
#![allow(dead_code)]

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::links;
use super::version::{self, HAS_INTEGERS};

/// Marks the metatables of this copy of halua: their first element is this static's address.
/// They are protected, so no script can learn the address or plant it elsewhere.
pub(super) static MARK: u8 = 0;

/// The key under which a table keeps a userdata out of scripts' reach. Where a pointer has more
/// than 32 bits the low ones are zero, so that Lua hashes the key to the table's first node.
pub(super) const HIDDEN_KEY: usize = 1 << (usize::BITS / 2);

/// What `pin` remembers about a value so that `push_pinned` is quick: here, nothing.
#[derive(Clone, Copy)]
pub(super) struct Pin;

/// A number or a boolean: a value that needs neither a stack slot nor the collector.
#[derive(Clone, Copy, PartialEq)]
pub enum Scalar {
    Integer(i64),
    Float(f64),
    Boolean(bool),
}

impl Scalar {
    /// The integer, if this Lua can hold it exactly.
    #[inline(always)]
    pub(crate) fn exact(integer: i64) -> Option<Self> {
        (HAS_INTEGERS || whole(integer as f64) == Some(integer)).then_some(Self::Integer(integer))
    }
}

/// The float as an integer, if it is one. Minus zero is not.
#[inline(always)]
fn whole(float: f64) -> Option<i64> {
    let integer = float as i64;
    ((integer as f64).to_bits() == float.to_bits() && integer != i64::MAX).then_some(integer)
}

#[inline]
pub(super) unsafe fn top(state: *mut lua_State) -> c_int {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_gettop(state) }
}

#[inline]
pub(super) unsafe fn is_past_top(state: *mut lua_State, index: c_int) -> bool {
    // SAFETY: by the module's contract.
    index > unsafe { top(state) }
}

#[inline]
pub(super) unsafe fn truncate(state: *mut lua_State, len: c_int) {
    // SAFETY: halua marks no slot to be closed, so this runs no code.
    unsafe { ffi::lua_settop(state, len) }
}

#[inline]
pub(super) unsafe fn has_room(state: *mut lua_State, count: c_int) -> bool {
    // SAFETY: by the module's contract.
    unsafe { version::has_room(state, count) }
}

#[inline]
pub(super) unsafe fn type_of(state: *mut lua_State, index: c_int) -> c_int {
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
pub(super) unsafe fn integer(state: *mut lua_State, index: c_int) -> Option<i64> {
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
pub(super) unsafe fn scalar(state: *mut lua_State, index: c_int) -> Option<Scalar> {
    // SAFETY: each read follows a check of the slot's type.
    unsafe {
        match type_of(state, index) {
            ffi::LUA_TNUMBER if !HAS_INTEGERS => {
                let float = ffi::lua_tonumber(state, index);
                Some(whole(float).map_or(Scalar::Float(float), Scalar::Integer))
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

/// For a string, an address that equal strings share if they are short enough to be interned.
#[inline]
pub(super) unsafe fn interned(state: *mut lua_State, index: c_int) -> Option<usize> {
    // SAFETY: by the module's contract.
    unsafe { bytes(state, index) }.map(|bytes| bytes.as_ptr().addr())
}

/// The bytes of a string, valid for as long as the string is reachable.
#[inline]
pub(super) unsafe fn bytes<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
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
pub(super) unsafe fn upvalue(state: *mut lua_State, n: c_int) -> *mut c_void {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_touserdata(state, ffi::lua_upvalueindex(n)) }
}

#[inline]
pub(super) unsafe fn push_nil(state: *mut lua_State) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_pushnil(state) }
}

#[inline]
pub(super) unsafe fn push_scalar(state: *mut lua_State, scalar: Scalar) {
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

/// Overwrites the top slot, whose index is `index`.
#[inline]
pub(super) unsafe fn set_scalar(state: *mut lua_State, index: c_int, scalar: Scalar) {
    // SAFETY: popping the slot makes room for the push.
    unsafe {
        truncate(state, index - 1);
        push_scalar(state, scalar);
    }
}

#[inline]
pub(super) unsafe fn push_address(state: *mut lua_State, address: *mut c_void) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_pushlightuserdata(state, address) }
}

/// Pushes the value at `index`, or nil if that is past the top.
#[inline]
pub(super) unsafe fn push_copy(state: *mut lua_State, index: c_int) {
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
pub(super) unsafe fn pop_into(state: *mut lua_State, index: c_int) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_replace(state, index) }
}

/// Remembers a value in the frame, which the caller keeps alive in the registry.
#[inline]
pub(super) unsafe fn pin(_: *mut lua_State, _index: c_int) -> Pin {
    Pin
}

#[inline]
pub(super) unsafe fn push_pinned(state: *mut lua_State, reference: c_int, _: Pin) {
    // SAFETY: the registry is a table.
    unsafe {
        ffi::lua_rawgeti(state, ffi::LUA_REGISTRYINDEX, version::registry_key(reference).into())
    };
}

#[inline]
unsafe fn make_room(state: *mut lua_State, count: c_int) -> bool {
    // SAFETY: by the module's contract.
    unsafe { has_room(state, count) || version::grow(state, count, false).is_ok() }
}

/// The memory of a userdata whose metatable carries the [`MARK`]. If the caller knows which such
/// metatable it wants, `expected` is its address, and that is compared instead.
#[inline]
pub(super) unsafe fn marked(
    state: *mut lua_State,
    index: c_int,
    expected: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: room is made before anything is pushed, and a metatable is a table.
    unsafe {
        if type_of(state, index) != ffi::LUA_TUSERDATA
            || !make_room(state, 2)
            || ffi::lua_getmetatable(state, index) == 0
        {
            return None;
        }
        let (is_ours, pushed) = match expected {
            // The metatable may be a copy, which has the original as its second element.
            Some(expected) if cfg!(feature = "luau") => {
                ffi::lua_rawgeti(state, -1, 2);
                (ffi::lua_topointer(state, -1).addr() == expected, 2)
            }
            Some(expected) => (ffi::lua_topointer(state, -1).addr() == expected, 1),
            None => {
                ffi::lua_rawgeti(state, -1, 1);
                (std::ptr::eq(ffi::lua_touserdata(state, -1).cast(), &MARK), 2)
            }
        };
        ffi::lua_pop(state, pushed);
        NonNull::new(ffi::lua_touserdata(state, index).cast()).filter(|_| is_ours)
    }
}

/// Like [`marked`], for the first element of a table's metatable.
#[inline]
pub(super) unsafe fn marked_in_metatable(
    state: *mut lua_State,
    index: c_int,
    expected: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: room is made before anything is pushed, and a metatable is a table.
    unsafe {
        if type_of(state, index) != ffi::LUA_TTABLE
            || !make_room(state, 2)
            || ffi::lua_getmetatable(state, index) == 0
        {
            return None;
        }
        ffi::lua_rawgeti(state, -1, 1);
        let memory = marked(state, top(state), expected);
        ffi::lua_pop(state, 2);
        memory
    }
}

/// Like [`marked`], for a table's entry under [`HIDDEN_KEY`]. It may miss an entry that is there.
#[inline]
pub(super) unsafe fn marked_hidden(
    state: *mut lua_State,
    index: c_int,
    expected: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: room is made before anything is pushed, and the slot holds a table.
    unsafe {
        if type_of(state, index) != ffi::LUA_TTABLE || !make_room(state, 1) {
            return None;
        }
        push_hidden(state, index);
        let memory = marked(state, top(state), expected);
        ffi::lua_pop(state, 1);
        memory
    }
}

/// Pushes link `n` of the full userdata at `index`. Needs room for three values.
#[inline]
pub(super) unsafe fn push_link(state: *mut lua_State, index: c_int, n: c_int) {
    // SAFETY: by the caller's promise.
    unsafe { links::push(state, index, n) };
}

/// Pushes `table[HIDDEN_KEY]`.
#[inline]
pub(super) unsafe fn push_hidden(state: *mut lua_State, table: c_int) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_rawgetp(state, table, HIDDEN_KEY as *const c_void) };
}

/// Gives a userdata a pinned metatable, if that takes no more than a store.
#[inline]
pub(super) unsafe fn try_set_metatable(_: *mut lua_State, _index: c_int, _: Pin) -> bool {
    false
}

#[inline]
pub(super) unsafe fn has_metatable(state: *mut lua_State, table: c_int) -> bool {
    // SAFETY: there is room for the metatable, which is popped at once.
    unsafe {
        let found = ffi::lua_getmetatable(state, table) != 0;
        if found {
            ffi::lua_pop(state, 1);
        }
        found
    }
}

/// Pushes `table[n]`, without metamethods.
#[inline]
pub(super) unsafe fn push_element(state: *mut lua_State, table: c_int, n: i64) {
    // SAFETY: by the module's contract.
    unsafe { ffi::lua_rawgeti(state, table, n as _) };
}

/// Pushes `table[key]`, without metamethods. `key` is the index of the key.
#[inline]
pub(super) unsafe fn push_entry(state: *mut lua_State, table: c_int, key: c_int) {
    // SAFETY: by the module's contract.
    unsafe {
        push_copy(state, key);
        ffi::lua_rawget(state, table);
    }
}

/// A shortcut to a table's elements. Each operation may decline, none allocates, and each needs room
/// for one value.
#[derive(Clone, Copy)]
pub(super) struct Elements {
    /// The thread and the index where the table is, for as long as this is used.
    table: Option<(*mut lua_State, c_int)>,
    /// How many elements the table is known to have room for.
    room: i64,
}

impl Elements {
    #[inline]
    pub(super) unsafe fn of(state: *mut lua_State, table: c_int, room: usize) -> Self {
        Self { table: Some((state, table)), room: room as i64 }
    }

    /// For a table that will leave the stack, but stay reachable. Here that declines everything.
    pub(super) unsafe fn of_lasting(_: *mut lua_State, _table: c_int) -> Self {
        Self { table: None, room: 0 }
    }

    #[inline]
    pub(super) unsafe fn scalar(self, n: i64) -> Option<Scalar> {
        let (state, table) = self.table?;
        // SAFETY: by the type's contract. A negative index is below every bound that `scalar` checks.
        unsafe {
            push_element(state, table, n);
            let found = scalar(state, -1);
            ffi::lua_pop(state, 1);
            found
        }
    }

    #[inline]
    pub(super) unsafe fn try_push(self, _n: i64, _: *mut lua_State) -> bool {
        false
    }

    #[inline]
    pub(super) unsafe fn try_set_scalar(self, n: i64, scalar: Scalar) -> bool {
        let Some((state, table)) = self.table.filter(|_| (1..=self.room).contains(&n)) else {
            return false;
        };
        // SAFETY: the table has room, so nothing is allocated.
        unsafe {
            push_scalar(state, scalar);
            ffi::lua_rawseti(state, table, n as _);
        }
        true
    }

    /// Sets element `n` to the value at `index`.
    #[inline]
    pub(super) unsafe fn try_set(self, _n: i64, _: *mut lua_State, _index: c_int) -> bool {
        false
    }
}

/// Pops a key and a value into a table, if that is sure to be a new key that has room already.
#[inline]
pub(super) unsafe fn try_pop_entry(_: *mut lua_State, _table: c_int) -> bool {
    false
}

/// In a frame of a key, `args` arguments, a list and a class table: pushes the call of the class's
/// function for that key on element `n` of the list, if that is a table without such a key itself.
#[inline]
pub(super) unsafe fn try_push_method_call(state: *mut lua_State, args: c_int, n: i64) -> bool {
    let (list, class) = (args + 2, args + 3);
    // SAFETY: the room and each table are checked, and raw reads do not raise.
    unsafe {
        let is_table = |index| ffi::lua_type(state, index) == ffi::LUA_TTABLE;
        let field = |table| {
            ffi::lua_pushvalue(state, 1);
            ffi::lua_rawget(state, table)
        };
        if !(is_table(list) && is_table(class) && has_room(state, args + 3)) {
            return false;
        }
        let top = ffi::lua_gettop(state);
        let is_usual = field(class) == ffi::LUA_TFUNCTION
            && ffi::lua_rawgeti(state, list, n as _) == ffi::LUA_TTABLE
            && field(top + 2) == ffi::LUA_TNIL;
        ffi::lua_settop(state, if is_usual { top + 2 } else { top });
        if is_usual {
            (2..list).for_each(|index| ffi::lua_pushvalue(state, index));
        }
        is_usual
    }
}

/// The number of entries in a table. Needs room for two values.
pub(super) unsafe fn count(state: *mut lua_State, table: c_int) -> usize {
    let mut count = 0;
    // SAFETY: no code runs between the steps, so each key is still in the table.
    unsafe {
        ffi::lua_pushnil(state);
        while ffi::lua_next(state, table) != 0 {
            ffi::lua_pop(state, 1);
            count += 1;
        }
    }
    count
}

/// Replaces the top two values, a key and a value, with the table's next entry. `cursor` starts at
/// zero. Returns `Some(false)` at the end, and `None` if the table lost the current entry.
/// Needs room for one more value.
#[inline]
pub(super) unsafe fn next(state: *mut lua_State, table: c_int, cursor: &mut usize) -> Option<bool> {
    // SAFETY: `lua_next` raises only for a key that is not in the table, which is ruled out first.
    unsafe {
        if *cursor > 0 {
            ffi::lua_pushvalue(state, -2);
            let present = ffi::lua_rawget(state, table) != ffi::LUA_TNIL;
            ffi::lua_pop(state, 1);
            if !present {
                return None;
            }
        }
        *cursor += 1;
        ffi::lua_pop(state, 1);
        Some(ffi::lua_next(state, table) != 0)
    }
}

/// The state's allocator and its data.
#[inline]
pub(super) unsafe fn allocator(state: *mut lua_State) -> (usize, *mut c_void) {
    let mut data = std::ptr::null_mut();
    // SAFETY: by the module's contract.
    let function = unsafe { ffi::lua_getallocf(state, &mut data) };
    (function as usize, data)
}

/// Whether the running `__index` serves a method call (`a:b()`). The C API cannot tell.
#[inline]
pub(super) unsafe fn indexing_for_call(_: *mut lua_State) -> Option<bool> {
    None
}
