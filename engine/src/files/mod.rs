//! Users' files: read, decrypted and parsed once.

mod document;
pub(crate) mod search;
mod secrets;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use understudy_compat::{Value, vault, yaml};

pub(crate) use document::Spanned;
pub(crate) use secrets::{Secret, Secrets, Vaulted, read_password_file};

use crate::error::{Error, Kind, Place, Result};
use crate::event::Events;
use crate::settings::Reaction;
use crate::vars::Layer;

/// The largest playbook, inventory or variable file that is read.
const SIZE_LIMIT: u64 = 256 << 20;

pub(crate) struct Files {
    pub secrets: Arc<Secrets>,
    events: Arc<Events>,
    duplicate_key: Reaction,
    documents: Mutex<HashMap<Arc<Path>, Spanned>>,
    variables: Mutex<HashMap<Arc<Path>, Arc<Layer>>>,
}

impl Files {
    pub fn new(secrets: Secrets, events: Arc<Events>, duplicate_key: Reaction) -> Files {
        Files {
            secrets: Arc::new(secrets),
            events,
            duplicate_key,
            documents: <_>::default(),
            variables: <_>::default(),
        }
    }

    /// The content of a file, decrypted if it is a vault.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let unreadable = |error: io::Error| match error.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::IsADirectory => missing(path),
            _ => Error::new(Kind::Syntax, format!("cannot read {}: {error}", path.display())),
        };
        if fs::metadata(path).map_err(unreadable)?.len() > SIZE_LIMIT {
            let message = format!("{} is larger than the limit of {} MiB", path.display(), SIZE_LIMIT >> 20);
            return Err(Error::new(Kind::Syntax, message));
        }
        let content = fs::read(path).map_err(unreadable)?;
        if !vault::is_encrypted(&content) {
            return Ok(content);
        }
        self.secrets.decrypt(&content).map_err(|problem| Error::other(format!("{problem} on {}", path.display())))
    }

    /// The text of a file, without its byte order mark.
    pub fn read_text(&self, path: &Path) -> Result<String> {
        let text = String::from_utf8(self.read(path)?).map_err(|error| {
            Error::new(Kind::Syntax, format!("{} is not UTF-8 text: {error}", path.display()))
                .hint("save it as UTF-8; Windows tools often write UTF-16")
        })?;
        Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
    }

    /// A YAML or JSON file, parsed on first use.
    pub fn document(&self, path: &Path) -> Result<Spanned> {
        if let Some(known) = self.documents.lock().get(path) {
            return Ok(known.clone());
        }
        let document = self.fresh_document(path)?;
        self.documents.lock().insert(document.file.clone(), document.clone());
        Ok(document)
    }

    /// A YAML or JSON file as it is now, for files that a run may have written.
    pub fn fresh_document(&self, path: &Path) -> Result<Spanned> {
        self.parse(&self.read_text(path)?, &path.into())
    }

    /// A file of variables, parsed on first use.
    pub fn variables(&self, path: &Path) -> Result<Arc<Layer>> {
        if let Some(known) = self.variables.lock().get(path) {
            return Ok(known.clone());
        }
        let layer = Arc::new(Layer::from_document(&self.fresh_document(path)?)?);
        self.variables.lock().insert(path.into(), layer.clone());
        Ok(layer)
    }

    /// Makes the next use of a variable file read it again.
    pub fn forget_variables(&self) {
        self.variables.lock().clear();
    }

    pub fn parse(&self, text: &str, file: &Arc<Path>) -> Result<Spanned> {
        let duplicates = std::cell::RefCell::new(Vec::new());
        let tags = yaml::Tags {
            vault: Some(&|envelope| self.secrets.inline(envelope)),
            on_duplicate_key: Some(&|key| duplicates.borrow_mut().push(key.clone())),
        };
        let node = yaml::parse(text, &tags).map_err(|error| {
            let place = Place::new(file, error.line, error.column);
            let broken = Error::syntax(&place, format!("Syntax Error while loading YAML: {}", error.message));
            match text.lines().nth((error.line as usize).saturating_sub(1)).and_then(likely_cause) {
                Some(cause) => broken.hint(cause),
                None => broken,
            }
        })?;
        for key in duplicates.into_inner() {
            let (place, key) = (Place::new(file, key.line, key.column), Value::to_string(&key.to_value()));
            let message = format!("{place}: found a duplicate dict key ({key}). Using last defined value only.");
            match self.duplicate_key {
                Reaction::Ignore => {}
                Reaction::Warn => self.events.warn(message),
                Reaction::Refuse => return Err(Error::syntax(&place, message)),
            }
        }
        Ok(Spanned { file: file.clone(), node })
    }
}

pub(crate) fn missing(path: &Path) -> Error {
    Error::new(Kind::Missing, format!("Could not find or access '{}' on the Ansible Controller.", path.display()))
}

/// The usual reasons why a line that looks right is not YAML.
fn likely_cause(line: &str) -> Option<&'static str> {
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("this line is indented with a tab; YAML takes only spaces")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("this line has curly quotes; YAML takes only straight ones")
    } else if line.contains(": {{") || line.contains("- {{") {
        Some("a value that starts with {{ needs quotes around it: \"{{ name }}\"")
    } else {
        None
    }
}
