//! `omit`: a text that stands for an argument left out.

use understudy_compat::{Dict, Value};

use super::Project;

/// New for each run, so that no host can know it.
pub fn placeholder() -> Value {
    format!("__omit_place_holder__{:040x}", fastrand::u128(..)).into()
}

impl Project {
    pub fn omit(&self) -> &Value {
        &self.omit
    }

    pub fn is_omit(&self, value: &Value) -> bool {
        *value == self.omit || understudy_compat::omit::is(value)
    }

    /// Drops each entry whose value is `omit`, at any depth.
    pub fn without_omitted(&self, mut entries: Dict) -> Dict {
        if entries.values().any(|value| self.holds_omit(value)) {
            entries = entries
                .iter()
                .filter(|(_, value)| !self.is_omit(value))
                .map(|(key, value)| (key, self.prune(value)))
                .collect();
        }
        entries
    }

    fn prune(&self, value: &Value) -> Value {
        match value {
            Value::Dict(entries) => self.without_omitted(Dict::clone(entries)).into(),
            Value::List(items) => items.iter().map(|item| self.prune(item)).collect(),
            _ => value.clone(),
        }
    }

    fn holds_omit(&self, value: &Value) -> bool {
        match value {
            Value::Dict(entries) => entries.values().any(|value| self.holds_omit(value)),
            Value::List(items) => items.iter().any(|item| item.as_str().is_none() && self.holds_omit(item)),
            _ => self.is_omit(value),
        }
    }
}
