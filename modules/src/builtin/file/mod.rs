//! `file`

mod links;
mod times;

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

use understudy_compat::{Dict, Value, dict};

use self::times::Times;
use crate::common::attributes::{self, Attributes, Changes, Id};
use crate::host::accounts;
use crate::host::files::{self, State};
use crate::host::fs;
use crate::spec::{off, on, path, switch, text};
use crate::task::{Module, OrFail, Outcome, Result, Task, fail};

pub(super) const MODULE: Module = Module::new(
    "file",
    run,
    &[
        text("state").choices(&["absent", "directory", "file", "hard", "link", "touch"]),
        path("path").required().aliases(&["dest", "name"]),
        text("_original_basename"),
        off("recurse"),
        off("force"),
        on("follow"),
        switch("_diff_peek"),
        path("src"),
        text("modification_time"),
        text("modification_time_format").default("%Y%m%d%H%M.%S"),
        text("access_time"),
        text("access_time_format").default("%Y%m%d%H%M.%S"),
    ],
)
.sharing(&[attributes::PARAMS]);

/// The path of one `file` task, with the attributes and times to give it.
struct Job<'a, 't> {
    task: &'a Task<'t>,
    path: PathBuf,
    found: State,
    attributes: Attributes<'a, 't>,
    times: Times,
    changes: Changes,
}

fn run(task: &Task) -> Outcome {
    let args = &task.args;
    let mut path = PathBuf::from(args.text("path"));
    if !matches!(args.text("state"), "link" | "absent") && fs::is_dir(&path) {
        path.extend(args.non_empty("_original_basename").or(args.non_empty("src").map(files::base_name)));
    }
    let wanted = args.optional("state").unwrap_or_else(|| match State::at(&path) {
        State::Absent if args.flag("recurse") => "directory",
        State::Absent => "file",
        found => found.name(),
    });
    if args.flag("recurse") && wanted != "directory" {
        fail!("recurse option requires state to be 'directory'"; "path" => path.as_path());
    }
    if args.non_empty("src").is_some() && !matches!(wanted, "link" | "hard") {
        fail!("src option requires state to be 'link' or 'hard'"; "path" => path.as_path());
    }
    if args.has("_diff_peek") {
        return Ok(dict! { "path" => path.as_path(), "changed" => false, "appears_binary" => appears_binary(&path) });
    }
    let path = files::followed(&path, args.flag("follow") && matches!(wanted, "file" | "directory"));
    if args.is_newer && fs::symlink_metadata(&path).is_err_and(|error| error.kind() == ErrorKind::PermissionDenied) {
        task.warn(format!("Insufficient permissions to access {}. Treating as absent", path.display()));
    }
    let job = Job::new(task, path, wanted)?;
    match wanted {
        "absent" => job.remove(),
        "directory" => job.make_directory(),
        "touch" => job.touch(),
        "link" => job.make_symbolic_link(),
        "hard" => job.make_hard_link(),
        _ => job.adjust_file(),
    }
}

/// In check mode, an earlier task that would have made the account has not.
fn warn_of_unknown(task: &Task, [noun, unit]: [&str; 2], id: Id, exists: fn(u32) -> bool) {
    let unknown = match id {
        Some(Err(name)) => name.to_owned(),
        Some(Ok(number)) if !exists(number) => format!("with {unit} {number}"),
        _ => return,
    };
    task.warn(format!("failed to look up {noun} {unknown}. Create {noun} up to this point in real play"));
}

pub(super) fn appears_binary(path: &Path) -> bool {
    let mut head = Vec::new();
    fs::open(path).and_then(|file| file.take(8192).read_to_end(&mut head)).is_ok() && head.contains(&0)
}

impl<'a, 't> Job<'a, 't> {
    fn new(task: &'a Task<'t>, path: PathBuf, wanted: &str) -> Result<Self> {
        let (found, attributes, mut changes) = (State::at(&path), Attributes::of(task), Changes::default());
        changes.show("path", path.as_path(), path.as_path());
        if found.name() != wanted {
            changes.show("state", found.name(), wanted);
        }
        if task.check_mode && wanted != "absent" {
            warn_of_unknown(task, ["user", "uid"], attributes.owner, |uid| accounts::user_with_id(uid).is_some());
            warn_of_unknown(task, ["group", "gid"], attributes.group, |gid| accounts::group_with_id(gid).is_some());
        }
        Ok(Job { task, path, found, attributes, times: Times::of(task, wanted == "touch")?, changes })
    }

    fn finish(self, key: &str) -> Dict {
        dict! { key => self.path.as_path(), "changed" => self.changes.any, "diff" => self.changes.into_diff() }
    }

    /// Gives the wanted attributes and times to `path`.
    fn adjust(&mut self, path: &Path) -> Result<()> {
        self.attributes.apply(path, &mut self.changes)?;
        self.times.apply(self.task, path, &mut self.changes)
    }

