//! INI inventories.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use understudy_compat::{Value, literal, shell};

use super::{Inventory, names};
use crate::error::{Error, Place, Result};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Variables,
}

/// A group that was used before any section defined it.
struct Pending {
    problem: Error,
    parents: Vec<String>,
}

pub(super) fn parse(inventory: &mut Inventory, text: &str, file: &Arc<Path>) -> Result<()> {
    let (mut current, mut section) = ("ungrouped".to_owned(), Section::Hosts);
    let mut pending = IndexMap::<String, Pending>::new();
    for (index, raw) in text.lines().enumerate() {
        let line = raw.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let place = Place::new(file, index as u32 + 1, (raw.len() - raw.trim_start().len()) as u32 + 1);
        let at_line = |error: Error| error.at(&place);
        if let Some(header) = header(line).map_err(|problem| Error::syntax(&place, problem))? {
            (current, section) = (inventory.group_name(header.0), header.1);
            let group = current.as_str();
            if section == Section::Variables && !inventory.groups.contains_key(group) {
                let problem =
                    Error::syntax(&place, format!("Section [{group}:vars] not valid for undefined group: {group}"));
                pending.entry(group.into()).or_insert(Pending { problem, parents: Vec::new() });
            }
            inventory.group_mut(group);
            if section != Section::Variables {
                for parent in pending.shift_remove(group).into_iter().flat_map(|pending| pending.parents) {
                    inventory.add_child(&parent, group).map_err(at_line)?;
                }
            }
            continue;
        }
        let group = current.as_str();
        match section {
            Section::Hosts => host_line(inventory, line, group, &place).map_err(|why| Error::syntax(&place, why))?,
            Section::Variables => {
                let split = line.split_once('=');
                let (name, value) =
                    split.ok_or_else(|| Error::syntax(&place, format!("Expected key=value, got: {line}")))?;
                inventory.set_group_variable(group, name.trim().into(), typed(value.trim()), Some(place));
            }
            Section::Children => {
                let written = line.split('#').next().unwrap_or(line).trim();
                let child = &*inventory.group_name(written);
                if !is_group_name(written) {
                    return Err(Error::syntax(&place, format!("Expected group name, got: {line}")));
                } else if inventory.groups.contains_key(child) {
                    inventory.add_child(group, child).map_err(at_line)?;
                } else {
                    let problem =
                        Error::syntax(&place, format!("Section [{group}:children] includes undefined group: {child}"));
                    pending
                        .entry(child.into())
                        .or_insert(Pending { problem, parents: Vec::new() })
                        .parents
                        .push(group.into());
                }
            }
        }
    }
    pending.into_values().next().map_or(Ok(()), |pending| Err(pending.problem))
}

fn is_group_name(name: &str) -> bool {
    !name.is_empty() && !name.contains(|c: char| c.is_whitespace() || matches!(c, ':' | ']'))
}

/// The section that a line opens, if it opens one.
fn header(line: &str) -> Result<Option<(&str, Section)>, String> {
    let Some((inside, after)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) else { return Ok(None) };
    let (name, kind) = inside.split_once(':').unwrap_or((inside, "hosts"));
    let ends_there = after.is_empty() || after.trim_start().starts_with('#');
    if !(ends_there && is_group_name(name) && kind.chars().all(char::is_alphanumeric)) {
        let problem = format!("Invalid section entry: '{line}'. A section's name has no spaces.");
        return if line.ends_with(']') { Err(problem) } else { Ok(None) };
    }
    match kind {
        "hosts" => Ok(Some((name, Section::Hosts))),
        "children" => Ok(Some((name, Section::Children))),
        "vars" => Ok(Some((name, Section::Variables))),
        _ => Err(format!("Section [{inside}] has unknown type: {kind}")),
    }
}

fn host_line(inventory: &mut Inventory, line: &str, group: &str, place: &Place) -> Result<(), String> {
    let words = shell::split_with_comments(line).map_err(|why| format!("Error parsing host definition: {why}"))?;
    let Some((address, assignments)) = words.split_first() else { return Ok(()) };
    let (pattern, port) = names::split_port(address);
    if pattern.ends_with(':') && !pattern.ends_with("::") {
        return Err(format!("Invalid host pattern '{pattern}' supplied, ending in ':' is not allowed."));
    } else if pattern == "---" {
        return Err("Invalid host pattern '---' supplied, '---' is normally a sign this is a YAML file.".into());
    }
    let mut variables = Vec::new();
    for word in assignments {
        let (name, value) =
            word.split_once('=').ok_or(format!("Expected key=value host variable assignment, got: {word}"))?;
        variables.push((Value::from(name), typed(value)));
    }
    for host in names::expand(pattern)? {
        let port =
            port.filter(|_| !inventory.hosts.contains_key(&*host)).map(|port| ("ansible_port".into(), port.into()));
        inventory.add_host(&host, group, Some(&place.file));
        for (name, value) in port.into_iter().chain(variables.iter().cloned()) {
            inventory.set_host_variable(&host, name, value, Some(place.clone()));
        }
    }
    Ok(())
}

/// What reads as a Python literal is one; the rest is text, `true` and `false` included.
fn typed(text: &str) -> Value {
    literal::parse(text).unwrap_or_else(|| text.into())
}
