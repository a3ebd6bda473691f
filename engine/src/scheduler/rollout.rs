//! The rollout policy: which batch may start, and whether to stop. It is pure, so that a plan and a run cannot disagree.

use std::ops::Range;

use understudy_compat::Value;

/// One entry of `serial`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BatchSize {
    /// Zero or less takes all that are left.
    Hosts(i64),
    Percent(i64),
}

impl BatchSize {
    pub fn parse(value: &Value) -> Option<BatchSize> {
        match value {
            Value::Str(text) => match text.strip_suffix('%') {
                Some(percent) => percent.trim().parse().ok().map(BatchSize::Percent),
                None => text.trim().parse().ok().map(BatchSize::Hosts),
            },
            Value::Bool(flag) => Some(BatchSize::Hosts(i64::from(*flag))),
            Value::Float(number) => Some(BatchSize::Hosts(*number as i64)),
            _ => value.as_i64().map(BatchSize::Hosts),
        }
    }

    /// A percentage is of all the play's hosts, and rounds down in floating point, as Ansible's does, but not to 0.
    fn of(self, hosts: usize) -> Option<usize> {
        let size = match self {
            BatchSize::Hosts(size) => size,
            BatchSize::Percent(percent) => match (percent as f64 / 100.0 * hosts as f64) as i64 {
                0 => 1,
                size => size,
            },
        };
        usize::try_from(size).ok().filter(|size| *size > 0)
    }
}

/// Which of a play's hosts are in each batch. The last size repeats.
fn batches(hosts: usize, serial: &[BatchSize]) -> Vec<Range<usize>> {
    let mut batches: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    while start < hosts {
        let size = serial.get(batches.len()).or(serial.last()).and_then(|size| size.of(hosts));
        let end = size.map_or(hosts, |size| hosts.min(start.saturating_add(size)));
        batches.push(start..end);
        start = end;
    }
    batches
}

/// Whether the failures in one batch are *more* than `max_fail_percentage` allows.
pub(crate) fn exceeds(failed: usize, batch: usize, max_fail_percentage: f64) -> bool {
    failed as f64 / batch as f64 > max_fail_percentage / 100.0
}

/// Everything that can stop a run within a batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Limits {
    pub max_fail_percentage: Option<f64>,
    pub any_errors_fatal: bool,
    /// `--max-failures`.
    pub budget: Option<usize>,
}

impl Limits {
    /// The fewest failures in a batch that stop the run, if none came before.
    pub fn aborts_at(self, batch: usize) -> usize {
        let stops = |failed: &usize| {
            self.any_errors_fatal
                || self.max_fail_percentage.is_some_and(|limit| exceeds(*failed, batch, limit))
                || self.budget.is_some_and(|budget| overspends(*failed, budget))
        };
        (1..batch).find(stops).unwrap_or(batch)
    }
}

/// Whether the hosts lost over the whole run are *more* than `--max-failures` allows.
pub(crate) fn overspends(lost: usize, budget: usize) -> bool {
    lost > budget
}

/// How a batch came to its end.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Ending {
    Finished,
    /// By `meta: end_play`.
    PlayEnded,
    TooManyFailed,
}

pub(crate) struct BatchResult {
    pub ending: Ending,
    /// How many more hosts are failed or unreachable than before. One that is both counts twice, as in Ansible.
    pub newly_lost: isize,
    /// The hosts that have failed or become unreachable in the whole run.
    pub lost_in_run: usize,
}

/// Why no more batches of a play start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// By `meta: end_play`. Later plays still run.
    PlayEnded,
    WholeBatchLost,
    MaxFailures,
}

/// One play's way through its batches.
pub(crate) struct Rollout {
    batches: Vec<Range<usize>>,
    limits: Limits,
    started: usize,
    stop: Option<Stop>,
    is_past_threshold: bool,
}

impl Rollout {
    pub fn new(hosts: usize, serial: &[BatchSize], limits: Limits) -> Rollout {
        Rollout { batches: batches(hosts, serial), limits, started: 0, stop: None, is_past_threshold: false }
    }

    /// Each batch's positions among the play's hosts.
    pub fn batches(&self) -> &[Range<usize>] {
        &self.batches
    }

    /// The index of the batch that may start now, if there is one.
    pub fn start_next(&mut self) -> Option<usize> {
        let index = Some(self.started).filter(|index| *index < self.batches.len() && self.stop.is_none())?;
        self.started += 1;
        Some(index)
    }

    pub fn finish(&mut self, index: usize, result: &BatchResult) {
        if self.limits.budget.is_some_and(|budget| overspends(result.lost_in_run, budget)) {
            self.stop = Some(Stop::MaxFailures);
        } else if result.ending == Ending::PlayEnded {
            self.stop = Some(Stop::PlayEnded);
        } else if usize::try_from(result.newly_lost) == Ok(self.batches[index].len()) {
            self.stop = Some(Stop::WholeBatchLost);
        }
        self.is_past_threshold |= result.ending == Ending::TooManyFailed;
    }

    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// Whether a batch has exceeded `max_fail_percentage`. As in Ansible, only losing all its hosts ends the play.
    pub fn is_past_threshold(&self) -> bool {
        self.is_past_threshold
    }

    pub fn ends_run(&self) -> bool {
        self.is_past_threshold || self.stop.is_some_and(|stop| stop != Stop::PlayEnded)
    }

    /// The position of the first host whose batch has not started.
    pub fn first_unreached(&self) -> usize {
        self.batches[..self.started].last().map_or(0, |batch| batch.end)
    }
}

#[cfg(test)]
mod tests {
    use super::BatchSize::{Hosts, Percent};
    use super::*;

    fn sizes(hosts: usize, serial: &[BatchSize]) -> Vec<usize> {
        batches(hosts, serial).iter().map(ExactSizeIterator::len).collect()
    }

    #[test]
    fn the_last_size_repeats_and_percentages_round_down() {
        assert_eq!(sizes(7, &[Hosts(1), Hosts(2)]), [1, 2, 2, 2]);
        assert_eq!(sizes(7, &[Percent(40)]), [2, 2, 2, 1]);
        assert_eq!(sizes(7, &[Percent(1), Hosts(0)]), [1, 6]);
        assert_eq!(sizes(100, &[Percent(29)]), [28, 28, 28, 16]);
        assert_eq!(sizes(3, &[]), [3]);
    }

    #[test]
    fn a_threshold_has_to_be_exceeded() {
        assert!(exceeds(2, 4, 49.0));
        assert!(!exceeds(2, 4, 50.0));
        assert!(!exceeds(0, 4, 0.0));
    }

    #[test]
    fn batches_hold_every_host_once_and_in_order() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let hosts = random.usize(0..60);
            let size = |_| if random.bool() { Hosts(random.i64(-2..70)) } else { Percent(random.i64(-5..130)) };
            let serial: Vec<_> = (0..hosts % 4).map(size).collect();
            let batches = batches(hosts, &serial);
            assert!(batches.iter().all(|batch| !batch.is_empty()));
            assert!(batches.into_iter().flatten().eq(0..hosts), "{hosts} {serial:?}");
        }
    }
}
