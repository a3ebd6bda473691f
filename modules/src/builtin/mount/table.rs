//! What is mounted now.

use std::path::Path;

use crate::host::{files, fs};
use crate::task::{Result, decline};

struct Mounted {
    id: String,
    point: String,
    /// The folder that is mounted, as a path from the parent mount.
    folder: String,
    /// That folder, or the device for a mount at the top.
    source: String,
}

pub(super) struct Table(Vec<Mounted>);

impl Table {
    pub fn read() -> Result<Table> {
        let text = files::read_text("/proc/self/mountinfo").or_else(|| fs::is_simulated().then(String::new));
        let Some(text) = text else { decline!("this host has no /proc/self/mountinfo") };
        let (mut mounts, mut parents) = (Vec::new(), Vec::new());
        for line in text.lines() {
            if let [id, parent, _, folder, point, .., device, _] = line.split_whitespace().collect::<Vec<_>>()[..] {
                let [id, point, folder, source] = [id, point, folder, device].map(str::to_owned);
                mounts.push(Mounted { id, point, folder, source });
                parents.push(parent);
            }
        }
        for (index, parent) in parents.into_iter().enumerate().filter(|(_, parent)| *parent != "1") {
            let Some(parent) = mounts.iter().find(|mount| mount.id == parent) else { continue };
            let folder = &mounts[index].folder;
            let within =
                folder.strip_prefix(&parent.folder).filter(|rest| parent.folder != "/" && rest.starts_with('/'));
            let folder = format!("{}{}", parent.point.trim_end_matches('/'), within.unwrap_or(folder));
            (mounts[index].source, mounts[index].folder) = (folder.clone(), folder);
        }
        Ok(Table(mounts))
    }

    pub fn source_at(&self, point: &str) -> Option<&str> {
        self.0.iter().rfind(|mount| mount.point == point).map(|mount| mount.source.as_str())
    }

    /// Whether anything is mounted at `point`.
    pub fn has(&self, point: &str) -> bool {
        starts_file_system(point) || self.source_at(point).is_some()
    }

    /// Whether `point` holds another file system than its parent, or is `source` bound there.
    pub fn has_from(&self, point: &str, source: &str) -> bool {
        // A simulated host has one device.
        starts_file_system(point) || self.source_at(point).is_some_and(|own| own == source || fs::is_simulated())
    }
}

fn starts_file_system(point: &str) -> bool {
    let parent = files::real_path(Path::new(point).join(".."));
    match (fs::symlink_metadata(point), fs::symlink_metadata(parent)) {
        (Ok(own), Ok(parent)) => !own.is_symlink() && (own.dev != parent.dev || own.ino == parent.ino),
        _ => false,
    }
}
