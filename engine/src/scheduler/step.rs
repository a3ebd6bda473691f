//! One task across the hosts that have come to it, and the rules that may then end the batch.

use crate::runtime::Milestone;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use understudy_base::error::{Error, Result};
use understudy_base::prompt;
use understudy_compat::rules::Rule;
use understudy_compat::{Text, Value};
use understudy_project::playbook::{Inherited, PlayScope, Task, Work};
use understudy_project::plugins::Property;

use super::batch::{Batch, BatchHost};
use super::flow::{FailureContext, active};
use super::includes::Included;
use super::rollout;
use super::strategy::Strategy;
use super::task_result::TaskResult;
use crate::event::{Event, Status, TaskInfo};
use crate::executor::HostTask;
use crate::vars::{TaskKeywords, Variables};

/// Decisions that the batch's first host makes for all its hosts.
pub(super) struct TaskDispatch {
    pub title: String,
    /// By `run_once`.
    is_for_one: bool,
    /// Whether the other hosts share the result.
    pub runs_once: bool,
    throttle: usize,
}

/// One task's results, for the hosts that ran it.
struct Round<'r, 'm> {
    info: TaskInfo<'r>,
    hosts: &'r [&'m BatchHost],
    outcomes: Vec<TaskResult>,
    runs_once: bool,
    /// Whether one host ran it for the whole batch.
    is_for_one: bool,
}

