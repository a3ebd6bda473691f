//! `plan`, `--max-failures` and `explain`.

use understudy_compat::{Value, json};

use crate::project::Project;

/// Each play's batches, as hosts and `aborts_at`.
pub fn batches(plan: &str) -> Vec<Vec<(Vec<String>, usize)>> {
    let list = |value: &Value, key: &str| value.get(key).unwrap().as_list().unwrap().to_vec();
    let batch = |batch: &Value| {
        (
            list(batch, "hosts").iter().map(Value::to_string).collect(),
            batch.get("aborts_at").unwrap().as_i64().unwrap() as usize,
        )
    };
    let plan = json::parse(plan).unwrap();
    assert_eq!(plan.get("version"), Some(&Value::Int(1)));
    list(&plan, "plays").iter().map(|play| list(play, "batches").iter().map(batch).collect()).collect()
}

#[test]
fn plan_and_run_agree_on_batches_and_aborts() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..25 {
        let project = Project::with_hosts(random.usize(1..14));
        let serial = random.choice(["1", "3", "4", "'30%'", "[1, '50%']", "0"]).unwrap();
        let limit = random
            .choice([
                "max_fail_percentage: 0",
                "max_fail_percentage: 33",
                "max_fail_percentage: 49",
                "max_fail_percentage: 50",
                "any_errors_fatal: true",
                "",
            ])
            .unwrap();
        let budget = random.choice(["", "", "--max-failures 1"]).unwrap();
        project.write(
            "play.yml",
            format!(
                "- hosts: nodes\n  gather_facts: false\n  serial: {serial}\n  {limit}\n  tasks:\n\
                 \x20 - {{debug: {{msg: \"<{{{{ ansible_play_batch | join(',') }}}}>\"}}, run_once: true}}\n\
                 \x20 - {{fail: {{}}, when: inventory_hostname in failing.split('+')}}\n\
                 - {{hosts: localhost, gather_facts: false, tasks: [debug: msg=went-on]}}\n"
            ),
        );
        let run = |command: &str, failing: &[String]| {
            project.run(&format!("{command} -i hosts play.yml {budget} -e failing=x+{}", failing.join("+")))
        };
        let planned = batches(&run("plan --json", &[]).exits(0).stdout).remove(0);
        let output = run("", &[]).exits(0).stdout;
        let seen: Vec<_> = output.split('<').skip(1).map(|rest| rest.split('>').next().unwrap()).collect();
        assert_eq!(seen, planned.iter().map(|(hosts, _)| hosts.join(",")).collect::<Vec<_>>());

        let (hosts, aborts_at) = random.choice(&planned).unwrap();
        run("", &hosts[..*aborts_at]).exits(2).never_says("went-on");
        run("", &hosts[..*aborts_at - 1]).says("went-on");
    }
}

#[test]
fn a_plan_runs_nothing_and_marks_what_it_cannot_know() {
    let project = Project::with_hosts(4);
    project.write("group_vars/all.yml", "step: 2").write(
        "play.yml",
        r#"
- hosts: nodes
  tasks:
    - {command: touch ran, register: probe}
    - set_fact: {side: "{{ 'left' if inventory_hostname < 'h3' else 'right' }}", other: "{{ lookup('pipe', 'touch piped') }}"}
    - group_by: key="side_{{ side }}"
    - {group_by: key=healthy, when: probe.rc == 0}
    - group_by: key="os_{{ ansible_distribution | default('none') }}"
- {hosts: nodes, tasks: [set_fact: {known: "{{ inventory_hostname > 'h2' }}"}, {group_by: key=late, when: known}]}
- {hosts: late, serial: "{{ step | default(1) }}", max_fail_percentage: 30}
- {hosts: healthy}
- {hosts: os_Debian}
"#,
    );
    let plan = project.run("plan -i hosts play.yml").exits(0);
    assert!(!project.path("ran").exists() && !project.path("piped").exists());
    plan.says("step is set only in the inventory")
        .says("cannot matter")
        .says("hosts of healthy depend on")
        .says("hosts of os_Debian depend on");
    let planned = batches(&project.run("plan --json -i hosts play.yml").stdout);
    assert_eq!(planned[2], [(vec!["h3".to_owned()], 1), (vec!["h4".to_owned()], 1)]);
}

