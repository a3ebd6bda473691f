//! Choosing a release of Ansible, and `port`.

use understudy_compat::{Value, json};

use crate::project::{PROGRAM, Project, Ran};

fn with_tasks(tasks: &str) -> Project {
    let project = Project::with_hosts(2);
    let play =
        "- hosts: nodes\n  gather_facts: false\n  vars: {cpus: 2, workers: '{{ cpus * 2 }}', names: []}\n  tasks:\n";
    project.write("site.yml", format!("{play}{tasks}")).write("mock.yml", "version: 1\ndefault: ok\n");
    project
}

const SHOW: &str = "    - debug: {msg: '{{ ansible_version.full }} gives {{ workers * 2 }}'}\n";

#[test]
fn the_flag_wins_over_the_environment_and_that_over_the_file() {
    let project = with_tasks(SHOW);
    project.run("-i hosts site.yml").says("2.18.19 gives 44");
    project.write("ansible.cfg", "[understudy]\nansible = 2.20\n").run("-i hosts site.yml").says("2.20.0 gives 8");
    let run = |more: &[&str]| {
        Ran::from(
            project.command(PROGRAM).env("UNDERSTUDY_ANSIBLE", "2.19.3").args(["-i", "hosts", "site.yml"]).args(more),
        )
    };
    run(&[]).says("2.19.3 gives 8");
    run(&["--ansible", "2.18"]).says("2.18.19 gives 44");
    run(&["--ansible", "2.17"]).says("cannot stand in for ansible-core 2.17").never_says("PLAY");
}

#[test]
fn a_newer_installed_ansible_is_noticed_without_running_its_python() {
    let project = with_tasks(SHOW);
    project.write("env/bin/python", "not a program");
    project.write("env/lib/python3.13/site-packages/ansible_core-2.21.4.dist-info/METADATA", "");
    let run = |more: &[&str]| {
        let mut command = project.command(PROGRAM);
        Ran::from(
            command
                .env("UNDERSTUDY_PYTHON", project.path("env/bin/python"))
                .args(["-i", "hosts", "site.yml"])
                .args(more),
        )
    };
    run(&[]).says("ansible-core 2.21.4 is installed").says("UNDERSTUDY_ANSIBLE").says("gives 44");
    run(&["--ansible", "2.18"]).never_says("is installed");
    run(&["--ansible", "auto"]).says("2.21.4 gives 8");
}

#[test]
fn a_journal_records_the_release() {
    let project = with_tasks("    - fail:\n");
    project.run("-i hosts site.yml --ansible 2.22 --journal run.jl").exits(2);
    project.run("-i hosts site.yml --resume run.jl").says("another version of Ansible: 2.22.0");
}

