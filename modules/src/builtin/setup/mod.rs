//! `setup`. Facts are read from `/proc`, `/sys` and `/etc`; few programs are started.

mod distribution;
mod hardware;
mod local;
mod network;
mod platform;
mod security;
mod storage;
mod virtualization;

use std::collections::BTreeSet;

use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, Value, dict};

use crate::spec::{int, path, text, texts};
use crate::task::{Module, Outcome, Result, Task, decline, fail};

pub(super) const MODULE: Module = Module::new(
    "setup",
    run,
    &[
        texts("gather_subset").default("all"),
        int("gather_timeout").default("10"),
        texts("filter").default(""),
        path("fact_path").default("/etc/ansible/facts.d"),
        // The interpreter that the Python facts describe, if one is configured.
        text("_understudy_python").unlisted(),
    ],
)
.called_as("ansible.legacy.setup");

/// A subset's name, the other names that ask for it, and what gathers its facts, which lack the prefix `ansible_`.
struct Subset(&'static str, &'static str, fn(&Task) -> Outcome);

const MINIMAL: &[Subset] = &[
    Subset(
        "platform",
        "system kernel kernel_version machine python_version architecture machine_id",
        platform::platform,
    ),
    Subset(
        "distribution",
        "distribution_version distribution_release distribution_major_version os_family",
        distribution::distribution,
    ),
    Subset("lsb", "", distribution::lsb),
    Subset("selinux", "", security::selinux),
    Subset("apparmor", "", security::apparmor),
    Subset("fips", "", security::fips),
    Subset("caps", "system_capabilities system_capabilities_enforced", security::capabilities),
    Subset(
        "ssh_pub_keys",
        "ssh_host_pub_keys ssh_host_key_dsa_public ssh_host_key_rsa_public ssh_host_key_ecdsa_public \
         ssh_host_key_ed25519_public",
        security::host_keys,
    ),
    Subset("pkg_mgr", "", distribution::package_manager),
    Subset("service_mgr", "", distribution::service_manager),
    Subset("cmdline", "", platform::command_line),
    Subset("date_time", "", platform::date_time),
    Subset("env", "", platform::environment),
    Subset(
        "user",
        "user_id user_uid user_gid user_gecos user_dir user_shell real_user_id effective_user_id effective_group_ids",
        platform::user,
    ),
    Subset("python", "", platform::python),
    Subset("dns", "", network::dns),
    Subset("local", "", local::facts),
];

const EXTENDED: &[Subset] = &[
    Subset("chroot", "is_chroot", platform::chroot),
    Subset("loadavg", "", hardware::load),
    Subset("systemd", "", distribution::systemd),
    Subset("hardware", "processor processor_cores processor_count mounts devices", hardware::facts),
    Subset("network", "interfaces default_ipv4 default_ipv6 all_ipv4_addresses all_ipv6_addresses", network::facts),
    Subset(
        "virtual",
        "virtualization_type virtualization_role virtualization_tech_guest virtualization_tech_host",
        virtualization::facts,
    ),
    Subset("iscsi", "", storage::iscsi),
    Subset("nvme", "", storage::nvme),
    Subset("fibre_channel_wwn", "", storage::fibre_channel),
    Subset("facter", "", |task| refuse_installed(task, "facter")),
    Subset("ohai", "", |task| refuse_installed(task, "ohai")),
];

impl Subset {
    fn names(&self) -> impl Iterator<Item = &'static str> {
        self.1.split_whitespace().chain([self.0])
    }
}

fn run(task: &Task) -> Outcome {
    let requested = Some(task.args.texts("gather_subset")).filter(|names| !names.is_empty()).unwrap_or(vec!["all"]);
    let chosen = choose(&requested)?;
    let mut facts = Dict::new();
    for Subset(.., gather) in MINIMAL.iter().chain(EXTENDED).filter(|subset| chosen.contains(subset.0)) {
        for (name, value) in gather(task)? {
            facts.insert(format!("ansible_{name}").replace('-', "_"), value);
        }
    }
    facts.update(&dict! { "gather_subset" => requested, "module_setup" => true });
    let filters = task.args.texts("filter");
    let passes = |name: &str| {
        filters.iter().any(|glob| glob.is_empty() || fnmatch(glob, name) || fnmatch(&format!("ansible_{glob}"), name))
    };
    facts.retain(|name, _| filters.is_empty() || name.as_str().is_some_and(passes));
    Ok(dict! { "ansible_facts" => Value::from(facts) })
}

/// The subsets to gather. One that is asked for by name beats any exclusion.
fn choose(requested: &[&str]) -> Result<BTreeSet<&'static str>> {
    let all = || MINIMAL.iter().chain(EXTENDED);
    let mut chosen: BTreeSet<_> = MINIMAL.iter().map(|subset| subset.0).collect();
    if requested.contains(&"all") && !requested.contains(&"!all") {
        chosen.extend(EXTENDED.iter().map(|subset| subset.0));
    }
    for excluded in requested.iter().filter_map(|name| name.strip_prefix('!')) {
        chosen
            .retain(|name| *name != excluded && !(excluded == "min" && MINIMAL.iter().any(|subset| subset.0 == *name)));
    }
    for wanted in requested.iter().filter(|name| !name.starts_with('!') && !matches!(**name, "all" | "min")) {
        let Some(subset) = all().find(|subset| subset.names().any(|name| name == *wanted)) else {
            let known = Vec::from_iter(all().flat_map(Subset::names).collect::<BTreeSet<_>>()).join(", ");
            fail!("Bad subset '{wanted}' given to Ansible. gather_subset options allowed: all, {known}");
        };
        chosen.insert(subset.0);
    }
    for (subset, needs) in [
        ("hardware", &["platform"][..]),
        ("network", &["platform", "distribution"]),
        ("pkg_mgr", &["distribution"]),
        ("service_mgr", &["platform", "distribution"]),
    ] {
        if chosen.contains(subset) {
            chosen.extend(needs);
        }
    }
    Ok(chosen)
}

fn refuse_installed(task: &Task, tool: &str) -> Outcome {
    if task.environment.find_tool(tool).is_some() {
        decline!("it does not gather the facts of {tool}");
    }
    Ok(Dict::new())
}

/// What a tool prints, if it is installed and succeeds within `gather_timeout`.
fn tool_output(task: &Task, tool: &str, arguments: &[&str]) -> Option<String> {
    let output = task.tool(tool).ok()?.args(arguments).untranslated().time_limit(time_limit(task)).run().ok()?;
    (output.rc == 0).then_some(output.stdout)
}

fn time_limit(task: &Task) -> std::time::Duration {
    Some(task.args.seconds("gather_timeout"))
        .filter(|limit| !limit.is_zero())
        .unwrap_or(std::time::Duration::from_secs(10))
}

/// The values of the `name: value` lines of this name.
fn fields<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines()
        .filter_map(|line| line.split_once(':'))
        .filter(move |(key, _)| key.trim() == name)
        .map(|(_, value)| value.trim())
}
