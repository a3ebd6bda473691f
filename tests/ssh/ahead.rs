//! When connections open and close.

use crate::machine::Machine;

/// Runs a play on `count` hosts, each an address of the machine. Returns what it printed, and its exit code.
fn play(machine: &Machine, count: usize, before: &str, play: &str) -> String {
    machine.sh(&format!(
        "cat >play.yml <<'END'\n- hosts: all\n  gather_facts: false{play}\nEND
         echo '127.0.1.[1:{count}] ansible_user=alice ansible_host_key_checking=false' >inventory
         {before} timeout 120 understudy -i inventory play.yml </dev/null || echo exit $?"
    ))
}

#[test]
fn the_next_batch_connects_while_this_one_works() {
    let machine = machine!();
    let tasks = "
  serial: 1
  tasks:
    - {command: grep -c Accepted /mnt/sshd.log, delegate_to: localhost, register: seen, until: seen.stdout == '3',
       retries: 600, delay: 0.1}
    - ping:";
    let output = play(&machine, 3, "", tasks);
    assert!(!output.contains("exit") && machine.logins() == 3, "{output}");
}

#[test]
fn no_host_is_reached_past_a_guard_or_when_it_is_switched_off() {
    let machine = machine!();
    let wait = "\n    - {command: sleep 1, delegate_to: localhost}";
    let guarded = format!("\n  tasks:{wait}\n    - assert: {{that: false}}\n    - ping:");
    assert!(play(&machine, 2, "", &guarded).contains("exit 2"));
    let failing = format!("\n  tasks:{wait}\n    - {{command: 'false', delegate_to: localhost}}\n    - ping:");
    assert!(play(&machine, 2, "UNDERSTUDY_CONNECT_AHEAD=no", &failing).contains("exit 2"));
    assert_eq!(machine.logins(), 0);
}

#[test]
fn there_may_be_more_hosts_than_open_files() {
    let machine = machine!();
    let output = play(&machine, 36, "ulimit -n 32;", "\n  tasks:\n    - ping:");
    assert_eq!(output.matches("ok=1 ").count(), 36, "{output}");
}

#[test]
fn the_agent_arrives_whatever_the_host_has_to_unpack_it() {
    let machine = machine!();
    for hidden in ["nothing", "lz4", "gzip"] {
        machine.sh(&format!("[ ! -e /usr/bin/{hidden} ] || mount --bind /dev/null /usr/bin/{hidden}"));
        machine.sh("rm -rf /mnt/home/alice/.understudy");
        machine.play("", "\n    - ping:").exits(0).never_says("agent cannot run");
    }
}
