//! What earlier runs did, read from their entries: which records still count, and which calls are in flight.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use understudy_compat::Value;

use super::call;
use super::entry::{Entry, Reading, RunInfo, Start};
use super::seal::Seal;
use super::site::Site;

/// One attempt of an earlier run.
pub(super) struct Record {
    pub id: u64,
    pub host: String,
    pub title: String,
    pub at: String,
    /// `None` in a journal of version 1.
    pub site: Option<Site>,
    pub batch: Arc<[String]>,
    pub call: Value,
    /// `None` if the run ended while it was in flight.
    pub outcome: Option<Value>,
    pub receipt: Option<u64>,
    /// The attempt that made its change, which handlers have to come after.
    pub changed_by: u64,
    /// Whether it is from before the first task that failed, where only an edit can make a call differ.
    pub is_settled: bool,
    pub is_sealed: bool,
    play: u64,
    is_cut_off: bool,
}

pub(super) struct ReadRecord {
    pub id: Option<u64>,
    pub title: String,
    /// `None` in a journal of version 1.
    pub items: Option<String>,
    pub is_for_batch: bool,
    pub batch: Arc<[String]>,
    pub value: Value,
}

#[derive(Default)]
pub(super) struct History {
    pub runs: Vec<RunInfo>,
    /// Each host's attempts that are done and not undone, until this run takes them.
    pub done: HashMap<String, BTreeMap<u64, Record>>,
    /// The attempts whose results may be waiting on their hosts.
    pub in_flight: Vec<Record>,
    /// The hosts on which a call may still be running that no attempt of this run has waited for.
    pub busy_hosts: HashSet<String>,
    /// Attempts that may have made their change, though no result that counts says so.
    pub unreported_changes: HashMap<String, Vec<Record>>,
    /// By source, then by host.
    pub readings: HashMap<String, HashMap<String, Vec<ReadRecord>>>,
    /// When each host first came through each play.
    pub completed: HashMap<(String, String), i64>,
    /// Each approved batch: its play and its hosts.
    pub approvals: Vec<(String, Vec<String>)>,
    /// The hosts on which version 1 recorded calls after a failure, without saying what they undid.
    pub maybe_rolled_back: IndexSet<String>,
    /// The hosts on which a rollback began and did not finish, and that have not come through its play since.
    pub half_rolled_back: IndexSet<String>,
    /// Whether a run was ever held at a gate, a bake time or an approval.
    pub has_waited: bool,
    pub is_resumed: bool,
    pub next_id: u64,
}

/// A failure that the run did not get over.
struct Failure {
    play: u64,
    attempts: Vec<u64>,
    /// The host's last attempt before it.
    after: Option<u64>,
    /// The first id that was given out after it.
    next_id: u64,
}

/// The state of a pass over the entries.
#[derive(Default)]
struct Reader {
    history: History,
    records: IndexMap<u64, Record>,
    play: String,
    aborted_play: String,
    batches: HashMap<String, Arc<[String]>>,
    last_attempt: HashMap<String, u64>,
    rescuable: HashMap<String, Vec<Failure>>,
    failures: Vec<Failure>,
    failed_hosts: HashSet<String>,
    undone: Vec<u64>,
    replaced: HashSet<u64>,
    /// How many of `failures` and of `undone` came before the last run.
    before_last_run: [usize; 2],
}

impl History {
    /// With `retries` off, the last run's failures stay, so that a replay fails as that run did.
    pub fn new(entries: Vec<Entry>, seal: &Seal, retries: bool) -> Result<History, String> {
        let mut reader = Reader::default();
        entries.into_iter().try_for_each(|entry| reader.read(entry, seal))?;
        if retries {
            reader.mark_settled();
        } else {
            let [failures, undone] = reader.before_last_run;
            reader.failures.truncate(failures);
            reader.undone.truncate(undone);
        }
        Ok(reader.arrange())
    }
}

