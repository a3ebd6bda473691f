//! Vault passwords, and values that wait for them.

use parking_lot::Mutex;
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs, io};

use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notifier;
use understudy_base::options::VaultSource;
use understudy_base::prompt::ask_secret;
use understudy_base::setting;
use understudy_compat::{Object, ObjectError, Value, redaction, vault};

use super::search::is_executable;

pub struct Secret {
    pub label: String,
    pub password: Vec<u8>,
}

/// The passwords of a run, in the order in which they are tried.
#[derive(Default)]
pub struct Secrets {
    pub known: Vec<Secret>,
    only_matching_label: bool,
    is_touched: AtomicBool,
    is_redacting: bool,
    /// The `!vault` values that have been read.
    pub(super) opened_inline: Mutex<Vec<String>>,
}

impl Secrets {
    /// Reads the passwords that the configuration and the command line name. `is_new` asks for a typed one twice.
    pub fn gather(config: &Config, given: &[VaultSource], is_new: bool, notifier: &Notifier) -> Result<Secrets> {
        let listed = config.list(&setting::DEFAULT_VAULT_IDENTITY_LIST);
        let mut sources: Vec<_> = listed.into_iter().map(VaultSource::Id).chain(given.iter().cloned()).collect();
        let file = config.path(&setting::DEFAULT_VAULT_PASSWORD_FILE);
        sources.extend(file.map(VaultSource::PasswordFile));
        let asks = config.switch(&setting::DEFAULT_ASK_VAULT_PASS);
        if asks && !given.iter().any(|source| matches!(source, VaultSource::Prompt)) {
            sources.push(VaultSource::Prompt);
        }
        Secrets::read(config, &sources, is_new, notifier)
    }

    /// Reads exactly these passwords. One that cannot be read is an error only if none can.
    pub fn read(config: &Config, sources: &[VaultSource], is_new: bool, notifier: &Notifier) -> Result<Secrets> {
        let default_label = config.text(&setting::DEFAULT_VAULT_IDENTITY).unwrap_or_default();
        let mut secrets = Secrets {
            known: Vec::new(),
            is_touched: AtomicBool::new(false),
            is_redacting: false,
            opened_inline: Mutex::default(),
            only_matching_label: config.switch(&setting::DEFAULT_VAULT_ID_MATCH),
        };
        let mut problems = Vec::new();
        for source in sources {
            let (given_label, file) = source.label_and_file();
            let label = given_label.unwrap_or(&default_label);
            let password = match file {
                Some(file) => stored(&file, label),
                None if matches!(source, VaultSource::Prompt) => typed("", is_new),
                None => typed(&format!(" ({label})"), is_new),
            };
            match password.and_then(|password| secrets.usable(password)) {
                Ok(password) => secrets.known.push(Secret { label: label.to_owned(), password }),
                Err(problem) => problems.push((label, problem)),
            }
        }
        if let Some((_, last)) = problems.pop_if(|_| secrets.known.is_empty()) {
            return Err(last);
        }
        for (label, problem) in problems {
            let what = match problem.kind() {
                Kind::Missing => "Error getting vault password file",
                _ => "Error in vault password file loading",
            };
            notifier.warn(format!("{what} ({label}): {problem}"));
        }
        Ok(secrets)
    }

    /// A password may itself be a vault, which one of those before it opens.
    fn usable(&self, password: Vec<u8>) -> Result<Vec<u8>> {
        if !vault::is_encrypted(&password) {
            return Ok(password);
        }
        non_empty(self.decrypt(&password)?.trim_ascii().to_vec(), "an encrypted password file")
    }

    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// From now on output hides the passwords, and whatever [`Secrets::redact`] is given.
    pub fn start_redacting(&mut self) {
        self.is_redacting = true;
        self.known.iter().for_each(|secret| redaction::register(&String::from_utf8_lossy(&secret.password)));
    }

    /// Keeps every text and number of `value` out of the output, if the run's rules say so.
    pub fn redact(&self, value: &Value) {
        if self.is_redacting {
            redaction::register_all(value);
        }
    }

    /// Notes that the run handles a value which must not be shown or stored in clear.
    pub fn touch(&self) {
        self.is_touched.store(true, Ordering::Relaxed);
    }

    /// Whether a vault has been opened, or [`Secrets::touch`] called.
    pub fn is_touched(&self) -> bool {
        self.is_touched.load(Ordering::Relaxed)
    }

