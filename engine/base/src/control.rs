//! Ending a run early.

use std::sync::OnceLock;

use crate::error::{Error, Result};
use crate::interrupt;

/// Lets any part of a run end it, and all other parts notice.
#[derive(Default)]
pub struct RunControl {
    halt: OnceLock<Error>,
}

impl RunControl {
    /// Ends the run once the tasks in flight are over. Returns the first reason that was given.
    pub fn halt(&self, reason: Error) -> Error {
        self.halt.get_or_init(|| reason).clone()
    }

    /// Fails if the run was halted or interrupted.
    pub fn check(&self) -> Result<()> {
        self.halt.get().cloned().map_or_else(interrupt::check, Err)
    }
}
