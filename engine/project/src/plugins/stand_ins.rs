//! The modules of other collections than `ansible.builtin` that a native module may stand in for.

use std::fs;
use std::ops::RangeInclusive;

use super::Catalog;
use super::collections::{BUILTIN, LEGACY, split};

struct Collection {
    name: &'static str,
    /// The major and minor versions that the native modules follow. They decline what differs among these.
    releases: RangeInclusive<(u32, u32)>,
    /// Ansible redirects each of these short names to the collection.
    modules: &'static [&'static str],
}

const COLLECTIONS: &[Collection] = &[
    Collection {
        name: "ansible.posix",
        releases: (1, 6)..=(2, u32::MAX),
        modules: &["authorized_key", "mount", "sysctl"],
    },
    Collection { name: "community.crypto", releases: (2, 22)..=(3, u32::MAX), modules: &["openssh_keypair"] },
    Collection {
        name: "community.general",
        releases: (10, 0)..=(14, u32::MAX),
        modules: &["ini_file", "modprobe", "pam_limits", "pamd"],
    },
];

/// The collection and the short name of each.
pub fn stand_ins() -> impl Iterator<Item = (&'static str, &'static str)> {
    COLLECTIONS.iter().flat_map(|collection| collection.modules.iter().map(|module| (collection.name, *module)))
}

/// The one that `name` in `collection` is, or that Ansible redirects it to.
pub(super) fn named(collection: &str, name: &str) -> Option<(&'static str, &'static str)> {
    stand_ins().find(|(own, module)| *module == name && [own, BUILTIN, LEGACY].contains(&collection))
}

impl Catalog {
    /// The native module for an installed one. A checkout or a collection of the user's own making has no
    /// `MANIFEST.json`, and another release may behave otherwise, so those keep their modules.
    pub(super) fn stand_in_for(&self, full_name: &str) -> Option<&'static str> {
        let (collection, name) = split(full_name)?;
        let known = COLLECTIONS.iter().find(|known| known.name == collection)?;
        let module = known.modules.iter().find(|module| **module == name)?;
        let manifest = fs::read(self.collection(collection)?.join("MANIFEST.json")).ok()?;
        let manifest: serde_json::Value = serde_json::from_slice(&manifest).ok()?;
        let mut numbers = manifest["collection_info"]["version"].as_str()?.split('.').map(|number| number.parse().ok());
        known.releases.contains(&(numbers.next()??, numbers.next()??)).then_some(*module)
    }
}