#[test]
fn the_budget_counts_over_batches_and_plays() {
    let project = Project::with_hosts(8);
    let play = |failing: &str| {
        format!(
            "- {{hosts: nodes, gather_facts: false, serial: 2, tasks: [{{fail: {{}}, when: inventory_hostname in {failing:?}}}]}}\n"
        )
    };
    project.write("play.yml", play("h1") + &play("h3 h5"));
    project.run("-i hosts play.yml --max-failures 3").exits(2).never_says("Stopped");
    project
        .run("-i hosts play.yml --max-failures 2")
        .exits(2)
        .says("(h1, h3, h5)")
        .says("Never reached in this play: h7, h8");
}

#[test]
fn the_budget_counts_unreachable_hosts() {
    let project = Project::with_hosts(4);
    let closed_port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    project.write(
        "host_vars/h2.yml",
        format!("{{ansible_connection: ssh, ansible_host: 127.0.0.1, ansible_port: {closed_port}}}"),
    );
    project
        .write("play.yml", "- {hosts: nodes, gather_facts: false, serial: 2, max_fail_percentage: 0, tasks: [ping: ]}");
    project.run("-i hosts play.yml").exits(4).says("ok: [h4]");
    project
        .run("-i hosts play.yml --max-failures 0")
        .exits(4)
        .never_says("ok: [h4]")
        .says("Never reached in this play: h3, h4");
}

#[test]
fn explain_names_the_winner_and_each_definition_that_it_beat() {
    let project = Project::with_hosts(1);
    project.write("group_vars/all.yml", "other: 0\nport: 1").write("roles/web/defaults/main.yml", "port: 2");
    project.write(
        "play.yml",
        "- hosts: nodes\n  vars:\n    port: '{{ 1 + 2 }}'\n  roles: [web]\n  tasks:\n  - set_fact: port=4\n",
    );
    let output = project.run("explain h1 port -i hosts play.yml").exits(0).stdout;
    let mut rest = &*output;
    for expected in [
        "port = '3'",
        "from   play vars",
        "play.yml:3",
        "beats  inventory",
        "all.yml:2",
        "beats  role defaults",
        "main.yml:1",
        "port = '4'",
        "play.yml:6",
    ] {
        rest = rest.split_once(expected).unwrap_or_else(|| panic!("no {expected} in order in:\n{output}")).1;
    }
    project.run("explain h1 prot -i hosts").exits(1).says("did you mean 'port'");
}

#[test]
fn a_skipped_task_shows_where_its_false_condition_came_from() {
    let project = Project::with_hosts(1);
    project.write("inner.yml", "- {hosts: nodes, gather_facts: false, tasks: [ping: ]}");
    project.write("play.yml", "- import_playbook: inner.yml\n  when: 1 > 2\n");
    project.run("-i hosts play.yml -v").exits(0).says("false: 1 > 2 (on the import_playbook at").says("play.yml:2:");
    project.run("-i hosts play.yml").never_says("false:");
}

#[test]
fn a_group_that_depends_on_what_a_rescue_sets_is_undecided() {
    let tasks = "{block: [command: 'false'], rescue: [set_fact: {broken: true}]}, {group_by: key=repair, when: broken is defined}";
    let project = Project::with_hosts(1);
    project.write(
        "play.yml",
        format!("- {{hosts: nodes, gather_facts: false, tasks: [{tasks}]}}\n- {{hosts: repair, serial: 2}}"),
    );
    project
        .run("plan -i hosts play.yml")
        .exits(0)
        .says("? the hosts of repair")
        .says("serial 2")
        .never_says("no hosts");
}
