//! Facts about SELinux, AppArmor, capabilities and host keys.

use understudy_compat::{Dict, dict};

use super::{fields, tool_output};
use crate::host::{files, selinux, system};
use crate::task::{Outcome, Task};

fn status(is_enabled: bool) -> Dict {
    dict! { "status" => if is_enabled { "enabled" } else { "disabled" } }
}

pub(super) fn selinux(_: &Task) -> Outcome {
    let mut facts = status(selinux::is_enabled());
    if selinux::is_enabled() {
        let config = system::settings("/etc/selinux/config");
        let setting = |name| config.get(name).map_or("unknown", String::as_str);
        let is_enforcing = files::read_value("/sys/fs/selinux/enforce").is_some_and(|value| value == "1");
        facts.update(&dict! {
            "policyvers" => files::read_value("/sys/fs/selinux/policyvers").and_then(|value| value.parse::<u32>().ok()),
            "config_mode" => setting("SELINUX"),
            "mode" => if is_enforcing { "enforcing" } else { "permissive" },
            "type" => setting("SELINUXTYPE"),
        });
    }
    Ok(dict! { "selinux" => facts, "selinux_python_present" => true })
}

pub(super) fn apparmor(_: &Task) -> Outcome {
    Ok(dict! { "apparmor" => status(files::exists("/sys/kernel/security/apparmor")) })
}

pub(super) fn fips(_: &Task) -> Outcome {
    Ok(dict! { "fips" => files::read_value("/proc/sys/crypto/fips_enabled").is_some_and(|value| value == "1") })
}

pub(super) fn capabilities(task: &Task) -> Outcome {
    let report = tool_output(task, "capsh", &["--print"]).unwrap_or_default();
    let (enforced, held) = match fields(&report, "Current").next() {
        None => ("N/A", "N/A".into()),
        Some("=ep") => ("False", Vec::<&str>::new().into()),
        Some(set) => (
            "True",
            set.split('=').nth(1).unwrap_or_default().split(',').map(str::trim).collect::<understudy_compat::Value>(),
        ),
    };
    Ok(dict! { "system_capabilities_enforced" => enforced, "system_capabilities" => held })
}

pub(super) fn host_keys(_: &Task) -> Outcome {
    let mut facts = Dict::new();
    for algorithm in ["dsa", "rsa", "ecdsa", "ed25519"] {
        let line = files::read_text(format!("/etc/ssh/ssh_host_{algorithm}_key.pub")).unwrap_or_default();
        if let [kind, key, ..] = line.split_whitespace().collect::<Vec<_>>()[..] {
            facts.insert(format!("ssh_host_key_{algorithm}_public"), key);
            facts.insert(format!("ssh_host_key_{algorithm}_public_keytype"), kind);
        }
    }
    Ok(facts)
}
