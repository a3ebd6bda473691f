//! Replaces a file in one step: nobody sees it half written, invalid, or with the wrong owner or mode.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{Timespec, Timestamps, XattrFlags};
use understudy_compat::shell;

use super::attributes::{self, Attributes, Changes};
use crate::host::fs::{Sink, TempFolder};
use crate::host::{files, fs, selinux};
use crate::task::process::Output;
use crate::task::{OrFail, Result, Stop, Task, fail};

/// The next content of a file. It lies in a private folder beside the file, where it gets the mode, group and
/// default ACL of any new file there, yet nobody else can open it.
pub(crate) struct StagedFile {
    pub path: PathBuf,
    destination: PathBuf,
    may_overwrite: bool,
    _folder: TempFolder,
}

impl StagedFile {
    /// Stages the content that `write` writes.
    pub fn new(task: &Task, destination: &Path, write: impl FnOnce(&mut Sink) -> io::Result<()>) -> Result<StagedFile> {
        let may_overwrite = task.args.flag("unsafe_writes");
        let beside = files::folder_of(destination);
        let folder = TempFolder::new_in(beside)
            .or_else(
                |error| if may_overwrite { TempFolder::new_in(&task.environment.temp_folder()) } else { Err(error) },
            )
            .map_err(|error| {
                let folder = beside.display();
                Stop::failed(format!(
                    "The destination directory ({folder}) is not writable by the current user. Error was: {error}"
                ))
            })?;
        // Some validators go by the extension.
        let mut name = OsString::from(".source");
        name.extend(destination.extension().into_iter().flat_map(|extension| [".".as_ref(), extension]));
        let path = folder.path().join(name);
        fs::write(&path, write).or_fail("Could not write the new content", destination)?;
        Ok(StagedFile { path, destination: destination.to_owned(), may_overwrite, _folder: folder })
    }

    /// Takes on the owner, mode and extended attributes of the file that it replaces, then those asked for.
    pub fn set_attributes(&self, attributes: &Attributes, changes: &mut Changes) -> Result<()> {
        self.inherit_attributes(attributes.task)?;
        attributes.apply_as(&self.path, &self.destination, changes)
    }

    /// The first half of [`Self::set_attributes`].
    pub fn inherit_attributes(&self, task: &Task) -> Result<()> {
        match fs::symlink_metadata(&self.destination) {
            Err(_) => self.set_default_label(task)?,
            // As in Ansible, a file that replaces a link has the label that its folder gives it.
            Ok(old) if old.is_symlink() => {}
            Ok(_) => copy_attributes(&self.destination, &self.path)
                .or_fail("Could not keep the attributes", &self.destination)?,
        }
        Ok(())
    }

    /// Gives it the SELinux label that the policy has for its destination, if there is one.
    pub fn set_default_label(&self, task: &Task) -> Result<()> {
        let label = if selinux::is_enabled() { attributes::default_label(task, &self.destination) } else { Vec::new() };
        if !label.is_empty() {
            selinux::set_label(&self.path, &label).or_fail("invalid selinux context", &self.destination)?;
        }
        Ok(())
    }

    /// Runs the task's `validate` command on the staged file, and returns its output if it fails.
    pub fn failed_validation(&self, task: &Task) -> Result<Option<Output>> {
        Ok(self.validate(task)?.filter(|output| output.rc != 0))
    }

    /// The output of the task's `validate` command, if it has one.
    pub fn validate(&self, task: &Task) -> Result<Option<Output>> {
        let Some(command) = task.args.non_empty("validate") else { return Ok(None) };
        if !command.contains("%s") {
            fail!("validate must contain %s: {command}");
        }
        let words =
            shell::split(command).map_err(|error| Stop::failed(format!("validate is not a command: {error}")))?;
        let path = self.path.display().to_string();
        let fill = |word: &String| {
            let pieces: Vec<_> =
                task.environment.expand(word).split("%%").map(|piece| piece.replace("%s", &path)).collect();
            pieces.join("%")
        };
        task.program(words.iter().map(fill)).run().map(Some)
    }

    /// Renames the staged file into place. Returns the name of the backup, if the task asks for one and there was a file.
    pub fn commit(self, task: &Task) -> Result<Option<String>> {
        let name = self.destination.clone();
        self.commit_as(task, &name)
    }

    /// [`Self::commit`], with the backup named after `name`, which leads to the destination.
    pub fn commit_as(self, task: &Task, name: &Path) -> Result<Option<String>> {
        let wants_backup = task.args.flag("backup") && fs::exists(&self.destination);
        let backup = wants_backup.then(|| back_up(name)).transpose()?;
        let overwrite =
            || fs::open(&self.path).and_then(|_| fs::write(&self.destination, |file| file.copy_from(&self.path)));
        fs::rename(&self.path, &self.destination)
            .or_else(|error| if self.may_overwrite { overwrite() } else { Err(error) })
            .or_fail("Could not replace file", &self.destination)?;
        Ok(backup)
    }
}

/// Copies the owner and extended attributes as far as this user may, and the mode.
pub(crate) fn copy_attributes(from: &Path, to: &Path) -> io::Result<()> {
    let old = fs::metadata(from)?;
    let _ = fs::lchown(to, Some(old.uid), Some(old.gid)).or_else(|_| fs::lchown(to, None, Some(old.gid)));
    copy_extended_attributes(from, to);
    fs::chmod(to, old.mode)
}

pub(crate) fn copy_extended_attributes(from: &Path, to: &Path) {
    const MAX_SIZE: usize = 64 << 10;
    if fs::is_simulated() {
        return;
    }
    let (mut names, mut value) = (vec![0; MAX_SIZE], vec![0; MAX_SIZE]);
    let length = rustix::fs::listxattr(from, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        if let Ok(length) = rustix::fs::getxattr(from, name, &mut value[..]) {
            let _ = rustix::fs::setxattr(to, name, &value[..length], XattrFlags::empty());
        }
    }
}

pub(crate) fn copy_times(from: &Path, to: &Path) -> io::Result<()> {
    let old = fs::metadata(from)?;
    let time = |(tv_sec, nanoseconds): fs::Time| Timespec { tv_sec, tv_nsec: nanoseconds as _ };
    fs::set_times(to, &Timestamps { last_access: time(old.atime), last_modification: time(old.mtime) })
}

pub(crate) fn back_up(path: &Path) -> Result<String> {
    let stamp = chrono::Local::now().format("%Y-%m-%d@%H:%M:%S~").to_string();
    // Ansible's number is that of a process for each task. Ours may back a file up twice in a second.
    let names = (std::process::id()..).map(|number| format!("{}.{number}.{stamp}", path.display()));
    let name = names.into_iter().find(|name| !files::exists(name)).unwrap_or_default();
    let copy = |backup: &Path| {
        fs::write(backup, |file| file.copy_from(path))?;
        copy_attributes(path, backup)?;
        copy_times(path, backup)
    };
    fs::replace(name.as_ref(), files::folder_of(path), fs::create_private, copy)
        .or_fail("Could not make backup", path)?;
    Ok(name)
}
