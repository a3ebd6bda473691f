//! INI inventories.

use std::path::Path;
use std::sync::Arc;

use indexmap::IndexMap;
use understudy_base::error::{Error, Location, Result};
use understudy_base::notice::Notifier;
use understudy_base::saved;
use understudy_compat::{CURLY_QUOTES, Value, literal, shell};

use super::hosts::HostEntry;
use super::{Inventory, names};

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Hosts,
    Children,
    Variables,
}

/// A group that was used before any section defined it.
struct TaskResult {
    problem: Error,
    parents: Vec<String>,
}

struct Reader<'a> {
    inventory: &'a mut Inventory,
    notifier: &'a Notifier,
    group: String,
    section: Section,
    pending: IndexMap<String, TaskResult>,
}

pub fn parse(inventory: &mut Inventory, text: &str, file: &Arc<Path>, notifier: &Notifier) -> Result<()> {
    let (group, section) = ("ungrouped".into(), Section::Hosts);
    let mut reader = Reader { inventory, notifier, group, section, pending: IndexMap::new() };
    for (index, raw) in saved::lines(text).enumerate() {
        let location = Location::new(file, index as u32 + 1, (raw.len() - raw.trim_start().len()) as u32 + 1);
        reader.line(raw.trim(), &location).map_err(|error| match raw.contains(CURLY_QUOTES) {
            true => error.at(&location).hint("this line has curly quotes; an inventory takes only straight ones"),
            false => error.at(&location),
        })?;
    }
    reader.pending.into_values().next().map_or(Ok(()), |pending| Err(pending.problem))
}

impl Reader<'_> {
    fn line(&mut self, line: &str, location: &Location) -> Result<()> {
        if line.is_empty() || line.starts_with(['#', ';']) {
            return Ok(());
        }
        match (header(line).map_err(|problem| Error::syntax(location, problem))?, self.section) {
            (Some((name, section)), _) => self.open_section(name, section, location),
            (None, Section::Hosts) => self.hosts(line, location),
            (None, Section::Children) => self.child(line, location),
            (None, Section::Variables) => self.variable(line, location),
        }
    }

    fn open_section(&mut self, name: &str, section: Section, location: &Location) -> Result<()> {
        let group = self.inventory.group_name(name);
        if section == Section::Variables && !self.inventory.groups.contains_key(&*group) {
            self.expect(
                &group,
                Error::syntax(location, format!("Section [{group}:vars] not valid for undefined group: {group}")),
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
    fn expect(&mut self, group: &str, problem: Error) -> &mut TaskResult {
        self.pending.entry(group.into()).or_insert(TaskResult { problem, parents: Vec::new() })
    }

    fn child(&mut self, line: &str, location: &Location) -> Result<()> {
        let written = line.split('#').next().unwrap_or(line).trim();
        let (group, child) = (self.group.clone(), self.inventory.group_name(written));
        if !is_group_name(written) {
            return Err(Error::syntax(location, format!("Expected group name, got: {line}")));
        } else if self.inventory.groups.contains_key(&*child) {
            return self.inventory.add_child(&group, &child).map(drop);
        }
        let problem = Error::syntax(location, format!("Section [{group}:children] includes undefined group: {child}"));
        self.expect(&child, problem).parents.push(group);
        Ok(())
    }

    fn variable(&mut self, line: &str, location: &Location) -> Result<()> {
        let malformed = || Error::syntax(location, format!("Expected key=value, got: {line}"));
        let (name, value) = line.split_once('=').ok_or_else(malformed)?;
        let value = self.typed(value.trim(), location);
        self.inventory.set_group_variable(&self.group, name.trim().into(), value, Some(location.clone()));
        Ok(())
    }

    fn hosts(&mut self, line: &str, location: &Location) -> Result<()> {
        let refuse = |problem: String| Error::syntax(location, problem);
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
            Some((name, value)) => Ok((name.into(), self.typed(value, location), location.clone())),
            None => Err(refuse(format!("Expected key=value host variable assignment, got: {word}"))),
        };
        let variables = assignments.iter().map(variable).collect::<Result<_>>()?;
        let names = names::Ranges::parse(pattern).map_err(refuse)?;
        self.inventory.add_hosts(&HostEntry { names, port, variables, location: Some(location.clone()) }, &self.group)
    }

    /// What reads as a Python literal is one; the rest is text, `true` and `false` included.
    fn typed(&self, text: &str, location: &Location) -> Value {
        saved::doubt(text, || location.clone()).into_iter().for_each(|doubt| self.notifier.warn(doubt));
        if self.inventory.has_plain_literals {
            return literal::parse_as_plain(text).unwrap_or_else(|| text.into());
        }
        // Ansible makes text of bytes.
        let spelling = text.strip_prefix('b').filter(|rest| rest.starts_with(['\'', '"'])).unwrap_or(text);
        literal::parse(spelling).unwrap_or_else(|| text.into())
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
