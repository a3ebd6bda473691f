//! Recording a run, and resuming or replaying it.
//!
//! A resumed run starts from the top. A call is answered from the journal only if that same call is on record as done
//! and has not been undone. So facts, registered results, groups and pending handlers come out as they were, with no
//! state of their own to save.

mod attempts;
mod call;
mod entry;
mod file;
mod history;
mod matching;
mod milestones;
mod readings;
mod run_info;
mod seal;
pub(crate) mod signals;
mod site;
pub(crate) mod status;
mod summary;
mod trail;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use understudy_base::control::RunControl;
use understudy_base::error::{Error, Result};
use understudy_base::notice::Notifier;
use understudy_base::options::InDoubt;
use understudy_compat::{Text, Value};
use understudy_project::files::Secrets;
use understudy_project::playbook::title_matches;

use self::entry::{Entry, Payload};
pub(crate) use self::entry::{RunInfo, Wait};
use self::file::{JournalFile, unusable};
use self::history::History;
use self::matching::Matcher;
pub(crate) use self::run_info::{ago, identity, now};
use self::seal::Seal;
use self::trail::Trail;
use crate::runtime::{Attempt, Attempted, Effects, Live, Milestone, Perform, TaskEnd, TaskKey};
use crate::vars::{ExternalRead, Read, VarStore};

/// What a journal needs of its run.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    pub control: Arc<RunControl>,
    pub secrets: Arc<Secrets>,
    pub notifier: Notifier,
    pub redo: Vec<String>,
    pub in_doubt: InDoubt,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Use {
    Record,
    Resume,
    /// Resume in check mode, which writes nothing.
    Preview,
    /// Make no call, and write nothing.
    Replay,
}

pub(crate) struct Journal {
    path: PathBuf,
    used_to: Use,
    run: Surroundings,
    info: RunInfo,
    seal: Seal,
    file: Option<JournalFile>,
    matcher: Mutex<Matcher>,
    next_id: AtomicU64,
    play: Mutex<CurrentPlay>,
    trails: Mutex<HashMap<String, Trail>>,
    tally: Mutex<summary::Tally>,
    used_redo_globs: Mutex<HashSet<String>>,
}

#[derive(Clone, Default)]
struct CurrentPlay {
    /// Counted from 1.
    number: u64,
    name: String,
    /// Whether it is part of a rollback, which no later run may take as done.
    is_rollback: bool,
}

impl Journal {
    pub fn open(path: &Path, used_to: Use, mut info: RunInfo, run: Surroundings) -> Result<Journal> {
        let (file, entries) = match used_to {
            Use::Record => (Some(JournalFile::create(path, &run.notifier)?), Vec::new()),
            Use::Resume => JournalFile::reopen(path, &run.notifier).map(|(file, entries)| (Some(file), entries))?,
            Use::Preview | Use::Replay => (None, JournalFile::entries(path, &run.notifier)?),
        };
        let seal = Seal::beside(path);
        let history =
            History::new(entries, &seal, used_to != Use::Replay).map_err(|problem| unusable(path, problem))?;
        history.runs.iter().take(1).for_each(|first| info.id = first.id.clone());
        let journal = Journal {
            path: path.into(),
            next_id: AtomicU64::new(history.next_id),
            matcher: Mutex::new(Matcher::new(history)),
            play: Mutex::default(),
            trails: Mutex::default(),
            tally: Mutex::default(),
            used_redo_globs: Mutex::default(),
            used_to,
            run,
            info,
            seal,
            file,
        };
        if journal.is_resuming() {
            journal.compare_runs()?;
        }
        Ok(journal)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn is_resuming(&self) -> bool {
        matches!(self.used_to, Use::Resume | Use::Preview)
    }

    /// Whether `--redo` names the task.
    fn is_redone(&self, titles: &[&str]) -> bool {
        let globs = self.run.redo.iter().filter(|glob| titles.iter().any(|title| title_matches(glob, title)));
        globs.inspect(|glob| _ = self.used_redo_globs.lock().insert(glob.to_string())).count() > 0
    }

    fn new_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }

