//! Secrets from vaults and under `no_log` show nowhere. Each holds `MARK`, which the tests then search for.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use understudy_compat::vault;

use crate::project::{PROGRAM, Project, Ran};

const MARK: &str = "s3cr3t";
const PASSWORD: &str = "s3cr3t-of-the-vault";

/// Each way for a task to end, with the secret in its arguments, item, condition, environment or result.
const TASKS: &str = r#"
- command: echo {{ token }}
  register: echoed
- {shell: "echo {{ token }} >&2; exit 1", retries: 1, delay: 0}
- {command: "echo {{ item }}", loop: ["{{ token }}", "{{ inline }}"]}
- {fail: {msg: "{{ item }}"}, loop: ["{{ token }}"], loop_control: {label: "{{ item }}"}}
- {debug: {}, loop: ["{{ token }}"], when: false}
- {debug: {}, loop: "{{ token }}"}
- debug: {var: echoed}
- assert: {that: "'{{ token }}' == ''"}
- debug: {msg: "{{ token | from_json }} {{ {}[token] }}"}
- debug: {msg: "{{ {}[token] }}"}
- debug: {msg: "{{ lookup('file', token, errors='warn') }}"}
- debug: {msg: "{{ lookup('file', token) }}"}
- {command: env, environment: {TOKEN: "{{ token }}"}}
- {command: "echo {{ token }}", async: 30, poll: 1}
- {copy: {content: "{{ token }}", dest: out/copied, mode: "600"}}
- {lineinfile: {path: out/copied, line: "{{ inline }}"}}
- {template: {src: token.j2, dest: out/rendered, mode: "600"}}
- {ping: {"data": "{{ token }}", unknown: "{{ token }}"}}
- {set_fact: {kept: "{{ token }}", cacheable: true}}
- {add_host: {name: more, token: "{{ token }}"}}
- {include_tasks: empty.yml, loop: ["{{ token }}"]}
- {shell: "cat /proc/$PPID/cmdline > out/command-line", args: {stdin: "{{ token }}"}}
"#;

fn sealed(text: &str) -> String {
    vault::encrypt(text.as_bytes(), PASSWORD.as_bytes(), None)
}

fn project() -> Project {
    let project = Project::with_hosts(1);
    project
        .write("password", PASSWORD)
        .write("token.j2", "{{ token }}")
        .write("empty.yml", "[]")
        .write("out/.keep", "");
    project.write("group_vars/all.yml", sealed(&format!("token: {MARK}-1")));
    project.write("host_vars/h1.yml", format!("inline: !vault |\n  {}", sealed(MARK).replace('\n', "\n  ")));
    project.write("tasks.yml", TASKS).write(
        "ansible.cfg",
        "[defaults]\ninventory = hosts\nvault_password_file = password\nlog_path = out/log\n\
         display_args_to_stdout = yes\nfact_caching = jsonfile\nfact_caching_connection = cache\n",
    );
    project
}

fn with_tasks(project: &Project, no_log: bool) -> &Project {
    let keywords = format!("hosts: h1, gather_facts: false, ignore_errors: true, no_log: {no_log}");
    project.write("play.yml", format!("- {{{keywords}, tasks: [import_tasks: tasks.yml]}}"))
}

fn marked_files(folder: &Path) -> Vec<PathBuf> {
    let within = |path: PathBuf| match fs::read(&path) {
        Ok(content) => Vec::from_iter(String::from_utf8_lossy(&content).contains(MARK).then_some(path)),
        Err(_) => marked_files(&path),
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| within(entry.unwrap().path())).collect()
}

fn is_private(file: &Path) -> bool {
    let is_closed = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o077 == 0;
    is_closed(file) || is_closed(file.parent().unwrap())
}

const REPORTS: &str = "play.yml -vvvvvv --diff --junit out/junit --events out/events --journal out/journal";

#[test]
fn without_no_log_the_search_finds_them_but_not_in_the_journal() {
    let project = project();
    with_tasks(&project, false).run(REPORTS).exits(0).says(MARK).never_says(PASSWORD);
    assert!(project.read("out/events").contains(MARK) && !project.read("out/journal").contains(MARK));
    let marked = marked_files(&project.path(""));
    let readable: Vec<_> = marked.iter().filter(|file| !is_private(file) && !file.ends_with("password")).collect();
    assert!(readable.is_empty(), "{readable:?}");
}

