//! Refuses chosen allocations on Luau, whose allocator cannot be replaced.
//!
//! Luau cuts each block of up to 1,024 bytes from a page of its size class, and mlua's limit can
//! refuse only a new page. So a first run, with the collector stopped, lists the requests. In each
//! later run, just before the chosen request, the limit drops and ballast fills that request's class.
//!
//! That reaches every request for an object or a large block, and for an array whose class is a
//! multiple of 16 bytes. It misses arrays of 8, 24, 40 and 56 bytes, which no ballast is sized like,
//! and the functions that mlua pushes with its limit off. After the refusal, a class that still has
//! room goes on giving, where the other Luas' [`Plan::From`] would refuse.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::rc::Rc;

use mlua::ffi::{self, lua_State};
use mlua::{Lua, Thread};

const LARGEST_IN_A_PAGE: usize = 1024;
const BUFFER_HEADER: usize = 8;
const TABLE_ELEMENT: usize = 16;
/// Luau's `LUA_T_ALL`, which it reports as the type of a block that is no object.
const NO_OBJECT: c_int = 16;

/// Objects and their arrays have pages apart.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Request {
    Object(usize),
    Array(usize),
}

/// Which request to refuse, counted from zero.
#[derive(Clone, Copy, Debug)]
pub enum Plan {
    Plenty,
    /// This one, and all after it that need a page.
    From(usize, Request),
    /// This one, and those after it until one finds room.
    Only(usize, Request),
}

impl Plan {
    pub fn may_fail(&self) -> bool {
        self.target().is_some()
    }

    fn target(self) -> Option<(usize, Request)> {
        match self {
            Self::Plenty => None,
            Self::From(nth, request) | Self::Only(nth, request) => Some((nth, request)),
        }
    }
}

pub struct Report {
    pub first_refused: Option<usize>,
    granted: Vec<Request>,
}

/// Has `attempt` try each plan.
pub fn each_plan(stride: usize, mut attempt: impl FnMut(Plan) -> Report) {
    let requests = attempt(Plan::Plenty).granted;
    assert!(
        requests.len() < 20 || requests.iter().any(|request| matches!(request, Request::Array(_))),
        "`NO_OBJECT` is not this Luau's number"
    );
    // A thinned sweep gives the two plans different allocations.
    for (plan, first) in [(Plan::From as fn(_, _) -> _, 0), (Plan::Only, stride / 2)] {
        for (nth, request) in requests.iter().enumerate().skip(first).step_by(stride) {
            attempt(plan(nth, *request));
        }
    }
}

thread_local! {
    /// Luau's callback gets no data of its own. This is empty while ballast is made.
    static WATCHER: Cell<Option<Rc<Watcher>>> = const { Cell::new(None) };
}

struct Watcher {
    lua: Lua,
    plan: Plan,
    granted: RefCell<Vec<Request>>,
    /// An idle thread to make ballast on, with [`fill`] on its stack.
    filler: Thread,
}

impl Watcher {
    fn before_request(&self) {
        let next = self.granted.borrow().len();
        match self.plan {
            Plan::From(nth, request) | Plan::Only(nth, request) if nth == next => {
                self.exhaust(request);
            }
            Plan::Only(nth, _) if nth + 1 == next => self.limit(usize::MAX),
            _ => {}
        }
    }

    fn limit(&self, bytes: usize) {
        self.lua.set_memory_limit(bytes).unwrap();
    }

    fn exhaust(&self, request: Request) {
        self.limit(1);
        match request {
            Request::Object(size) | Request::Array(size) if size > LARGEST_IN_A_PAGE => {}
            Request::Object(size) => _ = self.add_ballast(Ballast::Buffer(size - BUFFER_HEADER)),
            Request::Array(size) => loop {
                // An array comes with a table, whose class may be the first to fill.
                let is_limited = self.add_ballast(Ballast::Table(size.div_ceil(TABLE_ELEMENT)));
                self.limit(usize::MAX);
                let used = self.lua.used_memory();
                self.call_fill(Ballast::Table(0));
                let tables_were_full = self.lua.used_memory() > used;
                self.limit(1);
                if !(is_limited && tables_were_full) {
                    break;
                }
            },
        }
    }

    /// Adds ballast until the limit refuses it. Gives `false` if mlua has the limit off.
    fn add_ballast(&self, ballast: Ballast) -> bool {
        let used = self.lua.used_memory();
        while self.call_fill(ballast) {
            if self.lua.used_memory() > used {
                return false;
            }
        }
        true
    }

    /// Makes one piece of ballast, which stays because the collector is stopped.
    fn call_fill(&self, mut ballast: Ballast) -> bool {
        let state = self.filler.state();
        // SAFETY: the thread is idle and has room. `fill` only allocates, and with the collector
        // stopped nothing looks at the block that Luau has yet to set up.
        unsafe {
            ffi::lua_pushvalue(state, 1);
            ffi::lua_pushlightuserdata(state, (&raw mut ballast).cast());
            let status = ffi::lua_pcall(state, 1, 0, 0);
            ffi::lua_settop(state, 1);
            status == ffi::LUA_OK
        }
    }
}

#[derive(Clone, Copy)]
enum Ballast {
    Buffer(usize),
    Table(usize),
}

unsafe extern "C-unwind" fn fill(state: *mut lua_State) -> c_int {
    // SAFETY: `call_fill` gives a `Ballast`, in a protected call.
    unsafe {
        match *ffi::lua_tolightuserdata(state, 1).cast::<Ballast>() {
            Ballast::Buffer(bytes) => _ = ffi::lua_newbuffer(state, bytes),
            Ballast::Table(elements) => ffi::lua_createtable(state, elements as c_int, 0),
        }
    }
    0
}

extern "C-unwind" fn allocated(
    _: *mut lua_State,
    _: *mut c_void,
    _: usize,
    size: usize,
    _: u8,
    kind: c_int,
    _: c_int,
) {
    let Some(watcher) = WATCHER.take() else { return };
    if size > 0 {
        let request = if kind == NO_OBJECT { Request::Array(size) } else { Request::Object(size) };
        watcher.granted.borrow_mut().push(request);
        watcher.before_request();
    }
    WATCHER.set(Some(watcher));
}

pub struct Famine(Rc<Watcher>);

impl Famine {
    pub fn start(lua: &Lua, plan: &Plan) -> Self {
        lua.gc_stop();
        // SAFETY: `fill` is called only by `call_fill`.
        let fill = unsafe { lua.create_c_function(fill) }.unwrap();
        let filler = lua.create_thread(fill).unwrap();
        let watcher =
            Watcher { lua: lua.clone(), plan: *plan, granted: RefCell::default(), filler };
        // mlua protects its own calls only under a limit.
        watcher.limit(usize::MAX);
        watcher.before_request();
        // SAFETY: the state is open.
        unsafe { (*ffi::lua_callbacks(lua.state())).onallocate = Some(allocated) };
        let watcher = Rc::new(watcher);
        WATCHER.set(Some(Rc::clone(&watcher)));
        Self(watcher)
    }

    pub fn end(&self) -> Report {
        WATCHER.set(None);
        self.0.limit(0);
        self.0.lua.gc_restart();
        let granted = self.0.granted.take();
        let refused =
            self.0.plan.target().filter(|(nth, request)| granted.get(*nth) != Some(request));
        Report { first_refused: refused.map(|(nth, _)| nth), granted }
    }

    pub fn leaves_state_closable(self) -> bool {
        true
    }
}
