//! Recording a run, and resuming or replaying it.
//!
//! A resumed run starts from the top, and takes the result of each attempt that was made from the journal. So facts,
//! registered results, groups and pending handlers come out as they were, with no state of their own to save.

mod call;
mod entry;
mod file;
mod history;
mod seal;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use sha1::{Digest, Sha1};
use understudy_base::control::RunControl;
use understudy_base::error::{Error, Result};
use understudy_base::notice::Notifier;
use understudy_compat::{Value, dict};
use understudy_project::files::Secrets;
use understudy_project::playbook::Inherited;
use understudy_project::plugins::Property;

use self::entry::{Entry, Payload};
use self::file::{JournalFile, unusable};
use self::history::{History, Record, TaskKey};
use self::seal::Seal;
use crate::runtime::{ActionError, Attempt, Attempted, Effects, TaskEnd};
use crate::vars::{ExternalRead, Read, VarStore};

/// What a journal needs of its run.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    pub control: Arc<RunControl>,
    pub secrets: Arc<Secrets>,
    pub notifier: Notifier,
}

pub(crate) struct Journal {
    run: Surroundings,
    play: AtomicU64,
    path: PathBuf,
    seal: Seal,
    /// `None` in a replay, which writes nothing and does nothing.
    file: Option<Mutex<JournalFile>>,
    history: Mutex<History>,
    /// Each host's attempts since its last verdict, and whether the last came from the journal.
    unsettled: Mutex<HashMap<String, (Vec<u64>, bool)>>,
}

impl Journal {
    pub fn record(path: &Path, run: Surroundings) -> Result<Journal> {
        Journal::new(path, Some(JournalFile::create(path, &run.notifier)?), Vec::new(), run)
    }

    pub fn resume(path: &Path, run: Surroundings) -> Result<Journal> {
        let (mut file, entries) = JournalFile::reopen(path, &run.notifier)?;
        file.append(&Entry::Resumed).map_err(|error| unusable(path, error))?;
        let journal = Journal::new(path, Some(file), entries, run)?;
        for Record { host, task, .. } in &journal.history.lock().in_flight {
            journal.run.notifier.warn(format!("The task '{task}' was in flight on {host} when the run ended. It may have taken effect, and is run again."));
        }
        Ok(journal)
    }

    pub fn replay(path: &Path, run: Surroundings) -> Result<Journal> {
        Journal::new(path, None, JournalFile::entries(path, &run.notifier)?, run)
    }

    fn new(path: &Path, file: Option<JournalFile>, entries: Vec<Entry>, run: Surroundings) -> Result<Journal> {
        let seal = Seal::beside(path);
        let history = History::new(entries, &seal, file.is_some()).map_err(|problem| unusable(path, problem))?;
        Ok(Journal {
            run,
            play: AtomicU64::new(0),
            path: path.into(),
            seal,
            file: file.map(Mutex::new),
            history: Mutex::new(history),
            unsettled: Mutex::default(),
        })
    }

