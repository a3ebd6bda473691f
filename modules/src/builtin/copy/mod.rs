//! `copy`. With an upload it also does the looking that Ansible's action does, which saves round trips.

mod tree;

use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::Access;
use understudy_compat::{Dict, Value, dict};

use super::file::{appears_binary, create_folders};
use crate::common::attributes::{self, Attributes, Changes};
use crate::common::staged::{self, StagedFile};
use crate::host::files::{self, State};
use crate::host::{digest, fs, mode};
use crate::spec::{Kind, off, on, param, path, switch, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, fail};
use crate::wire::Offer;

/// Ansible's default for `max_diff_size`.
const MAX_DIFF_SIZE: u64 = 104_448;

pub(super) const MODULE: Module = Module::new(
    "copy",
    run,
    &[
        path("src"),
        text("_original_basename"),
        text("content").secret().declined(),
        path("dest").required(),
        off("backup"),
        on("force"),
        text("validate"),
        param("directory_mode", Kind::Raw),
        switch("remote_src"),
        switch("local_follow"),
        text("checksum"),
        off("follow"),
        // Where the upload comes from. Literal content has no source.
        text("_understudy_source").unlisted(),
    ],
)
.sharing(&[attributes::PARAMS])
.called_as("ansible.legacy.copy");

fn run(task: &Task) -> Outcome {
    match (&task.upload, task.args.non_empty("src")) {
        (Some(offer), _) => copy_upload(task, offer),
        (None, Some(source)) => copy_on_host(task, source),
        (None, None) => fail!("src (or content) is required"),
    }
}

/// The file that `dest` means, for a source called `name`.
fn destination(task: &Task, name: &str) -> PathBuf {
    let dest = task.args.text("dest");
    let path = if dest.ends_with('/') || fs::is_dir(dest) { Path::new(dest).join(name) } else { dest.into() };
    files::followed(&path, task.args.flag("follow") && fs::exists(&path))
}

fn copy_upload(task: &Task, offer: &Offer) -> Outcome {
    let (args, source) = (&task.args, task.args.optional("_understudy_source"));
    if source.is_none() && fs::is_dir(args.text("dest")) {
        fail!("can not use content with a dir as dest");
    }
    let (dest, attributes) = (destination(task, args.text("_original_basename")), Attributes::of(task));
    let found = State::at(&dest);
    if found != State::Absent && !args.flag("force") {
        task.describes_path.set(false);
        return Ok(dict! { "dest" => args.text("dest"), "src" => source, "changed" => false });
    }
    if has_content(&dest, offer.size, &offer.checksum) {
        let mut changes = Changes::default();
        changes.show("path", dest.as_path(), dest.as_path());
        attributes.apply(&dest, &mut changes)?;
        return Ok(dict! {
            "changed" => changes.any, "diff" => changes.into_diff(), "path" => dest.as_path(), "dest" => dest.as_path(),
            "checksum" => &offer.checksum,
        });
    }
    let diffs = Vec::from_iter(task.diff.then(|| content_diff(task, offer, &dest)).transpose()?);
    let mut result = dict! { "diff" => diffs, "changed" => true };
    if !task.check_mode {
        let written = write(task, &attributes, &dest, &offer.checksum, None);
        let known = dict! { "diff" => result.get("diff"), "checksum" => &offer.checksum };
        result.update(&written.map_err(|stop| stop.with_defaults(known))?);
    }
    Ok(result)
}

fn copy_on_host(task: &Task, source: &str) -> Outcome {
    let Ok(found) = fs::metadata(source) else { fail!("Source {source} not found") };
    if !files::can_access(source, Access::READ_OK) {
        fail!("Source {source} not readable");
    }
    let mut attributes = Attributes::of(task);
    if task.args.optional("mode") == Some("preserve") {
        attributes.mode = Some(mode::show(found.mode).into());
    }
    if found.is_dir() {
        return tree::copy(task, &attributes, source);
    }
    let Some(checksum) = digest::checksum(source) else { fail!("Cannot copy invalid source '{source}': not a file") };
    let dest = destination(task, task.args.non_empty("_original_basename").unwrap_or(files::base_name(source)));
    let mut result = dict! { "dest" => dest.as_path(), "src" => source, "changed" => true };
    if fs::exists(&dest) && !task.args.flag("force") {
        result.update(&dict! { "msg" => "file already exists", "changed" => false });
        return Ok(result);
    }
    let is_current = has_content(&dest, found.size, &checksum);
    if !is_current && !task.check_mode {
        result.update(&write(task, &attributes, &dest, &checksum, Some(source.as_ref()))?);
        return Ok(result);
    }
    let folder = files::folder_of(&dest);
    if task.args.text("dest").ends_with('/') && !fs::exists(folder) {
        let message = format!("dest directory {} would be created", folder.display());
        return Ok(dict! { "msg" => message, "changed" => true, "src" => source });
    }
    check_folder(task, folder)?;
    let md5 = digest::of_file("md5", source).ok();
    result.update(
        &dict! { "md5sum" => md5, "checksum" => checksum, "changed" => attributes.enforce(&dest)? || !is_current },
    );
    Ok(result)
}

