//! One task on one host.

use understudy_base::error::{Error, Kind, Result};
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_project::playbook::{FREE_FORM, Inclusion, Inherited, PlayScope, RoleRequest, Task, Work};
use understudy_project::plugins::Property;
use understudy_project::project::Project;

use super::{Outcome, ReportKind, result_keys};
use crate::event::{Event, Status, TaskInfo};
use crate::remote::LookAhead;
use crate::runtime::{Admission, Runtime, TaskEnd, TaskKey};
use crate::vars::{HostRecord, TaskKeywords, VarStore, Variables, delegate_of};

pub(crate) struct HostTask<'a> {
    pub project: &'a Project,
    pub store: &'a VarStore,
    pub runtime: &'a Runtime,
    pub scope: &'a PlayScope,
    pub info: TaskInfo<'a>,
    pub host: &'a HostRecord,
    /// Whether a `rescue` takes the host up if it fails.
    pub is_rescuable: bool,
    pub admission: Option<&'a dyn Admission>,
}

impl<'a> HostTask<'a> {
    pub fn task(&self) -> &'a Task {
        self.info.task
    }

    pub fn key(&self) -> TaskKey<'a> {
        TaskKey { info: self.info, host: &self.host.name }
    }

    /// Runs the task and reports its outcome.
    pub(crate) fn run(&self) -> Outcome {
        if let Err(reason) = self.runtime.control.check() {
            return Outcome::failure(reason);
        }
        self.runtime.events.emit(Event::HostStart { task: self.info, host: &self.host.name });
        let mut outcome = match self.variables() {
            Ok(mut variables) => self.with_variables(&mut variables),
            Err(error) => Outcome::failure(error),
        };
        outcome.is_rescuable = self.is_rescuable;
        if self.is_rescuable && self.task().name.needs_templating() && outcome.is_failure() {
            outcome.task_fields.insert("name", self.info.title_without_role());
        }
        self.end_task(&outcome);
        // What fails because the run is being halted is not the task's failure.
        if !outcome.is_failure() || self.runtime.control.check().is_ok() {
            self.report_diff(&outcome);
            self.report(&outcome, ReportKind::Result);
        }
        outcome
    }

    pub(crate) fn end_task(&self, outcome: &Outcome) {
        let end = match outcome.status() {
            Status::Changed => TaskEnd::Changed,
            _ if !outcome.is_failure() || outcome.is_ignored() => TaskEnd::Continues,
            Status::Failed if self.is_rescuable => TaskEnd::Rescuable,
            _ => TaskEnd::Lost,
        };
        self.runtime.effects.end_task(self.key(), end);
    }

    pub(crate) fn variables(&self) -> Result<Variables<'a>> {
        let variables = Variables::new(self.store).of_host(self.host)?.in_play(self.scope)?;
        variables.for_task(self.task()).with_task_folders(self.host)
    }

    pub(crate) fn with_variables(&self, variables: &mut Variables) -> Outcome {
        if self.task().context.given(Inherited::NoLog).next().is_some() || self.project.settings.no_log {
            let templar = variables.templar();
            // Before any lookup or call of the task is recorded.
            if TaskKeywords::new(variables, &templar, self.task()).no_log() {
                self.project.files.secrets.touch();
            }
        }
        if self.task().has(Property::AddsHosts) {
            // Every item sees the groups as they were before the first changed them.
            variables.overlay.insert("groups", self.store.inventory().all_members());
        }
        let outcome = match &self.task().looping {
            Some(looping) => self.run_loop(looping, variables),
            None => self.run_once(variables, None),
        };
        let complete = |mut outcome: Outcome| {
            outcome.values.set_default("changed", false);
            outcome
        };
        // As in Ansible, the result of an error has no `changed`.
        let mut outcome = outcome.map_or_else(|error| self.failure(error, variables), complete);
        if variables.follows(Rule::ResultKeys) {
            result_keys::of_task(&mut outcome.values);
        }
        match self.project(&outcome, variables) {
            Ok(projected) => {
                let of_items: Vec<_> = outcome.items.iter().flatten().map(|item| item.projected.clone()).collect();
                of_items.iter().chain([&projected]).for_each(|more| outcome.projected.update(more));
                outcome
            }
            // What the failure left out is no further news.
            Err(_) if outcome.is_failure() => outcome,
            Err(error) => self.failure(error, variables),
        }
    }

    pub(super) fn failure(&self, error: Error, variables: &Variables) -> Outcome {
        let templar = variables.templar();
        let keywords = TaskKeywords::new(variables, &templar, self.task());
        let mut outcome = Outcome::failure(&error);
        if error.kind() == Kind::Exception {
            outcome.values.update(&dict! { "exception" => error.message(), "changed" => false });
        }
        if variables.follows(Rule::ResultKeys) {
            let doing = if error.kind() == Kind::Exception { "Error rendering template: " } else { "" };
            let (error, origin) = error.take_location();
            outcome.values.insert("msg", Value::from(format!("Task failed: {doing}{error}")).to_unsafe());
            outcome.origin = origin;
            result_keys::of_error(&mut outcome.values);
        }
        outcome.no_log = keywords.no_log();
        outcome.ignores_errors = match keywords.switch(Inherited::IgnoreErrors) {
            Ok(Some(true)) => true,
            Ok(_) if variables.has_begun_action => false,
            _ if variables.follows(Rule::IgnoreErrorsIsTemplated) => false,
            _ => self.ignores_errors_as_written(),
        };
        outcome.delegate = delegate_of(keywords).ok().flatten();
        outcome
    }

    /// Ansible reads the keyword untemplated if the task fails before its keywords are templated.
    fn ignores_errors_as_written(&self) -> bool {
        let is_template =
            self.task().context.given(Inherited::IgnoreErrors).next().is_some_and(Value::needs_templating);
        if is_template {
            self.project.warn(format!(
                "{}: as in Ansible, a template in ignore_errors counts as true when it, the loop or a condition fails",
                self.task().location
            ));
        }
        is_template
    }

    /// The task, or one item of its loop. An error ends the loop.
    pub(crate) fn run_once(&self, variables: &mut Variables, look_ahead: Option<LookAhead>) -> Result<Outcome> {
        (variables.delegate, variables.has_begun_action) = (None, false);
        if let Some(settled) = self.without_action(variables)? {
            return Ok(settled);
        }
        match self.run_action(variables, look_ahead) {
            Err(error) if error.kind() == Kind::Exception => Ok(self.failure(error, variables)),
            outcome => outcome,
        }
    }

    /// The outcome of a task that is skipped, or that only includes others.
    pub(crate) fn without_action(&self, variables: &Variables) -> Result<Option<Outcome>> {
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
                let options = self.project.without_omitted(keywords.arguments()?);
                (dict! { "include_args" => options.clone() }, Inclusion::Role(RoleRequest::new(options)))
            }
            _ => return Ok(None),
        };
        Ok(Some(Outcome { values, no_log: keywords.no_log(), inclusion: Some(inclusion), ..Outcome::default() }))
    }

    pub(crate) fn report(&self, outcome: &Outcome, kind: ReportKind) {
        outcome.report(&self.runtime.events, self.info, &self.host.name, kind);
    }

    pub(crate) fn report_diff(&self, outcome: &Outcome) {
        if outcome.shows_diff
            && !outcome.is_failure()
            && outcome.values.is_true("diff")
            && outcome.values.is_true("changed")
        {
            self.report(outcome, ReportKind::Diff);
        }
    }
}
