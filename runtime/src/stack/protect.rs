//! Protected calls: the ways into Lua that can fail, and what their failures become.

use std::ffi::{CString, c_int};

use mlua::ffi::{self, lua_State};

use super::trampoline::catching;
use super::{Entry, Kind, Native, Pinned, Stack, Table, Value, allocator};
use crate::error::{Error, ErrorKind, Result};

impl<'a> Stack<'a> {
    /// Runs `body` in a frame of its own that starts with the top `args` values, which are popped,
    /// and keeps the last `results` values that it leaves. A Lua error comes back as `Err`.
    ///
    /// # Safety
    ///
    /// `body` must use the C API rightly, and must not panic. Being `Copy`, it owns nothing that
    /// a jump out of it could leak.
    #[inline(never)]
    pub(super) unsafe fn protect<R: Copy, F: FnOnce(*mut lua_State) -> R + Copy>(
        self,
        args: c_int,
        results: c_int,
        body: F,
    ) -> Result<R> {
        unsafe extern "C-unwind" fn run<R, F: FnOnce(*mut lua_State) -> R + Copy>(
            state: *mut lua_State,
        ) -> c_int {
            // SAFETY: the last argument points to the job, which outlives the call.
            unsafe {
                let job = ffi::lua_touserdata(state, -1).cast::<(F, c_int, Option<R>)>();
                ffi::lua_pop(state, 1);
                (*job).2 = Some((*job).0(state));
                (*job).1
            }
        }
        self.reserve(results.max(2))?;
        let mut job = (body, results, None);
        let state = self.state();
        // SAFETY: there is room, and a C function without upvalues is pushed without allocating.
        let status = unsafe {
            ffi::lua_pushcfunction(state, run::<R, F>);
            if args > 0 {
                ffi::lua_insert(state, -args - 1);
            }
            ffi::lua_pushlightuserdata(state, (&raw mut job).cast());
            ffi::lua_pcall(state, args + 1, results, 0)
        };
        match job.2 {
            Some(result) if status == ffi::LUA_OK => Ok(result),
            _ => Err(self.pop_error(status)),
        }
    }

    #[inline(always)]
    pub(super) fn allocation_is_safe(self) -> bool {
        // SAFETY: the state is valid.
        unsafe { allocator::cannot_fail(self.state(), self.shared.trusted_allocator) }
    }

    /// Like [`protect`](Self::protect), for a body that raises only when memory runs out. When that
    /// cannot happen it runs in the current frame.
    ///
    /// # Safety
    ///
    /// As for `protect`. The body must also have room, use only negative indices, and replace
    /// exactly `args` values with `results`.
    #[inline(always)]
    pub(super) unsafe fn allocate<R: Copy>(
        self,
        args: c_int,
        results: c_int,
        body: impl FnOnce(*mut lua_State) -> R + Copy,
    ) -> Result<R> {
        if self.allocation_is_safe() {
            return Ok(body(self.state()));
        }
        // SAFETY: by the caller's promise.
        unsafe { self.protect(args, results, body) }
    }

