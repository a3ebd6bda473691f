//! Environment variables: the task's `environment`, laid over those of the process.

use std::path::{Path, PathBuf};

use rustix::fs::Access;

use super::{accounts, files, fs};
use crate::request::Request;

pub(crate) struct Environment {
    pub overrides: Vec<(String, String)>,
}

impl Environment {
    pub fn of(request: &Request) -> Environment {
        Environment { overrides: request.environment.clone() }
    }

    pub fn get(&self, name: &str) -> Option<String> {
        let own = self.overrides.iter().rev().find(|(key, _)| key == name);
        let simulated = || fs::simulated(|simulation| simulation.environment.get(name).cloned());
        own.map(|(_, value)| value.clone()).or_else(|| simulated().unwrap_or_else(|| std::env::var(name).ok()))
    }

    pub fn all(&self) -> impl Iterator<Item = (String, String)> {
        let inherited =
            std::env::vars_os().map(|(key, value)| (key.display().to_string(), value.display().to_string()));
        inherited.chain(self.overrides.clone())
    }

    /// Expands `$NAME`, `${NAME}` and a leading `~` or `~user`. What is unknown stays as it is.
    pub fn expand(&self, text: &str) -> String {
        let text = self.expand_variables(text);
        let Some(after_tilde) = text.strip_prefix('~') else { return text };
        let (user, rest) = after_tilde.split_at(after_tilde.find('/').unwrap_or(after_tilde.len()));
        let home = match user {
            "" => self.get("HOME").or_else(|| Some(accounts::current_user()?.home)),
            name => accounts::user_named(name).map(|user| user.home),
        };
        match home.map(|home| format!("{}{rest}", home.trim_end_matches('/'))) {
            Some(expanded) if expanded.is_empty() => "/".to_owned(),
            expanded => expanded.unwrap_or(text),
        }
    }

    fn expand_variables(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        while let Some((before, after)) = text.split_once('$') {
            let (name, rest) = after.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(|| {
                after.split_at(after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len()))
            });
            expanded.push_str(before);
            expanded.push_str(&self.get(name).unwrap_or_else(|| format!("${}", &after[..after.len() - rest.len()])));
            text = rest;
        }
        expanded + text
    }

    /// Looks for a program in `PATH`.
    pub fn find_in_path(&self, name: &str) -> Option<PathBuf> {
        first_program(self.get("PATH").as_deref().unwrap_or("/bin:/usr/bin").split(':'), name)
    }

    /// Whether a bare name is certainly nowhere in `PATH`, whatever the working folder is.
    pub fn lacks_program(&self, name: &str) -> bool {
        let lacks = |folder: &str| {
            folder.starts_with('/') && Path::new(folder).join(name).try_exists().is_ok_and(|found| !found)
        };
        !name.contains('/') && self.get("PATH").is_some_and(|folders| folders.split(':').all(lacks))
    }

    /// Looks for a system tool in `PATH`, then in the `sbin` folders.
    pub fn find_tool(&self, name: &str) -> Option<PathBuf> {
        if fs::is_simulated() {
            return Some(name.into());
        }
        self.find_in_path(name).or_else(|| first_program(["/sbin", "/usr/sbin", "/usr/local/sbin"].into_iter(), name))
    }

    /// Where temporary files go.
    pub fn temp_folder(&self) -> PathBuf {
        let chosen = ["TMPDIR", "TEMP", "TMP"].into_iter().filter_map(|name| self.get(name));
        let mut folders = chosen.chain(["/tmp".into(), "/var/tmp".into()]);
        folders.find(|folder| files::can_access(folder, Access::WRITE_OK)).unwrap_or_else(|| ".".into()).into()
    }
}

fn first_program<'a>(folders: impl Iterator<Item = &'a str>, name: &str) -> Option<PathBuf> {
    folders
        .map(|folder| Path::new(folder).join(name))
        .find(|path| fs::is_file(path) && files::can_access(path, Access::EXEC_OK))
}
