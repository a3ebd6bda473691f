//! What every part of a run shares.

mod constants;
mod omit;
mod selection;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};
use understudy_compat::{Dict, Text, Value};
use understudy_filters::Templates;

pub use self::constants::ANSIBLE_VERSION;
use self::constants::run_variables;
use crate::bridge::{Bridge, Notify};
use crate::config::{Config, absolute};
use crate::connection::{Defaults, LiveHosts};
use crate::effects::{Effects, Live};
use crate::error::{Error, Result};
use crate::event::Events;
use crate::files::{Files, Secrets, search};
use crate::host::Hosts;
use crate::inventory::{Addition, Inventory, sources};
use crate::journal::Journal;
use crate::mock::Mock;
use crate::mock::rules::Rules;
use crate::options::{Options, Recording};
use crate::plan::{Foresight, Harmless};
use crate::playbook::RoleLibrary;
use crate::plugins::Catalog;
use crate::settings::{Settings, setting};
use crate::vars::{self, FactCache, HostRecord, HostVars, Layers, VariableFolders};

/// What a command opens the world for.
pub(crate) enum Purpose {
    Run,
    /// Only to read it.
    Inspect,
    LookAhead(Arc<Foresight>),
    Test(Arc<Mock>),
}

pub(crate) struct World {
    pub config: Config,
    pub options: Options,
    pub settings: Settings,
    pub events: Arc<Events>,
    pub files: Files,
    pub templates: Templates,
    pub catalog: Arc<Catalog>,
    pub bridge: Arc<Bridge>,
    pub hosts: Box<dyn Hosts>,
    pub effects: Box<dyn Effects>,
    /// In a look ahead, what it gathers.
    pub foresight: Option<Arc<Foresight>>,
    /// Whether hosts are reached, and files such as the fact cache written.
    pub is_for_real: bool,
    pub connection_defaults: Defaults,
    pub roles: RoleLibrary,
    pub fact_cache: Option<FactCache>,
    pub variable_folders: VariableFolders,
    pub inventory_sources: Vec<String>,
    /// Where the inventory's `group_vars` and `host_vars` may be.
    pub inventory_folders: Vec<Arc<Path>>,
    /// `omit`, `ansible_version` and the others that stay the same throughout.
    pub run_variables: Dict,
    /// What `add_host` and `group_by` have added.
    pub additions: Mutex<Vec<Addition>>,
    omit: Value,
    extra_vars: Layers,
    inventory: RwLock<Inventory>,
    inventory_revision: AtomicU64,
    records: RwLock<HashMap<Text, Arc<HostRecord>>>,
    playbook_folder: RwLock<Arc<Path>>,
    hostvars: Mutex<Option<Value>>,
    python: OnceLock<String>,
    play_number: AtomicU64,
    has_hidden_values: AtomicBool,
    halt: OnceLock<Error>,
    this: Weak<World>,
}

impl World {
    /// Reads the passwords, the extra variables and the inventory. `playbook_folders` are searched for plugins.
    pub fn open(
        config: Config,
        options: Options,
        purpose: Purpose,
        events: Arc<Events>,
        playbook_folders: &[PathBuf],
    ) -> Result<Arc<World>> {
        config.warnings().iter().for_each(|warning| events.warn(warning));
        crate::lookup::misspelled_settings(&config).for_each(|warning| events.warn(warning));
        let settings = Settings::new(&config, &options)?;
        let secrets = Secrets::gather(&config, &options.vault, false, &events)?;
        let files = Files::new(secrets, events.clone(), settings.duplicate_key);
        let mut extra_vars = vars::extra::parse(&options.extra_vars, &files)?;
        extra_vars.extend((!options.variables.is_empty()).then(|| Arc::new(options.variables.clone().into())));
        let notify: Notify = Arc::new({
            let events = events.clone();
            move |notice| events.notify(notice)
        });
        let catalog = Arc::new(Catalog::new(&config, playbook_folders, &options.module_paths).filtered(&config)?);
        let bridge = Arc::new(Bridge::new(&config, catalog.clone(), notify.clone(), settings.verbosity));
        let hosts = Box::new(LiveHosts::new(bridge.clone(), notify));
        let connection_defaults = Defaults::new(&config, &options.connection_with_passwords(&config)?)?;
        let fact_cache = FactCache::from_config(&config, &catalog, &bridge)?;
        let inventory_sources = sources::resolve(&config, &options.inventory);
        let omit = omit::placeholder();
        let effects = effects_for(&purpose, &options, &files, &events)?;
        let world = Arc::new_cyclic(|this| World {
            is_for_real: matches!(purpose, Purpose::Run | Purpose::Inspect) && !options.is_pretence(),
            foresight: if let Purpose::LookAhead(foresight) = purpose { Some(foresight) } else { None },
            play_number: AtomicU64::new(0),
            has_hidden_values: AtomicBool::new(false),
            halt: OnceLock::new(),
            effects,
            templates: Templates::new(template_settings(&config, &settings)),
            run_variables: run_variables(&config, &options, &settings, &inventory_sources, &omit),
            inventory_folders: inventory_sources.iter().filter_map(|source| folder_of_source(source)).collect(),
            playbook_folder: RwLock::new(
                playbook_folders.first().cloned().unwrap_or_else(|| absolute(".", None)).into(),
            ),
            this: this.clone(),
            roles: RoleLibrary::default(),
            variable_folders: VariableFolders::default(),
            inventory: RwLock::default(),
            inventory_revision: AtomicU64::new(0),
            records: RwLock::default(),
            hostvars: Mutex::default(),
            python: OnceLock::new(),
            additions: Mutex::default(),
            config,
            options,
            settings,
            events,
            files,
            catalog,
            bridge,
            hosts,
            connection_defaults,
            fact_cache,
            inventory_sources,
            omit,
            extra_vars,
        });
        sources::load(&world)?;
        Ok(world)
    }

