//! The filters and tests that the user's plugins spell out, which win over builtins of the same name.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::RwLock;

use super::{Catalog, Kind};

#[derive(Default)]
pub(super) struct Functions {
    /// Every call of a builtin asks, and most projects declare nothing.
    has_any: AtomicBool,
    filters: RwLock<HashSet<String>>,
    tests: RwLock<HashSet<String>>,
}

impl Functions {
    fn of(&self, kind: Kind) -> Option<&RwLock<HashSet<String>>> {
        match kind {
            Kind::Filter => Some(&self.filters),
            Kind::Test => Some(&self.tests),
            _ => None,
        }
    }
}

impl Catalog {
    pub(super) fn note_functions(&self, kind: Kind, folder: &Path) {
        // Ours stand in for the filters of this role on purpose, so that openshift-ansible runs without Python.
        let is_replaced = folder.parent().is_some_and(|role| role.ends_with("lib_utils"));
        let Some(names) = self.declared.of(kind).filter(|_| !is_replaced) else { return };
        for code in self.listing(folder, kind, 0).values().filter_map(|file| fs::read_to_string(file).ok()) {
            names.write().extend(keys_in(&code, kind).map(str::to_owned));
            self.declared.has_any.store(true, Ordering::Release);
        }
    }

    /// Whether a plugin seems to define this name, and can be run. Only running it tells for sure.
    pub fn declares_function(&self, kind: Kind, name: &str) -> bool {
        self.declared.has_any.load(Ordering::Acquire)
            && self.declared.of(kind).is_some_and(|names| names.read().contains(name))
            && self.library().is_some()
    }
}

/// The quoted keys after `def filters(` or `def tests(`.
fn keys_in(code: &str, kind: Kind) -> impl Iterator<Item = &str> {
    let (_, method) = code.split_once(&format!("def {}s(", kind.name())).unwrap_or_default();
    let before_colons = method.split(':').filter_map(|part| part.trim_end().strip_suffix(['"', '\'']));
    before_colons.filter_map(|part| part.rsplit(['"', '\'']).next())
}

#[test]
fn finds_only_the_keys_of_the_method() {
    let code = "x = {'early': 1}\ndef filters(self):\n    return {'one': f, \"two\" : g}";
    assert_eq!(keys_in(code, Kind::Filter).collect::<Vec<_>>(), ["one", "two"]);
    assert_eq!(keys_in(code, Kind::Test).count(), 0);
}
