//! `understudy stop` and `understudy approve`: files beside a journal, which its run looks for between batches.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use understudy_base::error::{Error, Result};
use understudy_base::notice::Notifier;

use super::entry::{Entry, Wait};
use super::file::{JournalFile, unusable};
use super::status::Status;
use super::{Journal, identity};

/// How long `approve` gives a run to reach its approval, and to take it.
const GRACE: Duration = Duration::from_secs(3);
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(crate) enum Signal {
    Stop,
    Approve,
}

impl Signal {
    fn file(self, journal: &Path) -> PathBuf {
        let mut name = OsString::from(journal);
        name.push(match self {
            Signal::Stop => ".stop",
            Signal::Approve => ".approve",
        });
        name.into()
    }

    fn send(self, journal: &Path) -> Result<()> {
        let write = || {
            let mut file = tempfile::NamedTempFile::new_in(journal.with_file_name("."))?;
            file.write_all(identity().as_bytes())?;
            std::io::Result::Ok(file.persist(self.file(journal)).map(drop)?)
        };
        write().map_err(|error| unusable(journal, format!("cannot write beside it: {error}")))
    }

    /// A signal is for the run that held the journal when it was sent, and no later one.
    pub(super) fn clear_all(journal: &Path) {
        [Signal::Stop, Signal::Approve].into_iter().for_each(|signal| _ = std::fs::remove_file(signal.file(journal)));
    }
}

impl Journal {
    /// Takes a signal that was sent to this run, and returns who sent it.
    pub fn take_signal(&self, signal: Signal) -> Option<String> {
        let file = self.file.as_ref().map(|_| signal.file(&self.path)).filter(|file| file.exists())?;
        let sender = std::fs::read_to_string(&file).unwrap_or_else(|_| "another user".into());
        let _ = std::fs::remove_file(file);
        Some(sender)
    }
}

/// Asks the journal's run to start no more batches.
pub(crate) fn stop(journal: &Path) -> Result<()> {
    if !Status::read(journal)?.is_running {
        return Err(Error::other(format!("no run is going on with the journal {}", journal.display())));
    }
    Signal::Stop.send(journal)
}

/// Approves the batch that the journal's run waits after, or waited after when it ended. Returns that batch's hosts.
pub(crate) fn approve(journal: &Path) -> Result<Vec<String>> {
    let status = poll(journal, |status| !status.is_running || matches!(status.waiting, Some(Wait::Approval { .. })))?;
    let Some(Wait::Approval { hosts }) = status.waiting.clone() else {
        let problem = format!("the run of the journal {} is not waiting for an approval", journal.display());
        return Err(Error::other(problem).hint("`understudy status` shows where it is"));
    };
    if status.is_running {
        Signal::Approve.send(journal)?;
        poll(journal, |now| now.waiting != status.waiting || !now.is_running)?;
    } else {
        let (file, _) = JournalFile::reopen(journal, &Notifier::default())?;
        let approved =
            file.append(&Entry::Approved { hosts: hosts.clone(), by: identity() }).and_then(|()| file.sync());
        approved.map_err(|error| unusable(journal, error))?;
    }
    Ok(hosts)
}

/// The status once it is as wanted, or after [`GRACE`].
fn poll(journal: &Path, is_wanted: impl Fn(&Status) -> bool) -> Result<Status> {
    let began = Instant::now();
    loop {
        let status = Status::read(journal)?;
        if is_wanted(&status) || began.elapsed() > GRACE {
            return Ok(status);
        }
        std::thread::sleep(POLL_INTERVAL);
    }
}
