//! What is kept of a reported outcome until every host's is in.

use understudy_compat::Value;
use understudy_project::playbook::Task;
use understudy_project::plugins::Property;

use crate::event::Status;
use crate::executor::{FactsKind, Outcome};

/// Most outcomes keep next to nothing. Thousands of whole ones would outgrow the processor's cache, and the cost of a
/// host would rise with the number of hosts.
pub(super) enum TaskResult {
    Skipped,
    /// A success that changed nothing but these variables, as `set_fact` does.
    Quiet(Vec<(Value, Value)>),
    Whole(Box<Outcome>),
}

impl TaskResult {
    pub fn of(task: &Task, outcome: Outcome) -> TaskResult {
        let is_read_later = task.register.is_some()
            || !outcome.projected.is_empty()
            || task.is_include()
            || task.has(Property::AddsHosts);
        let is_quiet = |part: &Outcome| {
            !part.values.contains("ansible_stats")
                && (part.facts_given().is_none() || (part.facts == FactsKind::Set && !part.delegates_facts))
        };
        match outcome.status() {
            Status::Skipped if !is_read_later => TaskResult::Skipped,
            Status::Ok if !is_read_later && outcome.parts().iter().all(is_quiet) => {
                let facts = outcome.parts().iter().filter_map(Outcome::facts_given);
                TaskResult::Quiet(facts.flatten().map(|(name, value)| (name.clone(), value.clone())).collect())
            }
            _ => TaskResult::Whole(Box::new(outcome)),
        }
    }

    pub fn whole(&self) -> Option<&Outcome> {
        if let TaskResult::Whole(outcome) = self { Some(outcome) } else { None }
    }

    pub fn status(&self) -> Status {
        match self {
            TaskResult::Skipped => Status::Skipped,
            TaskResult::Quiet(_) => Status::Ok,
            TaskResult::Whole(outcome) => outcome.status(),
        }
    }

    pub fn is_failure(&self) -> bool {
        self.whole().is_some_and(Outcome::is_failure)
    }
}
