//! Encrypting what a journal records once the run has touched a secret.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{env, fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};
use chacha20poly1305::aead::{Aead, Generate, KeyInit};
use chacha20poly1305::{Key, XChaCha20Poly1305, XNonce};
use understudy_compat::{Value, json};

use super::entry::Payload;

const KEY_VARIABLE: &str = "UNDERSTUDY_JOURNAL_KEY";
const NONCE_SIZE: usize = 24;

pub(super) struct Seal {
    key_file: PathBuf,
    cipher: OnceLock<Result<XChaCha20Poly1305, String>>,
}

impl Seal {
    pub fn beside(journal: &Path) -> Seal {
        let mut name = OsString::from(journal);
        name.push(".key");
        Seal { key_file: name.into(), cipher: OnceLock::new() }
    }

    pub fn close(&self, value: Value) -> Result<Payload, String> {
        let nonce = XNonce::generate();
        let sealed = self.cipher(true)?.encrypt(&nonce, json::dump(&value, &json::Style::default()).as_bytes());
        let sealed = sealed.map_err(|_| "an entry is too large to encrypt")?;
        Ok(Payload::Sealed(BASE64_STANDARD.encode([&nonce[..], &sealed].concat())))
    }

    pub fn open(&self, payload: Payload) -> Result<Value, String> {
        let text = match payload {
            Payload::Plain(value) => return Ok(value),
            Payload::Sealed(text) => text,
        };
        let cipher = self.cipher(false)?;
        let open = || {
            let bytes = BASE64_STANDARD.decode(text).ok()?;
            let (nonce, sealed) = bytes.split_at_checked(NONCE_SIZE)?;
            json::parse(std::str::from_utf8(&cipher.decrypt(&XNonce::try_from(nonce).ok()?, sealed).ok()?).ok()?).ok()
        };
        open().ok_or_else(|| format!("it does not open with the key in {KEY_VARIABLE} or {}", self.key_file.display()))
    }

    fn cipher(&self, may_create: bool) -> Result<&XChaCha20Poly1305, String> {
        let load = || {
            let file = self.key_file.display();
            let key = env::var(KEY_VARIABLE).or_else(|_| match fs::read_to_string(&self.key_file) {
                Err(error) if may_create && error.kind() == io::ErrorKind::NotFound => self.create_key(),
                read => read,
            });
            let key = key
                .map_err(|error| format!("it holds secrets, and needs the key in {file} or {KEY_VARIABLE}: {error}"))?;
            let cipher =
                BASE64_STANDARD.decode(key.trim()).ok().and_then(|key| XChaCha20Poly1305::new_from_slice(&key).ok());
            cipher.ok_or_else(|| format!("the key in {KEY_VARIABLE} or {file} is not 32 bytes in base64"))
        };
        self.cipher.get_or_init(load).as_ref().map_err(Clone::clone)
    }

    fn create_key(&self) -> io::Result<String> {
        let key = BASE64_STANDARD.encode(Key::generate());
        // Half a key, left by a kill or a full disk, would stop every later run.
        let mut file = tempfile::NamedTempFile::new_in(self.key_file.with_file_name("."))?;
        writeln!(file, "{key}")?;
        file.as_file().sync_all()?;
        file.persist_noclobber(&self.key_file)?;
        fs::File::open(self.key_file.with_file_name("."))?.sync_all()?;
        Ok(key)
    }
}
