//! Lookups, for `lookup()`, `query()` and `with_*`.

mod config;
mod controller;
mod files;
mod loops;
mod password;
mod source;
mod tables;
mod url;

use understudy_base::error::nearest;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};
use understudy_filters::{Error, ErrorKind, Templar};
use understudy_project::plugins::{Kind, unqualified};
use understudy_python::BridgeError;

pub(crate) use self::files::first_found_terms;
pub(crate) use self::source::Source;
use crate::vars::{VarStore, Variables};

/// One call of a lookup.
pub(crate) struct Lookup<'a> {
    pub variables: &'a Variables<'a>,
    pub templar: &'a Templar<'a>,
    pub terms: &'a [Value],
    pub options: &'a Dict,
    /// Whether a `with_` keyword calls it.
    pub is_loop: bool,
}

impl Lookup<'_> {
    fn each(&self, answer: impl Fn(&Value) -> Result<Value, Error>) -> Found {
        self.terms.iter().map(answer).collect()
    }

    fn switch(&self, option: &str, default: bool) -> bool {
        self.options.get(option).and_then(Value::to_switch).unwrap_or(default)
    }

    /// An option's text, unless it is missing or empty.
    fn filled(&self, option: &str) -> Option<String> {
        self.options.get(option).filter(|value| !value.is_none()).map(Value::to_string).filter(|text| !text.is_empty())
    }

    fn text(&self, option: &str, default: &str) -> String {
        self.filled(option).unwrap_or_else(|| default.into())
    }

    fn integer(&self, option: &str, default: i64) -> Result<i64, Error> {
        self.filled(option)
            .map_or(Ok(default), |text| text.trim().parse().map_err(|_| self.not_an_integer(option, &text)))
    }

    /// One of `choices`, of which the first is the default.
    fn choice(&self, option: &str, choices: &[&'static str]) -> Result<&'static str, Error> {
        let given = self.text(option, choices[0]);
        choices.iter().copied().find(|choice| *choice == given).ok_or_else(|| {
            let problem = self.worded(
                format!("Invalid value \"{given}\" for the option {option}"),
                format!("The option {option} has an invalid value '{given}'"),
            );
            misuse(format!("{problem}, valid values are: {}", choices.join(", ")))
        })
    }

    fn not_an_integer(&self, option: &str, given: &str) -> Error {
        misuse(self.worded(
            format!("Invalid type for the option {option}: {given} is not an integer"),
            format!("The option {option} has an invalid value '{given}': it is not an integer"),
        ))
    }

    /// The one of two wordings that playbooks for this release look for.
    fn worded<T>(&self, older: T, newer: T) -> T {
        if self.variables.follows(Rule::ErrorWording) { newer } else { older }
    }
}

fn misuse(message: impl ToString) -> Error {
    Error::new(ErrorKind::Usage, message.to_string())
}

fn failure(message: impl ToString) -> Error {
    Error::new(ErrorKind::Lookup, message.to_string())
}

type Found = Result<Vec<Value>, Error>;
type Native = fn(&Lookup) -> Found;

/// Each with the names of the options that it honours. Any other has no effect, as in Ansible, and gets a warning.
const NATIVE: &[(&str, Native, &str)] = &[
    ("config", config::config, config::OPTIONS),
    ("csvfile", tables::csvfile, tables::CSV_OPTIONS),
    ("dict", loops::dict, ""),
    ("env", controller::env, "default"),
    ("file", files::file, "lstrip rstrip"),
    ("fileglob", files::fileglob, ""),
    ("first_found", files::first_found, "files paths skip"),
    ("indexed_items", loops::indexed_items, ""),
    ("ini", tables::ini, tables::INI_OPTIONS),
    ("inventory_hostnames", controller::inventory_hostnames, ""),
    ("items", loops::items, ""),
    ("lines", controller::lines, ""),
    ("list", |lookup| Ok(lookup.terms.to_vec()), ""),
    ("nested", loops::nested, ""),
    ("password", password::password, password::OPTIONS),
    ("pipe", controller::pipe, ""),
    ("random_choice", loops::random_choice, ""),
    ("sequence", loops::sequence, loops::SEQUENCE_OPTIONS),
    ("subelements", loops::subelements, ""),
    ("template", files::template, files::TEMPLATE_OPTIONS),
    ("together", loops::together, ""),
    ("unvault", files::unvault, ""),
    ("url", url::url, url::OPTIONS),
    ("varnames", controller::varnames, ""),
    ("vars", controller::vars, "default"),
];

pub(crate) fn names() -> Vec<&'static str> {
    NATIVE.iter().map(|(name, ..)| *name).collect()
}

/// The user's own plugin of the same name wins over ours.
fn native(store: &VarStore, name: &str) -> Option<(&'static str, Native, &'static str)> {
    let short = unqualified(name);
    let native = NATIVE.iter().find(|(known, ..)| *known == short)?;
    let is_replaced =
        !name.starts_with("ansible.builtin.") && store.project.catalog.user_plugin(Kind::Lookup, short).is_some();
    (!is_replaced).then_some(*native)
}

