//! `git`, for a plain clone and for moving it forward.

use std::path::{Path, PathBuf};

use understudy_compat::{Dict, Value, dict};

use crate::host::{files, fs};
use crate::spec::{Kind, int, off, on, param, path, text, texts};
use crate::task::process::Program;
use crate::task::{Module, OrFail, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "git",
    run,
    &[
        text("repo").required().aliases(&["name"]),
        path("dest"),
        text("version").default("HEAD"),
        int("depth"),
        on("update"),
        on("recursive"),
        off("force"),
        off("accept_hostkey"),
        path("key_file"),
        text("remote").default("origin").declined(),
        on("clone").declined(),
        off("accept_newhostkey").declined(),
        path("archive").declined(),
        text("archive_prefix").declined(),
        off("bare").declined(),
        path("executable").declined(),
        texts("gpg_allowlist").default("").aliases(&["gpg_whitelist"]).declined(),
        text("reference").declined(),
        text("refspec").declined(),
        path("separate_git_dir").declined(),
        off("single_branch").declined(),
        text("ssh_opts").declined(),
        off("track_submodules").declined(),
        param("umask", Kind::Raw).declined(),
        off("verify_commit").declined(),
    ],
);

struct Checkout<'a, 't> {
    task: &'a Task<'t>,
    url: String,
    folder: PathBuf,
    version: &'a str,
    ssh_command: String,
}

/// What the remote repository has under the task's `version`.
enum Target {
    Branch(String),
    Tag(String),
    /// Neither, so it should be a commit.
    Other,
}

fn run(task: &Task) -> Outcome {
    let checkout = Checkout::of(task)?;
    let metadata = checkout.folder.join(".git");
    if fs::is_file(&metadata) {
        decline!("the repository is kept outside dest");
    } else if !fs::exists(metadata.join("config")) {
        return checkout.make();
    }
    let Some(before) = checkout.ask(&["rev-parse", "HEAD"])? else { decline!("git finds no commit in dest") };
    if task.args.flag("update") {
        checkout.update(&before)
    } else {
        Ok(dict! { "changed" => false, "before" => &before, "after" => &before })
    }
}

/// Whether a shell, and git's own parser of options, would take this as it is.
fn is_literal(word: &str) -> bool {
    !word.starts_with(['-', '~']) && word.chars().all(|mark| mark.is_alphanumeric() || "%+,-./:=@_~".contains(mark))
}

impl<'a, 't> Checkout<'a, 't> {
    fn of(task: &'a Task<'t>) -> Result<Self> {
        let (args, repo, version) = (&task.args, task.args.text("repo"), task.args.text("version"));
        let (dest, key) = (args.text("dest"), args.non_empty("key_file"));
        let is_clean = dest.starts_with('/') && !dest.contains('$') && dest.split('/').all(|part| part != "..");
        if ["GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSH_OPTS"].iter().any(|name| task.environment.get(name).is_some()) {
            decline!("the environment chooses git's ssh");
        } else if !is_clean || !(repo.starts_with('/') || repo.contains(':')) || version.is_empty() {
            decline!("dest or repo is missing or relative, or version is empty");
        } else if ![repo, version].into_iter().chain(key).all(is_literal) {
            decline!("repo, version or key_file holds characters that Ansible reads as a shell would");
        }
        let trust = if args.flag("accept_hostkey") { " -o StrictHostKeyChecking=no" } else { "" };
        let identity = key.map(|key| format!(" -i {key} -o IdentitiesOnly=yes")).unwrap_or_default();
        Ok(Checkout {
            task,
            url: if repo.starts_with('/') { format!("file://{repo}") } else { repo.into() },
            folder: Path::new(dest).components().collect(),
            version,
            ssh_command: format!("ssh{trust} -o BatchMode=yes{identity}"),
        })
    }

    fn git(&self, words: &[&str]) -> Result<Program<'_, 't>> {
        let folder = Some(self.folder.as_path()).filter(|folder| fs::is_dir(folder));
        let git = self.task.tool("git")?.untranslated().variable("GIT_SSH_COMMAND", &self.ssh_command);
        Ok(git.in_folder(folder).args(words))
    }

    /// What git prints, if it succeeds.
    fn ask(&self, words: &[&str]) -> Result<Option<String>> {
        let output = self.git(words)?.run()?;
        Ok((output.rc == 0).then(|| output.stdout.trim_end().to_owned()))
    }

