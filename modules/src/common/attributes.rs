//! The owner, group, mode, label and flags that a task asks a file to have.

use std::path::Path;

use understudy_compat::{Dict, Value, dict};

use crate::host::{accounts, files, flags, fs, mode, selinux};
use crate::spec::{Kind, Param, off, param, text};
use crate::task::{OrFail, Result, Stop, Task, decline, fail};

/// The arguments of every module that makes files.
pub(crate) const PARAMS: &[Param] = &[
    param("mode", Kind::Raw),
    text("owner"),
    text("group"),
    text("seuser"),
    text("serole"),
    text("selevel"),
    text("setype"),
    text("attributes").aliases(&["attr"]),
    off("unsafe_writes").fallback("ANSIBLE_UNSAFE_WRITES"),
];

const LABEL_PARTS: [&str; 4] = ["seuser", "serole", "setype", "selevel"];

/// What differed, before and after.
#[derive(Default)]
pub(crate) struct Changes {
    pub before: Dict,
    pub after: Dict,
    pub any: bool,
}

impl Changes {
    /// Records a difference, whether or not it counts as a change.
    pub fn show(&mut self, key: &str, before: impl Into<Value>, after: impl Into<Value>) {
        self.before.insert(key, before);
        self.after.insert(key, after);
    }

    pub fn note(&mut self, key: &str, before: impl Into<Value>, after: impl Into<Value>) {
        self.show(key, before, after);
        self.any = true;
    }

    pub fn into_diff(self) -> Dict {
        if self.after.is_empty() {
            Dict::new()
        } else {
            dict! { "before" => self.before, "after" => self.after }
        }
    }
}

/// A number, or the name that could not be looked up.
pub(crate) type Id<'a> = Option<std::result::Result<u32, &'a str>>;

#[derive(Clone)]
pub(crate) struct Attributes<'a, 't> {
    pub task: &'a Task<'t>,
    pub mode: Option<Value>,
    pub owner: Id<'a>,
    pub group: Id<'a>,
}

impl<'a, 't> Attributes<'a, 't> {
    pub fn of(task: &'a Task<'t>) -> Self {
        let id = |name, look_up: fn(&str) -> Option<u32>| {
            task.args.optional(name).map(|given| given.trim().parse().ok().or_else(|| look_up(given)).ok_or(given))
        };
        Attributes {
            task,
            mode: task.args.get("mode").cloned(),
            owner: id("owner", |name| Some(accounts::user_named(name)?.uid)),
            group: id("group", |name| Some(accounts::group_named(name)?.gid)),
        }
    }

    pub fn with_mode(&self, mode: Option<Value>) -> Self {
        Attributes { mode, ..self.clone() }
    }

    /// Gives them to `path`, and returns whether anything differed.
    pub fn enforce(&self, path: &Path) -> Result<bool> {
        let mut changes = Changes::default();
        self.apply(path, &mut changes).map(|()| changes.any)
    }

    /// Gives them to `path` itself, even if it is a link. In check mode it only records what differs.
    pub fn apply(&self, path: &Path, changes: &mut Changes) -> Result<()> {
        if self.task.check_mode && fs::symlink_metadata(path).is_err() {
            changes.any |= self.mode.is_some() || self.owner.is_some() || self.group.is_some();
            return Ok(());
        }
        self.apply_as(path, path, changes)?;
        self.apply_flags(path, changes).map_err(|stop| stop.with("path", path))
    }

    /// Gives all but the flags, which could forbid a rename, to a `file` that will be called `name`.
    pub fn apply_as(&self, file: &Path, name: &Path, changes: &mut Changes) -> Result<()> {
        self.apply_label(file, name, changes)
            .and_then(|()| self.apply_ownership(file, name, changes))
            .and_then(|()| self.apply_mode(file, name, changes))
            .map_err(|stop| stop.with("path", name))
    }

