//! Python vars plugins.

use std::path::Path;
use std::sync::Arc;

use understudy_compat::Text;

use super::Layers;
use crate::error::{Error, Result};
use crate::plugins::Kind;
use crate::settings::setting;
use crate::world::World;

/// What the vars plugins give the hosts or the groups called `names`, for the inventory or the playbook in `base`.
pub(super) fn layers(
    world: &World,
    plugins: &[(String, bool)],
    base: &Path,
    are_hosts: bool,
    names: &[&Text],
) -> Result<Layers> {
    let mut layers = Layers::new();
    for (plugin, is_enabled) in plugins.iter().filter(|_| !names.is_empty()) {
        let variables = world.bridge.variables(plugin, *is_enabled, base, are_hosts, names).map_err(Error::other)?;
        layers.extend(variables.map(|variables| Arc::new(variables.into())));
    }
    Ok(layers)
}

/// Those in the user's folders and those enabled by name, each with whether it is enabled.
pub(super) fn available(world: &World) -> Vec<(String, bool)> {
    let mut enabled = world.config.list(&setting!("vars_plugins_enabled", "ANSIBLE_VARS_ENABLED", ""));
    enabled.retain(|name| !name.ends_with("host_group_vars"));
    let enabled = enabled.iter().filter_map(|name| Some(world.catalog.find(Kind::Vars, name, &[])?.full_name));
    let mut plugins: indexmap::IndexMap<_, _> =
        world.catalog.user_plugins(Kind::Vars).into_keys().map(|name| (name, false)).collect();
    plugins.sort_keys();
    plugins.extend(enabled.map(|name| (name, true)));
    plugins.into_iter().collect()
}
