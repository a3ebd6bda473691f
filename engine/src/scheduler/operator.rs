//! What may hold or stop a rollout between two batches.

use std::time::{Duration, Instant};

use understudy_base::error::{Error, Result};
use understudy_compat::Text;

use super::PlaySetup;
use super::rules::Gate;

/// Why no more batches start.
#[derive(Clone)]
pub(crate) enum Hold {
    /// The user asked for that.
    Stopped,
    /// A gate failed, or an approval was refused.
    Refused(String),
    Error(Error),
}

impl From<Error> for Hold {
    fn from(error: Error) -> Hold {
        Hold::Error(error)
    }
}

/// The defaults let every batch through at once.
pub(crate) trait Operator: Sync {
    /// A play is about to start, with these batches.
    fn start_play(&self, _setup: &PlaySetup) -> Result<()> {
        Ok(())
    }

    /// The batch at `index` is next, whether or not it has work left.
    fn before_batch(&self, _setup: &PlaySetup, _index: usize, _hosts: &[Text]) -> Result<(), Hold> {
        Ok(())
    }

    /// How long ago an earlier run took these hosts through this play, if it did.
    fn completed_before(&self, _hosts: &[Text]) -> Option<Duration> {
        None
    }

    /// How long ago an earlier run last completed a batch of this play, if it did.
    fn since_last_batch(&self) -> Option<Duration> {
        None
    }

    fn bake(&self, _until: Instant) -> Result<(), Hold> {
        Ok(())
    }

    fn gate(&self, _gate: &Gate, _play: &str, _hosts: &[Text]) -> Result<(), Hold> {
        Ok(())
    }

    /// Waits for a yes to what these hosts have done.
    fn approve(&self, _hosts: &[Text]) -> Result<(), Hold> {
        Ok(())
    }
}

pub(crate) struct Unattended;

impl Operator for Unattended {}
