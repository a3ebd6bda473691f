//! Digests, UUIDs and password hashes.

use sha2::Digest;
use understudy_compat::Value;
use uuid::Uuid;

use super::Filters;
use crate::Random;
use crate::call::Call;
use crate::error::{Error, Result, fail};

const SALT_ALPHABET: &str = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

pub(super) const FILTERS: Filters = &[
    ("hash", |call| digest(call, call.bind(["hashtype"])?[0].str_or("sha1")?)),
    ("md5", |call| digest(call.bare()?, "md5")),
    ("sha1 checksum", |call| digest(call.bare()?, "sha1")),
    ("to_uuid", to_uuid),
    ("password_hash", password_hash),
];

fn digest(call: &Call, algorithm: &str) -> Result<Value> {
    fn of<D: Digest>(text: &str) -> String {
        hex::encode(D::digest(text))
    }
    let run = match algorithm.to_lowercase().as_str() {
        "md5" => of::<md5::Md5>,
        "sha1" => of::<sha1::Sha1>,
        "sha224" => of::<sha2::Sha224>,
        "sha256" => of::<sha2::Sha256>,
        "sha384" => of::<sha2::Sha384>,
        "sha512" => of::<sha2::Sha512>,
        "sha3_224" => of::<sha3::Sha3_224>,
        "sha3_256" => of::<sha3::Sha3_256>,
        "sha3_384" => of::<sha3::Sha3_384>,
        "sha3_512" => of::<sha3::Sha3_512>,
        "blake2b" => of::<blake2::Blake2b512>,
        "blake2s" => of::<blake2::Blake2s256>,
        _ => fail!("unsupported hash type {algorithm}"),
    };
    Ok(run(&call.text()?).into())
}

fn to_uuid(call: &Call) -> Result<Value> {
    let namespace = call.bind(["namespace"])?[0].str_or("361E6D51-FAEC-444A-9079-341386DA8E2E")?;
    let Ok(namespace) = Uuid::parse_str(namespace) else { fail!("Invalid value '{namespace}' for 'namespace'") };
    let digest = sha1::Sha1::new().chain_update(namespace.as_bytes()).chain_update(call.text()?.as_bytes()).finalize();
    Ok(uuid::Builder::from_sha1_bytes(std::array::from_fn(|at| digest[at])).into_uuid().to_string().into())
}

#[expect(deprecated, reason = "hosts still use the weaker schemes")]
fn password_hash(call: &Call) -> Result<Value> {
    let [scheme, salt, salt_size, rounds, ident] = call.bind(["hashtype", "salt", "salt_size", "rounds", "ident"])?;
    let (password, scheme) = (call.str()?, scheme.str_or("sha512")?);
    let (id, usual_salt_size, usual_rounds) = match scheme.trim_end_matches("_crypt") {
        "md5" => ("1", 8, 0),
        "sha256" => ("5", 16, 535_000),
        "sha512" => ("6", 16, 656_000),
        "blowfish" | "bcrypt" => ("2", 22, 12),
        _ => fail!("{scheme} is not in the list of supported passlib algorithms: md5, blowfish, sha256, sha512"),
    };
    let salt = match salt.given().filter(|salt| salt.is_truthy()) {
        Some(given) => given.to_string(),
        None => call
            .templar
            .impure("password_hash", || {
                Ok(Random::new(&Value::None)?.word(SALT_ALPHABET, salt_size.size_or(usual_salt_size)?)?.into())
            })?
            .to_string(),
    };
    if salt.len() > usual_salt_size as usize || !salt.chars().all(|c| SALT_ALPHABET.contains(c)) {
        fail!("Could not hash the secret: the salt takes up to {usual_salt_size} letters, digits, dots and slashes");
    }
    let rounds = rounds.int_or(usual_rounds)?;
    let setup =
        if id == "1" || rounds == 5000 { format!("${id}${salt}") } else { format!("${id}$rounds={rounds}${salt}") };
    let hashed = match id {
        "1" => pwhash::md5_crypt::hash_with(&*setup, password),
        "5" => pwhash::sha256_crypt::hash_with(&*setup, password),
        "6" => pwhash::sha512_crypt::hash_with(&*setup, password),
        _ => pwhash::bcrypt::hash_with(&*format!("${}${rounds:02}${salt}", ident.str_or("2b")?), password),
    };
    hashed.map(Value::from).map_err(|error| Error::other(error).prefixed("Could not hash the secret: "))
}
