//! Which distribution this is, and what manages its packages and services.

use std::collections::HashMap;

use super::{Environment, files};

/// The `ID` in `os-release`, then Ansible's names for the distribution and its family.
const DISTRIBUTIONS: &[(&str, &str, &str)] = &[
    ("almalinux", "AlmaLinux", "RedHat"),
    ("alpine", "Alpine", "Alpine"),
    ("amzn", "Amazon", "RedHat"),
    ("arch", "Archlinux", "Archlinux"),
    ("centos", "CentOS", "RedHat"),
    ("debian", "Debian", "Debian"),
    ("fedora", "Fedora", "RedHat"),
    ("linuxmint", "Linux Mint", "Debian"),
    ("ol", "OracleLinux", "RedHat"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("pop", "Pop!_OS", "Debian"),
    ("raspbian", "Debian", "Debian"),
    ("rhel", "RedHat", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("ubuntu", "Ubuntu", "Debian"),
];

/// The `NAME=value` lines of a file, unquoted.
pub(crate) fn settings(path: &str) -> HashMap<String, String> {
    let text = files::read_text(path).unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(name, value)| (name.trim().into(), value.trim().trim_matches(['"', '\'']).into())).collect()
}

pub(crate) struct Distribution {
    pub name: &'static str,
    pub family: &'static str,
    os_release: HashMap<String, String>,
}

impl Distribution {
    /// `None` for one that is not in our table.
    pub fn detect() -> Option<Distribution> {
        let os_release = settings("/etc/os-release");
        let (_, name, family) =
            DISTRIBUTIONS.iter().find(|(id, ..)| os_release.get("ID").is_some_and(|own| own == id))?;
        Some(Distribution { name, family, os_release })
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.os_release.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}

/// The `pkg_mgr` fact.
pub(crate) fn package_manager() -> &'static str {
    const MANAGERS: &[(&str, &str, &str)] = &[
        ("RedHat", "/run/ostree-booted", "atomic_container"),
        ("RedHat", "/usr/bin/dnf", "dnf"),
        ("RedHat", "/usr/bin/microdnf", "dnf"),
        ("RedHat", "/usr/bin/yum", "yum"),
        ("Debian", "/usr/bin/apt-get", "apt"),
        ("Suse", "/usr/bin/zypper", "zypper"),
        ("Alpine", "/sbin/apk", "apk"),
        ("Archlinux", "/usr/bin/pacman", "pacman"),
    ];
    let own = Distribution::detect().map(|distribution| distribution.family);
    match MANAGERS.iter().find(|(family, path, _)| own.is_none_or(|own| own == *family) && files::exists(path)) {
        Some((_, path, _)) if files::real_path(path).ends_with("dnf5") => "dnf5",
        Some((.., name)) => name,
        None => "unknown",
    }
}

/// Whether systemd is running.
pub(crate) fn has_systemd(environment: &Environment) -> bool {
    files::exists("/run/systemd/system") && environment.find_tool("systemctl").is_some()
}

/// The `service_mgr` fact.
pub(crate) fn service_manager(environment: &Environment) -> String {
    let first_process = files::read_value("/proc/1/comm").filter(|name| name != "init" && !name.ends_with("sh"));
    let name = match first_process.as_deref() {
        Some("procd") => "openwrt_init",
        Some("runit-init") => "runit",
        Some("svscan") => "svc",
        Some("openrc-init") => "openrc",
        Some(name) => name,
        None if has_systemd(environment) => "systemd",
        None if environment.find_tool("initctl").is_some() && files::exists("/etc/init") => "upstart",
        None if files::exists("/sbin/openrc") => "openrc",
        None if environment.find_tool("systemctl").is_some() && files::real_path("/sbin/init").ends_with("systemd") => {
            "systemd"
        }
        None if files::exists("/etc/init.d") => "sysvinit",
        None => "service",
    };
    name.to_owned()
}
