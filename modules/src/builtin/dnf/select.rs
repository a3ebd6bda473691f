//! Decides what each spec asks of dnf. The `dnf` command alone would upgrade under `present`, and downgrade unasked.

use super::command::{dnf, error_text, has_no_repositories, list};
use super::package::{FORMAT, Package, Pattern, is_glob};
use crate::host::files;
use crate::task::process::Output;
use crate::task::{Result, Stop, Task, decline};

/// How a spec relates to what is installed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Missing,
    Installed,
    /// A newer version is installed than any that the spec matches in the repositories.
    Superseded,
}

/// The installed packages, and those in the repositories that the task's specs name.
pub(super) struct Packages {
    pub installed: Vec<Package>,
    /// The installed ones that are not excluded.
    visible: Vec<Package>,
    available: Vec<Package>,
}

impl Packages {
    pub fn load(task: &Task, specs: &[&str]) -> Result<Packages> {
        let query = dnf(task)?.args(["-y", "repoquery", "--available", "--qf", FORMAT]).args(specs).run()?;
        check_query(&query)?;
        let (installed, exclusions) = (Package::installed(task)?, exclusions(task));
        let visible = installed.iter().filter(|package| !is_excluded(package, &exclusions)).cloned().collect();
        Ok(Packages { installed, visible, available: Package::parse_list(&query.stdout) })
    }

    /// Whether the spec names packages in the repositories, and none that is installed.
    pub fn is_only_available(&self, spec: &str) -> bool {
        let known = Vec::from_iter(self.installed.iter().chain(&self.available));
        Pattern::resolve(spec, &known).is_some_and(|pattern| !self.installed.iter().any(|it| pattern.matches(it)))
    }

    pub fn status(&self, task: &Task, spec: &str) -> Result<Status> {
        let known = Vec::from_iter(self.visible.iter().chain(&self.available));
        let Some(pattern) = Pattern::resolve(spec, &known) else { return status_of_capability(task, spec) };
        let [installed, available] = [&self.visible, &self.available]
            .map(|packages| packages.iter().filter(|package| pattern.matches(package)).collect::<Vec<_>>());
        let is_older = |package: &Package| {
            let is_sibling = |other: &&Package| other.name == package.name && other.arch == package.arch;
            let best = available.iter().copied().filter(is_sibling).max_by(|a, b| a.compare_version(b));
            self.visible.iter().filter(is_sibling).any(|old| best.is_some_and(|best| old.compare_version(best).is_gt()))
        };
        let older: Vec<_> = available.iter().copied().filter(|package| is_older(package)).collect();
        if !older.is_empty() {
            if !available.iter().all(|package| older.iter().any(|other| other.name == package.name)) {
                decline!("'{spec}' matches older versions of some installed packages, and other packages too");
            }
            return Ok(Status::Superseded);
        }
        let has = |package: &&Package| installed.iter().any(|old| old.name == package.name);
        let is_installed = if is_glob(spec) { available.iter().all(has) } else { !installed.is_empty() };
        Ok(if is_installed { Status::Installed } else { Status::Missing })
    }
}

/// For a spec that is no package's name, such as `vim` for `vim-enhanced`.
fn status_of_capability(task: &Task, spec: &str) -> Result<Status> {
    if is_glob(spec) {
        decline!("'{spec}' matches no package's name");
    }
    let query = task.tool("rpm")?.untranslated().args(["-q", "--qf", FORMAT, "--whatprovides", spec]).run()?;
    let providers = Package::parse_list(if query.rc == 0 { &query.stdout } else { "" });
    let exclusions = exclusions(task);
    Ok(if providers.iter().all(|package| is_excluded(package, &exclusions)) {
        Status::Missing
    } else {
        Status::Installed
    })
}

/// The patterns of the task's `exclude` and of `[main]` in `dnf.conf`. They hide installed packages from dnf too.
fn exclusions(task: &Task) -> Vec<String> {
    if matches!(task.args.text("disable_excludes"), "all" | "main") {
        return Vec::new();
    }
    let config = files::read_text(task.args.non_empty("conf_file").unwrap_or("/etc/dnf/dnf.conf")).unwrap_or_default();
    // An indented line continues the one before it.
    let config = config.replace("\n ", " ").replace("\n\t", " ");
    let main =
        config.lines().skip_while(|line| line.trim() != "[main]").skip(1).take_while(|line| !line.starts_with('['));
    let settings = main.filter_map(|line| line.split_once('='));
    let configured = settings.filter(|(name, _)| matches!(name.trim(), "exclude" | "excludepkgs"));
    let patterns = configured.flat_map(|(_, value)| value.split([' ', ','])).chain(list(task, "exclude"));
    patterns.filter(|pattern| !pattern.is_empty()).map(str::to_owned).collect()
}

fn is_excluded(package: &Package, exclusions: &[String]) -> bool {
    exclusions.iter().any(|pattern| Pattern::resolve(pattern, &[package]).is_some())
}

/// A repository that cannot be read fails the task. Ansible may cope with any other error, such as an unknown
/// repository, so that declines.
pub(super) fn check_query(output: &Output) -> Result<()> {
    match error_text(output) {
        _ if output.rc == 0 || has_no_repositories(output) => Ok(()),
        text if text.starts_with("Failed to download metadata") => {
            Err(Stop::failed(text).with("rc", 1).with("results", Vec::<&str>::new()))
        }
        text => decline!("dnf could not list the packages: {text}"),
    }
}
