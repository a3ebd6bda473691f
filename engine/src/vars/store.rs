//! The variables that a run changes: the inventory, and each host's facts and registered results.

use std::collections::HashMap;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use understudy_base::error::Result;
use understudy_compat::{Text, Value};
use understudy_project::inventory::{Addition, Inventory};
use understudy_project::project::Project;
use understudy_python::Bridge;
use understudy_transport::Defaults;

use super::{FactCache, HostRecord, HostVars, TemplateCalls};

pub(crate) struct VarStore {
    pub project: Arc<Project>,
    /// For Python plugins that supply variables or compute values.
    pub bridge: Arc<Bridge>,
    pub calls: Box<dyn TemplateCalls>,
    /// The connection variables' values where nothing sets them.
    pub connection_defaults: Defaults,
    pub fact_cache: Option<FactCache>,
    /// What `add_host` and `group_by` have added.
    pub additions: Mutex<Vec<Addition>>,
    inventory: RwLock<Inventory>,
    inventory_revision: AtomicU64,
    records: RwLock<HashMap<Text, Arc<HostRecord>>>,
    playbook_folder: RwLock<Arc<Path>>,
    hostvars: Mutex<Option<Value>>,
    this: Weak<VarStore>,
}

impl VarStore {
    /// A store whose inventory is still empty.
    pub fn new(
        project: Arc<Project>,
        bridge: Arc<Bridge>,
        calls: Box<dyn TemplateCalls>,
        connection_defaults: Defaults,
        playbook_folder: &Path,
    ) -> Result<Arc<VarStore>> {
        let fact_cache = FactCache::from_config(&project.config, &project.catalog, &bridge)?;
        Ok(Arc::new_cyclic(|this| VarStore {
            project,
            bridge,
            calls,
            connection_defaults,
            fact_cache,
            additions: Mutex::default(),
            inventory: RwLock::default(),
            inventory_revision: AtomicU64::new(0),
            records: RwLock::default(),
            playbook_folder: RwLock::new(playbook_folder.into()),
            hostvars: Mutex::default(),
            this: this.clone(),
        }))
    }

    pub fn inventory(&self) -> RwLockReadGuard<'_, Inventory> {
        self.inventory.read_recursive()
    }

    pub fn inventory_mut(&self) -> RwLockWriteGuard<'_, Inventory> {
        let inventory = self.inventory.write();
        self.declared_variables_changed();
        inventory
    }

    /// Grows whenever the variables that the inventory gives a host may have changed.
    pub fn inventory_revision(&self) -> u64 {
        self.inventory_revision.load(Ordering::Acquire)
    }

    fn declared_variables_changed(&self) {
        self.inventory_revision.fetch_add(1, Ordering::AcqRel);
        self.host_variables_changed();
    }

    /// The record of a host, which need not be in the inventory.
    pub fn host(&self, name: &Text) -> Arc<HostRecord> {
        if let Some(known) = self.records.read().get(name) {
            return known.clone();
        }
        let record = Arc::new(HostRecord::new(name.clone(), self));
        self.records.write().entry(name.clone()).or_insert(record).clone()
    }

    pub(super) fn weak(&self) -> Weak<VarStore> {
        self.this.clone()
    }

    /// The same object until some host's variables change, so that what was computed from it can be reused till then.
    pub fn hostvars(&self) -> Value {
        self.hostvars
            .lock()
            .get_or_insert_with(|| Value::Object(Arc::new(HostVars { store: self.weak(), templates: None })))
            .clone()
    }

    pub fn host_variables_changed(&self) {
        self.hostvars.lock().take();
    }

    /// The folder of the play that is running.
    pub fn playbook_folder(&self) -> Arc<Path> {
        self.playbook_folder.read().clone()
    }

    /// `folder` is that of the file which holds the play.
    pub fn enter_play(&self, folder: &Arc<Path>) {
        let left = std::mem::replace(&mut *self.playbook_folder.write(), folder.clone());
        if left == *folder {
            return;
        }
        self.host_variables_changed();
        if self.project.variable_folders.has_any(&left) || self.project.variable_folders.has_any(folder) {
            self.declared_variables_changed();
        }
    }
}
