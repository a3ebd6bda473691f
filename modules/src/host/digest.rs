//! Checksums of files.

use std::io::{self, Read};
use std::path::Path;

use sha1::digest::DynDigest;

use super::fs;

pub(crate) const ALGORITHMS: &[&str] = &["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

/// A file's digest in hexadecimal, by `md5`, `sha1`, `sha224`, `sha256`, `sha384` or `sha512`.
pub fn of_file(algorithm: &str, path: impl AsRef<Path>) -> io::Result<String> {
    Ok(of_stream(algorithm, &mut fs::open(path)?)?.0)
}

/// The checksum and the length of `content`.
pub(crate) fn of_stream(algorithm: &str, content: &mut dyn Read) -> io::Result<(String, u64)> {
    let mut hash: Box<dyn DynDigest> = match algorithm {
        "md5" => Box::<md5::Md5>::default(),
        "sha1" => Box::<sha1::Sha1>::default(),
        "sha224" => Box::<sha2::Sha224>::default(),
        "sha256" => Box::<sha2::Sha256>::default(),
        "sha384" => Box::<sha2::Sha384>::default(),
        "sha512" => Box::<sha2::Sha512>::default(),
        other => return Err(io::Error::other(format!("unknown algorithm '{other}'"))),
    };
    let (mut size, mut chunk) = (0, [0; 32 << 10]);
    loop {
        let length = content.read(&mut chunk)?;
        if length == 0 {
            return Ok((hex::encode(hash.finalize()), size));
        }
        hash.update(&chunk[..length]);
        size += length as u64;
    }
}

/// The SHA-1 of a regular file that can be read.
pub(crate) fn checksum(path: impl AsRef<Path>) -> Option<String> {
    fs::is_file(&path).then(|| of_file("sha1", path).ok())?
}
