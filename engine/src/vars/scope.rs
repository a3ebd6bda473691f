//! What a name means for one task on one host.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::settings::VariablesRoot;
use understudy_compat::rules::{Rule, Rules};
use understudy_compat::{Dict, Value};
use understudy_filters::{Templar, Templates};
use understudy_project::files::{Layers, search};
use understudy_project::playbook::{Context, PlayScope, RoleUse, Task};
use understudy_project::project::Project;

use super::facts::is_connection_variable;
use super::host::RuntimeVars;
use super::{Facts, HostRecord, HostVars, VarStore};
use crate::event::Delegate;

#[derive(Clone)]
pub(crate) struct Variables<'a> {
    pub store: &'a VarStore,
    pub project: &'a Project,
    pub play: Option<&'a PlayScope>,
    pub context: Option<&'a Context>,
    /// The task that is running, when there is one.
    pub task: Option<&'a Task>,
    /// The host that `delegate_to` came to, once the action is about to run.
    pub delegate: Option<Delegate>,
    /// Whether the task has got past its loop and its conditions, after which Ansible templates its keywords.
    pub has_begun_action: bool,
    pub(super) host: Option<HostView>,
    pub(super) files: Layers,
    /// Wins over all else: the loop's item, and what the task itself has registered or set so far.
    pub overlay: Dict,
    /// The results of the loop's items so far, if the task reads them.
    pub earlier_items: Vec<Value>,
    /// Templates with other rules than the run's, to see what those would give.
    other_templates: Option<Arc<Templates>>,
    /// What the layers come to, once `vars` has been read. Whatever changes a layer empties it.
    flattened: OnceLock<Arc<Dict>>,
}

#[derive(Clone)]
pub(super) struct HostView {
    pub declared: Arc<Layers>,
    pub runtime_vars: RuntimeVars,
}

const ROLE_MAGIC: [&str; 5] = ["role_name", "role_path", "role_uuid", "ansible_role_name", "ansible_collection_name"];

impl<'a> Variables<'a> {
    /// Extra variables, and those that every run has.
    pub fn new(store: &'a VarStore) -> Variables<'a> {
        Variables {
            store,
            project: &store.project,
            play: None,
            context: None,
            task: None,
            delegate: None,
            has_begun_action: false,
            host: None,
            files: Layers::new(),
            overlay: Dict::new(),
            earlier_items: Vec::new(),
            other_templates: None,
            flattened: OnceLock::new(),
        }
    }

    pub fn of_host(mut self, host: &HostRecord) -> Result<Variables<'a>> {
        self.host = Some(HostView { declared: host.declared(self.store)?, runtime_vars: host.runtime_vars() });
        self.flattened.take();
        Ok(self)
    }

    /// Comes after [`Variables::of_host`], since the names in `vars_files` may depend on the host.
    pub fn in_play(mut self, play: &'a PlayScope) -> Result<Variables<'a>> {
        self.play = Some(play);
        self.flattened.take();
        if let Some(known) = play.constant_files.get() {
            self.files = known.clone();
            return Ok(self);
        }
        for entry in &play.variable_files {
            self.load_variable_file(play, &entry.value()).map_err(|error| error.at(&entry.location()))?;
            self.flattened.take();
        }
        if !play.variable_files.iter().any(|entry| entry.value().needs_templating()) {
            play.constant_files.get_or_init(|| self.files.clone());
        }
        Ok(self)
    }

    pub fn in_context(mut self, context: &'a Context) -> Variables<'a> {
        self.context = Some(context);
        self.flattened.take();
        self
    }

    pub fn for_task(mut self, task: &'a Task) -> Variables<'a> {
        self.task = Some(task);
        self.in_context(&task.context)
    }

    /// Comes after [`Variables::for_task`]. Looks for `group_vars` and `host_vars` where `playbook_vars_root` says.
    pub fn with_task_folders(mut self, host: &HostRecord) -> Result<Variables<'a>> {
        let count = match self.project.settings.variables_root {
            VariablesRoot::Top => return Ok(self),
            VariablesRoot::Bottom => 1,
            VariablesRoot::All => usize::MAX,
        };
        let folders: Vec<_> = self.search_path().into_iter().take(count).map(Arc::from).collect();
        let declared = Arc::new(host.gather_declared(self.store, &folders)?);
        self.host = Some(HostView { declared, runtime_vars: host.runtime_vars() });
        self.flattened.take();
        Ok(self)
    }

    /// Loads the first of the entry's names that exists. Until facts are gathered, an undefined name is passed over.
    fn load_variable_file(&mut self, play: &PlayScope, entry: &Value) -> Result<()> {
        for name in entry.one_or_many() {
            let has_facts =
                self.facts().is_some_and(|facts| facts.all().contains("module_setup") && !facts.are_unknown());
            let name = match self.without_assigned().templar().template(name) {
                Err(error) if error.is_undefined() && !has_facts => return Ok(()),
                Err(error) if error.is_undefined() => {
                    let problem = format!("an undefined variable was found in the vars_files entry {entry}: {error}");
                    return Err(
                        Error::other(problem).hint("these names see facts, but not set_fact, register or include_vars")
                    );
                }
                name => name?,
            };
            let name = name
                .as_str()
                .ok_or_else(|| Error::other(format!("Invalid vars_files entry found: {}", name.repr())))?;
            match search::find(&[&play.folder], "vars", name).and_then(|file| self.project.files.variables(&file)) {
                Err(error) if error.kind() == Kind::Missing => {}
                layer => return layer.map(|layer| self.files.push(layer)),
            }
        }
        self.project.warn(format!("No file was found for the vars_files entry {entry}"));
        Ok(())
    }

    /// Without what `set_fact`, `register` and `include_vars` gave, so that no `vars_files` entry changes in mid-play.
    fn without_assigned(&self) -> Variables<'a> {
        let mut variables = Variables { flattened: OnceLock::new(), ..self.clone() };
        if let Some(host) = &mut variables.host {
            (host.runtime_vars.set, host.runtime_vars.included) = <_>::default();
        }
        variables
    }

    pub fn files(&self) -> &Layers {
        &self.files
    }

    pub fn templar(&self) -> Templar<'_> {
        Templar::new(self.other_templates.as_deref().unwrap_or(&self.project.templates), self)
    }

