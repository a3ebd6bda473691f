//! `--journal`, `--resume` and `--replay`.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::project::{PROGRAM, Project, Ran, repository};

/// Each effect is a line of `log` that starts with its task's name.
const ROLLOUT: &str = r#"
- hosts: nodes
  gather_facts: false
  serial: 2
  tasks:
    - set_fact: {token: "{{ 1000000000 | random }}"}
    - {name: first, shell: "echo first {{ inventory_hostname }} >> log; echo {{ token }}", register: first, notify: handler}
    - {name: looped, shell: "echo looped {{ inventory_hostname }} {{ item }} >> log", loop: [a, b]}
    - block: [{command: "false"}]
      rescue: [{name: rescue, shell: "echo rescue {{ inventory_hostname }} >> log"}]
    - assert: {that: first.stdout == token}
    - group_by: key=seen
  handlers:
    - {name: handler, shell: "echo handler {{ inventory_hostname }} >> log"}
- hosts: seen
  gather_facts: false
  tasks:
    - {name: last, shell: "echo last {{ inventory_hostname }} >> log"}
"#;

const GATED: &str = r#"
- hosts: nodes
  gather_facts: false
  tasks:
    - {name: before, shell: "echo before {{ inventory_hostname }} >> log"}
    - {name: gate, shell: "test {{ inventory_hostname }} = h1 -o -e open && echo gate {{ inventory_hostname }} >> log"}
    - {name: after, shell: "echo after {{ inventory_hostname }} >> log"}
"#;

fn effects(project: &Project) -> BTreeMap<String, usize> {
    project.read("log").lines().fold(BTreeMap::new(), |mut counts, line| {
        *counts.entry(line.to_owned()).or_default() += 1;
        counts
    })
}

fn failed_at_the_gate() -> Project {
    let project = Project::with_hosts(2);
    project.write("play.yml", GATED);
    project.run("-i hosts play.yml --journal run").exits(2).says("What failed").says("play.yml --resume run");
    project
}

#[track_caller]
fn assert_each_done_once(project: &Project) {
    assert_eq!(effects(project).into_values().collect::<Vec<_>>(), [1; 6], "{}", project.read("log"));
}

#[test]
fn a_run_killed_at_any_entry_resumes_with_each_finished_effect_done_once() {
    let start = || {
        let project = Project::with_hosts(3);
        project.write("play.yml", ROLLOUT);
        project
    };
    let whole = start();
    whole.run("-i hosts play.yml -f 1 --journal run").exits(0);
    let mut random = fastrand::Rng::with_seed(6);
    let (mut offset, mut kills) = (0, 0);
    for entry in whole.read("run").split_inclusive('\n') {
        offset += entry.len();
        // The kernel kills the run at the write that passes this size, which often leaves that entry torn.
        let size = offset + if random.bool() { 0 } else { random.usize(1..20) };
        let project = start();
        // The agent is larger than the limit, so it has to be in place before.
        project
            .write("first.yml", "- {hosts: h1, gather_facts: false, tasks: [command: id]}")
            .run("-i hosts first.yml --journal first")
            .exits(0);
        let mut limited = project.command("prlimit");
        limited.args([
            "--core=0",
            &format!("--fsize={size}"),
            PROGRAM,
            "-i",
            "hosts",
            "play.yml",
            "-f",
            "1",
            "--journal",
            "run",
        ]);
        kills += usize::from(Ran::from(&mut limited).code.is_none());
        project.run("-i hosts play.yml -f 1 --resume run").exits(0);
        assert_eq!(effects(&project), effects(&whole), "at {size}");
    }
    assert!(kills > 40, "only {kills} runs were killed");
}