/// Whether `path` is a regular file with this content.
fn has_content(path: &Path, size: u64, checksum: &str) -> bool {
    fs::symlink_metadata(path).is_ok_and(|found| found.is_file() && (found.size == size || found.blocks == 0))
        && digest::checksum(path).as_deref() == Some(checksum)
}

fn check_folder(task: &Task, folder: &Path) -> Result<()> {
    let shown = folder.display();
    match fs::metadata(folder) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            fail!("Destination directory {shown} is not accessible")
        }
        Err(_) => fail!("Destination directory {shown} does not exist"),
        Ok(_) if !files::can_access(folder, Access::WRITE_OK) && !task.args.flag("unsafe_writes") => {
            fail!("Destination {shown} not writable")
        }
        Ok(_) => Ok(()),
    }
}

/// Replaces `dest` with `source`, or with the upload if there is none.
fn write(task: &Task, attributes: &Attributes, dest: &Path, checksum: &str, source: Option<&Path>) -> Outcome {
    let (args, folder) = (&task.args, files::folder_of(dest));
    if let Some(expected) = args.non_empty("checksum").filter(|expected| *expected != checksum) {
        fail!("Copied file does not match the expected checksum. Transfer failed.";
            "checksum" => checksum, "expected_checksum" => expected);
    }
    if !fs::exists(dest) || args.flag("remote_src") {
        attributes::require_default_labels(task)?;
    }
    if args.text("dest").ends_with('/') {
        let for_folders = attributes.with_mode(args.get("directory_mode").cloned());
        create_folders(folder, |new| for_folders.enforce(new).map(drop))?;
    }
    check_folder(task, folder)?;
    let staged = StagedFile::new(task, dest, |file| match source {
        Some(source) => file.copy_from(source),
        None => task.receive(file),
    })?;
    let md5 = digest::of_file("md5", &staged.path).ok();
    match source.filter(|_| args.flag("remote_src")) {
        Some(source) => {
            copy_metadata(source, &staged.path, fs::exists(dest)).or_fail("failed to copy", source)?;
            staged.set_default_label(task)?;
            attributes.apply_as(&staged.path, dest, &mut Changes::default())?;
        }
        None => staged.set_attributes(attributes, &mut Changes::default())?,
    }
    if let Some(output) = staged.failed_validation(task)? {
        fail!("failed to validate"; "exit_status" => output.rc, "stdout" => output.stdout, "stderr" => output.stderr);
    }
    let mut result =
        dict! { "dest" => dest, "src" => source.unwrap_or(&staged.path), "md5sum" => md5, "checksum" => checksum };
    if let Some(backup) = staged.commit(task)? {
        result.insert("backup_file", backup);
    }
    attributes.apply_flags(dest, &mut Changes::default()).map(|()| result)
}

/// A copy within the host keeps its source's times, and its mode too unless it is a new file.
fn copy_metadata(source: &Path, copy: &Path, replaces: bool) -> io::Result<()> {
    staged::copy_times(source, copy)?;
    staged::copy_extended_attributes(source, copy);
    if replaces { fs::chmod(copy, fs::metadata(source)?.mode) } else { Ok(()) }
}

fn content_diff(task: &Task, offer: &Offer, dest: &Path) -> Result<Dict> {
    let mut diff = match fs::metadata(dest) {
        Err(_) => dict! { "before" => "" },
        Ok(_) if appears_binary(dest) => dict! { "dst_binary" => 1 },
        Ok(found) if found.size > MAX_DIFF_SIZE => dict! { "dst_larger" => MAX_DIFF_SIZE },
        Ok(_) => dict! { "before_header" => dest, "before" => files::read_text(dest).unwrap_or_default() },
    };
    if offer.size > MAX_DIFF_SIZE {
        diff.insert("src_larger", MAX_DIFF_SIZE);
        return Ok(diff);
    }
    let mut content = Vec::new();
    task.receive(&mut content).or_fail("Unable to transfer the file", dest)?;
    let header = task.args.get("_understudy_source").cloned().unwrap_or(Value::from(dest));
    diff.update(&match content.contains(&0) {
        true => dict! { "src_binary" => 1 },
        false => dict! { "after_header" => header, "after" => String::from_utf8_lossy(&content) },
    });
    Ok(diff)
}
