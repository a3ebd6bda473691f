//! `ansible.cfg` and the `ANSIBLE_*` variables.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use understudy_compat::split::unquote;
use understudy_compat::{Value, ini};

use crate::error::{Error, Kind, nearest};
use crate::saved;
use crate::setting::{self, Setting};

/// A configuration that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(Error),
    /// The file is not INI.
    #[error("{path}:{line}: {problem}")]
    #[allow(missing_docs)]
    Syntax { path: PathBuf, line: usize, problem: &'static str },
    /// A setting has a value that it cannot take.
    #[error("the setting {name} is '{value}', but must be {expected}")]
    #[allow(missing_docs)]
    Invalid { name: String, value: String, expected: String },
}

/// The settings in force.
#[derive(Debug, Default)]
pub struct Config {
    file: Option<PathBuf>,
    sections: ini::Sections,
    warnings: Vec<String>,
}

impl Config {
    /// Reads the first of `$ANSIBLE_CONFIG`, `./ansible.cfg`, `~/.ansible.cfg` and `/etc/ansible/ansible.cfg`.
    pub fn discover() -> Result<Config, ConfigError> {
        let named = env::var("ANSIBLE_CONFIG").ok().map(|path| absolute(&path, None));
        let named = named.map(|path| if path.is_dir() { path.join("ansible.cfg") } else { path });
        let here = absolute("ansible.cfg", None);
        // Anyone could plant a file in such a folder, and with it a plugin.
        let distrusted = fs::metadata(".").is_ok_and(|folder| folder.permissions().mode() & 0o002 != 0);
        let candidates = [
            named.clone(),
            (!distrusted).then(|| here.clone()),
            Some(absolute("~/.ansible.cfg", None)),
            Some("/etc/ansible/ansible.cfg".into()),
        ];
        let mut config = match candidates.into_iter().flatten().find(|path| path.exists()) {
            Some(path) => Config::read(path)?,
            None => Config::default(),
        };
        if distrusted && here.exists() && (named.is_none() || named != config.file) {
            let file = here.display();
            config.warnings.push(format!("Ignoring {file}: its folder is world writable. Name it in ANSIBLE_CONFIG."));
        }
        Ok(config)
    }

    /// The file that was read, if any.
    pub fn file(&self) -> Option<&Path> {
        self.file.as_deref()
    }
}

/// For the engine's own crates.
#[doc(hidden)]
impl Config {
    pub fn read(path: PathBuf) -> Result<Config, ConfigError> {
        let content = saved::read(&path).map_err(ConfigError::Unreadable)?;
        match ini::parse(saved::text(&content, &path).map_err(ConfigError::Unreadable)?) {
            Ok(sections) => Ok(Config { file: Some(path), sections, warnings: Vec::new() }),
            Err(bad) => Err(ConfigError::Syntax { path, line: bad.line, problem: bad.problem }),
        }
    }

    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The section and the key of each entry of the file.
    pub fn keys(&self) -> impl Iterator<Item = (&str, &str)> {
        self.sections.iter().flat_map(|(section, entries)| entries.keys().map(move |key| (&**section, &**key)))
    }

    /// The text given for a setting, and the folder that its relative paths start from.
    fn given(&self, setting: &Setting) -> Option<(String, Option<&Path>)> {
        let from_environment = setting.env.iter().rev().find_map(|name| env::var(name).ok());
        from_environment.map(|text| (text, None)).or_else(|| {
            let text = setting.ini.iter().rev().find_map(|(section, key)| self.sections.get(*section)?.get(*key))?;
            Some((unquote(text).to_owned(), self.file().and_then(Path::parent)))
        })
    }

    /// Whether the user gave this setting at all.
    pub fn is_set(&self, setting: &Setting) -> bool {
        self.given(setting).is_some()
    }

