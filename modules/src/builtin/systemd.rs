//! `systemd` and `systemd_service`

use understudy_compat::{Dict, dict};

use crate::host::files;
use crate::spec::{Rule, off, switch, text};
use crate::task::process::Output;
use crate::task::{Module, Outcome, Result, Task, decline, fail};

pub(super) const SYSTEMD: Module = Module::new(
    "systemd",
    run,
    &[
        text("name").aliases(&["service", "unit"]),
        text("state").choices(&["reloaded", "restarted", "started", "stopped"]),
        switch("enabled"),
        switch("force"),
        switch("masked"),
        off("daemon_reload").aliases(&["daemon-reload"]),
        off("daemon_reexec").aliases(&["daemon-reexec"]),
        text("scope").default("system").choices(&["system", "user", "global"]),
        off("no_block"),
    ],
)
.rules(&[Rule::Needs("state", "name"), Rule::Needs("enabled", "name"), Rule::Needs("masked", "name")]);
pub(super) const SYSTEMD_SERVICE: Module = Module { name: "systemd_service", ..SYSTEMD };

fn systemctl(task: &Task, words: &[&str]) -> Result<Output> {
    let args = &task.args;
    let runtime = task
        .environment
        .get("XDG_RUNTIME_DIR")
        .unwrap_or_else(|| format!("/run/user/{}", rustix::process::geteuid().as_raw()));
    task.tool("systemctl")?
        .variable("XDG_RUNTIME_DIR", &runtime)
        .args(args.optional("scope").filter(|scope| *scope != "system").map(|scope| format!("--{scope}")))
        .args(args.flag("no_block").then_some("--no-block"))
        .args(args.flag("force").then_some("--force"))
        .args(words)
        .run()
}

pub(super) fn run(task: &Task) -> Outcome {
    let name = task.args.non_empty("name");
    if let Some((name, mark)) = name.and_then(|name| Some((name, name.matches(['*', '?', '[']).next()?))) {
        fail!("This module does not currently support using glob patterns, found '{mark}' in service name: {name}");
    }
    if let Some(name) = name.filter(|name| name.starts_with('-') && !name.starts_with("-.")) {
        fail!("{name} is not the name of a unit");
    }
    for (switch, verb) in [("daemon_reload", "daemon-reload"), ("daemon_reexec", "daemon-reexec")] {
        if task.args.flag(switch) && !task.check_mode {
            match systemctl(task, &[verb])? {
                output if output.rc == 0 => {}
                _ if !files::exists("/run/systemd/system") => decline!("systemd is not running"),
                output => fail!("failure {} during {verb}: {}", output.rc, output.stderr),
            }
        }
    }
    let mut result = dict! { "name" => name, "changed" => false, "status" => Dict::new() };
    if let Some(name) = name {
        let unit = Unit::inspect(task, name)?;
        let changed = unit.set_masked()? | unit.set_enabled(&mut result)? | unit.set_state(&mut result)?;
        result.update(&dict! { "changed" => changed, "status" => unit.status });
    }
    Ok(result)
}

struct Unit<'a, 't> {
    task: &'a Task<'t>,
    name: &'a str,
    status: Dict,
    is_known: bool,
}

impl<'a, 't> Unit<'a, 't> {
    fn inspect(task: &'a Task<'t>, name: &'a str) -> Result<Self> {
        let shown = systemctl(task, &["show", name])?;
        let status = properties(&shown.stdout);
        let Some(load_state) = status.get_str("LoadState").filter(|_| shown.rc == 0 && status.contains("ActiveState"))
        else {
            decline!("systemctl does not describe the unit")
        };
        let is_known = load_state != "not-found";
        if !is_known && files::exists(format!("/etc/init.d/{name}")) {
            decline!("the service is an init script that systemd does not know");
        }
        if let Some(error) = status.get("LoadError").filter(|_| is_known && load_state != "masked") {
            fail!("Error loading unit file '{name}': {error}");
        }
        Ok(Unit { task, name, status, is_known })
    }

    fn require(&self) -> Result<()> {
        if self.is_known { Ok(()) } else { fail!("Could not find the requested service {}: host", self.name) }
    }

    /// Runs a verb unless in check mode, and returns the output if it fails.
    fn try_verb(&self, verb: &str) -> Result<Option<Output>> {
        Ok((!self.task.check_mode)
            .then(|| systemctl(self.task, &[verb, self.name]))
            .transpose()?
            .filter(|output| output.rc != 0))
    }

    fn set_masked(&self) -> Result<bool> {
        let Some(wanted) = self.task.args.switch("masked") else { return Ok(false) };
        if wanted == (systemctl(self.task, &["is-enabled", self.name])?.stdout.trim() == "masked") {
            return Ok(false);
        }
        let verb = if wanted { "mask" } else { "unmask" };
        let Some(output) = self.try_verb(verb)? else { return Ok(true) };
        self.require()?;
        fail!("Failed to {verb} the service ({}): {}", self.name, output.stderr.trim())
    }

    fn set_enabled(&self, result: &mut Dict) -> Result<bool> {
        let Some(wanted) = self.task.args.switch("enabled") else { return Ok(false) };
        self.require()?;
        result.insert("enabled", wanted);
        let answer = systemctl(self.task, &["is-enabled", self.name, "-l"])?;
        if wanted == (answer.rc == 0 && !matches!(answer.stdout.trim(), "enabled-runtime" | "indirect" | "alias")) {
            return Ok(false);
        }
        let verb = if wanted { "enable" } else { "disable" };
        let Some(output) = self.try_verb(verb)? else { return Ok(true) };
        fail!("Unable to {verb} service {}: {}{}", self.name, output.stdout, output.stderr)
    }

    fn set_state(&self, result: &mut Dict) -> Result<bool> {
        let Some(wanted) = self.task.args.optional("state") else { return Ok(false) };
        self.require()?;
        result.insert("state", if wanted == "stopped" { wanted } else { "started" });
        let verb = match (wanted, self.status.get_str("ActiveState").unwrap_or_default()) {
            ("stopped", "active" | "activating" | "deactivating") => "stop",
            ("stopped", _) | ("started", "active" | "activating") => return Ok(false),
            ("restarted", "active" | "activating") => "restart",
            ("reloaded", "active" | "activating") => "reload",
            _ => "start",
        };
        let Some(output) = self.try_verb(verb)? else { return Ok(true) };
        fail!("Unable to {verb} service {}: {}", self.name, output.stderr)
    }
}

/// The output of `systemctl show`, in which a command in braces may span lines.
fn properties(text: &str) -> Dict {
    let (mut properties, mut lines) = (Dict::new(), text.lines());
    while let Some(line) = lines.next() {
        let Some((name, start)) = line.split_once('=') else { continue };
        let mut value = start.trim_start().to_owned();
        while name.starts_with("Exec") && value.starts_with('{') && !value.trim_end().ends_with('}') {
            let Some(more) = lines.next() else { break };
            value += &format!("\n{more}");
        }
        properties.insert(name, value.trim_end());
    }
    properties
}
