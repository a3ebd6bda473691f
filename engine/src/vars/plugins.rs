//! Python vars plugins.

use std::path::Path;
use std::sync::Arc;

use understudy_base::error::{Error, Result};
use understudy_base::setting;
use understudy_compat::Text;
use understudy_project::files::Layers;
use understudy_project::plugins::Kind;

use super::VarStore;

/// What the vars plugins give the hosts or the groups called `names`, for the inventory or the playbook in `base`.
pub(super) fn layers(
    store: &VarStore,
    plugins: &[(String, bool)],
    base: &Path,
    are_hosts: bool,
    names: &[&Text],
) -> Result<Layers> {
    let mut layers = Layers::new();
    for (plugin, is_enabled) in plugins.iter().filter(|_| !names.is_empty()) {
        let variables = store.bridge.variables(plugin, *is_enabled, base, are_hosts, names).map_err(Error::other)?;
        layers.extend(variables.map(|variables| Arc::new(variables.into())));
    }
    Ok(layers)
}

/// Those in the user's folders and those enabled by name, each with whether it is enabled.
pub(super) fn available(store: &VarStore) -> Vec<(String, bool)> {
    let mut enabled = store.project.config.list(&setting::VARIABLE_PLUGINS_ENABLED);
    enabled.retain(|name| !name.ends_with("host_group_vars"));
    let enabled = enabled.iter().filter_map(|name| Some(store.project.catalog.find(Kind::Vars, name, &[])?.full_name));
    let mut plugins: indexmap::IndexMap<_, _> =
        store.project.catalog.user_plugins(Kind::Vars).into_keys().map(|name| (name, false)).collect();
    plugins.sort_keys();
    plugins.extend(enabled.map(|name| (name, true)));
    plugins.into_iter().collect()
}
