//! Expands `~`, `%` tokens and `${NAME}` in an `IdentityFile`, which `ssh -G` prints as it was written.

use std::ffi::CStr;
use std::path::PathBuf;
use std::sync::LazyLock;

use sha1::{Digest, Sha1};

use super::settings::Settings;

/// The local user's name and home folder. ssh takes them from the password database, and ignores `HOME`.
static ACCOUNT: LazyLock<Option<(String, String)>> = LazyLock::new(|| {
    let (mut entry, mut buffer, mut found) = (std::mem::MaybeUninit::uninit(), vec![0; 16 << 10], std::ptr::null_mut());
    // SAFETY: every pointer is valid, and the strings are read while `buffer`, which holds them, is alive.
    // rustix has no password database.
    unsafe {
        libc::getpwuid_r(libc::getuid(), entry.as_mut_ptr(), buffer.as_mut_ptr(), buffer.len(), &mut found);
        let text = |field| CStr::from_ptr(field).to_string_lossy().into_owned();
        found.as_ref().map(|entry| (text(entry.pw_name), text(entry.pw_dir)))
    }
});

/// `None` if it holds something that only ssh can expand.
pub(super) fn expand(path: &str, settings: &Settings) -> Option<PathBuf> {
    let (mut expanded, mut rest) = match path.strip_prefix('~') {
        Some(rest) if rest.starts_with('/') => (token('d', settings)?, rest),
        Some(_) => return None,
        None => (String::new(), path),
    };
    while let Some(first) = rest.chars().next() {
        rest = if let Some(after) = rest.strip_prefix("${") {
            let (name, after) = after.split_once('}')?;
            expanded += &std::env::var(name).ok()?;
            after
        } else if first == '%' {
            expanded += &token(rest[1..].chars().next()?, settings)?;
            &rest[2..]
        } else {
            expanded.push(first);
            &rest[first.len_utf8()..]
        };
    }
    Some(expanded.into())
}

fn token(letter: char, settings: &Settings) -> Option<String> {
    let setting = |name| settings.get(name).map(str::to_owned);
    let local_host = || rustix::system::uname().nodename().to_string_lossy().into_owned();
    match letter {
        '%' => Some("%".into()),
        'C' => {
            let parts = "lhpr".chars().map(|part| token(part, settings)).collect::<Option<String>>()?;
            Some(Sha1::digest(parts).iter().map(|byte| format!("{byte:02x}")).collect())
        }
        'd' => ACCOUNT.clone().map(|(_, home)| home),
        'h' => setting("hostname"),
        'i' => Some(rustix::process::getuid().as_raw().to_string()),
        'k' => setting("hostkeyalias").or_else(|| setting("host")),
        'L' => local_host().split('.').next().map(str::to_owned),
        'l' => Some(local_host()),
        'n' => setting("host"),
        'p' => setting("port"),
        'r' => setting("user"),
        'u' => ACCOUNT.clone().map(|(name, _)| name),
        _ => None,
    }
}