#[test]
fn an_interrupt_lets_the_task_end_starts_no_other_and_says_how_to_resume() {
    for signal in ["INT", "TERM"] {
        let project = Project::with_hosts(2);

        project.write(
            "play.yml",
            GATED.replace("echo before", &format!("test -e open || kill -{signal} $(cat pid); sleep 0.2; echo before")),
        );
        project
            .run_with_pid("-i hosts play.yml -f 1 --journal run")
            .exits(99)
            .says("PLAY RECAP")
            .says("Left midway through the play: h1, h2")
            .says("understudy stop")
            .says("--resume run");
        assert_eq!(project.read("log"), "before h1\n");
        project.write("open", "").run("-i hosts play.yml --resume run").exits(0);
        assert_each_done_once(&project);
    }
}

#[test]
fn a_failed_call_is_tried_again_and_nothing_else() {
    let project = failed_at_the_gate();
    assert_eq!(fs::metadata(project.path("run")).unwrap().permissions().mode() & 0o777, 0o600);
    project.run("-i hosts play.yml --resume run").exits(2);
    project.write("open", "").run("-i hosts play.yml --resume run").exits(0);
    project.run("-i hosts play.yml --resume run").exits(0);
    assert_each_done_once(&project);
}

#[test]
fn the_failed_task_and_those_after_it_may_be_mended() {
    let project = failed_at_the_gate();
    project.write(
        "play.yml",
        format!("# moved\n{}", GATED.replace("-e open", "-e hosts").replace("echo after", "echo  after")),
    );
    project.run("-i hosts play.yml --resume run").exits(0).says("'gate' has changed since it succeeded on h1");
    assert_each_done_once(&project);
}

#[test]
fn a_change_to_what_already_ran_is_refused() {
    let project = failed_at_the_gate();
    let done = project.read("log");
    project.write("open", "").write("play.yml", GATED.replace("echo before", "echo earlier"));
    project
        .run("-i hosts play.yml --resume run")
        .exits(1)
        .says("'before'")
        .says("recorded: 'echo before")
        .says("now:      'echo earlier");
    assert_eq!(project.read("log"), done);
    project.write("play.yml", GATED).run("-i hosts play.yml --resume run").exits(0);
    assert_each_done_once(&project);
}

#[test]
fn secrets_and_what_is_made_of_them_are_never_in_clear() {
    let project = Project::with_hosts(1);
    project.write("password", "open-sesame").write("secrets.yml", "vaulted: marker-vault");
    project.run("vault encrypt --vault-password-file password secrets.yml").exits(0);
    for source in ["{command: echo marker-hidden, no_log: true, register: hidden}", "{include_vars: secrets.yml}"] {
        let passed_on = "{{ hidden.stdout | default(vaulted) }}";
        let play = format!(
            "- hosts: nodes\n  gather_facts: false\n  tasks:\n  - {source}\n  - shell: echo {passed_on} >> log\n  - command: test -e open\n  - shell: echo again {passed_on} >> log\n"
        );
        ["run", "open", "log"].iter().for_each(|name| drop(fs::remove_file(project.path(name))));
        project.write("play.yml", play).run("-i hosts play.yml --vault-password-file password --journal run").exits(2);
        fs::rename(project.path("run.key"), project.path("elsewhere")).unwrap();
        project.run("-i hosts play.yml --vault-password-file password --resume run").exits(5).says("run.key");
        fs::rename(project.path("elsewhere"), project.path("run.key")).unwrap();
        project.write("open", "").run("-i hosts play.yml --vault-password-file password --resume run").exits(0);
        assert!(project.read("log").contains("again marker-") && project.read("log").lines().count() == 2);
        assert!(!project.read("run").contains("marker-"), "{}", project.read("run"));
    }
}

#[test]
fn torn_foreign_newer_and_locked_journals_get_a_clear_message() {
    let project = failed_at_the_gate();
    let journal = project.read("run");
    let resume = |content: &str| project.write("other", content).run("-i hosts play.yml --resume other");
    resume(&journal[..journal.len() - 5]).says("is torn");
    resume(&journal.replacen("\"start\"", "\"sta", 1)).exits(5).says(" is damaged");
    resume(&journal.replacen("\"version\":2", "\"version\":3", 1)).exits(5).says("use a newer one");
    resume("- hosts: all\n").exits(5).says("not a journal");
    project.run("-i hosts play.yml --journal play.yml").exits(5).says("not a journal");
    project.run("-i hosts play.yml --journal run").exits(5).says("--resume");
    let held = fs::File::open(project.path("run")).unwrap();
    held.lock().unwrap();
    project.run("-i hosts play.yml --resume run").exits(5).says("locked by another run");
    assert_eq!((project.read("run"), project.read("play.yml")), (journal, GATED.into()));
}

