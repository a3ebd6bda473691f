//! `package`, which hands over to the module of the host's package manager.

use understudy_compat::{Dict, Value, dict};

use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn package(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut chosen = invocation.text("use").filter(|name| name != "auto");
    if chosen.is_none() && invocation.delegate.is_none() {
        chosen =
            invocation.templar.variable("ansible_package_use")?.filter(Value::is_truthy).map(|name| name.to_string());
    }
    let manager = chosen.map_or_else(|| manager_fact(invocation, "pkg_mgr"), Ok)?;
    // Ansible's yum is another name for its dnf.
    let Ok(module) = invocation.module(if manager == "yum" && invocation.module("yum")?.builtin.is_some() {
        "dnf"
    } else {
        &manager
    }) else {
        return Ok(failure(format!("Could not find a matching action for the \"{manager}\" package manager.")));
    };
    let mut args = invocation.args.clone();
    args.remove("use");
    invocation.call(&module, invocation.request(&module, invocation.with_defaults_of(&module, args)?)?)
}

/// The fact `pkg_mgr` or `service_mgr` of the host that the task reaches, which is asked if it is not known.
pub(super) fn manager_fact(invocation: &Invocation, name: &str) -> Result<String, ActionError> {
    let key = format!("ansible_{name}");
    let known = match invocation.delegate {
        Some(delegate) => {
            invocation.variables.store.host(&delegate.name.as_str().into()).facts().namespaced().get(name).cloned()
        }
        None => invocation.variables.facts().and_then(|facts| facts.namespaced().get(name).cloned()),
    };
    if let Some(known) = known.filter(Value::is_truthy) {
        return Ok(known.to_string());
    }
    let setup = invocation.module("ansible.legacy.setup")?;
    let mut request =
        invocation.request(&setup, dict! { "gather_subset" => vec!["!all", "!min", name], "filter" => &key })?;
    request.background = None;
    let answer = invocation.call(&setup, request)?;
    let found = answer.get("ansible_facts").and_then(|facts| facts.get(&key)).map(Value::to_string);
    found.ok_or_else(|| {
        ActionError::Failed(format!(
            "Failed to fetch {key}: {}. Try the \"use\" option.",
            answer.get_str("msg").unwrap_or_default()
        ))
    })
}
