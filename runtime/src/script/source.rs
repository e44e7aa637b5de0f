//! Where a script comes from, and whether it has changed.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::handlers::Handlers;
use crate::call::chunk::Chunk;
use crate::error::{EntityId, Result};
use crate::stack::Version;

pub(super) type Code = Chunk<Vec<u8>>;

/// Fetches a script's current text.
#[derive(Clone)]
pub(crate) struct Origin {
    fetch: Rc<dyn Fn() -> Result<Code>>,
    /// For a file, its path with every link resolved.
    file: Option<PathBuf>,
}

impl Origin {
    pub(super) fn new(fetch: impl Fn() -> Result<Code> + 'static) -> Self {
        Self { fetch: Rc::new(fetch), file: None }
    }

    pub(crate) fn file(path: PathBuf) -> Self {
        Self::of_file(path, Chunk::read)
    }

    pub(super) fn of_file(path: PathBuf, read: impl Fn(&Path) -> Result<Code> + 'static) -> Self {
        Self { file: path.canonicalize().ok(), fetch: Rc::new(move || read(&path)) }
    }

    pub(super) fn is_same_file(&self, other: &Self) -> bool {
        self.file.is_some() && self.file == other.file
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
    pub(super) has_run: Cell<bool>,
    /// Whether the text that was last tried is not the one in use.
    pub(super) is_behind: Cell<bool>,
    /// The helpers that such a text asked for. A change to one may be what it needs.
    pub(super) wanted: RefCell<BTreeSet<String>>,
}

/// One run of a script's top level.
#[derive(Default)]
pub(super) struct Run {
    pub(super) version: Version,
    /// The helpers that it required.
    pub(super) requires: BTreeSet<String>,
    pub(super) spawned: Vec<EntityId>,
    pub(super) handlers: Option<Handlers>,
}

impl Source {
    pub(super) fn new(origin: Origin) -> Self {
        Self {
            origin: origin.into(),
            tried: RefCell::default(),
            current: RefCell::default(),
            has_run: Cell::new(false),
            is_behind: Cell::new(false),
            wanted: RefCell::default(),
        }
    }

    fn read(&self) -> Result<Code> {
        let fetch = Rc::clone(&self.origin.borrow().fetch);
        fetch()
    }

    /// The current text, which from now on counts as tried.
    pub(super) fn fetch(&self) -> Result<Code> {
        let code = self.read();
        self.is_behind.set(true);
        self.wanted.take();
        self.tried.replace(code.as_ref().ok().cloned());
        code
    }

    /// Makes the script count as changed, because a reload had no time for it.
    pub(super) fn forget(&self) {
        self.tried.take();
    }

    pub(super) fn has_changed(&self) -> bool {
        self.read().ok() != *self.tried.borrow()
    }

    /// The helpers that the run in use required, and those that a later text asked for.
    pub(super) fn requires(&self) -> Vec<String> {
        self.current.borrow().requires.union(&self.wanted.borrow()).cloned().collect()
    }

    /// Puts `run` in use, and returns the one before it, for the caller to withdraw.
    pub(super) fn adopt(&self, run: Run) -> Run {
        self.is_behind.set(false);
        self.current.replace(run)
    }
}
