//! The slot primitives, reading and writing Lua 5.4's memory in place.
//!
//! A C API call costs 2 to 4 ns, and a binding makes several, so this file is most of halua's lead
//! over hand-written C. It depends on the private layout of the vendored Lua, which `probe` checks
//! against the C API before any state is used. Anything unusual falls through to `api`.
//!
//! # Safety
//!
//! The contract is that of the same functions in `api`. No pointer into a stack or a table outlives
//! the function that took it, and none of them lets the collector run. A table that the
//! collector has finished with is never given a collectable value, so no write barrier is due.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;

use mlua::ffi::{self, lua_State};

use super::api::{self, HIDDEN_KEY, MARK, Scalar};

pub(super) const DIRECT: bool = true;

// A tag has the type in bits 0 to 3, the variant in 4 and 5, and in 6 whether it is collectable.
const TYPE: u8 = 0x0f;
const COLLECTABLE: u8 = 0x40;
const NIL: u8 = 0x00;
const FALSE: u8 = 0x01;
const TRUE: u8 = 0x11;
const LIGHT_USERDATA: u8 = 0x02;
const INTEGER: u8 = 0x03;
const FLOAT: u8 = 0x13;
const SHORT_STRING: u8 = 0x44;
const LONG_STRING: u8 = 0x54;
const TABLE: u8 = 0x45;
const USERDATA: u8 = 0x47;

/// The colour of an object that the collector has finished with.
const BLACK: u8 = 1 << 5;

/// The bits of a table's flags that remember which metamethods it lacks.
const ABSENT_METAMETHODS: u8 = 0x3f;

#[derive(Clone, Copy)]
#[repr(C)]
union Payload {
    integer: i64,
    float: f64,
    pointer: *mut c_void,
}

/// `TValue`. Its padding is in use in stacks and nodes, so it is only ever written field by field.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Pin {
    payload: std::mem::MaybeUninit<Payload>,
    tag: u8,
}
type Slot = Pin;

#[repr(C)]
struct State {
    next: *mut c_void,
    header: [u8; 4],
    call_count: u16,
    top: *mut Slot,
    global: *mut Global,
    call: *mut Call,
}

#[repr(C)]
struct Global {
    allocator: usize,
    allocator_data: *mut c_void,
}

/// `CallInfo`.
#[repr(C)]
struct Call {
    function: *mut Slot,
    limit: *mut Slot,
    previous: *mut Call,
    next: *mut Call,
    /// In a Lua function's frame, its next instruction.
    instruction: *const u32,
    rest: [usize; 2],
    transfer: c_int,
    wanted: i16,
    status: u16,
}

#[repr(C)]
struct Text {
    next: *mut c_void,
    header: [u8; 3],
    short_len: u8,
    hash: u32,
    long_len: usize,
    bytes: [u8; 0],
}

#[repr(C)]
struct Userdata {
    next: *mut c_void,
    tag: u8,
    colour: u8,
    user_values: u16,
    len: usize,
    metatable: *mut Table,
    /// The memory, when there are no user values.
    memory: [Payload; 0],
    gray_list: *mut c_void,
    values: [Slot; 0],
}

#[repr(C)]
struct Closure {
    next: *mut c_void,
    header: [u8; 3],
    gray_list: *mut c_void,
    function: *mut c_void,
    upvalues: [Slot; 0],
}

#[repr(C)]
struct Table {
    next: *mut c_void,
    tag: u8,
    colour: u8,
    flags: u8,
    log_nodes: u8,
    /// A safe bound for `array`, which may be longer: see `array_len`.
    limit: u32,
    array: *mut Slot,
    nodes: *mut Node,
    last_free: *mut Node,
    metatable: *mut Table,
}

#[repr(C)]
struct Node {
    payload: Payload,
    tag: u8,
    key_tag: u8,
    next: c_int,
    key: std::mem::MaybeUninit<Payload>,
}