/// The terms that the value of a `with_` keyword stands for.
pub(crate) fn loop_terms(variables: &Variables, name: &str, value: Value) -> Found {
    let store = variables.store;
    if variables.follows(Rule::MappingIsOneItem) && value.as_list().is_none() {
        return Ok(vec![crate::vars::without_lazy_views(&value).map_err(failure)?]);
    }
    match (&value, native(store, name).map(|(name, ..)| name)) {
        (Value::List(terms) | Value::Tuple(terms), _) => Ok(terms.to_vec()),
        (Value::Object(view), Some("items")) if view.type_name() == "HostVars" => {
            Ok(store.inventory().hosts.keys().map(Value::from).collect())
        }
        (Value::Object(view), _) if view.is_mapping() => loop_terms(variables, name, view.to_plain().map_err(failure)?),
        (Value::Dict(_), Some(name @ ("indexed_items" | "list"))) => {
            Err(failure(format!("with_{name} expects a list")))
        }
        (Value::Dict(entries), Some("items")) => Ok(entries.keys().cloned().collect()),
        _ => Ok(vec![value]),
    }
}

pub(crate) fn is_native(store: &VarStore, name: &str) -> bool {
    native(store, name).is_some()
}

/// Ansible passes over an option that a lookup does not have, so playbooks hold some.
fn warn_of_unknown_options(name: &str, known: &str, lookup: &Lookup) {
    for option in lookup.options.keys().map(Value::to_string).filter(|it| !known.split(' ').any(|known| known == it)) {
        let hint = nearest(&option, known.split_whitespace()).map(|near| format!(" Did you mean '{near}'?"));
        let problem = format!("The {name} lookup has no option '{option}', which has no effect.");
        lookup.variables.project.warn(problem + &hint.unwrap_or_default());
    }
}

/// `None` if Python content has no such lookup.
fn from_plugin(name: &str, lookup: &Lookup) -> Option<Found> {
    let variables = lookup.variables;
    let answer =
        variables.store.bridge.lookup(name, variables.collections(), lookup.terms, lookup.options, variables)?;
    Some(answer.map_err(|error| match error {
        BridgeError::Undefined(message) => Error::new(ErrorKind::Undefined, message),
        other => failure(other),
    }))
}

/// Leaves one term to Ansible's own lookup of that name.
fn from_library(name: &str, lookup: &Lookup, term: &Value) -> Option<Found> {
    from_plugin(&format!("ansible.builtin.{name}"), &Lookup { terms: std::slice::from_ref(term), ..*lookup })
}

/// Lookups whose answer follows from their terms and the variables.
#[rustfmt::skip]
const PURE: [&str; 12] = [
    "list", "items", "dict", "indexed_items", "nested", "sequence", "subelements", "together", "vars", "varnames",
    "inventory_hostnames", "config",
];
pub(crate) fn run(name: &str, lookup: &Lookup) -> Result<Vec<Value>, Error> {
    let source = unqualified(name);
    // No mock may answer for a builtin that does not exist.
    let is_unknown_builtin = || {
        name.starts_with("ansible.builtin.")
            && !is_native(lookup.variables.store, name)
            && lookup.variables.project.catalog.find(understudy_project::plugins::Kind::Lookup, name, &[]).is_none()
    };
    if PURE.contains(&source) || is_unknown_builtin() {
        return run_live(name, lookup);
    } else if source == "password" {
        lookup.variables.project.files.secrets.touch();
    }
    let found = lookup.variables.read(source, lookup.terms, true, &mut || run_live(name, lookup).map(Value::from))?;
    // A password's hash is no secret.
    let is_hash =
        || lookup.options.is_true("encrypt") || lookup.terms.iter().any(|term| term.to_string().contains("encrypt="));
    if source == "unvault" || (source == "password" && !is_hash()) {
        lookup.variables.project.files.secrets.redact(&found);
    }
    Ok(found.as_list().unwrap_or_default().to_vec())
}

fn run_live(name: &str, lookup: &Lookup) -> Result<Vec<Value>, Error> {
    if let Some((name, native, options)) = native(lookup.variables.store, name) {
        warn_of_unknown_options(name, options, lookup);
        return native(lookup);
    }
    from_plugin(name, lookup).unwrap_or_else(|| {
        let hint = nearest(name, names()).map(|near| format!(". Did you mean '{near}'?")).unwrap_or_default();
        Err(misuse(format!("lookup plugin ({name}) not found{hint}")))
    })
}

#[cfg(test)]
mod tests {
    use understudy_compat::json;

    use super::*;

    /// Ansible documents this as an option, but reads it only from the third term, as we do.
    const GIVEN_AS_A_TERM: (&str, &str) = ("subelements", "skip_missing");

    /// `tests/differential/options.py` records the names.
    #[test]
    fn every_option_of_ansible_is_in_the_table() {
        let recorded = json::parse(include_str!("../../../filters/tests/option_names.json")).unwrap();
        for (name, theirs) in recorded.get("lookup").unwrap().as_dict().unwrap() {
            let (name, _, ours) = NATIVE.iter().find(|(known, ..)| name.as_str() == Some(known)).unwrap();
            for option in theirs.as_list().unwrap().iter().filter_map(Value::as_str) {
                assert!(
                    ours.split(' ').any(|known| known == option) || (*name, option) == GIVEN_AS_A_TERM,
                    "{name}: {option}"
                );
            }
        }
    }
}
