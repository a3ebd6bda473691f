//! Results that wait on the host for a controller that has gone. `understudy_worker/receipts.py` keeps the same files.
//!
//! A call's file is named `RUN-HOST-ATTEMPT-CALL`. It is locked while the call runs, and then holds its result.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use understudy_compat::{Dict, dict};

/// How long a result that nobody collects is kept.
const EXPIRY: Duration = Duration::from_secs(7 * 86400);

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = private_folder()?;
    let is_expired = |file: &PathBuf| {
        file.metadata().and_then(|it| it.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|age| age > EXPIRY))
    };
    files_in(&folder, "").filter(is_expired).for_each(|file| _ = fs::remove_file(file));
    Some(folder)
});

/// In the first place that is this user's alone.
fn private_folder() -> Option<PathBuf> {
    let user = rustix::process::geteuid().as_raw();
    let home =
        std::env::var_os("HOME").map(PathBuf::from).filter(|home| home.metadata().is_ok_and(|it| it.uid() == user));
    let shared = ["/var/tmp", "/tmp", "/dev/shm"].map(|parent| PathBuf::from(format!("{parent}/understudy-{user}")));
    let is_private = |folder: &Path| {
        let _ = DirBuilder::new().mode(0o700).create(folder);
        folder.symlink_metadata().is_ok_and(|it| it.is_dir() && it.uid() == user && it.mode() & 0o077 == 0)
    };
    let candidates = home.map(|home| home.join(".understudy")).into_iter().chain(shared);
    candidates
        .filter(|folder| is_private(folder))
        .map(|folder| folder.join("results"))
        .find(|folder| is_private(folder))
}

fn files_in(folder: &Path, prefix: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix)).map(|entry| entry.path())
}

fn path_of(name: &str) -> Option<PathBuf> {
    FOLDER
        .as_ref()
        .filter(|_| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
        .map(|folder| folder.join(name))
}

/// The first `parts` parts of a name, with the dash after them.
fn prefix(name: &str, parts: usize) -> &str {
    name.match_indices('-').nth(parts - 1).map_or(name, |(at, _)| &name[..=at])
}

/// The receipts that one server has written.
#[derive(Default)]
pub(crate) struct Receipts(Vec<String>);

/// A call that is running.
pub(crate) struct Running(File, PathBuf);

impl Receipts {
    /// `None` if the host has no room for it, and the call has to do without.
    pub fn begin(&mut self, name: &str) -> Option<Running> {
        // A host's next attempt starts only once the result of its last is in the journal.
        let is_collected = |old: &mut String| prefix(old, 2) == prefix(name, 2) && prefix(old, 3) != prefix(name, 3);
        self.0.extract_if(.., is_collected).filter_map(|old| path_of(&old)).for_each(|file| _ = fs::remove_file(file));
        let path = path_of(name)?;
        let file = File::options().write(true).create(true).truncate(false).mode(0o600).open(&path).ok()?;
        file.lock().ok()?;
        // ext4 writes a file out as it closes if it was ever truncated, which costs more than most calls do.
        if file.metadata().ok()?.len() > 0 {
            file.set_len(0).ok()?;
        }
        self.0.push(name.to_owned());
        Some(Running(file, path))
    }
}

impl Running {
    /// A result that cannot be written counts as gone.
    pub fn finish(mut self, module: &str, result: &Dict) {
        let _ = serde_json::to_vec(&dict! { "module" => module, "result" => result.clone() })
            .map(|text| self.0.write_all(&text));
    }

    /// The call was not made here.
    pub fn cancel(self) {
        let _ = fs::remove_file(self.1);
    }
}

/// Whether any call of this run for this host is still running.
pub(crate) fn is_busy(name: &str) -> bool {
    let is_locked = |path: PathBuf| {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(fs::TryLockError::WouldBlock)))
    };
    FOLDER.iter().flat_map(|folder| files_in(folder, prefix(name, 2))).any(is_locked)
}

/// What the call left: its `result`, or a Python module's `rc`, `stdout` and `stderr`. Nothing, if it never ended.
pub(crate) fn read(name: &str) -> io::Result<Dict> {
    let mut text = Vec::new();
    File::open(path_of(name).ok_or(io::ErrorKind::NotFound)?)?.read_to_end(&mut text)?;
    Ok(serde_json::from_slice(&text).unwrap_or_default())
}

/// Removes a run's receipts, but for those of the attempts in `keep`.
pub(crate) fn remove(run: &str, keep: &[&str]) {
    let is_kept = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        keep.contains(&prefix(&name, 3).trim_end_matches('-'))
    };
    let start = format!("{run}-");
    FOLDER
        .iter()
        .flat_map(|folder| files_in(folder, &start))
        .filter(|file| !is_kept(file))
        .for_each(|file| _ = fs::remove_file(file));
}