impl Reader {
    fn read(&mut self, entry: Entry, seal: &Seal) -> Result<(), String> {
        match entry {
            Entry::Run(info) => self.history.runs.push(info),
            Entry::Play { name } => self.play = name,
            Entry::Batch { hosts } => {
                let batch: Arc<[String]> = hosts.into();
                self.batches.extend(batch.iter().map(|host| (host.clone(), batch.clone())));
            }
            Entry::BatchEnd { completed, time, .. } => {
                for host in completed {
                    if self.play == self.aborted_play {
                        self.history.half_rolled_back.shift_remove(&host);
                    }
                    self.history.completed.entry((self.play.clone(), host)).or_insert(time);
                }
            }
            Entry::Start(start) => self.start(start, seal)?,
            Entry::Done { id, outcome, cut_off, changed_by } => {
                let record = self.records.get_mut(&id).ok_or("it has a result of no attempt")?;
                let outcome = seal.open(outcome)?;
                record.is_cut_off = cut_off || (record.site.is_none() && call::was_cut_off_in_version_1(&outcome));
                (record.outcome, record.changed_by) = (Some(outcome), changed_by.unwrap_or(id));
            }
            Entry::Read(reading) => self.reading(reading, seal)?,
            Entry::Failed { host, play, attempts, rescuable, .. } => {
                let (after, next_id) = (self.last_attempt.get(&host).copied(), self.history.next_id);
                let pending = self.rescuable.entry(host.clone()).or_default();
                pending.push(Failure { play, attempts, after, next_id });
                if !rescuable {
                    self.failures.append(pending);
                    self.failed_hosts.insert(host);
                }
            }
            Entry::Rescued { host } => drop(self.rescuable.remove(&host)),
            Entry::Undone { attempts } => self.undone.extend(attempts),
            Entry::RolledBack { hosts } => {
                let finished: HashSet<_> = hosts.into_iter().collect();
                self.history.half_rolled_back.retain(|host| !finished.contains(host));
            }
            Entry::Aborted { hosts } => {
                self.aborted_play.clone_from(&self.play);
                self.history.half_rolled_back.extend(hosts.iter().cloned());
                hosts.into_iter().for_each(|host| _ = self.history.completed.remove(&(self.play.clone(), host)));
                self.history.approvals.retain(|(play, _)| *play != self.play);
            }
            Entry::Approved { hosts, .. } => self.history.approvals.push((self.play.clone(), hosts)),
            Entry::Resumed => {
                self.rescuable.clear();
                self.failed_hosts.clear();
                self.history.is_resumed = true;
                self.before_last_run = [self.failures.len(), self.undone.len()];
            }
            Entry::Waiting { .. } => self.history.has_waited = true,
            Entry::Hosts { .. } | Entry::End { .. } => {}
        }
        Ok(())
    }

    fn start(&mut self, start: Start, seal: &Seal) -> Result<(), String> {
        let Start { id, host, play, task: title, at, call, replaces, receipt } = start;
        let is_sealed = matches!(call, super::entry::Payload::Sealed(_));
        let mut call = seal.open(call)?;
        let stored = call.as_dict_mut().and_then(|call| call.remove(call::SITE));
        let site = stored.as_ref().and_then(Value::as_dict).map(|site| Site::from_stored(&self.play, &title, site));
        if site.is_none() {
            self.start_of_version_1(&host, play, &title);
        }
        self.history.next_id = self.history.next_id.max(id.saturating_add(1));
        self.replaced.extend(replaces);
        self.last_attempt.insert(host.clone(), id);
        let batch = self.batches.get(&host).cloned().unwrap_or_default();
        let (outcome, changed_by, is_settled, is_cut_off) = (None, id, false, false);
        let record = Record {
            id,
            host,
            title,
            at,
            site,
            batch,
            call,
            outcome,
            receipt,
            changed_by,
            is_settled,
            is_sealed,
            play,
            is_cut_off,
        };
        self.records.insert(id, record);
        Ok(())
    }

