//! The journal on disk: one JSON object a line, each written whole by one call.

use super::signals::Signal;
use super::status::Status;
use parking_lot::Mutex;
use std::fs::{File, Permissions, TryLockError};
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use serde::Serialize;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notifier;

use super::entry::{Entry, FORMAT, Header, VERSION};

pub(super) struct JournalFile {
    file: File,
    /// Up to the end of the last whole entry.
    length: Mutex<u64>,
    /// How much of it is known to be on disk.
    synced: Mutex<u64>,
}

pub(super) fn unusable(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::new(Kind::Options, format!("cannot use the journal {}: {problem}", path.display()))
}

impl JournalFile {
    /// Starts a journal. It replaces only one that has no unfinished work, since any other may still be needed.
    pub fn create(path: &Path, notifier: &Notifier) -> Result<JournalFile> {
        let file = lock(path, File::options().read(true).write(true).create(true).mode(0o600))?;
        let (entries, _) = read(path, &file, notifier)?;
        let status = Status::of(&entries);
        if !status.is_finished() && !status.is_empty() {
            return Err(unusable(path, "it is that of a run which did not succeed on every host")
                .hint("carry on with --resume, or remove it to start again"));
        }
        JournalFile::from_length(path, file, 0)
    }

    /// Opens a journal to go on with it.
    pub fn reopen(path: &Path, notifier: &Notifier) -> Result<(JournalFile, Vec<Entry>)> {
        let file = lock(path, File::options().read(true).write(true))?;
        let (entries, length) = read(path, &file, notifier)?;
        Ok((JournalFile::from_length(path, file, length)?, entries))
    }

    pub fn entries(path: &Path, notifier: &Notifier) -> Result<Vec<Entry>> {
        Ok(read(path, &File::open(path).map_err(|error| unusable(path, error))?, notifier)?.0)
    }

    /// Whether a run holds the journal.
    pub fn is_in_use(path: &Path) -> Result<bool> {
        let file = File::open(path).map_err(|error| unusable(path, error))?;
        Ok(matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    fn from_length(path: &Path, file: File, length: u64) -> Result<JournalFile> {
        // The header of every version so far has the same length, so an older journal is upgraded in place.
        let header = line_of(&Header { format: FORMAT.into(), version: VERSION });
        let ready = || {
            let header = header?;
            file.set_permissions(Permissions::from_mode(0o600))?;
            file.set_len(length)?;
            file.write_all_at(&header, 0)?;
            File::open(path.with_file_name("."))?.sync_all()?;
            io::Result::Ok(length.max(header.len() as u64))
        };
        let length = ready().map_err(|error| unusable(path, error))?;
        Signal::clear_all(path);
        Ok(JournalFile { file, length: Mutex::new(length), synced: Mutex::new(0) })
    }

    pub fn append(&self, entry: &Entry) -> io::Result<()> {
        let line = line_of(entry)?;
        let mut length = self.length.lock();
        // A full disk must not leave half a line for the next entry to follow.
        self.file.write_all_at(&line, *length).inspect_err(|_| drop(self.file.set_len(*length)))?;
        *length += line.len() as u64;
        Ok(())
    }

    /// Waits until all that was appended so far is on disk. Hosts that ask at the same time share one wait.
    pub fn sync(&self) -> io::Result<()> {
        let needed = *self.length.lock();
        let mut synced = self.synced.lock();
        if *synced < needed {
            // The other hosts of the task are about to append, and one sync then serves them too.
            std::thread::yield_now();
            let length = *self.length.lock();
            self.file.sync_data()?;
            *synced = length;
        }
        Ok(())
    }
}

fn line_of(entry: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    Ok(line)
}

fn lock(path: &Path, options: &std::fs::OpenOptions) -> Result<File> {
    let file = options.open(path).map_err(|error| unusable(path, error))?;
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Err(unusable(path, "it is not a regular file"));
    }
    // `understudy status` holds the lock for an instant, to see whether a run does.
    let retried = |_| {
        std::thread::sleep(std::time::Duration::from_millis(50));
        file.try_lock()
    };
    match file.try_lock().or_else(retried) {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            Err(unusable(path, "it is locked by another run").hint("wait for that run to end"))
        }
        Err(TryLockError::Error(error)) => Err(unusable(path, error)),
    }
}

/// The whole entries, and the length of the file up to their end.
fn read(path: &Path, file: &File, notifier: &Notifier) -> Result<(Vec<Entry>, u64)> {
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    let (mut entries, mut length) = (Vec::new(), 0);
    for number in 1.. {
        line.clear();
        if reader.read_until(b'\n', &mut line).map_err(|error| unusable(path, error))? == 0 {
            break;
        } else if number == 1 {
            check_header(&line).map_err(|problem| unusable(path, problem))?;
        } else if !line.ends_with(b"\n") || line.contains(&0) {
            // A power cut may leave zeros in place of what was not yet synced.
            notifier.warn(format!(
                "The last entry of the journal {} is torn; using the whole ones before it.",
                path.display()
            ));
            break;
        } else {
            let entry = serde_json::from_slice(&line);
            entries.push(entry.map_err(|error| unusable(path, format!("line {number} is damaged ({error})")))?);
        }
        length += line.len() as u64;
    }
    Ok((entries, length))
}

fn check_header(line: &[u8]) -> Result<(), String> {
    match serde_json::from_slice::<Header>(line) {
        Ok(header) if header.format == FORMAT && header.version > VERSION => Err(format!(
            "it has version {} of the format, and this understudy knows only up to {VERSION}; use a newer one",
            header.version
        )),
        Ok(header) if header.format == FORMAT && line.ends_with(b"\n") => Ok(()),
        _ => Err("it is not a journal of understudy, or is torn in its first line".into()),
    }
}
