//! Many calls under one protection, which is cheaper than one each.

use std::cell::Cell;
use std::ffi::c_int;

use mlua::ffi;

use super::limits::hook;
use super::trampoline::catching;
use super::{Stack, Table, Value, prim};
use crate::error::Result;

/// The frame of a loop over a class's entities: a method's name, its arguments, the class's list
/// and the class's table.
#[derive(Clone, Copy)]
pub(crate) struct Batch<'a> {
    stack: Stack<'a>,
    args: c_int,
    /// Whether the frame may hold more than that.
    is_littered: &'a Cell<bool>,
}

impl<'a> Batch<'a> {
    /// The stack, with just the frame's own values, for pushing a call above them.
    #[inline(always)]
    pub(crate) fn stack(self) -> Stack<'a> {
        self.tidy();
        self.is_littered.set(true);
        self.stack
    }

    /// Pushes `class[name], list[n], arguments...`. It declines anything but a function for a table
    /// that lacks the name itself, and may decline that too.
    #[inline(always)]
    pub(crate) fn try_push_call(self, n: u32) -> bool {
        self.tidy();
        // SAFETY: the frame is as the primitive needs it, and has room.
        let is_pushed =
            unsafe { prim::try_push_method_call(self.stack.state(), self.args, n.into()) };
        self.stack.moved(if is_pushed { self.args + 2 } else { 0 });
        is_pushed
    }

    /// Moves on to another class.
    pub(crate) fn set_class(self, list: Table<'a>, class: Table<'a>) -> Result<()> {
        self.stack.at(self.args + 2).assign(list.value())?;
        self.stack.at(self.args + 3).assign(class.value())
    }

    #[inline(always)]
    fn tidy(self) {
        if self.is_littered.get() {
            std::hint::cold_path();
            self.is_littered.set(false);
            self.stack.truncate(self.args + 3);
        }
    }
}

impl<'a> Stack<'a> {
    /// Has `next` leave calls on top, and makes each, until it returns `false` or a call fails.
    ///
    /// The `args` arguments follow `name`. A call is a function, an entity and those arguments, and
    /// its results are dropped. The outer error is `next`'s own; the inner one is from a call.
    #[inline]
    pub(crate) fn call_many<C, F>(
        self,
        (name, args): (Value<'a>, c_int),
        [list, class]: [Table<'a>; 2],
        cursor: &mut C,
        next: F,
    ) -> Result<Result<()>>
    where
        F: for<'s> Fn(Batch<'s>, &mut C) -> Result<bool> + Copy,
    {
        let _scope = self.scope();
        let handler = self.push_handler()?;
        let values = (0..=args).map(|n| self.at(name.index + n));
        values.chain([list.value(), class.value()]).try_for_each(|value| value.push().map(drop))?;
        let (mut has_called, mut failure) = (false, None);
        let mut job = |state| {
            self.recount();
            let is_timed = self.is_timed();
            let batch = Batch { stack: self, args, is_littered: &Cell::new(false) };
            if let Err(error) = catching(|| self.reserve(args + 3)) {
                failure = Some(error);
                return 0;
            }
            loop {
                match catching(|| next(batch, cursor)) {
                    Ok(true) => has_called = true,
                    done => {
                        failure = done.err();
                        return 0;
                    }
                }
                // SAFETY: `next` left a function and its arguments. This frame owns nothing
                // meanwhile, so an error may jump over it.
                unsafe {
                    ffi::lua_call(state, args + 1, 0);
                    self.moved(-args - 2);
                    // An overrun that is noticed any later would be laid on the next entity.
                    if is_timed {
                        hook::check_now(state);
                    }
                }
            }
        };
        // SAFETY: the job lets no panic out, and gets the values just pushed.
        let status = unsafe { self.run_job(args + 3, 0, handler.index, &mut job) }?;
        let called =
            if status == ffi::LUA_OK { Ok(()) } else { Err(self.pop_traced_error(status)) };
        match (called, failure) {
            (_, Some(failure)) => Err(failure),
            (Err(error), _) if !has_called => Err(error),
            (called, _) => Ok(called),
        }
    }
}