    /// Runs git, and fails the task unless it succeeds. No failure shows the password in a URL.
    fn must(&self, words: &[&str]) -> Result<String> {
        match self.git(words)?.run()? {
            output if output.rc == 0 => Ok(output.stdout),
            output => {
                let login = self.url.split('/').nth(2).and_then(|place| place.rsplit_once('@'));
                let password = login.and_then(|(login, _)| login.split_once(':')).filter(|(_, it)| !it.is_empty());
                let errors = password.map_or(output.stderr.clone(), |(_, it)| output.stderr.replace(it, "********"));
                fail!("git {} failed: {}", words[0], errors.trim_end(); "rc" => output.rc, "stdout" => output.stdout, "stderr" => &errors)
            }
        }
    }

    fn look_up(&self, name: &str) -> Result<Target> {
        let branch = if name == "HEAD" { name.into() } else { format!("refs/heads/{name}") };
        let (tag, tagged) = (format!("refs/tags/{name}"), format!("refs/tags/{name}^{{}}"));
        let listed = self.must(&["ls-remote", &self.url, &branch, &tag, &tagged])?;
        let commit = |wanted: &str| {
            listed
                .lines()
                .filter_map(|line| line.split_once('\t'))
                .find(|(_, name)| *name == wanted)
                .map(|it| it.0.to_owned())
        };
        Ok(commit(&branch)
            .map(Target::Branch)
            .or_else(|| commit(&tagged).or_else(|| commit(&tag)).map(Target::Tag))
            .unwrap_or(Target::Other))
    }

    fn head(&self) -> Result<String> {
        Ok(self.must(&["rev-parse", "HEAD"])?.trim_end().into())
    }