    /// A run that cannot be recorded ends, since it could not be resumed truthfully.
    fn write(
        &self,
        entry: impl FnOnce(&dyn Fn(Value) -> Result<Payload, String>) -> Result<Entry, String>,
    ) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        // What is made from a secret is one too, and we cannot tell what is: from the first on, all is sealed.
        let payload =
            |value| if self.run.secrets.is_touched() { self.seal.close(value) } else { Ok(Payload::Plain(value)) };
        let written = entry(&payload).and_then(|entry| file.lock().append(&entry).map_err(|error| error.to_string()));
        written.map_err(|problem| {
            self.run.control.halt(Error::other(format!("cannot write the journal {}: {problem}", self.path.display())))
        })
    }

    /// The record of this attempt, if the earlier run made it.
    fn recall(&self, attempt: &Attempt, key: &TaskKey, call: &Value) -> Result<Option<Record>> {
        let (host, _, task) = key;
        let settled = self.history.lock().settled.get_mut(host).and_then(|records| records.pop_front());
        let problem = match settled {
            Some(record) => {
                // Only a replay is there to notice other text. A resumed run may well render another date.
                let outcome = record.outcome.as_ref().filter(|_| self.file.is_none());
                let rendered = outcome.and_then(|outcome| call::by_rendering(attempt, &record.call, outcome, call));
                let [recorded, now] = rendered.as_ref().map_or([&record.call, call], |pair| pair.each_ref());
                if recorded == now {
                    return Ok(Some(record));
                }
                let other =
                    if record.task == *task { String::new() } else { format!("in its place is '{}'", record.task) };
                other + &call::difference(recorded, now, self.run.secrets.is_touched())
            }
            None if self.file.is_none() => "the recorded run made no more calls for this host".into(),
            None => return Ok(self.recall_open(attempt, key, call).or_else(|| self.recall_peer(attempt, key))),
        };
        let path = self.path.display();
        let error = Error::other(format!("the task '{task}' on {host} is not as the journal {path} has it: {problem}"));
        let hint = "only the failed task and those after it may be changed; undo this change, or start a new run";
        Err(self
            .run
            .control
            .halt(if self.file.is_some() { error.hint(hint) } else { error }.at(&attempt.task().location)))
    }

    /// The record of a task from the first failure on, which the user may have mended.
    fn recall_open(&self, attempt: &Attempt, key: &TaskKey, call: &Value) -> Option<Record> {
        let (mut history, (host, play, task)) = (self.history.lock(), key);
        let is_mended_here = history.unfinished.iter().any(|own| (&own.1, &own.2) == (play, task));
        let is_finished_here = !history.unfinished.contains(key);
        let records = history.open.get_mut(key)?;
        if let Some(index) = records.iter().position(|record| record.call == *call) {
            return records.remove(index);
        }
        // Tasks with no name cannot be told apart, so a new one is not taken for a changed one.
        let changed =
            records.pop_front_if(|_| is_finished_here && (is_mended_here || attempt.task().name.is_truthy()))?;
        let warning = format!("The task '{task}' has changed since it succeeded on {host}, where it is not run again.");
        attempt.project.warn(warning);
        Some(changed)
    }

    /// The record of a `run_once` task that another host of the batch ran, because this one had been lost.
    fn recall_peer(&self, attempt: &Attempt, (_, play, task): &TaskKey) -> Option<Record> {
        attempt.keywords().switch(Inherited::RunOnce).ok()?.filter(|runs_once| *runs_once)?;
        let peers = attempt.variables.play?.hosts.as_ref()?.batch();
        let (mut history, at) = (self.history.lock(), call::location(attempt.task()));
        let is_same = |record: &mut Record| record.at == at || attempt.task().name.is_truthy();
        let mut others = peers.iter().filter(|peer| peer.as_str() != attempt.host());
        others.find_map(|peer| history.open.get_mut(&(peer.to_string(), *play, task.clone()))?.pop_front_if(is_same))
    }

    /// Records that an attempt is about to be made, and returns its number.
    fn start(&self, attempt: &Attempt, (host, play, task): TaskKey, call: Value) -> Result<u64> {
        self.run.control.check()?;
        let id = {
            let next = &mut self.history.lock().next_id;
            std::mem::replace(next, next.saturating_add(1))
        };
        let at = call::location(attempt.task());
        self.write(|payload| Ok(Entry::Start { id, host, play, task, at, call: payload(call)? }))?;
        Ok(id)
    }

    fn note_attempt(&self, host: &str, id: u64, is_recalled: bool) {
        let mut unsettled = self.unsettled.lock();
        let (attempts, last_is_recalled) = unsettled.entry(host.to_owned()).or_default();
        attempts.push(id);
        *last_is_recalled = is_recalled;
    }
}

impl Effects for Journal {
    fn start_play(&self) {
        self.play.fetch_add(1, Ordering::Relaxed);
    }

