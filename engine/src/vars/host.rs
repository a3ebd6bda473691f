//! Everything that is known of one host.

use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use understudy_base::error::Result;
use understudy_compat::{Dict, Text, Value, dict};
use understudy_project::files::{Layer, Layers};

use super::{ExternalRead, Facts, VarStore};

/// The source under which a journal keeps what the fact cache held.
pub(crate) const CACHED_FACTS: &str = "cached_facts";

pub(crate) struct HostRecord {
    pub name: Text,
    /// From the inventory, `group_vars` and `host_vars`, with the inventory's revision at that time.
    declared: Mutex<Option<(u64, Arc<Layers>)>>,
    runtime_vars: RwLock<RuntimeVars>,
}

/// What the run has added so far. Cloning shares the contents.
#[derive(Clone, Default)]
pub(super) struct RuntimeVars {
    pub facts: Arc<Facts>,
    /// By `include_vars`.
    pub included: Arc<Dict>,
    /// By `set_fact` and `register`.
    pub set: Arc<Dict>,
}

impl HostRecord {
    pub fn new(name: Text, store: &VarStore) -> HostRecord {
        let mut facts = Facts::default();
        if let Some(cache) = &store.fact_cache {
            // A resumed run must start from the cache as it was, not as the first attempt left it.
            let reading = ExternalRead {
                host: &name,
                task: None,
                source: CACHED_FACTS,
                terms: &[],
                variables: None,
                is_lookup: false,
            };
            let mut load =
                || Ok(cache.load(&name).inspect_err(|problem| store.project.warn(problem)).ok().flatten().into());
            let cached = store.calls.read(&reading, &mut load).unwrap_or_default();
            cached.as_dict().into_iter().for_each(|cached| facts.update(cached, store.project.settings.inject_facts));
        }
        let runtime_vars = RuntimeVars { facts: Arc::new(facts), ..RuntimeVars::default() };
        HostRecord { name, declared: Mutex::new(None), runtime_vars: RwLock::new(runtime_vars) }
    }

    pub(super) fn runtime_vars(&self) -> RuntimeVars {
        self.runtime_vars.read().clone()
    }

    pub fn facts(&self) -> Arc<Facts> {
        self.runtime_vars.read().facts.clone()
    }

    pub fn add_facts(&self, store: &VarStore, new: &Dict) {
        let facts = {
            let mut runtime_vars = self.runtime_vars.write();
            Arc::make_mut(&mut runtime_vars.facts).update(new, store.project.settings.inject_facts);
            runtime_vars.facts.clone()
        };
        store.host_variables_changed();
        if let Some(Err(error)) = store
            .fact_cache
            .as_ref()
            .filter(|_| store.project.is_live)
            .map(|cache| cache.store(&self.name, facts.all()))
        {
            store.project.warn(format!("Could not write the facts of {} to the cache: {error}", self.name));
        }
    }

    pub fn clear_facts(&self, store: &VarStore) {
        self.runtime_vars.write().facts = Arc::default();
        store.host_variables_changed();
        if let Some(Err(error)) =
            store.fact_cache.as_ref().filter(|_| store.project.is_live).map(|cache| cache.forget(&self.name))
        {
            store.project.warn(format!("Could not remove the facts of {} from the cache: {error}", self.name));
        }
    }

    pub fn include_variables(&self, store: &VarStore, new: &Dict) {
        let mut runtime_vars = self.runtime_vars.write();
        let included = Arc::make_mut(&mut runtime_vars.included);
        if store.project.settings.merge_hashes {
            *included = understudy_filters::combine(included, new, true);
        } else {
            included.update(new);
        }
        store.host_variables_changed();
    }

    pub fn set_variables(&self, store: &VarStore, new: &Dict) {
        Arc::make_mut(&mut self.runtime_vars.write().set).update(new);
        store.host_variables_changed();
    }

    /// The layers that the inventory and the variable folders give this host now.
    pub fn declared(&self, store: &VarStore) -> Result<Arc<Layers>> {
        let revision = store.inventory_revision();
        if let Some((_, layers)) = self.declared.lock().as_ref().filter(|(known, _)| *known == revision) {
            return Ok(layers.clone());
        }
        let layers = Arc::new(self.gather_declared(store, &[store.playbook_folder()])?);
        *self.declared.lock() = Some((revision, layers.clone()));
        Ok(layers)
    }

    pub(super) fn gather_declared(&self, store: &VarStore, beside_playbook: &[Arc<Path>]) -> Result<Layers> {
        let inventory = store.inventory();
        let all: Vec<_> = inventory.groups.get_key_value("all").into_iter().collect();
        let groups = inventory.groups_of(&self.name);
        let mut layers = Layers::new();
        let plugins = super::plugins::available(store);
        let add_files = |layers: &mut Layers, bases: &[Arc<Path>], kind: &str, names: &[&Text]| {
            for base in bases {
                for name in names {
                    layers.extend(store.project.variable_folders.layers(&store.project.files, base, kind, name)?);
                }
                layers.extend(super::plugins::layers(store, &plugins, base, kind == "host_vars", names)?);
            }
            Ok::<_, understudy_base::error::Error>(())
        };
        for kind in &store.project.settings.precedence {
            let (owner, source) = kind.split_once('_').unwrap_or_default();
            let groups = if owner == "all" { &all } else { &groups };
            let names: Vec<_> = groups.iter().map(|(name, _)| *name).collect();
            match source {
                "inventory" => layers.extend(groups.iter().map(|(_, group)| group.variables.clone())),
                "plugins_inventory" => add_files(&mut layers, &store.project.inventory_folders, "group_vars", &names)?,
                "plugins_play" => add_files(&mut layers, beside_playbook, "group_vars", &names)?,
                _ => store.project.warn(format!("Ignoring unknown variable precedence entry: {kind}")),
            }
        }
        let host = inventory.hosts.get(&self.name);
        let source = host.and_then(|host| host.source.as_deref());
        let mut defaults = match host {
            Some(_) => dict! { "inventory_file" => source, "inventory_dir" => source.and_then(Path::parent) },
            None => Dict::new(),
        };
        if inventory.is_implicit_local(&self.name) {
            defaults.insert("ansible_connection", "local");
            defaults.insert("ansible_python_interpreter", store.project.controller_python());
        }
        layers.push(Arc::new(defaults.into()));
        layers.extend(host.map(|host| host.variables.clone()));
        let mut group_names: Vec<_> = groups.iter().map(|(name, _)| *name).collect();
        group_names.sort();
        layers.push(Arc::new(Layer::from(dict! {
            "inventory_hostname" => &self.name,
            "inventory_hostname_short" => short_name(&self.name),
            "group_names" => group_names.into_iter().collect::<Value>(),
        })));
        add_files(&mut layers, &store.project.inventory_folders, "host_vars", &[&self.name])?;
        add_files(&mut layers, beside_playbook, "host_vars", &[&self.name])?;
        layers.retain(|layer| !layer.values().is_empty());
        Ok(layers)
    }
}

fn short_name(name: &Text) -> Text {
    let short = Text::from(name.split('.').next().unwrap_or(name));
    if name.is_unsafe() { short.to_unsafe() } else { short }
}
