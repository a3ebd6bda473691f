//! Ansible's order of precedence.

use understudy_base::error::Location;
use understudy_compat::{Dict, Value};
use understudy_project::files::{Layer, Layers};

use super::Variables;

pub(crate) const SET: &str = "set_fact or register";
pub(crate) const INCLUDED: &str = "include_vars";
const FACTS: &str = "facts";

/// One place where variables may be defined.
pub(super) struct Source<'a> {
    kind: &'static str,
    pub values: &'a Dict,
    layer: Option<&'a Layer>,
}

/// One of the values that a name was given.
pub(crate) struct Definition {
    pub kind: &'static str,
    pub value: Value,
    pub location: Option<Location>,
}

fn written<'a>(kind: &'static str, layers: Option<&'a Layers>) -> impl Iterator<Item = Source<'a>> {
    layers.into_iter().flatten().rev().map(move |layer| Source { kind, values: layer.values(), layer: Some(layer) })
}

fn runtime_vars<'a>(kind: &'static str, values: Option<&'a Dict>) -> Option<Source<'a>> {
    values.map(|values| Source { kind, values, layer: None })
}

impl Variables<'_> {
    /// Strongest first.
    pub(super) fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let (play, context, role, host) = (self.play, self.context, self.role(), self.host.as_ref());
        written("--extra-vars", Some(&self.project.extra_vars))
            .chain(written("include parameters", context.map(|context| &context.include_parameters)))
            .chain(written("role parameters", role.map(|role| &role.parameters)))
            .chain(runtime_vars(SET, host.map(|host| &*host.runtime_vars.set)))
            .chain(runtime_vars(INCLUDED, host.map(|host| &*host.runtime_vars.included)))
            .chain(written("task or block vars", context.map(|context| &context.variables)))
            .chain(written("role vars", role.map(|role| &role.variables)))
            .chain(written("role vars", play.map(|play| &play.role_variables)))
            .chain(written("vars_files", Some(&self.files)))
            .chain(written("play vars", play.map(|play| &play.variables)))
            .chain(runtime_vars(FACTS, host.map(|host| host.runtime_vars.facts.injected())))
            .chain(written("inventory", host.map(|host| &*host.declared)))
            .chain(written("role defaults", role.map(|role| &role.defaults)))
            .chain(written("role defaults", play.map(|play| &play.role_defaults)))
    }

    /// [`Variables::defined`] without the facts, for the options of a connection: a plugin may give those any name.
    pub fn configured(&self, name: &str) -> Option<&Value> {
        let mut sources = self.sources().filter(|source| source.kind != FACTS);
        self.overlay.get(name).or_else(|| sources.find_map(|source| source.values.get(name)))
    }

    /// Whether something stronger than facts defines `ansible_facts`.
    pub(super) fn overrides_facts(&self) -> bool {
        self.sources().take_while(|source| source.kind != FACTS).any(|source| source.values.contains("ansible_facts"))
    }

    /// Every definition of a name, starting with the one that wins.
    pub fn definitions(&self, name: &str) -> Vec<Definition> {
        let mut found = Vec::<Definition>::new();
        for Source { kind, values, layer } in self.sources() {
            let Some(value) = values.get(name) else { continue };
            let mut given: Vec<_> = layer
                .iter()
                .flat_map(|layer| layer.definitions_of(name))
                .map(|(value, location)| (value, Some(location)))
                .collect();
            if given.is_empty() {
                given.push((value, None));
            }
            // One file may stand at two levels, as a role's defaults do.
            given.retain(|(_, location)| {
                location.is_none() || found.iter().all(|known| known.location.as_ref() != *location)
            });
            found.extend(given.into_iter().map(|(value, location)| Definition {
                kind,
                value: value.clone(),
                location: location.cloned(),
            }));
        }
        found
    }
}