/// Keeps the usual case on the straight line. A hint further up would be lost in inlining.
#[inline(always)]
fn likely(usual: bool) -> bool {
    if usual {
        true
    } else {
        std::hint::cold_path();
        false
    }
}

#[inline(always)]
fn value(payload: Payload, tag: u8) -> Slot {
    Slot { payload: std::mem::MaybeUninit::new(payload), tag }
}

#[inline(always)]
unsafe fn base(state: *mut lua_State) -> *mut Slot {
    // SAFETY: a running state has a current call.
    unsafe { (*(*state.cast::<State>()).call).function }
}

/// The slot at `index`. Slots past the top hold stale values, so they count as absent.
#[inline(always)]
unsafe fn slot(state: *mut lua_State, index: c_int) -> Option<*mut Slot> {
    // SAFETY: the state is valid.
    unsafe { likely(!is_past_top(state, index)).then(|| base(state).add(index as usize)) }
}

/// The payload at `index`, if it has this tag.
#[inline(always)]
unsafe fn tagged(state: *mut lua_State, index: c_int, tag: u8) -> Option<Payload> {
    // SAFETY: the slot is in the frame.
    unsafe { payload(slot(state, index)?, tag) }
}

#[inline(always)]
unsafe fn payload(slot: *const Slot, tag: u8) -> Option<Payload> {
    // SAFETY: the slot is live, and no caller asks for nil or a boolean, which have no payload.
    unsafe { ((*slot).tag == tag).then(|| (*slot).payload.assume_init()) }
}

/// Like `payload`, where the tag is the usual one.
#[inline(always)]
unsafe fn expected(slot: *const Slot, tag: u8) -> Option<Payload> {
    // SAFETY: as in `payload`.
    unsafe { likely((*slot).tag == tag).then(|| (*slot).payload.assume_init()) }
}

#[inline(always)]
unsafe fn table_at(state: *mut lua_State, index: c_int) -> *mut Table {
    // SAFETY: the caller promises a table at `index`.
    unsafe { (*base(state).add(index as usize)).payload.assume_init().pointer.cast() }
}

/// A value read from a table, where an empty slot is a variant of nil that must not get onto a stack.
#[inline(always)]
fn normal(from: Slot) -> Slot {
    Slot { tag: if from.tag & TYPE == NIL { NIL } else { from.tag }, ..from }
}

#[inline(always)]
unsafe fn store(to: *mut Slot, from: Slot) {
    // SAFETY: the caller gives a live slot.
    unsafe {
        (*to).payload = from.payload;
        (*to).tag = from.tag;
    }
}

#[inline(always)]
unsafe fn push(state: *mut lua_State, from: Slot) {
    // SAFETY: the caller has made room.
    unsafe {
        let top = (*state.cast::<State>()).top;
        (*state.cast::<State>()).top = top.add(1);
        store(top, from);
    }
}

#[inline(always)]
pub(super) unsafe fn top(state: *mut lua_State) -> c_int {
    // SAFETY: both point into the same stack, the top above the function.
    unsafe { (*state.cast::<State>()).top.offset_from(base(state)) as c_int - 1 }
}

#[inline(always)]
pub(super) unsafe fn is_past_top(state: *mut lua_State, index: c_int) -> bool {
    // SAFETY: the state is valid.
    let frame = unsafe { (*state.cast::<State>()).top.addr() - base(state).addr() };
    index as u32 as usize * size_of::<Slot>() >= frame
}

#[inline(always)]
pub(super) unsafe fn truncate(state: *mut lua_State, len: c_int) {
    // SAFETY: `len` is at most the top, and halua marks no slot to be closed.
    unsafe { (*state.cast::<State>()).top = base(state).add(len as usize + 1) }
}

#[inline(always)]
pub(super) unsafe fn has_room(state: *mut lua_State, count: c_int) -> bool {
    let state = state.cast::<State>();
    // SAFETY: the state is valid.
    likely(unsafe { (*state).top.wrapping_add(count as usize) <= (*(*state).call).limit })
}

