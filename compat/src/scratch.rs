//! Private temporary folders, listed so that a program that ends abruptly can still remove them.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

const PREFIX: &str = ".understudy-";

fn listed() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    static LISTED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    LISTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A folder that only this user can enter. Dropping it removes it, with all that it holds.
pub struct Scratch(PathBuf);

impl Scratch {
    /// Makes one in `parent`.
    pub fn new_in(parent: &Path) -> io::Result<Scratch> {
        let mut builder = tempfile::Builder::new();
        let path = builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?.keep();
        listed().insert(path.clone());
        Ok(Scratch(path))
    }

    /// Takes back one that [`Scratch::keep`] left, and no other folder.
    #[doc(hidden)]
    pub fn reclaim(path: &Path) -> Option<Scratch> {
        listed().get(path).cloned().map(Scratch)
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Leaves it for a later request.
    #[doc(hidden)]
    pub fn keep(self) -> PathBuf {
        std::mem::take(&mut std::mem::ManuallyDrop::new(self).0)
    }

    /// Removes every one that this process has, even if it is in use.
    pub fn remove_all() {
        let folders = std::mem::take(&mut *listed());
        folders.into_iter().map(Scratch).for_each(drop);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
        listed().remove(&self.0);
    }
}
