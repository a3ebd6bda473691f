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
