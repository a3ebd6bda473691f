//! What `lineinfile`, `blockinfile` and `replace` share: a text file that is read, edited and put back.

use std::io::{ErrorKind, Write};
use std::path::Path;

use understudy_compat::codec::Codec;
use understudy_compat::{Dict, dict};

use crate::common::attributes::{self, Attributes, Changes};
use crate::common::staged::StagedFile;
use crate::host::files;
use crate::host::fs;
use crate::spec::{Param, off, path, switch, text};
use crate::task::{OrFail, Result, Task, decline, fail};

pub(crate) const PARAMS: &[Param] = &[
    path("path").required().aliases(&["dest", "destfile", "name"]),
    off("backup"),
    text("validate"),
    // Links are always followed, as they were when Ansible still took this.
    switch("follow").unlisted(),
];

pub(crate) struct TextFile<'a, 't> {
    task: &'a Task<'t>,
    pub path: &'a str,
    /// `None` if there is no such file.
    pub content: Option<String>,
}

/// The outcome of an edit.
pub(crate) struct Saved {
    /// `changed`, `msg` and `diff`.
    pub result: Dict,
    pub backup: Option<String>,
}

impl<'a, 't> TextFile<'a, 't> {
    pub fn open(task: &'a Task<'t>) -> Result<Self> {
        let path = task.args.text("path");
        let content = match fs::read(path) {
            Err(_) if !files::exists(path) => None,
            Err(error) if error.kind() == ErrorKind::IsADirectory => fail!("Path {path} is a directory !"; "rc" => 256),
            other => {
                let bytes = other.or_fail(&format!("Unable to read the contents of {path}"), path)?;
                let Ok(text) = codec(task)?.decode(&bytes) else { decline!("the file is not in the task's encoding") };
                Some(text.to_string())
            }
        };
        if content.is_none() && task.args.flag("create") {
            attributes::require_default_labels(task)?;
        }
        Ok(TextFile { task, path, content })
    }

    /// Reads every line ending as `\n`, as Python does in text mode. An edit then writes them so.
    pub fn with_unix_endings(mut self, converts: bool) -> Self {
        self.content = self.content.map(|text| if converts { files::unix_endings(&text) } else { text });
        self
    }

    pub fn text(&self) -> &str {
        self.content.as_deref().unwrap_or_default()
    }

    /// The lines, each with its ending.
    pub fn lines(&self) -> Vec<&str> {
        self.text().split_inclusive('\n').collect()
    }

    /// Writes `edit`, a new text and the message for it, if there is one, and enforces the attributes.
    pub fn save(&self, edit: Option<(String, String)>) -> Result<Saved> {
        let (task, path) = (self.task, self.path);
        let (attributes, mut changes, mut backup) = (Attributes::of(task), Changes::default(), None);
        match &edit {
            Some((text, _)) if !task.check_mode => backup = self.write(text, &attributes, &mut changes)?,
            _ if self.content.is_some() => attributes.apply(path.as_ref(), &mut changes)?,
            _ => {}
        }
        let shown = |text| if task.diff { text } else { "" };
        let headers = |what: &str| dict! { "before_header" => format!("{path} ({what})"), "after_header" => format!("{path} ({what})") };
        let after = edit.as_ref().map_or(self.text(), |(text, _)| text);
        let mut content_diff = dict! { "before" => shown(self.text()), "after" => shown(after) };
        content_diff.update(&headers("content"));

        let mut messages = Vec::from_iter(edit.as_ref().map(|(_, message)| message.as_str()));
        messages.extend(changes.any.then_some("ownership, perms or SE linux context changed"));
        let mut result = dict! { "changed" => !messages.is_empty(), "msg" => messages.join(" and ") };
        let mut attribute_diff = changes.into_diff();
        attribute_diff.update(&headers("file attributes"));
        match self.content {
            None if task.check_mode => result.insert("diff", content_diff),
            _ => result.insert("diff", vec![content_diff, attribute_diff]),
        };
        Ok(Saved { result, backup })
    }

    /// As in Ansible, the text goes through a link, while the attributes and the backup's name are the link's own.
    fn write(&self, text: &str, attributes: &Attributes, changes: &mut Changes) -> Result<Option<String>> {
        let (path, real) = (Path::new(self.path), &files::real_path(self.path));
        let Ok(bytes) = codec(self.task)?.encode(text) else { fail!("the new text does not fit the task's encoding") };
        if self.content.is_none() {
            let folder = files::folder_of(real);
            fs::create_dir_all(folder).or_fail(&format!("Error creating {}", folder.display()), folder)?;
        }
        let staged = StagedFile::new(self.task, real, |file| file.write_all(&bytes))?;
        let is_link = fs::is_symlink(path);
        if is_link {
            staged.inherit_attributes(self.task)?
        } else {
            staged.set_attributes(attributes, changes)?
        }
        if let Some(output) = staged.failed_validation(self.task)? {
            fail!("failed to validate: rc:{} error:{}", output.rc, output.stderr);
        }
        let backup = staged.commit_as(self.task, path)?;
        if is_link {
            attributes.apply(path, changes)?
        } else {
            attributes.apply_flags(path, changes)?
        }
        Ok(backup)
    }
}

fn codec(task: &Task) -> Result<Codec> {
    let Ok(codec) = Codec::named(task.args.optional("encoding").unwrap_or("utf-8")) else {
        decline!("an unknown encoding")
    };
    Ok(codec)
}

/// Joins lines, ending the last of `before` if it has no ending, so that `inserted` starts a line.
pub(crate) fn splice(before: &[&str], inserted: &str, after: &[&str]) -> String {
    let gap = if before.last().is_some_and(|line| !line.ends_with('\n')) { "\n" } else { "" };
    [&before.concat(), gap, inserted, &after.concat()].concat()
}
