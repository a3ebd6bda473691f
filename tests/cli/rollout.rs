//! `--rollout`, `--plan` and `--live`.

use std::fs;

use crate::project::{Project, repository};

const PLAYS: &str = r#"
- name: Upgrade all
  hosts: nodes
  gather_facts: false
  tasks:
    - shell: "echo {{ ansible_play_batch | join(',') }} >> log"
      run_once: true
"#;

fn with_rules(hosts: usize, rules: &str) -> Project {
    let project = Project::with_hosts(hosts);
    project.write("play.yml", PLAYS).write("rules.yml", format!("version: 1\n{rules}"));
    project.write("group_vars/all.yml", "rack: '{{ inventory_hostname[1:] | int % 3 }}'");
    project
}

#[test]
fn the_sample_of_version_1_is_planned_and_runs_under_mocks_with_no_wait() {
    let project = with_rules(4, "");
    project.write("rules.yml", fs::read(repository("tests/cli/samples/rollout-1.yml")).unwrap());
    project
        .write("play.yml", PLAYS.to_owned() + &PLAYS.replace("Upgrade", "Restart"))
        .write("undo.yml", PLAYS.replace("Upgrade", "Undo"));
    let plan = project.run("plan -i hosts play.yml --rollout rules.yml").exits(0);
    plan.says("4 hosts in 3 batches")
        .says("in a window of 2")
        .says("one rack at a time: 1 (2), 2 (1), 0 (1)")
        .says("5m to bake");
    project
        .write("mock.yml", "{version: 1, default: ok}")
        .run("-i hosts play.yml --rollout rules.yml --mock mock.yml")
        .exits(0);
    project.write("mock.yml", "{version: 1, default: ok, rules: [{gate: '*', hosts: h4, result: {rc: 1}}]}");
    project
        .run("-i hosts play.yml --rollout rules.yml --mock mock.yml")
        .exits(2)
        .says("failed before h4")
        .says("PLAY [Undo all]");
    project.run("-i hosts play.yml --rollout rules.yml").exits(5).says("neither a terminal nor a journal");
}

#[test]
fn a_plan_has_the_batches_that_the_run_has() {
    let mut random = fastrand::Rng::with_seed(17);
    for _ in 0..25 {
        let size = match random.u8(0..3) {
            0 => format!("serial: [{}, {}%]", random.u8(1..4), random.u8(1..100)),
            1 => format!("serial: {}", random.u8(1..5)),
            _ => "window: 1".into(),
        };
        let rules =
            format!("plays: [{{name: '*', {size}{}}}]", if random.bool() { ", failure_domain: rack" } else { "" });
        let project = with_rules(random.usize(1..10), &rules);
        let plan = project.run("plan --json -i hosts play.yml --rollout rules.yml").exits(0).stdout;
        project.write("plan.json", &plan).run("-i hosts play.yml --rollout rules.yml --plan plan.json").exits(0);
        let plan: serde_json::Value = serde_json::from_str(&plan).unwrap();
        let hosts = |batch: &serde_json::Value| {
            serde_json::from_value::<Vec<String>>(batch["hosts"].clone()).unwrap().join(",") + "\n"
        };
        assert_eq!(
            project.read("log"),
            plan["plays"][0]["batches"].as_array().unwrap().iter().map(hosts).collect::<String>(),
            "{rules}"
        );
    }
}

#[test]
fn a_run_stops_before_a_batch_that_its_plan_does_not_have() {
    let project = with_rules(3, "plays: [{name: '*', serial: 2}]");
    project.write("plan.json", project.run("plan --json -i hosts play.yml --rollout rules.yml").exits(0).stdout);
    project.write("hosts", project.read("hosts").replace(":3]", ":4]"));
    project
        .run("-i hosts play.yml --rollout rules.yml --plan plan.json")
        .exits(2)
        .says("would be h3, h4, but the plan has h3");
    assert_eq!(project.read("log"), "h1,h2\n");
}

