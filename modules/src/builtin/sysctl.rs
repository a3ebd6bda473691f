//! `ansible.posix.sysctl`

use std::collections::HashSet;

use understudy_compat::dict;

use crate::common::config_file;
use crate::host::files;
use crate::spec::{Rule, off, on, path, text};
use crate::task::{Module, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "sysctl",
    run,
    &[
        text("name").required().aliases(&["key"]),
        text("value").aliases(&["val"]),
        text("state").default("present").choices(&["present", "absent"]),
        on("reload"),
        off("sysctl_set"),
        off("ignoreerrors"),
        path("sysctl_file").default("/etc/sysctl.conf"),
    ],
)
.rules(&[Rule::When("state", "present", &["value"])]);

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &["value"])?;
    let (args, file) = (&task.args, task.args.text("sysctl_file"));
    let name = args.text("name").trim();
    let wanted = (args.text("state") == "present").then(|| kernel_spelling(args.text("value")));
    if args.text("name").is_empty() || wanted.is_some() && args.text("value").is_empty() {
        fail!("The name and the value must not be empty.");
    }
    if name.is_empty() || name.starts_with(['-', '~']) || name.contains([' ', '\t', '"', '\'', '\\', '$']) {
        decline!("the name holds characters that Ansible reads as a shell would");
    } else if wanted.is_some_and(|value| value.is_empty() || value.contains('\n')) {
        decline!("the value is not one line");
    }
    task.tool("sysctl")?;
    let old = config_file::read_any_newline(file)?.unwrap_or_default();
    let stored = old.lines().rev().filter_map(setting).find(|(key, _)| *key == name).map(|(_, value)| value);
    if stored == Some("") && wanted.is_none() {
        decline!("the file has the name without a value");
    }

    let is_stale = stored != wanted;
    let is_running_stale = match wanted {
        Some(value) if args.flag("sysctl_set") || args.flag("reload") && !is_stale => !is_running(task, name, value)?,
        _ => false,
    };
    let to_set = wanted.filter(|_| is_running_stale && args.flag("sysctl_set"));
    let changed = is_stale || is_running_stale;
    if changed && !task.check_mode {
        if to_set.is_some_and(|value| value.contains(['"', '\\', '$'])) {
            decline!("the value holds characters that Ansible reads as a shell would");
        }
        config_file::require_label(task, file)?;
        if let Some(value) = to_set {
            apply(task, &format!("Could not set {name}"), ["-w", &format!("{name}={value}")])?;
        }
        if is_stale {
            config_file::replace(task, files::real_path(file), &edited(&old, name, wanted))?;
        }
        if args.flag("reload") {
            apply(task, &format!("Could not load {file}"), ["-p", file])?;
        }
    }
    Ok(dict! { "changed" => changed })
}

fn kernel_spelling(value: &str) -> &str {
    match value.to_lowercase().as_str() {
        "y" | "yes" | "on" | "t" | "true" => "1",
        "n" | "no" | "off" | "f" | "false" => "0",
        _ => value.trim(),
    }
}

fn setting(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once('=').filter(|_| !line.trim_start().starts_with(['#', ';']))?;
    Some((key.trim(), value.trim()))
}

/// The file with `name` set or removed. Every other setting loses its spaces and its repetitions.
fn edited(old: &str, name: &str, wanted: Option<&str>) -> String {
    let mut seen = HashSet::new();
    let addition = format!("{name}=");
    config_file::join(old.lines().chain([addition.as_str()]).filter_map(|line| match setting(line) {
        None => Some(line.trim().to_owned()),
        Some((key, _)) if !seen.insert(key) => None,
        Some((key, value)) => Some(format!("{key}={}", if key == name { wanted? } else { value })),
    }))
}

fn is_running(task: &Task, name: &str, value: &str) -> Result<bool> {
    let is_same = |shown: &str| shown.split_whitespace().eq(value.split_whitespace());
    // Reading the kernel's file saves starting a program for each setting that is in place.
    let file = format!("/proc/sys/{}", name.replace('.', "/"));
    if !name.contains('/') && !file.contains("//") && files::read_text(file).is_some_and(|text| is_same(&text)) {
        return Ok(true);
    }
    let shown = task.tool("sysctl")?.untranslated().args(["-e", "-n", name]).run()?;
    Ok(shown.rc == 0 && is_same(&shown.stdout))
}

fn apply(task: &Task, failure: &str, words: [&str; 2]) -> Result<()> {
    let lenient = task.args.flag("ignoreerrors").then_some("-e");
    let output = task.tool("sysctl")?.untranslated().args(lenient).args(words).run()?;
    // Some releases of procps exit with 0 after the kernel has refused a value.
    let is_refusal = |line: &str| {
        let why = line.strip_prefix("sysctl: setting key \"").and_then(|rest| rest.split_once("\": "));
        matches!(why, Some((_, "Invalid argument" | "Read-only file system")))
    };
    if output.rc != 0 || output.stderr.lines().any(is_refusal) {
        fail!("{failure}: {}{}", output.stdout, output.stderr);
    }
    Ok(())
}
