//! Host patterns: `web:&prod:!w1`, `db*`, `~w[0-9]+` and `web[0:2]`.

use std::net::Ipv6Addr;

use indexmap::IndexSet;
use understudy_base::error::{Error, Result};
use understudy_compat::Text;
use understudy_compat::pattern::{Pattern, fnmatch};

use super::Inventory;
use super::names::{split_outside_brackets, split_port};

/// The hosts that some patterns stand for.
#[derive(Default)]
pub struct Selection {
    pub hosts: IndexSet<Text>,
    /// The terms that name no host and no group.
    pub unmatched: Vec<String>,
}

/// The terms of a pattern. Commas part them; without any, colons do, but not those of an address or a slice.
pub fn terms(pattern: &str) -> Vec<&str> {
    let terms = if pattern.contains(',') {
        pattern.split(',').collect()
    } else if pattern.parse::<Ipv6Addr>().is_ok() || split_port(pattern).1.is_some() {
        vec![pattern]
    } else {
        split_outside_brackets(pattern, |c| c == ':' || c.is_whitespace())
    };
    terms.into_iter().map(str::trim).filter(|term| !term.is_empty()).collect()
}

/// Unites the plain terms, keeps what each `&` term matches, then drops what each `!` term does, whatever their order.
pub fn select(inventory: &Inventory, terms: &[&str]) -> Result<Selection> {
    let mut selection = Selection::default();
    let mut plain: Vec<_> = terms.iter().copied().filter(|term| !term.starts_with(['&', '!'])).collect();
    if plain.is_empty() {
        plain.push("all");
    }
    for term in plain {
        let matched = match inventory.hosts.get_key_value(term) {
            Some((host, _)) => IndexSet::from([host.clone()]),
            None => matching(inventory, term, &mut selection.unmatched)?,
        };
        selection.hosts.extend(matched);
    }
    for (sign, keeps) in [('&', true), ('!', false)] {
        for term in terms.iter().filter_map(|term| term.strip_prefix(sign)) {
            let matched = matching(inventory, term, &mut selection.unmatched)?;
            selection.hosts.retain(|host| matched.contains(host) == keeps);
        }
    }
    Ok(selection)
}

fn matching(inventory: &Inventory, term: &str, unmatched: &mut Vec<String>) -> Result<IndexSet<Text>> {
    let Some((name, first, last)) = subscript(term) else { return named(inventory, term, unmatched) };
    let hosts = named(inventory, name, unmatched)?;
    let start = if first < 0 { hosts.len().checked_add_signed(first) } else { Some(first.unsigned_abs()) };
    match (start, last) {
        _ if hosts.is_empty() => Ok(hosts),
        (Some(start), Some(last @ 1..)) => Ok(hosts.into_iter().take(last.saturating_add(1)).skip(start).collect()),
        (Some(start), _) if start < hosts.len() => Ok(hosts.into_iter().skip(start).take(1).collect()),
        _ => Err(Error::other(format!("No hosts matched the subscripted pattern '{term}'"))),
    }
}

/// Splits `name[3]`, `name[-1]`, `name[1:3]` and `name[2:]`.
fn subscript(term: &str) -> Option<(&str, isize, Option<usize>)> {
    let (name, inside) = term.strip_suffix(']')?.rsplit_once('[')?;
    if name.is_empty() || name.starts_with('~') {
        return None;
    } else if let Ok(index) = inside.parse() {
        return Some((name, index, None));
    }
    let (first, last) = inside.split_once([':', '-'])?;
    let last = if last.is_empty() { usize::MAX } else { last.parse().ok()? };
    Some((name, first.parse().ok()?, Some(last)))
}

fn named(inventory: &Inventory, name: &str, unmatched: &mut Vec<String>) -> Result<IndexSet<Text>> {
    let invalid = |error| Error::other(format!("Invalid host list pattern: {name}: {error}"));
    let regex = name.strip_prefix('~').map(Pattern::new).transpose().map_err(invalid)?;
    let is_wild = regex.is_some() || name.contains(['?', '*', '[']);
    let matches = |candidate: &&Text| match &regex {
        Some(regex) => regex.matches_start(candidate),
        None if is_wild => fnmatch(name, candidate),
        None => name == candidate.as_str(),
    };
    let groups: Vec<_> = inventory.groups.keys().filter(matches).collect();
    let mut hosts: IndexSet<Text> = groups.iter().flat_map(|group| inventory.members(group)).collect();
    if is_wild {
        hosts.extend(inventory.hosts.keys().filter(matches).cloned());
    } else if groups.is_empty() || name.contains('.') {
        hosts.extend(inventory.find_host(name).cloned());
    }
    if hosts.is_empty() && groups.is_empty() {
        unmatched.push(name.to_owned());
    }
    Ok(hosts)
}
