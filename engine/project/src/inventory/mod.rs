//! Hosts, groups and their own variables.

mod addition;

pub mod hosts;
pub mod ini;
pub mod names;
pub mod pattern;

pub mod toml;
pub mod yaml;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

pub use addition::Addition;
use indexmap::{IndexMap, IndexSet};
pub use names::{safe_group_name, split_port};
use understudy_base::error::{Error, Location, Result};
use understudy_compat::{Dict, Text, Value};

use crate::files::Layer;

const LOCAL_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "::1"];
/// How many groups may be above one group.
const ANCESTOR_LIMIT: usize = 1000;

#[derive(Default)]
pub struct Host {
    groups: IndexSet<Text>,
    pub variables: Arc<Layer>,
    /// The file that first named it.
    pub source: Option<Arc<Path>>,
    /// Whether it is the controller, which `group_by` has put in a group although no source lists it.
    is_implicit: bool,
}

pub struct Group {
    pub hosts: IndexSet<Text>,
    pub children: IndexSet<Text>,
    parents: IndexSet<Text>,
    pub variables: Arc<Layer>,
    priority: i64,
}

pub struct Inventory {
    pub hosts: IndexMap<Text, Host>,
    pub groups: IndexMap<Text, Group>,
    /// The name under which the controller was first asked for, when no host of the inventory stands for it.
    implicit_local: OnceLock<Text>,
    derived: Derived,
    /// Names that a host may have chosen, and that could be or make a template.
    distrusted: HashSet<Text>,
    /// How many memberships and variables the ranges so far stand for.
    range_entries: usize,
    pub renames_groups: bool,
    /// Whether a tuple or a set in an INI file is a list.
    pub has_plain_literals: bool,
    /// Whether a mapping adds to the one that a host or a group already has under that name.
    pub merges_hashes: bool,
    /// Whether some group's name is not fit to be a variable's.
    pub has_unfit_group_name: bool,
}

/// What follows from the hosts and groups, worked out on first use after each change.
#[derive(Default)]
struct Derived {
    members: OnceLock<Value>,
}

impl Default for Inventory {
    fn default() -> Inventory {
        let mut inventory = Inventory {
            hosts: IndexMap::new(),
            groups: IndexMap::new(),
            implicit_local: OnceLock::new(),
            derived: Derived::default(),
            distrusted: HashSet::new(),
            range_entries: 0,
            renames_groups: false,
            has_plain_literals: false,
            merges_hashes: false,
            has_unfit_group_name: false,
        };
        inventory.group_mut("all");
        inventory.link("all", "ungrouped");
        inventory
    }
}

impl Inventory {
    pub fn new(renames_groups: bool, merges_hashes: bool) -> Inventory {
        Inventory { renames_groups, merges_hashes, ..Inventory::default() }
    }

    /// The name under which a group is kept, given the one that a source uses.
    pub fn group_name(&mut self, written: &str) -> String {
        let safe = safe_group_name(written);
        self.has_unfit_group_name |= safe != written;
        if self.renames_groups { safe } else { written.to_owned() }
    }

    /// Keeps the name of a host or a group that is about to be added from ever being templated.
    fn distrust(&mut self, name: &str) {
        self.distrusted.extend(Some(Text::inert(name)).filter(Text::is_unsafe));
    }

    fn text_of(&self, name: &str) -> Text {
        self.distrusted.get(name).cloned().unwrap_or_else(|| name.into())
    }

    /// The group of that name, made if it is new.
    pub fn group_mut(&mut self, name: &str) -> &mut Group {
        self.derived = Derived::default();
        self.groups.entry(self.text_of(name)).or_insert_with(|| Group {
            hosts: IndexSet::new(),
            children: IndexSet::new(),
            parents: IndexSet::new(),
            variables: Arc::default(),
            priority: 1,
        })
    }

