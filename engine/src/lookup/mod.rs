//! Lookups, for `lookup()`, `query()` and `with_*`.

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

type Native = fn(&Lookup) -> Result<Vec<Value>, Error>;

const NATIVE: &[(&str, Native)] = &[("items", items), ("list", |lookup| Ok(lookup.terms.to_vec()))];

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

pub(crate) fn run(name: &str, lookup: &Lookup) -> Result<Vec<Value>, Error> {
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

fn items(lookup: &Lookup) -> Result<Vec<Value>, Error> {
    Ok(lookup.terms.iter().flat_map(|term| term.as_list().unwrap_or(std::slice::from_ref(term))).cloned().collect())
}
