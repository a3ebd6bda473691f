//! `hostname`

use understudy_compat::dict;

use crate::common::config_file;
use crate::host::system::{self, Distribution};
use crate::host::{files, resolve};
use crate::spec::text;
use crate::task::{Module, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new("hostname", run, &[text("name").required(), text("use")]);

const FILE: &str = "/etc/hostname";

fn run(task: &Task) -> Outcome {
    let name = task.args.text("name");
    if name.starts_with(['-', '~']) || name.contains('$') {
        decline!("the name looks like an option or a variable");
    }
    let old = match task.args.optional("use") {
        Some("systemd" | "debian") => with_systemd(task, name)?,
        None if system::has_systemd(&task.environment) => with_systemd(task, name)?,
        None if Distribution::detect().is_some_and(|it| matches!(it.name, "Debian" | "Ubuntu")) => in_file(task, name)?,
        _ => decline!("it knows only systemd, and Debian's and Ubuntu's {FILE}"),
    };
    let node = rustix::system::uname().nodename().to_string_lossy().into_owned();
    let fqdn = resolve::fully_qualified(&node).unwrap_or(node);
    let facts = dict! {
        "ansible_hostname" => name.split('.').next(),
        "ansible_nodename" => name,
        "ansible_domain" => fqdn.split_once('.').map_or("", |(_, domain)| domain),
        "ansible_fqdn" => &fqdn,
    };
    let mut result = dict! { "changed" => old.is_some(), "name" => name, "ansible_facts" => facts };
    if let Some(old) = old {
        result.insert(
            "diff",
            dict! { "before" => format!("hostname = {old}\n"), "after" => format!("hostname = {name}\n") },
        );
    }
    Ok(result)
}

/// Returns the old name, if it was another.
fn with_systemd(task: &Task, name: &str) -> Result<Option<String>> {
    let ask = |words: &[&str]| match task.tool("hostnamectl")?.args(words).run()? {
        output if output.rc == 0 => Ok(output.stdout.trim().to_owned()),
        output => fail!("hostnamectl failed with status {}: {}{}", output.rc, output.stdout, output.stderr),
    };
    let (running, stored) = (ask(&["--transient", "status"])?, ask(&["--static", "status"])?);
    if !task.check_mode {
        if name.chars().count() > 64 {
            fail!("systemd takes a name of at most 64 characters.");
        }
        if stored != name {
            ask(&["--pretty", "--static", "set-hostname", name])?;
        }
        // Setting the static name usually sets the running one too.
        if (stored != name || running != name) && ask(&["--transient", "status"])? != name {
            ask(&["--transient", "set-hostname", name])?;
        }
    }
    Ok([running, stored].into_iter().find(|old| old != name))
}

/// As in Ansible, the running name stays until the next boot.
fn in_file(task: &Task, name: &str) -> Result<Option<String>> {
    let old = Some(files::read_value(FILE).unwrap_or_default()).filter(|old| old != name);
    if old.is_some() && !task.check_mode {
        config_file::overwrite(FILE, &format!("{name}\n"))?;
    }
    Ok(old)
}