    /// Puts a host, which may be new, in a group. Returns whether it was not there yet.
    pub fn add_host(&mut self, name: &str, group: &str, source: Option<&Arc<Path>>) -> bool {
        let entry = self.hosts.entry(self.text_of(name));
        let name = entry.key().clone();
        let host = entry.or_insert_with(|| Host { source: source.cloned(), ..Host::default() });
        let is_new = host.groups.insert(group.into());
        self.group_mut(group).hosts.insert(name);
        is_new
    }

    /// Makes `child` a child of `parent`. Returns whether it was not one yet.
    pub fn add_child(&mut self, parent: &str, child: &str) -> Result<bool> {
        let ancestry = self.ancestry([parent]);
        if ancestry.len() > ANCESTOR_LIMIT {
            let message = format!("the group '{child}' has more groups above it than the limit of {ANCESTOR_LIMIT}");
            return Err(Error::other(message).past_limit());
        } else if ancestry.contains(child) || child == "all" {
            let message = format!("Adding group '{child}' as child to '{parent}' creates a recursive dependency loop.");
            return Err(Error::other(message));
        }
        Ok(self.link(parent, child))
    }

    fn link(&mut self, parent: &str, child: &str) -> bool {
        self.group_mut(parent);
        self.group_mut(child).parents.insert(parent.into());
        self.group_mut(parent).children.insert(child.into())
    }

    /// Returns whether the variable's value has changed.
    pub fn set_host_variable(&mut self, host: &str, name: Value, value: Value, location: Option<Location>) -> bool {
        let Some(host) = self.hosts.get_mut(host) else { return false };
        define(&mut host.variables, name, value, location, self.merges_hashes)
    }

    pub fn set_group_variable(&mut self, group: &str, name: Value, value: Value, location: Option<Location>) {
        let merges = self.merges_hashes;
        let group = self.group_mut(group);
        let is_priority = name.as_str() == Some("ansible_group_priority");
        match is_priority.then(|| value.to_string().trim().parse()) {
            Some(Ok(priority)) => group.priority = priority,
            _ => drop(define(&mut group.variables, name, value, location, merges)),
        }
    }

    /// Puts groups with no parent under `all`, and keeps `ungrouped` to the hosts that have no group.
    pub fn reconcile(&mut self) {
        self.groups.keys().cloned().collect::<Vec<_>>().iter().for_each(|name| self.adopt_if_orphan(name));
        let is_grouped = |host: &Host| host.groups.iter().any(|group| !matches!(&**group, "all" | "ungrouped"));
        let mut ungrouped = std::mem::take(&mut self.group_mut("ungrouped").hosts);
        ungrouped.retain(|name| self.hosts.get(name).is_some_and(|host| !is_grouped(host)));
        for (name, host) in &mut self.hosts {
            if is_grouped(host) {
                host.groups.shift_remove("ungrouped");
            } else {
                host.groups.insert("ungrouped".into());
                ungrouped.insert(name.clone());
            }
        }
        self.group_mut("ungrouped").hosts = ungrouped;
    }

    /// [`Inventory::reconcile`] after a change to one host, at a cost that does not grow with the others.
    pub fn reconcile_host(&mut self, name: &str) {
        let Some(host) = self.hosts.get_mut(name) else { return };
        if host.groups.iter().all(|group| matches!(&**group, "all" | "ungrouped")) {
            self.add_host(name, "ungrouped", None);
        } else if host.groups.shift_remove("ungrouped") {
            self.group_mut("ungrouped").hosts.shift_remove(name);
        }
    }

    fn adopt_if_orphan(&mut self, name: &str) {
        if name != "all" && self.groups.get(name).is_some_and(|group| group.parents.is_empty()) {
            self.link("all", name);
        }
    }