#[inline(always)]
pub(super) unsafe fn type_of(state: *mut lua_State, index: c_int) -> c_int {
    // SAFETY: the slot is in the frame.
    unsafe { slot(state, index).map_or(ffi::LUA_TNONE, |slot| ((*slot).tag & TYPE).into()) }
}

#[inline(always)]
unsafe fn decode(slot: *const Slot) -> Option<Scalar> {
    // SAFETY: the slot is live, and the tag says which field holds the value.
    unsafe {
        if likely((*slot).tag == FLOAT) {
            return Some(Scalar::Float((*slot).payload.assume_init().float));
        }
        match (*slot).tag {
            INTEGER => Some(Scalar::Integer((*slot).payload.assume_init().integer)),
            tag => (tag == TRUE || tag == FALSE).then_some(Scalar::Boolean(tag == TRUE)),
        }
    }
}

#[inline(always)]
fn encode(scalar: Scalar) -> Slot {
    match scalar {
        Scalar::Float(float) => value(Payload { float }, FLOAT),
        Scalar::Integer(integer) => value(Payload { integer }, INTEGER),
        Scalar::Boolean(boolean) => {
            value(Payload { integer: 0 }, if boolean { TRUE } else { FALSE })
        }
    }
}

#[inline(always)]
pub(super) unsafe fn scalar(state: *mut lua_State, index: c_int) -> Option<Scalar> {
    // SAFETY: the slot is in the frame.
    unsafe { decode(slot(state, index)?) }
}

#[inline(always)]
pub(super) unsafe fn integer(state: *mut lua_State, index: c_int) -> Option<i64> {
    // SAFETY: the tag says which field holds the value.
    unsafe { Some(expected(slot(state, index)?, INTEGER)?.integer) }
}

#[inline(always)]
pub(super) unsafe fn interned(state: *mut lua_State, index: c_int) -> Option<usize> {
    // SAFETY: the tag says that the payload is a string.
    unsafe { Some(expected(slot(state, index)?, SHORT_STRING)?.pointer.addr()) }
}

#[inline(always)]
pub(super) unsafe fn bytes<'a>(state: *mut lua_State, index: c_int) -> Option<&'a [u8]> {
    // SAFETY: the tag says that the payload is a string, and which field has its length.
    unsafe {
        let (text, len) = if let Some(short) = tagged(state, index, SHORT_STRING) {
            let text = short.pointer.cast::<Text>();
            (text, (*text).short_len.into())
        } else {
            let text = tagged(state, index, LONG_STRING)?.pointer.cast::<Text>();
            (text, (*text).long_len)
        };
        Some(std::slice::from_raw_parts((&raw const (*text).bytes).cast(), len))
    }
}

#[inline(always)]
pub(super) unsafe fn upvalue(state: *mut lua_State, n: c_int) -> *mut c_void {
    // SAFETY: the caller promises a running C closure with a light userdata there.
    unsafe {
        let closure = (*base(state)).payload.assume_init().pointer.cast::<Closure>();
        let upvalue = (&raw const (*closure).upvalues).cast::<Slot>().add(n as usize - 1);
        (*upvalue).payload.assume_init().pointer
    }
}

#[inline(always)]
pub(super) unsafe fn push_nil(state: *mut lua_State) {
    // SAFETY: by the module's contract.
    unsafe { push(state, value(Payload { integer: 0 }, NIL)) }
}

#[inline(always)]
pub(super) unsafe fn push_scalar(state: *mut lua_State, scalar: Scalar) {
    // SAFETY: by the module's contract.
    unsafe { push(state, encode(scalar)) }
}

#[inline(always)]
pub(super) unsafe fn set_scalar(state: *mut lua_State, index: c_int, scalar: Scalar) {
    // SAFETY: the slot is in the frame.
    unsafe { store(base(state).add(index as usize), encode(scalar)) }
}