    fn attempt(&self, attempt: &Attempt, live: &mut dyn FnMut() -> Attempted) -> Attempted {
        let host = attempt.host();
        let key = (host.to_owned(), self.play.load(Ordering::Relaxed), call::task_name(attempt.task()));
        let call = call::describe(attempt)?;
        if let Some(record) = self.recall(attempt, &key, &call).map_err(ActionError::Fatal)? {
            self.note_attempt(host, record.id, true);
            return call::restore(&record.outcome.unwrap_or_default());
        }
        let may_be_made = self.history.lock().take_unreported_change(&key, &call);
        let id = self.start(attempt, key, call).map_err(ActionError::Fatal)?;
        self.note_attempt(host, id, false);
        let mut attempted = live();
        // This attempt finds the change already made, yet its handlers have not run.
        if let Ok(result) = &mut attempted
            && may_be_made
            && call::change_matters(attempt)
        {
            result.insert("changed", true);
        }
        // What ended badly while the run was being halted may have been cut short, so it stays in flight.
        let is_success = attempted.as_ref().is_ok_and(|result| !result.is_true("failed") && !result.is_true("rc"));
        if self.run.control.check().is_err() && (!is_success || attempt.task().has(Property::Interactive)) {
            return attempted;
        }
        // The result is true even if it could not be recorded; the run ends after this task.
        let _ = self.write(|payload| Ok(Entry::Done { id, outcome: payload(call::store(&attempted))? }));
        attempted
    }

    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        let terms = hex::encode(Sha1::digest(Value::from(reading.terms.to_vec()).repr()));
        let source = if reading.terms.is_empty() {
            reading.source.to_owned()
        } else {
            format!("{} {terms:.12}", reading.source)
        };
        let key = (reading.host.to_owned(), reading.task.map(call::task_name).unwrap_or_default(), source);
        let recorded = {
            let mut history = self.history.lock();
            // Past the first failure, the user may have mended the file.
            let is_read_afresh =
                crate::lookup::READERS.contains(&reading.source) && !history.is_catching_up(reading.host);
            history.readings.get_mut(&key).and_then(|values| values.pop_front()).map(|value| (value, is_read_afresh))
        };
        let unwrap = |recorded: Value| recorded.get("value").map(Value::to_unsafe).unwrap_or_default();
        match recorded {
            // A replay is there to notice changed files.
            Some((value, is_read_afresh))
                if is_read_afresh || (self.file.is_none() && reading.source == "template") =>
            {
                return live().or_else(|_| Ok(unwrap(value)));
            }
            Some((value, _)) => return Ok(unwrap(value)),
            None if self.file.is_none() && crate::lookup::has_effects(reading.source) => {
                let problem =
                    format!("the journal has no answer of the lookup '{}' for the task '{}'", reading.source, key.1);
                return Err(understudy_filters::Error::new(
                    understudy_filters::ErrorKind::Other,
                    self.run.control.halt(Error::other(problem)).to_string(),
                ));
            }
            None => {}
        }
        let value = live()?;
        let (host, task, source) = key;
        let _ = self.write(|payload| {
            Ok(Entry::Read { host, task, source, value: payload(dict! { "value" => &value }.into())? })
        });
        Ok(value)
    }

    /// No time has to pass between attempts that were made long ago.
    fn wait(&self, key: crate::runtime::TaskKey, duration: Duration) {
        let is_recalled = self.unsettled.lock().get(key.host.as_str()).is_some_and(|(_, is_recalled)| *is_recalled);
        if self.file.is_some() && !is_recalled {
            understudy_base::interrupt::sleep(duration);
        }
    }

    fn end_task(&self, key: crate::runtime::TaskKey, end: TaskEnd) {
        let host = key.host.to_string();
        let attempts =
            self.unsettled.lock().get_mut(&host).map(|(attempts, _)| std::mem::take(attempts)).unwrap_or_default();
        // What fails because the run is being halted says nothing about the task.
        if end != TaskEnd::Continues && self.run.control.check().is_ok() {
            let (play, task, rescuable) =
                (self.play.load(Ordering::Relaxed), call::task_name(key.info.task), end == TaskEnd::Rescuable);
            let _ = self.write(|_| Ok(Entry::Failed { host, play, task, attempts, rescuable }));
        }
    }

    fn rescued(&self, host: &str) {
        let _ = self.write(|_| Ok(Entry::Rescued { host: host.into() }));
    }

    fn finish(&self, _store: &VarStore, exit_code: u8) -> Result<()> {
        let history = self.history.lock();
        let missed = history.settled.values().filter_map(|records| records.front()).min_by_key(|record| record.id);
        match missed {
            Some(Record { task, host, .. }) if self.file.is_none() => Err(Error::other(format!(
                "the journal {} has the task '{task}' on {host}, which this run never came to",
                self.path.display()
            ))),
            _ => self.write(|_| Ok(Entry::End { exit_code })),
        }
    }
}
