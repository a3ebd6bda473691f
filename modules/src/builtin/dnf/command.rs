//! The `dnf` or `yum` command line that a task's arguments ask for, and the failures that it reports.

use understudy_compat::Value;

use crate::host::system;
use crate::task::process::{Output, Program};
use crate::task::{Result, Stop, Task};

/// A list argument, whose items may hold commas.
pub(super) fn list<'a>(task: &'a Task, name: &str) -> Vec<&'a str> {
    let items = task.args.texts(name).into_iter().flat_map(|item| item.split(','));
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

pub(super) fn manager<'a, 't>(task: &'a Task<'t>) -> Result<Program<'a, 't>> {
    let args = &task.args;
    let lists = [
        ("disablerepo", "disablerepo"),
        ("enablerepo", "enablerepo"),
        ("exclude", "exclude"),
        ("enable_plugin", "enableplugin"),
        ("disable_plugin", "disableplugin"),
    ];
    let values = [("disable_excludes", "disableexcludes"), ("conf_file", "config"), ("releasever", "releasever")];
    let switches = [("disable_gpg_check", "--nogpgcheck"), ("cacheonly", "--cacheonly")];
    let listed = |(name, option)| list(task, name).into_iter().map(move |item| format!("--{option}={item}"));
    Ok(task
        .tool(system::package_manager())?
        .untranslated()
        .args(lists.into_iter().flat_map(listed))
        .args(values.into_iter().filter_map(|(name, option)| Some(format!("--{option}={}", args.non_empty(name)?))))
        .args(switches.into_iter().filter(|(name, _)| args.flag(name)).map(|(_, option)| option)))
}

/// `dnf`, with the settings that Ansible's module imposes over `dnf.conf`.
pub(super) fn dnf<'a, 't>(task: &'a Task<'t>) -> Result<Program<'a, 't>> {
    let args = &task.args;
    let settings = [
        ("clean_requirements_on_remove", Some(false)),
        ("gpgcheck", Some(!args.flag("disable_gpg_check"))),
        ("sslverify", Some(true)),
        ("install_weak_deps", args.switch("install_weak_deps")),
        ("strict", args.flag("skip_broken").then_some(false)),
        ("best", args.switch("nobest").map(|nobest| !nobest).or(args.switch("best"))),
    ];
    let settings =
        settings.into_iter().filter_map(|(name, value)| Some(format!("--setopt={name}={}", u8::from(value?))));
    Ok(manager(task)?.args(settings).args(["--debuglevel=2", "--color=never"]))
}

pub(super) fn failure(message: impl std::fmt::Display, failures: Vec<String>) -> Stop {
    Stop::failed(message).with("failures", failures).with("rc", 1).with("results", Vec::<Value>::new())
}

/// The specs that the command found no package for.
pub(super) fn unmatched(output: &Output) -> Vec<&str> {
    let spec = |line| {
        str::strip_prefix(line, "No match for argument: ")
            .or_else(|| line.strip_prefix("No package ")?.strip_suffix(" available."))
            .or_else(|| line.strip_prefix("All matches were filtered out by ")?.split_once("argument: ").map(|it| it.1))
    };
    output.stdout.lines().chain(output.stderr.lines()).filter_map(spec).collect()
}

pub(super) fn unavailable(output: &Output) -> Stop {
    let failures = unmatched(output).into_iter().map(|spec| {
        let mut lines = output.stdout.lines().chain(output.stderr.lines());
        match lines.find(|line| line.starts_with("All matches were") && line.ends_with(&format!(": {spec}"))) {
            Some(why) => format!("{spec} {why}"),
            None => format!("No package {spec} available."),
        }
    });
    failure("Failed to install some of the specified packages", failures.collect())
}

/// What a failed `dnf` says after `Error: `, without its hints about flags.
pub(super) fn error_text(output: &Output) -> &str {
    let text = output.stderr.rsplit_once("\nError: ").map(|(_, text)| text);
    let text = text.or(output.stderr.strip_prefix("Error: ")).unwrap_or(&output.stderr);
    text.split("\n(try to add").next().unwrap_or(text).trim_end()
}

/// `dnf` refuses to work then, where Ansible's module goes on with the installed packages.
pub(super) fn has_no_repositories(output: &Output) -> bool {
    error_text(output).starts_with("There are no enabled repositories")
}
