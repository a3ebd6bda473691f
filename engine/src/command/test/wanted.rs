//! Comparing a value that a test wants with one that the run gave.

use indexmap::IndexSet;
use similar::{ChangeTag, TextDiff};
use understudy_base::error::Error;
use understudy_compat::pattern::{Flags, Pattern, fnmatch};
use understudy_compat::{Dict, Text, Value};
use understudy_modules::simulated::mode_bits;
use understudy_project::files::Spanned;
use understudy_project::inventory::pattern::{select, terms};

use crate::mock::arguments::main_name;
use crate::mock::is_same_module;
use crate::vars::VarStore;

const LINES_SHOWN: usize = 60;

/// In a user's regular expression, `^` and `$` match at every line.
pub(super) fn regex(source: &str) -> Result<Pattern, String> {
    let flags = Flags { multiline: true, ..Flags::default() };
    Pattern::with_flags(source, flags).map_err(|error| format!("'{source}' is not a regular expression: {error}"))
}

pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") && text.contains("}}")
}

/// The hosts of a pattern that is written `at`. A misspelt part of it would leave a host unchecked.
pub(super) fn hosts(store: &VarStore, pattern: &str, at: &Spanned) -> Result<IndexSet<Text>, Error> {
    let selection = select(&store.inventory(), &terms(pattern))?;
    match selection.unmatched.first() {
        _ if selection.hosts.is_empty() => Err(at.error("`hosts` matches no host")),
        Some(term) => Err(at.error(format!("'{term}' in `hosts` matches no host"))),
        None => Ok(selection.hosts),
    }
}

/// The kind and the text of `{literal: TEXT}`, `{contains: TEXT}` or `{matches: REGEX}`.
fn matcher(wanted: &Value) -> Option<(&str, String)> {
    let (kind, text) = wanted.as_dict().filter(|entries| entries.len() == 1)?.iter().next()?;
    Some((kind.as_str().filter(|kind| ["literal", "contains", "matches"].contains(kind))?, text.to_string()))
}

/// Refuses a matcher that could match nothing, or anything.
pub(super) fn check(wanted: &Value) -> Result<(), String> {
    match (matcher(wanted), wanted) {
        (Some((kind @ ("contains" | "matches"), text)), _) if text.is_empty() => {
            Err(format!("`{kind}` needs some text"))
        }
        (Some(("matches", source)), _) => regex(&source).map(drop),
        (_, Value::Dict(entries)) => entries.values().try_for_each(check),
        _ => wanted.as_list().unwrap_or_default().iter().try_for_each(check),
    }
}

/// Text is a glob. One value fits a list that has it.
pub(super) fn fits(wanted: &Value, given: &Value) -> bool {
    match (wanted, given) {
        _ if wanted == given => true,
        (Value::List(wanted), _) => {
            let given = given.one_or_many();
            wanted.len() == given.len() && wanted.iter().zip(given).all(|(wanted, given)| fits(wanted, given))
        }
        (_, Value::List(items)) => items.iter().any(|item| fits(wanted, item)),
        (Value::Dict(wanted), Value::Dict(given)) => {
            wanted.len() == given.len()
                && wanted.iter().all(|(key, it)| given.get_key(key).is_some_and(|given| fits(it, given)))
        }
        (_, Value::Dict(_) | Value::None) => false,
        (Value::Bool(_), _) | (_, Value::Bool(_)) => wanted.to_switch() == given.to_switch(),
        _ => match (matcher(wanted), given.to_string()) {
            (Some(("literal", text)), given) => given == text,
            (Some(("contains", text)), given) => given.contains(&text),
            (Some((_, source)), given) => regex(&source).is_ok_and(|pattern| pattern.is_match(&given)),
            (None, given) => fnmatch(&wanted.to_string(), &given),
        },
    }
}

pub(super) fn fits_argument(name: &str, wanted: &Value, given: &Value) -> bool {
    match mode_bits(wanted).zip(mode_bits(given)).filter(|_| matches!(name, "mode" | "directory_mode")) {
        Some((wanted, given)) => wanted == given,
        None => fits(wanted, given),
    }
}

/// An argument, under any of its names.
pub(super) fn argument<'a>(module: &str, args: &'a Dict, name: &str) -> Option<&'a Value> {
    let is_alias = |key: &Value| key.as_str().is_some_and(|key| main_name(module, key) == main_name(module, name));
    args.get(name).or_else(|| args.iter().find(|(key, _)| is_alias(key)).map(|(_, value)| value))
}

/// Whether a test's `module` means the action that a task names.
pub(super) fn is_module(wanted: &str, action: &str) -> bool {
    fn plain(name: &str) -> &str {
        match name.trim_start_matches("ansible.builtin.").trim_start_matches("ansible.legacy.") {
            "systemd_service" => "systemd",
            name => name,
        }
    }
    is_same_module(wanted, action) || plain(wanted) == plain(action)
}

/// The lines that are wanted, marked `-`, against those that the run gave, marked `+`.
pub(super) fn diff(wanted: &str, given: &str) -> String {
    let compared = TextDiff::from_lines(wanted, given);
    let hunks = compared.grouped_ops(3);
    let lines = hunks.iter().flatten().flat_map(|operation| compared.iter_changes(operation)).map(|change| {
        let mark = match change.tag() {
            ChangeTag::Delete => '-',
            ChangeTag::Insert => '+',
            ChangeTag::Equal => ' ',
        };
        let is_odd = change.missing_newline()
            && wanted.ends_with('\n') != given.ends_with('\n')
            && wanted.trim_end() == given.trim_end();
        format!("{mark} {}{}", change.value().trim_end_matches('\n'), if is_odd { " (no line break)" } else { "" })
    });
    excerpt(lines.collect())
}

/// Indented, and cut off if it is long.
pub(super) fn excerpt(lines: Vec<String>) -> String {
    let more = lines.len().checked_sub(LINES_SHOWN + 1).map(|left| format!("and {} more lines", left + 1));
    Vec::from_iter(lines.into_iter().take(LINES_SHOWN).chain(more).map(|line| format!("    {line}"))).join("\n")
}
