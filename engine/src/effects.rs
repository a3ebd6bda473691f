//! The seam above host calls: whole attempts of an action, and what the controller reads from outside the playbook.
//!
//! A journal stands here and not below, because an action may need files on the controller that the run has since
//! removed, and because an action plugin may have effects that are no host calls.

use std::time::Duration;

use understudy_compat::{Dict, Value};

use crate::action::{ActionError, Invocation};
use crate::playbook::Task;
use crate::run::Assignment;
use crate::vars::Variables;
use crate::world::World;

pub(crate) type Attempted = Result<Dict, ActionError>;
pub(crate) type Read = Result<Value, understudy_filters::Error>;

/// The part of an attempt that is asked for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Phase {
    Run,
    /// Waiting for the background job that `Run` started.
    Await,
}

/// One read of something that may differ from run to run.
pub(crate) struct Reading<'a> {
    pub world: &'a World,
    /// Empty where no host's variables are in play.
    pub host: &'a str,
    pub task: Option<&'a Task>,
    /// A lookup's short name, or `random`, `now` and the like.
    pub source: &'a str,
    pub terms: &'a [Value],
    /// If it is a lookup, the variables that it runs with.
    pub lookup: Option<&'a Variables<'a>>,
}

/// How a task, or an item of its loop, ended on a host.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    /// It succeeded, was skipped, or failed in a way that is ignored.
    GoesOn,
    /// It failed, and a `rescue` will take the host up.
    Rescuable,
    Lost,
}

/// The defaults are those of a plain run.
pub(crate) trait Effects: Send + Sync {
    /// The first play is about to start.
    fn begin(&self, _world: &World) -> crate::error::Result<()> {
        Ok(())
    }

    /// An attempt of an action that is more than bookkeeping on the controller. `live` makes it.
    fn attempt(&self, _invocation: &Invocation, _phase: Phase, live: &mut dyn FnMut() -> Attempted) -> Attempted {
        live()
    }

    fn read(&self, _reading: &Reading, live: &mut dyn FnMut() -> Read) -> Read {
        live()
    }

    fn wait(&self, assignment: &Assignment, duration: Duration) {
        assignment.world.hosts.wait(duration);
    }

    fn settle(&self, _assignment: &Assignment, _verdict: Verdict) {}

    /// The host has come through a `rescue`.
    fn rescued(&self, _world: &World, _host: &str) {}

    /// The run has come to its end, with this exit code.
    fn finish(&self, _world: &World, _exit_code: u8) -> crate::error::Result<()> {
        Ok(())
    }
}

pub(crate) struct Live;

impl Effects for Live {}
