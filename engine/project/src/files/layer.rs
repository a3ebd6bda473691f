//! Variables that were defined together.

use std::sync::Arc;

use understudy_base::error::{Location, Result};
use understudy_compat::{Dict, Value};

use super::Spanned;

/// Layers, weakest first.
pub type Layers = Vec<Arc<Layer>>;

#[derive(Clone, Default)]
pub struct Layer {
    values: Dict,
    /// Each definition that came from a file, in order, those that a later one replaced included.
    definitions: Vec<(Value, Value, Location)>,
}

impl Layer {
    /// Reads a mapping, or a list of mappings as old playbooks have it.
    pub fn from_document(document: &Spanned) -> Result<Layer> {
        let mut layer = Layer::default();
        for part in document.items().map_or_else(|| vec![document.clone()], Iterator::collect) {
            if part.entries().is_none() && !part.is_null() {
                let found = part.value().type_name();
                return Err(part.error(format!("variables must be given as a dictionary, not as a {found}")));
            }
            for (name, value) in part.entries().into_iter().flatten() {
                layer.set(name.value(), value.value(), Some(name.location()));
            }
        }
        Ok(layer)
    }

    pub fn set(&mut self, name: Value, value: Value, location: Option<Location>) {
        self.definitions.extend(location.map(|location| (name.clone(), value.clone(), location)));
        self.values.insert(name, value);
    }

    pub fn values(&self) -> &Dict {
        &self.values
    }

    /// Where a name was defined, the last time first.
    pub fn definitions_of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = (&'a Value, &'a Location)> {
        let own = self.definitions.iter().rev().filter(move |(known, ..)| known.as_str() == Some(name));
        own.map(|(_, value, location)| (value, location))
    }

    /// Refuses a name that no template could read.
    pub fn check_names(&self) -> Result<()> {
        self.definitions.iter().try_for_each(|(name, _, location)| {
            check_variable_name(name).map_err(|problem| {
                understudy_base::error::Error::syntax(location, format!("Invalid variable name in vars: {problem}"))
            })
        })
    }
}

impl From<Dict> for Layer {
    fn from(values: Dict) -> Layer {
        Layer { values, definitions: Vec::new() }
    }
}

pub fn check_variable_name(name: &Value) -> Result<(), String> {
    #[rustfmt::skip]
    const PYTHON_KEYWORDS: [&str; 35] = [
        "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def",
        "del", "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is",
        "lambda", "nonlocal", "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
    ];
    let is_valid = |name: &str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
            && !PYTHON_KEYWORDS.contains(&name)
    };
    if name.as_str().is_some_and(is_valid) {
        return Ok(());
    }
    Err(format!(
        "The variable name '{name}' is not valid. Variables must start with a letter or underscore character, and \
         contain only letters, numbers and underscores."
    ))
}
