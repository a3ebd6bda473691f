//! Encrypting and decrypting files, as `ansible-vault` does.

use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};
use std::{fs, process};

use understudy_base::config::Config;
use understudy_base::error::{Error, Kind, Result};
use understudy_base::notice::Notifier;
use understudy_base::options::{Options, VaultSource};
use understudy_base::{prompt, setting};
use understudy_compat::{Value, shell, vault};
use understudy_project::files::{Secret, Secrets};

use crate::report;

/// What to do with vaults.
#[derive(Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub enum VaultCommand {
    /// Write a new file in the editor.
    Create,
    /// Turn vaults into plain files.
    Decrypt,
    /// Change a vault in the editor.
    Edit,
    /// Print vaults.
    #[default]
    View,
    /// Turn plain files into vaults.
    Encrypt,
    /// Print texts as `!vault` values.
    EncryptString,
    /// Give vaults another password.
    Rekey,
}

/// The arguments of a [`VaultCommand`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct VaultOptions {
    /// Files, or the texts to encrypt. `-` is standard input.
    pub inputs: Vec<String>,
    /// The passwords. With none, and none in the configuration, one is asked for.
    pub passwords: Vec<VaultSource>,
    /// The password for [`VaultCommand::Rekey`] to change to.
    pub new_password: Option<VaultSource>,
    /// The label of the password that encrypts, if there are several.
    pub encrypt_with: Option<String>,
    /// Where the result goes in place of the input. `-` is standard output.
    pub output: Option<PathBuf>,
    /// The variables' names for the texts to encrypt.
    pub names: Vec<String>,
    /// The variable's name for the text on standard input.
    pub stdin_name: Option<String>,
    /// Ask for a text to encrypt.
    pub ask_for_text: bool,
}

struct Keeper<'a> {
    config: &'a Config,
    options: &'a VaultOptions,
    secrets: Secrets,
}

/// Carries out a vault command.
///
/// # Errors
/// If a file cannot be read or written, is not what the command needs, or no password opens it.
pub fn run_vault(config: &Config, command: VaultCommand, options: &VaultOptions) -> Result<()> {
    use VaultCommand::{Create, Decrypt, Edit, Encrypt, EncryptString, Rekey, View};
    let events = report::events(config, &Options::default(), Some("minimal"))?;
    if options.output.is_some() && options.inputs.len() > 1 && command != EncryptString {
        return Err(Error::new(Kind::Options, "At most one input file may be used with the --output option"));
    } else if command == Create && options.inputs.len() != 1 {
        return Err(Error::new(Kind::Options, "ansible-vault create can take only one filename argument"));
    }
    let is_new = matches!(command, Create | Encrypt | EncryptString);
    let mut secrets = Secrets::gather(config, &options.passwords, is_new, &events.notifier())?;
    if secrets.known.is_empty() {
        secrets = Secrets::read(config, &[VaultSource::Prompt], is_new, &events.notifier())?;
    }
    let keeper = Keeper { config, options, secrets };
    let standard_input = ["-".to_owned()];
    let mut files = if options.inputs.is_empty() { &standard_input[..] } else { &options.inputs }.iter().map(Path::new);
    match command {
        View => files.try_for_each(|file| write(Path::new("-"), &with_final_newline(keeper.open(file)?.0))),
        Create => files.try_for_each(|file| keeper.create(file)),
        Edit => files.try_for_each(|file| keeper.edit(file)),
        Decrypt => files
            .try_for_each(|file| write(keeper.output(file), &keeper.open(file)?.0))
            .map(|()| announce("Decryption")),
        Encrypt => files.try_for_each(|file| keeper.encrypt(file)).map(|()| announce("Encryption")),
        EncryptString => keeper.encrypt_strings().map(|()| announce("Encryption")),
        Rekey => keeper.rekey(files, &events.notifier()).map(|()| announce("Rekey")),
    }
}

