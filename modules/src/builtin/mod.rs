//! The native modules, one file or folder each.

mod async_status;
mod blockinfile;
mod command;
mod copy;
mod edit;
mod file;
mod getent;
pub mod internal;
mod lineinfile;
mod ping;
mod raw;
mod replace;
mod setup;
mod slurp;
mod stat;
mod tempfile;

use std::sync::LazyLock;

use crate::spec::Module;

const MODULES: &[Module] = &[
    async_status::MODULE,
    blockinfile::MODULE,
    command::COMMAND,
    command::SHELL,
    copy::MODULE,
    file::MODULE,
    getent::MODULE,
    lineinfile::MODULE,
    ping::MODULE,
    raw::RAW,
    raw::SCRIPT,
    replace::MODULE,
    setup::MODULE,
    slurp::MODULE,
    stat::MODULE,
    tempfile::MODULE,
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