#[inline(always)]
pub(super) unsafe fn push_address(state: *mut lua_State, pointer: *mut c_void) {
    // SAFETY: by the module's contract.
    unsafe { push(state, value(Payload { pointer }, LIGHT_USERDATA)) }
}

#[inline(always)]
pub(super) unsafe fn push_copy(state: *mut lua_State, index: c_int) {
    // SAFETY: by the module's contract.
    unsafe {
        match slot(state, index) {
            Some(slot) => push(state, *slot),
            None => push_nil(state),
        }
    }
}

#[inline(always)]
pub(super) unsafe fn copy(state: *mut lua_State, from: c_int, to: c_int) {
    // SAFETY: both slots are in the frame.
    unsafe { store(base(state).add(to as usize), *base(state).add(from as usize)) }
}

#[inline(always)]
pub(super) unsafe fn pin(state: *mut lua_State, index: c_int) -> Pin {
    // SAFETY: the slot is in the frame.
    unsafe { *base(state).add(index as usize) }
}

#[inline(always)]
pub(super) unsafe fn push_pinned(state: *mut lua_State, _: c_int, pin: Pin) {
    // SAFETY: the registry keeps the value alive, and Lua never moves an object.
    unsafe { push(state, pin) }
}

/// The first element of a metatable, if it has this tag and lies in the array part.
#[inline(always)]
unsafe fn first(metatable: *const Table, tag: u8) -> Option<*mut c_void> {
    // SAFETY: the table is live if there is one, and its array has at least `limit` slots.
    unsafe {
        if !likely(!metatable.is_null() && (*metatable).limit != 0) {
            return None;
        }
        Some(expected((*metatable).array, tag)?.pointer)
    }
}

/// The userdata's memory, if it has the metatable at `wanted`, or with none wanted, a marked one.
#[inline(always)]
unsafe fn memory(userdata: *mut Userdata, wanted: Option<usize>) -> Option<NonNull<u8>> {
    // SAFETY: the userdata is live, and its memory follows its user values.
    unsafe {
        let metatable = (*userdata).metatable;
        let is_ours = match wanted {
            Some(wanted) => metatable.addr() == wanted,
            None => std::ptr::eq(first(metatable, LIGHT_USERDATA)?.cast(), &MARK),
        };
        likely(is_ours).then(|| {
            NonNull::new_unchecked(match (*userdata).user_values {
                0 => {
                    std::hint::cold_path();
                    (&raw mut (*userdata).memory).cast()
                }
                count => (&raw mut (*userdata).values).cast::<Slot>().add(count.into()).cast(),
            })
        })
    }
}

#[inline(always)]
pub(super) unsafe fn marked(
    state: *mut lua_State,
    index: c_int,
    wanted: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: the tag says that the payload is a userdata.
    unsafe { memory(tagged(state, index, USERDATA)?.pointer.cast(), wanted) }
}

#[inline(always)]
pub(super) unsafe fn marked_in_metatable(
    state: *mut lua_State,
    index: c_int,
    wanted: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: the tags say what the payloads are.
    unsafe {
        let table = tagged(state, index, TABLE)?.pointer.cast::<Table>();
        memory(first((*table).metatable, USERDATA)?.cast(), wanted)
    }
}

#[inline(always)]
pub(super) unsafe fn marked_hidden(
    state: *mut lua_State,
    index: c_int,
    wanted: Option<usize>,
) -> Option<NonNull<u8>> {
    // SAFETY: the tags say what the payloads are, and every table has a first node.
    unsafe {
        let table = tagged(state, index, TABLE)?.pointer.cast::<Table>();
        let hidden = find(table, 0, LIGHT_USERDATA, HIDDEN_KEY as *mut c_void)?;
        memory(payload(&hidden, USERDATA)?.pointer.cast(), wanted)
    }
}

