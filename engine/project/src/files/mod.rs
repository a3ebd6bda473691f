//! Users' files: read, decrypted and parsed once.

mod document;
mod layer;
mod parsed;
pub mod search;
mod secrets;
mod variable_folders;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

pub use document::Spanned;
pub use layer::{Layer, Layers, check_variable_name};
use parking_lot::Mutex;
pub use secrets::{Secret, Secrets, Vaulted, read_password_file};
use understudy_base::error::{Error, Location, Result};
use understudy_base::notice::Notifier;
use understudy_base::saved;
use understudy_base::settings::Severity;
use understudy_compat::rules::{Rule, Rules};
use understudy_compat::{Text, Value, json, vault, yaml};
pub use variable_folders::VariableFolders;

pub struct Files {
    pub secrets: Arc<Secrets>,
    notifier: Notifier,
    duplicate_key: Severity,
    pub rules: Rules,
    documents: Mutex<HashMap<Arc<Path>, Spanned>>,
    /// Projects link one `roles` folder into many places, so one text comes under many paths.
    by_text: Mutex<HashMap<String, yaml::Node>>,
    variables: Mutex<HashMap<Arc<Path>, Arc<Layer>>>,
    parsed: parsed::ParsedFiles,
    vaulted_texts: Mutex<HashSet<Text>>,
}

impl Files {
    pub fn new(secrets: Secrets, notifier: Notifier, duplicate_key: Severity) -> Files {
        Files {
            secrets: Arc::new(secrets),
            notifier,
            duplicate_key,
            rules: Rules::default(),
            documents: <_>::default(),
            by_text: <_>::default(),
            variables: <_>::default(),
            parsed: <_>::default(),
            vaulted_texts: <_>::default(),
        }
    }

    /// The content of a file, decrypted if it is a vault.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.open(path).map(|(content, _)| content)
    }

    /// Also tells whether it is a vault.
    fn open(&self, path: &Path) -> Result<(Vec<u8>, bool)> {
        let content = saved::read(path)?;
        if !vault::is_encrypted(&content) {
            return Ok((content, false));
        }
        let opened = self.secrets.decrypt(&content);
        Ok((opened.map_err(|problem| Error::other(format!("{problem} on {}", path.display())))?, true))
    }

    /// Gives the text of a file to `read`. No error of that quotes a vault.
    pub fn with_text<T>(&self, path: &Path, read: impl FnOnce(&str, bool) -> Result<T>) -> Result<T> {
        let (content, is_vault) = self.open(path)?;
        let outcome = read(saved::text(&content, path)?, is_vault);
        outcome.map_err(|error| if is_vault { error.within_vault() } else { error })
    }

    /// Whether a file that is a vault holds this text.
    pub fn is_from_vault(&self, text: &str) -> bool {
        self.vaulted_texts.lock().contains(text)
    }

    /// Every text that has come out of a vault so far.
    pub fn secret_texts(&self) -> Vec<String> {
        self.vaulted_texts.lock().iter().map(Text::to_string).chain(self.secrets.opened_inline.lock().clone()).collect()
    }

    /// Keeps the texts of a vault's variables out of the errors of templates.
    pub fn note_secrets(&self, value: &Value) {
        if value.as_dict().is_none() && value.as_list().is_none() {
            self.secrets.redact(value);
        }
        match value {
            Value::Str(text) => drop(self.vaulted_texts.lock().insert(text.clone())),
            Value::Int(_) | Value::Float(_) => drop(self.vaulted_texts.lock().insert(value.to_string().into())),
            Value::Dict(entries) => entries.values().for_each(|value| self.note_secrets(value)),
            _ => value.as_list().unwrap_or_default().iter().for_each(|item| self.note_secrets(item)),
        }
    }

    /// A YAML or JSON file, parsed on first use.
    pub fn document(&self, path: &Path) -> Result<Spanned> {
        if let Some(known) = self.documents.lock().get(path) {
            return Ok(known.clone());
        }
        let document = self.read_document(path, |text, file| {
            if let Some(node) = self.by_text.lock().get(text) {
                return Ok(Spanned { file: file.clone(), node: node.clone() });
            }
            let document = self.parse(text, file)?;
            self.by_text.lock().insert(text.to_owned(), document.node.clone());
            Ok(document)
        })?;
        self.documents.lock().insert(document.file.clone(), document.clone());
        Ok(document)
    }

    /// The files that [`Files::document`] has parsed so far, sorted.
    pub fn parsed(&self) -> Vec<Arc<Path>> {
        let mut files: Vec<_> = self.documents.lock().keys().cloned().collect();
        files.sort();
        files
    }

    /// A YAML or JSON file as it is now, for files that a run may have written.
    pub fn fresh_document(&self, path: &Path) -> Result<Spanned> {
        self.read_document(path, |text, file| self.parse(text, file))
    }

    fn read_document(&self, path: &Path, parse: impl FnOnce(&str, &Arc<Path>) -> Result<Spanned>) -> Result<Spanned> {
        self.with_text(path, |text, is_vault| {
            let document = parse(text, &path.into())?;
            if is_vault {
                self.note_secrets(&document.value());
            }
            Ok(document)
        })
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
            on_plain_scalar: Some(&|scalar| {
                let text = if let yaml::Kind::Scalar(value) = &scalar.kind { value.as_str() } else { None };
                let doubt =
                    text.and_then(|text| saved::doubt(text, || Location::new(file, scalar.line, scalar.column)));
                doubt.into_iter().for_each(|doubt| self.notifier.warn(doubt));
            }),
        };
        let node = yaml::parse(text, &tags).map_err(|error| {
            let location = Location::new(file, error.line, error.column);
            let mut problem = format!("Syntax Error while loading YAML: {}", error.message);
            if text.trim_start().starts_with(['{', '['])
                && !error.is_past_limit
                && let Err(as_json) = json::parse(text)
            {
                problem += &format!("\nNor is it JSON: {as_json}");
            }
            let broken = Error::syntax(&location, problem);
            // The parser may notice a fault only on the line after it.
            let cause =
                |back| saved::lines(text).nth((error.line as usize).checked_sub(back)?).and_then(saved::likely_cause);
            match cause(1).or_else(|| cause(2)) {
                _ if error.is_past_limit => broken.past_limit(),
                Some(cause) => broken.hint(cause),
                None => broken,
            }
        })?;
        for key in duplicates.into_inner() {
            let (location, key) = (Location::new(file, key.line, key.column), Value::to_string(&key.to_value()));
            let message = match self.rules.has(Rule::ConsoleOutput) {
                true => format!("{location}: Found duplicate mapping key '{key}'. Using last defined value only."),
                false => format!("{location}: found a duplicate dict key ({key}). Using last defined value only."),
            };
            match self.duplicate_key {
                Severity::Ignore => {}
                Severity::Warn => self.notifier.warn(message),
                Severity::Refuse => return Err(Error::syntax(&location, message)),
            }
        }
        Ok(Spanned { file: file.clone(), node })
    }
}
