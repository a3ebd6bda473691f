//! `--mock`, `understudy test` and the reports.

use understudy_compat::json;

use crate::project::{PROGRAM, Project, Ran, repository};

fn play(tasks: &str) -> Project {
    let project = Project::with_hosts(2);
    project.write("play.yml", format!("- hosts: nodes\n  tasks:\n{tasks}"));
    project
}

fn copy_of_the_demo() -> Project {
    let project = Project::with_hosts(1);
    Ran::from(project.command("cp").arg("-r").arg(repository("playbooks")).arg("demo")).exits(0);
    project
}

#[test]
fn mocks_answer_for_hosts_and_lookups_and_change_nothing() {
    let project = play(
        "  - {name: probe, shell: touch probed, register: probe, until: probe.rc == 0, retries: 3, delay: 3600}\n\
         \x20 - pause: minutes=60\n\
         \x20 - debug: msg=\"{{ probe.attempts }} {{ probe.stdout_lines }} {{ ansible_os }} {{ lookup('pipe', 'touch piped') }}\"\n",
    );
    project
        .write("ansible.cfg", "[defaults]\nlog_path = log\nfact_caching = jsonfile\nfact_caching_connection = cache\n")
        .write(
            "mock.yml",
            "version: 1\nfacts: {all: {ansible_os: 'os-{{ inventory_hostname }}'}}\nrules:\n\
         - {hosts: h2, module: shell, unreachable: true}\n\
         - {task: 'pro*', when: \"'touch' in args.cmd\", result: [{rc: 1}, {stdout: '{{ inventory_hostname }}'}]}\n\
         - {lookup: pipe, result: piped}\n\
         - {module: copy}\n",
        );
    project
        .run("-i hosts play.yml --mock mock.yml")
        .exits(4)
        .says("2 ['h1'] os-h1 piped")
        .says("[h2]: UNREACHABLE")
        .says("mock.yml:7:3 never matched");
    assert!(["probed", "piped", "log", "cache"].iter().all(|name| !project.path(name).exists()));
}

#[test]
fn an_unmatched_call_prints_a_rule_that_matches_it() {
    let project = play("  - {name: 'Odd: [name]', command: 'true'}\n");
    let failed = project.write("mock.yml", "version: 1\n").run("-i hosts play.yml --mock mock.yml").exits(2);
    let result = json::parse(failed.stdout.split_once("FAILED! => ").unwrap().1.lines().next().unwrap()).unwrap();
    let rule = result.get("msg").unwrap().to_string().lines().last().unwrap().to_owned();
    project
        .write("mock.yml", format!("version: 1\nrules:\n{rule}\n"))
        .run("-i hosts play.yml --mock mock.yml")
        .exits(0);
}

#[test]
fn a_mock_file_with_an_unknown_key_or_version_is_refused() {
    let project = play("  - ping:\n");
    let run = |mock: &str| project.write("mock.yml", mock).run("-i hosts play.yml --mock mock.yml").exits(4);
    run("version: 1\nrules:\n- {modul: ping}\n").says("mock.yml:3:").says("did you mean 'module'");
    run("version: 2\n").says("only up to version 1");
    run("default: ok\n").says("add `version: 1`");
}

#[test]
fn the_tests_of_the_demo_pass_and_fail_when_it_is_broken() {
    copy_of_the_demo().run("test").exits(0).says("6 passed, 0 failed");
    let breakages = [
        ("  when: true in groups.etcd", "  when: true or true in groups.etcd", "FAIL  good certificates"),
        ("  when: true in groups.etcd", "  when: false and true in groups.etcd", "FAIL  one certificate"),
        ("- import_playbook: backup.yml", "", "FAIL  nothing is upgraded"),
        ("workers_max_fail_percentage | default(0)", "100", "FAIL  two failures of four exceed"),
        ("workers_max_fail_percentage | default(0)", "0", "FAIL  two failures of four do not"),
    ];
    for (whole, broken, failure) in breakages {
        let project = copy_of_the_demo();
        project
            .write("demo/upgrade.yml", project.read("demo/upgrade.yml").replace(whole, broken))
            .run("test")
            .exits(1)
            .says(failure);
    }
    let project = copy_of_the_demo();
    let text = project.read("demo/upgrade.yml");
    let (before, rest) = text.split_once("- name: Upgrade the workers").unwrap();
    let (workers, sdn) = rest.split_once("- name: Upgrade the SDN").unwrap();
    project
        .write("demo/upgrade.yml", format!("{before}- name: Upgrade the SDN{sdn}- name: Upgrade the workers{workers}"));
    project.run("test -k first").exits(1).says("came too early").says("0 passed, 1 failed");
}

