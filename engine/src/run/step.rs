//! One task across the hosts that have come to it, and the rules that may then end the batch.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use understudy_compat::{Text, Value};

use super::batch::{Batch, Member};
use super::flow::{Safety, active};
use super::pending::Pending;
use super::strategy::Strategy;
use super::{Assignment, TaskKeywords, rollout};
use crate::action;
use crate::error::{Error, Result};
use crate::event::{Event, Status, TaskInfo};
use crate::playbook::{Inherited, Task, Work};
use crate::prompt;
use crate::vars::{PlayScope, Variables};

/// What the first host settles for all.
pub(super) struct Manner {
    pub title: String,
    /// By `run_once`, which shares the result with the other hosts.
    pub runs_once: bool,
    throttle: usize,
}

impl Batch<'_> {
    pub(super) fn task(&self, task: &Arc<Task>, hosts: &[&Member], safety: Safety) -> Result<()> {
        let mut hosts = active(hosts);
        let Some(first) = hosts.first().filter(|_| !self.is_stopped()) else { return Ok(()) };
        self.world.check_halt()?;
        let scope = self.scope();
        let manner = self.manner(task, first, &scope)?;
        if let Work::Meta(meta) = task.work {
            return self.meta(meta, TaskInfo { task, title: &manner.title }, &hosts, safety);
        } else if !self.is_confirmed(&manner.title)? {
            return Ok(());
        }
        let is_for_one = manner.runs_once || self.bypasses_host_loop(task)?;
        if is_for_one {
            hosts.truncate(1);
        }
        let info = TaskInfo { task, title: &manner.title };
        self.world.events.emit(Event::TaskStart(info));
        let outcomes = self.execute_all(info, &hosts, &scope, manner.throttle, safety);
        self.world.events.flush();
        if let Err(reason) = self.world.check_halt() {
            let mut finished = hosts.iter().zip(&outcomes).filter(|(_, outcome)| !outcome.is_trouble());
            finished.try_for_each(|(member, outcome)| self.record(task, member, outcome, manner.runs_once, safety))?;
            return Err(reason);
        }
        drop(scope);

        let is_watched =
            self.setup.max_fail_percentage.is_some() || task.is_include() || outcomes.iter().any(Pending::is_trouble);
        let present = if is_watched { self.reachable() } else { Vec::new() };
        for (member, outcome) in hosts.iter().zip(&outcomes) {
            self.record(task, member, outcome, manner.runs_once, safety)?;
        }
        let (included, not_loaded) = self.load_includes(info, &hosts, &outcomes)?;
        if is_watched {
            let with = |status| hosts.iter().zip(&outcomes).filter(move |(_, outcome)| outcome.status() == status);
            let failed: HashSet<_> =
                with(Status::Failed).map(|(member, _)| *member).chain(not_loaded).map(Member::name).collect();
            if (!failed.is_empty() || with(Status::Unreachable).next().is_some())
                && self.setup.strategy == Strategy::Linear
                && self.is_fatal(task, is_for_one)
            {
                self.fail_others(&present, &failed);
            }
            self.apply_threshold(&present, &failed);
        }
        drop(outcomes);
        included.iter().try_for_each(|(steps, hosts)| self.steps(steps, hosts, safety))
    }

    pub(super) fn assign<'s>(
        &'s self,
        info: TaskInfo<'s>,
        member: &'s Member,
        scope: &'s PlayScope,
        safety: Safety,
    ) -> Assignment<'s> {
        Assignment { world: self.world, scope, info, host: &member.host, is_rescuable: safety.has_rescue }
    }

    fn manner(&self, task: &Task, first: &Member, scope: &PlayScope) -> Result<Manner> {
        let variables = Variables::new(self.world).of_host(&first.host)?.in_play(scope)?.for_task(task);
        let templar = variables.templar();
        let keywords = TaskKeywords::new(&variables, &templar, task);
        // A look ahead goes on past what only the run can tell.
        let settled = |value: Result<Option<Value>>| {
            if self.world.foresight.is_some() { Ok(value.unwrap_or_default()) } else { value }
        };
        let mut runs_once = settled(keywords.value(Inherited::RunOnce))?
            .is_some_and(|value| value.to_switch().unwrap_or(value.is_truthy()));
        if runs_once && self.setup.strategy != Strategy::Linear {
            self.world
                .events
                .warn("run_once has no effect with the free and host_pinned strategies: every host runs the task");
            runs_once = false;
        }
        Ok(Manner {
            title: task.title(&templar.template_lenient(&task.name).unwrap_or_else(|_| task.name.clone())),
            runs_once,
            throttle: settled(keywords.count(Inherited::Throttle).map(|limit| limit.map(Value::from)))?
                .and_then(|limit| limit.as_i64())
                .filter(|limit| *limit > 0)
                .map_or(usize::MAX, |limit| limit as usize),
        })
    }

    fn bypasses_host_loop(&self, task: &Task) -> Result<bool> {
        let bypasses = matches!(task.builtin(), Some("add_host" | "pause"))
            || matches!(&task.work, Work::Action(Some(action)) if action.bypasses_host_loop());
        if bypasses && self.setup.strategy != Strategy::Linear {
            let problem = format!(
                "The '{}' module bypasses the host loop, which is currently not supported in the free strategy",
                task.action
            );
            return Err(Error::other(problem).at(&task.place));
        }
        Ok(bypasses)
    }

    /// What the user says under `--step`.
    fn is_confirmed(&self, title: &str) -> Result<bool> {
        if !self.run.is_stepping.load(Ordering::Relaxed) {
            return Ok(true);
        }
        self.world.events.flush();
        let answer = prompt::ask(&format!("Perform task: TASK: {title} (N)o/(y)es/(c)ontinue: "))?.to_lowercase();
        let continues = matches!(&*answer, "c" | "continue");
        self.run.is_stepping.store(!continues, Ordering::Relaxed);
        Ok(continues || matches!(&*answer, "y" | "yes"))
    }

    /// Each result is reported as it comes. None takes effect before all have, so every host sees the same state.
    fn execute_all(
        &self,
        task: TaskInfo,
        hosts: &[&Member],
        scope: &PlayScope,
        throttle: usize,
        safety: Safety,
    ) -> Vec<Pending> {
        let world = self.world;
        let execute = |member: &&Member| Pending::of(task.task, self.assign(task, member, scope, safety).run());
        let is_quick = world.foresight.is_some()
            || task.task.is_include()
            || task.task.builtin().is_some_and(action::stays_on_controller);
        if self.setup.strategy != Strategy::Linear {
            let in_turn =
                |member| self.turnstile.pass(task.task.id, throttle, world.settings.forks, || execute(member));
            hosts.iter().map(in_turn).collect()
        } else if task.task.builtin() == Some("group_by") {
            // The order of a group's hosts must not depend on a race.
            hosts.iter().map(execute).collect()
        } else if is_quick {
            self.run.workers.map_quick(hosts, throttle, execute)
        } else {
            self.run.workers.map(hosts, throttle, |member| {
                let outcome = execute(member);
                world.events.flush();
                outcome
            })
        }
    }

    /// Whether one host's failure is every host's. Ansible reads both keywords without templating them.
    fn is_fatal(&self, task: &Task, is_for_one: bool) -> bool {
        let written = |keyword| task.context.given(keyword).next();
        if written(Inherited::AnyErrorsFatal).is_some_and(Value::needs_templating) {
            let place = &task.place;
            self.world.events.warn(format!(
                "{place}: as in Ansible, a template in any_errors_fatal counts as true, whatever it gives"
            ));
        }
        let is_fatal =
            written(Inherited::AnyErrorsFatal).map_or(self.world.settings.any_errors_fatal, Value::is_truthy);
        (is_fatal || is_for_one) && !written(Inherited::IgnoreErrors).is_some_and(Value::is_truthy)
    }

    fn fail_others(&self, present: &[&Member], failed: &HashSet<&Text>) {
        for member in present.iter().filter(|member| !failed.contains(member.name())) {
            self.counted.lock().insert(member.name().clone());
            self.fail(member);
        }
    }

    /// `max_fail_percentage` and `--max-failures`. Hosts that have just failed may still run their `rescue` and `always`.
    pub(super) fn apply_threshold(&self, present: &[&Member], failed: &HashSet<&Text>) {
        let counted = || self.counted.lock().len();
        let limit = self.setup.limits(self.world).max_fail_percentage;
        if limit.is_some_and(|limit| rollout::exceeds(counted(), self.members.len(), limit)) || self.run.is_overspent()
        {
            self.fail_others(present, failed);
            self.has_too_many_failures.store(true, Ordering::Relaxed);
            self.world.events.emit(Event::NoHostsRemaining);
            if counted() >= present.len() {
                self.world.events.emit(Event::NoHostsRemaining);
                self.stop();
            }
        }
    }
}
