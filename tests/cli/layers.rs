//! The rules of `docs/architecture.md` on which code may import which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::project::repository;

/// Each crate's folder, and the crates of ours that it may use.
const CRATES: [(&str, &str); 9] = [
    ("compat", ""),
    ("filters", "compat"),
    ("modules", "compat"),
    ("engine/base", "compat filters"),
    ("engine/project", "compat filters base"),
    ("engine/transport", "compat filters base"),
    ("engine/python", "compat filters base project transport modules"),
    ("engine", "compat filters base project transport modules python"),
    (".", "compat engine"),
];

/// In `engine`, each module uses only those before it.
const ENGINE: &str = "event vars load lookup remote runtime action executor scheduler report journal steering mock plan port command \
                      compatibility fuzzing";

type Imports = BTreeMap<String, BTreeSet<String>>;

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => Vec::from_iter(path.extension().is_some_and(|end| end == "rs").then(|| path.to_owned())),
    }
}

/// Without comments and tests, which may name anything.
fn code_of(file: &Path) -> String {
    let text = if file.ends_with("tests.rs") { String::new() } else { fs::read_to_string(file).unwrap() };
    let before_tests = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    before_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n")
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// The first name of each path that follows `prefix`, also within braces.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for (at, _) in code.match_indices(prefix) {
        let rest = &code[at + prefix.len()..];
        match rest.strip_prefix('{') {
            Some(group) => names.extend(group.split(';').next().unwrap().split(',').filter_map(|it| words(it).next())),
            None => names.extend(words(rest).next()),
        }
    }
    names
}

/// The top-level modules that each top-level module of a crate names.
fn imports(source: &Path) -> Imports {
    let root = code_of(&[source.join("lib.rs"), source.join("main.rs")].into_iter().find(|it| it.exists()).unwrap());
    let re_exports = root.split(';').filter_map(|item| Some(words(item.split_once("use ")?.1).collect::<Vec<_>>()));
    let homes: BTreeMap<_, _> =
        re_exports.flat_map(|path| path.clone().into_iter().map(move |it| (it, path[0]))).collect();
    let mut imports = Imports::new();
    for file in sources(source).iter().filter(|file| !file.ends_with("lib.rs") && !file.ends_with("main.rs")) {
        let parts: Vec<_> = file.strip_prefix(source).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        let depth = parts.len() - usize::from(file.ends_with("mod.rs"));
        let (module, code) = (parts[0].trim_end_matches(".rs"), code_of(file));
        let named = [names_after(&code, "crate::"), names_after(&code, &"super::".repeat(depth))].concat();
        let others = named.into_iter().map(|name| *homes.get(name).unwrap_or(&name)).filter(|name| *name != module);
        imports.entry(module.into()).or_default().extend(others.map(String::from));
    }
    imports
}

/// What is left once each module that imports no other has been taken away, again and again.
fn in_circles(mut imports: Imports) -> Imports {
    loop {
        let left: BTreeSet<_> = imports.keys().cloned().collect();
        imports.values_mut().for_each(|used| used.retain(|name| left.contains(name)));
        imports.retain(|_, used| !used.is_empty());
        if imports.len() == left.len() {
            return imports;
        }
    }
}

#[test]
fn crates_use_only_the_layers_below() {
    for (folder, allowed) in CRATES {
        let manifest = fs::read_to_string(repository(folder).join("Cargo.toml")).unwrap();
        let dependencies = manifest.split("\n[dependencies]").nth(1).unwrap();
        for used in dependencies
            .lines()
            .take_while(|line| *line != "[dev-dependencies]")
            .filter_map(|line| words(line.strip_prefix("understudy-")?).next())
        {
            assert!(words(allowed).any(|name| name == used), "{folder} must not use {used}");
        }
    }
}

#[test]
fn the_engines_modules_use_only_those_before_them() {
    let rank = |name: &str| words(ENGINE).position(|it| it == name).unwrap_or_else(|| panic!("{name} has no layer"));
    for (module, used) in imports(&repository("engine/src")) {
        let later: Vec<_> = used.iter().filter(|name| rank(name) > rank(&module)).collect();
        assert!(later.is_empty(), "{module} must not use {later:?}");
        assert!(!used.contains("plan") || module == "command", "{module} must not know of plans");
    }
}

#[test]
fn no_modules_import_each_other() {
    // A value holds lists that hold values, and a template calls filters that render templates.
    for (folder, _) in CRATES.iter().filter(|(folder, _)| !matches!(*folder, "compat" | "filters")) {
        assert_eq!(in_circles(imports(&repository(folder).join("src"))), Imports::new(), "in {folder}");
    }
}

#[test]
fn a_circle_is_found_however_it_is_spelled() {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("lib.rs", "pub use c::Thing;"),
        ("a.rs", "use crate::{b::x, d};"),
        ("b/inner.rs", "fn f() { crate::Thing::new() }"),
        ("c/mod.rs", "use super::a;"),
        ("d.rs", "// crate::a"),
    ];
    for (name, code) in files.map(|(name, code)| (folder.path().join(name), code)) {
        fs::create_dir_all(name.parent().unwrap()).unwrap();
        fs::write(name, code).unwrap();
    }
    assert_eq!(Vec::from_iter(in_circles(imports(folder.path())).into_keys()), ["a", "b", "c"]);
}
