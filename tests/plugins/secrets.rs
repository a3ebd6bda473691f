//! Secrets that a module lists for the controller to mask, as those of ansible-core 2.22's library do.

use std::fs;
use std::process::Command;

const MODULE: &str = r#"#!/bin/sh
# WANT_JSON
echo '{"msg": "took given-secret", "token": "made-secret", "_ansible_new_secrets": ["given-secret", "made-secret"]}'
"#;

const PLAYBOOK: &str = r#"
- hosts: localhost
  gather_facts: false
  tasks:
    - {login: {password: "{{ 'given' }}-secret"}, register: answer}
    - {name: "Use {{ answer.token }}", debug: {msg: "{{ item }}"}, loop: ["{{ answer }}"]}
    - copy: {content: "{{ answer.token }}, {{ answer.msg }}", dest: kept}
    - block: [{fail: {msg: "refused {{ answer.token }}"}}]
      always: [{debug: , changed_when: true, notify: "restart {{ answer.token }}"}]
"#;

#[test]
fn listed_secrets_are_masked_in_every_output_and_a_made_one_stays_usable() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("library")).unwrap();
    fs::write(path("library/login"), MODULE).unwrap();
    fs::write(path("site.yml"), PLAYBOOK).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_understudy"));
    command.current_dir(&folder).env("HOME", folder.path()).env("ANSIBLE_LOG_PATH", "log");
    let output = command.args("site.yml -vvv --diff --events events --junit junit".split(' ')).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("restart ********"), "{output:?}");
    let files = ["log", "events", "junit"].map(|name| fs::read(path(name)).unwrap());
    for shown in files.iter().chain([&[output.stdout, output.stderr].concat()]) {
        let shown = String::from_utf8_lossy(shown);
        assert!(
            shown.contains("refused ********") && !shown.contains("given-secret") && !shown.contains("made-secret"),
            "{shown}"
        );
    }
    assert_eq!(fs::read_to_string(path("kept")).unwrap(), "made-secret, took ********");
}

#[test]
fn a_library_newer_than_the_tested_ones_gets_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("ansible/modules")).unwrap();
    fs::write(folder.path().join("ansible/modules/debconf.py"), "import ansible.module_utils.basic\n").unwrap();
    fs::write(folder.path().join("site.yml"), "- {hosts: localhost, gather_facts: false, tasks: [debconf: ]}").unwrap();
    for (version, is_warned) in [("2.22.3", false), ("2.23.0", true), ("3.0.0", true)] {
        fs::write(folder.path().join("ansible/release.py"), format!("__version__ = '{version}'\n")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_understudy"));
        command.current_dir(&folder).env("UNDERSTUDY_PYTHON", "python3").env("PYTHONPATH", folder.path());
        let errors = String::from_utf8(command.arg("site.yml").output().unwrap().stderr).unwrap();
        assert_eq!(errors.contains(&format!("library is version {version}")), is_warned, "{errors}");
    }
}