    fn apply_label(&self, file: &Path, name: &Path, changes: &mut Changes) -> Result<()> {
        let parts = LABEL_PARTS.map(|part| self.task.args.optional(part));
        if parts == [None; 4] || !selinux::is_enabled() {
            return Ok(());
        }
        let current = selinux::label(file);
        let default = if wants_default_label(self.task) { default_label(self.task, name) } else { Vec::new() };
        let choose = |(index, part): (usize, Option<&str>)| match part {
            None => current.get(index).cloned(),
            Some("_default") => default.get(index).or(current.get(index)).cloned(),
            Some(given) => Some(given.to_owned()),
        };
        let wanted: Vec<_> = parts.into_iter().enumerate().filter_map(choose).collect();
        if wanted != current
            && (self.task.check_mode || selinux::set_label(file, &wanted).or_fail("invalid selinux context", name)?)
        {
            changes.note("secontext", current, wanted);
        }
        Ok(())
    }

    fn apply_ownership(&self, file: &Path, name: &Path, changes: &mut Changes) -> Result<()> {
        for (key, wanted, tool, noun) in
            [("owner", self.owner, "chown", "user"), ("group", self.group, "chgrp", "group")]
        {
            let wanted = match wanted {
                None => continue,
                Some(Ok(id)) => id,
                Some(Err(unknown)) => fail!("{tool} failed: failed to look up {noun} {unknown}"),
            };
            let found = fs::symlink_metadata(file).or_fail(&format!("{tool} failed"), name)?;
            let (current, uid, gid) =
                if key == "owner" { (found.uid, Some(wanted), None) } else { (found.gid, None, Some(wanted)) };
            if current != wanted {
                changes.note(key, current, wanted);
                if !self.task.check_mode {
                    fs::lchown(file, uid, gid).or_fail(&format!("{tool} failed"), name)?;
                }
            }
        }
        Ok(())
    }

    fn apply_mode(&self, file: &Path, name: &Path, changes: &mut Changes) -> Result<()> {
        let Some(wanted) = &self.mode else { return Ok(()) };
        let found = fs::symlink_metadata(file).or_fail("chmod failed", name)?;
        let wanted = mode::resolve(wanted, found.mode, found.is_dir())
            .map_err(|why| Stop::failed("mode must be in octal or symbolic form").with("details", why))?;
        // A link has no mode of its own to set.
        if wanted != found.mode & 0o7777 && !found.is_symlink() {
            changes.note("mode", mode::show(found.mode), mode::show(wanted));
            if !self.task.check_mode {
                fs::chmod(file, wanted).or_fail("chmod failed", name)?;
            }
        }
        Ok(())
    }

    pub fn apply_flags(&self, path: &Path, changes: &mut Changes) -> Result<()> {
        let given = self.task.args.text("attributes");
        let (operator, letters) = given.split_at(usize::from(given.starts_with(['+', '-', '='])));
        // A simulated file has no flags.
        if letters.is_empty() || fs::is_simulated() {
            return Ok(());
        }
        let current = flags::letters(path);
        if current.as_deref() == Some(letters) && operator != "-" {
            return Ok(());
        }
        let Ok(chattr) = self.task.tool("chattr") else { return Ok(()) };
        let request = format!("{}{letters}", if operator.is_empty() { "=" } else { operator });
        changes.note("attributes", current, &request);
        if !self.task.check_mode {
            let output = chattr.arg(&request).arg(path).run()?;
            if output.rc != 0 || !output.stderr.is_empty() {
                let details = format!("Error while setting attributes: {}{}", output.stdout, output.stderr);
                fail!("chattr failed"; "details" => details);
            }
        }
        Ok(())
    }
}

/// The label that the policy gives to a path, if the tool that knows is installed.
pub(crate) fn default_label(task: &Task, path: &Path) -> Vec<String> {
    let output = task.tool("matchpathcon").and_then(|tool| tool.arg("-n").arg(files::real_path(path)).run());
    output
        .ok()
        .filter(|output| output.stdout.contains(':'))
        .map(|output| selinux::split(&output.stdout))
        .unwrap_or_default()
}

/// Declines if a label is to come from the policy, and this host lacks the tool that reads the policy.
pub(crate) fn require_default_labels(task: &Task) -> Result<()> {
    if selinux::is_enabled() && task.environment.find_tool("matchpathcon").is_none() {
        decline!("this host has SELinux, but no matchpathcon to find a file's default label");
    }
    Ok(())
}

/// Whether an argument asks for part of the policy's label.
pub(crate) fn wants_default_label(task: &Task) -> bool {
    LABEL_PARTS.iter().any(|part| task.args.text(part) == "_default")
}
