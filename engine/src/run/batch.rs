//! One batch of a play, and where each of its hosts stands.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};
use understudy_compat::{Text, Value};

use super::handlers::Handlers;
use super::strategy::Turnstile;
use super::{PlaySetup, Run};
use crate::error::Result;
use crate::event::Counts;
use crate::vars::{HostRecord, PlayHosts, PlayScope};
use crate::world::World;

pub(super) struct Batch<'a> {
    pub world: &'a World,
    pub run: &'a Run<'a>,
    pub setup: &'a PlaySetup<'a>,
    pub members: Vec<Member>,
    pub handlers: Mutex<Handlers>,
    pub turnstile: Turnstile,
    /// The hosts that count towards `max_fail_percentage`. They stay out of later plays even if rescued.
    pub counted: Mutex<HashSet<Text>>,
    pub has_too_many_failures: AtomicBool,
    pub has_ended_play: AtomicBool,
    /// The task before which `--start-at-task` skips all others.
    pub starts_at: Mutex<Option<u64>>,
    is_stopped: AtomicBool,
    names: Arc<[Text]>,
    /// `ansible_play_hosts_all`, which hosts that the batch adds to the inventory join.
    all_hosts: Mutex<Value>,
    scope: Mutex<Arc<PlayScope>>,
    are_play_hosts_stale: AtomicBool,
}

pub(super) struct Member {
    pub host: Arc<HostRecord>,
    state: Mutex<Standing>,
}

#[derive(Default)]
pub(super) struct Standing {
    /// Failures that no `rescue` has taken yet. A second one, which `any_errors_fatal` can add, fails the rescue too.
    pub failures: u32,
    /// Failures that count again once the `always` sections that it is in are over.
    pub deferred_failures: u32,
    /// Whether `clear_host_errors` has cleared its failure. It still waits for the next `rescue` or `always`.
    pub is_pardoned: bool,
    /// How many reasons there are to leave it out of `ansible_play_hosts`.
    removals: u32,
    pub is_unreachable: bool,
    pub has_ended: bool,
    /// Whether `end_role` is skipping the rest of a role.
    pub is_leaving_role: bool,
    pub roles_started: HashSet<u64>,
    pub roles_completed: HashSet<u64>,
    pub notifications: Vec<String>,
    pub due_handlers: HashSet<u64>,
}

#[derive(Clone, Copy)]
pub(super) enum Ending {
    Finished {
        any_failed: bool,
    },
    /// By `meta: end_play`.
    PlayEnded {
        any_failed: bool,
    },
    TooManyFailed,
}

impl Member {
    pub fn name(&self) -> &Text {
        &self.host.name
    }

    pub fn state(&self) -> MutexGuard<'_, Standing> {
        self.state.lock()
    }

    pub fn has_failed(&self) -> bool {
        let state = self.state();
        state.failures > 0 && !state.is_pardoned
    }

    /// Whether it takes part in the next task.
    pub fn is_active(&self) -> bool {
        let state = self.state();
        state.failures == 0 && !(state.is_unreachable || state.has_ended || state.is_leaving_role)
    }
}

impl<'a> Batch<'a> {
    pub fn new(run: &'a Run<'a>, setup: &'a PlaySetup<'a>, hosts: &[Text]) -> Batch<'a> {
        let member = |name: &Text| {
            let state = Standing {
                has_ended: run.failed.lock().contains(name),
                is_unreachable: run.unreachable.lock().contains(name),
                ..Standing::default()
            };
            Member { host: run.world.host(name), state: Mutex::new(state) }
        };
        Batch {
            world: run.world,
            run,
            setup,
            members: hosts.iter().map(member).collect(),
            handlers: Mutex::new(Handlers::new(setup.play.handlers.clone())),
            turnstile: Turnstile::default(),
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

    pub fn run(self) -> Result<Ending> {
        if self.find_start() {
            self.drive(|hosts| self.play(hosts))?;
        }
        let mut failed = self.run.failed.lock();
        failed.extend(self.members.iter().filter(|member| member.has_failed()).map(|member| member.name().clone()));
        let any_failed = !failed.is_empty();
        failed.extend(self.counted.into_inner());
        Ok(if self.has_too_many_failures.into_inner() {
            Ending::TooManyFailed
        } else if self.has_ended_play.into_inner() {
            Ending::PlayEnded { any_failed }
        } else {
            Ending::Finished { any_failed }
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
            removed.extend(
                self.members.iter().filter(|member| member.state().removals > 0).map(|member| member.name().clone()),
            );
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

    pub fn add_play_hosts(&self, added: impl Iterator<Item = Value>) {
        let mut all = self.all_hosts.lock();
        let united: indexmap::IndexSet<_> = all.as_list().unwrap_or_default().iter().cloned().chain(added).collect();
        *all = united.into_iter().collect();
        self.play_hosts_changed();
    }

    /// Sends the host to the nearest `rescue` or `always`, or out of the run.
    pub fn fail(&self, member: &Member) {
        let mut state = member.state();
        state.failures += 1;
        state.is_pardoned = false;
        state.removals += 1;
        self.play_hosts_changed();
    }

    /// A host that is about to be rescued still counts as one of the play's.
    pub fn keep_in_play(&self, member: &Member) {
        let mut state = member.state();
        state.removals = state.removals.saturating_sub(1);
    }

    pub fn lose(&self, member: &Member) {
        member.state().is_unreachable = true;
        self.run.casualties.lock().insert(member.name().clone());
        self.run.unreachable.lock().insert(member.name().clone());
        self.play_hosts_changed();
    }

    pub fn end(&self, member: &Member) {
        let mut state = member.state();
        state.has_ended = true;
        state.removals += 1;
        self.play_hosts_changed();
    }

    pub fn reachable(&self) -> Vec<&Member> {
        self.members.iter().filter(|member| !member.state().is_unreachable).collect()
    }

    pub fn count(&self, member: &Member, change: impl FnOnce(&mut Counts)) {
        change(self.run.stats.lock().hosts.entry(member.name().clone()).or_default());
    }
}