    pub fn extra_vars(&self) -> &Layers {
        &self.extra_vars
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

    /// The same object until some host's variables change, so that what was computed from it can be reused till then.
    pub fn hostvars(&self) -> Value {
        self.hostvars.lock().get_or_insert_with(|| Value::Object(Arc::new(HostVars(self.this.clone())))).clone()
    }

    pub fn host_variables_changed(&self) {
        self.hostvars.lock().take();
    }

    /// The folder of the play that is running.
    pub fn playbook_folder(&self) -> Arc<Path> {
        self.playbook_folder.read().clone()
    }

    /// How many plays have started.
    pub fn play_number(&self) -> u64 {
        self.play_number.load(Ordering::Relaxed)
    }

    /// Notes that a value which must not be shown or stored in clear is about.
    pub fn touch_secret(&self) {
        self.has_hidden_values.store(true, Ordering::Relaxed);
    }

    pub fn has_touched_secrets(&self) -> bool {
        self.has_hidden_values.load(Ordering::Relaxed) || self.files.secrets.has_opened_any()
    }

    /// Ends the run once the tasks in flight are over. Returns the first reason that was given.
    pub fn halt(&self, reason: Error) -> Error {
        self.halt.get_or_init(|| reason).clone()
    }

    pub fn check_halt(&self) -> Result<()> {
        self.halt.get().cloned().map_or_else(crate::interrupt::check, Err)
    }

    /// `folder` is that of the file which holds the play.
    pub fn enter_play(&self, folder: &Arc<Path>) {
        self.play_number.fetch_add(1, Ordering::Relaxed);
        let left = std::mem::replace(&mut *self.playbook_folder.write(), folder.clone());
        if left == *folder {
            return;
        }
        self.host_variables_changed();
        if self.variable_folders.has_any(&left) || self.variable_folders.has_any(folder) {
            self.declared_variables_changed();
        }
    }

    /// The Python that stands for the one that Ansible would be running on.
    pub fn controller_python(&self) -> &str {
        self.python.get_or_init(|| {
            let on_path = || {
                let folders = std::env::var_os("PATH")?;
                std::env::split_paths(&folders)
                    .map(|folder| folder.join("python3"))
                    .find(|file| search::is_executable(file))
            };
            let named = std::env::var_os("UNDERSTUDY_PYTHON").map(PathBuf::from);
            named.or_else(on_path).map_or_else(|| "/usr/bin/python3".into(), |file| file.display().to_string())
        })
    }
}

/// What stands between the run and the outside: nothing, a mock, a journal or a look ahead.
fn effects_for(purpose: &Purpose, options: &Options, files: &Files, events: &Events) -> Result<Box<dyn Effects>> {
    Ok(match (purpose, &options.recording) {
        (Purpose::Test(mock), _) => Box::new(mock.clone()),
        (Purpose::Run, _) if let Some(file) = &options.mock => {
            let rules = Rules::of_file(&files.document(&absolute(&file.to_string_lossy(), None))?)?;
            Box::new(Arc::new(Mock::new(rules)))
        }
        (Purpose::Run, Some(Recording::Journal(file))) => Box::new(Journal::record(file, events)?),
        (Purpose::Run, Some(Recording::Resume(file))) => Box::new(Journal::resume(file, events)?),
        (Purpose::Run, Some(Recording::Replay(file))) => Box::new(Journal::replay(file, events)?),
        (Purpose::LookAhead(_), _) => Box::new(Harmless),
        _ => Box::new(Live),
    })
}

fn folder_of_source(source: &str) -> Option<Arc<Path>> {
    let path = Some(Path::new(source)).filter(|path| path.is_absolute())?;
    if path.is_dir() { Some(path.into()) } else { path.parent().map(Arc::from) }
}

fn template_settings(config: &Config, settings: &Settings) -> understudy_filters::Settings {
    understudy_filters::Settings {
        native: settings.native_types,
        python_lib_utils: config.switch(&setting!(
            "understudy",
            "python_lib_utils",
            "UNDERSTUDY_PYTHON_LIB_UTILS",
            "no"
        )),
    }
}
