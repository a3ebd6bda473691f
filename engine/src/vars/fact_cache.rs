//! Facts kept between runs.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::setting;
use understudy_compat::{Dict, Value, json};
use understudy_project::plugins;
use understudy_project::plugins::{Catalog, unqualified};
use understudy_python::Bridge;

pub(crate) enum FactCache {
    Files(JsonFiles),
    /// A Python plugin, by its full name.
    Plugin(Arc<Bridge>, String),
}

impl FactCache {
    /// `None` when facts are kept in memory only.
    pub fn from_config(config: &Config, catalog: &Catalog, bridge: &Arc<Bridge>) -> Result<Option<FactCache>> {
        let name = config.text(&setting::CACHE_PLUGIN).unwrap_or_default();
        match unqualified(&name) {
            "memory" | "" => Ok(None),
            "jsonfile" => Ok(Some(FactCache::Files(JsonFiles::from_config(config)?))),
            _ => match catalog.find(plugins::Kind::Cache, &name, &[]) {
                Some(plugin) => Ok(Some(FactCache::Plugin(bridge.clone(), plugin.full_name))),
                None => Err(Error::new(Kind::Options, format!("the fact cache '{name}' was not found"))
                    .hint("install its plugin, or set fact_caching to memory or jsonfile")),
            },
        }
    }

    /// The host's facts, unless there are none or they are too old.
    pub fn load(&self, host: &str) -> Result<Option<Dict>, String> {
        match self {
            FactCache::Files(files) => files.load(host),
            FactCache::Plugin(bridge, name) => bridge.cached_facts(name, host).map_err(|error| error.to_string()),
        }
    }

    pub fn store(&self, host: &str, facts: &Dict) -> io::Result<()> {
        match self {
            FactCache::Files(files) => files.store(host, facts),
            FactCache::Plugin(bridge, name) => bridge.cache_facts(name, host, Some(facts)).map_err(io::Error::other),
        }
    }

    pub fn forget(&self, host: &str) -> io::Result<()> {
        match self {
            FactCache::Files(files) => files.forget(host),
            FactCache::Plugin(bridge, name) => bridge.cache_facts(name, host, None).map_err(io::Error::other),
        }
    }
}

/// The files of Ansible's `jsonfile` cache.
pub(crate) struct JsonFiles {
    folder: PathBuf,
    prefix: String,
    /// `None` keeps facts for ever.
    lifetime: Option<Duration>,
}

impl JsonFiles {
    fn from_config(config: &Config) -> Result<JsonFiles> {
        let folder = config.path(&setting::CACHE_PLUGIN_CONNECTION);
        let folder =
            folder.ok_or_else(|| Error::other("the jsonfile fact cache needs a folder in fact_caching_connection"))?;
        let seconds = config.integer(&setting::CACHE_PLUGIN_TIMEOUT)?;
        Ok(JsonFiles {
            folder,
            prefix: config.text(&setting::jsonfile::PREFIX).unwrap_or_default(),
            lifetime: seconds.filter(|seconds| *seconds > 0).map(|seconds| Duration::from_secs(seconds as u64)),
        })
    }

    /// A host's name must not lead out of the folder.
    fn file(&self, host: &str) -> PathBuf {
        self.folder.join(format!("{}{}", self.prefix, host.replace('/', "%2F")))
    }

    fn load(&self, host: &str) -> Result<Option<Dict>, String> {
        let file = self.file(host);
        let Ok(written) = fs::metadata(&file).and_then(|file| file.modified()) else { return Ok(None) };
        if self.lifetime.is_some_and(|lifetime| written.elapsed().is_ok_and(|age| age > lifetime)) {
            return Ok(None);
        }
        let unusable = |problem: String| format!("Ignoring the cached facts in {}: {problem}", file.display());
        let text = fs::read_to_string(&file).map_err(|error| unusable(error.to_string()))?;
        Ok(json::parse(&text).map_err(|error| unusable(error.to_string()))?.as_dict().cloned())
    }

    fn store(&self, host: &str, facts: &Dict) -> io::Result<()> {
        let style = json::Style { ascii: true, ..json::Style::nice() };
        fs::create_dir_all(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(json::dump(&Value::from(facts.clone()), &style).as_bytes())?;
        file.persist(self.file(host)).map(drop).map_err(|error| error.error)
    }

    fn forget(&self, host: &str) -> io::Result<()> {
        fs::remove_file(self.file(host))
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    }
}
