//! The native modules, one file or folder each.

mod apt;
mod apt_repository;
pub(crate) mod assemble;
mod async_status;
mod authorized_key;
mod blockinfile;
mod command;
mod copy;
mod cron;
mod deb822_repository;
mod dnf;
mod file;
mod find;
mod get_url;
mod getent;
mod git;
mod group;
mod hostname;
mod ini_file;
pub mod internal;
mod lease;
mod lineinfile;
mod modprobe;
mod mount;
mod openssh_keypair;
mod package_facts;
mod pam_limits;
mod pamd;
mod ping;
mod raw;
mod replace;
mod service;
mod service_facts;
mod setup;
mod slurp;
mod stat;
mod sysctl;
mod systemd;
mod tempfile;
mod unarchive;
mod uri;
mod user;
mod wait_for;
mod yum_repository;

use std::sync::LazyLock;

use crate::task::Module;

const MODULES: &[Module] = &[
    apt::MODULE,
    apt_repository::MODULE,
    assemble::MODULE,
    async_status::MODULE,
    authorized_key::MODULE,
    blockinfile::MODULE,
    command::COMMAND,
    command::SHELL,
    copy::MODULE,
    cron::MODULE,
    deb822_repository::MODULE,
    dnf::DNF,
    dnf::YUM,
    file::MODULE,
    find::MODULE,
    get_url::MODULE,
    getent::MODULE,
    git::MODULE,
    group::MODULE,
    hostname::MODULE,
    ini_file::MODULE,
    lineinfile::MODULE,
    modprobe::MODULE,
    mount::MODULE,
    openssh_keypair::MODULE,
    package_facts::MODULE,
    pam_limits::MODULE,
    pamd::MODULE,
    ping::MODULE,
    raw::RAW,
    raw::SCRIPT,
    replace::MODULE,
    service::MODULE,
    service_facts::MODULE,
    setup::MODULE,
    slurp::MODULE,
    stat::MODULE,
    sysctl::MODULE,
    systemd::SYSTEMD,
    systemd::SYSTEMD_SERVICE,
    tempfile::MODULE,
    unarchive::MODULE,
    uri::MODULE,
    user::MODULE,
    wait_for::MODULE,
    yum_repository::MODULE,
];

/// The modules that read `/proc` or drive Linux's own tools. On a Mac, the local connection declines them.
pub(crate) const LINUX_ONLY: &[&str] = &[
    "apt",
    "apt_repository",
    "cron",
    "dnf",
    "getent",
    "group",
    "hostname",
    "modprobe",
    "mount",
    "package_facts",
    "service",
    "service_facts",
    "setup",
    "sysctl",
    "systemd",
    "systemd_service",
    "user",
    "yum",
];

/// The short names of the native modules.
pub fn names() -> &'static [&'static str] {
    static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| MODULES.iter().map(|module| module.name).collect());
    &NAMES
}

pub(crate) fn find(name: &str) -> Option<&'static Module> {
    MODULES.iter().chain(internal::MODULES).find(|module| module.name == name)
}

/// Whether Ansible has no module of this name on the host, and so no `invocation` in its result.
pub(crate) fn is_action(name: &str) -> bool {
    matches!(name, "raw" | "script") || internal::MODULES.iter().any(|module| module.name == name)
}