    pub fn decrypt(&self, envelope: &[u8]) -> Result<Vec<u8>> {
        self.open(envelope).map(|(plain, _)| plain)
    }

    /// The content of a vault, and the password that opened it.
    pub fn open(&self, envelope: &[u8]) -> Result<(Vec<u8>, &Secret)> {
        if self.known.is_empty() {
            return Err(Error::other("Attempting to decrypt but no vault secrets found"));
        }
        self.touch();
        let label = vault::vault_id(envelope);
        let is_labelled = |secret: &&Secret| label.as_deref().unwrap_or("default") == secret.label;
        let others = self.known.iter().filter(|secret| !self.only_matching_label && !is_labelled(secret));
        for secret in self.known.iter().filter(is_labelled).chain(others) {
            match vault::decrypt(envelope, &secret.password) {
                Err(vault::Error::WrongPassword) => {}
                opened => return opened.map(|plain| (plain, secret)).map_err(Error::other),
            }
        }
        Err(Error::other(vault::Error::WrongPassword))
    }

    /// A `!vault` value. It is opened when a template first reads it.
    pub fn inline(self: &Arc<Self>, envelope: &str) -> Value {
        Value::Object(Arc::new(Vaulted {
            envelope: envelope.to_owned(),
            secrets: self.clone(),
            opened: OnceLock::new(),
        }))
    }
}

pub struct Vaulted {
    pub envelope: String,
    secrets: Arc<Secrets>,
    opened: OnceLock<Result<Value, ObjectError>>,
}

impl fmt::Debug for Vaulted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Vaulted")
    }
}

impl Object for Vaulted {
    fn type_name(&self) -> &'static str {
        "AnsibleVaultEncryptedUnicode"
    }

    fn is_placeholder(&self) -> bool {
        true
    }

    fn ciphertext(&self) -> Option<String> {
        Some(self.envelope.clone())
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        let open = || match self.secrets.decrypt(self.envelope.as_bytes()) {
            Ok(plain) => {
                let text = understudy_compat::binary::to_text(&plain);
                self.secrets.opened_inline.lock().push(text.to_string());
                Ok(text.into())
            }
            Err(error) => Err(ObjectError(error.to_string())),
        };
        self.opened.get_or_init(|| open().inspect(|plain| self.secrets.redact(plain))).clone()
    }
}

fn typed(label: &str, is_new: bool) -> Result<Vec<u8>> {
    let question = if is_new { format!("New Vault password{label}: ") } else { format!("Vault password{label}: ") };
    let password = ask_secret(&question)?;
    if is_new && ask_secret(&format!("Confirm New Vault password{label}: "))? != password {
        return Err(Error::other("Passwords do not match"));
    }
    non_empty(password.trim().into(), "the terminal")
}

fn stored(path: &Path, label: &str) -> Result<Vec<u8>> {
    let is_client = path.file_stem().is_some_and(|name| name.to_string_lossy().ends_with("-client"));
    let arguments: &[&str] = if is_client { &["--vault-id", label] } else { &[] };
    non_empty(read_or_run(path, arguments)?.trim_ascii().to_vec(), &path.to_string_lossy())
}

/// The password that a file holds or a script prints. `-` is standard input.
pub fn read_password_file(path: &Path) -> Result<String> {
    let password = non_empty(read_or_run(path, &[])?.trim_ascii().to_vec(), &path.to_string_lossy())?;
    Ok(String::from_utf8_lossy(&password).into_owned())
}

fn read_or_run(path: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let file = path.display();
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound if !path.exists() => {
            Error::new(Kind::Missing, format!("The password file {file} was not found"))
        }
        _ => Error::other(format!("Could not read or run the password file {file}: {error}")),
    };
    if path == Path::new("-") {
        let mut password = Vec::new();
        return io::stdin().read_to_end(&mut password).map(|_| password).map_err(unreadable);
    }
    if !is_executable(path) {
        return fs::read(path).map_err(unreadable);
    }
    let mut script = Command::new(std::path::absolute(path).map_err(unreadable)?);
    let output =
        script.args(arguments).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output().map_err(unreadable)?;
    if !output.status.success() {
        return Err(Error::other(format!("The password script {file} failed ({})", output.status)));
    }
    Ok(output.stdout)
}

fn non_empty(password: Vec<u8>, source: &str) -> Result<Vec<u8>> {
    if password.is_empty() {
        return Err(Error::other(format!("Invalid password was provided from {source}: it is empty")));
    }
    Ok(password)
}