    /// Gives them to the task's path, or to what it leads to.
    fn adjust_through_link(&mut self) -> Result<()> {
        self.adjust(&files::followed(&self.path, self.task.args.flag("follow")))
    }

    fn adjust_file(mut self) -> Outcome {
        if !matches!(self.found, State::File | State::Hard) {
            let (path, state) = (self.path.as_path(), self.found.name());
            fail!("file ({}) is {state}, cannot continue", path.display(); "path" => path, "state" => state);
        }
        self.adjust_through_link().map(|()| self.finish("path"))
    }

    fn remove(mut self) -> Outcome {
        let path = self.path.as_path();
        if self.found == State::Absent {
            return Ok(dict! { "path" => path, "changed" => false, "state" => "absent" });
        }
        if self.found == State::Directory {
            let entries = fs::walk(path, false).skip(1).flatten();
            let (folders, others): (Vec<_>, Vec<_>) = entries.partition(|entry| fs::is_dir(&entry.path));
            let [folders, others] =
                [folders, others].map(|entries| entries.iter().map(|entry| entry.path.as_path()).collect::<Value>());
            self.changes.before.insert("path_content", dict! { "directories" => folders, "files" => others });
        }
        match self.found {
            _ if self.task.check_mode => {}
            State::Directory => fs::remove_dir_all(path).or_fail("rmtree failed", path)?,
            _ => fs::remove_file(path).or_fail("unlinking failed", path).map_err(|stop| stop.with("path", path))?,
        }
        Ok(dict! { "path" => path, "changed" => true, "diff" => self.changes.into_diff(), "state" => "absent" })
    }

    fn touch(mut self) -> Outcome {
        let is_new = self.found == State::Absent;
        if is_new && self.task.check_mode {
            return Ok(dict! { "dest" => self.path.as_path(), "changed" => true });
        }
        if is_new {
            let created = fs::write(&self.path, |_| Ok(())).or_fail("Error, could not touch target", &self.path);
            created.map_err(|stop| stop.with("path", self.path.as_path()))?;
            self.changes.any = true;
        }
        let adjusted = self.adjust_through_link();
        if adjusted.is_err() && is_new {
            let _ = fs::remove_file(&self.path);
        }
        adjusted.map(|()| self.finish("dest"))
    }

    fn make_directory(mut self) -> Outcome {
        let path = self.path.clone();
        match self.found {
            State::Absent if self.task.check_mode => self.changes.any = true,
            State::Absent => {
                let created = create_folders(&path, |folder| self.adjust(folder));
                self.changes.any |= created.map_err(|stop| stop.with("path", path.as_path()))?;
            }
            State::Directory => {
                self.adjust(&path)?;
                if self.task.args.flag("recurse") {
                    self.adjust_tree(&path, &mut vec![files::real_path(&path)])?;
                }
            }
            other => fail!("{} already exists as a {}", path.display(), other.name(); "path" => path.as_path()),
        }
        Ok(self.finish("path"))
    }

    /// Adjusts all below `top`. `entered` holds the trees that links have led to, so that a loop ends.
    fn adjust_tree(&mut self, top: &Path, entered: &mut Vec<PathBuf>) -> Result<()> {
        let mut below = Changes::default();
        for entry in fs::walk(top, false).skip(1).flatten() {
            self.task.check_deadline()?;
            let follows = entry.is_link && self.task.args.flag("follow");
            let target = follows.then(|| files::real_path(entry.path.as_path())).filter(|target| fs::exists(target));
            for path in std::iter::once(entry.path.as_path()).chain(target.as_deref()) {
                self.attributes.apply(path, &mut below)?;
                self.times.apply(self.task, path, &mut below)?;
            }
            if let Some(target) = target.filter(|target| fs::is_dir(target) && !entered.contains(target)) {
                entered.push(target.clone());
                self.adjust_tree(&target, entered)?;
            }
        }
        self.changes.any |= below.any;
        Ok(())
    }
}

/// Makes a folder and its missing parents, and calls `on_new` for each. Returns whether there was any.
pub(super) fn create_folders(path: &Path, mut on_new: impl FnMut(&Path) -> Result<()>) -> Result<bool> {
    let missing: Vec<_> =
        path.ancestors().take_while(|folder| !fs::exists(folder) && *folder != Path::new("")).collect();
    for folder in missing.iter().rev() {
        // Another host that shares this file system may have been quicker.
        let made = fs::create_dir(folder, 0o777).or_else(|error| if fs::is_dir(folder) { Ok(()) } else { Err(error) });
        made.or_fail(&format!("There was an issue creating {} as requested", folder.display()), folder)?;
        on_new(folder)?;
    }
    Ok(!missing.is_empty())
}
