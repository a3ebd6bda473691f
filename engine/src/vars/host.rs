//! Everything that is known of one host.

use std::path::Path;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use understudy_compat::{Dict, Text, Value, dict};

use super::{Facts, Layer, Layers};
use crate::effects::Reading;
use crate::error::Result;
use crate::world::World;

/// The source under which a journal keeps what the fact cache held.
pub(crate) const CACHED_FACTS: &str = "cached_facts";

pub(crate) struct HostRecord {
    pub name: Text,
    /// From the inventory, `group_vars` and `host_vars`, with the inventory's revision at that time.
    declared: Mutex<Option<(u64, Arc<Layers>)>>,
    learned: RwLock<Learned>,
}

/// What the run has added so far. Cloning shares the contents.
#[derive(Clone, Default)]
pub(super) struct Learned {
    pub facts: Arc<Facts>,
    /// By `include_vars`.
    pub included: Arc<Dict>,
    /// By `set_fact` and `register`.
    pub set: Arc<Dict>,
}

impl HostRecord {
    pub fn new(name: Text, world: &World) -> HostRecord {
        let mut facts = Facts::default();
        if let Some(cache) = &world.fact_cache {
            // A resumed run must start from the cache as it was, not as the first attempt left it.
            let reading = Reading { world, host: &name, task: None, source: CACHED_FACTS, terms: &[], lookup: None };
            let mut load =
                || Ok(cache.load(&name).inspect_err(|problem| world.events.warn(problem)).ok().flatten().into());
            let cached = world.effects.read(&reading, &mut load).unwrap_or_default();
            cached.as_dict().into_iter().for_each(|cached| facts.update(cached, world.settings.inject_facts));
        }
        let learned = Learned { facts: Arc::new(facts), ..Learned::default() };
        HostRecord { name, declared: Mutex::new(None), learned: RwLock::new(learned) }
    }

    pub(super) fn learned(&self) -> Learned {
        self.learned.read().clone()
    }

    pub fn facts(&self) -> Arc<Facts> {
        self.learned.read().facts.clone()
    }

    pub fn add_facts(&self, world: &World, new: &Dict) {
        let facts = {
            let mut learned = self.learned.write();
            Arc::make_mut(&mut learned.facts).update(new, world.settings.inject_facts);
            learned.facts.clone()
        };
        world.host_variables_changed();
        if let Some(Err(error)) =
            world.fact_cache.as_ref().filter(|_| world.is_for_real).map(|cache| cache.store(&self.name, facts.all()))
        {
            world.events.warn(format!("Could not write the facts of {} to the cache: {error}", self.name));
        }
    }

    pub fn clear_facts(&self, world: &World) {
        self.learned.write().facts = Arc::default();
        world.host_variables_changed();
        if let Some(Err(error)) =
            world.fact_cache.as_ref().filter(|_| world.is_for_real).map(|cache| cache.forget(&self.name))
        {
            world.events.warn(format!("Could not remove the facts of {} from the cache: {error}", self.name));
        }
    }

    pub fn include_variables(&self, world: &World, new: &Dict) {
        let mut learned = self.learned.write();
        let included = Arc::make_mut(&mut learned.included);
        if world.settings.merge_hashes {
            *included = understudy_filters::combine(included, new, true);
        } else {
            included.update(new);
        }
        world.host_variables_changed();
    }

    pub fn set_variables(&self, world: &World, new: &Dict) {
        Arc::make_mut(&mut self.learned.write().set).update(new);
        world.host_variables_changed();
    }

    /// The layers that the inventory and the variable folders give this host now.
    pub fn declared(&self, world: &World) -> Result<Arc<Layers>> {
        let revision = world.inventory_revision();
        if let Some((_, layers)) = self.declared.lock().as_ref().filter(|(known, _)| *known == revision) {
            return Ok(layers.clone());
        }
        let layers = Arc::new(self.gather_declared(world, &[world.playbook_folder()])?);
        *self.declared.lock() = Some((revision, layers.clone()));
        Ok(layers)
    }

    pub(super) fn gather_declared(&self, world: &World, beside_playbook: &[Arc<Path>]) -> Result<Layers> {
        let inventory = world.inventory();
        let all: Vec<_> = inventory.groups.get_key_value("all").into_iter().collect();
        let groups = inventory.groups_of(&self.name);
        let mut layers = Layers::new();
        let plugins = super::plugins::available(world);
        let add_files = |layers: &mut Layers, bases: &[Arc<Path>], kind: &str, names: &[&Text]| {
            for base in bases {
                for name in names {
                    layers.extend(world.variable_folders.layers(&world.files, base, kind, name)?);
                }
                layers.extend(super::plugins::layers(world, &plugins, base, kind == "host_vars", names)?);
            }
            Ok::<_, crate::Error>(())
        };
        for kind in &world.settings.precedence {
            let (owner, source) = kind.split_once('_').unwrap_or_default();
            let groups = if owner == "all" { &all } else { &groups };
            let names: Vec<_> = groups.iter().map(|(name, _)| *name).collect();
            match source {
                "inventory" => layers.extend(groups.iter().map(|(_, group)| group.variables.clone())),
                "plugins_inventory" => add_files(&mut layers, &world.inventory_folders, "group_vars", &names)?,
                "plugins_play" => add_files(&mut layers, beside_playbook, "group_vars", &names)?,
                _ => world.events.warn(format!("Ignoring unknown variable precedence entry: {kind}")),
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
            defaults.insert("ansible_python_interpreter", world.controller_python());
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
        add_files(&mut layers, &world.inventory_folders, "host_vars", &[&self.name])?;
        add_files(&mut layers, beside_playbook, "host_vars", &[&self.name])?;
        layers.retain(|layer| !layer.values().is_empty());
        Ok(layers)
    }
}

fn short_name(name: &Text) -> Text {
    let short = Text::from(name.split('.').next().unwrap_or(name));
    if name.is_unsafe() { short.to_unsafe() } else { short }
}
