//! Refuses chosen allocations, by standing between Lua and mlua's allocator.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::rc::Rc;

use mlua::{Lua, ffi};

/// Whether Lua answers a refusal with an emergency collection, and then asks again.
const RETRIES: bool = !cfg!(any(feature = "lua51", feature = "luajit"));

/// Which requests for more memory to refuse. They are counted from zero.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    Plenty,
    /// This one, and all after it.
    From(usize),
    /// This one, and its retry.
    Only(usize),
    /// Each new block but no retry, so that a full collection runs inside the allocation.
    FirstTries,
}

impl Plan {
    pub fn may_fail(&self) -> bool {
        matches!(self, Self::From(_) | Self::Only(_))
    }
}

pub struct Report {
    pub first_refused: Option<usize>,
}

/// Has `attempt` try each plan, until the refusal lies beyond its last allocation.
pub fn each_plan(stride: usize, mut attempt: impl FnMut(Plan) -> Report) {
    attempt(Plan::Plenty);
    if RETRIES {
        attempt(Plan::FirstTries);
    }
    // A thinned sweep gives the two plans different allocations.
    for (plan, first) in [(Plan::From as fn(_) -> _, 0), (Plan::Only, stride / 2)] {
        for nth in (first..).step_by(stride) {
            if attempt(plan(nth)).first_refused.is_none() {
                break;
            }
        }
    }
}

/// The block, its old size and its new size.
type Request = (*mut c_void, usize, usize);

struct Gate {
    inner: ffi::lua_Alloc,
    inner_data: *mut c_void,
    plan: Cell<Plan>,
    count: Cell<usize>,
    first_refused: Cell<Option<usize>>,
    awaited_retry: Cell<Option<Request>>,
    /// On LuaJIT, the size of each block that was given out through here.
    sizes: RefCell<HashMap<*mut c_void, usize>>,
    is_miscounted: Cell<bool>,
}

impl Gate {
    fn refuses(&self, request: Request) -> bool {
        let is_retry = self.awaited_retry.take() == Some(request);
        let nth = self.count.get();
        self.count.set(nth + usize::from(!is_retry));
        let is_refused = match self.plan.get() {
            Plan::Plenty => false,
            Plan::From(first) => is_retry || nth >= first,
            Plan::Only(only) => is_retry || nth == only,
            // Lua does not retry when it cannot resize a stack.
            Plan::FirstTries => !is_retry && request.0.is_null(),
        };
        if is_refused && !is_retry {
            self.first_refused.set(self.first_refused.get().or(Some(nth)));
            self.awaited_retry.set(RETRIES.then_some(request));
        }
        is_refused
    }

    fn record(&self, (block, old, new): Request, given: *mut c_void) {
        let mut sizes = self.sizes.borrow_mut();
        if sizes.remove(&block).is_some_and(|size| size != old) || (block.is_null() && old > 0) {
            self.is_miscounted.set(true);
        }
        if !given.is_null() {
            sizes.insert(given, new);
        }
    }
}

unsafe extern "C" fn allocate(
    gate: *mut c_void,
    block: *mut c_void,
    old: usize,
    new: usize,
) -> *mut c_void {
    // SAFETY: `Famine` installs this with its gate, and removes it before the gate drops.
    let gate = unsafe { &*gate.cast::<Gate>() };
    // Lua relies on shrinking to succeed. Without a block, `old` is no size.
    let grows = new > if block.is_null() { 0 } else { old };
    if grows && gate.refuses((block, old, new)) {
        return null_mut();
    }
    // SAFETY: the state's own allocator gets Lua's request as it came.
    let given = unsafe { (gate.inner)(gate.inner_data, block, old, new) };
    if cfg!(feature = "luajit") {
        gate.record((block, old, new), given);
    }
    given
}

/// Keeps a state open, with a gate in front of its allocator.
pub struct Famine {
    lua: Lua,
    gate: Rc<Gate>,
}

impl Famine {
    pub fn start(lua: &Lua, plan: &Plan) -> Self {
        // No collection may start by chance, but Lua 5.2 retries only while its collector is on.
        if RETRIES {
            lua.gc_collect().unwrap();
        } else {
            lua.gc_stop();
        }
        // mlua protects its own calls only under a limit.
        lua.set_memory_limit(usize::MAX).unwrap();
        let mut inner_data = null_mut();
        // SAFETY: the state is open.
        let inner = unsafe { ffi::lua_getallocf(lua.state(), &mut inner_data) };
        let gate = Rc::new(Gate {
            inner,
            inner_data,
            plan: Cell::new(*plan),
            count: Cell::new(0),
            first_refused: Cell::new(None),
            awaited_retry: Cell::new(None),
            sizes: RefCell::default(),
            is_miscounted: Cell::new(false),
        });
        // SAFETY: every block still comes from the same allocator, and `drop` puts that back.
        unsafe { ffi::lua_setallocf(lua.state(), allocate, Rc::as_ptr(&gate).cast_mut().cast()) };
        Self { lua: lua.clone(), gate }
    }

    pub fn end(&self) -> Report {
        self.gate.plan.set(Plan::Plenty);
        Report { first_refused: self.gate.first_refused.get() }
    }

    /// To be asked after a collection. LuaJIT frees what it could not finish with the
    /// wrong size, and its debug build then aborts on closing.
    pub fn leaves_state_closable(self) -> bool {
        !self.gate.is_miscounted.get()
    }
}

impl Drop for Famine {
    fn drop(&mut self) {
        // SAFETY: the state is open, and this is the allocator that it had.
        unsafe { ffi::lua_setallocf(self.lua.state(), self.gate.inner, self.gate.inner_data) };
    }
}
