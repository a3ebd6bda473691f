//! The actions of `ansible.builtin` and their properties, which are known with no library installed.

use Property::*;

/// Something about a builtin action that the engine has to treat specially.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Property {
    /// It reaches no host.
    OnController,
    /// The loader or the scheduler deals with it, and no action runs.
    Loader,
    /// It waits, or asks the user.
    Interactive,
    /// Its text is a command line, in which `a=b` is not an argument.
    CommandLine,
    /// It takes some other text that is not `key=value`.
    FreeForm,
    /// Its controller side accepts `async`.
    Async,
    /// It runs for the first host of a batch only.
    OncePerBatch,
    AddsHosts,
    GroupsHosts,
    GathersFacts,
    SetsVariables,
    IncludesVariables,
    /// Its result is there to be shown.
    ShowsValue,
    /// It evaluates the conditions in `that` itself, so they are not templated first.
    TestsConditions,
    /// It changes nothing on its host.
    ReadOnly,
    /// It acts each time, and does not bring the host to a state.
    Imperative,
    /// It reaches its host, but in Ansible no module makes its result.
    WithoutModule,
}

/// Sorted by name.
const ACTIONS: &[(&str, &[Property])] = &[
    ("add_host", &[OnController, FreeForm, OncePerBatch, AddsHosts]),
    ("apt", &[]),
    ("apt_key", &[]),
    ("apt_repository", &[]),
    ("assemble", &[]),
    ("assert", &[OnController, TestsConditions]),
    ("async_status", &[ReadOnly]),
    ("blockinfile", &[]),
    ("command", &[CommandLine, Async, Imperative]),
    ("copy", &[]),
    ("cron", &[]),
    ("deb822_repository", &[]),
    ("debconf", &[]),
    ("debug", &[OnController, ShowsValue]),
    ("dnf", &[Async]),
    ("dnf5", &[]),
    ("dpkg_selections", &[]),
    ("expect", &[Imperative]),
    ("fail", &[OnController]),
    ("fetch", &[WithoutModule]),
    ("file", &[]),
    ("find", &[ReadOnly]),
    ("gather_facts", &[GathersFacts, ReadOnly]),
    ("get_url", &[]),
    ("getent", &[ReadOnly]),
    ("git", &[]),
    ("group", &[]),
    ("group_by", &[OnController, FreeForm, GroupsHosts]),
    ("hostname", &[]),
    ("import_playbook", &[Loader]),
    ("import_role", &[Loader, FreeForm]),
    ("import_tasks", &[Loader, FreeForm]),
    ("include", &[Loader, FreeForm]),
    ("include_role", &[Loader, FreeForm]),
    ("include_tasks", &[Loader, FreeForm]),
    ("include_vars", &[OnController, FreeForm, IncludesVariables]),
    ("iptables", &[]),
    ("known_hosts", &[]),
    ("lineinfile", &[]),
    ("meta", &[Loader, FreeForm]),
    ("mount_facts", &[ReadOnly]),
    ("package", &[Async]),
    ("package_facts", &[ReadOnly]),
    ("pause", &[OnController, Interactive, OncePerBatch, ReadOnly]),
    ("ping", &[ReadOnly]),
    ("pip", &[]),
    ("raw", &[CommandLine, Imperative, WithoutModule]),
    ("reboot", &[Imperative]),
    ("replace", &[]),
    ("rpm_key", &[]),
    ("script", &[CommandLine, Imperative, WithoutModule]),
    ("service", &[Async]),
    ("service_facts", &[ReadOnly]),
    ("set_fact", &[OnController, FreeForm, SetsVariables]),
    ("set_stats", &[OnController]),
    ("setup", &[GathersFacts, ReadOnly]),
    ("shell", &[CommandLine, Async, Imperative]),
    ("slurp", &[ReadOnly]),
    ("stat", &[ReadOnly]),
    ("subversion", &[]),
    ("systemd", &[]),
    ("systemd_service", &[]),
    ("sysvinit", &[]),
    ("tempfile", &[Imperative]),
    ("template", &[]),
    ("unarchive", &[]),
    ("uri", &[Async, Imperative]),
    ("user", &[]),
    ("validate_argument_spec", &[OnController]),
    ("wait_for", &[ReadOnly]),
    ("wait_for_connection", &[ReadOnly]),
    ("yum", &[Async]),
    ("yum_repository", &[]),
];

pub fn actions() -> impl Iterator<Item = &'static str> {
    ACTIONS.iter().map(|(name, _)| *name)
}

pub(super) fn is_action(name: &str) -> bool {
    find(name).is_some()
}

/// The properties of the builtin with this short name. Any other action has none.
pub fn properties(name: &str) -> &'static [Property] {
    find(name).unwrap_or_default()
}

fn find(name: &str) -> Option<&'static [Property]> {
    ACTIONS.binary_search_by_key(&name, |(name, _)| name).ok().map(|index| ACTIONS[index].1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_table_is_sorted() {
        assert!(super::actions().is_sorted());
    }
}
