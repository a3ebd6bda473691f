//! Checks each native module's declaration against the options that Ansible documents for it.

use std::process::{Command, Stdio};

use understudy_compat::{Value, json};

use crate::builtin;
use crate::spec::{Kind, Param};

/// Documented options that never reach a module, because the engine's action takes them.
const TAKEN_BY_THE_ENGINE: &[(&str, &[&str])] = &[
    ("command", &["free_form"]),
    ("copy", &["decrypt", "local_follow"]),
    ("raw", &["free_form"]),
    ("script", &["free_form", "cmd", "decrypt"]),
    ("service", &["use"]),
    ("shell", &["free_form"]),
];

fn has_name(param: &Param, name: &str) -> bool {
    param.name == name || param.aliases.contains(&name)
}

/// How a declaration differs from the documentation of its option.
fn differences(param: &Param, documented: &Value) -> Vec<String> {
    let listed = |key| documented.get(key).map(Value::one_or_many).unwrap_or_default().iter().map(Value::to_string);
    let aliases = listed("aliases").filter(|alias| !has_name(param, alias));
    let mut found: Vec<_> = aliases.map(|alias| format!("lacks the alias {alias}")).collect();
    if param.is_declined {
        return found;
    }
    if !param.choices.is_empty() && documented.get("choices").is_some_and(|choices| choices.as_list().is_some()) {
        let choices = listed("choices").filter(|choice| !param.choices.contains(&choice.as_str()));
        found.extend(choices.map(|choice| format!("lacks the choice {choice}")));
    }
    let kind = documented.get("type").map(Value::to_string).unwrap_or_default();
    if (kind == "list") != param.is_list || (kind == "bool") != (param.kind == Kind::Bool) {
        found.push(format!("is not a {kind}"));
    }
    let default = documented.get("default").filter(|default| default.is_truthy());
    let is_same = |ours: &str| match default {
        Some(Value::List(items)) => items.iter().map(Value::to_string).eq(ours.split(',')),
        Some(Value::Bool(_)) => Value::from(ours).to_switch() == Some(true),
        // The host's name is filled in when the module runs.
        Some(other) if other.to_string().contains("$HOSTNAME") => true,
        Some(other) => other.to_string() == ours,
        None => ["", "no", "0", "{}"].contains(&ours),
    };
    if !is_same(param.default.unwrap_or_default()) {
        found.push(format!("has the default {:?}, not {}", param.default, default.cloned().unwrap_or_default()));
    }
    found
}

#[test]
fn every_documented_option_is_implemented_or_declined() {
    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let mut command = Command::new(python);
    command.args(["-m", "ansible.cli.doc", "--json"]).args(builtin::names()).stdin(Stdio::null());
    let collections = std::env::var_os("COMPARED_COLLECTIONS");
    command.envs(collections.iter().map(|folder| ("ANSIBLE_COLLECTIONS_PATH", folder)));
    let all = json::parse(&String::from_utf8(command.output().unwrap().stdout).unwrap()).unwrap();
    let (mut problems, mut count) = (Vec::new(), 0);
    for name in builtin::names() {
        let module = builtin::find(name).unwrap();
        // Ansible sends `yum` on to `dnf`.
        let Some(documentation) = all.get(if *name == "yum" { "dnf" } else { name }) else {
            assert!(collections.is_none(), "Ansible does not document {name}");
            eprintln!("skipped: {name} needs COMPARED_COLLECTIONS");
            continue;
        };
        let taken = TAKEN_BY_THE_ENGINE.iter().find(|(module, _)| module == name).map_or(&[][..], |(_, taken)| taken);
        for (option, documented) in
            documentation.get("doc").and_then(|doc| doc.get("options")?.as_dict()).into_iter().flatten()
        {
            let option = option.to_string();
            count += 1;
            let found = match module.spec.all_params().find(|param| has_name(param, &option)) {
                _ if taken.contains(&option.as_str()) => Vec::new(),
                Some(param) => differences(param, documented),
                None => vec!["is not declared".to_owned()],
            };
            problems.extend(found.iter().map(|problem| format!("{name}: {option} {problem}")));
        }
    }
    assert!(count > 400 && problems.is_empty(), "of {count} options:\n{}", problems.join("\n"));
}
