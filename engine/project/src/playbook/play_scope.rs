//! The variables that a play gives to all of its tasks.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexSet;
use understudy_compat::{Text, Value};

use super::Role;
use crate::files::{Layers, Spanned};

#[derive(Clone)]
pub struct PlayScope {
    pub name: String,
    /// Its `name`, or else its `hosts`, untemplated.
    pub written_name: String,
    /// The name before it became text.
    pub name_value: Value,
    /// The folder of the file that holds the play.
    pub folder: Arc<Path>,
    pub variables: Layers,
    /// Each entry of `vars_files`: one name, or names to try in turn.
    pub variable_files: Vec<Spanned>,
    /// The content of `vars_files`, once it is known to be the same for every host.
    pub constant_files: OnceLock<Layers>,
    pub role_defaults: Layers,
    pub role_variables: Layers,
    role_names: Vec<Text>,
    dependency_names: IndexSet<Text>,
    pub hosts: Option<Arc<PlayHosts>>,
}

type FindRemoved = Box<dyn FnOnce() -> HashSet<Text> + Send>;

/// The hosts of the batch that is running.
pub struct PlayHosts {
    all: Value,
    batch: Arc<[Text]>,
    removed: LazyLock<HashSet<Text>, FindRemoved>,
    remaining: OnceLock<Value>,
    remaining_in_batch: OnceLock<Value>,
}

impl PlayScope {
    pub fn new(folder: Arc<Path>) -> PlayScope {
        PlayScope {
            name: String::new(),
            written_name: String::new(),
            name_value: "".into(),
            folder,
            variables: Layers::new(),
            variable_files: Vec::new(),
            constant_files: OnceLock::new(),
            role_defaults: Layers::new(),
            role_variables: Layers::new(),
            role_names: Vec::new(),
            dependency_names: IndexSet::new(),
            hosts: None,
        }
    }

    /// Counts a role as the play's. A public one lends its variables to every task of the play.
    pub fn add_role(&mut self, role: &Role, is_public: bool) {
        if is_public {
            Role::stack(&mut self.role_defaults, &role.all_defaults);
            Role::stack(&mut self.role_variables, &role.exported_variables);
        }
        self.role_names.push(role.full_name.clone());
        self.dependency_names.extend(role.dependency_names.iter().cloned());
    }

    pub const MAGIC: [&str; 9] = [
        "ansible_play_name",
        "ansible_role_names",
        "ansible_play_role_names",
        "ansible_dependent_role_names",
        "role_names",
        "ansible_play_hosts_all",
        "ansible_play_hosts",
        "ansible_play_batch",
        "play_hosts",
    ];

    pub fn magic(&self, name: &str) -> Option<Value> {
        Some(match name {
            "ansible_play_name" => self.name_value.clone(),
            "ansible_play_role_names" | "role_names" => self.role_names.iter().collect(),
            "ansible_dependent_role_names" => self.dependency_names.iter().collect(),
            "ansible_role_names" => {
                self.dependency_names.iter().chain(&self.role_names).collect::<IndexSet<_>>().into_iter().collect()
            }
            "ansible_play_hosts_all" => self.hosts.as_ref()?.all.clone(),
            "ansible_play_hosts" => self.hosts.as_ref()?.remaining(),
            "ansible_play_batch" | "play_hosts" => self.hosts.as_ref()?.remaining_in_batch(),
            _ => return None,
        })
    }
}

impl PlayHosts {
    /// With those that have failed.
    pub fn batch(&self) -> &[Text] {
        &self.batch
    }

    /// `removed` finds the hosts that have failed, were lost or have ended the play. Few tasks ask for them.
    pub fn new(all: Value, batch: Arc<[Text]>, removed: FindRemoved) -> PlayHosts {
        let removed = LazyLock::new(removed);
        PlayHosts { all, batch, removed, remaining: OnceLock::new(), remaining_in_batch: OnceLock::new() }
    }

    fn remaining(&self) -> Value {
        if self.removed.is_empty() {
            return self.all.clone();
        }
        let is_left = |host: &&Value| host.as_str().is_some_and(|host| !self.removed.contains(host));
        self.remaining.get_or_init(|| self.all.as_list().unwrap_or_default().iter().filter(is_left).collect()).clone()
    }

    fn remaining_in_batch(&self) -> Value {
        let left = || self.batch.iter().filter(|host| !self.removed.contains(*host)).collect();
        self.remaining_in_batch.get_or_init(left).clone()
    }
}
