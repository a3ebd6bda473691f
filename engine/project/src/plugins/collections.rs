//! Collections: where they are, and what their `meta/runtime.yml` says.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use understudy_compat::{Dict, Value};

use super::{Catalog, Kind, Resolved, entries};

pub(super) const BUILTIN: &str = "ansible.builtin";
pub(super) const LEGACY: &str = "ansible.legacy";

/// A mapping that may be left empty.
type Section<T> = Option<HashMap<String, T>>;

#[derive(Default, Deserialize)]
pub(super) struct Runtime {
    /// Each route is read when it is needed, so that a malformed one spoils no other.
    plugin_routing: Section<Section<serde_yaml::Value>>,
    action_groups: Section<Option<Vec<BatchHost>>>,
}

#[derive(Clone, Default, Deserialize)]
pub(super) struct Route {
    pub redirect: Option<String>,
    pub action_plugin: Option<String>,
    pub deprecation: Option<Farewell>,
    pub tombstone: Option<Farewell>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Farewell {
    pub warning_text: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum BatchHost {
    Action(String),
    Other(serde_yaml::Value),
}

impl BatchHost {
    /// What is wrong with an entry that names no action.
    fn fault(&self, follows_metadata: bool) -> Option<String> {
        let BatchHost::Other(entry) = self else { return None };
        let entry = understudy_compat::json::parse(&serde_json::to_string(entry).ok()?).ok()?;
        let keys = |of: &Dict| of.sorted().into_iter().map(|(key, _)| key.to_string()).collect::<Vec<_>>();
        let given = keys(entry.as_dict()?);
        let Some(metadata) = entry.get("metadata").filter(|_| given.len() == 1) else {
            return Some(format!("The only expected key is metadata, but got keys: {}", given.join(", ")));
        };
        let Some(fields) = metadata.as_dict() else {
            return Some(format!("The metadata is not a dictionary. Got {metadata}"));
        };
        let unknown: Vec<_> = keys(fields).into_iter().filter(|key| key != "extend_group").collect();
        match fields.get("extend_group") {
            _ if follows_metadata => Some("The group contains multiple metadata entries.".into()),
            _ if !unknown.is_empty() => Some(format!("The metadata contains unexpected keys: {}", unknown.join(", "))),
            None | Some(Value::Str(_) | Value::List(_)) => None,
            Some(other) => Some(format!(
                "The metadata contains unexpected key types: extend_group is {other} (expected type list)"
            )),
        }
    }

    fn extended_groups(&self) -> Vec<&str> {
        let BatchHost::Other(entry) = self else { return Vec::new() };
        match &entry["metadata"]["extend_group"] {
            serde_yaml::Value::Sequence(groups) => groups.iter().filter_map(serde_yaml::Value::as_str).collect(),
            group => group.as_str().into_iter().collect(),
        }
    }
}

/// Splits `namespace.collection.name` after the collection.
pub(super) fn split(name: &str) -> Option<(&str, &str)> {
    let (at, _) = name.match_indices('.').nth(1).filter(|_| !name.contains('/'))?;
    Some((&name[..at], &name[at + 1..]))
}

/// `copy` for `copy`, `ansible.builtin.copy` and `ansible.legacy.copy`.
pub fn unqualified(name: &str) -> &str {
    [BUILTIN, LEGACY].iter().find_map(|collection| name.strip_prefix(collection)?.strip_prefix('.')).unwrap_or(name)
}

fn name_of(folder: &Path) -> Option<String> {
    Some(format!("{}.{}", folder.parent()?.file_name()?.to_str()?, folder.file_name()?.to_str()?))
}

fn qualify(name: &str, collection: &str) -> String {
    if split(name).is_some() { name.to_owned() } else { format!("{collection}.{name}") }
}

impl Catalog {
    /// The folders that may hold an `ansible_collections` folder, but for those on Python's own path.
    fn collection_roots(&self) -> Vec<PathBuf> {
        let content = self.content.read();
        let roots = content.collections.iter().chain(&self.collection_paths);
        let holder = |root: &PathBuf| match root.parent() {
            Some(parent) if root.ends_with("ansible_collections") => parent.to_owned(),
            _ => root.clone(),
        };
        roots.map(holder).collect()
    }

    /// The `collections` folders beside playbooks.
    pub fn content_collections(&self) -> Vec<PathBuf> {
        self.content.read().collections.clone()
    }

    fn sys_path_roots(&self) -> Vec<PathBuf> {
        let library = self.scans_sys_path.then(|| self.library()).flatten();
        library.map(|library| library.collection_paths.clone()).unwrap_or_default()
    }

    /// The folder of `namespace.collection`.
    pub fn collection(&self, name: &str) -> Option<PathBuf> {
        let (namespace, collection) = name.split_once('.')?;
        let search = |roots: Vec<PathBuf>| {
            let mut folders =
                roots.iter().map(|root| root.join("ansible_collections").join(namespace).join(collection));
            folders.find(|folder| folder.is_dir())
        };
        search(self.collection_roots()).or_else(|| search(self.sys_path_roots()))
    }

    /// The installed collection that a file or a folder is in.
    pub fn collection_holding(&self, path: &Path) -> Option<String> {
        let is_top =
            |folder: &&Path| folder.ancestors().nth(2).is_some_and(|root| root.ends_with("ansible_collections"));
        let folder = path.ancestors().find(is_top)?;
        let name = name_of(folder)?;
        (self.collection(&name)?.canonicalize().ok()? == folder.canonicalize().ok()?).then_some(name)
    }

    /// A role in a collection, and that collection's name.
    pub fn collection_role(&self, name: &str, collections: &[String]) -> Option<(PathBuf, String)> {
        let find = |collection: &str, role: &str| {
            let folder = self.collection(collection)?.join("roles").join(role.replace('.', "/"));
            folder.is_dir().then(|| (folder, collection.to_owned()))
        };
        match split(name) {
            Some((collection, role)) => find(collection, role),
            None if name.contains('/') => None,
            None => (collections.iter())
                .filter(|collection| ![BUILTIN, LEGACY].contains(&collection.as_str()))
                .find_map(|collection| find(collection, name)),
        }
    }

    /// The file of a playbook in a collection.
    pub fn collection_playbook(&self, name: &str) -> Option<PathBuf> {
        let stem = name.strip_suffix(".yml").or(name.strip_suffix(".yaml")).unwrap_or(name);
        let (collection, playbook) = split(stem)?;
        let base = self.collection(collection)?.join("playbooks").join(playbook.replace('.', "/"));
        ["yml", "yaml", ""].into_iter().map(|ending| base.with_extension(ending)).find(|file| file.is_file())
    }

    fn runtime(&self, collection: &str) -> Arc<Runtime> {
        if let Some(runtime) = self.runtimes.lock().get(collection) {
            return runtime.clone();
        }
        let file = match collection {
            BUILTIN => self.library().map(|library| library.package.join("config/ansible_builtin_runtime.yml")),
            _ => self.collection(collection).map(|folder| folder.join("meta/runtime.yml")),
        };
        // A collection that is missing now may come with a later playbook.
        let Some(file) = file else { return Arc::default() };
        let runtime = fs::read_to_string(file).ok().and_then(|text| serde_yaml::from_str(&text).ok());
        self.runtimes.lock().entry(collection.to_owned()).or_insert(Arc::new(runtime.unwrap_or_default())).clone()
    }

    pub(super) fn route(&self, kind: Kind, collection: &str, name: &str) -> Option<Route> {
        let runtime = self.runtime(collection);
        Route::deserialize(runtime.plugin_routing.as_ref()?.get(kind.name())?.as_ref()?.get(name)?).ok()
    }

    /// The full name that `collection` redirects `name` to.
    pub fn redirect(&self, kind: Kind, collection: &str, name: &str) -> Option<String> {
        self.route(kind, collection, name)?.redirect
    }

    /// The full names of the action groups, in every installed collection, that hold this action.
    pub fn action_groups(&self, resolved: &Resolved) -> Vec<String> {
        let mut groups = Vec::new();
        for collection in self.installed_collections() {
            for group in self.runtime(&collection).action_groups.iter().flat_map(HashMap::keys) {
                groups.push(qualify(group, &collection));
            }
        }
        groups.retain(|group| self.group_holds(group, resolved));
        groups.sort();
        groups
    }

    /// What is wrong with the metadata of an action group. `None` if there is no such group.
    pub fn action_group_faults(&self, group: &str) -> Option<Vec<String>> {
        let group = qualify(group, BUILTIN);
        let (collection, name) = split(&group)?;
        if collection == BUILTIN && self.library().is_none() {
            return Some(Vec::new());
        }
        let runtime = self.runtime(collection);
        let all = runtime.action_groups.as_ref()?;
        let entries = all.get(name).or(all.get(&group))?.iter().flatten();
        let metadata = entries.filter(|member| matches!(member, BatchHost::Other(_)));
        Some(metadata.enumerate().filter_map(|(index, entry)| entry.fault(index > 0)).collect())
    }

    /// Whether the action group with this name, or one that it extends, holds the action.
    pub fn group_holds(&self, group: &str, resolved: &Resolved) -> bool {
        let mut groups = indexmap::IndexSet::from([qualify(group, BUILTIN)]);
        let mut next = 0;
        while let Some(group) = groups.get_index(next).cloned() {
            next += 1;
            let Some((collection, name)) = split(&group) else { continue };
            let runtime = self.runtime(collection);
            let all = runtime.action_groups.as_ref();
            for member in all.and_then(|all| all.get(name).or(all.get(&group))?.as_ref()).into_iter().flatten() {
                if let BatchHost::Action(action) = member {
                    let member = self.resolve_action(&qualify(action, collection), &[]);
                    if member.is_some_and(|member| member.full_name == resolved.full_name) {
                        return true;
                    }
                }
                groups.extend(member.extended_groups().into_iter().map(|group| qualify(group, collection)));
            }
        }
        false
    }

    fn installed_collections(&self) -> indexmap::IndexSet<String> {
        let roots = [self.collection_roots(), self.sys_path_roots()].concat();
        let namespaces = roots.iter().flat_map(|root| entries(&root.join("ansible_collections")));
        let names = namespaces.flat_map(|namespace| entries(&namespace)).filter_map(|folder| name_of(&folder));
        names.chain([BUILTIN.to_owned()]).collect()
    }
}
