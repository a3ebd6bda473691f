//! What modules make of their arguments, known without a host and without Ansible's library.

use std::sync::LazyLock;

use understudy_base::error::nearest;
use understudy_compat::{Dict, Value, yaml};
use understudy_modules::simulated;
use understudy_project::playbook::FREE_FORM;

use crate::action;

/// The modules that an action hands its arguments to. Which of them depends on the host.
fn modules_behind(action: &str) -> Vec<&str> {
    match action {
        "package" => vec!["apt", "dnf"],
        "service" => vec!["service", "systemd"],
        "template" => vec!["copy"],
        "gather_facts" => vec!["setup"],
        other => vec![other],
    }
}

/// One argument of `arguments.yml`.
struct Listed {
    names: Vec<&'static str>,
    is_required: bool,
    choices: Vec<&'static str>,
}

fn listed(module: &str) -> Option<Vec<Listed>> {
    static TABLE: LazyLock<Value> = LazyLock::new(|| {
        yaml::parse(include_str!("arguments.yml"), &<_>::default()).map(|node| node.to_value()).unwrap_or_default()
    });
    let read = |word: &'static str| {
        let (names, choices) = word.split_once('=').unwrap_or((word, ""));
        let (is_required, choices) = (names.ends_with('!'), choices.split_terminator(',').collect());
        Listed { names: names.trim_end_matches('!').split('|').collect(), is_required, choices }
    };
    Some(TABLE.get(module)?.as_str()?.split(' ').map(read).collect())
}

/// One name for an argument of a builtin and all its aliases.
pub(crate) fn main_name<'a>(module: &str, argument: &'a str) -> &'a str {
    match (module, argument) {
        ("command" | "shell" | "raw" | "script", FREE_FORM) => "cmd",
        ("assert", "msg") => "fail_msg",
        ("add_host", "hostname" | "host") => "name",
        ("add_host", "group" | "groupname") => "groups",
        _ => (modules_behind(module).into_iter().find_map(|module| simulated::main_name(module, argument)))
            .or_else(|| Some(listed(module)?.iter().find(|listed| listed.names.contains(&argument))?.names[0]))
            .unwrap_or(argument),
    }
}

/// Why a builtin would refuse these arguments on any host. It is for actions that send no file.
pub(super) fn refusal(module: &str, args: &Dict) -> Option<String> {
    let mut args = args.clone();
    match module {
        "package" | "service" | "dnf" | "yum" => {
            // A manager that is not native takes other arguments.
            let is_native =
                |name: &str| ["auto", "service"].contains(&name) || understudy_modules::names().contains(&name);
            if args.remove("use").is_some_and(|name| !is_native(&name.to_string())) {
                return None;
            }
        }
        "gather_facts" | "raw" => return None,
        _ => {}
    }
    if let Some(valid) = action::closed_arguments(module) {
        return unknown(module, &args, valid);
    } else if let Some(listed) = listed(module) {
        return against_list(module, &args, &listed);
    }
    let mut refusals = modules_behind(module).into_iter().map(|module| simulated::refusal(module, &args));
    let first = refusals.next()??;
    refusals.all(|refusal| refusal.is_some()).then_some(first)
}

fn unknown(module: &str, args: &Dict, valid: &[&str]) -> Option<String> {
    let name = args.keys().map(Value::to_string).find(|name| !valid.contains(&name.as_str()))?;
    let hint = nearest(&name, valid).map(|near| format!(" Did you mean '{near}'?")).unwrap_or_default();
    Some(format!("Unsupported parameters for ({module}) module: {name}.{hint}"))
}

fn against_list(module: &str, args: &Dict, listed: &[Listed]) -> Option<String> {
    let problem = |argument: &Listed| {
        let name = argument.names[0];
        match argument.names.iter().find_map(|name| args.get(name).filter(|value| !value.is_none())) {
            None => argument.is_required.then(|| format!("missing required arguments: {name}")),
            Some(value) => (!argument.choices.is_empty() && !argument.choices.contains(&&*value.to_string()))
                .then(|| format!("value of {name} must be one of: {}, got: {value}", argument.choices.join(", "))),
        }
    };
    let valid: Vec<_> = listed.iter().flat_map(|argument| argument.names.iter().copied()).collect();
    unknown(module, args, &valid).or_else(|| listed.iter().find_map(problem))
}

#[test]
fn every_builtin_that_reaches_a_host_refuses_an_unknown_argument() {
    use understudy_project::plugins::{Property, builtin_actions, properties};

    let is_elsewhere = |name: &&str| {
        properties(name).iter().any(|it| matches!(it, Property::OnController | Property::Loader))
            || ["gather_facts", "raw"].contains(name)
    };
    for module in builtin_actions().filter(|name| !is_elsewhere(name)) {
        assert!(refusal(module, &understudy_compat::dict! { "no_such" => 1 }).is_some(), "{module}");
    }
}
