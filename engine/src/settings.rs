//! The settings that steer loading and the run, read once.

use std::path::PathBuf;

use crate::config::{Config, Setting};
use crate::error::{Error, Kind, Result};
use crate::options::Options;

/// A setting in `[defaults]`, or in the section named first.
macro_rules! setting {
    ($key:literal, $env:literal, $default:literal) => {
        $crate::settings::setting!("defaults", $key, $env, $default)
    };
    ($section:literal, $key:literal, $env:literal, $default:literal) => {
        $crate::config::Setting { ini: &[($section, $key)], env: &[$env], default: $default }
    };
}
pub(crate) use setting;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gathering {
    Implicit,
    Explicit,
    Smart,
}

/// Which folders' `group_vars` and `host_vars` a task sees, besides the inventory's.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum VariablesRoot {
    /// The playbook's.
    Top,
    /// The first of the task's search path.
    Bottom,
    /// All of the task's search path.
    All,
}

/// What to do about something doubtful.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reaction {
    Ignore,
    Warn,
    Refuse,
}

pub(crate) struct Settings {
    pub forks: usize,
    pub verbosity: u8,
    pub log_verbosity: u8,
    pub check: bool,
    pub diff: bool,
    pub tags: Vec<String>,
    pub skip_tags: Vec<String>,
    pub strategy: String,
    pub gathering: Gathering,
    pub force_handlers: bool,
    pub any_errors_fatal: bool,
    pub error_on_missing_handler: bool,
    pub error_on_undefined: bool,
    pub invalid_task_attribute_fails: bool,
    pub no_log: bool,
    pub task_timeout: u64,
    pub poll_interval: u64,
    pub connects_ahead: bool,
    pub merge_hashes: bool,
    pub inject_facts: bool,
    pub native_types: bool,
    pub bare_conditions: bool,
    /// To a condition whose result is not a boolean.
    pub loose_conditions: Reaction,
    /// `None` leaves it to the kind of role: imported ones are public, included ones private.
    pub private_role_vars: Option<bool>,
    pub roles_path: Vec<PathBuf>,
    pub pattern_mismatch: Reaction,
    pub duplicate_key: Reaction,
    /// The kinds of group variables, weakest first.
    pub precedence: Vec<String>,
    pub variables_root: VariablesRoot,
    pub retry_files: bool,
    pub retry_folder: Option<PathBuf>,
    pub async_folder: String,
}

const PRECEDENCE: Setting = setting!(
    "precedence",
    "ANSIBLE_PRECEDENCE",
    "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,groups_plugins_inventory,groups_plugins_play"
);

