//! One task on one host.

use understudy_compat::{Dict, Value, dict};

use super::TaskKeywords;
use super::outcome::{Occasion, Outcome};
use super::target::delegate_of;
use crate::effects::Verdict;
use crate::error::{Error, Kind, Result};
use crate::event::{Event, Status, TaskInfo};
use crate::playbook::{FREE_FORM, Inclusion, Inherited, RoleRequest, Task, Work};
use crate::vars::{HostRecord, PlayScope, Variables};
use crate::world::World;

pub(crate) struct Assignment<'a> {
    pub world: &'a World,
    pub scope: &'a PlayScope,
    pub info: TaskInfo<'a>,
    pub host: &'a HostRecord,
    /// Whether a `rescue` takes the host up if it fails.
    pub is_rescuable: bool,
}

impl<'a> Assignment<'a> {
    pub fn task(&self) -> &'a Task {
        self.info.task
    }

    /// Runs the task and reports what it came to.
    pub(super) fn run(&self) -> Outcome {
        if let Some(foresight) = &self.world.foresight {
            return self.foresee(foresight);
        } else if let Err(reason) = self.world.check_halt() {
            return Outcome::failure(reason);
        }
        self.world.events.emit(Event::HostStart { task: self.info, host: &self.host.name });
        let mut outcome = match self.variables() {
            Ok(mut variables) => self.with_variables(&mut variables),
            Err(error) => Outcome::failure(error),
        };
        outcome.is_rescuable = self.is_rescuable;
        self.settle(&outcome);
        // What fails because the run is being halted is not the task's failure.
        if !outcome.is_trouble() || self.world.check_halt().is_ok() {
            self.report_diff(&outcome);
            self.report(&outcome, Occasion::Result);
        }
        outcome
    }

    pub(super) fn settle(&self, outcome: &Outcome) {
        let verdict = match outcome.status() {
            _ if !outcome.is_trouble() || outcome.is_ignored() => Verdict::GoesOn,
            Status::Failed if self.is_rescuable => Verdict::Rescuable,
            _ => Verdict::Lost,
        };
        self.world.effects.settle(self, verdict);
    }

    pub(super) fn variables(&self) -> Result<Variables<'a>> {
        let variables = Variables::new(self.world).of_host(self.host)?.in_play(self.scope)?;
        variables.for_task(self.task()).with_task_folders(self.host)
    }

    pub(super) fn with_variables(&self, variables: &mut Variables) -> Outcome {
        if self.task().context.given(Inherited::NoLog).next().is_some() || self.world.settings.no_log {
            let templar = variables.templar();
            // Before any lookup or call of the task is recorded.
            if TaskKeywords::new(variables, &templar, self.task()).no_log() {
                self.world.touch_secret();
            }
        }
        if self.task().builtin() == Some("add_host") {
            // Every item sees the groups as they were before the first changed them.
            variables.overlay.insert("groups", self.world.inventory().all_members());
        }
        let outcome = match &self.task().looping {
            Some(looping) => self.run_loop(looping, variables),
            None => self.run_once(variables),
        };
        let complete = |mut outcome: Outcome| {
            outcome.values.set_default("changed", false);
            outcome
        };
        // As in Ansible, the result of an error has no `changed`.
        outcome.map_or_else(|error| self.failure(error, variables), complete)
    }

    fn failure(&self, error: Error, variables: &Variables) -> Outcome {
        let templar = variables.templar();
        let keywords = TaskKeywords::new(variables, &templar, self.task());
        let mut outcome = Outcome::failure(&error);
        if error.kind() == Kind::Exception {
            outcome.values.update(&dict! { "exception" => error.message(), "changed" => false });
        }
        outcome.no_log = keywords.no_log();
        outcome.ignores_errors = keywords.switch(Inherited::IgnoreErrors).ok().flatten().unwrap_or(false);
        outcome.delegate = delegate_of(keywords).ok().flatten();
        outcome
    }

    /// The task, or one item of its loop. An error ends the loop.
    pub(super) fn run_once(&self, variables: &mut Variables) -> Result<Outcome> {
        variables.delegate = None;
        if let Some(settled) = self.without_action(variables)? {
            return Ok(settled);
        }
        match self.run_action(variables) {
            Err(error) if error.kind() == Kind::Exception => Ok(self.failure(error, variables)),
            outcome => outcome,
        }
    }

    /// The outcome of a task that is skipped, or that only includes others.
    pub(super) fn without_action(&self, variables: &Variables) -> Result<Option<Outcome>> {
        let (task, templar) = (self.task(), variables.templar());
        let keywords = TaskKeywords::new(variables, &templar, task);
        if let Some(condition) = keywords.first_false(&task.context.conditions)? {
            let values = dict! {
                "changed" => false,
                "skipped" => true,
                "skip_reason" => "Conditional result was False",
                "false_condition" => condition.test.to_unsafe(),
            };
            let false_condition = Some(condition.clone());
            return Ok(Some(Outcome { values, no_log: keywords.no_log(), false_condition, ..Outcome::default() }));
        }
        let (values, inclusion) = match task.work {
            Work::IncludeTasks(_) => {
                let name = keywords.arguments()?.remove(FREE_FORM).filter(Value::is_truthy);
                let name = name.ok_or_else(|| Error::other("No include file was specified to the include"))?;
                let file = Inclusion::file(&name.to_string(), task, &self.scope.folder);
                (dict! { "include" => name, "include_args" => Dict::new() }, file)
            }
            Work::IncludeRole(_) => {
                let options = self.world.without_omitted(keywords.arguments()?);
                (dict! { "include_args" => options.clone() }, Inclusion::Role(RoleRequest::new(options)))
            }
            _ => return Ok(None),
        };
        Ok(Some(Outcome { values, no_log: keywords.no_log(), inclusion: Some(inclusion), ..Outcome::default() }))
    }

    pub(super) fn report(&self, outcome: &Outcome, occasion: Occasion) {
        outcome.report(&self.world.events, self.info, &self.host.name, occasion);
    }

    pub(super) fn report_diff(&self, outcome: &Outcome) {
        if outcome.shows_diff
            && !outcome.is_trouble()
            && outcome.values.is_true("diff")
            && outcome.values.is_true("changed")
        {
            self.report(outcome, Occasion::Diff);
        }
    }
}