    /// Version 1 says neither which attempt a new one replaces, nor what a `rescue` or an `always` undid.
    fn start_of_version_1(&mut self, host: &str, play: u64, title: &str) {
        if self.history.is_resumed {
            let is_earlier_try =
                |it: &&Record| it.outcome.is_none() && (&*it.host, it.play, &*it.title) == (host, play, title);
            self.replaced.extend(self.records.values().filter(is_earlier_try).map(|record| record.id));
        }
        if self.failed_hosts.contains(host) || self.rescuable.get(host).is_some_and(|pending| !pending.is_empty()) {
            self.history.maybe_rolled_back.insert(host.to_owned());
        }
    }

    fn reading(
        &mut self,
        Reading { id, host, task: title, source, value }: Reading,
        seal: &Seal,
    ) -> Result<(), String> {
        self.history.next_id = self.history.next_id.max(id.map_or(0, |id| id.saturating_add(1)));
        let stored = seal.open(value)?;
        let record = ReadRecord {
            id,
            title,
            items: id.map(|_| stored.get("items").map(Value::to_string).unwrap_or_default()),
            is_for_batch: stored.get("for_batch").is_some(),
            batch: self.batches.get(&host).cloned().unwrap_or_default(),
            value: stored.get("value").map(Value::to_unsafe).unwrap_or_default(),
        };
        self.history.readings.entry(source).or_default().entry(host).or_default().push(record);
        Ok(())
    }

    /// Marks the attempts that were made before the first failure, by tasks that stand before every failed one.
    fn mark_settled(&mut self) {
        let tasks: IndexSet<_> = self.records.values().map(|record| (record.play, record.at.clone())).collect();
        // Tasks count in the order in which the run first came to them.
        let position = |it: &Record| (it.play, tasks.get_index_of(&(it.play, it.at.clone())).unwrap_or(0));
        let position_of_failure = |failure: &Failure| {
            let own = failure.attempts.iter().find_map(|id| self.records.get(id)).map(position);
            let before = failure.after.and_then(|id| self.records.get(&id)).map(position);
            own.unwrap_or(before.map_or((0, 0), |(play, task)| (play, task + 1)).max((failure.play, 0)))
        };
        let in_flight = || self.records.values().filter(|record| record.outcome.is_none());
        let first_position = self.failures.iter().map(position_of_failure).chain(in_flight().map(position)).min();
        let undone = self.undone.iter().copied();
        let first_id = self.failures.iter().map(|it| it.next_id).chain(in_flight().map(|it| it.id)).chain(undone).min();
        for record in self.records.values_mut() {
            record.is_settled = first_id.is_none_or(|first| record.id < first)
                && first_position.is_none_or(|first| position(record) < first);
        }
    }

    fn arrange(self) -> History {
        let Reader { mut history, records, failures, undone, replaced, .. } = self;
        let failed: HashSet<u64> = failures.into_iter().flat_map(|failure| failure.attempts).collect();
        let undone: HashSet<u64> = undone.into_iter().collect();
        let reported: HashSet<u64> =
            records.values().filter(|record| record.changed_by != record.id).map(|record| record.changed_by).collect();
        let is_void = |id: u64| failed.contains(&id) || undone.contains(&id) || replaced.contains(&id);
        for readings in history.readings.values_mut().flat_map(HashMap::values_mut) {
            readings.retain(|reading| !reading.id.is_some_and(is_void));
        }
        history.maybe_rolled_back.retain(|host| records.values().any(|it| it.host == *host && failed.contains(&it.id)));
        for record in records.into_values() {
            let is_open = record.outcome.is_none() || (record.is_cut_off && failed.contains(&record.id));
            if is_open && !replaced.contains(&record.id) && record.receipt.is_some() {
                history.busy_hosts.insert(record.host.clone());
            }
            if is_open && !replaced.contains(&record.id) && !undone.contains(&record.id) {
                history.in_flight.push(record);
            } else if !is_void(record.id) {
                history.done.entry(record.host.clone()).or_default().insert(record.id, record);
            } else if (is_open || record.outcome.as_ref().is_some_and(call::has_changed))
                && !reported.contains(&record.id)
            {
                history.unreported_changes.entry(record.host.clone()).or_default().push(record);
            }
        }
        history
    }
}
