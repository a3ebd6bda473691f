//! `service_facts`

use std::collections::HashMap;

use understudy_compat::{Dict, dict};

use crate::host::system;
use crate::task::{Module, Outcome, Result, Task, decline};

pub(super) const MODULE: Module = Module::new("service_facts", run, &[]);

fn run(task: &Task) -> Outcome {
    let has = |tool| task.environment.find_tool(tool).is_some();
    if has("chkconfig") || has("initctl") || has("rc-status") {
        decline!("it knows only systemd and Debian's init scripts");
    }
    let mut services = if has("service") { init_scripts(task)? } else { Dict::new() };
    if system::has_systemd(&task.environment) {
        services.update(&units(task)?);
    }
    if services.is_empty() {
        let message = "Failed to find any services. This can be due to privileges or some other configuration issue.";
        return Ok(dict! { "skipped" => true, "msg" => message });
    }
    Ok(dict! { "ansible_facts" => dict! { "services" => services } })
}

fn init_scripts(task: &Task) -> Result<Dict> {
    let report = task.tool("service")?.untranslated().arg("--status-all").run()?.stdout;
    let describe = |line: &str| {
        let ["[", mark @ ("+" | "-"), "]", name] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        Some((
            name.to_owned(),
            dict! { "name" => name, "state" => if mark == "+" { "running" } else { "stopped" }, "source" => "sysv" },
        ))
    };
    Ok(report.lines().filter_map(describe).collect())
}

fn units(task: &Task) -> Result<Dict> {
    let list = |verb| {
        let options = ["--no-pager", "--no-legend", "--plain", "--type", "service", "--all"];
        task.tool("systemctl")?.untranslated().arg(verb).args(options).check().map(|output| output.stdout)
    };
    let (loaded, installed) = (list("list-units")?, list("list-unit-files")?);
    let rows = |text| str::lines(text).map(|line| line.split_whitespace().collect::<Vec<_>>());
    let is_bad = |word: &&str| matches!(*word, "not-found" | "masked" | "failed");
    let mut found = indexmap::IndexMap::new();
    for row in rows(&loaded) {
        if let [name, load, active, sub, ..] = row[..] {
            let status = [load, active].into_iter().find(is_bad).unwrap_or(active);
            found.insert(name, (if sub == "running" { "running" } else { "stopped" }, status));
        }
    }
    // An alias is not among the loaded units, yet it has the state of its unit.
    let unlisted = rows(&installed).filter_map(|row| row.first().copied());
    let states =
        active_states(task, unlisted.filter(|name| !name.contains("@.") && !found.contains_key(name)).collect())?;
    for row in rows(&installed) {
        if let [name, status, ..] = row[..] {
            // systemd cannot say of a template.
            let state = states.get(name).map_or("unknown", String::as_str);
            let known = found.entry(name).or_insert((state, status));
            known.1 = if is_bad(&known.1) { known.1 } else { status };
        }
    }
    let describe = |(name, (state, status))| {
        (name, dict! { "name" => name, "state" => state, "status" => status, "source" => "systemd" })
    };
    Ok(found.into_iter().map(describe).collect())
}

/// The `ActiveState` of each unit, from one call.
fn active_states<'a>(task: &Task, names: Vec<&'a str>) -> Result<HashMap<&'a str, String>> {
    if names.is_empty() {
        return Ok(HashMap::new());
    }
    let shown = task.tool("systemctl")?.args(["show", "--property=ActiveState", "--"]).args(&names).run()?.stdout;
    let states: Vec<_> =
        shown.lines().filter_map(|line| line.strip_prefix("ActiveState=")).map(str::to_owned).collect();
    if states.len() != names.len() {
        decline!("systemctl did not report on every unit");
    }
    Ok(names.into_iter().zip(states).collect())
}
