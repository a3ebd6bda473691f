//! Telling one host call from every other of a run.

use std::cell::Cell;
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct CallId {
    attempt: u64,
    /// Counted from 0 within the attempt, since one action may make several calls.
    number: u32,
}

impl fmt::Display for CallId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.attempt, self.number)
    }
}

/// The ids of one attempt's calls.
pub(crate) struct CallIds(Cell<CallId>);

impl CallIds {
    pub fn new() -> CallIds {
        static ATTEMPTS: AtomicU64 = AtomicU64::new(0);
        CallIds(Cell::new(CallId { attempt: ATTEMPTS.fetch_add(1, Ordering::Relaxed), number: 0 }))
    }

    pub fn next(&self) -> CallId {
        let id = self.0.get();
        self.0.replace(CallId { number: id.number + 1, ..id })
    }
}
