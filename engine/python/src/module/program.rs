//! A module's file, and the way it takes its arguments.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use understudy_compat::{Dict, Value, shell};

use super::imports::Unit;

const COMMON_MARKER: &str = "#<<INCLUDE_ANSIBLE_MODULE_COMMON>>";
const ARGUMENTS_MARKER: &str = "<<INCLUDE_ANSIBLE_MODULE_JSON_ARGS>>";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    /// Python that imports `module_utils`.
    New,
    /// JSON takes the place of a marker in its text.
    Marker,
    /// It reads a file of JSON, as a compiled program does.
    WantsJson,
    /// It reads a file of `key=value` words.
    Old,
}

pub struct Program {
    pub file: PathBuf,
    style: Style,
    pub(super) main: Arc<Unit>,
    /// Every part of `module_utils` that it may import.
    pub(super) imports: Vec<Arc<Unit>>,
}

impl Program {
    pub(super) fn read(file: &Path) -> io::Result<Program> {
        let mut content = fs::read(file)?;
        let name = python_name(file);
        let text = String::from_utf8_lossy(&content);
        let is_binary = content.iter().take(1024).any(|byte| *byte == 0);
        let imports_utilities = |line: &str| {
            let mut words = line.split_whitespace();
            matches!(words.next(), Some("from" | "import"))
                && words.next().is_some_and(|source| source.starts_with("ansible") || source.starts_with(".."))
                && line.contains("module_utils")
        };
        let style = if is_binary {
            Style::WantsJson
        } else if text.contains(COMMON_MARKER) {
            content = text.replace(COMMON_MARKER, "from ansible.module_utils.basic import *").into_bytes();
            Style::New
        } else if text.lines().any(imports_utilities) {
            Style::New
        } else if text.contains(ARGUMENTS_MARKER) {
            Style::Marker
        } else if text.contains("WANT_JSON") {
            Style::WantsJson
        } else {
            Style::Old
        };
        let main = Arc::new(Unit { name, file: file.to_owned(), is_package: false, source: content.into() });
        Ok(Program { file: file.to_owned(), style, main, imports: Vec::new() })
    }

    pub fn is_new_style(&self) -> bool {
        self.style == Style::New
    }

    pub fn file_name(&self) -> String {
        // With a prefix, a script cannot shadow what it imports from its own folder.
        format!("module_{}", self.file.file_name().unwrap_or_default().to_string_lossy())
    }

    /// The name of the interpreter in its `#!` line, and that line's command.
    pub(super) fn interpreter(&self) -> Option<(&str, &str)> {
        let first_line = self.main.source.split(|byte| *byte == b'\n').next()?;
        let command = str::from_utf8(first_line).ok()?.strip_prefix("#!")?.trim();
        let mut names = command.split_whitespace().filter_map(|word| word.rsplit('/').next());
        Some((names.find(|name| *name != "env" && !name.starts_with('-'))?, command))
    }

    /// The content of the file to run, and that of the file of arguments.
    pub fn as_script(&self, arguments: &Dict) -> (Arc<[u8]>, Vec<u8>) {
        let json = super::worker::to_json(arguments);
        let source = self.main.source.clone();
        match self.style {
            Style::Marker => {
                (String::from_utf8_lossy(&source).replace(ARGUMENTS_MARKER, &json).as_bytes().into(), vec![])
            }
            Style::Old => {
                let word = |(key, value): (&Value, &Value)| format!("{key}={} ", shell::quote(&value.to_string()));
                (source, arguments.iter().map(word).collect::<String>().into_bytes())
            }
            Style::New | Style::WantsJson => (source, json.into_bytes()),
        }
    }
}

/// The name that a module's relative imports start from.
fn python_name(file: &Path) -> String {
    let stem = file.with_extension("");
    let parts: Vec<_> = stem.iter().map(|part| part.to_string_lossy()).collect();
    let is_in_collection = |at: &usize| parts.get(at + 3).is_some_and(|part| part == "plugins");
    match parts.iter().rposition(|part| part == "ansible_collections").filter(is_in_collection) {
        Some(at) => parts[at..].join("."),
        None => format!("ansible.modules.{}", parts.last().map(|name| name.replace('.', "_")).unwrap_or_default()),
    }
}
