//! Lookups, for `lookup()`, `query()` and `with_*`.

mod controller;
mod files;
mod loops;

use understudy_compat::{Dict, Value};
use understudy_filters::{Error, ErrorKind, Templar};

use crate::bridge::BridgeError;
use crate::error::nearest;
use crate::plugins::Kind;
use crate::vars::Variables;
use crate::world::World;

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
}

fn failure(message: impl ToString) -> Error {
    Error::new(ErrorKind::Lookup, message.to_string())
}

type Found = Result<Vec<Value>, Error>;
type Native = fn(&Lookup) -> Found;

const NATIVE: &[(&str, Native)] = &[
    ("list", |lookup| Ok(lookup.terms.to_vec())),
    ("dict", loops::dict),
    ("env", controller::env),
    ("file", files::file),
    ("fileglob", files::fileglob),
    ("first_found", files::first_found),
    ("indexed_items", loops::indexed_items),
    ("items", loops::items),
    ("lines", controller::lines),
    ("nested", loops::nested),
    ("pipe", controller::pipe),
    ("random_choice", loops::random_choice),
    ("sequence", loops::sequence),
    ("subelements", loops::subelements),
    ("template", files::template),
    ("together", loops::together),
    ("unvault", files::unvault),
    ("varnames", controller::varnames),
    ("vars", controller::vars),
];

pub(crate) fn names() -> Vec<&'static str> {
    NATIVE.iter().map(|(name, _)| *name).collect()
}

/// The user's own plugin of the same name wins over ours.
fn native(world: &World, name: &str) -> Option<Native> {
    let short = name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.");
    let (_, native) = NATIVE.iter().find(|(known, _)| *known == short)?;
    let is_replaced = !name.starts_with("ansible.builtin.") && world.catalog.user_plugin(Kind::Lookup, short).is_some();
    (!is_replaced).then_some(*native)
}

pub(crate) fn exists(world: &World, name: &str, collections: &[String]) -> bool {
    native(world, name).is_some() || world.catalog.find(Kind::Lookup, name, collections).is_some()
}

/// Lookups whose answer follows from their terms and the variables.
#[rustfmt::skip]
const PURE: [&str; 12] = [
    "list", "items", "dict", "indexed_items", "nested", "sequence", "subelements", "together", "vars", "varnames",
    "inventory_hostnames", "config",
];
/// Lookups that only read the controller's files or environment.
pub(crate) const READERS: [&str; 8] =
    ["file", "fileglob", "first_found", "env", "ini", "csvfile", "template", "unvault"];

/// Whether a source of readings may change something, or answers differently each time.
pub(crate) fn has_effects(source: &str) -> bool {
    !READERS.contains(&source) && source != crate::vars::CACHED_FACTS
}

pub(crate) fn run(name: &str, lookup: &Lookup) -> Result<Vec<Value>, Error> {
    let source = name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.");
    if PURE.contains(&source) {
        return run_live(name, lookup);
    } else if source == "password" {
        lookup.variables.world.touch_secret();
    }
    let found = lookup.variables.read(source, lookup.terms, &mut || run_live(name, lookup).map(Value::from))?;
    Ok(found.as_list().unwrap_or_default().to_vec())
}

fn run_live(name: &str, lookup: &Lookup) -> Result<Vec<Value>, Error> {
    let (variables, world) = (lookup.variables, lookup.variables.world);
    if let Some(native) = native(world, name) {
        return native(lookup);
    }
    match world.bridge.lookup(name, variables.collections(), lookup.terms, lookup.options, variables) {
        Some(Err(BridgeError::Undefined(message))) => Err(Error::new(ErrorKind::Undefined, message)),
        Some(answer) => answer.map_err(|error| Error::new(ErrorKind::Lookup, error.to_string())),
        None => {
            let hint = nearest(name, names()).map(|near| format!(". Did you mean '{near}'?")).unwrap_or_default();
            Err(Error::new(ErrorKind::Other, format!("lookup plugin ({name}) not found{hint}")))
        }
    }
}
