//! Ctrl-C, SIGTERM, and output that nobody reads.

use crate::machine::{HAS_KNOCKED, HOLD, Machine, SYSTEM_SSH, WEB};

/// Starts a play that holds in a script, and has one more task.
fn hold(machine: &Machine, variables: &str, flags: &str) {
    machine.sh("rm -f run /mnt/home/alice/agent /mnt/home/alice/go /mnt/home/alice/ended");
    machine.write("hold.sh", HOLD);
    machine.prepare(&format!("{WEB} {variables}"), "\n    - script: hold.sh\n    - command: touch ~/next");
    machine.start_play(flags);
    machine.until("[ -s /mnt/home/alice/agent ]");
}

#[test]
fn the_first_signal_lets_the_task_end_and_leaves_nothing() {
    let machine = machine!();
    let signals = [Machine::press_ctrl_c, Machine::press_ctrl_c, Machine::terminate];
    for (variables, signal) in ["", SYSTEM_SSH, ""].into_iter().zip(signals) {
        hold(&machine, variables, "--journal run");
        signal(&machine);
        machine.sh("touch /mnt/home/alice/go");
        machine.end_of_play().exits(99).says("PLAY RECAP").says("changed=1").says("--resume run");
        machine.becomes_tidy();
        machine.sh("test -e /mnt/home/alice/ended -a ! -e /mnt/home/alice/next");
    }
}

#[test]
fn a_second_ctrl_c_ends_the_run_and_the_agent_but_not_the_command() {
    let machine = machine!();
    for variables in ["", SYSTEM_SSH] {
        hold(&machine, variables, "");
        machine.press_ctrl_c();
        machine.press_ctrl_c();
        machine.end_of_play().exits(99);
        machine.becomes_tidy();
        machine.sh("touch /mnt/home/alice/go");
        machine.until("[ -e /mnt/home/alice/ended ]");
    }
}

#[test]
fn with_a_journal_the_agent_outlives_a_second_ctrl_c_until_the_command_ends() {
    let machine = machine!();
    hold(&machine, "", "--journal run");
    machine.press_ctrl_c();
    machine.press_ctrl_c();
    machine.end_of_play().exits(99);
    machine.sh("ps -e -o comm= | grep -q ^agent-; touch /mnt/home/alice/go");
    machine.becomes_tidy();
    machine.sh("test -e /mnt/home/alice/ended");
}

#[test]
fn a_second_signal_removes_the_draft_of_a_local_task() {
    let machine = machine!();
    let tasks = format!("\n    - copy: {{content: new, dest: file, validate: \"sh -c '{HOLD}' %s\"}}");
    machine.prepare("web ansible_connection=local", &tasks);
    machine.start_play("");
    machine.until("[ -s ~/agent ]");
    machine.terminate();
    machine.terminate();
    machine.end_of_play().exits(99);
    machine.becomes_tidy();
    machine.sh("test ! -e file");
}

#[test]
fn an_agent_stops_waiting_when_the_controller_is_killed() {
    let machine = machine!();
    machine.forget_knocks();
    for (task, is_waiting) in [
        ("wait_for: {port: 2222, timeout: 600}", HAS_KNOCKED),
        ("shell: exec >/dev/null 2>&1; touch ~/waits; exec sleep 600", "[ -e /mnt/home/alice/waits ]"),
    ] {
        machine.prepare(WEB, &format!("\n    - {task}"));
        machine.start_play("");
        machine.until(is_waiting);
        machine.sh("kill -KILL $(cat pid)");
        machine.end_of_play().exits(137);
        machine.becomes_tidy();
    }
}

#[test]
fn one_signal_ends_a_question_and_the_terminal_echoes_again() {
    let machine = machine!();
    let (shown, hidden) = ("\n    - pause: {prompt: Ready}", "\n    - pause: {prompt: Ready, echo: false}");
    let is_hidden = "stty -F /proc/$(cat pid)/fd/1 -a | grep -w -- -echo";
    machine.prepare(WEB, shown);
    machine.start_play("");
    machine.until("grep Ready output");
    machine.press_ctrl_c();
    machine.end_of_play().exits(99).says("PLAY RECAP");
    for flags in ["", "--ask-become-pass </dev/null"] {
        machine.prepare(WEB, hidden);
        machine.start_play(flags);
        machine.until(is_hidden);
        machine.terminate();
        machine.end_of_play().exits(99);
    }
}

#[test]
fn one_signal_ends_the_wait_for_a_host_that_is_down() {
    let machine = machine!();
    for (variables, task) in [("", "wait_for_connection:"), ("ansible_ssh_retries=100", "ping:")] {
        machine.prepare(&format!("{WEB} ansible_port=2222 {variables}"), &format!("\n    - {task}"));
        machine.forget_knocks();
        machine.start_play("");
        machine.until(HAS_KNOCKED);
        machine.press_ctrl_c();
        machine.end_of_play().exits(99).says("PLAY RECAP");
    }
}

#[test]
fn a_run_goes_on_when_its_output_is_closed() {
    let machine = machine!();
    let tasks = "
    - shell: until [ -e /mnt/closed ]; do sleep 0.02; done
    - {command: 'false', ignore_errors: true}
    - command: touch ~/next";
    machine.prepare(WEB, tasks);
    machine.sh(
        "{ understudy -v -i inventory play.yml 2>&1; echo $? >code; } | { head -c 1; exec <&-; touch /mnt/closed; }",
    );
    assert_eq!(machine.sh("test -e /mnt/home/alice/next; cat code"), "0\n");
}

#[test]
fn no_other_command_panics_when_its_output_is_closed() {
    let machine = machine!();
    machine.prepare(WEB, "\n    - ping:");
    let commands = [
        "--help",
        "--version",
        "--list-tasks play.yml",
        "plan -i inventory play.yml",
        "inventory -i inventory --list",
        "explain web ansible_user -i inventory",
    ];
    for command in commands {
        let closed = "rm -f gone; mkfifo gone; exec 3<>gone 4>gone 3<&-";
        machine.shell(&format!("{closed}; understudy {command} >&4")).never_says("panicked").never_says("Usage");
    }
}

#[test]
fn a_signal_removes_the_plain_text_of_a_vault_that_is_being_edited() {
    let machine = machine!();
    machine
        .write("editor", "#!/bin/sh\necho plain >$1; kill $PPID; while kill -0 $PPID 2>/dev/null; do sleep 0.02; done");
    machine.sh("chmod 755 editor; echo key >password");
    machine
        .shell("EDITOR=./editor understudy vault create --skip-tty-check --vault-password-file password new.yml")
        .exits(99);
    machine.becomes_tidy();
}
