//! Where a script comes from, and whether it has changed.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;

use crate::call::chunk::Chunk;
use crate::error::Result;
use crate::stack::{Stack, Table, Version};

pub(super) type Code = Chunk<Vec<u8>>;

/// Fetches a script's current text.
#[derive(Clone)]
pub(crate) struct Origin(Rc<dyn Fn() -> Result<Code>>);

impl Origin {
    pub(super) fn new(fetch: impl Fn() -> Result<Code> + 'static) -> Self {
        Self(Rc::new(fetch))
    }

    pub(crate) fn file(path: PathBuf) -> Self {
        Self::new(move || Chunk::read(&path))
    }

    pub(crate) fn text(label: &str, text: &[u8]) -> Self {
        let code = Chunk::labelled(label, text.to_vec());
        Self::new(move || Ok(code.clone()))
    }
}

/// A class's or a helper's script.
pub(super) struct Source {
    pub(super) origin: RefCell<Origin>,
    /// The text that was last tried, whether or not it worked; `None` if it could not be read. So a
    /// broken edit is reported once. Texts are compared, since timestamps miss quick edits.
    tried: RefCell<Option<Code>>,
    /// The run that is in use.
    current: RefCell<Run>,
}

/// One run of a script's top level.
#[derive(Default)]
pub(super) struct Run {
    pub(super) version: Version,
    /// The helpers that it required.
    pub(super) requires: Vec<String>,
}

impl Source {
    pub(super) fn new(origin: Origin) -> Self {
        Self { origin: origin.into(), tried: RefCell::default(), current: RefCell::default() }
    }

    fn read(&self) -> Result<Code> {
        let Origin(fetch) = self.origin.borrow().clone();
        fetch()
    }

    /// The current text, which from now on counts as tried.
    pub(super) fn fetch(&self) -> Result<Code> {
        let code = self.read();
        self.tried.replace(code.as_ref().ok().cloned());
        code
    }

    pub(super) fn has_changed(&self) -> bool {
        self.read().ok() != *self.tried.borrow()
    }

    pub(super) fn requires(&self) -> Vec<String> {
        self.current.borrow().requires.clone()
    }

    /// Puts `run` in use, and retires the one before it.
    pub(super) fn adopt(&self, run: Run) {
        self.current.replace(run).version.retire();
    }
}

/// The helpers that each script now loading has required so far, the innermost script last.
#[derive(Default)]
pub(super) struct Loading(RefCell<Vec<Vec<String>>>);

impl Loading {
    pub(super) fn note(&self, helper: &str) {
        if let Some(requires) = self.0.borrow_mut().last_mut() {
            requires.push(helper.to_owned());
        }
    }
}

/// Runs `body`, a script's top level, as a new version. If it fails, that version is retired.
pub(super) fn run<R>(stack: Stack<'_>, body: impl FnOnce() -> Result<R>) -> Result<(R, Run)> {
    let Loading(loading) = stack.singleton()?;
    let depth = loading.borrow().len();
    loading.borrow_mut().push(Vec::new());
    let version = Version::default();
    let result = stack.shared().as_part_of(Some(version.clone()), body);
    let requires = loading.borrow_mut().drain(depth..).next().unwrap_or_default();
    let result = result.inspect_err(|_| version.retire())?;
    Ok((result, Run { version, requires }))
}

/// Pushes a script's own globals. It can read the shared ones, but its writes stay here.
pub(super) fn push_environment(stack: Stack<'_>) -> Result<Table<'_>> {
    let environment = stack.push_table(0, 4)?;
    environment.value().push()?;
    environment.pop_field(c"_G")?;
    let metatable = stack.push_table(0, 2)?;
    stack.push_globals()?;
    metatable.pop_field(c"__index")?;
    stack.push("environment")?;
    metatable.pop_field(c"__metatable")?;
    environment.value().set_metatable(metatable)?;
    stack.pop(1);
    Ok(environment)
}
