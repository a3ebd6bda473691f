//! TOML inventories.

use std::path::Path;
use std::sync::Arc;

use understudy_base::error::{Error, Location, Result};
use understudy_compat::{Dict, Value};

use crate::files::Spanned;

/// The two formats differ only in that TOML lists a group's children by name.
pub fn as_yaml_inventory(text: &str, file: &Arc<Path>) -> Result<Spanned> {
    let groups: toml::Table = text.parse().map_err(Error::other)?;
    let group = |definition: toml::Value| {
        let mut definition = value_of(definition);
        if let Some(children) = definition.as_dict_mut().and_then(|group| group.get_mut("children"))
            && let Some(names) = children.as_list()
        {
            *children = names.iter().map(|name| (name, Value::None)).collect::<Dict>().into();
        }
        definition
    };
    let groups: Dict = groups.into_iter().map(|(name, definition)| (name, group(definition))).collect();
    Ok(Spanned::from_value(&groups.into(), &Location::new(file, 1, 1)))
}

fn value_of(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) => number.into(),
        toml::Value::Boolean(flag) => flag.into(),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(value_of).collect(),
        toml::Value::Table(entries) => {
            entries.into_iter().map(|(key, value)| (key, value_of(value))).collect::<Dict>().into()
        }
    }
}
