//! Which release of ansible-core a run stands in for.

use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notifier;
use understudy_base::setting;
use understudy_compat::rules::Release;

use crate::plugins::Library;

const HINT: &str =
    "give --ansible, UNDERSTUDY_ANSIBLE or `ansible` under [understudy] a release from 2.18 to 2.22, or auto";

/// The release that `given` names, else the one that the configuration does. `None` if neither names one.
pub fn chosen_release(config: &Config, given: Option<&str>) -> Result<Option<Release>> {
    let refusal = |problem: String| Error::new(Kind::Options, problem).hint(HINT);
    let Some(mut name) = given.map(str::to_owned).or_else(|| config.text(&setting::understudy::ANSIBLE)) else {
        return Ok(None);
    };
    if name == "auto" {
        let installed = Library::installed_version().or_else(|| Library::find().map(|library| library.version));
        let installed = installed.ok_or_else(|| refusal("`auto` found no installed ansible-core".into()))?;
        // A release candidate is `2.22.0rc1`.
        name = installed.chars().take_while(|c| c.is_ascii_digit() || *c == '.').collect();
    }
    let release = Release::parse(name.trim_end_matches('.'));
    release.map(Some).ok_or_else(|| refusal(format!("understudy cannot stand in for ansible-core {name}")))
}

/// As [`chosen_release`], with the default, and a warning if the installed Ansible has other rules than that.
pub(super) fn release_of_run(config: &Config, given: Option<&str>, notifier: &Notifier) -> Result<Release> {
    if let Some(release) = chosen_release(config, given)? {
        return Ok(release);
    }
    let minor = |version: &str| version.strip_prefix("2.")?.split('.').next()?.parse::<u32>().ok();
    let is_newer = |version: &String| minor(version) > Some(Release::OLDEST.numbers()[1]);
    if let Some(installed) = Library::installed_version().filter(is_newer) {
        notifier.warn(format!(
            "ansible-core {installed} is installed, but this run follows the rules of 2.18, which give other results. \
             Choose with --ansible, UNDERSTUDY_ANSIBLE or `ansible` under [understudy]: 2.18 to 2.22, or auto."
        ));
    }
    Ok(Release::OLDEST)
}