#[test]
fn a_plan_that_connects_settles_groups_made_of_results() {
    let project = with_rules(2, "");
    let play = "- {hosts: nodes, gather_facts: false, tasks: [{stat: path=hosts, register: it}, group_by: 'key=is_{{ it.stat.exists }}']}";
    project.write("play.yml", play.to_owned() + &PLAYS.replace("hosts: nodes", "hosts: is_True"));
    project.run("plan -i hosts play.yml").exits(0).says("? the hosts of is_True");
    project.run("plan -i hosts play.yml --connect").exits(0).says("Upgrade all: 2 hosts at once").never_says("?");
    assert_eq!(project.read("log"), "");
}

#[test]
fn a_second_rollout_is_refused_while_the_first_holds_the_lock() {
    let lock = format!("test-{}", std::process::id());
    let project = with_rules(1, &format!("lock: {lock}"));
    let second = format!("{} -i hosts play.yml --rollout rules.yml", crate::project::PROGRAM);
    project.write("outer.yml", format!("- {{hosts: nodes, gather_facts: false, tasks: [command: '{second}']}}"));
    project.run("-i hosts outer.yml --rollout rules.yml").exits(2).says("is held by");
    assert_eq!(project.read("log"), "");
    project.run("-i hosts play.yml --rollout rules.yml").exits(0);
    fs::remove_file(format!("/var/tmp/understudy-lock-{lock}-h1")).unwrap();
}

#[test]
fn a_host_without_its_domain_is_refused_before_anything_runs() {
    let project = with_rules(2, "plays: [{name: 'Restart*', failure_domain: zone}]");
    project.write("play.yml", PLAYS.to_owned() + &PLAYS.replace("Upgrade", "Restart"));
    project.run("-i hosts play.yml --rollout rules.yml").exits(5).says("h1 has no failure domain");
    assert_eq!(project.read("log"), "");
}

#[test]
fn live_output_hides_a_secret_across_writes_and_control_characters() {
    let project = Project::with_hosts(1);
    project.write("password", "open-sesame").write("secrets.yml", "word: marker-vault");
    project.run("vault encrypt --vault-password-file password secrets.yml").exits(0);
    project.write("say", r"printf 'a %.7s' $1; sleep 0.1; printf 'vault \033[2J\n'; echo b >&2");
    project.write(
        "play.yml",
        "- {hosts: nodes, gather_facts: false, vars_files: [secrets.yml], tasks: [command: 'sh say {{ word }}']}",
    );
    for flags in ["", "--journal run"] {
        let ran = project.run(&format!("-i hosts play.yml --live --vault-password-file password {flags}")).exits(0);
        ran.says("h1 | a ******** \u{fffd}[2J").says("h1 ! b").never_says("marker");
    }
}

#[test]
fn a_trace_has_calls_and_no_arguments() {
    let project = with_rules(1, "");
    let mut command = project.command(crate::project::PROGRAM);
    command.env("UNDERSTUDY_LOG", "trace").args(["-i", "hosts", "play.yml"]);
    crate::project::Ran::from(&mut command).exits(0).says("module=\"command\"").never_says(">> log");
}

#[test]
fn neither_a_resume_nor_a_plan_lets_a_gate_be_dropped() {
    let project = with_rules(2, "plays: [{name: '*', serial: 1, gate: 'test $UNDERSTUDY_BATCH = h1'}]");
    project.write("plan.json", project.run("plan --json -i hosts play.yml --rollout rules.yml").exits(0).stdout);
    project.run("-i hosts play.yml --rollout rules.yml --plan plan.json --journal run").exits(2);
    project.run("-i hosts play.yml --resume run").exits(5).says("give --rollout again");
    project.write("rules.yml", "{version: 1, plays: [{name: '*', serial: 1}]}");
    project.run("-i hosts play.yml --rollout rules.yml --plan plan.json").exits(2).says("another gate");
    assert_eq!(project.read("log"), "h1\n");
}