impl Keeper<'_> {
    fn output<'p>(&'p self, input: &'p Path) -> &'p Path {
        self.options.output.as_deref().unwrap_or(input)
    }

    fn open(&self, file: &Path) -> Result<(Vec<u8>, &Secret)> {
        let content = read(file)?;
        if !vault::is_encrypted(&content) {
            return Err(Error::other(format!(
                "input is not vault encrypted data. {} is not a vault encrypted file",
                file.display()
            )));
        }
        self.secrets.open(&content).map_err(|error| Error::other(format!("{error} on {}", file.display())))
    }

    fn sealer<'s>(&self, secrets: &'s Secrets) -> Result<&'s Secret> {
        let configured = || self.config.text(&setting::DEFAULT_VAULT_ENCRYPT_IDENTITY);
        let labels = || secrets.known.iter().map(|secret| secret.label.as_str()).collect::<Value>();
        match (self.options.encrypt_with.clone().or_else(configured), &secrets.known[..]) {
            (Some(label), known) => known.iter().find(|secret| secret.label == label).ok_or_else(|| {
                Error::other(format!(
                    "Did not find a match for --encrypt-vault-id={label} in the known vault-ids {}",
                    labels()
                ))
            }),
            (None, [only]) => Ok(only),
            (None, _) => Err(Error::new(
                Kind::Options,
                format!(
                    "The vault-ids {} are available to encrypt. Specify the vault-id to encrypt with --encrypt-vault-id",
                    labels()
                ),
            )),
        }
    }

    fn seal(&self, plain: &[u8], secret: &Secret) -> String {
        let (password, label) = (&secret.password, Some(secret.label.as_str()));
        match self.config.text(&setting::VAULT_ENCRYPT_SALT) {
            Some(salt) => vault::encrypt_with_salt(plain, password, label, salt.as_bytes()),
            None => vault::encrypt(plain, password, label),
        }
    }

    fn encrypt(&self, file: &Path) -> Result<()> {
        let (secret, plain) = (self.sealer(&self.secrets)?, read(file)?);
        if vault::is_encrypted(&plain) {
            return Err(Error::other(format!("input is already encrypted: {}", file.display())));
        }
        write(self.output(file), self.seal(&plain, secret).as_bytes())
    }

    fn encrypt_strings(&self) -> Result<()> {
        let options = self.options;
        let mut texts: Vec<(Option<&String>, Vec<u8>)> = Vec::new();
        if options.ask_for_text {
            texts.push((options.names.first(), prompt::ask_secret("String to encrypt (hidden): ")?.into()));
        } else if options.inputs.is_empty()
            || options.stdin_name.is_some()
            || options.inputs.iter().any(|text| text == "-")
        {
            texts.push((options.stdin_name.as_ref(), read(Path::new("-"))?));
        }
        let given = options.inputs.iter().filter(|text| *text != "-").enumerate();
        texts.extend(given.map(|(index, text)| (options.names.get(index), text.clone().into())));
        let mut output = String::new();
        for (name, text) in texts {
            if text.is_empty() {
                return Err(Error::new(Kind::Options, "The plaintext provided was empty, not encrypting"));
            }
            output += &format!("{}!vault |\n", name.map(|name| format!("{name}: ")).unwrap_or_default());
            output.extend(
                self.seal(&text, self.sealer(&self.secrets)?).lines().map(|line| format!("          {line}\n")),
            );
        }
        write(self.output(Path::new("-")), output.as_bytes())
    }

    fn create(&self, file: &Path) -> Result<()> {
        if file.exists() {
            return Err(Error::other(format!("{} exists, please use 'edit' instead", file.display())));
        }
        let secret = self.sealer(&self.secrets)?;
        file.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| unusable(file, &error))?;
        write(file, self.seal(&self.in_editor(file, b"")?, secret).as_bytes())
    }

    fn edit(&self, file: &Path) -> Result<()> {
        let (before, secret) = self.open(file)?;
        let label = vault::vault_id(&read(file)?);
        let after = self.in_editor(file, &before)?;
        if after == before {
            return Ok(());
        }
        let same = Secret { label: label.unwrap_or_default(), password: secret.password.clone() };
        write(file, self.seal(&after, &same).as_bytes())
    }

    /// The plain text lies in a folder that only the user can enter, and only while the editor runs.
    fn in_editor(&self, file: &Path, content: &[u8]) -> Result<Vec<u8>> {
        let editor = self.config.text(&setting::EDITOR).unwrap_or_default();
        let failed = |problem: String| Error::other(format!("Unable to execute the command \"{editor}\": {problem}"));
        understudy_base::interrupt::clean_up_on_exit()?;
        let folder =
            understudy_modules::Scratch::new_in(&std::env::temp_dir()).map_err(|error| failed(error.to_string()))?;
        let scratch = folder.path().join(file.file_name().unwrap_or_default());
        write(&scratch, content)?;
        let words = shell::split(&editor).map_err(|error| failed(error.to_string()))?;
        let (program, arguments) = words.split_first().ok_or_else(|| failed("it is empty".into()))?;
        match process::Command::new(program).args(arguments).arg(&scratch).status() {
            Ok(status) if status.success() => read(&scratch),
            Ok(status) => Err(failed(status.to_string())),
            Err(error) => Err(failed(error.to_string())),
        }
    }

    fn rekey<'p>(&self, mut files: impl Iterator<Item = &'p Path>, notifier: &Notifier) -> Result<()> {
        let source = self.options.new_password.clone().unwrap_or(VaultSource::Prompt);
        let new = Secrets::read(self.config, &[source], true, notifier)?;
        let secret = self.sealer(&new)?;
        files.try_for_each(|file| write(file, self.seal(&self.open(file)?.0, secret).as_bytes()))
    }
}

fn with_final_newline(mut text: Vec<u8>) -> Vec<u8> {
    text.extend((text.last() != Some(&b'\n')).then_some(b'\n'));
    text
}

fn announce(what: &str) {
    if io::IsTerminal::is_terminal(&io::stdout()) {
        let _ = writeln!(io::stderr(), "{what} successful");
    }
}

fn unusable(file: &Path, error: &io::Error) -> Error {
    Error::other(format!("Unable to read or write {}: {error}", file.display()))
}

fn read(file: &Path) -> Result<Vec<u8>> {
    let mut content = Vec::new();
    let read =
        if file == Path::new("-") { io::stdin().read_to_end(&mut content).map(|_| content) } else { fs::read(file) };
    read.map_err(|error| unusable(file, &error))
}

/// Replaces the file, or what it links to, in one step. A new one is for its owner only.
fn write(file: &Path, content: &[u8]) -> Result<()> {
    let replace = || {
        let target = fs::canonicalize(file).or_else(|_| std::path::absolute(file))?;
        let mut new = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))?;
        new.write_all(content)?;
        if let Ok(old) = fs::metadata(&target) {
            new.as_file().set_permissions(old.permissions())?;
            // Only root may give a file away; anyone else makes it their own, as an editor would.
            let _ = fchown(new.as_file(), Some(old.uid()), Some(old.gid()));
        }
        new.persist(target).map(drop).map_err(|error| error.error)
    };
    let is_stream = fs::metadata(file).is_ok_and(|known| !known.is_file());
    let written = match file == Path::new("-") {
        true => io::stdout().write_all(content),
        false if is_stream => fs::write(file, content),
        false => replace(),
    };
    written.map_err(|error| unusable(file, &error))
}