    /// The inventory's name for a host. The controller has one even when the inventory does not list it.
    pub fn find_host(&self, name: &str) -> Option<&Text> {
        if let Some((known, _)) = self.hosts.get_key_value(name) {
            return Some(known);
        }
        let listed = || LOCAL_NAMES.iter().filter_map(|name| self.hosts.get_full(*name)).min_by_key(|(at, ..)| *at);
        LOCAL_NAMES.contains(&name).then(|| match listed() {
            Some((_, known, _)) => known,
            None => self.implicit_local.get_or_init(|| name.into()),
        })
    }

    pub fn is_implicit_local(&self, name: &str) -> bool {
        LOCAL_NAMES.contains(&name) && self.hosts.get(name).is_none_or(|host| host.is_implicit)
    }

    /// Lets the controller join groups. It keeps its local connection, and stays out of `all`.
    pub fn admit_implicit_local(&mut self, name: &str) {
        self.hosts.entry(name.into()).or_default().is_implicit = true;
    }

    /// The hosts of a group and of its descendants, nearest first.
    pub fn members(&self, group: &str) -> IndexSet<Text> {
        let groups = self.walk([group], |group| &group.children);
        let hosts = groups.iter().filter_map(|name| self.groups.get(*name)).flat_map(|group| &group.hosts);
        hosts.filter(|host| group != "all" || !self.is_implicit_local(host)).cloned().collect()
    }

    /// The variable `groups`.
    pub fn all_members(&self) -> Value {
        let build = || {
            let members = |name: &Text| self.members(name).into_iter().collect::<Value>();
            Value::from(self.groups.keys().map(|name| (name, members(name))).collect::<Dict>())
        };
        self.derived.members.get_or_init(build).clone()
    }

    /// The groups that a host is in, directly or not, but for `all`: the one whose variables are weakest first.
    pub fn groups_of(&self, host: &str) -> Vec<(&Text, &Group)> {
        let direct = self.hosts.get(host).into_iter().flat_map(|host| &host.groups).map(Text::as_str);
        let names = self.ancestry(direct).into_iter().filter(|name| *name != "all");
        let mut groups: Vec<_> = names.filter_map(|name| self.groups.get_key_value(name)).collect();
        let mut depths = HashMap::new();
        groups.sort_by_cached_key(|(name, group)| (self.depth(name, &mut depths), group.priority, *name));
        groups
    }

    fn ancestry<'a>(&'a self, groups: impl IntoIterator<Item = &'a str>) -> IndexSet<&'a str> {
        self.walk(groups, |group| &group.parents)
    }

    /// Breadth first, from and with `start`.
    fn walk<'a>(
        &'a self,
        start: impl IntoIterator<Item = &'a str>,
        next: impl Fn(&'a Group) -> &'a IndexSet<Text>,
    ) -> IndexSet<&'a str> {
        let mut seen: IndexSet<_> = start.into_iter().collect();
        let mut visited = 0;
        while let Some(name) = seen.get_index(visited).copied() {
            seen.extend(self.groups.get(name).into_iter().flat_map(&next).map(Text::as_str));
            visited += 1;
        }
        seen
    }

    /// The longest way from `all` to a group.
    fn depth<'a>(&'a self, group: &'a str, known: &mut HashMap<&'a str, usize>) -> usize {
        if let Some(depth) = known.get(group) {
            return *depth;
        }
        let parents = self.groups.get(group).into_iter().flat_map(|group| &group.parents);
        let depth = parents.map(|parent| self.depth(parent, known) + 1).max().unwrap_or(usize::from(group != "all"));
        known.insert(group, depth);
        depth
    }
}

/// Returns whether the variable's value has changed.
fn define(variables: &mut Arc<Layer>, name: Value, value: Value, location: Option<Location>, merges: bool) -> bool {
    let known = variables.values().get_key(&name);
    let value = match (known.and_then(Value::as_dict), value.as_dict()) {
        (Some(known), Some(more)) if merges => understudy_filters::combine(known, more, true).into(),
        _ => value,
    };
    let is_changed = known.is_none_or(|known| *known != value);
    Arc::make_mut(variables).set(name, value, location);
    is_changed
}