    /// The setting as text; `None` if that is empty.
    pub fn text(&self, setting: &Setting) -> Option<String> {
        Some(self.given(setting).map_or_else(|| setting.default.to_owned(), |(text, _)| text))
            .filter(|text| !text.is_empty())
    }

    /// As in Ansible, anything that does not spell "yes" is "no".
    pub fn switch(&self, setting: &Setting) -> bool {
        Value::from(self.text(setting)).to_switch().unwrap_or(false)
    }

    pub fn integer(&self, setting: &Setting) -> Result<Option<i64>, ConfigError> {
        let parse = |text: String| text.trim().parse().map_err(|_| invalid(setting, text, "a whole number".into()));
        self.text(setting).map(parse).transpose()
    }

    /// One of `choices`.
    pub fn choice(&self, setting: &Setting, choices: &[&'static str]) -> Result<&'static str, ConfigError> {
        let text = self.text(setting).unwrap_or_default();
        let found = choices.iter().copied().find(|choice| *choice == text);
        found.ok_or_else(|| invalid(setting, text, format!("one of {}", choices.join(", "))))
    }

    /// A list with commas between its items.
    pub fn list(&self, setting: &Setting) -> Vec<String> {
        let text = self.text(setting).unwrap_or_default();
        text.split(',').map(|item| unquote(item.trim()).to_owned()).filter(|item| !item.is_empty()).collect()
    }

    /// One absolute path, with `~` and `$NAME` expanded.
    pub fn path(&self, setting: &Setting) -> Option<PathBuf> {
        self.paths_split_at(setting, '\0').pop()
    }

    /// Absolute paths, given with colons between them.
    pub fn paths(&self, setting: &Setting) -> Vec<PathBuf> {
        self.paths_split_at(setting, ':')
    }

    pub fn paths_split_at(&self, setting: &Setting, separator: char) -> Vec<PathBuf> {
        let (text, base) = self.given(setting).unwrap_or_else(|| (self.default_paths(setting), None));
        text.split(separator).map(str::trim).filter(|path| !path.is_empty()).map(|path| absolute(path, base)).collect()
    }

    /// Defaults under `~/.ansible` follow the `home` setting.
    fn default_paths(&self, setting: &Setting) -> String {
        match self.given(&setting::ANSIBLE_HOME) {
            Some((home, base)) => {
                setting.default.replace("~/.ansible/", &format!("{}/", absolute(&home, base).display()))
            }
            None => setting.default.to_owned(),
        }
    }
}

/// A warning for each key that is one slip away from a known one. Any other may be a plugin's, and passes.
pub fn misspelled_settings(config: &Config) -> impl Iterator<Item = String> {
    config.keys().filter_map(|(section, key)| {
        let known = setting::all().flat_map(|setting| setting.ini).filter(|(own, _)| *own == section);
        let near =
            nearest(key, known.map(|(_, key)| key)).filter(|near| strsim::damerau_levenshtein(key, near) == 1)?;
        Some(format!("{}: [{section}] has no setting '{key}'. Did you mean '{near}'?", config.file()?.display()))
    })
}

fn invalid(setting: &Setting, value: String, expected: String) -> ConfigError {
    let name = setting.ini.first().map(|(_, key)| key).or(setting.env.first());
    ConfigError::Invalid { name: name.copied().unwrap_or_default().to_owned(), value, expected }
}

/// Expands `~` and `$NAME`, and resolves the path against `base` or the working folder, without following links.
pub fn absolute(path: &str, base: Option<&Path>) -> PathBuf {
    let home = || env::home_dir().map(|home| home.to_string_lossy().into_owned());
    let expanded = shellexpand::full_with_context_no_errors(path, home, |name| env::var(name).ok());
    let joined = base.unwrap_or(Path::new(".")).join(expanded.as_ref());
    path_clean::clean(std::path::absolute(&joined).unwrap_or(joined))
}

impl From<ConfigError> for Error {
    fn from(error: ConfigError) -> Error {
        Error::new(Kind::Options, error)
    }
}
