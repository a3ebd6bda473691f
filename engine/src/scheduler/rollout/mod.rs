//! The rollout policy: which batch may start, and whether to stop. It is pure, so that a plan and a run cannot disagree.

use std::fmt;
use std::ops::Range;

use understudy_compat::Value;

/// One entry of `serial`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BatchSize {
    /// Zero or less takes all that are left.
    Hosts(i64),
    Percent(i64),
}

impl fmt::Display for BatchSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            BatchSize::Hosts(size) => write!(f, "{size}"),
            BatchSize::Percent(percent) => write!(f, "{percent}%"),
        }
    }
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
    pub fn of(self, hosts: usize) -> Option<usize> {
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

/// How a play's hosts are divided.
#[derive(Clone, Copy, Default)]
pub(crate) struct Shape<'a> {
    /// How many hosts each failure domain has, in order. With no domains, all hosts are in one.
    pub domains: &'a [usize],
    pub serial: &'a [BatchSize],
    /// How many hosts are in the play at once, each as a batch of its own.
    pub window: Option<usize>,
    /// Whether the first batch has to end before another starts.
    pub has_canary: bool,
}

/// Each batch's positions among the play's hosts, and its domain. The last size repeats.
fn batches(shape: Shape) -> Vec<(Range<usize>, usize)> {
    let serial = if shape.window.is_some() { &[BatchSize::Hosts(1)] } else { shape.serial };
    let (hosts, mut batches, mut start) = (shape.domains.iter().sum(), Vec::new(), 0);
    for (domain, size) in shape.domains.iter().enumerate() {
        let domain_end = start + size;
        while start < domain_end {
            let size = serial.get(batches.len()).or(serial.last()).and_then(|size| size.of(hosts));
            let end = size.map_or(domain_end, |size| domain_end.min(start.saturating_add(size)));
            batches.push((start..end, domain));
            start = end;
        }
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
}

/// Why no more batches of a play start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// By `meta: end_play`. Later plays still run.
    PlayEnded,
    /// A whole batch was lost, or more of a window than it allows.
    TooManyLost,
    MaxFailures,
    /// By a gate, an approval, `understudy stop` or an error.
    Held,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Next {
    Start(usize),
    /// For a batch that is under way.
    Wait,
    End,
}

/// One play's way through its batches.
pub(crate) struct Rollout {
    batches: Vec<(Range<usize>, usize)>,
    window: Option<usize>,
    has_canary: bool,
    limits: Limits,
    started: usize,
    under_way: usize,
    lost_in_window: usize,
    stop: Option<Stop>,
    is_past_threshold: bool,
}

impl Rollout {
    pub fn new(shape: Shape, limits: Limits) -> Rollout {
        let Shape { window, has_canary, .. } = shape;
        Rollout {
            batches: batches(shape),
            window,
            has_canary,
            limits,
            started: 0,
            under_way: 0,
            lost_in_window: 0,
            stop: None,
            is_past_threshold: false,
        }
    }

    pub fn len(&self) -> usize {
        self.batches.len()
    }

    /// The batch's positions among the play's hosts.
    pub fn batch(&self, index: usize) -> Range<usize> {
        self.batches[index].0.clone()
    }

    pub fn is_window(&self) -> bool {
        self.window.is_some()
    }

    /// The fewest failures that stop the run: in this batch, or with a window, from now on.
    pub fn aborts_at(&self, index: usize) -> usize {
        self.limits.aborts_at(self.window.unwrap_or(self.batch(index).len())).saturating_sub(self.lost_in_window)
    }

    pub fn next(&self) -> Next {
        let Some((_, domain)) = self.batches.get(self.started).filter(|_| self.stop.is_none()) else {
            return if self.under_way == 0 { Next::End } else { Next::Wait };
        };
        let shares_domain = || self.batches[self.started - 1].1 == *domain;
        let is_canary_out = self.has_canary && self.started == 1;
        let has_room =
            self.under_way == 0 || (self.under_way < self.window.unwrap_or(1) && shares_domain() && !is_canary_out);
        if has_room { Next::Start(self.started) } else { Next::Wait }
    }

    /// Starts the batch that [`Rollout::next`] names.
    pub fn start(&mut self) {
        (self.started, self.under_way) = (self.started + 1, self.under_way + 1);
    }

    /// `lost_in_run` counts the hosts that have failed or become unreachable in the whole run.
    pub fn finish(&mut self, index: usize, result: &BatchResult, lost_in_run: usize) {
        self.abandon();
        self.lost_in_window += usize::from(self.is_window() && result.newly_lost > 0);
        let has_lost_too_many = match self.window {
            Some(window) => {
                self.lost_in_window >= Limits { budget: None, ..self.limits }.aborts_at(window)
                    || (self.has_canary && index == 0 && result.newly_lost > 0)
            }
            None => usize::try_from(result.newly_lost) == Ok(self.batch(index).len()),
        };
        if self.limits.budget.is_some_and(|budget| overspends(lost_in_run, budget)) {
            self.halt(Stop::MaxFailures);
        } else if result.ending == Ending::PlayEnded {
            self.halt(Stop::PlayEnded);
        } else if has_lost_too_many {
            self.halt(Stop::TooManyLost);
        }
        self.is_past_threshold |= result.ending == Ending::TooManyFailed;
    }

    /// A batch has ended without a result.
    pub fn abandon(&mut self) {
        self.under_way -= 1;
    }

    /// The first reason stays, unless it would let later plays run.
    pub fn halt(&mut self, reason: Stop) {
        self.stop = self.stop.filter(|known| *known != Stop::PlayEnded).or(Some(reason));
    }

    pub fn stop(&self) -> Option<Stop> {
        self.stop
    }

    /// Whether a batch has exceeded `max_fail_percentage`. As in Ansible, only losing all its hosts ends the play.
    pub fn is_past_threshold(&self) -> bool {
        self.is_past_threshold
    }

    /// Whether failures have ended the play.
    pub fn is_aborted(&self) -> bool {
        self.is_past_threshold || matches!(self.stop, Some(Stop::TooManyLost | Stop::MaxFailures))
    }

    /// The position of the first host whose batch has not started.
    pub fn first_unreached(&self) -> usize {
        self.batches[..self.started].last().map_or(0, |(batch, _)| batch.end)
    }
}

#[cfg(test)]
mod tests;
