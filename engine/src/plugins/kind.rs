//! The kinds of Python content, and where each is kept.

use crate::config::Setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Module,
    ModuleUtils,
    Action,
    Filter,
    Test,
    Lookup,
    Callback,
    Vars,
    Inventory,
    Connection,
    /// Only for inventory plugins to keep their results in.
    Cache,
    DocFragment,
}

macro_rules! search_path {
    ($key:literal, $env:literal, $folder:literal) => {
        Setting {
            ini: &[("defaults", $key)],
            env: &[$env],
            default: concat!("~/.ansible/plugins/", $folder, ":/usr/share/ansible/plugins/", $folder),
        }
    };
}

impl Kind {
    pub(crate) const ALL: [Kind; 12] = [
        Kind::Module,
        Kind::ModuleUtils,
        Kind::Action,
        Kind::Filter,
        Kind::Test,
        Kind::Lookup,
        Kind::Callback,
        Kind::Vars,
        Kind::Inventory,
        Kind::Connection,
        Kind::Cache,
        Kind::DocFragment,
    ];

    /// Its folder under a collection's `plugins/`, and its key in `meta/runtime.yml`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Kind::Module => "modules",
            Kind::ModuleUtils => "module_utils",
            Kind::Action => "action",
            Kind::Filter => "filter",
            Kind::Test => "test",
            Kind::Lookup => "lookup",
            Kind::Callback => "callback",
            Kind::Vars => "vars",
            Kind::Inventory => "inventory",
            Kind::Connection => "connection",
            Kind::Cache => "cache",
            Kind::DocFragment => "doc_fragments",
        }
    }

    /// Its folder beside a playbook or in a role.
    pub(super) fn content_folder(self) -> &'static str {
        match self {
            Kind::Module => "library",
            Kind::ModuleUtils => "module_utils",
            Kind::Action => "action_plugins",
            Kind::Filter => "filter_plugins",
            Kind::Test => "test_plugins",
            Kind::Lookup => "lookup_plugins",
            Kind::Callback => "callback_plugins",
            Kind::Vars => "vars_plugins",
            Kind::Inventory => "inventory_plugins",
            Kind::Connection => "connection_plugins",
            Kind::Cache => "cache_plugins",
            Kind::DocFragment => "doc_fragments",
        }
    }

    pub(super) fn setting(self) -> Setting {
        match self {
            Kind::Module => search_path!("library", "ANSIBLE_LIBRARY", "modules"),
            Kind::ModuleUtils => search_path!("module_utils", "ANSIBLE_MODULE_UTILS", "module_utils"),
            Kind::Action => search_path!("action_plugins", "ANSIBLE_ACTION_PLUGINS", "action"),
            Kind::Filter => search_path!("filter_plugins", "ANSIBLE_FILTER_PLUGINS", "filter"),
            Kind::Test => search_path!("test_plugins", "ANSIBLE_TEST_PLUGINS", "test"),
            Kind::Lookup => search_path!("lookup_plugins", "ANSIBLE_LOOKUP_PLUGINS", "lookup"),
            Kind::Callback => search_path!("callback_plugins", "ANSIBLE_CALLBACK_PLUGINS", "callback"),
            Kind::Vars => search_path!("vars_plugins", "ANSIBLE_VARS_PLUGINS", "vars"),
            Kind::Inventory => search_path!("inventory_plugins", "ANSIBLE_INVENTORY_PLUGINS", "inventory"),
            Kind::Connection => search_path!("connection_plugins", "ANSIBLE_CONNECTION_PLUGINS", "connection"),
            Kind::Cache => search_path!("cache_plugins", "ANSIBLE_CACHE_PLUGINS", "cache"),
            Kind::DocFragment => search_path!("doc_fragment_plugins", "ANSIBLE_DOC_FRAGMENT_PLUGINS", "doc_fragments"),
        }
    }
}
