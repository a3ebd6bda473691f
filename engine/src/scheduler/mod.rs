//! Which hosts do which task next: plays, their batches, blocks, handlers and includes.

mod batch;
mod connect_ahead;
mod ending;
mod fan_out;
mod flow;
mod handlers;
mod host_state;
mod includes;
mod later_plays;
mod meta;
mod operator;
mod play_run;
mod play_setup;
mod prompts;
mod record;
pub(crate) mod rollout;
pub(crate) mod rules;
mod step;
mod strategy;
mod task_result;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use indexmap::IndexSet;
use parking_lot::Mutex;
use understudy_base::error::{Kind, Result};
use understudy_compat::Text;
use understudy_compat::rules::Rule;
use understudy_project::playbook::{HandlerGroup, Play, PlayScope, Playbook, Sections, Step};
use understudy_project::project::Project;

pub(crate) use self::fan_out::Workers;
use self::later_plays::LaterPlays;
pub(crate) use self::later_plays::expected_hosts;
use self::operator::Unattended;
pub(crate) use self::operator::{Hold, Operator};
use self::play_run::PlayRun;
pub(crate) use self::play_setup::PlaySetup;
use self::rules::RolloutRules;
use self::strategy::ConcurrencyLimiter;
use crate::event::{BatchNumber, Event, Events, Stats, TaskInfo};
use crate::executor::{Executor, HostTask};
use crate::runtime::{Milestone, Runtime};
use crate::vars::{HostRecord, VarStore, Variables};

/// What carries over from one play to the next.
pub(crate) struct Run<'a> {
    project: &'a Project,
    store: &'a VarStore,
    runtime: &'a Runtime,
    executor: &'a dyn Executor,
    operator: &'a dyn Operator,
    rules: Option<&'a RolloutRules>,
    /// The hosts that a rollback is limited to.
    only_hosts: Option<HashSet<Text>>,
    workers: Workers,
    limiter: ConcurrencyLimiter,
    stats: Mutex<Stats>,
    failed: Mutex<HashSet<Text>>,
    unreachable: Mutex<HashSet<Text>>,
    /// The hosts that themselves failed or were lost, which `--max-failures` counts.
    failed_hosts: Mutex<IndexSet<Text>>,
    connected_ahead: Mutex<HashSet<Text>>,
    /// The hosts whose batch was broken off.
    midway: Mutex<Vec<Text>>,
    /// Why the run ended early, to be said after the recap.
    explanation: Option<String>,
    /// The name given to `--start-at-task`, until a play has such a task.
    start_at: Mutex<Option<String>>,
    /// Whether `--step` still asks before each task.
    is_stepping: AtomicBool,
    /// That of the last batch, as in Ansible.
    exit_code: u8,
}

