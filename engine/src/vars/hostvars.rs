//! `hostvars`: a view of every host's variables that works out only what is read.

use std::cell::Cell;
use std::fmt;
use std::sync::{Arc, Weak};

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Object, ObjectError, Value};
use understudy_filters::Templates;

use super::{HostRecord, VarStore, Variables};

/// How many times one host's variable may lead to another's, which is how a cycle through `hostvars` shows.
const DEPTH_LIMIT: usize = 128;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

pub(crate) struct HostVars {
    pub store: Weak<VarStore>,
    /// See [`Variables::under`].
    pub templates: Option<Arc<Templates>>,
}

struct OneHost {
    store: Weak<VarStore>,
    templates: Option<Arc<Templates>>,
    host: Arc<HostRecord>,
}

impl HostVars {
    fn listed_hosts(&self) -> Option<Vec<Value>> {
        Some(self.store.upgrade()?.inventory().hosts.keys().map(Value::from).collect())
    }
}

impl Object for HostVars {
    fn type_name(&self) -> &'static str {
        "HostVars"
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn keys(&self) -> Option<Vec<Value>> {
        let mut names = self.listed_hosts()?;
        let store = self.store.upgrade()?;
        if Variables::new(&store).under(self.templates.clone()).follows(Rule::HostvarsOmitLocalhost) {
            return Some(names);
        }
        // ansible-core 2.18 always iterates over localhost too, though it leaves it out when it prints the whole.
        let local = Value::from("localhost");
        names.extend((!names.contains(&local)).then_some(local));
        Some(names)
    }

    fn get(&self, key: &Value) -> Result<Option<Value>, ObjectError> {
        let find = || {
            let store = self.store.upgrade()?;
            let name = store.inventory().find_host(key.as_str()?)?.clone();
            Some(Value::Object(Arc::new(OneHost {
                store: self.store.clone(),
                templates: self.templates.clone(),
                host: store.host(&name),
            })))
        };
        Ok(find())
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        all_entries(self, self.listed_hosts())
    }
}

impl Object for OneHost {
    fn type_name(&self) -> &'static str {
        "HostVarsVars"
    }

    fn is_mapping(&self) -> bool {
        true
    }

    fn keys(&self) -> Option<Vec<Value>> {
        let store = self.store.upgrade()?;
        let names = Variables::new(&store).of_host(&self.host).ok()?.names();
        Some(names.into_iter().filter(|name| name.as_str() != Some("hostvars")).collect())
    }

    fn get(&self, key: &Value) -> Result<Option<Value>, ObjectError> {
        let (Some(store), Some(name)) = (self.store.upgrade(), key.as_str()) else { return Ok(None) };
        let variables = Variables::new(&store).of_host(&self.host).map_err(|error| ObjectError(error.to_string()))?;
        let variables = variables.under(self.templates.clone());
        let Some(raw) = variables.get(name).filter(|_| name != "hostvars") else { return Ok(None) };
        if !raw.needs_templating() {
            return Ok(Some(raw));
        } else if DEPTH.get() >= DEPTH_LIMIT {
            return Err(ObjectError(format!("recursive loop detected in hostvars['{}']['{name}']", self.host.name)));
        }
        DEPTH.set(DEPTH.get() + 1);
        let value = match variables.follows(Rule::LazyContainers) {
            true => variables.templar().template_lazily(&raw),
            false => variables.templar().template_lenient(&raw),
        };
        DEPTH.set(DEPTH.get() - 1);
        value.map(Some).map_err(|error| ObjectError(error.to_string()))
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        all_entries(self, self.keys())
    }
}

fn all_entries(mapping: &dyn Object, keys: Option<Vec<Value>>) -> Result<Value, ObjectError> {
    let mut entries = Dict::new();
    for key in keys.unwrap_or_default() {
        let value = mapping.get(&key)?.unwrap_or_default();
        entries.insert(key, without_lazy_views(&value)?);
    }
    Ok(entries.into())
}

/// The value as it is now. What is stored or sent must not change when a host's variables do.
pub(crate) fn without_lazy_views(value: &Value) -> Result<Value, ObjectError> {
    match value {
        _ if !value.holds_lazy_mapping() => Ok(value.clone()),
        Value::Object(view) => view.to_plain(),
        Value::Dict(entries) => {
            let entries = entries.iter().map(|(key, value)| Ok((key, without_lazy_views(value)?)));
            Ok(entries.collect::<Result<Dict, _>>()?.into())
        }
        _ => value.as_list().unwrap_or_default().iter().map(without_lazy_views).collect(),
    }
}

impl fmt::Debug for HostVars {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("hostvars")
    }
}

impl fmt::Debug for OneHost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "hostvars[{:?}]", self.host.name)
    }
}
