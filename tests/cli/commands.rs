//! The shims, and the commands beside `ansible-playbook`.

use std::fs::File;

use crate::project::{PROGRAM, Project, Ran};

#[test]
fn shims_serve_each_command_and_replace_nothing_foreign() {
    let project = Project::with_hosts(2);
    project.run("shims bin").exits(0);
    project.run("shims bin").exits(0);
    let shim = |name: &str, words: &str| {
        Ran::from(project.command(project.path("bin").join(name)).args(words.split(' '))).exits(0)
    };
    assert!(
        shim("ansible-playbook", "--version")
            .says("This is understudy")
            .stdout
            .starts_with("ansible-playbook [core 2.18.")
    );
    shim("ansible", "-i hosts h2 -m ping").says("h2 | SUCCESS").never_says("h1");
    shim("ansible-inventory", "-i hosts --graph").says("|--@nodes:\n  |  |--h1");

    project.write("taken/ansible-vault", "mine").run("shims taken").exits(1).says("ansible-vault exists");
    assert_eq!(project.read("taken/ansible-vault"), "mine");
    assert!(!project.path("taken/ansible").exists());
}

#[test]
fn a_vault_goes_through_encrypt_rekey_and_decrypt() {
    let project = Project::with_hosts(1);
    project.write("old", "one").write("new", "two").write("secret.yml", "pin: 1234\n");
    project.run("vault encrypt --vault-id prod@old secret.yml").exits(0);
    assert!(project.read("secret.yml").starts_with("$ANSIBLE_VAULT;1.2;AES256;prod\n"));
    project.run("ansible -i hosts h1 -m debug -a var=pin -e @secret.yml --vault-id old").exits(0).says("1234");
    project
        .run("explain h1 pin -i hosts -e @secret.yml --vault-id old")
        .exits(0)
        .says("secret.yml:1")
        .never_says("1234");
    project.run("vault rekey --vault-id old --new-vault-password-file new secret.yml").exits(0);
    project.run("vault view --vault-id old secret.yml").exits(1).says("Decryption failed");
    project.run("vault decrypt --vault-pass-file new secret.yml").exits(0);
    assert_eq!(project.read("secret.yml"), "pin: 1234\n");
}

#[test]
fn smart_gathering_reads_and_writes_the_jsonfile_cache() {
    let project = Project::with_hosts(2);
    project.write(
        "ansible.cfg",
        "[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = cache\n",
    );
    project.write("cache/h1", r#"{"_ansible_facts_gathered": true, "ansible_system": "{{ cached }}"}"#);
    project.write("play.yml", "- {hosts: nodes, tasks: [debug: var=ansible_facts.system]}");
    project.run("-i hosts play.yml").exits(0).says("Gathering Facts").says("\"{{ cached }}\"").says("\"Linux\"");
    project.run("-i hosts play.yml").exits(0).never_says("Gathering Facts").says("\"Linux\"");
    project.run("-i hosts play.yml --flush-cache").exits(0).never_says("cached");
}

#[test]
fn help_completions_and_the_manual_come_from_the_same_flags() {
    let project = Project::with_hosts(1);
    project.run("--help").exits(0).says("--start-at-task").says("Examples:");
    project.run("completions bash").exits(0).says("--start-at-task");
    project.run("man").exits(0).says(r"\-\-start\-at\-task");
}

#[test]
fn the_log_has_levels_and_a_verbosity_of_its_own() {
    let project = Project::with_hosts(1);
    project.write("ansible.cfg", "[defaults]\nlog_path = log\nlog_verbosity = 3\n");
    project.write("play.yml", "- {hosts: 'all:nobody', gather_facts: false, tasks: [command: 'false']}");
    project.run("-i hosts play.yml").exits(2).never_says("EXEC");
    let log = project.read("log");
    for line in ["INFO| TASK [command]", "INFO| <h1> EXEC", "WARNING| [WARNING]: Could not", "ERROR| fatal: [h1]"] {
        assert!(log.contains(line), "no {line:?} in:\n{log}");
    }
}

#[test]
fn a_misspelled_setting_is_named_and_a_foreign_one_is_not() {
    let project = Project::with_hosts(1);
    project.write("ansible.cfg", "[defaults]\nrole_path = r\nforks = 2\nnocows = 1\n[my_plugin]\nfork = 1\n");
    let ran = project.run("ansible -i hosts h1 -m debug").exits(0).says("'role_path'. Did you mean 'roles_path'?");
    assert_eq!(ran.stderr.matches("WARNING").count(), 1, "{}", ran.stderr);
}

#[test]
fn a_password_comes_from_the_terminal_while_the_text_comes_from_a_pipe() {
    let project = Project::with_hosts(1);
    if project.command("script").arg("--version").output().is_err() {
        return eprintln!("skipped: `script` is needed to give it a terminal");
    }
    project.write("typed", "sesame\nsesame\n").write("password", "sesame");
    let line = format!("echo plans | {PROGRAM} vault encrypt --ask-vault-pass --output sealed");
    let mut in_terminal = project.command("script");
    in_terminal.args(["-qec", &line, "/dev/null"]).stdin(File::open(project.path("typed")).unwrap());
    Ran::from(&mut in_terminal).exits(0);
    project.run("vault view --vault-id password sealed").exits(0).says("plans");
}

#[test]
fn a_copied_tree_keeps_a_link_that_leads_back_up() {
    let project = Project::with_hosts(1);
    project.write("tree/inner/file", "");
    std::os::unix::fs::symlink("..", project.path("tree/inner/up")).unwrap();
    project.write("play.yml", "- {hosts: all, gather_facts: false, tasks: [copy: {src: tree/, dest: ./copied}]}");
    project.run("-i hosts play.yml").exits(0);
    assert_eq!(std::fs::read_link(project.path("copied/inner/up")).unwrap(), std::path::Path::new(".."));
}

#[test]
fn a_result_over_max_event_res_is_left_out_of_its_job_event() {
    let project = Project::with_hosts(1);
    project.write("play.yml", "- {hosts: h1, gather_facts: false, tasks: [ping: {data: '{{ \"x\" * 50000 }}'}]}");
    let printed = |limit| {
        let mut command = project.command(PROGRAM);
        command.env("ANSIBLE_STDOUT_CALLBACK", "awx_display").env("MAX_EVENT_RES", limit);
        Ran::from(command.args(["-i", "hosts", "play.yml"])).exits(0).stdout.len()
    };
    assert!(printed("1000") < 50_000 && printed("1000000") > 50_000);
}
