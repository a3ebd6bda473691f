//! `copy` of a folder that is on the host already.

use std::io;
use std::path::{Path, PathBuf};

use understudy_compat::{Value, dict};

use crate::common::attributes::Attributes;
use crate::common::staged;
use crate::host::{digest, files, fs};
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
    let shown = if fs::is_dir(given) { &top } else { given };
    let (ownership, mut changed) = (attributes.with_mode(None), false);
    // Ansible copies a new folder with its times and SELinux labels, but only the content and mode of a single file.
    let makes_parents = !source.ends_with('/') && !fs::exists(given);
    let mut new_folder: Option<PathBuf> = None;
    for entry in fs::walk(source.as_ref(), task.args.flag("local_follow")) {
        task.check_deadline()?;
        let entry = entry.or_fail("failed to copy", source)?;
        let copy = top.join(entry.path.strip_prefix(source).unwrap_or(entry.path.as_path()));
        if !is_current(&entry, &copy) {
            changed = true;
            new_folder = new_folder.filter(|folder| copy.starts_with(folder));
            if new_folder.is_none() && fs::is_dir(&entry.path) && !(entry.depth == 0 && makes_parents) {
                new_folder = Some(copy.clone());
            }
            if !task.check_mode {
                copy_entry(&entry, &copy, new_folder.is_some()).or_fail("failed to copy", entry.path.as_path())?;
            }
        }
        changed |= ownership.enforce(&copy)?;
    }
    changed |= match task.args.get("directory_mode").filter(|_| task.args.is_newer) {
        Some(mode) => attributes.with_mode(Some(mode.clone())).enforce(shown)?,
        None => attributes.enforce(shown)?,
    };
    Ok(
        dict! { "dest" => shown, "src" => source, "md5sum" => Value::None, "checksum" => Value::None, "changed" => changed },
    )
}

fn is_current(entry: &fs::Entry, copy: &Path) -> bool {
    match entry.path.as_path() {
        source if entry.is_link => fs::read_link(source).ok() == fs::read_link(copy).ok(),
        source if fs::is_dir(source) => fs::is_dir(copy),
        source => digest::checksum(source) == digest::checksum(copy),
    }
}

fn copy_entry(entry: &fs::Entry, copy: &Path, keeps_metadata: bool) -> io::Result<()> {
    let (source, folder) = (entry.path.as_path(), files::folder_of(copy));
    if entry.is_link {
        let target = fs::read_link(source)?;
        return fs::replace(copy, folder, |name| fs::symlink(&target, name), |_| Ok(()));
    }
    if fs::is_dir(source) {
        fs::create_dir_all(copy)?;
    } else {
        fs::replace(copy, folder, fs::create_private, |draft| {
            fs::write(draft, |file| file.copy_from(source))?;
            match keeps_metadata {
                true => staged::copy_times(source, draft),
                false if fs::exists(copy) => staged::copy_attributes(copy, draft),
                false => Ok(()),
            }
        })?;
    }
    if keeps_metadata {
        staged::copy_extended_attributes(source, copy);
    }
    fs::chmod(copy, fs::metadata(source)?.mode)
}
