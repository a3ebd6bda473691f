//! One batch of a play, and its hosts.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use indexmap::IndexSet;
use parking_lot::{Mutex, MutexGuard};
use understudy_base::error::Result;
use understudy_compat::{Text, Value};
use understudy_project::playbook::{PlayHosts, PlayScope};
use understudy_project::project::Project;

use super::handlers::Handlers;
use super::host_state::HostState;
use super::rollout::{BatchResult, Ending};

use super::{PlaySetup, Run};
use crate::event::Counts;
use crate::runtime::{Admission, Runtime};
use crate::vars::{HostRecord, VarStore};

pub(super) struct Batch<'a> {
    pub project: &'a Project,
    pub store: &'a VarStore,
    pub runtime: &'a Runtime,
    pub run: &'a Run<'a>,
    pub setup: &'a PlaySetup<'a>,
    pub members: Vec<BatchHost>,
    pub handlers: Mutex<Handlers>,
    pub admission: Option<&'a dyn Admission>,
    /// The hosts that count towards `max_fail_percentage`. They stay out of later plays even if rescued.
    pub counted: Mutex<HashSet<Text>>,
    pub has_too_many_failures: AtomicBool,
    pub has_ended_play: AtomicBool,
    /// The task before which `--start-at-task` skips all others.
    pub starts_at: Mutex<Option<u64>>,
    /// How often `clear_host_errors` has run.
    pub error_clearings: AtomicU64,
    is_stopped: AtomicBool,
    /// The hosts that have left `ansible_play_hosts` in this batch.
    removed: Arc<Mutex<HashSet<Text>>>,
    names: Arc<[Text]>,
    /// `ansible_play_hosts_all`, which hosts that the batch adds to the inventory join.
    all_hosts: Mutex<Value>,
    scope: Mutex<Arc<PlayScope>>,
    are_play_hosts_stale: AtomicBool,
}

pub(super) struct BatchEnd {
    pub result: BatchResult,
    /// The hosts that came through it.
    pub completed: Vec<Text>,
    /// Whether any host of the run has failed by now.
    pub any_failed: bool,
}

pub(super) struct BatchHost {
    pub host: Arc<HostRecord>,
    state: Mutex<HostState>,
    progress: Mutex<HostProgress>,
}

/// The roles that a host has been through, and the handlers that it is due for.
#[derive(Default)]
pub(super) struct HostProgress {
    pub roles_started: HashSet<u64>,
    pub roles_completed: HashSet<u64>,
    pub notifications: IndexSet<String>,
    pub due_handlers: HashSet<u64>,
}

impl BatchHost {
    pub fn name(&self) -> &Text {
        &self.host.name
    }

    pub fn state(&self) -> MutexGuard<'_, HostState> {
        self.state.lock()
    }

    pub fn progress(&self) -> MutexGuard<'_, HostProgress> {
        self.progress.lock()
    }
}

