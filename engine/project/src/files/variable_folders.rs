//! `group_vars` and `host_vars`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use understudy_base::error::Result;

use super::search::{sorted_entries, variable_files};
use super::{Files, Layers};

/// Lists each folder once, so that hosts and groups without a file cost no system call.
#[derive(Default)]
pub struct VariableFolders {
    listings: Mutex<HashMap<PathBuf, Arc<HashSet<String>>>>,
    found: Mutex<HashMap<(PathBuf, String), Layers>>,
}

impl VariableFolders {
    /// The variables of the host or group `name` under `base/kind`.
    pub fn layers(&self, files: &Files, base: &Path, kind: &str, name: &str) -> Result<Layers> {
        let folder = base.join(kind);
        if !self.listing(&folder).contains(name) {
            return Ok(Layers::new());
        }
        let key = (folder, name.to_owned());
        if let Some(known) = self.found.lock().get(&key) {
            return Ok(known.clone());
        }
        let layers: Layers =
            variable_files(&key.0, name, true).iter().map(|file| files.variables(file)).collect::<Result<_>>()?;
        self.found.lock().insert(key, layers.clone());
        Ok(layers)
    }

    pub fn has_any(&self, base: &Path) -> bool {
        ["group_vars", "host_vars"].iter().any(|kind| !self.listing(&base.join(kind)).is_empty())
    }

    pub fn forget(&self) {
        self.listings.lock().clear();
        self.found.lock().clear();
    }

    /// The names in a folder, with and without their extensions.
    fn listing(&self, folder: &Path) -> Arc<HashSet<String>> {
        let mut listings = self.listings.lock();
        if let Some(known) = listings.get(folder) {
            return known.clone();
        }
        let entries = sorted_entries(folder);
        let names = entries.iter().flat_map(|path| [path.file_name(), path.file_stem()]).flatten();
        let names = Arc::new(names.map(|name| name.to_string_lossy().into_owned()).collect::<HashSet<_>>());
        listings.insert(folder.to_owned(), names.clone());
        names
    }
}
