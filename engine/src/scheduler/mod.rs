//! Which hosts do which task next: plays, their batches, blocks, handlers and includes.

mod batch;
mod connect_ahead;
mod fan_out;
mod flow;
mod handlers;
mod host_state;
mod includes;
mod meta;
mod play_setup;
mod prompts;
mod record;
pub(crate) mod rollout;
mod step;
mod strategy;
mod task_result;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use indexmap::IndexSet;
use parking_lot::Mutex;
pub(crate) use play_setup::PlaySetup;
use understudy_base::error::{Kind, Result};
use understudy_base::notice::{Notice, some_of};
use understudy_compat::Text;
use understudy_project::playbook::{PlayScope, Playbook};
use understudy_project::project::Project;

use self::batch::Batch;
use self::connect_ahead::FirstCalls;
use self::fan_out::Workers;
use self::rollout::{BatchResult, Ending, Rollout, Stop};
use crate::event::{BatchNumber, Event, Stats, TaskInfo};
use crate::executor::{Executor, HostTask};
use crate::runtime::Runtime;
use crate::vars::{HostRecord, VarStore};

const FAILED_HOSTS: u8 = 2;
const UNREACHABLE_HOSTS: u8 = 4;

/// What carries over from one play to the next.
pub(crate) struct Run<'a> {
    project: &'a Project,
    store: &'a VarStore,
    runtime: &'a Runtime,
    executor: &'a dyn Executor,
    workers: Workers,
    stats: Mutex<Stats>,
    failed: Mutex<HashSet<Text>>,
    unreachable: Mutex<HashSet<Text>>,
    /// The hosts that themselves failed or were lost, which `--max-failures` counts.
    failed_hosts: Mutex<IndexSet<Text>>,
    connected_ahead: Mutex<HashSet<Text>>,
    /// The hosts of the batches that `--max-failures` kept from starting.
    stopped_before: Option<Vec<Text>>,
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
            stopped_before: None,
            start_at: Mutex::new(project.options.start_at_task.clone()),
            is_stepping: AtomicBool::new(project.options.step),
            exit_code: 0,
        }
    }

    /// Runs the plays and gives the recap. Returns the exit code so far.
    pub fn playbook(&mut self, playbook: &Playbook, file: &Path) -> Result<u8> {
        self.runtime.events.emit(Event::PlaybookStart { file, plays: playbook.plays.len() });
        let mut plays = playbook.plays.iter();
        for play in plays.by_ref() {
            self.store.enter_play(&play.scope.folder);
            self.runtime.effects.start_play();
            let goes_on =
                PlaySetup::new(self.store, play, Some(&self.runtime.events)).and_then(|setup| self.batches(&setup));
            if goes_on.as_ref().is_err_and(|error| error.kind() == Kind::Interrupted) {
                self.report_recap();
            }
            if !goes_on? {
                break;
            }
        }
        self.write_retry_file(file);
        self.report_recap();
        if let Some(unreached) = &self.stopped_before {
            self.explain_overspending(unreached, plays.len());
        }
        Ok(self.exit_code)
    }

    fn report_recap(&self) {
        let mut stats = self.stats.lock();
        stats.hosts.sort_keys();
        self.runtime.events.emit(Event::Recap(&stats));
    }

    /// The name given to `--start-at-task`, if no task has had it.
    pub fn missed_start(&self) -> Option<String> {
        self.start_at.lock().clone()
    }

    /// Runs a play. Returns whether the run goes on.
    pub fn batches(&mut self, setup: &PlaySetup) -> Result<bool> {
        let mut rollout = Rollout::new(setup.hosts.len(), &setup.serial, setup.limits(self.project));
        tracing::debug!(play = %setup.play.source.location(), batches = rollout.batches().len(), "play");
        if rollout.batches().is_empty() {
            self.runtime.events.emit(Event::PlayStart(setup.info(self.project, &[], BatchNumber::default())));
            self.runtime.events.emit(Event::NoHostsMatched);
        }
        let first_calls = FirstCalls::of(setup);
        while let Some(index) = rollout.start_next() {
            if rollout.is_past_threshold() {
                self.project.warn("max_fail_percentage was exceeded, yet as in Ansible the play's other batches run, because a host of \
                     that batch was unreachable or had failed before. --max-failures stops a run in every case.");
            }
            let number = BatchNumber { number: index + 1, of: rollout.batches().len() };
            let result = self.batch(setup, &first_calls, rollout.batches()[index].clone(), number)?;
            rollout.finish(index, &result);
        }
        if rollout.stop() == Some(Stop::MaxFailures) {
            self.stopped_before = Some(setup.hosts[rollout.first_unreached()..].to_vec());
        }
        Ok(!rollout.ends_run())
    }

    fn batch(
        &mut self,
        setup: &PlaySetup,
        first_calls: &FirstCalls,
        range: Range<usize>,
        number: BatchNumber,
    ) -> Result<BatchResult> {
        let (hosts, lost_before) = (&setup.hosts[range.clone()], self.lost());
        self.runtime.events.emit(Event::PlayStart(setup.info(self.project, hosts, number)));
        let coming = range.start..setup.hosts.len().min(range.end.saturating_add(self.project.settings.forks));
        self.connect_ahead(setup, first_calls, &setup.hosts[coming]);
        let (ending, any_failed) = Batch::new(self, setup, hosts).run()?;
        self.exit_code = match ending {
            Ending::TooManyFailed if !self.is_past_max_failures() => FAILED_HOSTS,
            _ if !self.unreachable.lock().is_empty() => UNREACHABLE_HOSTS,
            Ending::TooManyFailed => FAILED_HOSTS,
            Ending::Finished | Ending::PlayEnded => FAILED_HOSTS * u8::from(any_failed),
        };
        Ok(BatchResult { ending, newly_lost: self.lost() - lost_before, lost_in_run: self.failed_hosts.lock().len() })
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
        }
    }

    /// Takes the default in place of an error that an unknown value may have caused.
    fn unless_unknown<T: Default>(&self, value: Result<T>) -> Result<T> {
        if self.executor.gives_unknown_results() { Ok(value.unwrap_or_default()) } else { value }
    }

    fn is_past_max_failures(&self) -> bool {
        self.project
            .options
            .max_failures
            .is_some_and(|budget| rollout::overspends(self.failed_hosts.lock().len(), budget))
    }

    fn explain_overspending(&self, unreached: &[Text], plays_left: usize) {
        let (failed_hosts, budget) = (self.failed_hosts.lock(), self.project.options.max_failures.unwrap_or_default());
        let lost: Vec<_> = failed_hosts.iter().cloned().collect();
        let mut text = format!(
            "Stopped: {} failed or unreachable ({}), and --max-failures allows {budget}.",
            lost.len(),
            some_of(&lost)
        );
        if !unreached.is_empty() {
            text += &format!("\nNever reached in this play: {}", unreached.join(", "));
        }
        if plays_left > 0 {
            text += &format!("\nLater plays that did not start: {plays_left}");
        }
        self.project.notify(Notice::Advice(text));
    }

    fn lost(&self) -> isize {
        (self.failed.lock().len() + self.unreachable.lock().len()) as isize
    }

    fn write_retry_file(&self, playbook: &Path) {
        let settings = &self.project.settings;
        let (failed, unreachable) = (self.failed.lock(), self.unreachable.lock());
        let mut hosts: Vec<_> = failed.union(&unreachable).map(|host| format!("{host}\n")).collect();
        if !settings.retry_files || !self.project.is_live || hosts.is_empty() {
            return;
        }
        hosts.sort();
        let folder = settings.retry_folder.as_deref().or(playbook.parent()).unwrap_or(playbook);
        let file = folder.join(playbook.with_extension("retry").file_name().unwrap_or_default());
        match std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, hosts.concat())) {
            Ok(()) => self.project.notify(Notice::Output(format!("\tto retry, use: --limit @{}\n", file.display()))),
            Err(error) => self.project.warn(format!("Could not create retry file '{}': {error}", file.display())),
        }
    }
}
