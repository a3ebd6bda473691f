//! The settings that steer loading and the run, read once.

use std::path::PathBuf;

use crate::config::Config;
use crate::error::{Error, Kind, Result};
use crate::options::Options;
use crate::setting::{self, Setting, Support};

#[derive(Clone, Copy, PartialEq)]
pub enum Gathering {
    Implicit,
    Explicit,
    Smart,
}

/// Which folders' `group_vars` and `host_vars` a task sees, besides the inventory's.
#[derive(Clone, Copy, PartialEq)]
pub enum VariablesRoot {
    /// The playbook's.
    Top,
    /// The first of the task's search path.
    Bottom,
    /// All of the task's search path.
    All,
}

/// What to do about something doubtful.
#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Ignore,
    Warn,
    Refuse,
}

pub struct Settings {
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
    pub loose_conditions: Severity,
    /// Whether the user has asked for such conditions, where the rules would refuse them.
    pub allows_broken_conditions: bool,
    pub allows_embedded_templates: bool,
    pub inject_invocation: bool,
    /// `None` leaves it to the kind of role: imported ones are public, included ones private.
    pub private_role_vars: Option<bool>,
    pub roles_path: Vec<PathBuf>,
    pub pattern_mismatch: Severity,
    pub duplicate_key: Severity,
    /// The kinds of group variables, weakest first.
    pub precedence: Vec<String>,
    pub variables_root: VariablesRoot,
    pub retry_files: bool,
    pub retry_folder: Option<PathBuf>,
    pub async_folder: String,
}

impl Settings {
    pub fn new(config: &Config, options: &Options) -> Result<Settings> {
        refuse_unimplemented(config)?;
        let count = |setting: &Setting| Ok::<_, Error>(config.integer(setting)?.unwrap_or(0).max(0) as u64);
        let reaction = |setting: &Setting| {
            Ok::<_, Error>(match config.choice(setting, &["ignore", "warn", "warning", "error"])? {
                "ignore" => Severity::Ignore,
                "error" => Severity::Refuse,
                _ => Severity::Warn,
            })
        };
        let tags = |given: &[String], setting: &Setting| {
            let given = given.iter().flat_map(|tags| tags.split(',')).map(|tag| tag.trim().to_owned());
            config.list(setting).into_iter().chain(given).collect::<Vec<_>>()
        };
        let forks = options.forks.map_or_else(|| count(&setting::DEFAULT_FORKS), |n| Ok(n as u64))?;
        if forks == 0 {
            return Err(Error::new(Kind::Options, "The number of processes (--forks) must be >= 1"));
        }
        let private_role_vars = setting::DEFAULT_PRIVATE_ROLE_VARS;
        let gathering = setting::DEFAULT_GATHERING;
        let hash_behaviour = setting::DEFAULT_HASH_BEHAVIOUR;
        let variables_root = setting::PLAYBOOK_VARS_ROOT;
        Ok(Settings {
            forks: forks as usize,
            verbosity: verbosity(config, options)?,
            log_verbosity: log_verbosity(config)?,
            check: options.check,
            diff: options.diff || config.switch(&setting::DIFF_ALWAYS),
            tags: tags(&options.tags, &setting::TAGS_RUN),
            skip_tags: tags(&options.skip_tags, &setting::TAGS_SKIP),
            strategy: config.text(&setting::DEFAULT_STRATEGY).unwrap_or_default(),
            gathering: match config.choice(&gathering, &["implicit", "explicit", "smart"])? {
                "explicit" => Gathering::Explicit,
                "smart" => Gathering::Smart,
                _ => Gathering::Implicit,
            },
            force_handlers: options.force_handlers || config.switch(&setting::DEFAULT_FORCE_HANDLERS),
            any_errors_fatal: config.switch(&setting::ANY_ERRORS_FATAL),
            error_on_missing_handler: config.switch(&setting::ERROR_ON_MISSING_HANDLER),
            error_on_undefined: config.switch(&setting::DEFAULT_UNDEFINED_VAR_BEHAVIOR),
            invalid_task_attribute_fails: config.switch(&setting::INVALID_TASK_ATTRIBUTE_FAILED),
            no_log: config.switch(&setting::DEFAULT_NO_LOG),
            task_timeout: count(&setting::TASK_TIMEOUT)?,
            poll_interval: count(&setting::DEFAULT_POLL_INTERVAL)?,
            connects_ahead: config.switch(&setting::understudy::CONNECT_AHEAD),
            merge_hashes: config.choice(&hash_behaviour, &["replace", "merge"])? == "merge",
            bare_conditions: config.switch(&setting::legacy::CONDITIONAL_BARE_VARS),
            loose_conditions: loose_conditions(config),
            allows_broken_conditions: config.is_set(&setting::ALLOW_BROKEN_CONDITIONALS)
                && config.switch(&setting::ALLOW_BROKEN_CONDITIONALS),
            allows_embedded_templates: config.switch(&setting::newer::ALLOW_EMBEDDED_TEMPLATES),
            inject_invocation: config.switch(&setting::newer::INJECT_INVOCATION),
            native_types: config.switch(&setting::DEFAULT_JINJA2_NATIVE),
            inject_facts: config.switch(&setting::INJECT_FACTS_AS_VARS),
            private_role_vars: config.is_set(&private_role_vars).then(|| config.switch(&private_role_vars)),
            roles_path: config.paths(&setting::DEFAULT_ROLES_PATH),
            pattern_mismatch: reaction(&setting::HOST_PATTERN_MISMATCH)?,
            duplicate_key: reaction(&setting::DUPLICATE_YAML_DICT_KEY)?,
            precedence: config.list(&setting::VARIABLE_PRECEDENCE),
            variables_root: match config.choice(&variables_root, &["top", "bottom", "all"])? {
                "bottom" => VariablesRoot::Bottom,
                "all" => VariablesRoot::All,
                _ => VariablesRoot::Top,
            },
            retry_files: config.switch(&setting::RETRY_FILES_ENABLED),
            retry_folder: config.path(&setting::RETRY_FILES_SAVE_PATH),
            async_folder: config.text(&setting::sh::ASYNC_DIR).unwrap_or_default(),
        })
    }
}

