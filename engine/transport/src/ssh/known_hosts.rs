//! The keys in `known_hosts` files. Certificate authorities are left to the system's ssh.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;
use wildmatch::WildMatch;

/// What the files say about one host.
#[derive(Default)]
pub(super) struct KnownKeys {
    /// Each key's type and its encoding.
    trusted: Vec<(String, Vec<u8>)>,
    revoked: Vec<Vec<u8>>,
}

impl KnownKeys {
    /// `name` is `host`, or `[host]:port` for another port than 22.
    pub(super) fn add_from(&mut self, text: &str, name: &str) {
        for line in text.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["@revoked", _, _, key, ..] => self.revoked.extend(BASE64_STANDARD.decode(key)),
                [hosts, kind, key, ..] if !hosts.starts_with(['#', '@']) && names_host(hosts, name) => {
                    self.trusted.extend(BASE64_STANDARD.decode(key).map(|key| (kind.to_owned(), key)));
                }
                _ => {}
            }
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.trusted.is_empty()
    }

    pub(super) fn trusts(&self, key: &[u8]) -> bool {
        self.trusted.iter().any(|(_, known)| known == key) && !self.revokes(key)
    }

    pub(super) fn revokes(&self, key: &[u8]) -> bool {
        self.revoked.iter().any(|revoked| revoked == key)
    }

    /// Whether a known key can sign with this host key algorithm.
    pub(super) fn has_key_for(&self, algorithm: &str) -> bool {
        let kind = if algorithm.starts_with("rsa-sha2-") { "ssh-rsa" } else { algorithm };
        self.trusted.iter().any(|(known, _)| known == kind)
    }
}

fn names_host(hosts: &str, name: &str) -> bool {
    let Some((salt, hash)) = hosts.strip_prefix("|1|").and_then(|hashed| hashed.split_once('|')) else {
        let matches = |pattern: &str| match pattern.contains(['*', '?']) {
            true => WildMatch::new_case_insensitive(pattern).matches(name),
            false => pattern.eq_ignore_ascii_case(name),
        };
        let mut patterns = hosts.split(',');
        return patterns.clone().any(matches)
            && !patterns.any(|pattern| pattern.strip_prefix('!').is_some_and(matches));
    };
    let (Ok(salt), Ok(hash)) = (BASE64_STANDARD.decode(salt), BASE64_STANDARD.decode(hash)) else { return false };
    Hmac::<Sha1>::new_from_slice(&salt).is_ok_and(|mac| mac.chain_update(name).verify_slice(&hash).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trusts(text: &str, name: &str) -> bool {
        let mut keys = KnownKeys::default();
        keys.add_from(text, name);
        keys.trusts(b"key")
    }

    #[test]
    fn trusts_only_an_entry_for_this_host_and_port() {
        assert!(trusts("other,Web ssh-ed25519 a2V5 comment", "web"));
        assert!(trusts("[w?b*]:2222,!db ssh-ed25519 a2V5", "[web1]:2222"));
        assert!(!trusts("web ssh-ed25519 a2V5", "[web]:2222"));
        assert!(!trusts("web ssh-ed25519 b3RoZXI=", "web"));
        assert!(!trusts("#x,web ssh-ed25519 a2V5", "web"));
        assert!(!trusts("web,!w* ssh-ed25519 a2V5", "web"));
        assert!(!trusts("@cert-authority web ssh-ed25519 a2V5", "web"));
        assert!(!trusts("web ssh-ed25519 a2V5\n@revoked * ssh-ed25519 a2V5", "web"));
    }
}
