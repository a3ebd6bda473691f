//! The native modules, one file or folder each.

mod apt;
pub(crate) mod assemble;
mod async_status;
mod blockinfile;
mod command;
mod copy;
mod dnf;
mod file;
mod find;
mod get_url;
mod getent;
mod group;
pub mod internal;
mod lease;
mod lineinfile;
mod package_facts;
mod ping;
mod raw;
mod replace;
mod service;
mod service_facts;
mod setup;
mod slurp;
mod stat;
mod systemd;
mod tempfile;
mod unarchive;
mod uri;
mod user;
mod wait_for;

use std::sync::LazyLock;

use crate::task::Module;

const MODULES: &[Module] = &[
    apt::MODULE,
    assemble::MODULE,
    async_status::MODULE,
    blockinfile::MODULE,
    command::COMMAND,
    command::SHELL,
    copy::MODULE,
    dnf::DNF,
    dnf::YUM,
    file::MODULE,
    find::MODULE,
    get_url::MODULE,
    getent::MODULE,
    group::MODULE,
    lineinfile::MODULE,
    package_facts::MODULE,
    ping::MODULE,
    raw::RAW,
    raw::SCRIPT,
    replace::MODULE,
    service::MODULE,
    service_facts::MODULE,
    setup::MODULE,
    slurp::MODULE,
    stat::MODULE,
    systemd::SYSTEMD,
    systemd::SYSTEMD_SERVICE,
    tempfile::MODULE,
    unarchive::MODULE,
    uri::MODULE,
    user::MODULE,
    wait_for::MODULE,
];

/// The modules that read `/proc` or drive Linux's own tools. On a Mac, the local connection declines them.
pub(crate) const LINUX_ONLY: &[&str] = &[
    "apt",
    "dnf",
    "getent",
    "group",
    "package_facts",
    "service",
    "service_facts",
    "setup",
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
