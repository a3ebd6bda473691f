//! `add_host` and `group_by`.

use indexmap::IndexSet;
use understudy_compat::{Dict, Value, dict};
use understudy_project::inventory::{Addition, split_port};

use super::{Invocation, failure};
use crate::runtime::ActionError;

const NAMES: [&str; 3] = ["name", "hostname", "host"];
const GROUPS: [&str; 3] = ["groupname", "groups", "group"];

pub(super) fn add_host(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut args = invocation.args.clone();
    match args.remove(understudy_project::playbook::FREE_FORM) {
        Some(Value::Dict(more)) => args.update(&more),
        Some(other) => {
            return Err(ActionError::Failed(format!(
                "Invalid raw parameters passed, requires a dictionary/mapping got a  {}",
                other.type_name()
            )));
        }
        None => {}
    }
    let address = NAMES.iter().find_map(|name| args.get(name)).filter(|name| name.is_truthy());
    let address =
        address.ok_or_else(|| ActionError::Failed("name, host or hostname needs to be provided".into()))?.to_string();
    let (host, port) = split_port(&address);
    let groups: IndexSet<String> =
        match GROUPS.iter().find_map(|name| args.get(name)).filter(|groups| groups.is_truthy()) {
            None => IndexSet::new(),
            Some(Value::Str(groups)) => groups.split(',').map(|group| group.trim().to_owned()).collect(),
            Some(Value::List(groups)) => groups.iter().map(|group| group.to_string().trim().to_owned()).collect(),
            Some(_) => return Err(ActionError::Failed("Groups must be specified as a list.".into())),
        };
    args.retain(|name, _| !matches!(name.as_str(), Some("name" | "hostname" | "groupname" | "groups")));
    if let Some(port) = port {
        args.insert("ansible_ssh_port", port);
    }
    let addition = Addition {
        host: host.into(),
        adds_host: true,
        groups: groups.into_iter().collect(),
        variables: args,
        parents: Vec::new(),
    };
    let added =
        dict! { "host_name" => host, "groups" => addition.groups.clone(), "host_vars" => addition.variables.clone() };
    Ok(dict! { "changed" => add(invocation, addition)?, "add_host" => added })
}

pub(super) fn group_by(invocation: &Invocation) -> Result<Dict, ActionError> {
    let Some(key) = invocation.text("key") else {
        return Ok(failure("the 'key' param is required when using group_by"));
    };
    let parents = invocation.args.get("parents").cloned().unwrap_or_else(|| "all".into());
    let parents = parents.one_or_many();
    let parents: Vec<_> = parents.iter().map(|parent| parent.to_string().replace(' ', "-")).collect();
    let group = key.replace(' ', "-");
    let addition = Addition {
        host: invocation.host().into(),
        groups: vec![group.clone()],
        parents: parents.clone(),
        ..Addition::default()
    };
    Ok(dict! { "changed" => add(invocation, addition)?, "add_group" => group, "parent_groups" => parents })
}

fn add(invocation: &Invocation, mut addition: Addition) -> Result<bool, ActionError> {
    // As in Ansible, whose results are all unsafe: the variables are not templated a second time.
    addition.variables = addition.variables.to_unsafe();
    let changed = addition.apply(&mut invocation.variables.store.inventory_mut())?;
    invocation.variables.store.additions.lock().push(addition);
    Ok(changed)
}
