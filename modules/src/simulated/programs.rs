//! Stand-ins for the programs that modules start. Any other program succeeds, and prints nothing.

use super::{accounts, system};
use crate::host::files;
use crate::host::fs::{self, Exit, Unit};

pub(super) fn run(words: &[String], input: &[u8]) -> Exit {
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    let outcome = match words[..] {
        ["systemctl", ref rest @ ..] => systemctl(rest),
        ["getent", .., "--", database] => Ok(files::read_text(format!("/etc/{database}")).unwrap_or_default()),
        ["getent", .., "--", database, key] => accounts::getent(database, key),
        ["sysctl", ref rest @ ..] => system::sysctl(rest),
        ["crontab", ref rest @ ..] => system::crontab(rest),
        [tool @ ("mount" | "umount"), ref rest @ ..] => system::mount(tool, rest),
        ["chpasswd", "-e"] => accounts::chpasswd(&String::from_utf8_lossy(input)),
        [tool, ref options @ .., "--", name] => accounts::tool(tool, options, name),
        _ => Ok(String::new()),
    };
    match outcome {
        // `systemctl is-enabled` answers with its status too.
        Ok(output) if words.contains(&"is-enabled") && matches!(&*output, "disabled" | "masked") => {
            (1, output, String::new())
        }
        Ok(output) => (0, output, String::new()),
        Err((rc, problem)) => (rc, String::new(), problem),
    }
}

pub(super) fn unit_name(name: &str) -> String {
    const KINDS: [&str; 9] = ["service", "socket", "timer", "target", "mount", "automount", "path", "slice", "swap"];
    let has_kind = name.rsplit_once('.').is_some_and(|(_, kind)| KINDS.contains(&kind));
    if has_kind { name.into() } else { format!("{name}.service") }
}

pub(super) fn unit_file_state(unit: &Unit) -> &'static str {
    match (unit.is_masked, unit.is_enabled) {
        (true, _) => "masked",
        (_, true) => "enabled",
        _ => "disabled",
    }
}

/// Every unit exists, since any package may have brought it.
fn systemctl(words: &[&str]) -> accounts::Outcome {
    let mut plain = words.iter().filter(|word| !word.starts_with("--"));
    let (Some(verb), Some(name)) = (plain.next(), plain.next().map(|name| unit_name(name))) else {
        return Ok(String::new());
    };
    let apply = |unit: &mut Unit| {
        match *verb {
            "show" => {
                let (active, detail) = if unit.is_active { ("active", "running") } else { ("inactive", "dead") };
                let (load, file) = (if unit.is_masked { "masked" } else { "loaded" }, unit_file_state(unit));
                return Ok(format!(
                    "Id={name}\nLoadState={load}\nActiveState={active}\nSubState={detail}\nUnitFileState={file}\n"
                ));
            }
            "is-enabled" => return Ok(unit_file_state(unit).into()),
            "start" | "restart" | "enable" if unit.is_masked => return Err((1, format!("Unit {name} is masked."))),
            "start" | "restart" | "stop" => unit.is_active = *verb != "stop",
            "enable" | "disable" => unit.is_enabled = *verb == "enable",
            "mask" | "unmask" => unit.is_masked = *verb == "mask",
            _ => {}
        }
        Ok(String::new())
    };
    fs::simulated(|simulation| apply(simulation.units.entry(name.clone()).or_default())).unwrap_or(Ok(String::new()))
}
