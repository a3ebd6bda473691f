//! Planning: the real run loop, with every task that would reach a host left out.
//!
//! What such a task would give becomes an unknown value, and reading one is an error. So whatever depends on the
//! hosts is marked as undecided instead of being guessed.

mod executor;
mod explain;
mod picture;
mod plays;

use crate::lookup::Source;
use std::time::Duration;

pub(crate) use explain::VariableTrace;
use parking_lot::Mutex;
pub(crate) use picture::{draw, to_json};
pub(crate) use plays::{PlannedPlay, plan_playbook};
use understudy_base::error::Location;
use understudy_filters::{Error, ErrorKind};

use crate::runtime::{Effects, TaskKey};
use crate::vars::{ExternalRead, Read, UNKNOWN_UNTIL_RUN};

/// What a plan gathers on its way.
#[derive(Default)]
pub(crate) struct PlanState {
    undecided_groups: Mutex<Vec<UndecidedGroup>>,
    /// The first include that only the run can follow, which may fill any group.
    unfollowed: Mutex<Option<Location>>,
    /// Whether the tasks run as under `--check`, so that nothing is left undecided.
    pub connects: bool,
    pub watch: Option<VariableTrace>,
}

/// A group that a task may add hosts to.
#[derive(PartialEq)]
struct UndecidedGroup {
    /// A glob, where part of the name is a template.
    name: String,
    task: Location,
}

impl PlanState {
    pub fn watching(watch: VariableTrace) -> PlanState {
        PlanState { watch: Some(watch), ..PlanState::default() }
    }

    /// `written` is a group's name as the task has it.
    pub fn leave_undecided(&self, written: &str, task: &Location) {
        let name = written.split_once("{{").map_or_else(|| written.to_owned(), |(start, _)| format!("{start}*"));
        let group = UndecidedGroup { name, task: task.clone() };
        let mut known = self.undecided_groups.lock();
        if !known.contains(&group) {
            known.push(group);
        }
    }
}

/// Lets a plan read files, and nothing that has effects or differs from run to run.
pub(crate) struct PlanEffects;

impl Effects for PlanEffects {
    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        if Source::of(reading).has_effects() { Err(Error::new(ErrorKind::Other, UNKNOWN_UNTIL_RUN)) } else { live() }
    }

    fn check_plugins_allowed(&self) -> Result<(), Error> {
        Err(Error::new(ErrorKind::Other, UNKNOWN_UNTIL_RUN))
    }

    fn wait(&self, _key: TaskKey, _duration: Duration) {}
}
