//! What a task, or one item of its loop, came to on a host.

use std::borrow::Cow;

use understudy_base::error::Location;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_project::playbook::{Condition, Inclusion};
use understudy_project::plugins::{Property, Resolved};

use crate::event::{Delegate, Event, Events, JobState, Report, Status, TaskInfo};

const CENSORED: &str = "the output has been hidden due to the fact that 'no_log: true' was specified for this result";

#[derive(Default)]
pub(crate) struct Outcome {
    /// What `register` gives.
    pub values: Dict,
    pub no_log: bool,
    /// Whether it is the result that asked for `no_log`, and not the task.
    pub has_hidden_itself: bool,
    /// Whether showing the values is the point of the task.
    pub is_shown: bool,
    /// Whether it comes from a journal.
    pub is_recorded: bool,
    pub shows_diff: bool,
    pub ignores_errors: bool,
    pub ignores_unreachable: bool,
    /// Whether a `rescue` takes the host up if it has failed.
    pub is_rescuable: bool,
    /// Whether the task has not really run, so that `register` gives an unknown value.
    pub is_unknown: bool,
    pub delegate: Option<Delegate>,
    /// The name of its connection plugin, if some report reads that.
    pub connection: Option<String>,
    pub false_condition: Option<Condition>,
    /// Where its error points, if the message does not say so.
    pub origin: Option<Location>,
    pub notify: Vec<String>,
    pub facts: FactsKind,
    /// Whether its facts go to the delegate.
    pub delegates_facts: bool,
    pub inclusion: Option<Inclusion>,
    /// Of a task with a loop.
    pub items: Option<Vec<Outcome>>,
    /// Of an item.
    pub label: Option<Value>,
    pub loop_variables: Dict,
    /// Of a failure that a `rescue` takes: the fields of `ansible_failed_task` that were templated.
    pub task_fields: Dict,
    /// What a `register` that is a mapping came to, and the variables that an action plugin registered.
    pub projected: Dict,
}

/// The event that an outcome is reported as.
#[derive(Clone, Copy)]
pub(crate) enum ReportKind {
    Result,
    ItemResult,
    Diff,
    Retry { left: u64 },
    Job { state: JobState },
}

/// Where `ansible_facts` in a result go.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum FactsKind {
    #[default]
    Gathered,
    Set,
    /// `set_fact` with `cacheable`.
    SetAndGathered,
    Included,
    /// `debug` may show a variable of that name.
    Nowhere,
}

impl FactsKind {
    pub(super) fn of(action: &Resolved) -> FactsKind {
        let kinds = [
            (Property::SetsVariables, FactsKind::Set),
            (Property::IncludesVariables, FactsKind::Included),
            (Property::ShowsValue, FactsKind::Nowhere),
        ];
        kinds.into_iter().find(|(property, _)| action.has(*property)).map_or(FactsKind::Gathered, |(_, kind)| kind)
    }
}

impl Outcome {
    pub fn failure(message: impl ToString) -> Outcome {
        let values = dict! { "failed" => true, "msg" => Value::from(message.to_string()).to_unsafe() };
        Outcome { values, ..Outcome::default() }
    }

    pub fn status(&self) -> Status {
        let says = |key| self.values.is_true(key);
        // Where `failed_when` has spoken it decides, even if the retries then ran out.
        let verdicts = self.parts().iter().filter_map(|part| part.values.get("failed_when_result"));
        if verdicts.map(Value::is_truthy).max().unwrap_or_else(|| says("failed")) {
            Status::Failed
        } else if says("unreachable") {
            Status::Unreachable
        } else if says("skipped") {
            Status::Skipped
        } else if says("changed") {
            Status::Changed
        } else {
            Status::Ok
        }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.status(), Status::Failed | Status::Unreachable)
    }

    pub fn is_ignored(&self) -> bool {
        match self.status() {
            Status::Failed => self.ignores_errors,
            Status::Unreachable => self.ignores_unreachable,
            _ => false,
        }
    }

    pub(crate) fn facts_given(&self) -> Option<&Dict> {
        self.values.get("ansible_facts")?.as_dict()
    }

    /// The outcome itself, or those of its items.
    pub fn parts(&self) -> &[Outcome] {
        self.items.as_deref().unwrap_or(std::slice::from_ref(self))
    }

    /// Sends it as an event, with nothing in it that `no_log` hides.
    pub(crate) fn report(&self, events: &Events, task: TaskInfo, host: &str, kind: ReportKind) {
        let status = self.status();
        let values = self.visible_values();
        let is_newer = events.rules().has(Rule::ConsoleOutput);
        let hidden = if is_newer && self.no_log { "(censored due to no_log)".into() } else { Value::None };
        let report = Report {
            rules: events.rules(),
            task,
            host,
            delegate: self.delegate.as_ref(),
            status,
            is_ignored: self.is_ignored(),
            is_rescuable: self.is_rescuable,
            is_shown: self.is_shown && !self.no_log,
            is_recorded: self.is_recorded,
            is_loop: self.items.is_some(),
            is_censored: self.no_log,
            values: &values,
            item: self.label.as_ref().map(|label| if self.no_log { &hidden } else { label }),
            connection: self.parts().iter().rev().find_map(|part| part.connection.as_deref()),
            origin: self.origin.as_ref(),
            false_condition: self.false_condition.as_ref().filter(|_| !self.no_log),
        };
        events.emit(match kind {
            ReportKind::Result => Event::Result(report),
            ReportKind::ItemResult => Event::ItemResult(report),
            ReportKind::Diff => Event::Diff(report),
            ReportKind::Retry { left } => Event::Retry { report, left: left - u64::from(is_newer) },
            ReportKind::Job { state } => Event::Job { report, state },
        });
    }

    fn visible_values(&self) -> Cow<'_, Dict> {
        if !self.parts().iter().chain([self]).any(|part| part.no_log) {
            return Cow::Borrowed(&self.values);
        } else if !self.no_log {
            let mut values = self.values.clone();
            values.insert(
                "results",
                self.parts().iter().map(|item| item.visible_values().into_owned()).collect::<Value>(),
            );
            return Cow::Owned(values);
        }
        let kept =
            ["attempts", "changed", "retries"].into_iter().filter_map(|key| Some((key, self.values.get(key)?.clone())));
        Cow::Owned([("censored", CENSORED.into())].into_iter().chain(kept).collect())
    }
}
