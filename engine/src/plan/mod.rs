//! Looking ahead: the real run loop, with every task that would reach a host left out.
//!
//! What such a task would give becomes an [`unknown`] value, and reading one is an error. So whatever depends on the
//! hosts is marked as undecided instead of being guessed.

mod explain;
mod picture;
mod plays;

use std::sync::Arc;

use parking_lot::Mutex;
use understudy_compat::{Object, ObjectError, Value};
use understudy_filters::{Error, ErrorKind};

pub(crate) use explain::Watch;
pub(crate) use picture::{draw, to_json};
pub(crate) use plays::{PlannedPlay, foresee};

use crate::effects::{Effects, Read, Reading};
use crate::error::Place;

pub(crate) const ONLY_THE_RUN: &str = "only the run can tell";

/// What a look ahead gathers on its way.
#[derive(Default)]
pub(crate) struct Foresight {
    undecided_groups: Mutex<Vec<UndecidedGroup>>,
    pub watch: Option<Watch>,
}

/// A group that a task may add hosts to.
#[derive(PartialEq)]
struct UndecidedGroup {
    /// A glob, where part of the name is a template.
    name: String,
    task: Place,
}

impl Foresight {
    pub fn watching(watch: Watch) -> Foresight {
        Foresight { watch: Some(watch), ..Foresight::default() }
    }

    /// `written` is a group's name as the task has it.
    pub fn leave_undecided(&self, written: &str, task: &Place) {
        let name = written.split_once("{{").map_or_else(|| written.to_owned(), |(start, _)| format!("{start}*"));
        let group = UndecidedGroup { name, task: task.clone() };
        let mut known = self.undecided_groups.lock();
        if !known.contains(&group) {
            known.push(group);
        }
    }
}

#[derive(Debug)]
struct Unknown;

impl Object for Unknown {
    fn type_name(&self) -> &'static str {
        "unknown"
    }

    fn is_placeholder(&self) -> bool {
        true
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Err(ObjectError(ONLY_THE_RUN.into()))
    }
}

pub(crate) fn unknown() -> Value {
    Value::Object(Arc::new(Unknown))
}

/// Lets a look ahead read files, and nothing that has effects or differs from run to run.
pub(crate) struct Harmless;

impl Effects for Harmless {
    fn read(&self, reading: &Reading, live: &mut dyn FnMut() -> Read) -> Read {
        if crate::lookup::has_effects(reading.source) {
            Err(Error::new(ErrorKind::Other, ONLY_THE_RUN))
        } else {
            live()
        }
    }

    fn wait(&self, _assignment: &crate::run::Assignment, _duration: std::time::Duration) {}
}
