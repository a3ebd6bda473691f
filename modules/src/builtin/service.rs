//! `service`, for systemd and for Debian's init scripts.

use understudy_compat::{dict, shell};

use super::systemd;
use crate::host::{files, system};
use crate::spec::{Rule, int, switch, text};
use crate::task::process::Output;
use crate::task::{Module, Outcome, Result, Stop, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "service",
    run,
    &[
        text("name").required(),
        text("state").choices(&["started", "stopped", "reloaded", "restarted"]),
        int("sleep"),
        text("pattern").declined(),
        switch("enabled"),
        text("runlevel").default("default").declined(),
        text("arguments").default("").aliases(&["args"]),
    ],
)
.rules(&[Rule::OneOf(&["state", "enabled"])])
.called_as("ansible.legacy.service");

fn run(task: &Task) -> Outcome {
    let (args, name) = (&task.args, task.args.text("name"));
    if system::has_systemd(&task.environment) {
        if args.non_empty("arguments").is_some() {
            decline!("it passes no arguments to systemd");
        }
        let mut result = systemd::run(task)?;
        result.remove("status");
        return Ok(result);
    }
    let has = |tool| task.environment.find_tool(tool).is_some();
    if !has("service") || !has("update-rc.d") || has("initctl") || has("rc-service") {
        decline!("it knows only systemd and Debian's init scripts");
    }
    if name.contains('/') || !files::exists(format!("/etc/init.d/{name}")) {
        fail!("Could not find the requested service {name}: ");
    }
    let (mut result, mut changed) = (dict! { "name" => name }, false);
    if let Some(wanted) = args.switch("enabled") {
        changed |= set_enabled(task, name, wanted)?;
        if changed && task.check_mode {
            return Ok(dict! { "changed" => true, "msg" => "service state changed" });
        }
        result.insert("enabled", wanted);
    }
    if let Some(wanted) = args.optional("state") {
        changed |= set_state(task, wanted)?;
        result.insert("state", if wanted == "stopped" { wanted } else { "started" });
    }
    result.insert("changed", changed);
    Ok(result)
}

fn set_enabled(task: &Task, name: &str, wanted: bool) -> Result<bool> {
    let has_links = |kind| files::any_match("/".as_ref(), &format!("/etc/rc?.d/{kind}??{name}"));
    let differs = has_links('S') != wanted;
    if differs && !task.check_mode {
        if wanted && !has_links('K') {
            task.tool("update-rc.d")?.args([name, "defaults"]).check()?;
        }
        task.tool("update-rc.d")?.args([name, if wanted { "enable" } else { "disable" }]).check()?;
    }
    Ok(differs)
}

fn control(task: &Task, verb: &str) -> Result<Output> {
    let extra = shell::split(task.args.text("arguments")).map_err(Stop::failed)?;
    task.tool("service")?.args([task.args.text("name"), verb]).args(extra).run()
}

fn set_state(task: &Task, wanted: &str) -> Result<bool> {
    let status = control(task, "status")?;
    // Some scripts exit with 0 whatever they report.
    let report = status.stdout.to_lowercase().replace(&task.args.text("name").to_lowercase(), "");
    let denies = report.lines().count() <= 1 && ["stop", "not run", "dead"].iter().any(|sign| report.contains(sign));
    let verbs: &[&str] = match (wanted, status.rc == 0 && !denies) {
        ("started", true) | ("stopped", false) => &[],
        ("restarted", _) => &["stop", "start"],
        ("reloaded", true) => &["reload"],
        ("stopped", true) => &["stop"],
        _ => &["start"],
    };
    for verb in verbs.iter().filter(|_| !task.check_mode) {
        let output = control(task, verb)?;
        if Some(verb) != verbs.last() {
            task.sleep(task.args.seconds("sleep"))?;
        } else if output.rc != 0 {
            fail!("{}", if output.stderr.is_empty() { output.stdout } else { output.stderr });
        }
    }
    Ok(!verbs.is_empty())
}
