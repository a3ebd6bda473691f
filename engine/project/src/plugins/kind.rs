//! The kinds of Python content, and where each is kept.

use understudy_base::setting;
use understudy_base::setting::Setting;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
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

impl Kind {
    pub const ALL: [Kind; 12] = [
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
    pub fn name(self) -> &'static str {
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
            Kind::Module => setting::DEFAULT_MODULE_PATH,
            Kind::ModuleUtils => setting::DEFAULT_MODULE_UTILS_PATH,
            Kind::Action => setting::DEFAULT_ACTION_PLUGIN_PATH,
            Kind::Filter => setting::DEFAULT_FILTER_PLUGIN_PATH,
            Kind::Test => setting::DEFAULT_TEST_PLUGIN_PATH,
            Kind::Lookup => setting::DEFAULT_LOOKUP_PLUGIN_PATH,
            Kind::Callback => setting::DEFAULT_CALLBACK_PLUGIN_PATH,
            Kind::Vars => setting::DEFAULT_VARS_PLUGIN_PATH,
            Kind::Inventory => setting::DEFAULT_INVENTORY_PLUGIN_PATH,
            Kind::Connection => setting::DEFAULT_CONNECTION_PLUGIN_PATH,
            Kind::Cache => setting::DEFAULT_CACHE_PLUGIN_PATH,
            Kind::DocFragment => setting::DOC_FRAGMENT_PLUGIN_PATH,
        }
    }
}
