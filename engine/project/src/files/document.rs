//! Parsed YAML that knows which file it came from.

use std::path::Path;
use std::sync::Arc;

use understudy_base::error::{Error, Location, Result};
use understudy_compat::Value;
use understudy_compat::yaml::{Kind, Node};

/// A YAML node and its file. Cloning shares the contents.
#[derive(Clone)]
pub struct Spanned {
    pub file: Arc<Path>,
    pub node: Node,
}

impl Spanned {
    /// Refuses a file of ours that lacks its `version`, or has a newer one than `known`.
    pub fn check_version(&self, known: i64) -> Result<()> {
        let given = self.get("version").ok_or_else(|| {
            self.error("the file does not say which version of the format it has")
                .hint(format!("add `version: {known}`"))
        })?;
        match given.value().as_i64() {
            Some(version) if (1..=known).contains(&version) => Ok(()),
            None => Err(given.error("`version` must be a whole number, without quotes")),
            _ => Err(given
                .error(format!("this understudy knows the format only up to version {known}"))
                .hint("use a newer one")),
        }
    }

    /// A value that no file spells out, placed at what gave rise to it.
    pub fn from_value(value: &Value, location: &Location) -> Spanned {
        fn build(value: &Value, location: &Location) -> Node {
            let kind = match value {
                Value::List(items) => Kind::Sequence(items.iter().map(|item| build(item, location)).collect()),
                Value::Dict(entries) => Kind::Mapping(
                    entries.iter().map(|(key, value)| (build(key, location), build(value, location))).collect(),
                ),
                scalar => Kind::Scalar(scalar.clone()),
            };
            Node { line: location.line, column: location.column, kind }
        }
        Spanned { file: location.file.clone(), node: build(value, location) }
    }

    pub fn location(&self) -> Location {
        Location::new(&self.file, self.node.line, self.node.column)
    }

    pub fn value(&self) -> Value {
        self.node.to_value()
    }

    pub fn is_null(&self) -> bool {
        matches!(self.node.kind, Kind::Scalar(Value::None))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Kind::Scalar(value) = &self.node.kind { value.as_str() } else { None }
    }

    pub fn items(&self) -> Option<impl Iterator<Item = Spanned>> {
        let Kind::Sequence(items) = &self.node.kind else { return None };
        Some(items.iter().map(|item| self.child(item)))
    }

    pub fn entries(&self) -> Option<impl Iterator<Item = (Spanned, Spanned)>> {
        let Kind::Mapping(entries) = &self.node.kind else { return None };
        Some(entries.iter().map(|(key, value)| (self.child(key), self.child(value))))
    }

    /// The value under a string key of a mapping.
    pub fn get(&self, name: &str) -> Option<Spanned> {
        let Kind::Mapping(entries) = &self.node.kind else { return None };
        let is_name = |key: &Node| matches!(&key.kind, Kind::Scalar(key) if key.as_str() == Some(name));
        entries.iter().find(|(key, _)| is_name(key)).map(|(_, value)| self.child(value))
    }

    /// The items of a list that may also be left empty. `what` completes "... must be a list of".
    pub fn list_of(&self, owner: &str, what: &str) -> Result<Vec<Spanned>> {
        match self.items() {
            Some(items) => Ok(items.collect()),
            None if self.is_null() => Ok(Vec::new()),
            None => Err(self.error(format!("{owner} must be a list of {what}, not a {}", self.value().type_name()))),
        }
    }

    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::syntax(&self.location(), message)
    }

    fn child(&self, node: &Node) -> Spanned {
        Spanned { file: self.file.clone(), node: node.clone() }
    }
}
