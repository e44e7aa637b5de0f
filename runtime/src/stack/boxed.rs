//! Lua functions that own a Rust closure.

use std::any::Any;
use std::cell::RefCell;
use std::ffi::c_int;
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::Rc;

use mlua::ffi::lua_State;

use super::trampoline::enter;
use super::{
    Entry, Finalize, Finalizer, Metatable, Native, Pinned, Shared, Stack, Value, prim, script,
};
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
        let holder = self.push_holder(Box::new(body))?;
        self.push_owning(Entry(call::<F>), holder.as_ptr(), 0)
    }

    /// Like [`push_boxed`](Self::push_boxed), for a function without arguments that one loop calls.
    ///
    /// LuaJIT compiles a loop for one C function, and a new one makes it start over at every step.
    /// So there the function is Lua's, and calls one that all of its type share.
    #[inline]
    pub(crate) fn push_iterator<F>(self, body: F) -> Result<Value<'a>>
    where
        F: Fn(Stack<'_>) -> Result<c_int> + 'static,
    {
        if !cfg!(feature = "luajit") {
            return self.push_boxed(body);
        }
        let Step::<F>(wrap, _) = self.stored(0, || {
            let push_step = || self.push_function(Entry::of::<Step<F>>()).map(drop);
            let wrap = self.run_own(script!("iterator.lua"), None, push_step)?;
            Ok(Rc::new(Step(Pinned::new(wrap)?, PhantomData)))
        })?;
        let iterator = wrap.push(self)?;
        self.push_holder(Box::new(body))?;
        self.call_own(iterator, 1).map(|()| iterator)
    }

    fn metatable_of_holders(self) -> Result<&'a Metatable> {
        struct OfHolders(Metatable);
        let OfHolders(metatable) = self.stored(0, || {
            let metatable = self.push_metatable("closure")?;
            Ok(Rc::new(OfHolders(metatable.into_metatable(Some(Finalizer::of::<Holder>()))?)))
        })?;
        Ok(metatable)
    }

    fn push_holder(self, closure: Box<dyn Any>) -> Result<NonNull<Holder>> {
        let metatable = self.metatable_of_holders()?;
        // A closing state runs no new finalizers, so the closure would leak.
        self.shared.lua()?;
        let empty = Holder { shared: self.shared, closure: RefCell::default() };
        // SAFETY: the memory is new, and sized and aligned for a `Holder`.
        let init = |memory: NonNull<u8>| unsafe { memory.cast().write(empty) };
        let holder = self.push_userdata(size_of::<Holder>(), 0, metatable, init)?.cast::<Holder>();
        // SAFETY: it was just initialised, and the stack keeps it alive.
        unsafe { holder.as_ref() }.closure.replace(Some(closure));
        Ok(holder)
    }
}

/// Runs the `F` of the holder that it is given. As a value, it has the function that wraps it.
struct Step<F>(Pinned, PhantomData<F>);

impl<F: Fn(Stack<'_>) -> Result<c_int> + 'static> Native for Step<F> {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let given = stack.at(1);
        if !given.has(stack.metatable_of_holders()?)? {
            return Err(given.mismatch("iterator"));
        }
        // SAFETY: a userdata with that metatable is a holder, and its slot keeps it.
        let holder = unsafe { &*given.userdata_memory().cast::<Holder>() };
        let held = holder.closure.borrow();
        held.as_deref().and_then(<dyn Any>::downcast_ref::<F>).ok_or_else(collected)?(stack)
    }
}

#[cold]
fn collected() -> Error {
    Error::access("the function was collected")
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
        let closure = held.as_deref().ok_or_else(collected)?;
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
