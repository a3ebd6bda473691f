//! Files that a real host would have and a simulated one lacks, since the call that makes them is not simulated.

use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use understudy_project::plugins::Property;

use super::hosts::machine_of;
use crate::runtime::Attempt;

struct UnseenFile {
    machine: String,
    path: PathBuf,
    task: String,
    /// The command, as its host and call, that runs again once the file is gone.
    guards: Option<(String, String)>,
}

#[derive(Default)]
pub(crate) struct UnseenFiles(Mutex<Vec<UnseenFile>>);

impl UnseenFiles {
    /// Notes what a call that was not simulated names as its `creates` or `dest`.
    pub(super) fn add(&self, attempt: &Attempt, call: &(String, String)) {
        let is_removal = attempt.text("state").is_some_and(|state| state == "absent");
        if is_removal || attempt.action.has(Property::ReadOnly) || attempt.module_name() == "fetch" {
            return;
        }
        let folder = PathBuf::from(attempt.text("chdir").unwrap_or_default());
        self.0.lock().extend(["creates", "dest"].into_iter().filter_map(|name| attempt.text(name)).map(|path| {
            UnseenFile {
                machine: machine_of(attempt).into(),
                path: folder.join(path),
                task: attempt.key.info.title.into(),
                guards: attempt.action.has(Property::CommandLine).then(|| call.clone()),
            }
        }));
    }

    /// Forgets the files that the call removes. Returns the commands that they held back.
    pub(super) fn remove(&self, attempt: &Attempt) -> Vec<(String, String)> {
        let is_removal = attempt.module_name() == "file" && attempt.text("state").is_some_and(|it| it == "absent");
        let path = ["path", "dest", "name"].into_iter().find_map(|name| attempt.text(name));
        let Some(path) = path.filter(|path| is_removal && !path.is_empty()) else { return Vec::new() };
        let is_removed = |file: &mut UnseenFile| file.machine == machine_of(attempt) && file.path.starts_with(&path);
        self.0.lock().extract_if(.., is_removed).filter_map(|file| file.guards).collect()
    }

    /// The task that would have made this file, or something in this folder.
    pub fn maker_of(&self, machine: &str, path: &Path) -> Option<String> {
        let files = self.0.lock();
        files.iter().find(|file| file.machine == machine && file.path.starts_with(path)).map(|file| file.task.clone())
    }
}
