//! A task's arguments, checked against the module's declaration.

use std::collections::BTreeSet;

use understudy_compat::{Dict, Value};

use crate::coerce::coerce;
use crate::host::Environment;
use crate::outcome::Stop;
use crate::request::{NEWER_RULES, Request};
use crate::spec::{Kind, Param, Rule, Spec};

/// Converted arguments under their main names, with defaults filled in.
#[derive(Clone, Default)]
pub(crate) struct Args {
    pub values: Dict,
    pub warnings: Vec<String>,
    /// Whether the module is to behave as that of ansible-core 2.22.
    pub is_newer: bool,
}

impl Args {
    /// Checks the request's arguments. Errors are found in Ansible's order, and the first is reported.
    pub fn check(&mut self, spec: &Spec, request: &Request, environment: &Environment) -> Result<(), Stop> {
        self.values = request.args.clone();
        self.values.retain(|name, _| !name.as_str().is_some_and(|name| name.starts_with("_ansible_")));
        self.is_newer = self.values.remove(NEWER_RULES).is_some();
        self.resolve_aliases(spec);
        self.check_exclusive(spec)?;
        self.check_required(spec)?;
        let mut unimplemented = None;
        for param in spec.all_params() {
            let default = default_of(param, environment);
            let is_text = matches!(param.kind, Kind::Text | Kind::Path) && !param.is_list;
            if self.is_newer
                && is_text
                && param.default.is_some()
                && self.values.get(param.name).is_some_and(Value::is_none)
            {
                self.values.insert(param.name, "");
            }
            if self.is_newer
                && matches!(param.kind, Kind::Text)
                && let Some(Value::List(items)) = self.get(param.name).filter(|_| param.is_list)
            {
                let texts: Value =
                    items.iter().map(|item| if item.is_none() { "".into() } else { item.clone() }).collect();
                self.values.insert(param.name, texts);
            }
            let given = self.get(param.name).cloned().or_else(|| Some(environment.get(param.fallback?)?.into()));
            let given = given.map(|value| coerce(param, &value, environment));
            let value = given.transpose().map_err(Stop::failed)?.unwrap_or_else(|| default.clone());
            if param.is_declined && value != default {
                unimplemented.get_or_insert(param.name);
            }
            if !(param.is_unlisted && value.is_none()) {
                self.values.insert(param.name, value);
            }
        }
        self.check_dependencies(spec)?;
        self.check_unknown(spec, request)?;
        unimplemented.map_or(Ok(()), |name| Err(Stop::Declined(format!("it does not implement the argument {name}"))))
    }

    fn resolve_aliases(&mut self, spec: &Spec) {
        for param in spec.all_params() {
            for alias in param.aliases {
                let Some(value) = self.values.get(alias).cloned() else { continue };
                if self.values.insert(param.name, value).is_some() {
                    self.warnings.push(format!("Both option {} and its alias {alias} are set.", param.name));
                }
            }
        }
    }

    fn check_exclusive(&self, spec: &Spec) -> Result<(), Stop> {
        let broken = spec.rules.iter().filter_map(|rule| match rule {
            Rule::Exclusive(names) if names.iter().filter(|name| self.has(name)).count() > 1 => Some(names.join("|")),
            _ => None,
        });
        refuse_any("parameters are mutually exclusive", broken)
    }

    fn check_required(&self, spec: &Spec) -> Result<(), Stop> {
        let missing = spec.all_params().filter(|param| param.is_required && !self.has(param.name));
        refuse_any("missing required arguments", missing.map(|param| param.name.to_owned()).collect::<BTreeSet<_>>())
    }

    fn check_dependencies(&self, spec: &Spec) -> Result<(), Stop> {
        spec.rules.iter().try_for_each(|rule| match rule {
            Rule::OneOf(names) if !names.iter().any(|name| self.has(name)) => {
                Err(Stop::failed(format!("one of the following is required: {}", names.join(", "))))
            }
            Rule::Needs(name, needed) if self.has(name) && !self.has(needed) => {
                Err(Stop::failed(format!("missing parameter(s) required by '{name}': {needed}")))
            }
            Rule::When(name, value, needed) if self.text(name) == *value => refuse_any(
                &format!("{name} is {value} but all of the following are missing"),
                needed.iter().filter(|name| !self.has(name)).map(|name| (*name).to_owned()),
            ),
            _ => Ok(()),
        })
    }

    fn check_unknown(&self, spec: &Spec, request: &Request) -> Result<(), Stop> {
        let is_known = |name: &str| spec.all_params().any(|param| param.name == name || param.aliases.contains(&name));
        let unknown = self.values.keys().filter(|name| !name.as_str().is_some_and(is_known));
        let unknown = sorted(unknown.map(Value::to_string));
        if unknown.is_empty() {
            return Ok(());
        }
        let listed = || spec.all_params().filter(|param| !param.is_unlisted);
        let names = sorted(listed().map(|param| param.name.to_owned()));
        let aliases = sorted(listed().flat_map(|param| param.aliases).map(|alias| (*alias).to_owned()));
        let aliases = if aliases.is_empty() { aliases } else { format!(" ({aliases})") };
        let label = spec.called_as.or(request.invoked_as.as_deref()).unwrap_or(&request.module);
        Err(Stop::failed(format!(
            "Unsupported parameters for ({label}) module: {unknown}. Supported parameters include: {names}{aliases}."
        )))
    }

    /// The values that must not appear in a result.
    pub fn secrets(&self, spec: &Spec) -> Vec<String> {
        let secret = spec.all_params().filter(|param| param.is_secret).filter_map(|param| self.get(param.name));
        secret.map(Value::to_string).filter(|secret| !secret.is_empty()).collect()
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name).filter(|value| !value.is_none())
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    /// Text that may be absent.
    pub fn optional(&self, name: &str) -> Option<&str> {
        self.values.get_str(name)
    }

    /// Text that is there and not empty.
    pub fn non_empty(&self, name: &str) -> Option<&str> {
        self.optional(name).filter(|text| !text.is_empty())
    }

    /// Text, which is empty if it is absent.
    pub fn text(&self, name: &str) -> &str {
        self.optional(name).unwrap_or_default()
    }

    pub fn texts(&self, name: &str) -> Vec<&str> {
        self.get(name).and_then(Value::as_list).unwrap_or_default().iter().filter_map(Value::as_str).collect()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.values.is_true(name)
    }

    pub fn switch(&self, name: &str) -> Option<bool> {
        self.get(name).map(Value::is_truthy)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_i64()
    }

    /// A number of seconds, held between none and a century.
    pub fn seconds(&self, name: &str) -> std::time::Duration {
        std::time::Duration::from_secs(self.int(name).unwrap_or(0).clamp(0, 3_000_000_000).unsigned_abs())
    }
}

fn default_of(param: &Param, environment: &Environment) -> Value {
    match param.default {
        None => Value::None,
        Some("") if param.is_list => Vec::<Value>::new().into(),
        Some(written) => coerce(param, &written.into(), environment).unwrap_or_default(),
    }
}

fn sorted(names: impl Iterator<Item = String>) -> String {
    Vec::from_iter(names.collect::<BTreeSet<_>>()).join(", ")
}

fn refuse_any(problem: &str, names: impl IntoIterator<Item = String>) -> Result<(), Stop> {
    let names = Vec::from_iter(names);
    if names.is_empty() { Ok(()) } else { Err(Stop::failed(format!("{problem}: {}", names.join(", ")))) }
}
