//! Reading and writing the line-based files that configure a system: `fstab`, `sysctl.conf`, crontabs and the like.

use std::io::Write;
use std::path::Path;

use understudy_compat::Value;

use super::attributes::{self, Attributes, Changes};
use super::staged::{self, StagedFile};
use crate::host::{fs, selinux};
use crate::task::{OrFail, Result, Task, decline};

/// Whether Python and Rust split and trim this text alike.
pub(crate) fn is_plain(text: &str) -> bool {
    text.chars()
        .all(|it| matches!(it, ' ' | '\t' | '\n') || !(it.is_control() || it.is_whitespace() || it == '\u{feff}'))
}

/// Declines a task whose arguments are not [plain](is_plain), or hold a line break outside those that are `multiline`.
pub(crate) fn require_plain_arguments(task: &Task, multiline: &[&str]) -> Result<()> {
    for (name, value) in task.args.values.iter() {
        let may_break = name.as_str().is_some_and(|name| multiline.contains(&name));
        let mut texts = value.one_or_many().iter().filter_map(Value::as_str);
        if texts.any(|text| !is_plain(text) || text.contains('\n') && !may_break) {
            decline!("the argument {name} holds a line break or a control character");
        }
    }
    Ok(())
}

/// A file's text, or `None` if there is no such file. It declines one that is not [plain](is_plain).
pub(crate) fn read(path: impl AsRef<Path>) -> Result<Option<String>> {
    read_through(path.as_ref(), |text| text)
}

/// [`read`] for a module that turns DOS line endings into Unix ones.
pub(crate) fn read_any_newline(path: impl AsRef<Path>) -> Result<Option<String>> {
    read_through(path.as_ref(), |text| text.replace("\r\n", "\n"))
}

fn read_through(path: &Path, convert: fn(String) -> String) -> Result<Option<String>> {
    if !fs::exists(path) {
        return Ok(None);
    } else if !fs::is_file(path) {
        decline!("{} is not a regular file", path.display());
    }
    match String::from_utf8(fs::read(path).or_fail("Could not read the file", path)?).map(convert) {
        Ok(text) if is_plain(&text) => Ok(Some(text)),
        _ => decline!("{} is not UTF-8, or holds control characters", path.display()),
    }
}

/// Declines if `path` would be new, and its label cannot be found.
pub(crate) fn require_label(task: &Task, path: impl AsRef<Path>) -> Result<()> {
    if fs::exists(path) { Ok(()) } else { attributes::require_default_labels(task) }
}

/// Replaces a file in one step, with the task's attributes over its old ones. Returns the name of its backup.
pub(crate) fn replace(task: &Task, path: impl AsRef<Path>, text: &str) -> Result<Option<String>> {
    replace_with(&Attributes::of(task), path.as_ref(), text)
}

pub(crate) fn replace_with(attributes: &Attributes, path: &Path, text: &str) -> Result<Option<String>> {
    let staged = StagedFile::new(attributes.task, path, |file| file.write_all(text.as_bytes()))?;
    // A file that takes a link's place is as private as the one that the link led to.
    if fs::is_symlink(path) && fs::exists(path) {
        staged::copy_attributes(path, &staged.path).or_fail("Could not keep the attributes", path)?;
    }
    staged.set_attributes(attributes, &mut Changes::default())?;
    staged.commit(attributes.task)
}

/// Writes into the file itself, which keeps its links and works where it is a mount point.
pub(crate) fn overwrite(path: impl AsRef<Path>, text: &str) -> Result<()> {
    fs::write(&path, |file| file.write_all(text.as_bytes())).or_fail("Could not write the file", &path)
}

/// Gives a file the SELinux label that the policy has for it, if there is one.
pub(crate) fn restore_label(task: &Task, path: &Path) -> Result<()> {
    let label = if selinux::is_enabled() { attributes::default_label(task, path) } else { Vec::new() };
    if !label.is_empty() {
        selinux::set_label(path, &label).or_fail("invalid selinux context", path)?;
    }
    Ok(())
}

/// The lines, each with a newline after it.
pub(crate) fn join(lines: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    lines.into_iter().fold(String::new(), |text, line| text + line.as_ref() + "\n")
}
