//! `state: link` and `state: hard`

use std::io;
use std::path::{Path, PathBuf};

use understudy_compat::Dict;

use super::Job;
use crate::host::files::{self, State};
use crate::host::fs;
use crate::task::{OrFail, Outcome, Result, fail};

impl Job<'_, '_> {
    pub(super) fn make_symbolic_link(mut self) -> Outcome {
        let (args, path) = (&self.task.args, self.path.clone());
        let current = fs::read_link(&path).ok();
        let kept = current.clone().filter(|_| args.flag("follow") && fs::exists(&path));
        let source = args.optional("src").map(PathBuf::from).or(kept);
        self.check_convertible(source.as_deref())?;
        match (&source, current) {
            (None, None) => fail!("src is required for creating new symlinks"),
            (None, Some(_)) => {}
            (Some(source), Some(current)) if source.as_os_str() == current.as_os_str() => {}
            (Some(source), current) => {
                if let Some(current) = current {
                    self.changes.show("src", current.as_path(), source.as_path());
                }
                self.link(|name| fs::symlink(source, name))?;
            }
        }
        if fs::exists(&path) || !self.task.check_mode && !args.flag("follow") {
            self.adjust_through_link()?;
        } else if !self.task.check_mode {
            self.task.warn("Cannot set fs attributes on a non-existent symlink target. follow should be set to False to avoid this.");
        }
        Ok(self.finish_link(source.as_deref()))
    }

    fn check_convertible(&self, source: Option<&Path>) -> Result<()> {
        let (path, shown) = (self.path.as_path(), self.path.display());
        if self.task.args.flag("force") {
            if self.found == State::Directory && !files::names_in(path).is_empty() {
                fail!("the directory {shown} is not empty, refusing to convert it"; "path" => path);
            }
            return Ok(());
        }
        let base = if self.found == State::Directory { path } else { path.parent().unwrap_or(path) };
        if let Some(target) = source.map(|source| base.join(source)).filter(|target| !fs::exists(target)) {
            fail!("src file does not exist, use \"force=yes\" if you really want to create the link: {}", target.display();
                "path" => path, "src" => source);
        }
        if !matches!(self.found, State::Absent | State::Link) {
            fail!("refusing to convert from {} to symlink for {shown}", self.found.name(); "path" => path);
        }
        Ok(())
    }

    pub(super) fn make_hard_link(mut self) -> Outcome {
        let (args, path) = (&self.task.args, self.path.clone());
        let source = args.optional("src").map(PathBuf::from);
        let inode = |path: &Path| fs::metadata(path).ok().map(|found| (found.dev, found.ino));
        let refusal = match (source.as_deref(), self.found) {
            (None, State::Hard) => None,
            (None, _) => fail!("src is required for creating new hardlinks"),
            (Some(source), _) if !fs::exists(source) => Some("src does not exist"),
            (Some(source), State::Hard) if inode(source) == inode(&path) => None,
            (_, State::Hard) if !args.flag("force") => Some("Cannot link, different hard link exists at destination"),
            (_, State::File) if !args.flag("force") => Some("Cannot link, file exists at destination"),
            (_, State::Directory) if !args.flag("force") => {
                Some("Cannot link: different hard link exists at destination")
            }
            (Some(source), _) => {
                let current = fs::read_link(&path).ok();
                if let Some(current) = current.as_deref().filter(|current| *current != source) {
                    self.changes.show("src", current, source);
                }
                if current.as_deref() != Some(source) {
                    self.link(|name| fs::hard_link(&files::followed(source, args.flag("follow")), name))?;
                }
                None
            }
        };
        if let Some(refusal) = refusal {
            fail!("{refusal}"; "dest" => path.as_path(), "src" => source.as_deref());
        }
        if fs::exists(&path) {
            self.adjust_through_link()?;
        }
        Ok(self.finish_link(source.as_deref()))
    }

    /// Has `make` create the link, under another name first if something is in its place.
    fn link(&mut self, make: impl Fn(&Path) -> io::Result<()>) -> Result<()> {
        self.changes.any = true;
        let path = self.path.as_path();
        let clear = |_: &Path| if self.found == State::Directory { fs::remove_dir(path) } else { Ok(()) };
        let replace = || fs::replace(path, files::folder_of(path), &make, clear);
        let linked = match self.found {
            _ if self.task.check_mode => Ok(()),
            State::Absent => make(path).or_fail("Error while linking", path),
            _ => replace().or_fail("Error while replacing", path),
        };
        linked.map_err(|stop| stop.with("path", path))
    }

    fn finish_link(self, source: Option<&Path>) -> Dict {
        let mut result = self.finish("dest");
        result.insert("src", source);
        result
    }
}
