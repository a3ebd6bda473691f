//! One task over many hosts at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use understudy_base::threads::{STACK_SIZE, affordable};

/// Work on the controller that takes longer than this for one host is waiting for something, such as a lookup.
const SLOW: Duration = Duration::from_millis(2);

pub(crate) struct Workers {
    forks: usize,
    /// Grown on need, so that a run on one host starts no thread.
    pool: Mutex<Option<Arc<ThreadPool>>>,
}

impl Workers {
    pub fn new(forks: usize) -> Workers {
        Workers { forks: affordable(forks), pool: Mutex::default() }
    }

    /// Works on up to `limit` jobs at once, starting them in order.
    pub fn map<J: Sync, T: Send + Sync>(&self, jobs: &[J], limit: usize, work: impl Fn(&J) -> T + Sync) -> Vec<T> {
        let helpers = self.forks.min(limit).min(jobs.len()).saturating_sub(1);
        let Some(pool) = self.pool(helpers) else { return jobs.iter().map(work).collect() };
        let results: Vec<OnceLock<T>> = jobs.iter().map(|_| OnceLock::new()).collect();
        let next = AtomicUsize::new(0);
        // Each worker takes one job at a time, so that no host queues behind one that is blocked.
        let take_jobs = || {
            loop {
                let index = next.fetch_add(1, Ordering::Relaxed);
                let Some((job, result)) = jobs.get(index).zip(results.get(index)) else { break };
                result.get_or_init(|| work(job));
            }
        };
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| take_jobs()));
            take_jobs();
        });
        results.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    /// [`Workers::map`] for work that is likely to be quicker than waking a thread.
    pub fn map_quick<J: Sync, T: Send + Sync>(
        &self,
        jobs: &[J],
        limit: usize,
        work: impl Fn(&J) -> T + Sync,
    ) -> Vec<T> {
        let mut results = Vec::with_capacity(jobs.len());
        let mut slow_in_a_row = 0;
        for job in jobs {
            let started = Instant::now();
            results.push(work(job));
            let took = started.elapsed();
            // The first host may be slow because it fills a cache for all the others.
            slow_in_a_row = if took > SLOW { slow_in_a_row + 1 } else { 0 };
            if slow_in_a_row == 2 || took > SLOW * 100 {
                results.extend(self.map(&jobs[results.len()..], limit, work));
                break;
            }
        }
        results
    }

    fn pool(&self, threads: usize) -> Option<Arc<ThreadPool>> {
        if threads == 0 {
            return None;
        }
        let mut pool = self.pool.lock();
        if pool.as_ref().is_none_or(|pool| pool.current_num_threads() < threads) {
            let larger = ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_SIZE).build();
            *pool = larger.ok().map(Arc::new).or(pool.take());
        }
        pool.clone()
    }
}