#[test]
fn port_lists_each_place_once_with_its_rule_and_follows_facts() {
    let project = with_tasks(concat!(
        "    - set_fact: {pending: '{{ names | length }}'}\n",
        "    - {command: 'echo {{ pending }} {{ 9999 | random }}'}\n",
        "    - {command: 'true', when: pending == 0}\n",
        "    - {template: {src: t.j2, dest: out}, loop: [1, 2]}\n",
        "    - {command: 'true', register: r, failed_when: r.stdout}\n",
    ));
    project.write("t.j2", "same\n{{ (1, 2) }}\n");
    let ran = project.run("port -i hosts site.yml --mock mock.yml --json").exits(1);
    let report = json::parse(&ran.stdout).unwrap();
    let summary = |found: &Value| {
        let rules = found.get("rules").unwrap().one_or_many().iter().map(|rule| rule.get("name").unwrap().to_string());
        let [line, old, hosts] = ["line", "old", "hosts"].map(|key| found.get(key).unwrap());
        format!("{line} {old} {hosts} {}", rules.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(
        report.get("differences").unwrap().one_or_many().iter().map(summary).collect::<Vec<_>>(),
        [
            r#"5 "0" ['h1', 'h2'] native-types"#,
            "7 false ['h1', 'h2'] native-types",
            r#"8 line 2: "(1, 2)\n" ['h1', 'h2'] tuples-print-as-lists"#,
            "9 false ['h1', 'h2'] strict-conditionals",
        ]
    );
}

#[test]
fn port_repeats_no_lookup_and_shows_no_secret() {
    let project = with_tasks(concat!(
        "    - debug: {msg: \"{{ lookup('pipe', 'echo >> calls') }}{{ workers * 2 }}\"}\n",
        "    - {debug: {msg: 'hunter{{ workers * 2 }}'}, no_log: true}\n",
        "    - debug: {msg: \"{{ lookup('password', 'saved') }} {{ workers * 2 }}\"}\n",
    ));
    project.write("saved", "swordfish\n");
    let ran = project.run("port -i hosts site.yml --check -l h1").exits(1).says("3 places differ");
    ran.never_says("hunter").never_says("swordfish");
    assert_eq!(project.read("calls"), "\n");
}

#[test]
fn port_works_from_a_journal_and_never_changes_a_host() {
    let project = with_tasks("    - shell: echo {{ workers * 2 }} >> made\n");
    project.run("port -i hosts site.yml").says("--mock, --replay or --check");
    project.run("-i hosts site.yml -l h1 --journal run.jl").exits(0);
    project.run("port -i hosts site.yml -l h1 --replay run.jl").exits(1).says("echo 8");
    assert_eq!(project.read("made"), "44\n");
}

#[test]
fn port_is_content_when_both_agree_but_not_when_the_run_stopped_short() {
    let agreeing = "    - command: echo {{ workers | int * 2 }}\n";
    with_tasks(agreeing).run("port -i hosts site.yml --mock mock.yml").exits(0).says("Nothing that ran differs");
    with_tasks("    - fail:\n").run("port -i hosts site.yml --check").exits(2).says("Not compared past");
}

#[test]
fn a_test_runs_under_each_release_that_it_names() {
    let project = with_tasks("    - assert: {that: workers == 4}\n");
    let head = "version: 1\nplaybook: site.yml\ninventory: hosts\nansible: 2.22\ntests:\n";
    project.write("a.test.yml", format!("{head}  - name: one\n  - {{name: each, ansible: [2.18, 2.20]}}\n"));
    project
        .run("test")
        .says("ok    one (")
        .says("FAIL  each [2.18]")
        .says("ok    each [2.20]")
        .says("2 passed, 1 failed");
    project.write("a.test.yml", format!("{head}  - {{name: old, ansible: 2.9}}\n"));
    project.run("test").says("cannot stand in for ansible-core 2.9");
}

/// Runs the tasks on one host under both releases.
fn under_both(tasks: &str, files: &[(&str, &str)]) -> [Ran; 2] {
    let project = with_tasks(tasks);
    files.iter().for_each(|(name, content)| _ = project.write(name, content));
    ["2.18", "2.22"].map(|release| project.run(&format!("-i hosts site.yml -l h1 --ansible {release}")))
}

#[test]
fn none_is_empty_text_for_an_option_with_a_default() {
    let [old, new] = under_both("    - {ping: {data: null}, register: r}\n    - debug: {msg: '<{{ r.ping }}>'}\n", &[]);
    old.says("<pong>");
    new.says("<>");
}

#[test]
fn first_found_follows_the_action_and_passes_over_only_what_is_undefined() {
    let tasks = concat!(
        "    - include_vars: \"{{ lookup('first_found', 'a.yml') }}\"\n",
        "    - debug: {msg: 'from {{ origin }}, {{ item | basename }}'}\n",
        "      with_first_found: [{files: '{{ wanted }}'}, a.yml]\n",
        "      vars: {wanted: ['{{ nothing }}.yml', b.yml]}\n",
    );
    let files = [("files/a.yml", "origin: files"), ("files/b.yml", ""), ("vars/a.yml", "origin: vars")];
    let [old, new] = under_both(tasks, &files);
    old.says("from files, a.yml");
    new.says("from vars, b.yml");
}

#[test]
fn a_template_after_the_action_is_laid_over_args() {
    let tasks = "    - {debug: '{{ one }}', args: '{{ two }}', vars: {one: {verbosity: 0}, two: {verbosity: 5, msg: of args}}}\n";
    let [old, new] = under_both(tasks, &[]);
    old.says("Hello world!");
    new.says("of args");
}

#[test]
fn both_count_down_as_far_as_ansible_and_read_a_bare_literal_in_a_query() {
    let tasks = concat!(
        "    - debug: {msg: \"{{ q('sequence', 'start=0 count=2 stride=-1') + q('sequence') | list }} end\"}\n",
        "    - debug: {msg: \"got {{ [{'k': 'web', 'n': 1}] | json_query('[?k==`web`].n | [0]') }}\"}\n",
    );
    under_both(tasks, &[]).into_iter().for_each(|ran| drop(ran.says("['0', '-1', '-2', '-3'] end").says("got 1")));
}

#[test]
fn an_error_shows_its_source_outside_its_message() {
    let tasks = "    - {template: {src: t.j2, dest: out}, register: r, ignore_errors: true}\n    - assert: {that: \"'%}' not in r.msg\"}\n";
    let [_, new] = under_both(tasks, &[("t.j2", "one\n{% two %}\n")]);
    new.exits(0).says("t.j2:2:1\n\n1 one\n2 {% two %}\n");
}

#[test]
fn a_play_is_checked_against_the_spec_that_a_template_names() {
    let project = with_tasks("    - debug:\n  validate_argspec: '{{ spec }}'\n");
    project.write("site.meta.yml", "argument_specs: {web: {options: {port: {required: true}}}}");
    project.run("-i hosts site.yml -e spec=web").exits(2).says("missing required arguments: port");
    project.run("-i hosts site.yml -e spec=web -e port=1").exits(0);
    project.run("-i hosts site.yml -e spec=db").exits(4).says("No argument spec named 'db'");
    project.run("-i hosts site.yml").exits(4).says("'spec' is undefined");
}

#[test]
fn secrets_that_a_file_lists_are_redacted() {
    let project = with_tasks("    - debug: {msg: a hush-hush b}\n");
    project.write("secrets.yml", "{version: 1, secrets: [hush-hush]}");
    let mut command = project.command(PROGRAM);
    command.env("_ANSIBLE_SECRETS_INPUT_FILES", "secrets.yml").args(["-i", "hosts", "site.yml", "--ansible", "2.22"]);
    Ran::from(&mut command).says("a $REDACTED$ b").never_says("hush-hush");
}

#[test]
fn check_mode_predicts_assemble_under_the_newer_rules() {
    let tasks = concat!(
        "    - {assemble: {src: parts, dest: whole}, check_mode: true, register: r}\n",
        "    - debug: {msg: \"changed {{ r is changed }}, made {{ 'whole' is exists }}\"}\n",
    );
    let [old, new] = under_both(tasks, &[("parts/a", "a")]);
    old.says("changed False, made False");
    new.says("changed True, made False");
}

#[test]
fn a_callback_for_standard_output_shows_warnings_and_sees_the_plays_hosts() {
    let Some(python) = std::env::var_os("UNDERSTUDY_NEWEST_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_NEWEST_PYTHON is not set");
    };
    let project = with_tasks("    - {ping: , loop: [1], loop_control: {label: '{{ nothing }}'}}\n");
    let plugin = concat!(
        "from ansible.plugins.callback.default import CallbackModule as Default\n",
        "DOCUMENTATION = 'extends_documentation_fragment: [default_callback, result_format_callback]'\n",
        "class CallbackModule(Default):\n",
        "    def v2_playbook_on_play_start(self, play):\n",
        "        self._play = play\n",
        "        print(play.hosts, play.get_variable_manager().get_vars(play=play)['ansible_play_hosts_all'])\n",
    );
    project.write("callback_plugins/own.py", plugin);
    let mut command = project.command(PROGRAM);
    command.env("UNDERSTUDY_PYTHON", python).env("ANSIBLE_STDOUT_CALLBACK", "own");
    let ran = Ran::from(command.args(["-i", "hosts", "site.yml", "--ansible", "2.22"]));
    ran.says("['nodes'] ['h1', 'h2']").says("[WARNING]: Failed to template loop_control label");
}

#[test]
fn a_jobs_warnings_and_deprecated_values_arrive_plain() {
    let Some(python) = std::env::var_os("UNDERSTUDY_NEWEST_PYTHON") else {
        return eprintln!("skipped: UNDERSTUDY_NEWEST_PYTHON is not set");
    };
    let project = with_tasks(
        "    - {own: , async: 60, poll: 1, register: r}\n    - debug: {msg: '{{ r.warnings + [r.old] }} end'}\n",
    );
    let module = concat!(
        "from ansible.module_utils.basic import AnsibleModule\n",
        "from ansible.module_utils.datatag import deprecate_value\n",
        "module = AnsibleModule({})\n",
        "module.warn('careful')\n",
        "module.exit_json(old=deprecate_value(1, 'gone', version='9.9'))\n",
    );
    project.write("library/own.py", module);
    let mut command = project.command(PROGRAM);
    command.env("UNDERSTUDY_PYTHON", python).args(["-i", "hosts", "site.yml", "-l", "h1", "--ansible", "2.22"]);
    Ran::from(&mut command).says("['careful', 1] end");
}
