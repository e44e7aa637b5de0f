//! Lua functions that own a Rust closure.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_int;
use std::ptr::NonNull;
use std::rc::Rc;

use mlua::ffi::lua_State;

use super::trampoline::enter;
use super::{Entry, Finalize, Finalizer, Metatable, Shared, Stack, Value, prim};
use crate::error::{Error, Result};

/// The memory of the userdata that owns the closure.
struct Holder {
    /// The same as in the first upvalue, which through the C API would take another call to read.
    shared: *const Shared,
    /// The finalizer empties this, after which a resurrected function may still be called.
    closure: RefCell<Option<Box<dyn Any>>>,
}

impl<'a> Stack<'a> {
    /// Pushes a function that owns `body`, and drops it when it is collected.
    #[inline]
    pub(crate) fn push_boxed<F>(self, body: F) -> Result<Value<'a>>
    where
        F: Fn(Stack<'_>) -> Result<c_int> + 'static,
    {
        self.push_holding(Box::new(body), Entry(call::<F>))
    }

    /// `entry` is the `call` of the closure's own type.
    fn push_holding(self, closure: Box<dyn Any>, entry: Entry) -> Result<Value<'a>> {
        struct OfHolders(Metatable);
        let OfHolders(metatable) = self.stored(0, || {
            let metatable = self.push_metatable("closure")?;
            Ok(Rc::new(OfHolders(metatable.into_metatable(Some(Finalizer::of::<Holder>()))?)))
        })?;
        // A closing state runs no new finalizers, so the closure would leak.
        self.shared.lua()?;
        let empty = Holder { shared: self.shared, closure: RefCell::default() };
        // SAFETY: the memory is new, and sized and aligned for a `Holder`.
        let init = |memory: NonNull<u8>| unsafe { memory.cast().write(empty) };
        let holder = self.push_userdata(size_of::<Holder>(), 0, metatable, init)?.cast::<Holder>();
        // SAFETY: it was just initialised, and the stack keeps it alive.
        unsafe { holder.as_ref() }.closure.replace(Some(closure));
        self.push_owning(entry, holder.as_ptr(), 0)
    }
}

unsafe extern "C-unwind" fn call<F>(state: *mut lua_State) -> c_int
where
    F: Fn(Stack<'_>) -> Result<c_int> + 'static,
{
    // SAFETY: the function's data is the holder, which its next upvalue keeps allocated.
    let holder = unsafe { &*prim::upvalue(state, 2).cast::<Holder>() };
    // SAFETY: the state is running this function, and the `Shared` outlives it. `push_boxed` pairs
    // the function with a closure of its own type.
    unsafe {
        enter(
            &*holder.shared,
            state,
            false,
            #[inline(always)]
            |stack| holder.run::<F>(stack),
        )
    }
}

impl Holder {
    /// # Safety
    ///
    /// The closure is an `F`.
    #[inline(always)]
    unsafe fn run<F: Fn(Stack<'_>) -> Result<c_int>>(&self, stack: Stack<'_>) -> Result<c_int> {
        let held = self.closure.borrow();
        let closure = held.as_deref().ok_or_else(|| Error::access("the function was collected"))?;
        // SAFETY: by the caller's promise.
        let closure = unsafe { &*std::ptr::from_ref(closure).cast::<F>() };
        closure(stack)
    }
}

impl Finalize for Holder {
    unsafe fn finalize(memory: NonNull<u8>) -> bool {
        // SAFETY: the memory is a holder's.
        let holder = unsafe { memory.cast::<Self>().as_ref() };
        // Another finalizer may have resurrected the function, and be calling it.
        let closure = holder.closure.try_borrow_mut().map(|mut held| held.take());
        closure.is_ok()
    }
}
