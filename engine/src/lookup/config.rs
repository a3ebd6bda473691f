//! `config`: the value of a setting, by the name that Ansible gives it.

use understudy_compat::Value;
use understudy_filters::Error;

use super::config_names::{GLOBAL, OF_PLUGINS};
use super::{Found, Lookup, failure, from_library, misuse};
use crate::config::{Config, Setting};
use crate::error::nearest;
use crate::plugins::unqualified;

pub(super) const OPTIONS: &str = "on_missing plugin_type plugin_name show_origin";

/// How a setting's text is read.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    Text,
    Switch,
    Integer,
    List,
    Path,
    /// With this between them.
    Paths(char),
}

pub(super) struct Entry {
    pub name: &'static str,
    pub shape: Shape,
    pub setting: Setting,
    /// The variables that win over the configuration, the strongest last.
    pub variables: &'static [&'static str],
}

/// `"name" Shape [section.key] [ENVIRONMENT] [variables] = "default";`
macro_rules! entries {
    ($($name:literal $shape:ident $(($separator:literal))? [$($section:ident . $key:ident),*] [$($env:ident),*]
        $([$($variable:ident),*])? $(= $default:literal)?;)*) => {
        &[$($crate::lookup::config::Entry {
            name: $name,
            shape: $crate::lookup::config::Shape::$shape $(($separator))?,
            setting: $crate::config::Setting {
                ini: &[$((stringify!($section), stringify!($key))),*],
                env: &[$(stringify!($env)),*],
                default: concat!($($default)?),
            },
            variables: &[$($(stringify!($variable)),*)?],
        }),*]
    };
}
pub(super) use entries;

impl Entry {
    /// Its value, and where that came from.
    pub fn resolve(&self, lookup: &Lookup) -> Result<(Value, String), Error> {
        let (config, setting) = (&lookup.variables.world.config, &self.setting);
        if let Some(name) =
            self.variables.iter().rev().find(|name| lookup.variables.get(name).is_some_and(|it| !it.is_none()))
        {
            let value = lookup.templar.variable(name)?.unwrap_or_default();
            let typed = match self.shape {
                Shape::Switch => value.to_switch().unwrap_or(false).into(),
                Shape::Integer => value.to_string().parse().map_or(value, Value::Int),
                _ => value,
            };
            return Ok((typed, format!("var: {name}")));
        }
        let value = match self.shape {
            Shape::Text => config.text(setting).into(),
            Shape::Switch => config.switch(setting).into(),
            Shape::Integer => config.integer(setting).map_err(misuse)?.into(),
            Shape::List => config.list(setting).into(),
            Shape::Path => config.path(setting).as_deref().into(),
            Shape::Paths(separator) => {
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
}

/// A warning for each key that is one slip away from a known one. Any other may be a plugin's, and passes.
pub(crate) fn misspelled_settings(config: &Config) -> impl Iterator<Item = String> {
    config.keys().filter_map(|(section, key)| {
        let entries = GLOBAL.iter().chain(OF_PLUGINS.iter().flat_map(|(_, table)| *table));
        let known = entries.flat_map(|entry| entry.setting.ini).filter(|(own, _)| *own == section);
        let near =
            nearest(key, known.map(|(_, key)| key)).filter(|near| strsim::damerau_levenshtein(key, near) == 1)?;
        Some(format!("{}: [{section}] has no setting '{key}'. Did you mean '{near}'?", config.file()?.display()))
    })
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
        None => GLOBAL,
    };
    let mut found = Vec::new();
    for term in lookup.terms {
        let name =
            term.as_str().ok_or_else(|| misuse(format!("Invalid setting identifier, \"{term}\" is not a string")))?;
        let (value, origin) = match table.iter().find(|entry| entry.name == name) {
            Some(entry) => entry.resolve(lookup)?,
            None if name == "CONFIG_FILE" => (lookup.variables.world.config.file().into(), String::new()),
            // Only Ansible's library knows the settings that have no bearing here.
            None => {
                match (from_library("config", lookup, term), on_missing) {
                    (Some(answer), _) => found.extend(answer?),
                    (None, "error") => return Err(failure(format!("Unable to find setting {name}"))),
                    (None, "warn") => {
                        lookup.variables.world.events.warn(format!("Skipping, did not find setting {name}"))
                    }
                    _ => {}
                }
                continue;
            }
        };
        let origin = plugin.is_some().then_some(origin);
        found.push(if lookup.switch("show_origin", false) { vec![value, origin.into()].into() } else { value });
    }
    Ok(found)
}
