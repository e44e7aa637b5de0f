//! The host's state, handed to bound functions by type.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::marker::PhantomData;
use std::ptr::NonNull;

use super::{Borrowed, Fit, Holder, Lends, Shape, Takes};
use crate::error::{Error, Result, words};
use crate::stack::Value;

/// A state's context of type `T`: the value that it owns, and one that is lent and comes first.
pub(crate) struct Context<T> {
    owned: RefCell<Option<T>>,
    lent: Cell<Option<NonNull<RefCell<NonNull<T>>>>>,
}

impl<T> Default for Context<T> {
    fn default() -> Self {
        Self { owned: RefCell::new(None), lent: Cell::new(None) }
    }
}

impl<T> Context<T> {
    /// Replaces the owned value, and returns the old one.
    pub(crate) fn set(&self, value: T) -> Result<Option<T>> {
        Ok(self.owned.try_borrow_mut().map_err(|_| Self::in_use())?.replace(value))
    }

    pub(crate) fn owned_mut(&self) -> Result<RefMut<'_, T>> {
        let owned = self.owned.try_borrow_mut().map_err(|_| Self::in_use())?;
        RefMut::filter_map(owned, Option::as_mut).map_err(|_| Self::missing())
    }

    pub(crate) fn lend<R>(&self, value: &mut T, body: impl FnOnce() -> R) -> R {
        struct Restore<'a, T>(&'a Cell<Option<T>>, Option<T>);
        impl<T> Drop for Restore<'_, T> {
            fn drop(&mut self) {
                self.0.set(self.1.take());
            }
        }
        let loan = RefCell::new(NonNull::from(value));
        let _restore = Restore(&self.lent, self.lent.replace(Some(NonNull::from(&loan))));
        body()
    }

    /// The running loan.
    ///
    /// # Safety
    ///
    /// The caller is a bound function, and keeps nothing past its return. It started inside `lend`,
    /// so it also returns inside it.
    unsafe fn loan(&self) -> Option<&RefCell<NonNull<T>>> {
        // SAFETY: by the caller's promise, `lend` still holds the cell.
        self.lent.get().map(|loan| unsafe { loan.as_ref() })
    }

    #[cold]
    fn in_use() -> Error {
        Error::access(format_args!("the {} context is already in use", words::rust_name::<T>()))
    }

    #[cold]
    fn missing() -> Error {
        Error::access(format_args!(
            "no context of type {}; the host gives one with `set_context` or `with_context`",
            words::rust_name::<T>()
        ))
    }
}

/// Stands for a `#[lua(context)]` parameter of type `R`.
pub struct InContext<R>(PhantomData<R>);

/// Holds the context, and once it is borrowed, the guard `G`.
pub struct ContextHolder<'f, T, G>(&'f Context<T>, Option<G>);

macro_rules! context_params {
    ($($reference:ty, $Guard:ident;)*) => {$(
        impl<T: 'static> Borrowed for InContext<$reference> {
            type Holder<'f> = ContextHolder<'f, T, $Guard<'f, T>>;
            const TAKES: Takes = Takes::Nothing;

            #[inline]
            fn hold(value: Value<'_>) -> Result<Self::Holder<'_>> {
                Ok(ContextHolder(value.stack().singleton()?, None))
            }

            fn fit(_: Value<'_>) -> Fit {
                Fit::Exact
            }

            fn accepts() -> Shape {
                Shape::Any
            }
        }
    )*};
}

context_params! {
    &T, Ref;
    &mut T, RefMut;
}

impl<'f, T: 'static> Lends for ContextHolder<'f, T, Ref<'f, T>> {
    type Item<'h> = &'h T;
}

impl<'f, T: 'static> Holder for ContextHolder<'f, T, Ref<'f, T>> {
    #[inline]
    fn get(&mut self) -> Result<&T> {
        let in_use = |_| Context::<T>::in_use();
        // SAFETY: a holder lives within its call. The loan's cell guards the lent value.
        let guard = unsafe {
            match self.0.loan() {
                Some(loan) => Ref::map(loan.try_borrow().map_err(in_use)?, |value| value.as_ref()),
                None => Ref::filter_map(self.0.owned.try_borrow().map_err(in_use)?, Option::as_ref)
                    .map_err(|_| Context::<T>::missing())?,
            }
        };
        Ok(self.1.insert(guard))
    }
}

impl<'f, T: 'static> Lends for ContextHolder<'f, T, RefMut<'f, T>> {
    type Item<'h> = &'h mut T;
}

impl<'f, T: 'static> Holder for ContextHolder<'f, T, RefMut<'f, T>> {
    #[inline]
    fn get(&mut self) -> Result<&mut T> {
        let in_use = |_| Context::<T>::in_use();
        // SAFETY: a holder lives within its call. The loan's cell guards the lent value.
        let guard = unsafe {
            match self.0.loan() {
                Some(loan) => RefMut::map(loan.try_borrow_mut().map_err(in_use)?, |v| v.as_mut()),
                None => self.0.owned_mut()?,
            }
        };
        Ok(self.1.insert(guard))
    }
}
