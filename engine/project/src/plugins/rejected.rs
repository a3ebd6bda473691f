//! `plugin_filters_cfg`, with which a site switches builtin modules off.

use std::fs;

use serde::Deserialize;
use understudy_base::config::Config;
use understudy_base::error::{Error, Result};
use understudy_base::setting;

use super::Catalog;

#[derive(Default, Deserialize)]
struct Filters {
    #[serde(alias = "module_blacklist")]
    module_rejectlist: Option<Vec<String>>,
}

impl Catalog {
    /// Leaves out the modules that the configuration rejects.
    pub fn filtered(self, config: &Config) -> Result<Catalog> {
        let file =
            config.path(&setting::PLUGIN_FILTERS_CFG).unwrap_or_else(|| "/etc/ansible/plugin_filters.yml".into());
        if !file.exists() {
            return Ok(self);
        }
        let invalid = |problem: String| Error::other(format!("cannot read {}: {problem}", file.display()));
        let text = fs::read(&file).map_err(|error| invalid(error.to_string()))?;
        let filters: Option<Filters> = serde_yaml::from_slice(&text).map_err(|error| invalid(error.to_string()))?;
        let rejected = filters.unwrap_or_default().module_rejectlist.unwrap_or_default();
        if rejected.iter().any(|name| name == "stat") {
            return Err(Error::other(format!(
                "The stat module was specified in the module reject list file, {}, but Ansible will not function \
                 without the stat module.  Please remove stat from the reject list.",
                file.display()
            )));
        }
        Ok(Catalog { rejected, ..self })
    }
}