impl<'a> Run<'a> {
    pub fn new(store: &'a VarStore, runtime: &'a Runtime, executor: &'a dyn Executor) -> Run<'a> {
        let project = &*store.project;
        Run {
            project,
            store,
            runtime,
            executor,
            workers: Workers::new(project.settings.forks),
            stats: Mutex::default(),
            failed: Mutex::default(),
            unreachable: Mutex::default(),
            failed_hosts: Mutex::default(),
            connected_ahead: Mutex::default(),
            midway: Mutex::default(),
            explanation: None,
            operator: &Unattended,
            rules: None,
            only_hosts: None,
            limiter: ConcurrencyLimiter::default(),
            start_at: Mutex::new(project.options.start_at_task.clone()),
            is_stepping: AtomicBool::new(project.options.step),
            exit_code: 0,
        }
    }

    pub fn with_rules(self, rules: &'a RolloutRules) -> Run<'a> {
        Run { rules: Some(rules), ..self }
    }

    pub fn with_operator(self, operator: &'a dyn Operator) -> Run<'a> {
        Run { operator, ..self }
    }

    /// Runs the plays and gives the recap. Returns the exit code so far. With `has_more`, other playbooks follow.
    pub fn playbook(&mut self, playbook: &Playbook, file: &Path, has_more: bool) -> Result<u8> {
        let shows_skipped = match self.project.follows(Rule::ConsoleOutput) {
            true => Variables::new(self.store)
                .templar()
                .variable("ansible_display_skipped_hosts")?
                .and_then(|it| it.to_switch()),
            false => None,
        };
        self.runtime.events.emit(Event::PlaybookStart { file, plays: playbook.plays.len(), shows_skipped });
        if self.runtime.effects.follows_progress() {
            let expected: IndexSet<_> =
                playbook.plays.iter().filter_map(|play| expected_hosts(self.store, play)).flatten().collect();
            self.runtime.effects.note(Milestone::HostsExpected(&Vec::from_iter(expected)));
        }
        let outcome = self.plays(playbook, has_more);
        if outcome.is_ok() {
            self.write_retry_file(file);
        }
        if outcome.as_ref().err().is_none_or(|error| matches!(error.kind(), Kind::Interrupted | Kind::Refused)) {
            self.report_recap();
        }
        self.explain_ending();
        outcome.map(|_| self.exit_code)
    }

    /// Returns whether it came to the end of the last play.
    fn plays(&mut self, playbook: &Playbook, has_more: bool) -> Result<bool> {
        for play in &playbook.plays {
            [&play.gather_facts]
                .into_iter()
                .chain(&play.sections)
                .for_each(|steps| self.note_loaded(&play.scope, steps, &[]));
            self.note_loaded(&play.scope, &[], &play.handlers);
        }
        for (index, play) in playbook.plays.iter().enumerate() {
            let setup = self.set_up(play, Some(&self.runtime.events))?;
            if !self.play(&setup, &playbook.plays[index + 1..], has_more)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn note_loaded(&self, scope: &PlayScope, steps: &[Step], handlers: &[HandlerGroup]) {
        if self.runtime.effects.follows_progress() {
            let tasks = [Step::tasks(steps, Sections::All), handlers.concat()].concat();
            self.runtime.effects.note(Milestone::Loaded { play: &scope.written_name, tasks: &tasks });
        }
    }

    /// Enters a play. `vars_prompt` is asked only if there are `events` to announce it.
    pub fn set_up<'p>(&self, play: &'p Play, events: Option<&Events>) -> Result<PlaySetup<'p>> {
        self.store.enter_play(&play.scope.folder);
        let mut setup = PlaySetup::new(self.store, play, events)?;
        if let Some(only) = &self.only_hosts {
            setup.hosts.retain(|host| only.contains(host) || self.store.inventory().is_implicit_local(host));
            if setup.hosts.is_empty() {
                self.project.warn(format!(
                    "The rollback's play '{}' is skipped: it matches no host that the aborted play had begun.",
                    setup.scope.name
                ));
            }
        }
        self.rules.iter().try_for_each(|rules| setup.apply_rules(self.store, rules))?;
        Ok(setup)
    }

    fn report_recap(&self) {
        let mut stats = self.stats.lock();
        stats.hosts.sort_keys();
        self.runtime.events.emit(Event::Recap(&stats));
    }

    /// The hosts that have failed or become unreachable.
    pub fn lost_hosts(&self) -> Vec<Text> {
        self.failed_hosts.lock().iter().cloned().collect()
    }

    /// The name given to `--start-at-task`, if no task has had it.
    pub fn missed_start(&self) -> Option<String> {
        self.start_at.lock().clone()
    }

    /// Runs a play, which the `later` ones follow. Returns whether the run goes on.
    pub fn play(&mut self, setup: &PlaySetup, later: &[Play], has_more: bool) -> Result<bool> {
        self.runtime.effects.note(Milestone::PlayStart { name: &setup.scope.written_name });
        self.operator.start_play(setup)?;
        if setup.hosts.is_empty() {
            self.runtime.events.emit(Event::PlayStart(setup.info(&[], BatchNumber::default(), 0)));
            self.runtime.events.emit(Event::NoHostsMatched);
        }
        let end = PlayRun::new(self, setup, LaterPlays::new(self.store, later, has_more)).run();
        self.conclude(setup, end, later.len())
    }

    fn host_task<'t>(&'t self, scope: &'t PlayScope, info: TaskInfo<'t>, host: &'t HostRecord) -> HostTask<'t> {
        HostTask {
            project: self.project,
            store: self.store,
            runtime: self.runtime,
            scope,
            info,
            host,
            is_rescuable: false,
            admission: None,
        }
    }

    /// Takes the default in place of an error that an unknown value may have caused.
    fn unless_unknown<T: Default>(&self, value: Result<T>) -> Result<T> {
        if self.executor.gives_unknown_results() { Ok(value.unwrap_or_default()) } else { value }
    }

    fn is_past_max_failures(&self) -> bool {
        self.budget().is_some_and(|budget| rollout::overspends(self.failed_hosts.lock().len(), budget))
    }

    /// `--max-failures`, which must not cut a rollback short.
    fn budget(&self) -> Option<usize> {
        self.project.options.max_failures.filter(|_| self.only_hosts.is_none())
    }

    /// A host that is both failed and unreachable counts twice, as in Ansible.
    fn lost_among(&self, hosts: &[Text]) -> isize {
        let count = |lost: &Mutex<HashSet<Text>>| {
            let lost = lost.lock();
            hosts.iter().filter(|host| lost.contains(*host)).count()
        };
        (count(&self.failed) + count(&self.unreachable)) as isize
    }

    /// Those of `hosts` that have neither failed nor become unreachable.
    fn still_in(&self, hosts: &[Text]) -> Vec<Text> {
        let (failed, unreachable) = (self.failed.lock(), self.unreachable.lock());
        hosts.iter().filter(|host| !failed.contains(*host) && !unreachable.contains(*host)).cloned().collect()
    }
}
