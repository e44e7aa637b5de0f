//! Failures of single entities in a call over many.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Error, Result, words};

/// Names one entity for good: no other entity in the process ever gets the same id.
///
/// It is `Copy + Send + Sync`, so it can be a component in an ECS. Ids grow in spawn order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EntityId {
    serial: u64,
    /// Where its runtime looks it up. Slots are reused; serials are not.
    pub(crate) slot: u32,
}

impl EntityId {
    pub(crate) fn new(slot: u32) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self { serial: NEXT.fetch_add(1, Ordering::Relaxed), slot }
    }
}

impl fmt::Display for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.serial)
    }
}

impl fmt::Debug for EntityId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "EntityId({self})")
    }
}

/// One entity's error, from [`Error::failures`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The entity whose method or task failed.
    pub entity: EntityId,
    /// The name of its class.
    pub class: String,
    /// Its error, with its own traceback.
    pub error: Error,
}

/// The failures of one call over many entities.
#[derive(Default)]
pub(crate) struct Failures {
    all: Vec<Failure>,
    /// Whether the call gave up before it had reached them all.
    is_cut_short: bool,
}

impl Failures {
    /// Adds a failure, and returns `goes_on`, which says whether the call will.
    pub(crate) fn add(&mut self, mut failure: Failure, goes_on: bool) -> bool {
        // Many entities can fail with one long string, which would be copied for each.
        if !self.all.is_empty() {
            let kept = if self.all.len() < 100 { 4096 } else { 512 };
            let details = &mut failure.error.0;
            for text in details.traceback.iter_mut().chain([&mut details.message]) {
                *text = words::shortened(text, kept);
            }
        }
        self.all.push(failure);
        self.is_cut_short = !goes_on;
        goes_on
    }

    /// One error for all failures of `what`, or success if there are none.
    #[inline]
    pub(crate) fn gather(self, what: impl fmt::Display) -> Result<()> {
        let errors = self.all.into_iter().map(|failure| {
            let Failure { entity, class, error } = &failure;
            let mut error =
                error.clone().reworded(|why| format!("{why} (in {what} of {class} {entity})"));
            error.0.failures = vec![failure];
            error
        });
        Error::combine(errors).map_err(|error| match self.is_cut_short {
            true => error
                .reworded(|why| format!("{why}\nno time was left for the rest"))
                .placed(String::new),
            false => error,
        })
    }
}

impl Error {
    /// One error for all `errors`, or success if there are none. It takes its kind, cause and
    /// traceback from the first, and its message spells out only the first few.
    #[inline]
    pub(crate) fn combine(mut errors: impl ExactSizeIterator<Item = Self>) -> Result<()> {
        const SHOWN: usize = 3;
        let Some(mut first) = errors.next() else { return Ok(()) };
        let unshown = errors.len().saturating_sub(SHOWN - 1);
        for (n, other) in (1..).zip(errors) {
            if n < SHOWN {
                first = first.reworded(|message| format!("{message}\n{other}"));
            }
            first.0.failures.extend(other.0.failures);
        }
        if unshown > 0 {
            first = first.reworded(|message| format!("{message}\nand {unshown} more"));
        }
        Err(first.placed(String::new))
    }
}
