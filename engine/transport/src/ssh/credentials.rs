//! Chooses the keys to offer, before connecting. A login that libssh2 begins and cannot finish counts against the
//! controller under sshd's `PerSourcePenalties`, so any doubt leaves the whole login to the system's `ssh`.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use ssh2::{Agent, PublicKey};

use super::settings::Settings;
use super::tokens;
use crate::target::Ssh;

/// One key to offer.
pub(super) enum Key {
    InAgent(PublicKey),
    File { private: PathBuf, certificate: Option<PathBuf> },
}

/// The keys that `ssh` would offer, or why only `ssh` can make this login.
pub(super) fn keys(settings: &Settings, options: &Ssh, agent: Option<&Agent>) -> Result<Vec<Key>, String> {
    if options.private_key.is_none() && settings.allows("gssapi-with-mic") && *HAS_KERBEROS_TICKET {
        return Err("there is a Kerberos ticket".into());
    }
    if !settings.allows("publickey") {
        return Ok(Vec::new());
    }
    let order = settings.get("preferredauthentications").unwrap_or_default();
    if options.password.is_some() && order.split(',').take_while(|method| *method != "publickey").any(is_by_password) {
        return Err("the password is preferred to the keys".into());
    }
    let mut in_agent = agent.and_then(|agent| agent.identities().ok()).unwrap_or_default();
    let (mut first, mut files) = (Vec::new(), Vec::new());
    for written in settings.all("identityfile") {
        let path = tokens::expand(written, settings).ok_or_else(|| format!("only ssh can expand {written}"))?;
        let file = KeyFile::read(&path);
        let loaded = in_agent.iter().position(|key| Some(key.blob()) == file.public.as_deref());
        match loaded.filter(|_| file.certificate.is_none()) {
            Some(index) => first.push(Key::InAgent(in_agent.remove(index))),
            // A key that was named goes first, before the agent's keys use up the attempts that sshd allows.
            None if options.private_key.is_some() => first.extend(file.offer(settings, options)?),
            None => files.extend(file.offer(settings, options)?),
        }
    }
    if settings.get("identitiesonly") != Some("yes") {
        first.extend(in_agent.into_iter().map(Key::InAgent));
    }
    let mut offered = Vec::new();
    for key in first.into_iter().chain(files) {
        match &key {
            Key::InAgent(public) if !is_accepted(public.blob(), settings)? => {}
            _ => offered.push(key),
        }
    }
    Ok(offered)
}

fn is_by_password(method: &str) -> bool {
    matches!(method, "password" | "keyboard-interactive")
}

static HAS_KERBEROS_TICKET: LazyLock<bool> = LazyLock::new(|| {
    let status = Command::new("klist").arg("-s").stdin(Stdio::null()).stderr(Stdio::null()).status();
    status.is_ok_and(|status| status.success())
});

/// Whether `PubkeyAcceptedAlgorithms` lets `ssh` offer this public key. An error if libssh2 could not do the same.
fn is_accepted(public: &[u8], settings: &Settings) -> Result<bool, String> {
    let kind = String::from_utf8_lossy(next_field(&mut &*public).unwrap_or_default());
    let list = settings.get("pubkeyacceptedalgorithms").or(settings.get("pubkeyacceptedkeytypes"));
    let has = |name: &str| list.is_none_or(|list| list.split(',').any(|listed| listed == name));
    match &*kind {
        "ssh-rsa" if has("rsa-sha2-512") && has("rsa-sha2-256") => Ok(true),
        "ssh-rsa" if !["rsa-sha2-512", "rsa-sha2-256", "ssh-rsa"].into_iter().any(has) => Ok(false),
        _ if kind.starts_with("ssh-ed25519") || kind.starts_with("ecdsa-sha2-") => Ok(has(&kind)),
        _ => Err(format!("a key is of the type {kind}")),
    }
}

/// Takes one field, with its length before it, off the front of SSH's binary format.
fn next_field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
    *bytes = rest;
    Some(field)
}

/// What can be learned of an `IdentityFile` without its passphrase.
struct KeyFile<'a> {
    path: &'a Path,
    text: Option<String>,
    public: Option<Vec<u8>>,
    certificate: Option<(PathBuf, Vec<u8>)>,
    is_encrypted: bool,
}

impl KeyFile<'_> {
    fn read(path: &Path) -> KeyFile<'_> {
        let beside = |suffix: &str| {
            let file = PathBuf::from(format!("{}{suffix}", path.display()));
            let blob = BASE64_STANDARD.decode(fs::read_to_string(&file).ok()?.split_whitespace().nth(1)?).ok()?;
            Some((file, blob))
        };
        let text = fs::read_to_string(path).ok();
        let (cipher, embedded) = text.as_deref().and_then(openssh_header).unzip();
        KeyFile {
            path,
            public: embedded.or_else(|| Some(beside(".pub").or_else(|| beside(""))?.1)),
            certificate: beside("-cert.pub"),
            is_encrypted: cipher.is_some_and(|name| name != b"none") || text.iter().any(|it| it.contains("ENCRYPTED")),
            text,
        }
    }

    fn offer(self, settings: &Settings, options: &Ssh) -> Result<Option<Key>, String> {
        let shown = self.path.display();
        let is_exposed =
            |found: fs::Metadata| found.uid() == rustix::process::getuid().as_raw() && found.mode() & 0o77 != 0;
        match &self.text {
            None if self.certificate.is_none() => return Ok(None),
            Some(text) if text.contains("PRIVATE KEY-----") && !text.contains("BEGIN DSA") => {}
            _ => return Err(format!("{shown} is not a private key that libssh2 reads")),
        }
        if self.path.metadata().is_ok_and(is_exposed) {
            return Err(format!("other users can read {shown}"));
        }
        if self.is_encrypted && options.passphrase.is_none() {
            return Err(format!("{shown} has a passphrase"));
        }
        let accepts = |public: &[u8]| is_accepted(public, settings);
        let certificate = match self.certificate {
            Some((file, blob)) if accepts(&blob)? => Some(file),
            _ => None,
        };
        let is_offered = certificate.is_some() || self.public.as_deref().map_or(Ok(true), accepts)?;
        Ok(is_offered.then(|| Key::File { private: self.path.to_owned(), certificate }))
    }
}

/// The cipher's name and the public key, from a private key in OpenSSH's own format.
fn openssh_header(text: &str) -> Option<(Vec<u8>, Vec<u8>)> {
    let encoded: String = text.lines().map(str::trim).filter(|line| !line.starts_with("-----")).collect();
    let decoded = BASE64_STANDARD.decode(encoded).ok()?;
    let mut rest = decoded.strip_prefix(b"openssh-key-v1\0")?;
    let (cipher, _kdf, _kdf_options) = (next_field(&mut rest)?, next_field(&mut rest)?, next_field(&mut rest)?);
    let mut after_count = rest.get(4..)?;
    Some((cipher.to_vec(), next_field(&mut after_count)?.to_vec()))
}