#[test]
fn a_replay_has_no_effects_and_fails_at_the_first_difference() {
    let project = Project::with_hosts(3);
    project.write("play.yml", ROLLOUT).run("-i hosts play.yml --journal run").exits(0);
    fs::remove_file(project.path("log")).unwrap();
    project.run("-i hosts play.yml --replay run").exits(0);
    project
        .write("play.yml", ROLLOUT.replace("[a, b]", "[a, c]"))
        .run("-i hosts play.yml --replay run")
        .exits(1)
        .says("'looped'")
        .says("h1 c");
    project
        .write("play.yml", ROLLOUT.replace("hosts: seen", "hosts: h1"))
        .run("-i hosts play.yml --replay run")
        .exits(1)
        .says("never came to");
    assert!(!project.path("log").exists());
}

#[test]
fn a_replay_compares_what_a_template_renders() {
    let project = Project::with_hosts(1);
    let play = "- {hosts: all, gather_facts: false, vars: {port: 80}, tasks: [template: {src: t.j2, dest: ./out}]}";
    project.write("play.yml", play).write("t.j2", "{{ port }} {{ 99999 | random }}");
    project.run("-i hosts play.yml --journal run").exits(0);
    project.write("t.j2", "{# reworded #}{{ port | int }} {{ 99999 | random }}");
    project.run("-i hosts play.yml --replay run").exits(0);
    project.run("-i hosts play.yml --replay run -e port=81").exits(1).says("rendered_sha1");
    project.write("t.j2", "{{ nothing }}").run("-i hosts play.yml --replay run").exits(1).says("undefined");
}

#[test]
fn the_sample_of_each_version_still_replays_and_resumes() {
    for journal in ["journal-1", "journal-2"] {
        let project = Project::with_hosts(2);
        for name in [journal, &format!("{journal}.key"), "journal-1.yml"] {
            project.write(name, fs::read(repository("tests/cli/samples").join(name)).unwrap());
        }
        project.run(&format!("-i hosts journal-1.yml --replay {journal}")).exits(2).never_says("is not as the journal");
        project.run(&format!("status {journal}")).exits(0).says("h2  failed     at 'gate'");
        project.write("open", "").run(&format!("-i hosts journal-1.yml --resume {journal}")).exits(0);
        project.run(&format!("-i hosts journal-1.yml --replay {journal}")).exits(0);
        assert_eq!(project.read("log"), "h2 plain-h2 sealed-h2\n");
    }
}

#[test]
fn a_change_that_was_cut_off_still_notifies_its_handler() {
    let project = Project::with_hosts(1);
    let play = r#"
- hosts: nodes
  gather_facts: false
  tasks:
    - {shell: "touch made; kill -KILL $PPID", args: {creates: made}, notify: restart}
  handlers:
    - {name: restart, shell: "echo restart >> log"}
"#;
    // A command's parent is the agent, so no result is left.
    project.write("play.yml", play).run("-i hosts play.yml --journal run").exits(4);
    project.run("-i hosts play.yml --resume run --in-doubt stop").exits(1).says("its result is gone");
    project.run("-i hosts play.yml --resume run").exits(0);
    project.run("-i hosts play.yml --resume run").exits(0);
    assert_eq!(project.read("log"), "restart\n");
}

