//! One method for each kind of plugin that runs on the controller.

use std::path::Path;

use understudy_compat::{Dict, Text, Value, dict};
use understudy_project::plugins::{INSTALL_HINT, Kind, Resolved};

use crate::bridge::{Bridge, paths};
use crate::error::BridgeError;
use crate::pure::PureResults;
use crate::task::{ActionCall, TaskAccess};

impl Bridge {
    /// The files that may define a filter or a test, if there are any.
    pub fn sources_of(&self, kind: Kind, name: &str) -> Option<Value> {
        let search = || {
            let sources = self.catalog.function_sources(kind, name).into_iter();
            sources.map(|(file, function)| vec![Value::from(file.as_path()), function.into()]).collect()
        };
        let key = (kind, name.to_owned(), self.catalog.generation());
        let sources = Some(self.function_sources.lock().entry(key).or_insert_with(search).clone());
        sources.filter(Value::is_truthy)
    }

    /// Calls a filter or a test. `args` starts with its input. `None` if there is none of that name.
    pub fn function(
        &self,
        kind: Kind,
        name: &str,
        args: &[Value],
        kwargs: &Dict,
        task: &dyn TaskAccess,
    ) -> Option<Result<Value, BridgeError>> {
        let sources = self.sources_of(kind, name)?;
        let key = PureResults::key(&sources, args, kwargs);
        if let Some(known) = key.as_ref().and_then(|key| self.pure_results.get(key)) {
            return Some(Ok(known));
        }
        let arguments = dict! {
            "kind" => kind.name(),
            "sources" => sources,
            "args" => args.to_vec(),
            "kwargs" => kwargs.clone(),
            "playbook_dir" => task.raw_variable("playbook_dir").into_iter().collect::<Value>(),
        };
        let outcome = self.call(&format!("the {} '{name}'", kind.name()), "function", arguments, Some(task));
        let outcome = outcome.map(|found| found.as_list()?.first().cloned()).transpose();
        if let (Some(key), Some(Ok(result))) = (key, &outcome) {
            self.pure_results.keep(key, result);
        }
        outcome
    }

    pub fn lookup(
        &self,
        name: &str,
        collections: &[String],
        terms: &[Value],
        options: &Dict,
        task: &dyn TaskAccess,
    ) -> Option<Result<Vec<Value>, BridgeError>> {
        let plugin = self.catalog.find(Kind::Lookup, name, collections)?;
        let arguments = dict! { "name" => plugin.full_name, "terms" => terms.to_vec(), "options" => options.clone() };
        let found = self.call(&format!("the lookup '{name}'"), "lookup", arguments, Some(task));
        Some(found.map(|found| found.one_or_many().to_vec()))
    }

    /// Runs the action plugin that `Catalog::action_file` finds, which may be the library's own for a builtin.
    pub fn action(&self, resolved: &Resolved, call: &ActionCall, task: &dyn TaskAccess) -> Result<Dict, BridgeError> {
        let plugin = format!("the action plugin '{}'", resolved.full_name);
        let missing =
            || BridgeError::Failed(format!("Ansible's Python library is needed for {plugin}. {INSTALL_HINT}"));
        let file = self.catalog.action_file(resolved).ok_or_else(missing)?;
        let magic = |name| call.target.magic_variable(name);
        let (become_method, become_user) = call.target.becomes().unzip();
        let shared = dict! {
            "check_mode" => call.check_mode,
            "diff" => call.diff,
            "no_log" => call.no_log,
            "connection" => call.target.connection_name(),
            "remote_user" => magic("ansible_user"),
            "port" => magic("ansible_port"),
            "become" => become_user.is_some(),
            "become_method" => become_method,
            "become_user" => become_user,
        };
        let arguments = dict! {
            "file" => file.as_path(),
            "shared" => shared,
            "task" => dict! {
                "name" => call.task_name,
                "action" => call.action,
                "resolved_action" => &resolved.full_name,
                "args" => call.args.clone(),
                "async_val" => call.async_seconds,
                "environment" => vec![call.environment.iter().cloned().collect::<Dict>()],
                "delegate_to" => call.delegate_to,
                "collections" => call.collections.to_vec(),
                "search_path" => paths(call.search_path),
                "role_path" => call.role_path,
            },
            "context" => dict! {
                "remote_addr" => call.target.address(),
                "private_key_file" => magic("ansible_private_key_file"),
                "timeout" => magic("ansible_timeout"),
                "verbosity" => u32::from(call.verbosity),
                "connection_plugin" => call.target.connection_plugin(),
                "remote_tmp" => &call.target.remote_tmp,
            },
        };
        let result = self.call(&plugin, "action", arguments, Some(task))?;
        let not_a_dict = || BridgeError::Failed(format!("{plugin} returned a {}, not a dict", result.type_name()));
        result.as_dict().cloned().ok_or_else(not_a_dict)
    }

    /// What a vars plugin gives some hosts or groups. `None` if it has to be enabled, and is not.
    pub fn variables(
        &self,
        name: &str,
        is_enabled: bool,
        folder: &Path,
        are_hosts: bool,
        names: &[&Text],
    ) -> Result<Option<Dict>, BridgeError> {
        let arguments = dict! {
            "name" => name,
            "is_enabled" => is_enabled,
            "folder" => folder,
            "are_hosts" => are_hosts,
            "names" => names.to_vec(),
        };
        Ok(self.call(&format!("the vars plugin '{name}'"), "variables", arguments, None)?.as_dict().cloned())
    }

    /// What a cache plugin holds for a host.
    pub fn cached_facts(&self, name: &str, host: &str) -> Result<Option<Dict>, BridgeError> {
        let arguments = dict! { "name" => name, "host" => host };
        Ok(self.call(&format!("the cache plugin '{name}'"), "cached_facts", arguments, None)?.as_dict().cloned())
    }

    /// Has a cache plugin keep a host's facts, or forget them.
    pub fn cache_facts(&self, name: &str, host: &str, facts: Option<&Dict>) -> Result<(), BridgeError> {
        let arguments = dict! { "name" => name, "host" => host, "facts" => facts.cloned() };
        self.call(&format!("the cache plugin '{name}'"), "cache_facts", arguments, None).map(drop)
    }

    /// What an inventory plugin makes of a source, in the format of an inventory script's `--list`.
    /// `None` if the plugin does not take that source.
    pub fn inventory(&self, name: &str, source: &Path, known: Dict) -> Result<Option<Dict>, BridgeError> {
        let Some(plugin) = self.catalog.find(Kind::Inventory, name, &[]) else {
            let hint = self.catalog.install_hint(Kind::Inventory, name).unwrap_or_default();
            return Err(BridgeError::Failed(format!("unknown inventory plugin '{name}'. {hint}")));
        };
        let arguments = dict! { "name" => plugin.full_name, "alias" => name, "source" => source, "known" => known };
        Ok(self.call(&format!("the inventory plugin '{name}'"), "inventory", arguments, None)?.as_dict().cloned())
    }
}