    fn has_branch(&self, name: &str) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "--verify", "--quiet", &format!("refs/heads/{name}")])?.is_some())
    }

    fn switch_to_branch(&self, name: &str) -> Result<()> {
        let upstream = format!("origin/{name}");
        if self.has_branch(name)? {
            self.must(&["checkout", "--force", name])?;
            self.must(&["reset", "--hard", &upstream, "--"]).map(drop)
        } else {
            self.must(&["checkout", "--track", "-b", name, &upstream]).map(drop)
        }
    }

    fn make(&self) -> Outcome {
        let (task, target) = (self.task, self.look_up(self.version)?);
        let depth = task.args.int("depth").filter(|depth| *depth != 0).map(|depth| format!("--depth={depth}"));
        let mut result = dict! { "changed" => true, "before" => Value::None };
        let after = match &target {
            Target::Other if task.check_mode || depth.is_some() || self.version == "HEAD" => {
                decline!("version is no branch or tag, and the task has depth or is in check mode")
            }
            Target::Branch(commit) | Target::Tag(commit) if task.check_mode => commit.clone(),
            _ => {
                let parent = files::folder_of(&self.folder);
                fs::create_dir_all(parent).or_fail("Could not make the folder", parent)?;
                let branch =
                    depth.as_ref().filter(|_| self.version != "HEAD").map(|_| format!("--branch={}", self.version));
                let folder = self.folder.display().to_string();
                let options = depth.iter().chain(&branch).map(String::as_str);
                self.must(&Vec::from_iter(
                    ["clone", "--origin=origin"].into_iter().chain(options).chain([self.url.as_str(), &folder]),
                ))?;
                match target {
                    _ if self.version == "HEAD" => {}
                    Target::Branch(_) => self.switch_to_branch(self.version)?,
                    _ => drop(self.must(&["checkout", "--force", self.version])?),
                }
                let modules = files::read_text(self.folder.join(".gitmodules")).unwrap_or_default();
                if task.args.flag("recursive") && modules.lines().any(|line| line.trim().starts_with("path")) {
                    self.must(&["submodule", "update", "--init", "--recursive"])?;
                    result.insert("submodules_changed", true);
                }
                self.head()?
            }
        };
        if task.diff {
            result.insert("diff", dict! { "prepared" => format!(">> Newly checked out {after}") });
        }
        result.insert("after", after);
        Ok(result)
    }

    fn update(&self, before: &str) -> Outcome {
        let task = self.task;
        let status = self.must(&["status", "--porcelain"])?;
        match status.lines().any(|line| !line.starts_with("??")) {
            true if task.args.flag("force") => decline!("it does not discard local changes"),
            true => {
                fail!("{} has local changes. Set force to discard them.", self.folder.display(); "before" => before)
            }
            false => {}
        }
        if task.args.has("depth") || self.ask(&["ls-remote", "--get-url", "origin"])?.as_ref() != Some(&self.url) {
            decline!("it updates neither with depth nor from another repo");
        }
        let current = self.ask(&["symbolic-ref", "--quiet", "HEAD"])?;
        let name = match current.as_deref().and_then(|it| it.strip_prefix("refs/heads/")).filter(|it| is_literal(it)) {
            _ if self.version != "HEAD" => self.version,
            Some(branch) => branch,
            None => decline!("version is HEAD, and dest is on no branch"),
        };
        let (after, diff) = match (self.look_up(name)?, task.check_mode) {
            (Target::Branch(commit), true) if commit == before || !task.diff => (commit, None),
            (Target::Tag(commit), true) if self.version != "HEAD" && (commit == before || !task.diff) => (commit, None),
            (_, true) => decline!("it fetches nothing in check mode"),
            (target @ Target::Branch(_), _) => self.advance(before, name, &target)?,
            _ if self.version == "HEAD" => decline!("the remote repository lacks the branch that dest is on"),
            (target, _) => self.advance(before, name, &target)?,
        };
        let mut result: Dict = diff.map(|text| ("diff", dict! { "prepared" => text })).into_iter().collect();
        result.update(&dict! { "changed" => after != before, "before" => before, "remote_url_changed" => false });
        result.insert("after", after);
        Ok(result)
    }

    fn commit_of(&self, name: &str) -> Result<Option<String>> {
        self.ask(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])
    }

    /// The commit that an update leads to. A dry run brings its objects if need be, and moves no branch or tag.
    fn foresee(&self, name: &str, target: &Target) -> Result<String> {
        let goal = match target {
            Target::Branch(commit) | Target::Tag(commit) => commit.clone(),
            Target::Other if name.bytes().all(|digit| digit.is_ascii_hexdigit()) && !self.has_branch(name)? => {
                name.to_owned()
            }
            Target::Other => match name.strip_prefix("origin/").map(|branch| self.look_up(branch)).transpose()? {
                Some(Target::Branch(commit)) => commit,
                _ if self.commit_of(name)?.or(self.commit_of(&format!("origin/{name}"))?).is_some() => {
                    decline!("only the clone has that branch or tag")
                }
                _ => name.to_owned(),
            },
        };
        if let Some(commit) = self.commit_of(&goal)? {
            return Ok(commit);
        }
        self.git(&["fetch", "--dry-run", "--tags", "origin"])?.run()?;
        match (self.commit_of(&goal)?, target) {
            (Some(commit), _) => Ok(commit),
            (None, Target::Other) => fail!("The repository has no branch, tag or commit {name}."),
            (None, _) => decline!("a plain fetch does not bring that branch or tag"),
        }
    }

    /// Returns the new commit and the diff.
    fn advance(&self, before: &str, name: &str, target: &Target) -> Result<(String, Option<String>)> {
        let (commit, is_branch) = (self.foresee(name, target)?, matches!(target, Target::Branch(_)));
        let loses_commits = is_branch
            && self.has_branch(name)?
            && self.ask(&["merge-base", "--is-ancestor", &format!("refs/heads/{name}"), &commit])?.is_none();
        let has_modules = self.ask(&["cat-file", "-e", &format!("{commit}:.gitmodules")])?.is_some();
        let diff = (self.task.diff && commit != before).then(|| self.must(&["diff", before, &commit])).transpose()?;
        if loses_commits {
            decline!("releases of Ansible differ on a branch that has commits of its own");
        } else if has_modules && self.task.args.flag("recursive") || diff.as_deref() == Some("") {
            decline!("it does not update submodules, or describe commits that change nothing");
        }
        let force = self.task.args.flag("force").then_some("--force");
        self.must(&Vec::from_iter(["fetch", "--tags"].into_iter().chain(force).chain(["origin"])))?;
        if is_branch {
            self.switch_to_branch(name)?
        } else {
            drop(self.must(&["checkout", "--force", name])?)
        }
        Ok((self.head()?, diff))
    }
}
