//! The arguments that native actions read on the controller. Native modules declare theirs in `modules`.

use super::{include_vars, reboot, template};

/// What an action does with an argument that it does not list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Others {
    Refused,
    /// The action keeps it as a variable, passes it to a module, or refuses it in its own words.
    Taken,
}

pub(super) const ARGUMENTS: &[(&str, &[&str], Others)] = &[
    ("add_host", &["name", "hostname", "host", "groups", "groupname", "group"], Others::Taken),
    ("assert", &["that", "msg", "fail_msg", "success_msg", "quiet"], Others::Refused),
    ("async_status", &["jid", "mode"], Others::Refused),
    ("debug", &["msg", "var", "verbosity"], Others::Refused),
    ("fail", &["msg"], Others::Refused),
    ("fetch", &["src", "dest", "flat", "fail_on_missing", "validate_checksum"], Others::Refused),
    ("gather_facts", &["parallel"], Others::Taken),
    ("group_by", &["key", "parents"], Others::Refused),
    ("include_vars", include_vars::ARGUMENTS, Others::Taken),
    ("package", &["use", "name", "state"], Others::Taken),
    ("pause", &["echo", "minutes", "prompt", "seconds"], Others::Refused),
    ("reboot", reboot::ARGUMENTS, Others::Refused),
    ("script", &["_raw_params", "cmd", "creates", "removes", "chdir", "executable", "decrypt"], Others::Refused),
    ("set_fact", &["cacheable"], Others::Taken),
    ("set_stats", &["data", "per_host", "aggregate"], Others::Refused),
    ("template", template::RENDERING, Others::Taken),
    ("validate_argument_spec", &["argument_spec", "provided_arguments"], Others::Taken),
    ("wait_for_connection", &["connect_timeout", "delay", "sleep", "timeout"], Others::Refused),
];

#[test]
fn every_documented_option_is_listed() {
    use understudy_compat::{Value, json};

    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let actions: Vec<_> = super::names().filter(|name| !understudy_modules::names().contains(name)).collect();
    let mut command = std::process::Command::new(python);
    command.args(["-m", "ansible.cli.doc", "--json", "copy"]).args(&actions);
    let all = json::parse(&String::from_utf8(command.output().unwrap().stdout).unwrap()).unwrap();
    let options_of = |name| all.get(name).unwrap().get("doc").unwrap().get("options").unwrap().as_dict().unwrap();
    for action in actions {
        let (_, listed, _) = ARGUMENTS.iter().find(|(name, ..)| *name == action).expect(action);
        for (option, documented) in options_of(action) {
            let aliases = documented.get("aliases").and_then(Value::as_list).unwrap_or_default();
            let is_listed = aliases.iter().chain([option]).all(|name| listed.contains(&name.as_str().unwrap()));
            let is_passed_on = action == "template" && options_of("copy").get_key(option).is_some();
            // The documentation has these two in place of what is not written as `name: value`.
            let is_placeholder = matches!(option.as_str(), Some("free-form" | "key_value"));
            assert!(is_listed || is_passed_on || is_placeholder, "{action} lacks {option}");
        }
    }
}