pub fn verbosity(config: &Config, options: &Options) -> Result<u8> {
    let configured = config.integer(&setting::DEFAULT_VERBOSITY)?.unwrap_or(0);
    Ok(options.verbosity.saturating_add(configured.clamp(0, 6) as u8))
}

pub fn log_verbosity(config: &Config) -> Result<u8> {
    Ok(config.integer(&setting::LOG_VERBOSITY)?.unwrap_or(0).clamp(0, 6) as u8)
}

fn loose_conditions(config: &Config) -> Severity {
    if config.switch(&setting::_DISABLE_BACKPORTED_INSPECTIONS) {
        Severity::Ignore
    } else if !config.switch(&setting::ALLOW_BROKEN_CONDITIONALS) {
        Severity::Refuse
    } else if config.switch(&setting::DEPRECATION_WARNINGS) {
        Severity::Warn
    } else {
        Severity::Ignore
    }
}

/// A warning for each setting that is given and has no effect here, where the user might miss that effect.
pub fn ignored(config: &Config) -> impl Iterator<Item = String> {
    let is_on = |setting: &Setting| !matches!(setting.value_type, setting::ValueType::Switch) || config.switch(setting);
    let given = setting::all()
        .filter(move |setting| setting.support == Support::Ignored && config.is_set(setting) && is_on(setting));
    given
        .filter_map(|setting| setting.ini.last())
        .map(|(section, key)| format!("The setting {key} in [{section}] has no effect in understudy."))
}

fn refuse_unimplemented(config: &Config) -> Result<()> {
    for setting in setting::all() {
        let Support::RefusedUnless(harmless) = setting.support else { continue };
        if let Some(value) = config.list(setting).iter().find(|value| !harmless.contains(&&*value.to_lowercase())) {
            let name = setting.ini[0].1;
            let message = format!("the setting {name} = {value} would change the outcome, and is not implemented");
            return Err(Error::new(Kind::Options, message).hint("remove the setting for this run"));
        }
    }
    Ok(())
}