#[inline(always)]
pub(super) unsafe fn push_link(state: *mut lua_State, index: c_int, n: c_int) {
    // SAFETY: the caller promises a full userdata, whose user values are read within their count.
    unsafe {
        let userdata =
            (*base(state).add(index as usize)).payload.assume_init().pointer.cast::<Userdata>();
        match (1..=c_int::from((*userdata).user_values)).contains(&n) {
            true => {
                push(state, *(&raw const (*userdata).values).cast::<Slot>().add(n as usize - 1))
            }
            false => push_nil(state),
        }
    }
}

/// Walks the collision chain from node number `start`, looking for a key that is a pointer.
#[inline(always)]
unsafe fn find(table: *const Table, start: usize, tag: u8, key: *mut c_void) -> Option<Slot> {
    // SAFETY: `start` is within the nodes, and Lua keeps each `next` within them.
    unsafe {
        let mut node = (*table).nodes.add(start);
        while (*node).key_tag != tag || (*node).key.assume_init().pointer != key {
            if (*node).next == 0 {
                return None;
            }
            node = node.offset((*node).next as isize);
        }
        Some(normal(*node.cast::<Slot>()))
    }
}

#[inline(always)]
pub(super) unsafe fn push_hidden(state: *mut lua_State, table: c_int) {
    // SAFETY: by the module's contract; every table has a first node.
    unsafe {
        match find(table_at(state, table), 0, LIGHT_USERDATA, HIDDEN_KEY as *mut c_void) {
            Some(found) => push(state, found),
            None => api::push_hidden(state, table),
        }
    }
}

#[inline(always)]
pub(super) unsafe fn try_set_metatable(
    state: *mut lua_State,
    index: c_int,
    metatable: Pin,
) -> bool {
    /// The flag of a table that is known to have no `__gc`.
    const NO_FINALIZER: u8 = 1 << 2;
    // SAFETY: the tags say what the payloads are. No barrier is due, and no finalizer to register.
    let set = || unsafe {
        let metatable = expected(&metatable, TABLE)?.pointer.cast::<Table>();
        let userdata = tagged(state, index, USERDATA)?.pointer.cast::<Userdata>();
        let is_plain = (*metatable).flags & NO_FINALIZER != 0 && (*userdata).colour & BLACK == 0;
        likely(is_plain).then(|| (*userdata).metatable = metatable)
    };
    set().is_some()
}

#[inline(always)]
pub(super) unsafe fn has_metatable(state: *mut lua_State, table: c_int) -> bool {
    // SAFETY: by the module's contract.
    unsafe { !(*table_at(state, table)).metatable.is_null() }
}

/// A table's elements. A table never moves, so this is valid for as long as the table is reachable.
#[derive(Clone, Copy)]
pub(super) struct Elements(*mut Table);

impl Elements {
    #[inline(always)]
    pub(super) unsafe fn of(state: *mut lua_State, table: c_int) -> Self {
        // SAFETY: by the module's contract.
        Self(unsafe { table_at(state, table) })
    }

    /// The array slot for element `n`, if there surely is one.
    #[inline(always)]
    unsafe fn slot(self, n: i64) -> Option<*mut Slot> {
        let position = (n as u64).wrapping_sub(1);
        // SAFETY: the array has at least `limit` slots.
        unsafe {
            (position < (*self.0).limit.into()).then(|| (*self.0).array.add(position as usize))
        }
    }

    #[inline(always)]
    pub(super) unsafe fn scalar(self, n: i64) -> Option<Scalar> {
        // SAFETY: the table is live.
        unsafe { decode(self.slot(n)?) }
    }

    #[inline(always)]
    pub(super) unsafe fn try_push(self, n: i64, state: *mut lua_State) -> bool {
        // SAFETY: the table is live, and the caller has made room.
        unsafe { self.slot(n).map(|slot| push(state, normal(*slot))).is_some() }
    }

