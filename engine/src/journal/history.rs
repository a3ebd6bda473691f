//! What an earlier run did, arranged for a later one to take its results from.

use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::{IndexMap, IndexSet};
use understudy_compat::Value;

use super::call;
use super::entry::Entry;
use super::seal::Seal;

pub(super) struct Record {
    pub id: u64,
    pub host: String,
    pub play: u64,
    pub task: String,
    /// Where the task stood when it was recorded.
    pub at: String,
    pub call: Value,
    /// `None` if the run ended while it was in flight.
    pub outcome: Option<Value>,
}

/// A host, a play and a task's name.
pub(super) type TaskKey = (String, u64, String);

#[derive(Default)]
pub(super) struct History {
    /// Each host's attempts before the first task that failed. The playbook must ask for exactly these, in order.
    pub settled: HashMap<String, VecDeque<Record>>,
    /// The attempts from that task on. The user may have mended these tasks, and the hosts may take other paths now.
    pub open: HashMap<TaskKey, VecDeque<Record>>,
    /// The tasks that failed or were in flight.
    pub unfinished: HashSet<TaskKey>,
    pub in_flight: Vec<Record>,
    /// Calls that may have made their change, though no result that counts says so.
    pub unreported_changes: Vec<(TaskKey, Value)>,
    /// By host, task and source.
    pub readings: HashMap<(String, String, String), VecDeque<Value>>,
    pub next_id: u64,
}

/// A failure that the run did not get over.
struct Failure {
    task: TaskKey,
    attempts: Vec<u64>,
    /// The host's last attempt before it.
    after: Option<u64>,
}

impl History {
    /// With `retries` off, the last run's failures stay, so that a replay fails as that run did.
    pub fn new(entries: Vec<Entry>, seal: &Seal, retries: bool) -> Result<History, String> {
        let mut history = History::default();
        let mut records = IndexMap::<u64, Record>::new();
        let mut last_attempt = HashMap::<String, u64>::new();
        let mut rescuable = HashMap::<String, Vec<Failure>>::new();
        let (mut failures, mut retried) = (Vec::new(), 0);
        for entry in entries {
            match entry {
                Entry::Start { id, host, play, task, at, call } => {
                    history.next_id = history.next_id.max(id.saturating_add(1));
                    last_attempt.insert(host.clone(), id);
                    records.insert(id, Record { id, host, play, task, at, call: seal.open(call)?, outcome: None });
                }
                Entry::Done { id, outcome } => {
                    records.get_mut(&id).ok_or("it has a result of no attempt")?.outcome = Some(seal.open(outcome)?);
                }
                Entry::Read { host, task, source, value } => {
                    history.readings.entry((host, task, source)).or_default().push_back(seal.open(value)?);
                }
                Entry::Failed { host, play, task, attempts, rescuable: is_rescuable } => {
                    let pending = rescuable.entry(host.clone()).or_default();
                    pending.push(Failure {
                        after: last_attempt.get(&host).copied(),
                        task: (host, play, task),
                        attempts,
                    });
                    if !is_rescuable {
                        failures.append(pending);
                    }
                }
                Entry::Rescued { host } => drop(rescuable.remove(&host)),
                Entry::Resumed => {
                    rescuable.clear();
                    retried = failures.len();
                }
                Entry::End { .. } => {}
            }
        }
        if !retries {
            failures.truncate(retried);
        }
        history.arrange(records, failures, retries);
        Ok(history)
    }

    fn arrange(&mut self, records: IndexMap<u64, Record>, failures: Vec<Failure>, retries: bool) {
        let tasks: IndexSet<(u64, &str)> = records.values().map(|record| (record.play, record.at.as_str())).collect();
        // Tasks count in the order in which the run first came to them.
        let position =
            |record: &Record| (record.play, tasks.get_index_of(&(record.play, record.at.as_str())).unwrap_or(0));
        let position_of_failure = |failure: &Failure| {
            let own = failure.attempts.first().and_then(|id| records.get(id)).map(position);
            let before =
                failure.after.and_then(|id| records.get(&id)).map(position).map(|(play, task)| (play, task + 1));
            own.unwrap_or(before.unwrap_or_default().max((failure.task.1, 0)))
        };
        let in_flight = records.values().filter(|record| record.outcome.is_none()).map(position);
        let first_open = failures.iter().map(position_of_failure).chain(in_flight).min().filter(|_| retries);
        let is_open: Vec<_> =
            records.values().map(|record| first_open.is_some_and(|first| position(record) >= first)).collect();

        let void: HashSet<u64> = failures.iter().flat_map(|failure| &failure.attempts).copied().collect();
        self.unfinished = failures.into_iter().map(|failure| failure.task).collect();
        let mut hosts_past_settled = HashSet::new();
        for (record, is_open) in records.into_values().zip(is_open) {
            let key = (record.host.clone(), record.play, record.task.clone());
            // The same attempt, made later, has taken its place.
            self.in_flight.retain(|earlier| (&earlier.host, earlier.play, &earlier.task) != (&key.0, key.1, &key.2));
            self.note_change(&key, &record, void.contains(&record.id));
            if is_open {
                hosts_past_settled.insert(record.host.clone());
            }
            if record.outcome.is_none() {
                self.unfinished.insert(key);
                self.in_flight.push(record);
            } else if void.contains(&record.id) {
                continue;
            } else if hosts_past_settled.contains(&record.host) {
                self.open.entry(key).or_default().push_back(record);
            } else {
                self.settled.entry(key.0).or_default().push_back(record);
            }
        }
    }

    fn note_change(&mut self, key: &TaskKey, record: &Record, is_void: bool) {
        if record.outcome.is_some() && !is_void {
            self.take_unreported_change(key, &record.call);
        } else if record.outcome.as_ref().is_none_or(call::may_have_changed) {
            self.unreported_changes.push((key.clone(), record.call.clone()));
        }
    }

    /// Whether an earlier attempt at this call may have made its change.
    pub fn take_unreported_change(&mut self, key: &TaskKey, call: &Value) -> bool {
        self.unreported_changes.extract_if(.., |(own_key, own_call)| own_key == key && own_call == call).count() > 0
    }

    /// Whether the host is still going over attempts that must be as they were.
    pub fn is_catching_up(&self, host: &str) -> bool {
        self.settled.get(host).is_some_and(|records| !records.is_empty())
    }
}
