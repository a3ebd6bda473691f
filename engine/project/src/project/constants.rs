//! The variables that stay the same throughout a run.

use understudy_base::config::Config;
use understudy_base::options::Options;
use understudy_base::settings::Settings;
use understudy_compat::{Dict, Value, dict};

/// The release of ansible-core whose results and output we follow.
pub const ANSIBLE_VERSION: &str = "2.18.19";

pub fn run_variables(
    config: &Config,
    options: &Options,
    settings: &Settings,
    sources: &[String],
    omit: &Value,
) -> Dict {
    let numbers = ANSIBLE_VERSION.split('.').map(|number| number.parse::<i64>().unwrap_or_default());
    let mut version = dict! { "string" => ANSIBLE_VERSION, "full" => ANSIBLE_VERSION };
    version.update(&["major", "minor", "revision"].into_iter().zip(numbers).collect());
    let mut variables = dict! {
        "omit" => omit,
        "ansible_version" => version,
        "ansible_check_mode" => settings.check,
        "ansible_diff_mode" => settings.diff,
        "ansible_forks" => settings.forks,
        "ansible_verbosity" => i64::from(settings.verbosity),
        "ansible_config_file" => config.file(),
        "ansible_inventory_sources" => sources.iter().collect::<Value>(),
        "ansible_run_tags" => if settings.tags.is_empty() { vec!["all"].into() } else { Value::from(settings.tags.clone()) },
        "ansible_skip_tags" => settings.skip_tags.clone(),
    };
    if let Some(limit) = &options.limit {
        variables.insert("ansible_limit", limit);
    }
    variables
}