impl<'a> Batch<'a> {
    pub fn new(
        run: &'a Run<'a>,
        setup: &'a PlaySetup<'a>,
        hosts: &[Text],
        admission: Option<&'a dyn Admission>,
    ) -> Batch<'a> {
        let member = |name: &Text| {
            let state = HostState::new(run.failed.lock().contains(name), run.unreachable.lock().contains(name));
            BatchHost { host: run.store.host(name), state: Mutex::new(state), progress: Mutex::default() }
        };
        Batch {
            project: run.project,
            store: run.store,
            runtime: run.runtime,
            error_clearings: AtomicU64::new(0),
            removed: Arc::default(),
            run,
            setup,
            members: hosts.iter().map(member).collect(),
            handlers: Mutex::new(Handlers::new(setup.play.handlers.clone())),
            admission,
            counted: Mutex::default(),
            has_too_many_failures: AtomicBool::new(false),
            has_ended_play: AtomicBool::new(false),
            starts_at: Mutex::default(),
            is_stopped: AtomicBool::new(false),
            names: hosts.into(),
            all_hosts: Mutex::new(setup.all_hosts.clone()),
            scope: Mutex::new(Arc::new(setup.scope.clone())),
            are_play_hosts_stale: AtomicBool::new(true),
        }
    }

    pub fn run(self) -> Result<BatchEnd> {
        let lost_before = self.run.lost_among(&self.names);
        if self.find_start() {
            self.drive(|hosts| self.play(hosts))?;
        }
        let mut failed = self.run.failed.lock();
        failed.extend(
            self.members.iter().filter(|member| member.state().has_failed()).map(|member| member.name().clone()),
        );
        let any_failed = !failed.is_empty();
        failed.extend(self.counted.into_inner());
        drop(failed);
        let was_stopped = self.is_stopped.into_inner();
        let ending = if self.has_too_many_failures.into_inner() {
            Ending::TooManyFailed
        } else if self.has_ended_play.into_inner() {
            Ending::PlayEnded
        } else {
            Ending::Finished
        };
        let completed = if was_stopped { Vec::new() } else { self.run.still_in(&self.names) };
        Ok(BatchEnd {
            result: BatchResult { ending, newly_lost: self.run.lost_among(&self.names) - lost_before },
            completed,
            any_failed,
        })
    }

    /// Starts no more tasks, not even those of `rescue` and `always`.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    /// The play's variables as they are now.
    pub fn scope(&self) -> Arc<PlayScope> {
        let mut scope = self.scope.lock();
        if self.are_play_hosts_stale.swap(false, Ordering::Relaxed) {
            let mut removed = self.run.failed.lock().clone();
            removed.extend(self.run.unreachable.lock().iter().cloned());
            // Under `free` this set grows with every host that leaves, so it is copied only if it is read.
            let from_batch = self.removed.clone();
            let removed = Box::new(move || removed.into_iter().chain(from_batch.lock().iter().cloned()).collect());
            let hosts = PlayHosts::new(self.all_hosts.lock().clone(), self.names.clone(), removed);
            Arc::make_mut(&mut scope).hosts = Some(Arc::new(hosts));
        }
        scope.clone()
    }

    pub fn change_scope(&self, change: impl FnOnce(&mut PlayScope)) {
        change(Arc::make_mut(&mut self.scope.lock()));
    }

    pub fn play_hosts_changed(&self) {
        self.are_play_hosts_stale.store(true, Ordering::Relaxed);
    }

    pub fn set_play_hosts(&self, all: Value) {
        *self.all_hosts.lock() = all;
        self.play_hosts_changed();
    }

    pub fn add_play_hosts(&self, added: impl Iterator<Item = Value>) {
        let mut all = self.all_hosts.lock();
        let united: indexmap::IndexSet<_> = all.as_list().unwrap_or_default().iter().cloned().chain(added).collect();
        *all = united.into_iter().collect();
        self.play_hosts_changed();
    }

    /// Sends the host to the nearest `rescue` or `always`, or out of the run.
    pub fn fail(&self, member: &BatchHost) {
        member.state().fail();
        self.remove_from_play_hosts(member);
    }

    fn remove_from_play_hosts(&self, member: &BatchHost) {
        self.removed.lock().insert(member.name().clone());
        self.play_hosts_changed();
    }

    pub fn lose(&self, member: &BatchHost) {
        member.state().lose();
        self.run.failed_hosts.lock().insert(member.name().clone());
        self.run.unreachable.lock().insert(member.name().clone());
        self.play_hosts_changed();
    }

    pub fn end(&self, member: &BatchHost) {
        member.state().end();
        self.remove_from_play_hosts(member);
    }

    pub fn reachable(&self) -> Vec<&BatchHost> {
        self.members.iter().filter(|member| !member.state().is_unreachable()).collect()
    }

    pub fn count(&self, member: &BatchHost, change: impl FnOnce(&mut Counts)) {
        change(self.run.stats.lock().hosts.entry(member.name().clone()).or_default());
    }
}