impl Batch<'_> {
    pub(super) fn task(&self, task: &Arc<Task>, hosts: &[&BatchHost], on_failure: FailureContext) -> Result<()> {
        let mut hosts = active(hosts);
        let Some(first) = hosts.first().filter(|_| !self.is_stopped()) else { return Ok(()) };
        self.runtime.control.check()?;
        let scope = self.scope();
        let dispatch = self.dispatch(task, first, &scope)?;
        if let Work::Meta(meta) = task.work {
            return self.meta(meta, TaskInfo { task, title: &dispatch.title }, &hosts, on_failure);
        } else if !self.is_confirmed(&dispatch.title)? {
            return Ok(());
        }
        let is_for_one = dispatch.is_for_one || self.bypasses_host_loop(task)?;
        if is_for_one {
            hosts.truncate(1);
            self.runtime.effects.note(Milestone::ForBatch { host: hosts[0].name(), task: task.id });
        }
        let info = TaskInfo { task, title: &dispatch.title };
        tracing::debug!(at = %task.location, hosts = hosts.len(), "task");
        self.runtime.events.emit(Event::TaskStart(info));
        let outcomes = self.execute_all(info, &hosts, &scope, dispatch.throttle, on_failure);
        self.runtime.events.flush();
        if let Err(reason) = self.runtime.control.check() {
            let mut finished = hosts.iter().zip(&outcomes).filter(|(_, outcome)| !outcome.is_failure());
            finished
                .try_for_each(|(member, outcome)| self.record(task, member, outcome, dispatch.runs_once, on_failure))?;
            return Err(reason);
        }
        drop(scope);
        let round = Round { info, hosts: &hosts, outcomes, runs_once: dispatch.runs_once, is_for_one };
        let included = self.conclude(round, on_failure)?;
        included.iter().try_for_each(|included| self.steps(&included.steps, &included.hosts, on_failure))
    }

    /// Lets a task's results take effect, and applies the rules that may end the batch. Returns what the task includes.
    fn conclude<'m>(&self, round: Round<'_, 'm>, on_failure: FailureContext) -> Result<Vec<Included<'m>>> {
        let task = round.info.task;
        let results = || round.hosts.iter().copied().zip(&round.outcomes);
        // Where each host goes at its own pace, a look at all the others after each of its tasks would be quadratic.
        let has_rules = self.setup.strategy == Strategy::Linear || self.project.options.max_failures.is_some();
        let may_end_batch = has_rules
            && (self.setup.max_fail_percentage.is_some()
                || task.is_include()
                || round.outcomes.iter().any(TaskResult::is_failure));
        let present = if may_end_batch { self.reachable() } else { Vec::new() };
        results().try_for_each(|(member, outcome)| self.record(task, member, outcome, round.runs_once, on_failure))?;
        let (included, not_loaded) = self.load_includes(round.info, round.hosts, &round.outcomes)?;
        if may_end_batch {
            let with =
                |status| results().filter(move |(_, outcome)| outcome.status() == status).map(|(member, _)| member);
            let failed: HashSet<_> = with(Status::Failed).chain(not_loaded).map(BatchHost::name).collect();
            let has_lost_any = !failed.is_empty() || with(Status::Unreachable).next().is_some();
            if has_lost_any && self.setup.strategy == Strategy::Linear && self.is_fatal(task, round.is_for_one) {
                self.fail_others(&present, &failed);
            }
            self.apply_threshold(&present, &failed);
        }
        Ok(included)
    }

    pub(super) fn assign<'s>(
        &'s self,
        info: TaskInfo<'s>,
        member: &'s BatchHost,
        scope: &'s PlayScope,
        on_failure: FailureContext,
    ) -> HostTask<'s> {
        HostTask {
            is_rescuable: on_failure.has_rescue,
            admission: self.admission,
            ..self.run.host_task(scope, info, &member.host)
        }
    }

    fn dispatch(&self, task: &Task, first: &BatchHost, scope: &PlayScope) -> Result<TaskDispatch> {
        let variables = Variables::new(self.store).of_host(&first.host)?.in_play(scope)?.for_task(task);
        let templar = variables.templar();
        let keywords = TaskKeywords::new(&variables, &templar, task);
        let (mut is_for_one, mut runs_once) = self.run.unless_unknown(self.run_once(keywords))?.unwrap_or_default();
        if is_for_one && self.setup.strategy != Strategy::Linear {
            self.project
                .warn("run_once has no effect with the free and host_pinned strategies: every host runs the task");
            (is_for_one, runs_once) = (false, false);
        }
        Ok(TaskDispatch {
            title: task.title(&templar.name(&task.name)),
            is_for_one,
            runs_once,
            throttle: self
                .run
                .unless_unknown(keywords.throttle())?
                .filter(|limit| *limit > 0)
                .map_or(usize::MAX, |limit| limit as usize),
        })
    }

    /// Whether only the first host runs the task, and whether the others share its result.
    ///
    /// Ansible settles the first by the value's truth, so that text such as "false" counts, and the second by its meaning.
    fn run_once(&self, keywords: TaskKeywords) -> Result<Option<(bool, bool)>> {
        let Some(written) = keywords.task.context.given(Inherited::RunOnce).next() else { return Ok(None) };
        let value = keywords.field("run_once", written)?;
        if value.is_none() && self.project.follows(Rule::PlayKeywordsAreStrict) {
            return Err(Error::other("run_once cannot be omit")
                .at(&keywords.task.location)
                .hint("use `| default(false)`"));
        }
        let is_for_one = value.as_ref().is_none_or(Value::is_truthy);
        let is_shared = value.is_some_and(|value| value.to_switch().unwrap_or(is_for_one));
        if is_for_one && !is_shared {
            self.project.warn(format!(
                "{}: as in Ansible, any text or `omit` in run_once makes only the first host run the task. Add `| bool`.",
                keywords.task.location
            ));
        }
        Ok(Some((is_for_one, is_shared)))
    }

    fn bypasses_host_loop(&self, task: &Task) -> Result<bool> {
        let bypasses = matches!(&task.work, Work::Action(Some(action)) if action.bypasses_host_loop());
        if bypasses && self.setup.strategy != Strategy::Linear {
            let problem = format!(
                "The '{}' module bypasses the host loop, which is currently not supported in the free strategy",
                task.action
            );
            return Err(Error::other(problem).at(&task.location));
        }
        Ok(bypasses)
    }

    /// What the user says under `--step`.
    fn is_confirmed(&self, title: &str) -> Result<bool> {
        if !self.run.is_stepping.load(Ordering::Relaxed) {
            return Ok(true);
        }
        self.runtime.events.flush();
        let answer = prompt::ask(&format!("Perform task: TASK: {title} (N)o/(y)es/(c)ontinue: "))?.to_lowercase();
        let continues = matches!(&*answer, "c" | "continue");
        self.run.is_stepping.store(!continues, Ordering::Relaxed);
        Ok(continues || matches!(&*answer, "y" | "yes"))
    }

    /// Each result is reported as it comes. None takes effect before all have, so every host sees the same state.
    fn execute_all(
        &self,
        task: TaskInfo,
        hosts: &[&BatchHost],
        scope: &PlayScope,
        throttle: usize,
        on_failure: FailureContext,
    ) -> Vec<TaskResult> {
        let execute = |member: &&BatchHost| {
            TaskResult::of(task.task, self.run.executor.run(&self.assign(task, member, scope, on_failure)))
        };
        let is_quick = self.run.executor.gives_unknown_results()
            || task.task.is_include()
            || task.task.has(Property::OnController);
        if !self.setup.is_lockstep() {
            let in_turn = |member| {
                let outcome =
                    self.run.limiter.pass(task.task.id, throttle, self.project.settings.forks, || execute(member));
                self.runtime.events.flush();
                outcome
            };
            hosts.iter().map(in_turn).collect()
        } else if task.task.has(Property::GroupsHosts) {
            // The order of a group's hosts must not depend on a race.
            hosts.iter().map(execute).collect()
        } else if is_quick {
            self.run.workers.map_quick(hosts, throttle, execute)
        } else {
            self.run.workers.map(hosts, throttle, |member| {
                let outcome = execute(member);
                self.runtime.events.flush();
                outcome
            })
        }
    }

    /// Whether one host's failure is every host's. Ansible reads both keywords without templating them.
    fn is_fatal(&self, task: &Task, is_for_one: bool) -> bool {
        let written = |keyword| task.context.given(keyword).next();
        if written(Inherited::AnyErrorsFatal).is_some_and(Value::needs_templating) {
            let location = &task.location;
            self.project.warn(format!(
                "{location}: as in Ansible, a template in any_errors_fatal counts as true, whatever it gives"
            ));
        }
        let is_fatal =
            written(Inherited::AnyErrorsFatal).map_or(self.project.settings.any_errors_fatal, Value::is_truthy);
        (is_fatal || is_for_one) && !written(Inherited::IgnoreErrors).is_some_and(Value::is_truthy)
    }

    fn fail_others(&self, present: &[&BatchHost], failed: &HashSet<&Text>) {
        for member in present.iter().filter(|member| !failed.contains(member.name())) {
            self.counted.lock().insert(member.name().clone());
            self.fail(member);
        }
    }

    /// `max_fail_percentage` and `--max-failures`. Hosts that have just failed may still run their `rescue` and `always`.
    pub(super) fn apply_threshold(&self, present: &[&BatchHost], failed: &HashSet<&Text>) {
        // A window counts failures as its hosts end, and lets those under way finish.
        if self.setup.window_size().is_some() {
            return;
        }
        let counted = || self.counted.lock().len();
        let limit = self.setup.limits(self.project).max_fail_percentage;
        if limit.is_some_and(|limit| rollout::exceeds(counted(), self.members.len(), limit))
            || self.run.is_past_max_failures()
        {
            self.fail_others(present, failed);
            self.has_too_many_failures.store(true, Ordering::Relaxed);
            self.runtime.events.emit(Event::NoHostsRemaining);
            if counted() >= present.len() {
                self.runtime.events.emit(Event::NoHostsRemaining);
                self.stop();
            }
        }
    }
}
