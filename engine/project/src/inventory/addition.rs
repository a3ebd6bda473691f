//! What `add_host` and `group_by` add to the inventory while a run goes on.

use understudy_base::error::Result;
use understudy_compat::Dict;

use super::Inventory;

/// Kept for the whole run, so that it can be made again after the inventory is read afresh.
#[derive(Clone, Default)]
pub struct Addition {
    pub host: String,
    /// Whether it brings its host, as `add_host` does, or only puts a known one in a group.
    pub adds_host: bool,
    pub groups: Vec<String>,
    /// Of each of `groups`.
    pub parents: Vec<String>,
    pub variables: Dict,
}

impl Addition {
    /// Returns whether it changed anything.
    pub fn apply(&self, inventory: &mut Inventory) -> Result<bool> {
        self.groups.iter().chain(&self.parents).chain([&self.host]).for_each(|name| inventory.distrust(name));
        if !self.adds_host && inventory.is_implicit_local(&self.host) {
            inventory.admit_implicit_local(&self.host);
        }
        let mut changed = !inventory.hosts.contains_key(&*self.host) && inventory.add_host(&self.host, "all", None);
        for (name, value) in &self.variables {
            changed |= inventory.set_host_variable(&self.host, name.clone(), value.clone(), None);
        }
        for group in &self.groups {
            let group = &inventory.group_name(group);
            inventory.group_mut(group);
            for parent in &self.parents {
                changed |= inventory.add_child(parent, group)?;
                inventory.adopt_if_orphan(parent);
            }
            inventory.adopt_if_orphan(group);
            changed |= inventory.add_host(&self.host, group, None);
        }
        inventory.reconcile_host(&self.host);
        Ok(changed)
    }
}
