//! Reading and assigning one property or element: the rule that makes views behave like tables.
//!
//! A spot has at most one view at a time, kept in its owner's table of views. When the spot gets a
//! new value, that view moves out with the old one, as a saved reference to a Lua table would.

use super::cell::{Element, Holding, Key, Lock, Step};
use super::create::{Path, link_to_views, push_keeper, push_view, relink};
use super::lens::{Lens, View};
use super::ty::Node;
use super::wording::borrow;
use crate::convert::{Filled, Mode, Slot};
use crate::error::Result;
use crate::stack::{Stack, Table, Value, WeakTable, shrink_by};

/// A place inside the object at stack index 1.
///
/// The `unsafe` methods require that the place holds the lens's `Value`.
#[derive(Clone, Copy)]
pub(super) struct Spot<'a> {
    pub(super) owner: Node<'a>,
    /// Its key in the owner's table of views.
    pub(super) label: Value<'a>,
    pub(super) offset: usize,
    /// For an element, how to find it, and the address of its key.
    pub(super) element: Option<(Element, *const u8)>,
    pub(super) lock: Option<Lock>,
}

/// An owner's views, by label.
#[derive(Clone, Copy)]
pub(super) enum Views<'a> {
    OfFields(Table<'a>),
    /// These may be many, so they are held weakly.
    OfElements(WeakTable<'a>),
}

/// A value that was taken out of its spot.
pub(super) enum Taken<'a, T> {
    Nothing,
    Value(T),
    /// The spot's view has it now.
    InView(Value<'a>),
}

impl<'a> Spot<'a> {
    #[inline(always)]
    fn stack(self) -> Stack<'a> {
        self.label.stack()
    }

    /// The address of the value in the owner's `data`, or null.
    #[inline(always)]
    pub(super) unsafe fn locate(self, data: *mut u8, write: bool) -> *mut u8 {
        match self.element {
            // SAFETY: the caller borrows the owner, whose element finder this is.
            Some((element, key)) => unsafe { element(data, key, write) },
            None => data.wrapping_add(self.offset),
        }
    }

    /// Leaves a read-only copy of the value, or nil, on top.
    #[inline(always)]
    pub(super) unsafe fn copy<T>(
        self,
        write: impl for<'s> FnOnce(&T, Slot<'s>) -> Result<Filled<'s>>,
    ) -> Result<()> {
        // SAFETY: by the caller's promise.
        unsafe { self.copy_as(Mode::Frozen, write) }
    }

    /// For a value that is about to be taken out for the script: converts it first, so that it stays
    /// if that fails. Objects move instead, and a value that has a view goes to that.
    pub(super) unsafe fn copy_ahead<L: Lens>(self) -> Result<Option<Value<'a>>> {
        if L::HOLDS_OBJECTS || (L::VIEW.is_some() && self.view()?.is_some()) {
            return Ok(None);
        }
        // SAFETY: by the caller's promise.
        unsafe { self.copy_as(Mode::Plain, L::write) }.map(|()| Some(self.stack().last()))
    }

    #[inline(always)]
    unsafe fn copy_as<T>(
        self,
        mode: Mode,
        write: impl for<'s> FnOnce(&T, Slot<'s>) -> Result<Filled<'s>>,
    ) -> Result<()> {
        let guard = borrow(self.owner, false)?;
        // SAFETY: the guard borrows the owner, and the spot holds a `T`.
        let value = unsafe {
            let value = self.locate(guard.data, false).cast::<T>();
            if self.element.is_some() && value.is_null() {
                return self.stack().push_nil();
            }
            &*value
        };
        Slot::offer(self.stack(), mode, |slot| write(value, slot)).map(drop)
    }

    /// Leaves the value or its view, or nil, on top. If a view of an element must be made,
    /// `keep_key` says how it finds the element from then on, and what it must keep alive for that.
    #[inline(always)]
    pub(super) unsafe fn read<L: Lens>(
        self,
        keep_key: impl FnOnce() -> Result<Option<(Key, Option<Value<'a>>)>>,
    ) -> Result<()> {
        let Some(view) = L::VIEW else {
            // SAFETY: by the caller's promise.
            return unsafe { self.copy(L::write) };
        };
        let guard = borrow(self.owner, false)?;
        // SAFETY: the guard borrows the owner, and the spot holds the lens's value.
        let is_vacant = unsafe {
            let value = self.locate(guard.data, false);
            value.is_null() || (view.optional && L::target(value, false).is_null())
        };
        drop(guard);
        if is_vacant {
            return self.stack().push_nil();
        }
        if self.view()?.is_some() {
            return Ok(());
        }
        self.make_view(view, keep_key()?)
    }

    /// The owner's userdata. At index 1 it may be the table that stands for an entity.
    #[inline]
    fn holder(self) -> Result<(Value<'a>, i32)> {
        let object = self.stack().at(1);
        let is_table = self.owner.holding() == Holding::Entity && object.table().is_some();
        Ok((if is_table { object.push_handle()? } else { object }, link_to_views(self.owner)))
    }

    /// Pushes the owner's table of views, if it has one yet.
    #[inline]
    pub(super) fn views(self) -> Result<Option<Views<'a>>> {
        let (holder, link) = self.holder()?;
        Ok(holder.link(link)?.table().map(|table| match self.element {
            None => Views::OfFields(table),
            Some(_) => Views::OfElements(WeakTable(table)),
        }))
    }

    /// Pushes an empty table of views, and readies the owner to take it.
    fn push_views(self) -> Result<Table<'a>> {
        let (holder, link) = self.holder()?;
        holder.open_links(link)?;
        match self.element {
            None => self.stack().push_table(0, 1),
            Some(_) => WeakTable::push(self.stack()).map(|views| views.0),
        }
    }

    pub(super) fn set_views(self, views: Table<'a>) -> Result<()> {
        let (holder, link) = self.holder()?;
        holder.set_link(link, views.value())
    }

    /// Leaves the spot's view on top, if it has one. That holds as of its return, though it may run
    /// finalizers first.
    #[inline]
    fn view(self) -> Result<Option<(Views<'a>, Value<'a>, Node<'a>)>> {
        loop {
            let Some(views) = self.views()? else { return Ok(None) };
            let view = match views {
                Views::OfFields(views) => Some(views.get(self.label)?),
                Views::OfElements(views) => views.get(self.label)?,
            };
            // A finalizer may have given the owner another table.
            if let Some(view) = view {
                return Ok(Node::of_userdata(view).map(|node| (views, view, node)));
            }
        }
    }

    #[inline(never)]
    fn make_view(self, view: View, key: Option<(Key, Option<Value<'a>>)>) -> Result<()> {
        let element = self.element.zip(key).map(|((element, _), (key, _))| (element, key));
        let path = Path {
            offset: self.offset,
            step: Step::new(element, view.project),
            key: key.and_then(|(_, holder)| holder),
            lock: self.lock,
        };
        // A finalizer drops such a key, and a view that comes back without it raises.
        let is_mortal =
            path.key.and_then(Node::of_userdata).is_some_and(|key| key.kind.drop.is_some());
        let made = push_view(self.holder()?.0, self.owner, (view.ty)(), path)?;
        let spare = if self.views()?.is_none() { Some(self.push_views()?) } else { None };
        // Allocating may have run a finalizer that read this spot too. Its table and its view win.
        if let (None, Some(spare)) = (self.views()?, spare) {
            self.set_views(spare)?;
        }
        if self.view()?.is_none() {
            match self.views()?.expect("the table was just set") {
                Views::OfFields(views) => views.set(self.label, made)?,
                Views::OfElements(views) if is_mortal => views.insert_mortal(self.label, made)?,
                Views::OfElements(views) => views.insert(self.label, made)?,
            }
            made.push()?;
        }
        Ok(())
    }

    /// Whether `value` is the view of this very spot.
    #[inline(always)]
    fn is_shown_by(self, value: Value<'a>) -> Result<bool> {
        let Some(node) = Node::of_userdata(value) else { return Ok(false) };
        if node.parent() != Some(self.owner) || node.offset() != self.offset {
            return Ok(false);
        }
        Ok(self.view()?.is_some_and(|(.., own)| own == node))
    }

    /// Converts `value`, and has `store` put it into the owner's data and return what it replaced.
    /// Converting comes first, so a refusal leaves the old value whole. The value takes `room` bytes
    /// in the owner.
    #[inline(always)]
    pub(super) unsafe fn assign<L: Lens>(
        self,
        value: Value<'a>,
        room: usize,
        store: impl FnOnce(*mut u8, L::Value) -> Result<Option<L::Value>>,
    ) -> Result<()> {
        if L::VIEW.is_some() && self.is_shown_by(value)? {
            let shown = Node::of_userdata(value).expect("it is a view");
            return borrow(shown, true).map(drop);
        }
        let new = L::read(value)?;
        let weight = self.admit::<L>(&new, room)?;
        // SAFETY: by the caller's promise.
        drop(unsafe { self.take::<L>(Some(Lock::Replaced), room, |data| store(data, new))? });
        self.stack().grow_by(weight);
        Ok(())
    }

    /// Checks that the owner may grow by `value` and `room` for it, and returns what that counts for.
    #[inline(always)]
    pub(super) fn admit<L: Lens>(self, value: &L::Value, room: usize) -> Result<usize> {
        if self.element.is_none() && !std::mem::needs_drop::<L::Value>() {
            return Ok(0);
        }
        self.stack().admit(|scale| {
            scale.add(room);
            L::weigh(value, scale);
        })
    }

    /// Has `take` remove the spot's value from the owner's data. If the spot has a view, the value
    /// goes to that, under `lock`. It took `room` bytes in the owner.
    #[inline(always)]
    pub(super) unsafe fn take<L: Lens>(
        self,
        lock: Option<Lock>,
        room: usize,
        take: impl FnOnce(*mut u8) -> Result<Option<L::Value>>,
    ) -> Result<Taken<'a, L::Value>> {
        let mut moving = None;
        if L::VIEW.is_some() && self.view()?.is_some() {
            // Allocating can fail or run finalizers, so it is done before anything changes.
            let keeper = push_keeper::<L>(self.stack(), lock)?;
            moving = self.view()?.map(|view| (keeper, view));
            self.stack().reserve(8)?;
        }
        let old = take(borrow(self.owner, true)?.data)?;
        if let Some(old) = old.as_ref().filter(|_| room > 0 || std::mem::needs_drop::<L::Value>()) {
            shrink_by(|scale| {
                scale.add(room);
                if moving.is_none() {
                    L::weigh(old, scale);
                }
            });
        }
        match (old, moving) {
            (None, _) => Ok(Taken::Nothing),
            (Some(old), None) => Ok(Taken::Value(old)),
            (Some(old), Some((keeper, (views, view, node)))) => {
                let (userdata, root) = (keeper.userdata, keeper.node);
                keeper.fill(old);
                relink(view, userdata)?;
                // SAFETY: the keeper holds the spot's old value, and the view now links to it.
                unsafe { node.move_to(root) };
                match views {
                    Views::OfFields(views) => _ = views.replace(self.label, self.stack().push(())?),
                    Views::OfElements(views) => views.remove(self.label, view),
                }
                Ok(Taken::InView(view))
            }
        }
    }
}

impl<'a, T> Taken<'a, T> {
    /// Leaves the value on top, as the script's own, or else the `copy` that was made ahead.
    pub(super) fn give<L: Lens<Value = T>>(
        self,
        stack: Stack<'a>,
        copy: Option<Value<'a>>,
    ) -> Result<()> {
        match self {
            Self::Nothing => stack.push_nil(),
            Self::Value(value) => match copy {
                Some(copy) => copy.put(),
                None => Slot::offer(stack, Mode::Plain, |slot| L::give(value, slot)).map(drop),
            },
            // The view of an `Option` that Rust has since emptied.
            Self::InView(view)
                if Node::of(view).is_some_and(|node| node.borrow(false).is_err()) =>
            {
                stack.push_nil()
            }
            Self::InView(view) => view.push().map(drop),
        }
    }
}
