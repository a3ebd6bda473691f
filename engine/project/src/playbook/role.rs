//! Roles: their dependencies, their variables, and their steps.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use understudy_compat::{Dict, Text, dict};

use super::RoleRequest;
use super::context::entries_of;
use super::role_files::{Choice, Content};
use crate::files::{Layer, Layers, Spanned};

/// A role as one entry of `roles`, `dependencies` or an include asks for it.
pub struct Role {
    pub name: Text,
    /// With its collection, if it is in one.
    pub full_name: Text,
    pub folder: Arc<Path>,
    pub collection: Option<String>,
    /// The same for two entries that count as one role, which runs once in a play.
    pub identity: u64,
    pub allows_duplicates: bool,
    /// Its dependencies' defaults, then its own.
    pub all_defaults: Layers,
    /// Its dependencies' `vars` files, then its own.
    pub exported_variables: Layers,
    pub dependency_names: Vec<Text>,
    pub content: Arc<Content>,
    pub collections: Vec<String>,
    pub entry: Entry,
    pub dependencies: Vec<Arc<Role>>,
}

/// What the entry says besides the role's name.
#[derive(Default)]
pub struct Entry {
    pub keywords: Option<Spanned>,
    pub variables: Layers,
    pub parameters: Arc<Layer>,
    pub choice: Choice,
    /// The options of an include or an import.
    pub request: Option<RoleRequest>,
}

/// A role in its place: behind the roles that depend on it or include it.
pub struct RoleUse {
    pub role: Arc<Role>,
    /// Outermost first, and ending with `role`.
    pub chain: Vec<Arc<Role>>,
    pub defaults: Layers,
    pub variables: Layers,
    pub parameters: Layers,
}

impl Role {
    /// Lays `more` over `layers`. A layer that is there already moves up, so that the list stays short.
    pub fn stack(layers: &mut Layers, more: &[Arc<Layer>]) {
        for layer in more.iter().filter(|layer| !layer.values().is_empty()) {
            layers.retain(|known| !Arc::ptr_eq(known, layer));
            layers.push(layer.clone());
        }
    }
}

impl RoleUse {
    pub fn new(role: &Arc<Role>, outer: Option<&RoleUse>) -> RoleUse {
        let chain: Vec<_> = outer.into_iter().flat_map(|outer| &outer.chain).chain([role]).cloned().collect();
        let (mut defaults, mut variables, mut parameters) = (role.all_defaults.clone(), Layers::new(), Layers::new());
        for link in &chain {
            Role::stack(&mut defaults, &link.content.defaults);
            Role::stack(&mut variables, &link.entry.variables);
            Role::stack(&mut variables, &link.content.variables);
            Role::stack(&mut parameters, std::slice::from_ref(&link.entry.parameters));
        }
        Role::stack(&mut variables, &role.exported_variables);
        Role::stack(&mut variables, &role.entry.variables);
        RoleUse { role: role.clone(), chain, defaults, variables, parameters }
    }
}

impl Entry {
    pub fn identity(&self, name: &str, folder: &Path) -> u64 {
        let sorted = |values: &Dict| {
            let mut entries: Vec<_> = values.iter().map(|(name, value)| (name.repr(), value.repr())).collect();
            entries.sort();
            entries
        };
        let keyword =
            |name| self.keywords.as_ref().and_then(|entry| entry.get(name)).map(|given| entries_of(given.value()));
        let variables: Vec<_> = self.variables.iter().flat_map(|layer| sorted(layer.values())).collect();
        let mut hasher = DefaultHasher::new();
        (name, folder, sorted(self.parameters.values()), variables, &self.choice, self.request.is_some())
            .hash(&mut hasher);
        (keyword("when").unwrap_or_default(), keyword("tags").unwrap_or_default()).hash(&mut hasher);
        hasher.finish()
    }
}

impl Role {
    /// The task that checks the role's arguments against `meta/argument_specs.yml`.
    pub fn validation_task(&self) -> Option<Spanned> {
        if self.entry.request.as_ref().and_then(|request| request.switch("rolespec_validate")) == Some(false) {
            return None;
        }
        let entry_point = self.entry.choice[0].as_deref().unwrap_or("main");
        let spec = self.content.argument_specs.as_ref()?.get(entry_point).filter(|spec| spec.value().is_truthy())?;
        let about = dict! { "type" => "role", "name" => &self.name, "argument_spec_name" => entry_point, "path" => &*self.folder };
        Some(validation_task(&spec, entry_point, self.entry.parameters.values().clone(), about))
    }
}

/// A list of one task, which checks variables against the `options` of `spec`.
fn validation_task(spec: &Spanned, name: &str, provided: Dict, about: Dict) -> Spanned {
    let description = spec.get("short_description").map(|text| format!(" - {}", text.value())).unwrap_or_default();
    let task = dict! {
        "name" => format!("Validating arguments against arg spec '{name}'{description}"),
        "tags" => vec!["always"],
        "ansible.builtin.validate_argument_spec" => dict! {
            "argument_spec" => spec.get("options").map_or_else(|| Dict::new().into(), |options| options.value()),
            "provided_arguments" => provided,
            "validate_args_context" => about,
        },
    };
    Spanned::from_value(&vec![task].into(), &spec.location())
}
