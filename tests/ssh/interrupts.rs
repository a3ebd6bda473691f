//! Ctrl-C, SIGTERM, and output that nobody reads.

use crate::machine::{HOLD, Machine, SYSTEM_SSH, WEB};

/// Starts a play that holds in a script, and has one more task.
fn hold(machine: &Machine, variables: &str) {
    machine.sh("rm -f run /mnt/home/alice/agent /mnt/home/alice/go /mnt/home/alice/ended");
    machine.write("hold.sh", HOLD);
    machine.prepare(&format!("{WEB} {variables}"), "\n    - script: hold.sh\n    - command: touch ~/next");
    machine.start_play("--journal run");
    machine.until("[ -s /mnt/home/alice/agent ]");
}

fn terminate(machine: &Machine) {
    machine.sh("kill -TERM $(cat pid)");
    machine.until("! grep -E 'ShdPnd:.*[1-9]' /proc/$(cat pid)/status");
}

#[test]
fn the_first_signal_lets_the_task_end_and_leaves_nothing() {
    let machine = machine!();
    let signals = [Machine::press_ctrl_c, Machine::press_ctrl_c, terminate];
    for (variables, signal) in ["", SYSTEM_SSH, ""].into_iter().zip(signals) {
        hold(&machine, variables);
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
        hold(&machine, variables);
        machine.press_ctrl_c();
        machine.press_ctrl_c();
        machine.end_of_play().exits(99);
        machine.becomes_tidy();
        machine.sh("touch /mnt/home/alice/go");
        machine.until("[ -e /mnt/home/alice/ended ]");
    }
}

#[test]
fn a_second_signal_removes_the_draft_of_a_local_task() {
    let machine = machine!();
    let tasks = format!("\n    - copy: {{content: new, dest: file, validate: \"sh -c '{HOLD}' %s\"}}");
    machine.prepare("web ansible_connection=local", &tasks);
    machine.start_play("");
    machine.until("[ -s ~/agent ]");
    terminate(&machine);
    machine.sh("kill -TERM $(cat pid)");
    machine.end_of_play().exits(99);
    machine.becomes_tidy();
    machine.sh("test ! -e file");
}

#[test]
fn an_agent_stops_waiting_when_the_controller_is_killed() {
    let machine = machine!();
    for task in ["wait_for: {path: /nowhere, timeout: 600}", "shell: 'exec sleep 600 >/dev/null 2>&1'"] {
        machine.prepare(WEB, &format!("\n    - shell: echo $PPID >~/agent\n    - {{name: waits, {task}}}"));
        machine.start_play("");
        machine.until("grep waits output && grep -E 'nanosleep|poll' /proc/$(cat /mnt/home/alice/agent)/wchan");
        machine.sh("kill -KILL $(cat pid)");
        machine.end_of_play().exits(137);
        machine.becomes_tidy();
    }
}

#[test]
fn one_signal_ends_a_question_and_the_terminal_echoes_again() {
    let machine = machine!();
    let (shown, hidden) = ("\n    - pause: {prompt: Ready}", "\n    - pause: {prompt: Ready, echo: false}");
    let is_hidden = "stty -F /proc/$(cat pid)/fd/0 -a | grep -w -- -echo";
    machine.prepare(WEB, shown);
    machine.start_play("");
    machine.until("grep Ready output");
    machine.press_ctrl_c();
    machine.end_of_play().exits(99).says("PLAY RECAP");
    for flags in ["", "--ask-become-pass"] {
        machine.prepare(WEB, hidden);
        machine.start_play(flags);
        machine.until(is_hidden);
        terminate(&machine);
        machine.end_of_play().exits(99);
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