/// Settings that would change the outcome and that we do not implement, each with the values that are harmless.
pub(crate) const REFUSED: &[(Setting, &[&str])] = &[
    (
        setting!("jinja2_extensions", "ANSIBLE_JINJA2_EXTENSIONS", ""),
        &["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.with_", "jinja2.ext.i18n", "[]"],
    ),
    (setting!("null_representation", "ANSIBLE_NULL_REPRESENTATION", ""), &[]),
    (
        setting!("jinja2", "dont_type_filters", "ANSIBLE_STRING_TYPE_FILTERS", ""),
        &["string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "ppretty", "json"],
    ),
    (setting!("yaml_valid_extensions", "ANSIBLE_YAML_FILENAME_EXT", ""), &[".yml", ".yaml", ".json"]),
    (setting!("task_includes_static", "ANSIBLE_TASK_INCLUDES_STATIC", ""), &["false", "no", "off", "0"]),
    (setting!("enable_task_debugger", "ANSIBLE_ENABLE_TASK_DEBUGGER", ""), &["false", "no", "off", "0"]),
    (setting!("allow_unsafe_lookups", "ANSIBLE_ALLOW_UNSAFE_LOOKUPS", ""), &["false", "no", "off", "0"]),
];

impl Settings {
    pub fn new(config: &Config, options: &Options) -> Result<Settings> {
        refuse_unimplemented(config)?;
        let count = |setting: &Setting| Ok::<_, Error>(config.integer(setting)?.unwrap_or(0).max(0) as u64);
        let reaction = |setting: &Setting| {
            Ok::<_, Error>(match config.choice(setting, &["ignore", "warn", "warning", "error"])? {
                "ignore" => Reaction::Ignore,
                "error" => Reaction::Refuse,
                _ => Reaction::Warn,
            })
        };
        let tags = |given: &[String], setting: &Setting| {
            let given = given.iter().flat_map(|tags| tags.split(',')).map(|tag| tag.trim().to_owned());
            config.list(setting).into_iter().chain(given).collect::<Vec<_>>()
        };
        let forks = options.forks.map_or_else(|| count(&setting!("forks", "ANSIBLE_FORKS", "5")), |n| Ok(n as u64))?;
        if forks == 0 {
            return Err(Error::new(Kind::Options, "The number of processes (--forks) must be >= 1"));
        }
        let private_role_vars = setting!("private_role_vars", "ANSIBLE_PRIVATE_ROLE_VARS", "");
        let gathering = setting!("gathering", "ANSIBLE_GATHERING", "implicit");
        let hash_behaviour = setting!("hash_behaviour", "ANSIBLE_HASH_BEHAVIOUR", "replace");
        let variables_root = setting!("playbook_vars_root", "ANSIBLE_PLAYBOOK_VARS_ROOT", "top");
        Ok(Settings {
            forks: forks as usize,
            verbosity: verbosity(config, options)?,
            log_verbosity: log_verbosity(config)?,
            check: options.check,
            diff: options.diff || config.switch(&setting!("diff", "always", "ANSIBLE_DIFF_ALWAYS", "no")),
            tags: tags(&options.tags, &setting!("tags", "run", "ANSIBLE_RUN_TAGS", "")),
            skip_tags: tags(&options.skip_tags, &setting!("tags", "skip", "ANSIBLE_SKIP_TAGS", "")),
            strategy: config.text(&setting!("strategy", "ANSIBLE_STRATEGY", "linear")).unwrap_or_default(),
            gathering: match config.choice(&gathering, &["implicit", "explicit", "smart"])? {
                "explicit" => Gathering::Explicit,
                "smart" => Gathering::Smart,
                _ => Gathering::Implicit,
            },
            force_handlers: options.force_handlers
                || config.switch(&setting!("force_handlers", "ANSIBLE_FORCE_HANDLERS", "no")),
            any_errors_fatal: config.switch(&setting!("any_errors_fatal", "ANSIBLE_ANY_ERRORS_FATAL", "no")),
            error_on_missing_handler: config.switch(&setting!(
                "error_on_missing_handler",
                "ANSIBLE_ERROR_ON_MISSING_HANDLER",
                "yes"
            )),
            error_on_undefined: config.switch(&setting!(
                "error_on_undefined_vars",
                "ANSIBLE_ERROR_ON_UNDEFINED_VARS",
                "yes"
            )),
            invalid_task_attribute_fails: config.switch(&setting!(
                "invalid_task_attribute_failed",
                "ANSIBLE_INVALID_TASK_ATTRIBUTE_FAILED",
                "yes"
            )),
            no_log: config.switch(&setting!("no_log", "ANSIBLE_NO_LOG", "no")),
            task_timeout: count(&setting!("task_timeout", "ANSIBLE_TASK_TIMEOUT", "0"))?,
            poll_interval: count(&setting!("poll_interval", "ANSIBLE_POLL_INTERVAL", "15"))?,
            connects_ahead: config.switch(&setting!("understudy", "connect_ahead", "UNDERSTUDY_CONNECT_AHEAD", "yes")),
            merge_hashes: config.choice(&hash_behaviour, &["replace", "merge"])? == "merge",
            bare_conditions: config.switch(&setting!(
                "conditional_bare_variables",
                "ANSIBLE_CONDITIONAL_BARE_VARS",
                "no"
            )),
            loose_conditions: loose_conditions(config),
            native_types: config.switch(&setting!("jinja2_native", "ANSIBLE_JINJA2_NATIVE", "no")),
            inject_facts: config.switch(&setting!("inject_facts_as_vars", "ANSIBLE_INJECT_FACT_VARS", "yes")),
            private_role_vars: config.is_set(&private_role_vars).then(|| config.switch(&private_role_vars)),
            roles_path: config.paths(&setting!(
                "roles_path",
                "ANSIBLE_ROLES_PATH",
                "~/.ansible/roles:/usr/share/ansible/roles:/etc/ansible/roles"
            )),
            pattern_mismatch: reaction(&setting!(
                "inventory",
                "host_pattern_mismatch",
                "ANSIBLE_HOST_PATTERN_MISMATCH",
                "warning"
            ))?,
            duplicate_key: reaction(&setting!("duplicate_dict_key", "ANSIBLE_DUPLICATE_YAML_DICT_KEY", "warn"))?,
            precedence: config.list(&PRECEDENCE),
            variables_root: match config.choice(&variables_root, &["top", "bottom", "all"])? {
                "bottom" => VariablesRoot::Bottom,
                "all" => VariablesRoot::All,
                _ => VariablesRoot::Top,
            },
            retry_files: config.switch(&setting!("retry_files_enabled", "ANSIBLE_RETRY_FILES_ENABLED", "no")),
            retry_folder: config.path(&setting!("retry_files_save_path", "ANSIBLE_RETRY_FILES_SAVE_PATH", "")),
            async_folder: config
                .text(&setting!("async_dir", "ANSIBLE_ASYNC_DIR", "~/.ansible_async"))
                .unwrap_or_default(),
        })
    }
}

pub(crate) fn verbosity(config: &Config, options: &Options) -> Result<u8> {
    let configured = config.integer(&setting!("verbosity", "ANSIBLE_VERBOSITY", "0"))?.unwrap_or(0);
    Ok(options.verbosity.saturating_add(configured.clamp(0, 6) as u8))
}

pub(crate) fn log_verbosity(config: &Config) -> Result<u8> {
    Ok(config.integer(&setting!("log_verbosity", "ANSIBLE_LOG_VERBOSITY", "0"))?.unwrap_or(0).clamp(0, 6) as u8)
}

fn loose_conditions(config: &Config) -> Reaction {
    if config.switch(&setting!("_disable_backported_inspections", "_ANSIBLE_DISABLE_BACKPORTED_INSPECTIONS", "no")) {
        Reaction::Ignore
    } else if !config.switch(&setting!("allow_broken_conditionals", "ANSIBLE_ALLOW_BROKEN_CONDITIONALS", "yes")) {
        Reaction::Refuse
    } else if config.switch(&setting!("deprecation_warnings", "ANSIBLE_DEPRECATION_WARNINGS", "yes")) {
        Reaction::Warn
    } else {
        Reaction::Ignore
    }
}

fn refuse_unimplemented(config: &Config) -> Result<()> {
    for (setting, harmless) in REFUSED {
        if let Some(value) = config.list(setting).iter().find(|value| !harmless.contains(&&*value.to_lowercase())) {
            let name = setting.ini[0].1;
            let message = format!("the setting {name} = {value} would change the outcome, and is not implemented");
            return Err(Error::new(Kind::Options, message).hint("remove the setting for this run"));
        }
    }
    Ok(())
}