#[test]
fn no_log_keeps_them_out_of_every_report() {
    for callback in ["default", "yaml", "json", "minimal", "oneline"] {
        let project = project();
        let mut command = with_tasks(&project, true).command(PROGRAM);
        Ran::from(command.env("ANSIBLE_STDOUT_CALLBACK", callback).args(REPORTS.split(' '))).exits(0).never_says(MARK);
        let mut marked = marked_files(&project.path("out"));
        marked.sort();
        assert_eq!(marked, ["out/copied", "out/rendered"].map(|name| project.path(name)));
        project.run("play.yml -vvv --replay out/journal").never_says(MARK);
    }
}

#[test]
fn no_log_keeps_them_from_python_callbacks() {
    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let project = project();
    with_tasks(&project, true).write(
        "callback_plugins/all.py",
        "from ansible.plugins.callback import CallbackBase\nclass CallbackModule(CallbackBase):\n CALLBACK_VERSION = 2.0\n \
         def v2_runner_on_ok(self, result, **_): print('heard', result._result, result._task.args)\n \
         v2_runner_on_failed = v2_runner_item_on_ok = v2_runner_item_on_failed = v2_on_file_diff = v2_runner_on_ok",
    );
    let ran = Ran::from(project.command(PROGRAM).env("UNDERSTUDY_PYTHON", python).args(REPORTS.split(' ')));
    ran.exits(0).says("heard").never_says(MARK);
}

#[test]
fn the_no_log_setting_hides_arguments_in_banners() {
    let project = project();
    project.write("play.yml", format!("- {{hosts: h1, gather_facts: false, tasks: [ping: data={MARK}]}}"));
    Ran::from(project.command(PROGRAM).env("ANSIBLE_NO_LOG", "yes").arg("play.yml")).exits(0).never_says(MARK);
}

#[test]
fn no_error_quotes_a_vault() {
    for (file, content) in [
        ("group_vars/all.yml", "token: *MARK"),
        ("group_vars/all.yml", "token: !MARK"),
        ("group_vars/all.yml", "token: MARK: a"),
        ("group_vars/all.yml", "token: 'a{{MARK'"),
        ("group_vars/all.yml", "token: 'a{{MARK}}'"),
        ("group_vars/all.yml", "token: [MARK, '{{ absent }}']"),
        ("hosts", "h1 token=a MARK"),
        ("hosts", "h1\n[h:vars]\nMARK"),
        ("hosts", "h1 ansible_connection=local other='{%MARK'"),
    ] {
        let project = project();
        project.write(file, sealed(&content.replace("MARK", MARK)));
        project.run("ansible h1 -vvvv -m debug -a msg={{token|length}}{{other|length}}").never_says(MARK);
    }
}

#[test]
fn a_loaded_vault_is_not_shown() {
    let project = project();
    project.write("play.yml", "- {hosts: h1, gather_facts: false, tasks: [include_vars: group_vars/all.yml]}");
    project.run(REPORTS).exits(0).never_says(MARK);
    project.run("explain h1 token").never_says(MARK);
    assert!(marked_files(&project.path("out")).is_empty());
}

#[test]
fn a_vaulted_value_comes_back_sealed_from_a_python_filter() {
    let Some(python) = std::env::var_os("UNDERSTUDY_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    };
    let project = Project::with_hosts(1);
    project.write("password", "open-sesame");
    project.write(
        "group_vars/all.yml",
        project.run("vault encrypt_string --vault-password-file password --name word marker-vault").exits(0).stdout,
    );
    project.write(
        "filter_plugins/own.py",
        "class FilterModule:\n    def filters(self):\n        return {'copied': dict}\n",
    );
    project.write(
        "play.yml",
        r#"- {hosts: nodes, gather_facts: false, tasks: [debug: {msg: "{{ {'key': word} | copied | to_yaml }}"}]}"#,
    );
    let mut command = project.command(crate::project::PROGRAM);
    command.env("UNDERSTUDY_PYTHON", python).args(["-i", "hosts", "play.yml", "--vault-password-file", "password"]);
    crate::project::Ran::from(&mut command).exits(0).says("key: !vault").never_says("marker-vault");
}