    fn trail(&self, host: &str) -> MappedMutexGuard<'_, Trail> {
        MutexGuard::map(self.trails.lock(), |trails| trails.entry(host.to_owned()).or_default())
    }

    /// What is made from a secret is one too, and we cannot tell what is: from the first on, all is sealed.
    fn payload(&self, value: Value, is_secret: bool) -> Result<Payload> {
        if self.file.is_some() && (is_secret || self.run.secrets.is_touched()) {
            return self.seal.close(value).map_err(|problem| self.unwritable(problem));
        }
        Ok(Payload::Plain(value))
    }

    /// A run that cannot be recorded ends, since it could not be resumed truthfully.
    fn unwritable(&self, problem: impl std::fmt::Display) -> Error {
        self.run.control.halt(Error::other(format!("cannot write the journal {}: {problem}", self.path.display())))
    }

    fn write(&self, entry: &Entry) -> Result<()> {
        self.file.iter().try_for_each(|file| file.append(entry)).map_err(|error| self.unwritable(error))
    }

    /// For an entry whose caller cannot act on a failure. The run is halted, and ends at its next step.
    fn note_down(&self, entry: &Entry) {
        let _ = self.write(entry);
    }

    fn sync(&self) -> Result<()> {
        self.file.iter().try_for_each(JournalFile::sync).map_err(|error| self.unwritable(error))
    }

    fn undo(&self, attempts: Vec<u64>) {
        if !attempts.is_empty() {
            self.note_down(&Entry::Undone { attempts });
        }
    }

    /// Says what the run waits for between two batches, or with `None`, that it goes on.
    pub fn wait_on(&self, on: Option<Wait>) -> Result<()> {
        self.write(&Entry::Waiting { on }).and_then(|()| self.sync())
    }

    pub fn approve(&self, hosts: &[Text], by: String) -> Result<()> {
        self.write(&Entry::Approved { hosts: names(hosts), by })
    }

    /// Whether an earlier run's batch of these hosts was approved. Each approval counts once.
    pub fn take_approval(&self, hosts: &[Text]) -> bool {
        let approval = (self.play.lock().name.clone(), names(hosts));
        let approvals = &mut self.matcher.lock().history.approvals;
        approvals.iter().position(|known| *known == approval).map(|index| approvals.remove(index)).is_some()
    }

    /// When an earlier run last took any host through this play.
    pub fn last_completed_at(&self) -> Option<i64> {
        let (play, matcher) = (self.play.lock().name.clone(), self.matcher.lock());
        matcher.history.completed.iter().filter(|((known, _), _)| *known == play).map(|(_, time)| *time).max()
    }

    /// When an earlier run took the last of these hosts through this play, if it took them all.
    pub fn completed_at(&self, hosts: &[Text]) -> Option<i64> {
        let (play, matcher) = (self.play.lock().name.clone(), self.matcher.lock());
        let time = |host: &Text| matcher.history.completed.get(&(play.clone(), host.to_string())).copied();
        hosts.iter().map(time).collect::<Option<Vec<_>>>()?.into_iter().max()
    }
}

pub(crate) fn names(hosts: &[Text]) -> Vec<String> {
    hosts.iter().map(Text::to_string).collect()
}

impl Effects for Journal {
    fn begin(&self, _store: &VarStore) -> Result<()> {
        if self.used_to == Use::Resume {
            self.write(&Entry::Resumed)?;
        }
        self.write(&Entry::Run(self.info.clone()))
    }

    fn follows_progress(&self) -> bool {
        true
    }

    fn note(&self, milestone: Milestone) {
        self.note_milestone(milestone);
    }

    fn attempt(&self, attempt: &Attempt, perform: &mut Perform) -> Attempted {
        self.answer(attempt, perform)
    }

    fn read(&self, reading: &ExternalRead, live: &mut dyn FnMut() -> Read) -> Read {
        self.answer_reading(reading, live)
    }

    /// No time has to pass between attempts that were made long ago.
    fn wait(&self, key: TaskKey, duration: Duration) {
        let is_recalled = self.trail(key.host).is_last_recalled;
        if self.used_to != Use::Replay && !is_recalled {
            Live.wait(key, duration);
        }
    }

    fn end_task(&self, key: TaskKey, end: TaskEnd) {
        self.note_end_of_task(key, end);
    }

    fn finish(&self, _store: &VarStore, exit_code: u8) -> Result<()> {
        self.sum_up(exit_code)?;
        self.write(&Entry::End { exit_code }).and_then(|()| self.sync())
    }

    fn uncollected_receipts(&self) -> Option<Vec<String>> {
        self.sync().ok().filter(|()| self.file.is_some()).map(|()| self.open_receipts())
    }
}
