//! Facts about the distribution.

use understudy_compat::{Dict, dict};

use super::{fields, tool_output};
use crate::host::files;
use crate::host::system::{self, Distribution};
use crate::task::{Outcome, Task, decline};

pub(super) fn distribution(_: &Task) -> Outcome {
    let Some(system) = Distribution::detect() else { decline!("it does not know this distribution") };
    let release_line = files::read_value("/etc/redhat-release").unwrap_or_default();
    let in_brackets = |text: &str| Some(text.rsplit_once('(')?.1.split(')').next()?.to_owned());
    let release = match system.name {
        "CentOS" if release_line.contains("Stream") => Some("Stream".to_owned()),
        "Fedora" => Some(String::new()),
        _ if system.family == "Suse" => {
            system.field("VERSION_ID").map(|id| id.split('.').nth(1).unwrap_or("0").to_owned())
        }
        _ => system.field("VERSION_CODENAME").map(Into::into),
    };
    let release = release.or_else(|| in_brackets(system.field("VERSION")?)).or_else(|| in_brackets(&release_line));

    // These two name only their major version in `os-release`.
    let precise = match system.name {
        "Debian" => files::read_value("/etc/debian_version"),
        "CentOS" => release_line.split_whitespace().find(|word| word.contains('.')).map(Into::into),
        _ => None,
    };
    let precise = precise.filter(|version| version.starts_with(|first: char| first.is_ascii_digit()));
    let precise = precise.map(|version| version.split('.').take(2).collect::<Vec<_>>().join("."));
    let version = precise.as_deref().or(system.field("VERSION_ID")).unwrap_or("NA");

    let (path, variety) = match (system.name, system.family) {
        ("OracleLinux", _) => ("/etc/oracle-release", "OracleLinux"),
        ("Amazon", _) => ("/etc/os-release", "Amazon"),
        (_, "RedHat") => ("/etc/redhat-release", "RedHat"),
        (_, "Alpine") => ("/etc/alpine-release", "Alpine"),
        (_, "Archlinux") => ("/etc/arch-release", "Archlinux"),
        (_, "Suse") => ("/etc/os-release", "SUSE"),
        (_, family) => ("/etc/os-release", family),
    };
    let mut facts = dict! {
        "distribution" => system.name,
        "distribution_release" => release.as_deref().unwrap_or("NA"),
        "distribution_version" => version,
        "distribution_major_version" => version.split('.').next(),
        "distribution_file_path" => path,
        "distribution_file_variety" => variety,
        "distribution_file_parsed" => true,
        "os_family" => system.family,
    };
    match (system.name, version.split('.').nth(1)) {
        ("Debian", Some(minor)) => facts.insert("distribution_minor_version", minor),
        ("Amazon", minor) => facts.insert("distribution_minor_version", minor.unwrap_or("NA")),
        ("RedHat", _) => facts.insert("distribution_file_search_string", "Red Hat"),
        ("OracleLinux", _) => facts.insert("distribution_file_search_string", "Oracle Linux"),
        _ => None,
    };
    Ok(facts)
}

pub(super) fn lsb(task: &Task) -> Outcome {
    const KEYS: [&str; 4] = ["id", "description", "release", "codename"];
    let (file, has_tool) = (system::settings("/etc/lsb-release"), task.environment.find_tool("lsb_release").is_some());
    let values = match Distribution::detect() {
        _ if file.contains_key("DISTRIB_ID") => {
            KEYS.map(|key| file.get(&format!("DISTRIB_{}", key.to_uppercase())).cloned())
        }
        // Debian's tool is a slow script that prints these.
        Some(system) if has_tool && system.field("ID") == Some("debian") => {
            let [description, release, codename] =
                ["PRETTY_NAME", "VERSION_ID", "VERSION_CODENAME"].map(|key| system.field(key));
            [Some(system.name), description, release.or(Some("n/a")), codename].map(|value| value.map(Into::into))
        }
        _ => {
            let report = tool_output(task, "lsb_release", &["-a"]).unwrap_or_default();
            ["Distributor ID", "Description", "Release", "Codename"]
                .map(|key| fields(&report, key).next().map(Into::into))
        }
    };
    let mut lsb: Dict = KEYS.into_iter().zip(values).filter(|(_, value)| value.is_some()).collect();
    if let Some(major) = lsb.get_str("release").and_then(|release| release.split('.').next()).map(str::to_owned) {
        lsb.insert("major_release", major);
    }
    Ok(dict! { "lsb" => lsb })
}

pub(super) fn package_manager(_: &Task) -> Outcome {
    Ok(dict! { "pkg_mgr" => system::package_manager() })
}

pub(super) fn service_manager(task: &Task) -> Outcome {
    Ok(dict! { "service_mgr" => system::service_manager(&task.environment) })
}

pub(super) fn systemd(task: &Task) -> Outcome {
    let is_in_charge = files::read_value("/proc/1/comm").is_some_and(|name| name == "systemd");
    let report = is_in_charge.then(|| tool_output(task, "systemctl", &["--version"])).flatten().unwrap_or_default();
    let version = report.split_whitespace().nth(1).and_then(|word| word.parse::<u32>().ok());
    let facts = |version| dict! { "systemd" => dict! { "version" => version, "features" => report.lines().nth(1) } };
    Ok(version.map(facts).unwrap_or_default())
}
