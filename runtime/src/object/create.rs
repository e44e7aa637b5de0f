//! Making the userdata of roots and views.
//!
//! The memory is a node, then the tail that its holding calls for, then an owned value. A userdata
//! has *links*, which keep other Lua values alive:
//!
//! | Link | Root             | View                      |
//! |------|------------------|---------------------------|
//! | 1    | table of views   | its parent                |
//! | 2    |                  | table of views            |
//! | 3    |                  | root that holds a map key |

use std::ffi::c_int;
use std::ptr::NonNull;

use super::cell::{self, Holding, Lock, Step};
use super::lens::{Lens, weigher_through};
use super::metatable::Metatable;
use super::ty::{Form, Node, Type, dropper};
use crate::error::{Error, ErrorKind, Result};
use crate::stack::{MAX_NESTING, Stack, TETHERS_PAY, USERDATA_ALIGN, Value};

pub(crate) const CHILDREN_OF_ROOT: c_int = 1;
const PARENT: c_int = 1;
const CHILDREN_OF_VIEW: c_int = 2;
const KEY: c_int = 3;

/// The number of the link to a node's table of views.
#[inline(always)]
pub(super) fn link_to_views(node: Node<'_>) -> c_int {
    if node.holding() == Holding::View { CHILDREN_OF_VIEW } else { CHILDREN_OF_ROOT }
}

/// Pushes a userdata that starts with `node` and `tail`, with `spare` bytes after them.
#[inline(always)]
fn push_node<'a, Tail>(
    stack: Stack<'a>,
    metatable: &Metatable,
    links: c_int,
    (node, tail): (cell::Node<Type>, Tail),
    spare: usize,
) -> Result<Node<'a>> {
    const { assert!(align_of::<Tail>() <= USERDATA_ALIGN && !std::mem::needs_drop::<Tail>()) };
    let header = size_of::<cell::Node<Type>>() + size_of::<Tail>().next_multiple_of(USERDATA_ALIGN);
    // SAFETY: the memory is new, with room and alignment for both, and the stack keeps it.
    unsafe {
        let write = |memory: NonNull<u8>| {
            memory.cast().write(node);
            Node::new(memory).tail::<Tail>().write(tail);
        };
        Ok(Node::new(stack.push_userdata(header + spare, links, &metatable.table, write)?))
    }
}

/// A root on the stack that has room for a `T`, but no value yet.
pub(crate) struct Vacancy<'a, T> {
    pub(crate) userdata: Value<'a>,
    pub(crate) node: Node<'a>,
    room: *mut T,
}

impl<T> Vacancy<'_, T> {
    #[inline(always)]
    pub(crate) fn fill(self, value: T) {
        // SAFETY: the room is sized and aligned for a `T`, inside a userdata that is on the stack.
        unsafe { self.room.write(value) };
        self.node.data().set(self.room.cast());
    }
}

/// Pushes a root for a `T`, whose type is `ty`. Allocating comes first, so that a failure leaves
/// the value with the caller.
#[inline(always)]
pub(crate) fn push_root<'a, T, Tail>(
    stack: Stack<'a>,
    ty: &'static Type,
    holding: Holding,
    lock: Option<Lock>,
    tail: Tail,
) -> Result<Vacancy<'a, T>> {
    if std::mem::needs_drop::<T>() {
        // A closing state runs no new finalizers, so the value would leak.
        stack.shared().lua()?;
    }
    let metatable = Metatable::of(stack, ty)?;
    let links = if holding == Holding::Entity { CHILDREN_OF_ROOT } else { metatable.children };
    let spare = size_of::<T>() + align_of::<T>().saturating_sub(USERDATA_ALIGN);
    let header = (cell::Node::root(ty, holding, lock), tail);
    let node = push_node(stack, metatable, links, header, spare)?;
    let end = node.tail::<u8>().wrapping_add(size_of::<Tail>());
    let room = end.map_addr(|address| address.next_multiple_of(align_of::<T>())).cast();
    Ok(Vacancy { userdata: stack.last(), node, room })
}

/// Pushes a root that holds a value on a view's behalf.
pub(super) fn push_keeper<L: Lens>(
    stack: Stack<'_>,
    lock: Option<Lock>,
) -> Result<Vacancy<'_, L::Value>> {
    let ty = &const {
        let (drop, weigh) = (dropper::<L::Value>(), weigher_through::<L>());
        Type { name: "value", drop, weigh, copy: None, form: Form::Kept }
    };
    push_root(stack, ty, Holding::Owned, lock, ())
}

/// Pushes a root for data that lives elsewhere.
pub(super) fn push_lent<'a>(
    stack: Stack<'a>,
    ty: &'static Type,
    lock: Option<Lock>,
) -> Result<Node<'a>> {
    let metatable = Metatable::of(stack, ty)?;
    let header = (cell::Node::root(ty, Holding::Lent, lock), ());
    push_node(stack, metatable, metatable.children, header, 0)
}

/// Where a new view leads, from its parent.
pub(super) struct Path<'a> {
    pub(super) offset: usize,
    pub(super) step: Option<Step>,
    /// The root that holds the step's key.
    pub(super) key: Option<Value<'a>>,
    pub(super) lock: Option<Lock>,
}

/// Pushes a view of type `ty`, and links it to `parent`, which is the userdata of `node`.
pub(super) fn push_view<'a>(
    parent: Value<'a>,
    node: Node<'a>,
    ty: &'static Type,
    Path { offset, step, key, lock }: Path<'a>,
) -> Result<Value<'a>> {
    let stack = parent.stack();
    if node.depth() >= MAX_NESTING {
        let message = format_args!("views nest more than {MAX_NESTING} levels deep");
        return Err(Error::of(ErrorKind::Limit, message));
    }
    let metatable = Metatable::of(stack, ty)?;
    let links = if key.is_some() { KEY } else { PARENT + metatable.children };
    // An entity's root lets go of its views when it is despawned, as a tether needs. What is tethered
    // goes one collection late, so the view must never move out with a value that needs dropping.
    let is_plain = links == PARENT && step.is_none() && ty.drop.is_none();
    let is_tethered = TETHERS_PAY && is_plain && node.holding() == Holding::Entity;
    let links = if is_tethered { 0 } else { links };
    let header = cell::Node::view(ty, node, offset, step.is_some(), lock);
    match step {
        Some(step) => push_node(stack, metatable, links, (header, step), 0)?,
        None => push_node(stack, metatable, links, (header, ()), 0)?,
    };
    let view = stack.last();
    if is_tethered {
        view.tether(parent)?
    } else {
        view.open_links(links)?;
        view.set_link(PARENT, parent)?
    }
    if let Some(key) = key {
        view.set_link(KEY, key)?;
    }
    Ok(view)
}

/// Has `view` keep another parent alive. It cannot fail once the stack has room for four values.
pub(super) fn relink<'a>(view: Value<'a>, parent: Value<'a>) -> Result<()> {
    if TETHERS_PAY && view.retether(parent)? { Ok(()) } else { view.set_link(PARENT, parent) }
}
