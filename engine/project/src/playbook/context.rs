//! What a task inherits from the play, roles, imports and blocks around it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use understudy_base::error::{Error, Location, Result};
use understudy_compat::{Dict, Value};

use super::{Inherited, RoleUse};
use crate::files::{Layer, Layers, Spanned};

/// How deep blocks, imports, includes and roles may nest. Past it, one of them almost surely brings in itself.
const DEPTH_LIMIT: usize = 400;
/// How many files and roles one playbook or include may import. Each may import the next twice, and so on.
const IMPORT_LIMIT: usize = 20_000;

/// In each list, the outermost part comes first.
#[derive(Clone, Default)]
pub struct Context {
    pub conditions: Vec<Condition>,
    pub tags: Vec<Value>,
    pub environment: Vec<Value>,
    pub module_defaults: Vec<Dict>,
    pub collections: Vec<String>,
    /// The collection that holds the playbook. It is searched first, except in the roles of collections.
    pub home_collection: Option<String>,
    keywords: Vec<(Inherited, Value)>,
    pub variables: Layers,
    pub include_parameters: Layers,
    pub role: Option<Arc<RoleUse>>,
    /// The folders of the task files that lead here.
    pub task_folders: Vec<Arc<Path>>,
    pub is_handler: bool,
    /// Whether a dynamic include leads here.
    pub is_included: bool,
    depth: usize,
    /// Shared by all that is loaded at one time.
    pub imports: Arc<AtomicUsize>,
}

/// One entry of a `when`, or of a keyword like it.
#[derive(Clone)]
pub struct Condition {
    pub test: Value,
    pub location: Location,
    /// The kind of part that it was written on: "task", "block", "role" and so on.
    pub owner: &'static str,
}

impl Condition {
    /// The conditions of a keyword that takes one or a list.
    pub fn list(given: &Spanned, owner: &'static str) -> Vec<Condition> {
        let one = |entry: Spanned| Condition { test: entry.value(), location: entry.location(), owner };
        match given.items() {
            Some(entries) => entries.map(one).collect(),
            None if given.is_null() => Vec::new(),
            None => vec![one(given.clone())],
        }
    }
}

impl Context {
    /// The context inside a part, with the keywords of `part` laid over this one. Its `vars` are the caller's to add.
    pub fn enter(&self, part: &Spanned, owner: &'static str) -> Result<Context> {
        let mut inner = self.deeper(&part.location())?;
        for (key, given) in part.entries().into_iter().flatten().filter(|(_, given)| !given.is_null()) {
            match key.as_str().unwrap_or_default() {
                "when" => inner.conditions.extend(Condition::list(&given, owner)),
                "tags" => inner.tags.extend(tags(&given)?),
                "environment" => inner.environment.extend(entries_of(given.value())),
                "collections" => {
                    let listed = entries_of(given.value());
                    inner.collections =
                        self.home_collection.iter().cloned().chain(listed.iter().map(Value::to_string)).collect();
                }
                "module_defaults" => inner.module_defaults.extend(module_defaults(&given)?),
                "debugger" if given.as_str() != Some("never") => {
                    return Err(given
                        .error("the task debugger is not implemented")
                        .hint("remove `debugger`, or set it to never"));
                }
                "user" if owner == "play" => inner.set(Inherited::RemoteUser, given.value()),
                // On a role's entry it is a parameter like any other.
                "notify" if owner == "role" => {}
                name => inner.keywords.extend(Inherited::named(name).map(|keyword| (keyword, given.value()))),
            }
        }
        Ok(inner)
    }

    /// [`Context::enter`] for a part whose `vars` are task variables.
    pub fn enter_with_variables(&self, part: &Spanned, owner: &'static str) -> Result<Context> {
        let mut inner = self.enter(part, owner)?;
        inner.variables.extend(variables_of(part)?);
        Ok(inner)
    }

    pub fn deeper(&self, location: &Location) -> Result<Context> {
        if self.depth >= DEPTH_LIMIT {
            let problem =
                format!("A recursion loop was detected: tasks, roles and playbooks nest more than {DEPTH_LIMIT} deep");
            return Err(Error::other(problem)
                .at(location)
                .hint("look for a file or a role that brings in itself")
                .past_limit());
        }
        Ok(Context { depth: self.depth + 1, ..self.clone() })
    }

    /// Counts one more file or role that is brought in.
    pub fn count_import(&self) -> Result<()> {
        if self.imports.fetch_add(1, Ordering::Relaxed) >= IMPORT_LIMIT {
            let problem = format!("more files and roles are imported than the limit of {IMPORT_LIMIT}");
            return Err(Error::other(problem).hint("look for imports or dependencies that multiply").past_limit());
        }
        Ok(())
    }

    pub fn enter_collection(&mut self, name: String) {
        self.collections = vec![name.clone()];
        self.home_collection = Some(name);
    }

    pub fn set(&mut self, keyword: Inherited, value: Value) {
        self.keywords.push((keyword, value));
    }

    /// The values given for a keyword, nearest first. The next counts when one turns out to be `omit`.
    pub fn given(&self, keyword: Inherited) -> impl Iterator<Item = &Value> {
        self.keywords.iter().rev().filter(move |(known, _)| *known == keyword).map(|(_, value)| value)
    }

    /// What is written for any inherited keyword.
    pub fn keyword_values(&self) -> impl Iterator<Item = &Value> {
        self.keywords.iter().map(|(_, value)| value)
    }
}

/// The `vars` of a part.
pub fn variables_of(part: &Spanned) -> Result<Option<Arc<Layer>>> {
    let Some(given) = part.get("vars").filter(|given| !given.is_null()) else { return Ok(None) };
    let layer = Layer::from_document(&given)?;
    layer.check_names()?;
    Ok(Some(Arc::new(layer)))
}

/// What a keyword that takes one value or a list holds. Null is nothing.
pub fn entries_of(value: Value) -> Vec<Value> {
    if value.is_none() { Vec::new() } else { value.one_or_many().to_vec() }
}

fn tags(given: &Spanned) -> Result<Vec<Value>> {
    match given.value() {
        Value::List(tags) => Ok(tags.to_vec()),
        Value::Str(tags) if tags.is_template() => Ok(vec![tags.into()]),
        Value::Str(tags) => Ok(tags.split(',').map(|tag| tag.trim().into()).collect()),
        _ => Err(given.error("tags must be specified as a list")),
    }
}

fn module_defaults(given: &Spanned) -> Result<Vec<Dict>> {
    let problem = || {
        given.error(
            "The field 'module_defaults' is supposed to be a dictionary or list of dictionaries, the keys of which must \
             be static action, module, or group names. Only the values may contain templates.",
        )
    };
    entries_of(given.value()).iter().map(|defaults| defaults.as_dict().cloned().ok_or_else(problem)).collect()
}
