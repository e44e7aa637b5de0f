//! What scripts printed, what went wrong in them, and which were reloaded.

use std::cell::{Ref, RefCell};
use std::collections::VecDeque;
use std::fmt;
use std::rc::Rc;

const KEPT: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Print,
    Reload,
    Error,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub level: Level,
    pub text: String,
    pub times: u32,
}

/// The latest entries, oldest first. Clones share them.
#[derive(Clone, Default)]
pub struct Log(Rc<RefCell<VecDeque<Entry>>>);

impl Log {
    /// Adds an entry. A repeated error is counted instead, since one in `tick` comes every frame.
    pub fn add(&self, level: Level, text: impl fmt::Display) {
        let mut entries = self.0.borrow_mut();
        let mut entry = Entry { level, text: text.to_string(), times: 1 };
        let is_repeat = |old: &Entry| old.level == Level::Error && old.text == entry.text;
        if let Some(old) = entries.iter().position(is_repeat).and_then(|n| entries.remove(n)) {
            entry.times += old.times;
        }
        if entries.len() == KEPT {
            entries.pop_front();
        }
        entries.push_back(entry);
    }

    /// Adds the error of a call, or of each entity that failed in a call over many.
    pub fn check(&self, result: halua::Result<()>) {
        let Err(error) = result else { return };
        match error.failures() {
            [] => self.add(Level::Error, error),
            failures => failures.iter().for_each(|failure| self.add(Level::Error, &failure.error)),
        }
    }

    pub fn entries(&self) -> Ref<'_, VecDeque<Entry>> {
        self.0.borrow()
    }

    pub fn errors(&self) -> Vec<String> {
        let entries = self.entries();
        entries.iter().filter(|entry| entry.level == Level::Error).map(Entry::to_string).collect()
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.times {
            1 => f.write_str(&self.text),
            times => write!(f, "{} (×{times})", self.text),
        }
    }
}
