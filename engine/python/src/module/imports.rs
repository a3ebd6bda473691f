//! Which parts of `module_utils` a module needs, read from its import statements.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;
use understudy_project::plugins::{Catalog, Kind, Library};

/// What the library imports by a computed name, if it has it.
const ALWAYS: [&str; 3] = [
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
];

/// One Python file.
pub(super) struct Unit {
    /// Such as `ansible.module_utils.basic`.
    pub name: String,
    /// Empty for code that we made up.
    pub file: PathBuf,
    pub is_package: bool,
    pub source: Arc<[u8]>,
}

impl Unit {
    fn made_up(name: &str, is_package: bool, source: String) -> Unit {
        Unit { name: name.to_owned(), file: PathBuf::new(), is_package, source: source.as_bytes().into() }
    }

    /// Every name that its import statements may mean. `from a import b` may mean a module `a.b`.
    fn imported_names(&self) -> Vec<String> {
        let text = String::from_utf8_lossy(&self.source);
        let mut lines = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim());
        let mut names = Vec::new();
        while let Some(line) = lines.next() {
            let starts = |part: &&str| part.starts_with("from ") || part.starts_with("import ");
            let Some(statement) = line.split([':', ';']).map(str::trim).find(starts) else { continue };
            let mut statement = statement.to_owned();
            while statement.ends_with('\\') || (statement.contains("import (") && !statement.contains(')')) {
                let Some(more) = lines.next() else { break };
                statement = format!("{} {more}", statement.trim_end_matches('\\'));
            }
            let Some((before, listed)) = statement.split_once("import ") else { continue };
            let listed = listed.split(',').filter_map(|item| item.split([' ', '(', ')']).find(|word| !word.is_empty()));
            match before.strip_prefix("from ").and_then(|origin| self.absolute(origin.trim())) {
                Some(origin) => names.extend(listed.map(|item| format!("{origin}.{item}"))),
                None => names.extend(listed.map(str::to_owned)),
            }
        }
        names
    }

    fn absolute(&self, origin: &str) -> Option<String> {
        let rest = origin.trim_start_matches('.');
        let dots = origin.len() - rest.len();
        if dots == 0 {
            return Some(origin.to_owned());
        }
        let mut parts: Vec<_> = self.name.split('.').collect();
        parts.truncate((parts.len() + usize::from(self.is_package)).checked_sub(dots)?);
        parts.extend(Some(rest).filter(|rest| !rest.is_empty()));
        Some(parts.join("."))
    }
}

/// A unit, with the names that it imports.
type Scanned = (Arc<Unit>, Vec<String>);

/// What each name was found to be.
#[derive(Default)]
pub(super) struct Units(HashMap<String, Option<Scanned>>);

impl Units {
    /// All that `main` may import. Too much does no harm, and the host reports what is missing.
    pub(super) fn needed_by(&mut self, main: &Unit, catalog: &Catalog, library: &Library) -> Vec<Arc<Unit>> {
        let mut wanted = IndexSet::new();
        let want = |wanted: &mut IndexSet<String>, name: &str| {
            if name.starts_with("ansible") {
                let packages = name.match_indices('.').map(|(at, _)| &name[..at]);
                wanted.extend(packages.chain([name]).map(str::to_owned));
            }
        };
        ALWAYS.into_iter().map(str::to_owned).chain(main.imported_names()).for_each(|name| want(&mut wanted, &name));
        let mut units = Vec::new();
        let mut next = 0;
        while let Some(name) = wanted.get_index(next).cloned() {
            next += 1;
            let found = self.0.entry(name).or_insert_with_key(|name| {
                let unit = locate(name, catalog, library)?;
                let imports = unit.imported_names();
                Some((Arc::new(unit), imports))
            });
            if let Some((unit, imports)) = found {
                imports.iter().for_each(|name| want(&mut wanted, name));
                units.push(unit.clone());
            }
        }
        units
    }
}

fn locate(name: &str, catalog: &Catalog, library: &Library) -> Option<Unit> {
    let parts: Vec<_> = name.split('.').collect();
    let (folders, inner, collection) = match parts[..] {
        ["ansible"] => {
            let source = format!("__version__ = {:?}\n__author__ = 'Ansible, Inc.'\n", library.version);
            return Some(Unit::made_up(name, true, source));
        }
        ["ansible", "module_utils", ref inner @ ..] => {
            let mut folders = if inner.is_empty() { Vec::new() } else { catalog.folders(Kind::ModuleUtils) };
            folders.push(library.folder(Kind::ModuleUtils));
            (folders, inner, "ansible.builtin".to_owned())
        }
        ["ansible_collections", "ansible", "builtin", "plugins", "module_utils", ref inner @ ..]
            if !inner.is_empty() =>
        {
            return Some(alias(name, &format!("ansible.module_utils.{}", inner.join("."))));
        }
        ["ansible_collections", namespace, collection, "plugins", "module_utils", ref inner @ ..] => {
            let collection = format!("{namespace}.{collection}");
            (vec![catalog.collection(&collection)?.join("plugins/module_utils")], inner, collection)
        }
        _ => return None,
    };
    let bases: Vec<_> = folders.iter().map(|folder| folder.join(inner.join("/"))).collect();
    let files = bases.iter().flat_map(|base| [(base.join("__init__.py"), true), (base.with_extension("py"), false)]);
    let read = |(file, is_package): (PathBuf, bool)| {
        Some(Unit { name: name.to_owned(), source: fs::read(&file).ok()?.into(), file, is_package })
    };
    files.into_iter().find_map(read).or_else(|| {
        // Most misses are a class or a function of a file, and are not worth reading the library's list of redirects.
        let may_have_moved = collection != "ansible.builtin" || inner.len() == 1;
        let target = may_have_moved.then(|| catalog.redirect(Kind::ModuleUtils, &collection, &inner.join(".")))??;
        if target.starts_with("ansible_collections.") {
            return Some(alias(name, &target));
        }
        let [namespace, collection, rest] = target.splitn(3, '.').collect::<Vec<_>>()[..] else { return None };
        Some(alias(name, &format!("ansible_collections.{namespace}.{collection}.plugins.module_utils.{rest}")))
    })
}

fn alias(name: &str, target: &str) -> Unit {
    Unit::made_up(name, true, format!("import sys\nimport {target}\nsys.modules[__name__] = sys.modules['{target}']\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form_of_import() {
        let source = "import a.b as c, d\ntry: from e import f\nfrom . import (g,  # h)\n  i as j,\n)\n\
                      from ..k import \\\n l\nfrom .......m import n\nimportant = 1";
        let names = Unit::made_up("top.package.file", false, source.into()).imported_names();
        assert_eq!(names, ["a.b", "d", "e.f", "top.package.g", "top.package.i", "top.k.l", "n"]);
    }
}