    /// Pushes the message handler that [`call`](Self::call) needs below the function.
    #[inline(always)]
    pub(crate) fn push_handler(self) -> Result<Value<'a>> {
        match self.shared.message_handler.get() {
            Some(handler) => handler.push(self),
            None => self.push_new_handler(),
        }
    }

    #[cold]
    fn push_new_handler(self) -> Result<Value<'a>> {
        let handler = self.push_function(Entry::of::<Trace>())?;
        _ = self.shared.message_handler.set(Pinned::new(handler)?);
        Ok(handler)
    }

    /// Calls `function` with the values above it. All its results take their place.
    #[inline(always)]
    pub(crate) fn call(self, handler: Value<'a>, function: Value<'a>) -> Result<()> {
        let args = self.top() - function.index;
        assert!(args >= 0 && handler.index < function.index);
        // SAFETY: the function and the handler are in the frame, as just checked.
        match unsafe { ffi::lua_pcall(self.state(), args, ffi::LUA_MULTRET, handler.index) } {
            ffi::LUA_OK => Ok(()),
            status => Err(self.pop_traced_error(status)),
        }
    }

    /// Makes many calls under one protection, which is cheaper than one each.
    ///
    /// `next` runs in a new frame that starts with copies of the `count` values from `first`. It
    /// leaves a function and its arguments on top and returns how many, or `None` to stop.
    /// Results are dropped. The outer error is `next`'s own; the inner one is from a call.
    #[inline]
    pub(crate) fn call_many<C, F>(
        self,
        first: Value<'a>,
        count: c_int,
        cursor: &mut C,
        next: F,
    ) -> Result<Result<()>>
    where
        F: for<'s> Fn(Stack<'s>, &mut C) -> Result<Option<c_int>> + Copy,
    {
        struct Job<'a, C, F> {
            stack: Stack<'a>,
            cursor: &'a mut C,
            next: F,
            has_called: bool,
            failure: Option<Error>,
        }
        unsafe extern "C-unwind" fn run<C, F>(state: *mut lua_State) -> c_int
        where
            F: for<'s> Fn(Stack<'s>, &mut C) -> Result<Option<c_int>> + Copy,
        {
            // SAFETY: the last argument points to the job, which outlives the call. This frame owns
            // nothing while a function runs, so an error may jump over it.
            unsafe {
                let job = &mut *ffi::lua_touserdata(state, -1).cast::<Job<'_, C, F>>();
                let (stack, next) = (job.stack, job.next);
                let kept = stack.top() - 1;
                loop {
                    stack.truncate(kept);
                    let args = match catching(|| next(stack, job.cursor)) {
                        Ok(Some(args)) => args,
                        done => {
                            job.failure = done.err();
                            return 0;
                        }
                    };
                    job.has_called = true;
                    ffi::lua_call(state, args, 0);
                }
            }
        }
        let _scope = self.scope();
        let mut job = Job { stack: self, cursor, next, has_called: false, failure: None };
        let handler = self.push_handler()?;
        self.reserve(1)?;
        // SAFETY: there is room, and a C function without upvalues is pushed without allocating.
        unsafe { ffi::lua_pushcfunction(self.state(), run::<C, F>) };
        let function = self.last();
        (0..count).try_for_each(|n| self.at(first.index + n).push().map(drop))?;
        self.push_address(&raw mut job)?;
        match (self.call(handler, function), job.failure) {
            (_, Some(failure)) => Err(failure),
            (Err(error), _) if !job.has_called => Err(error),
            (called, _) => Ok(called),
        }
    }

    /// Compiles Lua text, never a binary chunk, and pushes it as a function. `name` is in Lua's
    /// form: `@file` or `=label`.
    pub(crate) fn load(
        self,
        source: &[u8],
        name: &str,
        environment: Option<Table<'a>>,
    ) -> Result<Value<'a>> {
        let name = CString::new(name.replace('\0', "\\0")).expect("it has no NUL");
        self.reserve(2)?;
        // SAFETY: there is room, and loading reports its failures without raising.
        let status = unsafe {
            let (text, len) = (source.as_ptr().cast(), source.len());
            ffi::luaL_loadbufferx(self.state(), text, len, name.as_ptr(), c"t".as_ptr())
        };
        if status != ffi::LUA_OK {
            return Err(self.pop_error(status));
        }
        if let Some(environment) = environment {
            environment.value().push()?;
            // SAFETY: a chunk's one upvalue is its environment. Setting it pops the table.
            unsafe { ffi::lua_setupvalue(self.state(), -2, 1) };
        }
        Ok(self.last())
    }

    #[cold]
    fn pop_traced_error(self, status: c_int) -> Error {
        let traceback = self.shared.traceback.take().filter(|_| status == ffi::LUA_ERRRUN);
        self.pop_error(status).traced(traceback)
    }

    /// Turns the error value on top into an [`Error`].
    #[cold]
    #[inline(never)]
    pub(super) fn pop_error(self, status: c_int) -> Error {
        let value = self.last();
        let raised = self.shared.raised.take();
        let error = match (status, value.bytes().map(std::str::from_utf8)) {
            (ffi::LUA_ERRMEM, _) => Error::of(ErrorKind::Memory, "not enough memory"),
            (ffi::LUA_ERRSYNTAX, _) => {
                Error::syntax(&String::from_utf8_lossy(value.bytes().unwrap_or_default()))
            }
            // A script may have added to the message on its way out, as `coroutine.wrap` does.
            (_, Some(Ok(text))) => match raised {
                Some(raised) if text.contains(raised.message()) => {
                    raised.reworded(|_| text.to_owned())
                }
                _ => Error::script(text),
            },
            _ => self.nested(|| Ok(self.thrown_error(value))).unwrap_or_else(|error| error),
        };
        self.truncate(value.index - 1);
        error.placed(String::new)
    }

    /// An error that keeps a thrown value, so that it can be thrown again.
    fn thrown_error(self, value: Value<'a>) -> Error {
        let describable = matches!(value.kind(), Kind::String | Kind::Number)
            || value.metafield(c"__tostring").is_ok_and(|field| field.is_some());
        let (lua, thrown) = match self.shared.lua().and_then(|lua| Ok((lua, value.to_mlua()?))) {
            Ok((_, mlua::Value::Error(error))) => return (*error).into(),
            Ok(found) => found,
            Err(error) => return error,
        };
        let text = describable.then(|| value.to_text().ok()).flatten();
        let text = text.unwrap_or_else(|| format!("error object is a {} value", value.type_name()));
        let error = Error::script(text).placed(String::new);
        match lua.create_registry_value(thrown) {
            Ok(key) => error.throwing(key),
            Err(_) => error,
        }
    }

    /// The traceback of `thread`, from `level` outwards.
    pub(super) fn traceback(self, thread: *mut lua_State, level: c_int) -> Option<String> {
        let _scope = self.scope();
        // The protected call is a level of its own on the running thread.
        let level = level + c_int::from(thread == self.state());
        // SAFETY: both threads are valid, and the body leaves one string.
        let traced = unsafe {
            self.protect(0, 1, |state| ffi::luaL_traceback(state, thread, std::ptr::null(), level))
        };
        traced.ok()?;
        Some(String::from_utf8_lossy(self.last().bytes()?).into_owned())
    }
}

/// The message handler. It leaves the error value alone and puts the traceback aside.
struct Trace;

impl Native for Trace {
    fn call(stack: Stack<'_>) -> Result<c_int> {
        let raised = stack.shared.raised.take();
        stack.shared.traceback.set(stack.traceback(stack.state(), 1));
        stack.shared.raised.set(raised);
        Ok(1)
    }
}
