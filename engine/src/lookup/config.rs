//! `config`: the value of a setting, by the name that Ansible gives it.

use understudy_base::setting::{self, OF_PLUGINS, Setting, Support, ValueType};
use understudy_compat::Value;
use understudy_compat::rules::Rule;
use understudy_filters::Error;
use understudy_project::plugins::unqualified;

use super::{Found, Lookup, failure, from_library, misuse};

pub(super) const OPTIONS: &str = "on_missing plugin_type plugin_name show_origin";

/// A setting's value, and where that came from.
pub(super) fn resolve(setting: &Setting, lookup: &Lookup) -> Result<(Value, String), Error> {
    let config = &lookup.variables.project.config;
    if let Some(name) =
        setting.variables.iter().rev().find(|name| lookup.variables.get(name).is_some_and(|it| !it.is_none()))
    {
        let value = lookup.templar.variable(name)?.unwrap_or_default();
        let typed = match setting.value_type {
            ValueType::Switch => value.to_switch().unwrap_or(false).into(),
            ValueType::Integer => value.to_string().parse().map_or(value, Value::Int),
            _ => value,
        };
        return Ok((typed, format!("var: {name}")));
    }
    let value = match setting.value_type {
        _ if setting.name == setting::ALLOW_BROKEN_CONDITIONALS.name
            && lookup.variables.follows(Rule::StrictConditionals) =>
        {
            lookup.variables.project.settings.allows_broken_conditions.into()
        }
        ValueType::Text => config.text(setting).into(),
        ValueType::Switch => config.switch(setting).into(),
        ValueType::Integer => config.integer(setting).map_err(misuse)?.into(),
        ValueType::List => config.list(setting).into(),
        ValueType::Path => config.path(setting).as_deref().into(),
        ValueType::Paths(separator) => {
            config.paths_split_at(setting, separator).iter().map(|it| it.as_path()).collect()
        }
    };
    let origin = match (setting.env.iter().rev().find(|name| std::env::var_os(name).is_some()), config.file()) {
        (Some(name), _) => format!("env: {name}"),
        (None, Some(file)) if config.is_set(setting) => file.display().to_string(),
        _ => "default".into(),
    };
    Ok((value, origin))
}

pub(super) fn config(lookup: &Lookup) -> Found {
    let on_missing = lookup.choice("on_missing", &["error", "warn", "skip"])?;
    let plugin = match (lookup.filled("plugin_type"), lookup.filled("plugin_name")) {
        (Some(kind), Some(name)) => Some(format!("{kind} {}", unqualified(&name))),
        (None, None) => None,
        _ => return Err(misuse("Both plugin_type and plugin_name are required, cannot use one without the other")),
    };
    let table = match &plugin {
        Some(plugin) => OF_PLUGINS.iter().find(|(name, _)| name == plugin).map_or(&[][..], |(_, table)| table),
        None => setting::ALL,
    };
    // Plugins document their options in lower case.
    let is_called = |entry: &Setting, name: &str| {
        if plugin.is_some() { entry.name.to_lowercase() == name } else { entry.name == name }
    };
    let mut found = Vec::new();
    for term in lookup.terms {
        let name =
            term.as_str().ok_or_else(|| misuse(format!("Invalid setting identifier, \"{term}\" is not a string")))?;
        let (value, origin) = match table
            .iter()
            .find(|entry| !matches!(entry.support, Support::RefusedUnless(_)) && is_called(entry, name))
        {
            Some(entry) => resolve(entry, lookup)?,
            None if name == "CONFIG_FILE" => (lookup.variables.project.config.file().into(), String::new()),
            // Only Ansible's library knows the settings that have no bearing here.
            None => {
                match (from_library("config", lookup, term), on_missing) {
                    (Some(answer), _) => found.extend(answer?),
                    (None, "error") => return Err(failure(format!("Unable to find setting {name}"))),
                    (None, "warn") => lookup.variables.project.warn(format!("Skipping, did not find setting {name}")),
                    _ => {}
                }
                continue;
            }
        };
        let origin = (plugin.is_some() || lookup.variables.follows(Rule::ResultKeys)).then_some(origin);
        found.push(if lookup.switch("show_origin", false) { vec![value, origin.into()].into() } else { value });
    }
    Ok(found)
}
