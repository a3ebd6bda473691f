//! `plugin_filters_cfg`, with which a site switches builtin modules off.

use std::fs;

use serde::Deserialize;

use super::Catalog;
use crate::config::{Config, Setting};
use crate::error::{Error, Result};

const FILE: Setting =
    Setting { ini: &[("defaults", "plugin_filters_cfg")], env: &[], default: "/etc/ansible/plugin_filters.yml" };

#[derive(Default, Deserialize)]
struct Filters {
    #[serde(alias = "module_blacklist")]
    module_rejectlist: Option<Vec<String>>,
}

impl Catalog {
    /// Leaves out the modules that the configuration rejects.
    pub(crate) fn filtered(self, config: &Config) -> Result<Catalog> {
        let Some(file) = config.path(&FILE).filter(|file| file.exists()) else { return Ok(self) };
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
