//! The journal on disk: one JSON object a line, each written whole by one call.

use std::fs::{File, Permissions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use serde::Serialize;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notifier;

use super::entry::{Entry, FORMAT, Header, VERSION};

pub(super) struct JournalFile {
    file: File,
    /// Up to the end of the last whole entry.
    length: u64,
}

pub(super) fn unusable(path: &Path, problem: impl std::fmt::Display) -> Error {
    Error::new(Kind::Options, format!("cannot use the journal {}: {problem}", path.display()))
}

impl JournalFile {
    /// Starts a journal. It replaces only that of a run which succeeded, since any other may still be needed.
    pub fn create(path: &Path, notifier: &Notifier) -> Result<JournalFile> {
        let file = lock(path, File::options().read(true).append(true).create(true).mode(0o600))?;
        let (entries, _) = read(path, &file, notifier)?;
        if !matches!(entries.last(), None | Some(Entry::End { exit_code: 0 })) {
            return Err(unusable(path, "it is that of a run which did not succeed")
                .hint("carry on with --resume, or remove it to start again"));
        }
        JournalFile::from_length(path, file, 0)
    }

    /// Opens a journal to go on with it.
    pub fn reopen(path: &Path, notifier: &Notifier) -> Result<(JournalFile, Vec<Entry>)> {
        let file = lock(path, File::options().read(true).append(true))?;
        let (entries, length) = read(path, &file, notifier)?;
        Ok((JournalFile::from_length(path, file, length)?, entries))
    }

    pub fn entries(path: &Path, notifier: &Notifier) -> Result<Vec<Entry>> {
        Ok(read(path, &File::open(path).map_err(|error| unusable(path, error))?, notifier)?.0)
    }

    fn from_length(path: &Path, file: File, length: u64) -> Result<JournalFile> {
        let mut journal = JournalFile { file, length };
        let mut ready = || {
            journal.file.set_permissions(Permissions::from_mode(0o600))?;
            journal.file.set_len(length)?;
            if length == 0 { journal.append(&Header { format: FORMAT.into(), version: VERSION }) } else { Ok(()) }
        };
        ready().map_err(|error| unusable(path, error))?;
        Ok(journal)
    }

    pub fn append(&mut self, entry: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        // A full disk must not leave half a line for the next entry to follow.
        self.file.write_all(&line).inspect_err(|_| drop(self.file.set_len(self.length)))?;
        self.length += line.len() as u64;
        Ok(())
    }
}

fn lock(path: &Path, options: &std::fs::OpenOptions) -> Result<File> {
    let file = options.open(path).map_err(|error| unusable(path, error))?;
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return Err(unusable(path, "it is not a regular file"));
    }
    match file.try_lock() {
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
        } else if !line.ends_with(b"\n") {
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
