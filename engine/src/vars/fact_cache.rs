//! Facts kept between runs, in the files of Ansible's `jsonfile` cache.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use understudy_compat::{Dict, Value, json};

use crate::config::Config;
use crate::error::{Error, Kind, Result};
use crate::settings::setting;

pub(crate) struct FactCache {
    folder: PathBuf,
    prefix: String,
    /// `None` keeps facts for ever.
    lifetime: Option<Duration>,
}

impl FactCache {
    /// `None` when facts are kept in memory only.
    pub fn from_config(config: &Config) -> Result<Option<FactCache>> {
        let plugin = config.text(&setting!("fact_caching", "ANSIBLE_CACHE_PLUGIN", "memory")).unwrap_or_default();
        match plugin.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.") {
            "memory" | "" => return Ok(None),
            "jsonfile" => {}
            _ => {
                let message = format!("the fact cache '{plugin}' is not implemented");
                return Err(Error::new(Kind::Options, message).hint("set fact_caching to memory or jsonfile"));
            }
        }
        let folder = config.path(&setting!("fact_caching_connection", "ANSIBLE_CACHE_PLUGIN_CONNECTION", ""));
        let folder =
            folder.ok_or_else(|| Error::other("the jsonfile fact cache needs a folder in fact_caching_connection"))?;
        let seconds = config.integer(&setting!("fact_caching_timeout", "ANSIBLE_CACHE_PLUGIN_TIMEOUT", "86400"))?;
        Ok(Some(FactCache {
            folder,
            prefix: config
                .text(&setting!("fact_caching_prefix", "ANSIBLE_CACHE_PLUGIN_PREFIX", ""))
                .unwrap_or_default(),
            lifetime: seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds as u64)),
        }))
    }

    /// A host's name must not lead out of the folder.
    fn file(&self, host: &str) -> PathBuf {
        self.folder.join(format!("{}{}", self.prefix, host.replace('/', "%2F")))
    }

    /// The host's facts, unless there are none or they are too old.
    pub fn load(&self, host: &str) -> Result<Option<Dict>, String> {
        let file = self.file(host);
        let Ok(written) = fs::metadata(&file).and_then(|file| file.modified()) else { return Ok(None) };
        if self.lifetime.is_some_and(|lifetime| written.elapsed().is_ok_and(|age| age > lifetime)) {
            return Ok(None);
        }
        let unusable = |problem: String| format!("Ignoring the cached facts in {}: {problem}", file.display());
        let text = fs::read_to_string(&file).map_err(|error| unusable(error.to_string()))?;
        Ok(json::parse(&text).map_err(|error| unusable(error.to_string()))?.as_dict().cloned())
    }

    pub fn store(&self, host: &str, facts: &Dict) -> io::Result<()> {
        let style = json::Style { indent: Some(4), sort_keys: true, ascii: true, ..Default::default() };
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(json::dump(&Value::from(facts.clone()), &style).as_bytes())?;
        file.persist(self.file(host)).map(drop).map_err(|error| error.error)
    }

    pub fn forget(&self, host: &str) -> io::Result<()> {
        fs::remove_file(self.file(host))
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}
