//! `community.general.modprobe`

use std::collections::BTreeSet;

use understudy_compat::{Dict, dict};

use crate::common::config_file;
use crate::host::{files, fs};
use crate::spec::text;
use crate::task::{Module, Outcome, Result, Stop, Task, decline};

pub(super) const MODULE: Module = Module::new(
    "modprobe",
    run,
    &[
        text("name").required(),
        text("state").default("present").choices(&["absent", "present"]),
        text("params").default(""),
        text("persistent").default("disabled").choices(&["disabled", "present", "absent"]),
    ],
);

const AT_BOOT: &str = "/etc/modules-load.d";
const OPTIONS: &str = "/etc/modprobe.d";

fn run(task: &Task) -> Outcome {
    config_file::require_plain_arguments(task, &[])?;
    let (name, state, params) = (task.args.text("name"), task.args.text("state"), task.args.text("params"));
    let is_name =
        name.starts_with(|it: char| it.is_ascii_alphanumeric()) && name.chars().all(|it| is_word(it) || it == '-');
    if !is_name || params.contains(['"', '\'', '\\', '$', '~']) {
        decline!("Ansible reads this name as a pattern, or these params as a shell would");
    }
    task.tool("modprobe")?;
    let Some(was_loaded) = is_loaded(name) else { decline!("the kernel's lists of modules cannot be read") };
    let new_files = files_for_boot(task, name, params)?;

    let mut result = dict! { "changed" => false, "name" => name, "params" => params, "state" => state };
    let mut changed = was_loaded != (state == "present");
    if changed {
        changed = switch(task, &result)?;
    }
    for (file, text) in new_files.iter().filter(|_| !task.check_mode) {
        config_file::overwrite(file, text)?;
    }
    result.insert("changed", changed || !new_files.is_empty());
    Ok(result)
}

fn is_word(mark: char) -> bool {
    mark.is_ascii_alphanumeric() || mark == '_'
}

/// Whether the kernel has the module, loaded or built in.
fn is_loaded(name: &str) -> Option<bool> {
    let own = name.replace('-', "_");
    if files::read_text("/proc/modules")?.lines().any(|line| line.split(' ').next() == Some(&own)) {
        return Some(true);
    }
    let release = rustix::system::uname().release().to_string_lossy().into_owned();
    let built_in = files::read_text(format!("/lib/modules/{release}/modules.builtin"))?;
    Some(built_in.lines().any(|line| line.trim_end().ends_with(&format!("/{name}.ko"))))
}

/// Loads or unloads the module, and returns whether that took.
fn switch(task: &Task, result: &Dict) -> Result<bool> {
    let (name, loads) = (task.args.text("name"), task.args.text("state") == "present");
    let params = task.args.text("params").split_whitespace().filter(|_| loads);
    let modprobe = |flags: &[&str]| task.tool("modprobe")?.args(flags).arg(name).args(params.clone()).run();
    let output =
        modprobe(&Vec::from_iter([task.check_mode.then_some("-n"), (!loads).then_some("-r")].into_iter().flatten()))?;
    if output.rc != 0 {
        return Err(Stop::failed(&output.stderr).with_defaults(output.to_dict()).with_defaults(result.clone()));
    } else if !loads || task.check_mode || is_loaded(name) == Some(true) {
        return Ok(true);
    }
    // The name is an alias, or a rule in modprobe.d stands in for the module.
    let doubt = modprobe(&["-n", "--first-time"])?;
    if doubt.rc != 0 {
        task.warn(doubt.stderr);
    }
    Ok(false)
}

fn lines_in(folder: &str) -> Result<Vec<String>> {
    let found = files::names_in(folder).into_iter().map(|name| format!("{folder}/{name}")).filter(|it| fs::is_file(it));
    let texts = found.map(config_file::read_any_newline).collect::<Result<Vec<_>>>()?;
    Ok(texts.iter().flatten().flat_map(|text| text.lines()).map(str::to_owned).collect())
}

/// The files that `persistent` needs written. It declines if old settings would have to go.
fn files_for_boot(task: &Task, name: &str, params: &str) -> Result<Vec<(String, String)>> {
    let persistent = task.args.text("persistent");
    if persistent == "disabled" {
        return Ok(Vec::new());
    }
    let is_listed = lines_in(AT_BOOT)?
        .iter()
        .any(|line| line.split(['#', ';']).next().map(|it| it.trim_matches(' ')) == Some(name));
    let (options, prefix) = (lines_in(OPTIONS)?, format!("options {name} "));
    let stored: BTreeSet<_> = options.iter().filter_map(|line| line.strip_prefix(&prefix)).collect();
    let is_simple = |option: &&str| {
        option.split_once('=').is_some_and(|(key, value)| {
            !key.is_empty() && key.chars().all(is_word) && !value.is_empty() && !value.contains([' ', '\t'])
        })
    };
    let wanted: BTreeSet<_> = params.split_whitespace().filter(|_| persistent == "present").collect();
    if !stored.is_empty() && (stored != wanted || !stored.iter().all(is_simple)) || is_listed && persistent == "absent"
    {
        decline!("it does not take old settings out of {AT_BOOT} and {OPTIONS}");
    }
    let listing = (persistent == "present" && !is_listed).then(|| (AT_BOOT, format!("{name}\n")));
    let lines = params.split_whitespace().map(|param| format!("{prefix}{param}"));
    let options = (stored != wanted).then(|| (OPTIONS, config_file::join(lines)));
    Ok(listing.into_iter().chain(options).map(|(folder, text)| (format!("{folder}/{name}.conf"), text)).collect())
}
