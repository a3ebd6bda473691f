//! Inventories that a program prints as JSON.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use indexmap::IndexSet;
use understudy_base::error::{Error, Result};
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::Layer;
use understudy_project::inventory::{Group, Inventory};

use crate::vars::VarStore;

pub(super) fn run(store: &VarStore, script: &Arc<Path>) -> Result<()> {
    let listing = ask(store, script, &["--list"])?;
    let hosts = add_listing(&mut store.inventory_mut(), &listing, script)?;
    if listing.get("_meta").is_some_and(|meta| meta.get("hostvars").is_some()) {
        return Ok(());
    }
    for host in hosts {
        for (name, value) in ask(store, script, &["--host", &host])? {
            store.inventory_mut().set_host_variable(&host, name, value, None);
        }
    }
    Ok(())
}

/// Adds groups and hosts given in the form of `--list`, and returns the hosts.
pub(super) fn add_listing(inventory: &mut Inventory, listing: &Dict, source: &Arc<Path>) -> Result<IndexSet<String>> {
    let mut hosts = IndexSet::new();
    for (group, definition) in listing.iter().filter(|(name, _)| name.as_str() != Some("_meta")) {
        let group = inventory.group_name(&group.to_string());
        inventory.group_mut(&group);
        let is_plain_host = ["hosts", "vars", "children"].iter().all(|key| definition.get(key).is_none());
        let only_itself = Value::from(vec![&group]);
        let (members, variables) = match definition {
            Value::Dict(entries) if is_plain_host && !entries.is_empty() => (Some(&only_itself), Some(definition)),
            Value::Dict(_) => (definition.get("hosts"), definition.get("vars")),
            _ => (Some(definition), None),
        };
        let bad = |part: &str| Error::other(format!("You defined a group '{group}' with bad data for the {part}"));
        for host in members.map_or(Some(&[][..]), Value::as_list).ok_or_else(|| bad("host list"))? {
            inventory.add_host(&host.to_string(), &group, Some(source));
            hosts.insert(host.to_string());
        }
        for (name, value) in
            variables.map(|given| given.as_dict().ok_or_else(|| bad("variables"))).transpose()?.into_iter().flatten()
        {
            inventory.set_group_variable(&group, name.clone(), value.clone(), None);
        }
        for child in definition.get("children").and_then(Value::as_list).unwrap_or_default() {
            let child = inventory.group_name(&child.to_string());
            inventory.add_child(&group, &child)?;
        }
    }
    let known = listing.get("_meta").and_then(|meta| meta.get("hostvars"));
    for host in &hosts {
        for (name, value) in known.and_then(|known| known.get(host)?.as_dict()).into_iter().flatten() {
            inventory.set_host_variable(host, name.clone(), value.clone(), None);
        }
    }
    Ok(hosts)
}

/// What earlier sources have said, in the form of `--list`. Vaulted values are left out, so that none is opened.
pub(super) fn listing(inventory: &Inventory) -> Dict {
    fn is_plain(value: &Value) -> bool {
        match value {
            Value::Object(object) => object.ciphertext().is_none(),
            Value::Dict(entries) => entries.values().all(is_plain),
            _ => value.as_list().unwrap_or_default().iter().all(is_plain),
        }
    }
    let plain = |layer: &Layer| layer.values().iter().filter(|(_, value)| is_plain(value)).collect::<Dict>();
    let describe = |group: &Group| {
        dict! {
            "hosts" => group.hosts.iter().collect::<Value>(),
            "children" => group.children.iter().collect::<Value>(),
            "vars" => plain(&group.variables),
        }
    };
    let mut listing: Dict = inventory.groups.iter().map(|(name, group)| (name, describe(group))).collect();
    let hosts: Dict = inventory.hosts.iter().map(|(name, host)| (name, plain(&host.variables))).collect();
    listing.insert("_meta", dict! { "hostvars" => hosts });
    listing
}

fn ask(store: &VarStore, script: &Arc<Path>, arguments: &[&str]) -> Result<Dict> {
    let problem = |what: String| Error::other(format!("the inventory script {} {what}", script.display()));
    let output = Command::new(&**script).args(arguments).stdin(Stdio::inherit()).output();
    let output = output.map_err(|error| problem(format!("could not be run: {error}")))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() {
        return Err(problem(format!("had an execution error: {complaint}")));
    } else if !complaint.trim().is_empty() {
        store.project.warn(complaint.trim());
    }
    let printed = store.project.files.parse(&String::from_utf8_lossy(&output.stdout), script);
    match printed.map_err(|error| problem(format!("printed no JSON: {}", error.message())))?.value() {
        Value::None if arguments.len() > 1 => Ok(Dict::new()),
        printed => printed.as_dict().cloned().ok_or_else(|| problem("must print a JSON object".into())),
    }
}
