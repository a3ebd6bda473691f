//! `copy` of a folder that is on the host already.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use understudy_compat::{Value, dict};
use walkdir::{DirEntry, WalkDir};

use crate::common::attributes::Attributes;
use crate::common::staged;
use crate::host::{digest, files};
use crate::task::{OrFail, Outcome, Task, fail};

/// Copies what is missing or differs. With a final slash `source` means its content, and without, itself.
pub(super) fn copy(task: &Task, attributes: &Attributes, source: &str) -> Outcome {
    let given = Path::new(task.args.text("dest"));
    let top = given.join(files::base_name(source));
    if files::real_path(&top) != files::real_path(source)
        && files::real_path(&top).starts_with(files::real_path(source))
    {
        fail!("Cannot copy {source} into itself");
    }
    // As in Ansible, `mode` goes to the top folder alone.
    let shown = if given.is_dir() { &top } else { given };
    let (ownership, mut changed) = (attributes.with_mode(None), false);
    // Ansible copies a new folder with its times and SELinux labels, but only the content and mode of a single file.
    let makes_parents = !source.ends_with('/') && !given.exists();
    let mut new_folder: Option<PathBuf> = None;
    for entry in WalkDir::new(source).follow_links(task.args.flag("local_follow")) {
        task.check_deadline()?;
        let entry = entry.or_fail("failed to copy", source)?;
        let copy = top.join(entry.path().strip_prefix(source).unwrap_or(entry.path()));
        if !is_current(&entry, &copy) {
            changed = true;
            new_folder = new_folder.filter(|folder| copy.starts_with(folder));
            if new_folder.is_none() && entry.path().is_dir() && !(entry.depth() == 0 && makes_parents) {
                new_folder = Some(copy.clone());
            }
            if !task.check_mode {
                copy_entry(&entry, &copy, new_folder.is_some()).or_fail("failed to copy", entry.path())?;
            }
        }
        changed |= ownership.enforce(&copy)?;
    }
    changed |= attributes.enforce(shown)?;
    Ok(
        dict! { "dest" => shown, "src" => source, "md5sum" => Value::None, "checksum" => Value::None, "changed" => changed },
    )
}

fn is_current(entry: &DirEntry, copy: &Path) -> bool {
    match entry.path() {
        source if entry.file_type().is_symlink() && entry.depth() > 0 => {
            fs::read_link(source).ok() == fs::read_link(copy).ok()
        }
        source if source.is_dir() => copy.is_dir(),
        source => digest::checksum(source) == digest::checksum(copy),
    }
}

fn copy_entry(entry: &DirEntry, copy: &Path, keeps_metadata: bool) -> io::Result<()> {
    let (source, folder) = (entry.path(), files::folder_of(copy));
    if entry.file_type().is_symlink() && entry.depth() > 0 {
        let target = fs::read_link(source)?;
        return Ok(tempfile::Builder::new().make_in(folder, |name| symlink(&target, name))?.persist(copy)?);
    }
    if source.is_dir() {
        fs::create_dir_all(copy)?;
    } else {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        io::copy(&mut File::open(source)?, &mut file)?;
        if keeps_metadata {
            staged::copy_times(source, file.as_file())?;
        } else if copy.exists() {
            staged::copy_attributes(copy, file.path())?;
        }
        file.persist(copy)?;
    }
    if keeps_metadata {
        staged::copy_extended_attributes(source, copy);
    }
    fs::set_permissions(copy, source.metadata()?.permissions())
}
