//! Whether a batch's hosts go through the tasks together or each at its own pace.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::{Condvar, Mutex};
use understudy_base::error::{Error, Result};
use understudy_base::threads::{STACK_SIZE, affordable};
use understudy_project::plugins::unqualified;

use super::batch::{Batch, BatchHost};

/// Under `free`, hosts beyond this many wait for one of the others to finish.
const FREE_HOSTS_AT_ONCE: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Strategy {
    Linear,
    Free,
    HostPinned,
}

impl Strategy {
    pub fn named(name: &str) -> Result<Strategy> {
        // Mitogen's strategies are Ansible's own, made faster.
        match unqualified(name).trim_start_matches("mitogen_") {
            "linear" | "mitogen" => Ok(Strategy::Linear),
            "free" => Ok(Strategy::Free),
            "host_pinned" => Ok(Strategy::HostPinned),
            _ => Err(Error::other(format!("Invalid play strategy specified: {name}"))
                .hint("the strategies are linear, free and host_pinned")),
        }
    }
}

impl Batch<'_> {
    /// Takes every host through `work`: together, or each on a thread of its own.
    pub(super) fn drive(&self, work: impl Fn(&[&BatchHost]) -> Result<()> + Sync) -> Result<()> {
        let threads = match self.setup.strategy {
            Strategy::Linear => return work(&self.members.iter().collect::<Vec<_>>()),
            Strategy::Free => FREE_HOSTS_AT_ONCE.max(self.project.settings.forks),
            Strategy::HostPinned => self.project.settings.forks,
        };
        if self.setup.max_fail_percentage.is_some() && self.setup.window_size().is_none() {
            self.project.warn("max_fail_percentage has no effect with the free and host_pinned strategies");
        }
        let next = AtomicUsize::new(0);
        let take_hosts = || {
            while let Some(member) = self.members.get(next.fetch_add(1, Ordering::Relaxed)) {
                work(&[member]).inspect_err(|_| self.stop())?;
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, take_hosts);
            let started: std::io::Result<Vec<_>> =
                (0..affordable(threads).min(self.members.len())).map(start).collect();
            let started = started
                .map_err(|error| Error::other(format!("could not start a thread: {error}")).hint("lower --forks"))?;
            started
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }
}

/// Keeps hosts that go at their own pace within `forks` and `throttle`.
#[derive(Default)]
pub(super) struct ConcurrencyLimiter {
    /// How many hosts are in each task.
    inside: Mutex<HashMap<u64, usize>>,
    /// Any one of those that wait only for a fork can take the next.
    fork_free: Condvar,
    /// Those with a `throttle` must each look whether it is their turn.
    throttled: Condvar,
}

impl ConcurrencyLimiter {
    pub fn pass<T>(&self, task: u64, throttle: usize, forks: usize, work: impl FnOnce() -> T) -> T {
        let mut inside = self.inside.lock();
        while inside.values().sum::<usize>() >= forks || inside.get(&task).is_some_and(|hosts| *hosts >= throttle) {
            let queue = if throttle < forks { &self.throttled } else { &self.fork_free };
            queue.wait(&mut inside);
        }
        *inside.entry(task).or_default() += 1;
        drop(inside);
        let result = work();
        self.inside.lock().retain(|known, hosts| {
            *hosts -= usize::from(*known == task);
            *hosts > 0
        });
        self.fork_free.notify_one();
        self.throttled.notify_all();
        result
    }
}
