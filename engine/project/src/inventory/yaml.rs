//! YAML inventories.

use understudy_base::error::Result;
use understudy_base::notice::Notifier;

use super::hosts::HostEntry;
use super::{Inventory, names};
use crate::files::Spanned;

pub fn parse(inventory: &mut Inventory, document: &Spanned, notifier: &Notifier) -> Result<()> {
    let groups = document.entries().ok_or_else(|| document.error("a YAML inventory must be a mapping of groups"))?;
    for (name, definition) in groups {
        let name = inventory.group_name(&name.value().to_string());
        group(inventory, &name, &definition, notifier)?;
    }
    Ok(())
}

fn group(inventory: &mut Inventory, name: &str, definition: &Spanned, notifier: &Notifier) -> Result<()> {
    if definition.entries().is_none() && !definition.is_null() {
        notifier.warn(format!("Skipping '{name}' as this is not a valid group definition"));
        return Ok(());
    }
    inventory.group_mut(name);
    for (key, section) in definition.entries().into_iter().flatten() {
        let key = key.value().to_string();
        if !matches!(&*key, "vars" | "children" | "hosts") {
            let valid = "only \"vars\", \"children\" and \"hosts\" are valid";
            notifier.warn(format!("Skipping unexpected key ({key}) in group ({name}), {valid}"));
            continue;
        }
        for (entry, value) in section_entries(&section, &key, name)? {
            match &*key {
                "vars" => inventory.set_group_variable(name, entry.value(), value.value(), Some(entry.location())),
                "hosts" => hosts(inventory, name, &entry, &value)?,
                _ => {
                    let child = inventory.group_name(&entry.value().to_string());
                    group(inventory, &child, &value, notifier)?;
                    inventory.add_child(name, &child).map_err(|error| error.at(&entry.location()))?;
                }
            }
        }
    }
    Ok(())
}

/// A lone name stands for a mapping with that one key.
fn section_entries(section: &Spanned, key: &str, group: &str) -> Result<Vec<(Spanned, Spanned)>> {
    match section.entries() {
        Some(entries) => Ok(entries.collect()),
        None if section.is_null() => Ok(Vec::new()),
        None if section.as_str().is_some() => {
            Ok(vec![(section.clone(), Spanned::from_value(&<_>::default(), &section.location()))])
        }
        None => Err(section.error(format!("Invalid \"{key}\" entry for \"{group}\" group, requires a dictionary"))),
    }
}

fn hosts(inventory: &mut Inventory, group: &str, address: &Spanned, variables: &Spanned) -> Result<()> {
    let not_text =
        || address.error(format!("Host pattern {} must be a string. Enclose it in quotes.", address.value()));
    let (pattern, port) = names::split_port(address.as_str().ok_or_else(not_text)?);
    if variables.entries().is_none() && variables.value().is_truthy() {
        return Err(variables.error(format!("the variables of the host {pattern} must be a mapping")));
    }
    let names = names::Ranges::parse(pattern).map_err(|problem| address.error(problem))?;
    let variables = variables.entries().into_iter().flatten();
    let variables = variables.map(|(name, value)| (name.value(), value.value(), name.location())).collect();
    inventory.add_hosts(&HostEntry { names, port, variables, location: Some(address.location()) }, group)
}
