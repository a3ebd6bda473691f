//! Files that every host reads and a task may rewrite, parsed again only when they have changed.

use std::any::Any;
use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use understudy_base::error::Error;

use super::Files;

/// A file system's clock may tick as seldom as this, so a younger file can change and keep its times.
const COARSEST_TICK_SECONDS: i64 = 2;
const MAX_FILES: usize = 64;

/// A file's device, inode, size and time of last change.
type Stamp = (u64, u64, u64, i64, i64);

struct Entry {
    /// `None` while the file is too young for its stamp to be trusted.
    stamp: Option<Stamp>,
    content: Vec<u8>,
    parsed: Arc<dyn Any + Send + Sync>,
}

#[derive(Default)]
pub(super) struct ParsedFiles(Mutex<HashMap<(PathBuf, String), Entry>>);

fn settled_stamp(path: &Path) -> Option<Stamp> {
    let (file, now) = (path.metadata().ok()?, SystemTime::now().duration_since(UNIX_EPOCH).ok()?);
    let is_settled = file.is_file() && file.ctime() + COARSEST_TICK_SECONDS < now.as_secs() as i64;
    is_settled.then(|| (file.dev(), file.ino(), file.size(), file.ctime(), file.ctime_nsec()))
}

impl Files {
    /// What `parse` makes of the file as it is now. `dialect` must tell apart all the ways in which it is parsed.
    pub fn read_parsed<T: Any + Send + Sync, E>(
        &self,
        path: &Path,
        dialect: String,
        unreadable: impl FnOnce(Error) -> E,
        parse: impl FnOnce(&[u8]) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        let (key, stamp) = ((path.to_owned(), dialect), settled_stamp(path));
        let known = |is_current: &dyn Fn(&Entry) -> bool| {
            let mut entries = self.parsed.0.lock();
            let entry = entries.get_mut(&key).filter(|entry| is_current(entry))?;
            entry.stamp = stamp;
            entry.parsed.clone().downcast().ok()
        };
        if let Some(parsed) = known(&|entry| stamp.is_some() && entry.stamp == stamp) {
            return Ok(parsed);
        }
        let content = self.read(path).map_err(unreadable)?;
        if let Some(parsed) = known(&|entry| entry.content == content) {
            return Ok(parsed);
        }
        let (parsed, mut entries) = (Arc::new(parse(&content)?), self.parsed.0.lock());
        if entries.len() >= MAX_FILES {
            entries.clear();
        }
        entries.insert(key, Entry { stamp, content, parsed: parsed.clone() });
        Ok(parsed)
    }
}