    #[inline(always)]
    pub(super) unsafe fn try_set_scalar(self, n: i64, scalar: Scalar) -> bool {
        // SAFETY: the table is live, and the value is not collectable.
        unsafe { self.slot(n).map(|slot| store(slot, encode(scalar))).is_some() }
    }

    #[inline(always)]
    pub(super) unsafe fn try_set(self, n: i64, state: *mut lua_State, index: c_int) -> bool {
        // SAFETY: the table is live, the value is in the frame, and no barrier is due.
        unsafe {
            let new = *base(state).add(index as usize);
            let is_safe = new.tag & COLLECTABLE == 0 || (*self.0).colour & BLACK == 0;
            is_safe && self.slot(n).map(|slot| store(slot, new)).is_some()
        }
    }
}

#[inline(always)]
pub(super) unsafe fn push_element(state: *mut lua_State, table: c_int, n: i64) {
    // SAFETY: by the module's contract.
    unsafe {
        if !Elements::of(state, table).try_push(n, state) {
            api::push_element(state, table, n);
        }
    }
}

#[inline(always)]
pub(super) unsafe fn push_entry(state: *mut lua_State, table: c_int, key: c_int) {
    // SAFETY: by the module's contract.
    unsafe {
        if let Some(n) = integer(state, key) {
            return push_element(state, table, n);
        }
        let Some(text) = tagged(state, key, SHORT_STRING) else {
            return api::push_entry(state, table, key);
        };
        match find_text(table_at(state, table), text) {
            Some(found) => push(state, found),
            None => push_nil(state),
        }
    }
}

/// The node where a short string's chain starts: its hash modulo the number of nodes.
#[inline(always)]
unsafe fn start_of(table: *const Table, text: Payload) -> usize {
    // SAFETY: the caller gives a live table and a short string.
    unsafe { (*text.pointer.cast::<Text>()).hash as usize & ((1 << (*table).log_nodes) - 1) }
}

#[inline(always)]
unsafe fn find_text(table: *const Table, text: Payload) -> Option<Slot> {
    // SAFETY: as in `start_of`. Short strings are interned, so the pointers tell.
    unsafe { find(table, start_of(table, text), SHORT_STRING, text.pointer) }
}

#[inline(always)]
pub(super) unsafe fn try_push_method_call(state: *mut lua_State, args: c_int, n: i64) -> bool {
    // SAFETY: the frame is as `api` describes, each tag is checked, and so is the room.
    let push_call = || unsafe {
        let (key, args) = (base(state).add(1), args as usize);
        let name = payload(key, SHORT_STRING)?;
        let table = |slot| Some(payload(slot, TABLE)?.pointer.cast::<Table>());
        let object = Elements(table(key.add(args + 1))?).slot(n)?;
        if find_text(table(object)?, name).is_some_and(|own| own.tag != NIL) {
            return None;
        }
        let method = find_text(table(key.add(args + 2))?, name)?;
        if c_int::from(method.tag & TYPE) != ffi::LUA_TFUNCTION
            || !has_room(state, args as c_int + 2)
        {
            return None;
        }
        let top = (*state.cast::<State>()).top;
        (*state.cast::<State>()).top = top.add(args + 2);
        store(top, method);
        store(top.add(1), *object);
        (1..args + 1).for_each(|n| store(top.add(n + 1), *key.add(n)));
        Some(())
    };
    push_call().is_some()
}

