//! `become`.

use crate::machine::{SYSTEM_SSH, WHO};

#[test]
fn sudo_needs_no_password_to_become_root_or_another_user() {
    let machine = machine!();
    machine.play("ansible_become=true", WHO).ran_as("root");
    machine.play("ansible_become=true ansible_become_user=carol", WHO).ran_as("carol");
    machine
        .play("ansible_become=true ansible_become_flags=-i ansible_become_password=unused-secret", WHO)
        .ran_as("root");
    assert_eq!(machine.sh("stat -c %U /mnt/home/carol/sent"), "carol\n");
}

#[test]
fn sudo_takes_a_password() {
    let machine = machine!();
    let bob = "ansible_user=bob ansible_become=true";
    machine.play(&format!("{bob} ansible_become_password=bob-secret"), WHO).ran_as("root");
    machine.play(&format!("{bob} ansible_become_password=bob-secret ansible_become_user=carol"), WHO).ran_as("carol");
    machine.play(bob, WHO).exits(2).says("Missing sudo password");
    let wrong = machine.play(&format!("{bob} ansible_become_password=wrong-secret"), WHO);
    wrong.exits(2).says("Incorrect sudo password").never_says("-secret");
    assert_eq!(machine.sh("cat /mnt/sudo.log").matches("incorrect password attempt").count(), 1);
    let carol = "ansible_user=carol ansible_become=true ansible_become_password=carol-secret";
    machine.play(carol, WHO).exits(2).says("sudoers");
}

#[test]
fn sudo_gets_a_terminal_when_it_requires_one() {
    let machine = machine!();
    machine.sh("echo 'Defaults requiretty' >>/etc/sudoers");
    machine.play("ansible_become=true", WHO).ran_as("root");
    let bob = "ansible_user=bob ansible_become=true ansible_become_password=bob-secret";
    machine.play(&format!("{bob} ansible_become_user=carol"), WHO).ran_as("carol");
    machine.play(&format!("{bob} ansible_become_user=alice {SYSTEM_SSH}"), WHO).ran_as("alice");
    machine.play("ansible_connection=local ansible_become=true ansible_become_user=bob", WHO).ran_as("bob");
}

#[test]
fn su_works_with_and_without_a_password() {
    let machine = machine!();
    let su = "ansible_become=true ansible_become_method=su";
    machine.play(&format!("{su} ansible_become_password=root-secret"), WHO).ran_as("root");
    machine.play(&format!("{su} ansible_become_user=bob ansible_become_password=bob-secret"), WHO).ran_as("bob");
    machine.play(&format!("{su} ansible_connection=local ansible_become_user=carol"), WHO).ran_as("carol");
    machine.play(su, WHO).exits(2).says("Missing su password");
    machine.play(&format!("{su} ansible_become_password=wrong-secret"), WHO).exits(2).says("Incorrect su password");
}

#[test]
fn more_users_than_channels_share_one_connection() {
    let machine = machine!();
    machine.sh("for n in $(seq 12); do useradd --no-log-init --no-create-home --home-dir /nowhere user$n; done");
    let tasks = "
    - command: id -un
      become: true
      become_user: user{{ item }}
      loop: '{{ range(1, 13) | list + [1] }}'";
    machine.play("", tasks).exits(0).says("\"stdout\": \"user12\"");
    assert_eq!(machine.logins(), 1);
}

#[test]
fn users_take_turns_where_sshd_allows_few_channels() {
    let machine = machine!();
    machine.second_sshd("-o MaxSessions=1");
    let tasks =
        format!("\n    - {{command: id, become: true, become_user: '{{{{ item }}}}', loop: [root, bob, root]}}{WHO}");
    machine.play("ansible_port=2222", &tasks).ran_as("alice").says("(bob)").by_libssh2();
    assert_eq!(machine.logins(), 1);
    machine.play(&format!("ansible_port=2222 {SYSTEM_SSH}"), &tasks).ran_as("alice").says("(bob)");
}

#[test]
fn a_task_sees_what_a_fresh_sudo_would() {
    let machine = machine!();
    let tasks = "
    - {command: id, become: true, become_user: bob}
    - {shell: groupadd late; usermod -aG late bob, become: true}
    - {command: id -Gn, become: true, become_user: bob, register: seen, failed_when: '\"late\" not in seen.stdout'}
    - {shell: sed -i /^alice/d /etc/sudoers, become: true}
    - {command: touch /mnt/work/still-root, become: true}";
    machine.play("", tasks).exits(2).says("ok=4").says("Missing sudo password");
    machine.sh("! test -e still-root");
}

#[test]
fn a_rule_that_the_user_cannot_read_is_noticed_too() {
    let machine = machine!();
    machine
        .sh("sed -i /^alice/d /etc/sudoers; install -d -m 700 /etc/rules; echo '@includedir /etc/rules' >>/etc/sudoers
        echo 'alice ALL=(ALL) NOPASSWD: ALL' >/etc/rules/alice");
    let tasks = "
    - {command: id, become: true}
    - {command: id, become: true, become_user: bob}
    - {shell: ': >/etc/rules/alice', become: true}
    - {command: id, become: true, become_user: bob}";
    machine.play("", tasks).exits(2).says("ok=3").says("Missing sudo password");
}

#[test]
fn sudo_is_asked_once_while_nothing_that_it_reads_changes() {
    let machine = machine!();
    let tasks = "
    - {command: id, become: true, become_user: '{{ item }}', loop: [root, bob, root, bob, root, bob]}
    - {user: {name: '{{ item }}', create_home: false}, become: true, loop: [one, two, three]}";
    machine.play("", tasks).exits(0);
    assert_eq!(machine.sh("cat /mnt/sudo.log").matches("COMMAND=").count(), 2);
}
