//! The run: plays, their batches, and each task on each host.

#![allow(
    clippy::redundant_closure,
    reason = "a variant of Event, unlike a closure, takes a Report of one lifetime only"
)]

mod attempt;
mod batch;
mod connect_ahead;
mod execute;
mod fan_out;
mod flow;
mod foresee;
mod handlers;
mod includes;
mod keywords;
mod loops;
mod meta;
mod outcome;
mod pending;
mod play_setup;
mod record;
pub(crate) mod rollout;
mod step;
mod strategy;
mod target;

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use indexmap::IndexSet;
use parking_lot::Mutex;
use understudy_compat::Text;

pub(crate) use execute::Assignment;
pub(crate) use keywords::{TaskKeywords, with_module_defaults};
pub(crate) use play_setup::PlaySetup;
pub(crate) use target::{connection_variable, delegated_variables, target_of};

use self::batch::{Batch, Ending};
use self::connect_ahead::FirstCalls;
use self::fan_out::Workers;
use crate::error::{Kind, Result};
use crate::event::{Event, Stats};
use crate::host::Notice;
use crate::playbook::Playbook;
use crate::report::some_of;
use crate::world::World;

const FAILED_HOSTS: u8 = 2;
const UNREACHABLE_HOSTS: u8 = 4;

/// What carries over from one play to the next.
pub(crate) struct Run<'a> {
    world: &'a World,
    workers: Workers,
    stats: Mutex<Stats>,
    failed: Mutex<HashSet<Text>>,
    unreachable: Mutex<HashSet<Text>>,
    /// The hosts that themselves failed or were lost, which `--max-failures` counts.
    casualties: Mutex<IndexSet<Text>>,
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
    pub fn new(world: &'a World) -> Run<'a> {
        Run {
            world,
            workers: Workers::new(world.settings.forks),
            stats: Mutex::default(),
            failed: Mutex::default(),
            unreachable: Mutex::default(),
            casualties: Mutex::default(),
            connected_ahead: Mutex::default(),
            stopped_before: None,
            start_at: Mutex::new(world.options.start_at_task.clone()),
            is_stepping: AtomicBool::new(world.options.step),
            exit_code: 0,
        }
    }

    /// Runs the plays and gives the recap. Returns the exit code so far.
    pub fn playbook(&mut self, playbook: &Playbook, file: &Path) -> Result<u8> {
        self.world.events.emit(Event::PlaybookStart { file, plays: playbook.plays.len() });
        let mut plays = playbook.plays.iter();
        for play in plays.by_ref() {
            self.world.enter_play(&play.scope.folder);
            let goes_on = PlaySetup::new(self.world, play, true).and_then(|setup| self.batches(&setup));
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
        self.world.events.emit(Event::Recap(&stats));
    }

    /// The name given to `--start-at-task`, if no task has had it.
    pub fn missed_start(&self) -> Option<String> {
        self.start_at.lock().clone()
    }

    /// Runs a play. Returns whether the run goes on.
    pub fn batches(&mut self, setup: &PlaySetup) -> Result<bool> {
        let world = self.world;
        let batches = rollout::batches(setup.hosts.len(), &setup.serial);
        if batches.is_empty() {
            world.events.emit(Event::PlayStart(setup.info(world, &[], (0, 0))));
            world.events.emit(Event::NoHostsMatched);
        }
        let first_calls = FirstCalls::of(setup);
        let mut goes_on = true;
        for (index, range) in batches.iter().enumerate() {
            if !goes_on {
                world.events.warn(
                    "max_fail_percentage was exceeded, yet as in Ansible the play's other batches run, because a host of \
                     that batch was unreachable or had failed before. --max-failures stops a run in every case.",
                );
            }
            let hosts = &setup.hosts[range.clone()];
            let lost_before = self.lost();
            world.events.emit(Event::PlayStart(setup.info(world, hosts, (index + 1, batches.len()))));
            let coming = range.start..setup.hosts.len().min(range.end.saturating_add(world.settings.forks));
            self.connect_ahead(setup, &first_calls, &setup.hosts[coming]);
            let ending = Batch::new(self, setup, hosts).run()?;
            let is_overspent = self.is_overspent();
            self.exit_code = match ending {
                Ending::TooManyFailed if !is_overspent => FAILED_HOSTS,
                _ if !self.unreachable.lock().is_empty() => UNREACHABLE_HOSTS,
                Ending::TooManyFailed => FAILED_HOSTS,
                Ending::Finished { any_failed } | Ending::PlayEnded { any_failed } => {
                    FAILED_HOSTS * u8::from(any_failed)
                }
            };
            if is_overspent {
                self.stopped_before = Some(setup.hosts[range.end..].to_vec());
                return Ok(false);
            } else if matches!(ending, Ending::PlayEnded { .. }) {
                break;
            } else if rollout::is_wiped_out(self.lost() - lost_before, hosts.len()) {
                return Ok(false);
            }
            goes_on &= !matches!(ending, Ending::TooManyFailed);
        }
        Ok(goes_on)
    }

    fn is_overspent(&self) -> bool {
        self.world.options.max_failures.is_some_and(|budget| rollout::overspends(self.casualties.lock().len(), budget))
    }

    fn explain_overspending(&self, unreached: &[Text], plays_left: usize) {
        let (casualties, budget) = (self.casualties.lock(), self.world.options.max_failures.unwrap_or_default());
        let lost: Vec<_> = casualties.iter().cloned().collect();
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
        self.world.events.notify(Notice::Advice(text));
    }

    fn lost(&self) -> isize {
        (self.failed.lock().len() + self.unreachable.lock().len()) as isize
    }

    fn write_retry_file(&self, playbook: &Path) {
        let settings = &self.world.settings;
        let (failed, unreachable) = (self.failed.lock(), self.unreachable.lock());
        let mut hosts: Vec<_> = failed.union(&unreachable).map(|host| format!("{host}\n")).collect();
        if !settings.retry_files || !self.world.is_for_real || hosts.is_empty() {
            return;
        }
        hosts.sort();
        let folder = settings.retry_folder.as_deref().or(playbook.parent()).unwrap_or(playbook);
        let file = folder.join(playbook.with_extension("retry").file_name().unwrap_or_default());
        match std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, hosts.concat())) {
            Ok(()) => {
                self.world.events.notify(Notice::Output(format!("\tto retry, use: --limit @{}\n", file.display())))
            }
            Err(error) => self.world.events.warn(format!("Could not create retry file '{}': {error}", file.display())),
        }
    }
}
