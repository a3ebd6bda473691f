//! What is kept of a reported outcome until every host's is in.

use understudy_compat::Value;

use super::outcome::{FactsKind, Outcome};
use crate::event::Status;
use crate::playbook::Task;

/// Most outcomes keep next to nothing. Thousands of whole ones would outgrow the processor's cache, and the cost of a
/// host would rise with the number of hosts.
pub(super) enum Pending {
    Skipped,
    /// A success that changed nothing but these variables, as `set_fact` does.
    Quiet(Vec<(Value, Value)>),
    Whole(Box<Outcome>),
}

impl Pending {
    pub fn of(task: &Task, outcome: Outcome) -> Pending {
        let is_read_later = task.register.is_some() || task.is_include() || task.builtin() == Some("add_host");
        let is_quiet = |part: &Outcome| {
            !part.values.contains("ansible_stats")
                && (part.facts_given().is_none() || (part.facts == FactsKind::Set && !part.delegates_facts))
        };
        match outcome.status() {
            Status::Skipped if !is_read_later => Pending::Skipped,
            Status::Ok if !is_read_later && outcome.parts().iter().all(is_quiet) => {
                let facts = outcome.parts().iter().filter_map(Outcome::facts_given);
                Pending::Quiet(facts.flatten().map(|(name, value)| (name.clone(), value.clone())).collect())
            }
            _ => Pending::Whole(Box::new(outcome)),
        }
    }

    pub fn whole(&self) -> Option<&Outcome> {
        if let Pending::Whole(outcome) = self { Some(outcome) } else { None }
    }

    pub fn status(&self) -> Status {
        match self {
            Pending::Skipped => Status::Skipped,
            Pending::Quiet(_) => Status::Ok,
            Pending::Whole(outcome) => outcome.status(),
        }
    }

    pub fn is_trouble(&self) -> bool {
        self.whole().is_some_and(Outcome::is_trouble)
    }
}
