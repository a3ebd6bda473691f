//! The run: plays, their batches, and each task on each host.

mod attempt;
mod batch;
mod execute;
mod fan_out;
mod flow;
mod handlers;
mod includes;
mod keywords;
mod loops;
mod meta;
mod outcome;
mod play_setup;
mod record;
pub(crate) mod rollout;
mod step;
mod strategy;
mod target;

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use understudy_compat::Text;

pub(crate) use execute::Assignment;
pub(crate) use keywords::{TaskKeywords, with_module_defaults};
pub(crate) use play_setup::PlaySetup;
pub(crate) use target::{connection_variable, target_of};

use self::batch::{Batch, Ending};
use self::fan_out::Workers;
use crate::error::Result;
use crate::event::{Event, Stats};
use crate::playbook::{Play, Playbook};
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
            start_at: Mutex::new(world.options.start_at_task.clone()),
            is_stepping: AtomicBool::new(world.options.step),
            exit_code: 0,
        }
    }

    /// Runs the plays and gives the recap. Returns the exit code so far.
    pub fn playbook(&mut self, playbook: &Playbook, file: &Path) -> Result<u8> {
        self.world.events.emit(Event::PlaybookStart { file });
        for play in &playbook.plays {
            if !self.play(play)? {
                break;
            }
        }
        self.write_retry_file(file);
        self.world.events.emit(Event::Recap(&self.stats.lock()));
        Ok(self.exit_code)
    }

    /// The name given to `--start-at-task`, if no task has had it.
    pub fn missed_start(&self) -> Option<String> {
        self.start_at.lock().clone()
    }

    /// Returns whether the run goes on.
    fn play(&mut self, play: &Play) -> Result<bool> {
        self.world.enter_playbook_folder(&play.scope.folder);
        let setup = PlaySetup::new(self.world, play, true)?;
        let batches = rollout::batches(setup.hosts.len(), &setup.serial);
        if batches.is_empty() {
            self.world.events.emit(Event::PlayStart(setup.info(&[], (0, 0))));
            self.world.events.emit(Event::NoHostsMatched);
        }
        for (index, range) in batches.iter().enumerate() {
            let hosts = &setup.hosts[range.clone()];
            let lost_before = self.lost();
            self.world.events.emit(Event::PlayStart(setup.info(hosts, (index + 1, batches.len()))));
            let ending = Batch::new(self, &setup, hosts).run()?;
            self.exit_code = match ending {
                Ending::TooManyFailed => FAILED_HOSTS,
                _ if !self.unreachable.lock().is_empty() => UNREACHABLE_HOSTS,
                Ending::Finished { any_failed } | Ending::PlayEnded { any_failed } => {
                    FAILED_HOSTS * u8::from(any_failed)
                }
            };
            match ending {
                Ending::PlayEnded { .. } => break,
                Ending::TooManyFailed => return Ok(false),
                Ending::Finished { .. } if rollout::is_wiped_out(self.lost() - lost_before, hosts.len()) => {
                    return Ok(false);
                }
                Ending::Finished { .. } => {}
            }
        }
        Ok(true)
    }

    fn lost(&self) -> isize {
        (self.failed.lock().len() + self.unreachable.lock().len()) as isize
    }

    fn write_retry_file(&self, playbook: &Path) {
        let settings = &self.world.settings;
        let (failed, unreachable) = (self.failed.lock(), self.unreachable.lock());
        let mut hosts: Vec<_> = failed.union(&unreachable).map(|host| format!("{host}\n")).collect();
        if !settings.retry_files || hosts.is_empty() {
            return;
        }
        hosts.sort();
        let folder = settings.retry_folder.as_deref().or(playbook.parent()).unwrap_or(playbook);
        let file = folder.join(playbook.with_extension("retry").file_name().unwrap_or_default());
        match std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, hosts.concat())) {
            Ok(()) => self
                .world
                .events
                .notify(crate::host::Notice::Output(format!("\tto retry, use: --limit @{}\n", file.display()))),
            Err(error) => self.world.events.warn(format!("Could not create retry file '{}': {error}", file.display())),
        }
    }
}