#[test]
fn a_test_sees_changes_on_a_second_run_and_tasks_that_nothing_reached() {
    let project = play(
        "  - file: path=a state=directory\n  - {name: restless, command: date}\n  - {name: dormant, ping: , when: false}\n",
    );
    project.write("a.test.yml", "version: 1\nplaybook: play.yml\ninventory: hosts\nmock: {default: ok}\ntests: [{name: again, expect: {idempotent: true}}]\n");
    project
        .run("test --junit report.xml")
        .exits(1)
        .says("second run, 'restless'")
        .never_says("'file'")
        .says("dormant (play.yml:5)");
    assert_eq!(project.read("report.xml").matches("<failure").count(), 1);
}

#[test]
fn junit_has_one_failure_for_each_failed_task_and_host_whatever_they_printed() {
    let project = play(
        "  - {command: 'false', ignore_errors: true}\n  - shell: printf '<a>&\\001\\033]\\357\\277\\277]]>' >&2; false\n",
    );
    project.run("-i hosts play.yml --junit report.xml --events events").exits(2);
    let count =
        "import sys, xml.dom.minidom as dom; print(len(dom.parse('report.xml').getElementsByTagName('failure')))";
    assert_eq!(Ran::from(project.command("python3").args(["-c", count])).exits(0).stdout, "2\n");
    let events: Vec<_> = project
        .read("events")
        .lines()
        .map(|line| json::parse(line).unwrap().get("event").unwrap().to_string())
        .collect();
    assert_eq!(events.iter().filter(|event| *event == "runner_on_failed").count(), 4);
    assert_eq!(events.last().unwrap(), "playbook_on_stats");
}

#[test]
fn the_json_and_profile_callbacks_need_no_python() {
    let project = play("  - {name: greet, debug: msg=hello}\n");
    let run =
        |name, value| Ran::from(project.command(PROGRAM).args(["-i", "hosts", "play.yml"]).env(name, value)).exits(0);
    let document = json::parse(&run("ANSIBLE_STDOUT_CALLBACK", "ansible.posix.json").stdout).unwrap();
    assert_eq!(document.get("stats").and_then(|stats| stats.get("h1")?.get("ok")), Some(&2.into()));
    run("ANSIBLE_CALLBACKS_ENABLED", "profile_tasks").says("greet -----").never_says("WARNING");
    run("ANSIBLE_CALLBACK_RESULT_FORMAT", "yaml").says("    msg: hello");
}

#[test]
fn the_tests_of_upstream_pass() {
    let Some(upstream) = std::env::var_os("UPSTREAM") else { return eprintln!("skipped: UPSTREAM is not set") };
    let run = |files: &[&str], python: std::ffi::OsString| {
        let mut command = Project::with_hosts(1).command(PROGRAM);
        command.current_dir(repository("tests/upstream")).env("UPSTREAM", &upstream).env("UNDERSTUDY_PYTHON", python);
        command.envs(std::env::var_os("UPSTREAM_SDN").map(|folder| ("UPSTREAM_SDN", folder)));
        Ran::from(command.arg("test").args(files)).exits(0)
    };
    run(&["etcd.test.yml", "nodes.test.yml", "control_plane.test.yml"], "/no/python".into());
    match std::env::var_os("UPSTREAM_PYTHON") {
        Some(python) => drop(run(&["whole_upgrade.test.yml"], python)),
        None => eprintln!("skipped in part: the whole upgrade needs UPSTREAM_PYTHON, with Ansible 2.9's library"),
    }
}
