//! The seam above host calls: whole attempts of an action, and what the controller reads from outside the playbook.
//!
//! A journal stands here and not below, because an action may need files on the controller that the run has since
//! removed, and because an action plugin may have effects that are no host calls.

use std::time::Duration;

use understudy_base::error::Result;
use understudy_compat::{Dict, Text};

use super::{ActionError, Attempt, Milestone, TaskKey};
use crate::remote::Receipt;
use crate::vars::{ExternalRead, Read, VarStore};

pub(crate) type Attempted = Result<Dict, ActionError>;

/// Makes an attempt. With a receipt, the results of its calls also wait on the host.
pub(crate) type Perform<'a> = dyn FnMut(Option<&Receipt>) -> Attempted + 'a;

/// The key that marks a result as taken from a journal.
pub(crate) const RECORDED: &str = "_ansible_recorded";

/// How a task, or an item of its loop, ended on a host.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TaskEnd {
    Changed,
    /// It changed nothing, was skipped, or failed in a way that is ignored.
    Continues,
    /// It failed, and a `rescue` will take the host up.
    Rescuable,
    Lost,
}

/// The defaults are those of a plain run.
pub(crate) trait Effects: Send + Sync {
    /// The first play is about to start.
    fn begin(&self, _store: &VarStore) -> Result<()> {
        Ok(())
    }

    /// Whether the milestones that take work to find are wanted.
    fn follows_progress(&self) -> bool {
        false
    }

    fn note(&self, _milestone: Milestone) {}

    /// An attempt of an action that is only bookkeeping is about to be made.
    fn observe(&self, _attempt: &Attempt) {}

    /// An attempt of an action that is more than bookkeeping on the controller.
    fn attempt(&self, _attempt: &Attempt, perform: &mut Perform) -> Attempted {
        perform(None)
    }

    fn read(&self, _reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        live()
    }

    /// Fails if Python filters and tests, which may do anything, must not run.
    fn check_plugins_allowed(&self) -> Result<(), understudy_filters::Error> {
        Ok(())
    }

    fn wait(&self, _key: TaskKey, duration: Duration) {
        understudy_base::interrupt::sleep(duration);
    }

    fn end_task(&self, _key: TaskKey, _end: TaskEnd) {}

    /// The verdict of a gate in a run that does not run its command.
    fn is_gate_open(&self, _store: &VarStore, _command: &str, _hosts: &[Text]) -> Result<bool> {
        Ok(true)
    }

    /// The receipts that hosts have to keep. `None` if none may be removed.
    fn uncollected_receipts(&self) -> Option<Vec<String>> {
        None
    }

    /// The run has come to its end, with this exit code.
    fn finish(&self, _store: &VarStore, _exit_code: u8) -> Result<()> {
        Ok(())
    }
}

pub(crate) struct Live;

impl Effects for Live {}