    /// The same variables, evaluated under the rules of `templates`.
    pub fn under(mut self, templates: Option<Arc<Templates>>) -> Variables<'a> {
        self.other_templates = templates;
        self
    }

    pub fn rules(&self) -> Rules {
        self.other_templates.as_deref().unwrap_or(&self.project.templates).rules()
    }

    pub fn follows(&self, rule: Rule) -> bool {
        self.rules().has(rule)
    }

    /// Takes in facts that the task's own module returned, for its conditions and its later items.
    pub fn add_facts(&mut self, facts: &Dict) {
        if let Some(host) = &mut self.host {
            Arc::make_mut(&mut host.runtime_vars.facts).update(facts, self.project.settings.inject_facts);
            self.flattened.take();
        }
    }

    pub fn facts(&self) -> Option<&Facts> {
        self.host.as_ref().map(|host| &*host.runtime_vars.facts)
    }

    pub fn role(&self) -> Option<&'a RoleUse> {
        self.context?.role.as_deref()
    }

    /// The raw value of a variable.
    pub fn get(&self, name: &str) -> Option<Value> {
        (self.overlay.get(name).cloned())
            .or_else(|| self.magic(name))
            .or_else(|| self.layered(name))
            .or_else(|| self.connection_default(name))
            .or_else(|| self.unknown_fact(name))
    }

    fn layered(&self, name: &str) -> Option<Value> {
        let mut definitions = self.layers().filter_map(|layer| layer.get(name));
        let mut value = definitions.next()?.clone();
        if self.project.settings.merge_hashes {
            for weaker in definitions.map_while(Value::as_dict) {
                let Value::Dict(stronger) = &value else { break };
                value = understudy_filters::combine(weaker, stronger, true).into();
            }
        }
        Some(value)
    }

    fn layers(&self) -> impl Iterator<Item = &Dict> {
        self.sources().map(|source| source.values)
    }

    fn magic(&self, name: &str) -> Option<Value> {
        let store = self.store;
        match name {
            "hostvars" if self.other_templates.is_some() => {
                Some(Value::Object(Arc::new(HostVars { store: store.weak(), templates: self.other_templates.clone() })))
            }
            "hostvars" => Some(store.hostvars()),
            "omit" if self.follows(Rule::OmitIsAValue) => Some(understudy_compat::omit::value()),
            "groups" => Some(store.inventory().all_members()),
            "playbook_dir" => Some(self.playbook_folder().as_ref().into()),
            "ansible_playbook_python" => Some(store.project.controller_python().into()),
            "ansible_facts" if self.overrides_facts() => None,
            "ansible_facts" if self.facts()?.all().len() == 1 && self.facts()?.are_unknown() => Some(super::unknown()),
            "ansible_facts" => Some(self.facts()?.namespaced().clone()),
            "ansible_search_path" if self.task.is_some() => {
                Some(self.search_path().iter().map(PathBuf::as_path).collect())
            }
            "ansible_delegated_vars" => super::target::delegated_variables(self, self.task?),
            "environment" => Some(self.task?.context.environment.iter().collect()),
            "vars" if self.play.is_some() => Some(self.all().into()),
            "role_name" => Some((&self.role()?.role.name).into()),
            "ansible_role_name" => Some((&self.role()?.role.full_name).into()),
            "role_path" => Some(self.role()?.role.folder.as_ref().into()),
            "role_uuid" => Some(format!("{:032x}", self.role()?.role.identity).into()),
            "ansible_collection_name" => Some(self.role()?.role.collection.as_ref().into()),
            _ if name.starts_with("ansible_") || matches!(name, "omit" | "role_names" | "play_hosts") => {
                store.project.run_variables.get(name).cloned().or_else(|| self.play?.magic(name))
            }
            _ => None,
        }
    }

    /// A running task sees how its host is reached, even where no variable says so.
    fn connection_default(&self, name: &str) -> Option<Value> {
        if !name.starts_with("ansible_") || self.host.is_none() {
            return None;
        }
        super::target::connection_variable(self, self.task?, name)
    }

    /// Any name that may be a fact is unknown while the host's facts are.
    fn unknown_fact(&self, name: &str) -> Option<Value> {
        (self.facts()?.are_unknown() && name.starts_with("ansible_") && !is_connection_variable(name))
            .then(super::unknown)
    }

    /// The raw value of a variable that the user defined.
    pub fn defined(&self, name: &str) -> Option<&Value> {
        self.overlay.get(name).or_else(|| self.layers().find_map(|layer| layer.get(name)))
    }

    /// The name of every variable, but for `vars` itself.
    pub fn names(&self) -> Vec<Value> {
        let mut names = self.layered_names();
        names.extend(self.magic_names().chain(self.overlay.keys().cloned()));
        names.into_iter().collect()
    }

    fn layered_names(&self) -> IndexSet<Value> {
        let layers: Vec<_> = self.layers().collect();
        layers.into_iter().rev().flat_map(Dict::keys).cloned().collect()
    }

    fn magic_names(&self) -> impl Iterator<Item = Value> {
        let always = ["playbook_dir", "ansible_playbook_python", "groups", "hostvars"];
        let play = PlayScope::MAGIC.into_iter().filter(|name| self.play.is_some_and(|play| play.magic(name).is_some()));
        let role = ROLE_MAGIC.into_iter().filter(|_| self.role().is_some());
        let host = self.host.as_ref().map(|_| "ansible_facts");
        let task = self.task.into_iter().flat_map(|_| ["environment", "ansible_search_path"]);
        let own = always.into_iter().chain(play).chain(role).chain(host).chain(task);
        own.map(Value::from).chain(self.project.run_variables.keys().cloned())
    }

    /// The variable `vars`: every raw value, in one mapping.
    pub fn all(&self) -> Dict {
        let flatten = || {
            let entry =
                |name: Value| Some((name.clone(), self.layered(name.as_str().filter(|name| *name != "vars")?)?));
            Arc::new(self.layered_names().into_iter().filter_map(entry).collect())
        };
        let mut all = Dict::clone(self.flattened.get_or_init(flatten));
        all.update(&self.magic_names().filter_map(|name| Some((name.clone(), self.magic(name.as_str()?)?))).collect());
        all.update(&self.overlay);
        all
    }

    pub fn playbook_folder(&self) -> Arc<Path> {
        self.play.map_or_else(|| self.store.playbook_folder(), |play| play.folder.clone())
    }

    /// Where files are looked for: the task's roles, innermost first, its own folder, then the playbook's.
    pub fn search_path(&self) -> Vec<PathBuf> {
        let roles = self.role().into_iter().flat_map(|role| role.chain.iter().rev()).map(|role| &*role.folder);
        let playbook = self.playbook_folder();
        let folders = roles.chain(self.task.and_then(|task| task.location.file.parent())).chain([&*playbook]);
        folders.collect::<IndexSet<_>>().into_iter().map(Path::to_owned).collect()
    }

    /// Finds a file that a task names, under `kind` (`files`, `templates` or `vars`) in each folder of the search path.
    pub fn find_file(&self, kind: &str, name: &str) -> Result<PathBuf> {
        search::find(&self.search_path(), kind, name)
    }

    /// The collections in which short plugin names are looked for.
    pub fn collections(&self) -> &'a [String] {
        self.context.map_or(&[], |context| &context.collections)
    }
}
