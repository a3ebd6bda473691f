//! Digests, UUIDs and password hashes.

use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use base64::{Engine, alphabet};
use sha2::Digest;
use understudy_compat::rules::Rule;
use understudy_compat::{Value, binary};
use uuid::Uuid;

use super::Filters;
use crate::Random;
use crate::Templar;
use crate::call::Call;
use crate::error::{Error, Result, fail};

const SALT_ALPHABET: &str = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const CRYPT_DIGITS: &[u8] = b"./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
/// How the names of passlib's other schemes start.
const OTHER_SCHEMES: &str =
    "apr argon2 bcrypt_ bsd cisco des django grub hex ldap msdcc mssql mysql nthash oracle pbkdf2 phpass scr sha1 sun";

pub(super) const FILTERS: Filters = &[
    ("hash", |call| digest(call, call.bind(["hashtype"])?[0].str_or("sha1")?)),
    ("md5", |call| digest(call.bare()?, "md5")),
    ("sha1 checksum", |call| digest(call.bare()?, "sha1")),
    ("to_uuid", to_uuid),
    ("password_hash", password_hash),
];

fn digest(call: &Call, algorithm: &str) -> Result<Value> {
    fn of<D: Digest>(text: &str) -> String {
        hex::encode(D::digest(binary::to_bytes(text)))
    }
    let run = match algorithm.to_lowercase().as_str() {
        "md5" => of::<md5::Md5>,
        "sha1" => of::<sha1::Sha1>,
        "sha224" => of::<sha2::Sha224>,
        "sha256" => of::<sha2::Sha256>,
        "sha384" => of::<sha2::Sha384>,
        "sha512" => of::<sha2::Sha512>,
        "sha512_224" => of::<sha2::Sha512_224>,
        "sha512_256" => of::<sha2::Sha512_256>,
        "sha3_224" => of::<sha3::Sha3_224>,
        "sha3_256" => of::<sha3::Sha3_256>,
        "sha3_384" => of::<sha3::Sha3_384>,
        "sha3_512" => of::<sha3::Sha3_512>,
        "blake2b" => of::<blake2::Blake2b512>,
        "blake2s" => of::<blake2::Blake2s256>,
        _ => fail!("unsupported hash type {algorithm}"),
    };
    Ok(run(&call.data()?).into())
}

fn to_uuid(call: &Call) -> Result<Value> {
    let namespace = call.bind(["namespace"])?[0].or("361E6D51-FAEC-444A-9079-341386DA8E2E").to_string();
    let Ok(namespace) = Uuid::parse_str(&namespace) else { fail!("Invalid value '{namespace}' for 'namespace'") };
    let digest = sha1::Sha1::new().chain_update(namespace.as_bytes()).chain_update(call.data()?.as_bytes()).finalize();
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| digest[at])).into_uuid().to_string().into())
}

fn password_hash(call: &Call) -> Result<Value> {
    let [scheme, salt, salt_size, rounds, ident] = call.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let (password, scheme) = (&call.str_or_bytes()?, scheme.str_or("sha512")?);
    let salt_size = salt_size.given().map(|_| salt_size.size()).transpose()?;
    let salt = match salt.given().filter(|salt| salt.is_truthy()) {
        Some(given) => given.clone(),
        None => call.templar.impure("password_hash", || new_salt(scheme, salt_size).map(Value::from))?,
    };
    let rounds = rounds.given().map(|_| rounds.int()).transpose()?;
    let salt = call.templar.salt_in_hash(scheme, &salt.to_string())?;
    hash_password(password, scheme, &salt, rounds, ident.optional_str()?).map(Value::from)
}

impl Templar<'_> {
    /// The salt for [`hash_password`] that the release in force makes of a given one.
    #[doc(hidden)]
    pub fn salt_in_hash(&self, scheme: &str, given: &str) -> Result<String> {
        let (id, size, _) = scheme_of(scheme)?;
        // `hash_password` refuses a salt that is not valid.
        if !self.has(Rule::SaltsAreEncoded) || !is_salt(given, size) {
            return Ok(given.into());
        }
        // libxcrypt takes the given salt for random bytes, and encodes whole groups of them but the last.
        let (bytes, least) = (given.as_bytes(), if id == "2" { 16 } else { 3 });
        if bytes.len() < least {
            fail!("Could not hash the secret: the salt needs at least {least} characters");
        } else if id == "2" {
            return Ok(GeneralPurpose::new(&alphabet::BCRYPT, NO_PAD).encode(&bytes[..least]));
        }
        let numbers = bytes[..bytes.len() - 1].chunks_exact(3).map(|it| u32::from_le_bytes([it[0], it[1], it[2], 0]));
        let digits = numbers.flat_map(|number| [0, 6, 12, 18].map(|shift| (number >> shift) as usize & 63));
        Ok(digits.map(|digit| char::from(CRYPT_DIGITS[digit])).take(size).collect())
    }
}

fn is_salt(salt: &str, size: usize) -> bool {
    salt.len() <= size && salt.chars().all(|c| SALT_ALPHABET.contains(c))
}

/// A scheme's id, the size of its salt, and its usual number of rounds.
fn scheme_of(name: &str) -> Result<(&'static str, usize, i64)> {
    Ok(match name.trim_end_matches("_crypt") {
        "md5" => ("1", 8, 0),
        "sha256" => ("5", 16, 535_000),
        "sha512" => ("6", 16, 656_000),
        "blowfish" | "bcrypt" => ("2", 22, 12),
        _ if OTHER_SCHEMES.split(' ').any(|start| name.starts_with(start)) => {
            fail!("{name} is not in the list of supported passlib algorithms: md5, blowfish, sha256, sha512")
        }
        _ => fail!("password hashing does not support '{name}': use md5, blowfish, sha256 or sha512"),
    })
}

/// A random salt for [`hash_password`], of the scheme's own size unless one is given.
pub fn new_salt(scheme: &str, size: Option<usize>) -> Result<String> {
    Random::new(&Value::None)?.word(SALT_ALPHABET, size.unwrap_or(scheme_of(scheme)?.1))
}

/// A password as `/etc/shadow` has it. `ident` is the revision of bcrypt.
#[expect(deprecated, reason = "hosts still use the weaker schemes")]
pub fn hash_password(
    password: &str,
    scheme: &str,
    salt: &str,
    rounds: Option<i64>,
    ident: Option<&str>,
) -> Result<String> {
    let (id, salt_size, usual_rounds) = scheme_of(scheme)?;
    if !is_salt(salt, salt_size) {
        fail!("Could not hash the secret: the salt takes up to {salt_size} letters, digits, dots and slashes");
    }
    let rounds = rounds.unwrap_or(usual_rounds);
    let setup =
        if id == "1" || rounds == 5000 { format!("${id}${salt}") } else { format!("${id}$rounds={rounds}${salt}") };
    let hashed = match id {
        "1" => pwhash::md5_crypt::hash_with(&*setup, password),
        "5" => pwhash::sha256_crypt::hash_with(&*setup, password),
        "6" => pwhash::sha512_crypt::hash_with(&*setup, password),
        _ => pwhash::bcrypt::hash_with(&*format!("${}${rounds:02}${salt}", ident.unwrap_or("2b")), password),
    };
    hashed.map_err(|error| Error::other(error).prefixed("Could not hash the secret: "))
}
