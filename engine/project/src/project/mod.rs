//! What stays the same throughout a run: its settings, its files and its plugins.

mod constants;
mod extra_vars;
mod listed_secrets;
mod omit;
mod release;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use std::sync::atomic::AtomicBool;
use understudy_base::config::{Config, absolute, misspelled_settings};
use understudy_base::error::Result;
use understudy_base::notice::{Notice, Notifier};
use understudy_base::options::Options;
use understudy_base::setting;
use understudy_base::settings::Settings;
use understudy_compat::rules::{Release, Rule, Rules};
use understudy_compat::{Dict, Value};
use understudy_filters::Templates;

pub use self::constants::{ANSIBLE_VERSION, version_variable};
pub use self::release::chosen_release;
use crate::files::{Files, Layers, Secrets, VariableFolders, search};
use crate::playbook::RoleLibrary;
use crate::plugins::Catalog;

/// Only its caches change once it is open.
pub struct Project {
    pub config: Config,
    pub options: Options,
    pub settings: Settings,
    /// The release of ansible-core that the run stands in for.
    pub release: Release,
    pub notifier: Notifier,
    pub files: Files,
    pub templates: Templates,
    pub catalog: Arc<Catalog>,
    pub roles: RoleLibrary,
    pub variable_folders: VariableFolders,
    pub inventory_sources: Vec<String>,
    /// Where the inventory's `group_vars` and `host_vars` may be.
    pub inventory_folders: Vec<Arc<Path>>,
    pub extra_vars: Layers,
    /// `omit`, `ansible_version` and the other variables that stay the same throughout.
    pub run_variables: Dict,
    /// Whether hosts are reached, and files such as the fact cache written.
    pub is_live: bool,
    /// Set while playbooks are loaded only to list all that they lack.
    pub is_surveying: AtomicBool,
    omit: Value,
    python: OnceLock<String>,
}

impl Project {
    /// Reads the vault passwords and the extra variables. `playbook_folders` are searched for plugins.
    pub fn open(config: Config, options: Options, notifier: Notifier, playbook_folders: &[PathBuf]) -> Result<Project> {
        config
            .warnings()
            .iter()
            .cloned()
            .chain(misspelled_settings(&config))
            .chain(understudy_base::settings::ignored(&config))
            .for_each(|warning| notifier.warn(warning));
        let release = release::release_of_run(&config, options.ansible.as_deref(), &notifier)?;
        let rules = release.rules();
        let mut settings = Settings::new(&config, &options)?;
        settings.native_types &= !rules.has(Rule::NativeTypes);
        let mut secrets = Secrets::gather(&config, &options.vault, false, &notifier)?;
        if rules.has(Rule::SecretsAreRedacted) || options.redacts {
            secrets.start_redacting();
            listed_secrets::register(&config)?;
        }
        let mut files = Files::new(secrets, notifier.clone(), settings.duplicate_key);
        files.rules = rules;
        let mut extra_vars = extra_vars::parse(&options.extra_vars, &files)?;
        extra_vars.extend((!options.variables.is_empty()).then(|| Arc::new(options.variables.clone().into())));
        let catalog = Catalog::new(&config, playbook_folders, &options.module_paths).filtered(&config)?;
        let inventory_sources = inventory_sources(&config, &options.inventory);
        let omit = if rules.has(Rule::OmitIsAValue) { understudy_compat::omit::value() } else { omit::placeholder() };
        Ok(Project {
            is_live: !options.is_simulated(),
            is_surveying: AtomicBool::new(false),
            templates: Templates::with_rules(template_settings(&config, &settings), rules),
            run_variables: constants::run_variables(&config, &options, &settings, &inventory_sources, &omit, &release),
            inventory_folders: inventory_sources.iter().filter_map(|source| folder_of_source(source)).collect(),
            catalog: Arc::new(catalog),
            roles: RoleLibrary::default(),
            variable_folders: VariableFolders::default(),
            python: OnceLock::new(),
            config,
            options,
            settings,
            release,
            notifier,
            files,
            inventory_sources,
            omit,
            extra_vars,
        })
    }

    pub fn rules(&self) -> Rules {
        self.templates.rules()
    }

    pub fn follows(&self, rule: Rule) -> bool {
        self.rules().has(rule)
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.notifier.warn(message);
    }

    pub fn notify(&self, notice: Notice) {
        self.notifier.notify(notice);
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

/// The sources of a run: absolute paths, and host lists as they were given.
fn inventory_sources(config: &Config, given: &[String]) -> Vec<String> {
    if given.is_empty() {
        return config
            .paths_split_at(&setting::DEFAULT_HOST_LIST, ',')
            .iter()
            .map(|path| path.display().to_string())
            .collect();
    }
    let resolve = |source: &String| match absolute(source, None) {
        path if source.contains(',') && !path.exists() => source.clone(),
        path => path.display().to_string(),
    };
    given.iter().map(resolve).collect()
}

fn folder_of_source(source: &str) -> Option<Arc<Path>> {
    let path = Some(Path::new(source)).filter(|path| path.is_absolute())?;
    if path.is_dir() { Some(path.into()) } else { path.parent().map(Arc::from) }
}

fn template_settings(config: &Config, settings: &Settings) -> understudy_filters::Settings {
    understudy_filters::Settings {
        native: settings.native_types,
        python_lib_utils: config.switch(&setting::understudy::PYTHON_LIB_UTILS),
    }
}
