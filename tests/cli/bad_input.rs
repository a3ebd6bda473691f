//! Mistakes get a message with their place, and Ansible's exit code.

use crate::project::Project;

fn run_tasks(tasks: &str) -> (Project, crate::project::Ran) {
    let project = Project::with_hosts(1);
    project.write(
        "play.yml",
        format!("- hosts: nodes\n  gather_facts: false\n  tasks:\n  - command: touch touched\n{tasks}\n"),
    );
    let ran = project.run("-i hosts play.yml");
    (project, ran)
}

#[test]
fn what_shows_at_load_time_is_found_before_any_host_is_touched() {
    let mistakes = [
        ("  - debug: {msg: [}", 4, "Syntax Error while loading YAML"),
        ("  - debug:\n\tmsg: x", 4, "indented with a tab"),
        ("  - debug:\n      msg: {{ name }} x", 4, "needs quotes"),
        ("  - {debug: {}, regster: x}", 4, "did you mean 'register'"),
        ("  - lineinfiel: {path: x}", 4, "did you mean 'lineinfile'"),
        ("  - {debug: {}, with_itmes: [1]}", 4, "did you mean 'with_items'"),
        ("  - {block: [ping: ], rescu: []}", 4, "did you mean 'rescue'"),
        ("  - meta: end_plya", 1, "did you mean 'end_play'"),
        ("  - import_tasks: absent.yml", 1, "absent.yml"),
        ("  - import_role: name=absent", 1, "the role 'absent' was not found"),
    ];
    for (tasks, code, message) in mistakes {
        let (project, ran) = run_tasks(tasks);
        ran.exits(code)
            .says(message)
            .says(&format!("play.yml:{}:", 4 + tasks.lines().count()))
            .says(tasks.lines().last().unwrap());
        assert!(!project.path("touched").exists(), "{tasks}");
    }
}

#[test]
fn what_shows_at_run_time_fails_its_task() {
    let mistakes = [
        ("  - debug: msg={{ absent }}", "'absent' is undefined"),
        ("  - debug: msg={{ 1 | defualt }}", "'default'"),
        ("  - {debug: {var: a}, vars: {a: '{{ b }}', b: '{{ a }}'}}", "recursive loop"),
    ];
    for (tasks, message) in mistakes {
        run_tasks(tasks).1.exits(2).says("fatal: [h1]").says(message).says("play.yml:5:");
    }
    // A filter's own message stands alone, since playbooks compare it whole.
    run_tasks("  - debug: msg={{ 'junk' | oo_parse_certificate_san }}")
        .1
        .exits(2)
        .says("fatal: [h1]")
        .says("failed to parse certificate");
}

#[test]
fn a_setting_that_we_lack_and_that_would_change_the_outcome_is_refused() {
    let project = Project::with_hosts(1);
    project.write("ansible.cfg", "[defaults]\nenable_task_debugger = yes\n");
    project.run("ansible -i hosts h1 -m ping").exits(5).says("enable_task_debugger").never_says("pong");
}

#[test]
fn an_unknown_flag_names_the_nearest() {
    Project::with_hosts(1).run("--chekc play.yml").exits(2).says("--check");
}
