//! Lookups of variables, hosts, the environment and commands' output.

use std::process::{Command, Stdio};

use understudy_compat::pattern::Pattern;
use understudy_compat::{Value, binary};
use understudy_filters::{Error, ErrorKind};
use understudy_project::inventory::pattern;

use super::{Found, Lookup, failure};

pub(super) fn env(lookup: &Lookup) -> Found {
    lookup.each(|term| {
        let set = term.to_string().split_whitespace().next().and_then(|name| std::env::var(name).ok());
        Ok(set.map(Value::from).or_else(|| lookup.options.get("default").cloned()).unwrap_or("".into()))
    })
}

pub(super) fn vars(lookup: &Lookup) -> Found {
    lookup.each(|term| {
        let name = term.as_str().ok_or_else(|| {
            failure(lookup.worded(
                format!("Invalid setting identifier, \"{term}\" is not a string"),
                format!("Variable name must be 'str' not '{}'", term.type_name()),
            ))
        })?;
        let missing = || {
            let problem = lookup.worded(
                format!("No variable found with this name: {name}"),
                format!("No variable named '{name}' was found"),
            );
            Error::new(ErrorKind::Undefined, problem)
        };
        match (lookup.templar.variable(name).and_then(|found| found.ok_or_else(missing)), lookup.options.get("default"))
        {
            (Err(error), Some(default)) if error.is_undefined() && !default.is_none() => Ok(default.clone()),
            (found, _) => found,
        }
    })
}

pub(super) fn varnames(lookup: &Lookup) -> Found {
    let (names, mut found) = (lookup.variables.names(), Vec::new());
    for term in lookup.terms {
        let source =
            term.as_str().ok_or_else(|| failure(format!("Invalid setting identifier, \"{term}\" is not a string")))?;
        let pattern = Pattern::new(source)
            .map_err(|error| failure(format!("Unable to use \"{term}\" as a search parameter: {error}")))?;
        found.extend(names.iter().filter(|name| pattern.is_match(&name.to_string())).cloned());
    }
    Ok(found)
}

pub(super) fn inventory_hostnames(lookup: &Lookup) -> Found {
    let patterns: Vec<_> = super::loops::spliced(lookup.terms).iter().map(Value::to_string).collect();
    let terms: Vec<_> = patterns.iter().flat_map(|text| pattern::terms(text)).collect();
    // Here a pattern that is not well formed matches nothing, and `--limit` has no say.
    let selection = pattern::select(&lookup.variables.store.inventory(), &terms).unwrap_or_default();
    Ok(selection.hosts.into_iter().map(Value::from).collect())
}

fn output(lookup: &Lookup, command: &Value) -> Result<String, Error> {
    let mut shell = Command::new("/bin/sh");
    shell.arg("-c").arg(command.to_string()).current_dir(lookup.variables.playbook_folder());
    let done = shell.stdin(Stdio::null()).stderr(Stdio::inherit()).output().map_err(failure)?;
    match done.status.code() {
        Some(0) => Ok(binary::to_text(&done.stdout)),
        code => Err(failure(format!("lookup_plugin.pipe({command}) returned {}", code.unwrap_or(-1)))),
    }
}

pub(super) fn pipe(lookup: &Lookup) -> Found {
    lookup.each(|command| Ok(output(lookup, command)?.trim_end().into()))
}

pub(super) fn lines(lookup: &Lookup) -> Found {
    let outputs = lookup.terms.iter().map(|command| output(lookup, command)).collect::<Result<Vec<_>, _>>()?;
    Ok(outputs.iter().flat_map(|text| text.lines()).map(Value::from).collect())
}
