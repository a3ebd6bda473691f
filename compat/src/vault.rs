//! Ansible Vault's envelope, formats 1.1 and 1.2: AES-256-CTR and HMAC-SHA256, keyed by PBKDF2.

use aes::cipher::{KeyIvInit, StreamCipher};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

const MAGIC: &str = "$ANSIBLE_VAULT";
const ROUNDS: u32 = 10_000;
const BLOCK: usize = 16;
const LINE_WIDTH: usize = 80;

/// Why an envelope cannot be opened.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It has no vault header.
    #[error("input is not vault encrypted data")]
    NotEncrypted,
    /// Its header names a cipher other than AES256.
    #[error("{0} cipher could not be found")]
    UnknownCipher(String),
    /// Its body is damaged.
    #[error("Vault format error: the vault's body is damaged")]
    Malformed,
    /// Its body is not hexadecimal.
    #[error("Vault format unhexlify error: {0}")]
    NotHex(&'static str),
    /// The password is wrong, or the contents were changed.
    #[error("Decryption failed (no vault secrets were found that could decrypt)")]
    WrongPassword,
}

/// Whether data starts with a vault header.
pub fn is_encrypted(data: &[u8]) -> bool {
    let data = from_header(data);
    data.starts_with(MAGIC.as_bytes()) && data.is_ascii()
}

/// Without the byte order mark and the blank lines that an editor may have put first.
fn from_header(data: &[u8]) -> &[u8] {
    data.strip_prefix("\u{feff}".as_bytes()).unwrap_or(data).trim_ascii_start()
}

/// The id in a header of format 1.2.
pub fn vault_id(envelope: &[u8]) -> Option<String> {
    header_and_body(envelope).ok()?.0.get(3).map(|id| id.to_string())
}

/// Opens an envelope.
pub fn decrypt(envelope: &[u8], password: &[u8]) -> Result<Vec<u8>, Error> {
    let (header, body) = header_and_body(envelope)?;
    match header.get(2) {
        Some(&"AES256") => {}
        other => return Err(Error::UnknownCipher(other.unwrap_or(&"").to_string())),
    }
    let body = unhex(body.split_whitespace().collect::<String>().as_bytes())?;
    let parts: Result<Vec<_>, _> = body.splitn(3, |byte| *byte == b'\n').map(unhex).collect();
    let [salt, signature, mut data] = parts?.try_into().map_err(|_| Error::Malformed)?;
    let (mut cipher, signer) = derive(password, &salt);
    signer.chain_update(&data).verify_slice(&signature).map_err(|_| Error::WrongPassword)?;
    cipher.apply_keystream(&mut data);
    let padding =
        data.last().map(|byte| usize::from(*byte)).filter(|count| (1..=BLOCK.min(data.len())).contains(count));
    data.truncate(data.len() - padding.ok_or(Error::Malformed)?);
    Ok(data)
}

/// Seals data with a fresh salt. An id other than `default` gives format 1.2.
///
/// # Panics
/// If the operating system has no randomness to give.
pub fn encrypt(plain: &[u8], password: &[u8], id: Option<&str>) -> String {
    let mut salt = [0; 32];
    getrandom::fill(&mut salt).expect("the operating system gives random bytes");
    encrypt_with_salt(plain, password, id, &salt)
}

/// Seals data with a given salt, so that the same input gives the same envelope.
pub fn encrypt_with_salt(plain: &[u8], password: &[u8], id: Option<&str>, salt: &[u8]) -> String {
    let padding = BLOCK - plain.len() % BLOCK;
    let mut data = plain.to_vec();
    data.resize(plain.len() + padding, padding as u8);
    let (mut cipher, signer) = derive(password, salt);
    cipher.apply_keystream(&mut data);
    let signature = signer.chain_update(&data).finalize().into_bytes();
    let body = hex::encode([salt, &signature, &data].map(hex::encode).join("\n"));
    let mut envelope = match id.filter(|id| !matches!(*id, "" | "default")) {
        Some(id) => format!("{MAGIC};1.2;AES256;{id}\n"),
        None => format!("{MAGIC};1.1;AES256\n"),
    };
    for line in body.as_bytes().chunks(LINE_WIDTH) {
        envelope.push_str(&String::from_utf8_lossy(line));
        envelope.push('\n');
    }
    envelope
}

fn unhex(text: &[u8]) -> Result<Vec<u8>, Error> {
    hex::decode(text).map_err(|error| match error {
        hex::FromHexError::OddLength => Error::NotHex("Odd-length string"),
        _ => Error::NotHex("Non-hexadecimal digit found"),
    })
}

fn header_and_body(envelope: &[u8]) -> Result<(Vec<&str>, &str), Error> {
    let text =
        str::from_utf8(from_header(envelope)).ok().filter(|text| text.starts_with(MAGIC)).ok_or(Error::NotEncrypted)?;
    let (header, body) = text.split_once(['\n', '\r']).unwrap_or((text, ""));
    Ok((header.split(';').map(str::trim).collect(), body))
}

fn derive(password: &[u8], salt: &[u8]) -> (ctr::Ctr128BE<aes::Aes256>, Hmac<Sha256>) {
    let keys = pbkdf2::pbkdf2_hmac_array::<Sha256, 80>(password, salt, ROUNDS);
    let cipher = ctr::Ctr128BE::new_from_slices(&keys[..32], &keys[64..]).expect("the key and nonce have fixed sizes");
    (cipher, Hmac::new_from_slice(&keys[32..64]).expect("HMAC takes a key of any size"))
}