#[test]
fn a_run_once_task_is_not_repeated_for_a_host_that_comes_back() {
    let project = Project::with_hosts(2);
    let play = GATED
        .replace("= h1", "= h2")
        .replace("{name: after,", "{name: after, run_once: true,")
        .replace("after {{ inventory_hostname }}", "after");
    project.write("play.yml", play).run("-i hosts play.yml --journal run").exits(2);
    project.write("open", "").run("-i hosts play.yml --resume run").exits(0);
    assert_eq!(effects(&project).into_values().collect::<Vec<_>>(), [1; 5]);
}

#[test]
fn in_doubt_skip_does_not_make_the_call_again() {
    let project = Project::with_hosts(1);
    let play = "- {hosts: nodes, gather_facts: false, tasks: [shell: 'echo one >> log; kill -KILL $PPID', shell: 'echo two >> log']}";
    project.write("play.yml", play).run("-i hosts play.yml --journal run").exits(4);
    project.run("-i hosts play.yml --resume run --in-doubt skip").exits(0).says("is skipped");
    assert_eq!(project.read("log"), "one\ntwo\n");
}

#[test]
fn a_module_in_flight_outlives_the_run_and_its_result_is_collected() {
    let project = Project::with_hosts(1);
    let module = "#!/bin/sh\n# WANT_JSON\nkill -KILL $(cat pid); sleep 0.3; echo ran >> log; echo '{\"answer\": 42}'\n";
    let play =
        "- {hosts: nodes, gather_facts: false, tasks: [{slow: , register: it}, assert: {that: it.answer == 42}]}";
    project.write("library/slow", module).write("play.yml", play);
    assert_eq!(project.run_with_pid("-i hosts play.yml --journal run").code, None);
    project.run("status run --json").exits(0).says("\"midway\"");
    project.run("-i hosts play.yml --resume run --in-doubt stop").exits(0);
    assert_eq!(project.read("log"), "ran\n");
    assert_eq!(fs::read_dir(project.path(".understudy/results")).unwrap().count(), 0);
}

#[test]
fn a_resume_at_another_address_is_refused_and_a_preview_writes_nothing() {
    let project = failed_at_the_gate();
    let journal = project.read("run");
    project.write("open", "").run("-i hosts play.yml --resume run --check").exits(0).says("are left to make");
    assert_eq!(project.read("run"), journal);
    project.run("-i hosts play.yml --resume run -e ansible_host=192.0.2.9").exits(1).says("192.0.2.9");
}

#[test]
fn a_resume_of_some_tasks_leaves_the_rest_unfinished() {
    let project = failed_at_the_gate();
    project.run("-i hosts play.yml --resume run --start-at-task after").exits(0).says("another choice of tasks");
    project.run("status run").exits(0).says("1 done");
    project.run("-i hosts play.yml --journal run").exits(5);
}

#[test]
fn a_modified_folder_and_a_repeated_run_once_command_are_named() {
    let project = Project::with_hosts(2);
    let tasks = "copy: {src: d/, dest: ./out}, shell: 'test {{ inventory_hostname }} = h2 -o -e open', {command: 'echo {{ inventory_hostname }}', run_once: true}";
    project.write("d/f", "old").write("play.yml", format!("- {{hosts: nodes, gather_facts: false, tasks: [{tasks}]}}"));
    project.run("-i hosts play.yml -f 1 --journal run").exits(2);
    let resumed = project.write("open", "").write("d/f", "newer").run("-i hosts play.yml --resume run").exits(0);
    resumed.says("sends was modified").says("is run again on h1");
}

#[test]
fn a_guard_keeps_its_answer_when_its_block_starts_over() {
    let project = Project::with_hosts(1);
    let body = r#"{command: touch made, when: "'made' is not exists", register: it}, {shell: 'test -e open && echo then >> log', when: it is changed}"#;
    project.write(
        "play.yml",
        format!("- {{hosts: nodes, gather_facts: false, tasks: [{{block: [{body}], always: [command: id]}}]}}"),
    );
    project.run("-i hosts play.yml --journal run").exits(2);
    project.write("open", "").run("-i hosts play.yml --resume run").exits(0);
    assert_eq!(project.read("log"), "then\n");
}