#[inline(always)]
pub(super) unsafe fn try_pop_entry(state: *mut lua_State, table: c_int) -> bool {
    // SAFETY: by the module's contract. A key's chain starts at the node that its hash names, so if
    // that node was never used, the key is not in the table and belongs there. `last_free` is null
    // for the shared, empty node that must not be written.
    unsafe {
        let table = table_at(state, table);
        let key = (*state.cast::<State>()).top.sub(2);
        let (new, last) = (*key.add(1), (1_usize << (*table).log_nodes) - 1);
        let start = match ((*key).tag, (*key).payload) {
            (SHORT_STRING, text) => start_of(table, text.assume_init()),
            (LIGHT_USERDATA, address) if address.assume_init().pointer.addr() as u32 == 0 => 0,
            (INTEGER, n) => match u32::try_from(n.assume_init().integer) {
                Ok(n) if n as usize > array_len(table) => (n % (last as u32 | 1)) as usize,
                _ => return false,
            },
            _ => return false,
        };
        let node = (*table).nodes.add(start);
        let is_unused = (*node).key_tag == NIL && !(*table).last_free.is_null();
        if !is_unused || new.tag == NIL || (*table).colour & BLACK != 0 {
            return false;
        }
        (*node).key = (*key).payload;
        (*node).key_tag = (*key).tag;
        store(node.cast(), new);
        (*table).flags &= !ABSENT_METAMETHODS;
        (*state.cast::<State>()).top = key;
    }
    true
}

/// The array's true length. Bit 7 of the flags says that `limit` was lowered from a power of two.
#[inline(always)]
unsafe fn array_len(table: *const Table) -> usize {
    // SAFETY: the table is live.
    let (flags, limit) = unsafe { ((*table).flags, (*table).limit as usize) };
    if flags & 0x80 == 0 || limit == 0 { limit } else { limit.next_power_of_two() }
}

#[inline]
pub(super) unsafe fn count(state: *mut lua_State, table: c_int) -> usize {
    // SAFETY: both parts are read within their lengths.
    unsafe {
        let table = table_at(state, table);
        let mut elements = (0..array_len(table)).map(|i| (*(*table).array.add(i)).tag & TYPE);
        let nodes = (0..1 << (*table).log_nodes).map(|i| (*(*table).nodes.add(i)).tag & TYPE);
        let filled = elements.position(|kind| kind == NIL).unwrap_or(array_len(table));
        filled + elements.chain(nodes).filter(|&kind| kind != NIL).count()
    }
}

#[inline(always)]
pub(super) unsafe fn next(state: *mut lua_State, table: c_int, cursor: &mut usize) -> Option<bool> {
    // SAFETY: the lengths are read anew at each step, so the cursor is in bounds even if the table
    // was resized. A node with a value has a live key.
    unsafe {
        let table = table_at(state, table);
        let elements = array_len(table);
        while *cursor < elements + (1 << (*table).log_nodes) {
            let at = *cursor;
            *cursor += 1;
            let (key, found) = if at < elements {
                (value(Payload { integer: at as i64 + 1 }, INTEGER), *(*table).array.add(at))
            } else {
                let node = (*table).nodes.add(at - elements);
                (Slot { payload: (*node).key, tag: (*node).key_tag }, *node.cast::<Slot>())
            };
            if found.tag & TYPE != NIL {
                let top = (*state.cast::<State>()).top;
                store(top.sub(2), key);
                store(top.sub(1), found);
                return Some(true);
            }
        }
    }
    Some(false)
}

#[inline(always)]
pub(super) unsafe fn allocator(state: *mut lua_State) -> (usize, *mut c_void) {
    // SAFETY: the state is valid.
    unsafe {
        let global = (*state.cast::<State>()).global;
        ((*global).allocator, (*global).allocator_data)
    }
}

pub(super) unsafe fn indexing_for_call(state: *mut lua_State) -> Option<bool> {
    const IN_C: u16 = 1 << 1;
    const OPCODE: u32 = 0x7f;
    const OP_SELF: u32 = 20;
    // SAFETY: a running C function has a caller. A Lua frame that has called out is past its first
    // instruction, and has saved its position.
    unsafe {
        let caller = (*(*state.cast::<State>()).call).previous;
        Some((*caller).status & IN_C == 0 && *(*caller).instruction.sub(1) & OPCODE == OP_SELF)
    }
}
