//! INI inventories.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use understudy_compat::{CURLY_QUOTES, Value, literal, shell};

use super::hosts::HostEntry;
use super::{Inventory, names};
use crate::error::{Error, Place, Result};
use crate::event::Events;
use crate::files::saved;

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

struct Reader<'a> {
    inventory: &'a mut Inventory,
    events: &'a Events,
    group: String,
    section: Section,
    pending: IndexMap<String, Pending>,
}

pub(crate) fn parse(inventory: &mut Inventory, text: &str, file: &Arc<Path>, events: &Events) -> Result<()> {
    let (group, section) = ("ungrouped".into(), Section::Hosts);
    let mut reader = Reader { inventory, events, group, section, pending: IndexMap::new() };
    for (index, raw) in saved::lines(text).enumerate() {
        let place = Place::new(file, index as u32 + 1, (raw.len() - raw.trim_start().len()) as u32 + 1);
        reader.line(raw.trim(), &place).map_err(|error| match raw.contains(CURLY_QUOTES) {
            true => error.at(&place).hint("this line has curly quotes; an inventory takes only straight ones"),
            false => error.at(&place),
        })?;
    }
    reader.pending.into_values().next().map_or(Ok(()), |pending| Err(pending.problem))
}

impl Reader<'_> {
    fn line(&mut self, line: &str, place: &Place) -> Result<()> {
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(());
        }
        match (header(line).map_err(|problem| Error::syntax(place, problem))?, self.section) {
            (Some((name, section)), _) => self.open_section(name, section, place),
            (None, Section::Hosts) => self.hosts(line, place),
            (None, Section::Children) => self.child(line, place),
            (None, Section::Variables) => self.variable(line, place),
        }
    }

    fn open_section(&mut self, name: &str, section: Section, place: &Place) -> Result<()> {
        let group = self.inventory.group_name(name);
        if section == Section::Variables && !self.inventory.groups.contains_key(&*group) {
            self.expect(
                &group,
                Error::syntax(place, format!("Section [{group}:vars] not valid for undefined group: {group}")),
            );
        }
        self.inventory.group_mut(&group);
        if section != Section::Variables {
            for parent in self.pending.swap_remove(&group).into_iter().flat_map(|pending| pending.parents) {
                self.inventory.add_child(&parent, &group)?;
            }
        }
        (self.group, self.section) = (group, section);
        Ok(())
    }

    /// It is a `problem` if no later section defines the group.
    fn expect(&mut self, group: &str, problem: Error) -> &mut Pending {
        self.pending.entry(group.into()).or_insert(Pending { problem, parents: Vec::new() })
    }

    fn child(&mut self, line: &str, place: &Place) -> Result<()> {
        let written = line.split('#').next().unwrap_or(line).trim();
        let (group, child) = (self.group.clone(), self.inventory.group_name(written));
        if !is_group_name(written) {
            return Err(Error::syntax(place, format!("Expected group name, got: {line}")));
        } else if self.inventory.groups.contains_key(&*child) {
            return self.inventory.add_child(&group, &child).map(drop);
        }
        let problem = Error::syntax(place, format!("Section [{group}:children] includes undefined group: {child}"));
        self.expect(&child, problem).parents.push(group);
        Ok(())
    }

    fn variable(&mut self, line: &str, place: &Place) -> Result<()> {
        let malformed = || Error::syntax(place, format!("Expected key=value, got: {line}"));
        let (name, value) = line.split_once('=').ok_or_else(malformed)?;
        let value = self.typed(value.trim(), place);
        self.inventory.set_group_variable(&self.group, name.trim().into(), value, Some(place.clone()));
        Ok(())
    }

    fn hosts(&mut self, line: &str, place: &Place) -> Result<()> {
        let refuse = |problem: String| Error::syntax(place, problem);
        let words = shell::split_with_comments(line);
        let words = words.map_err(|why| refuse(format!("Error parsing host definition: {why}")))?;
        let Some((address, assignments)) = words.split_first() else { return Ok(()) };
        let (pattern, port) = names::split_port(address);
        if pattern.ends_with(':') && !pattern.ends_with("::") {
            return Err(refuse(format!("Invalid host pattern '{pattern}' supplied, ending in ':' is not allowed.")));
        } else if pattern == "---" {
            let problem = "Invalid host pattern '---' supplied, '---' is normally a sign this is a YAML file.";
            return Err(refuse(problem.into()));
        }
        let variable = |word: &String| match word.split_once('=') {
            Some((name, value)) => Ok((name.into(), self.typed(value, place), place.clone())),
            None => Err(refuse(format!("Expected key=value host variable assignment, got: {word}"))),
        };
        let variables = assignments.iter().map(variable).collect::<Result<_>>()?;
        let names = names::Ranges::parse(pattern).map_err(refuse)?;
        self.inventory.add_hosts(&HostEntry { names, port, variables, place: Some(place.clone()) }, &self.group)
    }

    /// What reads as a Python literal is one; the rest is text, `true` and `false` included.
    fn typed(&self, text: &str, place: &Place) -> Value {
        saved::doubt(text, || place.clone()).into_iter().for_each(|doubt| self.events.warn(doubt));
        literal::parse(text).unwrap_or_else(|| text.into())
    }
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
