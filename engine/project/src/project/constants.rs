//! The variables that stay the same throughout a run.

use understudy_base::config::Config;
use understudy_base::options::Options;
use understudy_base::settings::Settings;
use understudy_compat::rules::Release;
use understudy_compat::{Dict, Value, dict};

/// The release of ansible-core whose results and output we follow, unless another is chosen.
pub const ANSIBLE_VERSION: &str = "2.18.19";

/// `ansible_version`.
pub fn version_variable(release: &Release) -> Dict {
    let mut version = dict! { "string" => release.to_string(), "full" => release.to_string() };
    version.update(&["major", "minor", "revision"].into_iter().zip(release.numbers()).collect());
    version
}

pub fn run_variables(
    config: &Config,
    options: &Options,
    settings: &Settings,
    sources: &[String],
    omit: &Value,
    release: &Release,
) -> Dict {
    let mut variables = dict! {
        "omit" => omit,
        "ansible_version" => version_variable(release),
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

#[test]
fn the_constant_is_the_default_release() {
    assert_eq!(Release::OLDEST.to_string(), ANSIBLE_VERSION);
}
