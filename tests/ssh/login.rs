//! The ways to log in, and to be refused.

use crate::machine::{SYSTEM_SSH, WHO};

#[test]
fn a_run_logs_in_once_and_a_second_run_reuses_the_agent() {
    let machine = machine!();
    machine.play("", WHO).ran_as("alice").by_libssh2();
    assert_eq!(machine.logins(), 1);
    let cached = || machine.sh("stat -c '%i %a' /mnt/home/alice/.understudy /mnt/home/alice/.understudy/*");
    let before = cached();
    assert_eq!(before.matches(" 700\n").count(), 2);
    machine.play("", WHO).ran_as("alice");
    assert_eq!(cached(), before);
}

#[test]
fn hosts_that_wait_for_a_fork_are_connected_ahead_and_only_once() {
    let machine = machine!();
    machine
        .sh("echo 'MaxStartups 100' >>/etc/ssh/sshd_config; echo 'export ANSIBLE_HOST_KEY_CHECKING=no' >environment");
    machine.second_sshd("");
    machine
        .play_on("127.0.0.[1:24] ansible_user=alice ansible_port=2222", "\n    - gather_facts: gather_subset=min")
        .exits(0);
    assert_eq!(machine.logins(), 24);
}

#[test]
fn ssh_config_names_the_host_user_port_and_key() {
    let machine = machine!();
    machine.second_sshd("");
    machine.sh("mv ~/.ssh/id_ed25519 ~/own-key
        printf 'Match originalhost alias\n HostName 127.0.0.1\n Port 2222\n User bob\n IdentityFile ~/own-key' >~/.ssh/config");
    machine.play_on("alias", WHO).ran_as("bob").by_libssh2();
    machine.play_on("alias ansible_user=carol", WHO).ran_as("carol");
}

#[test]
fn common_and_extra_arguments_are_honoured() {
    let machine = machine!();
    machine.second_sshd("-o AllowUsers=bob");
    let arguments = "ansible_ssh_common_args='-o User=bob' ansible_ssh_extra_args='-p 2222'";
    machine.play_on(&format!("127.0.0.1 {arguments}"), WHO).ran_as("bob").by_libssh2();
}

#[test]
fn every_key_in_the_agent_is_tried() {
    let machine = machine!();
    machine.sh("ssh-agent -s | grep -v ^echo >environment; . ./environment
        ssh-keygen -q -t ecdsa -N '' -f other; ssh-add -q other ~/.ssh/id_ed25519; rm ~/.ssh/id_ed25519*");
    machine.play("", WHO).ran_as("alice").by_libssh2();
}

#[test]
fn a_key_may_have_a_passphrase() {
    let machine = machine!();
    machine.sh("mv ~/.ssh/id_ed25519 'a key'; ssh-keygen -q -p -N key-secret -f 'a key'");
    let key = "ansible_private_key_file='a key'";
    machine.play(key, WHO).was_unreachable("Permission denied");
    let unlocked = format!("{key} ansible_private_key_passphrase=key-secret");
    machine.play(&unlocked, WHO).ran_as("alice").by_libssh2();
    machine.play(&format!("{unlocked} {SYSTEM_SSH}"), WHO).ran_as("alice").by_system_ssh();
}

#[test]
fn certificates_vouch_for_the_user_and_for_the_host() {
    let machine = machine!();
    machine.sh("ssh-keygen -q -t ed25519 -N '' -f ca; rm /etc/ssh/keys/alice
        ssh-keygen -q -s ca -I user -n alice ~/.ssh/id_ed25519.pub
        ssh-keygen -q -s ca -I host -h -n 127.0.0.1 /etc/ssh/ssh_host_ed25519_key.pub");
    machine.second_sshd("-o TrustedUserCAKeys=/mnt/work/ca.pub -c /etc/ssh/ssh_host_ed25519_key-cert.pub");
    machine.play("ansible_port=2222", WHO).ran_as("alice");
    machine.sh("echo \"@cert-authority * $(cat ca.pub)\" >~/.ssh/known_hosts");
    machine.play("ansible_port=2222", WHO).ran_as("alice").by_system_ssh();
}

#[test]
fn a_password_logs_in_and_a_wrong_one_is_tried_once() {
    let machine = machine!();
    machine.sh("rm ~/.ssh/id_ed25519*");
    machine.play("ansible_password=alice-secret", WHO).ran_as("alice").by_libssh2();
    machine.play(&format!("ansible_password=alice-secret {SYSTEM_SSH}"), WHO).ran_as("alice").by_system_ssh();
    machine.play("ansible_password=wrong-secret ansible_ssh_retries=2", WHO).was_unreachable("incorrect password");
    assert_eq!(machine.sh("cat /mnt/sshd.log").matches("Failed password").count(), 1);
    machine.second_sshd("-o UsePAM=yes -o KbdInteractiveAuthentication=yes -o PasswordAuthentication=no");
    machine.play("ansible_port=2222 ansible_password=alice-secret", WHO).ran_as("alice").by_libssh2();
}

#[test]
fn a_jump_host_carries_one_connection_for_all_users() {
    let machine = machine!();
    machine.second_sshd("");
    let tasks = format!("{WHO}\n    - {{command: id, become: true}}");
    machine.play("ansible_ssh_common_args='-J bob@127.0.0.1:2222'", &tasks).ran_as("alice").says("uid=0(root)");
    assert_eq!(machine.logins(), 2);
}

#[test]
fn host_keys_are_checked() {
    let machine = machine!();
    machine.sh("ssh-keygen -q -H");
    machine.play("", WHO).ran_as("alice").by_libssh2();

    machine.sh("echo \"127.0.0.1 $(cat ~/.ssh/id_ed25519.pub)\" >~/.ssh/known_hosts");
    machine.play("", WHO).was_unreachable("HOST IDENTIFICATION HAS CHANGED");
    machine.sh("rm ~/.ssh/known_hosts");
    machine.play("", WHO).was_unreachable("Host key verification failed");
    assert_eq!(machine.logins(), 1);

    machine.play("ansible_host_key_checking=false", WHO).ran_as("alice").by_libssh2();
    machine.play("ansible_ssh_common_args=-oStrictHostKeyChecking=accept-new", WHO).ran_as("alice");
    machine.play("", WHO).ran_as("alice").by_libssh2();
}

#[test]
fn libssh2_prefers_aes_gcm_and_keeps_up_with_new_keys() {
    let machine = machine!();
    machine.second_sshd("-o RekeyLimit=1M -o LogLevel=DEBUG1");
    machine.sh("head -c 5000000 /dev/urandom >large");
    let tasks = "\n    - copy: {src: large, dest: ~/large}\n    - fetch: {src: ~/large, dest: back, flat: true}";
    machine.play("ansible_port=2222", tasks).exits(0).by_libssh2();
    machine.sh("cmp large back; [ $(grep -c 'client->server cipher: aes128-gcm' /mnt/sshd.log) -gt 5 ]");
}

#[test]
fn the_systems_ssh_takes_over_for_an_algorithm_that_libssh2_lacks() {
    let machine = machine!();
    machine.second_sshd("-o Ciphers=aes128-ctr -o MACs=umac-128-etm@openssh.com");
    machine.play("ansible_port=2222", WHO).ran_as("alice").by_system_ssh();
}

#[test]
fn libssh2_works_where_ssh_is_not_installed() {
    let machine = machine!();
    machine.play("ansible_ssh_executable=/nowhere/ssh", WHO).ran_as("alice");
    machine.sh("rm ~/.ssh/known_hosts");
    machine.play("ansible_ssh_executable=/nowhere/ssh", WHO).was_unreachable("Host key verification failed");
}

#[test]
fn a_refusing_or_silent_host_is_unreachable_and_retries_outlast_a_refusal() {
    let machine = machine!();
    machine.play("ansible_port=2222", WHO).was_unreachable("Connection refused");
    machine.sh("kill -STOP $(cat /run/sshd.pid)");
    machine.play("ansible_ssh_timeout=1", WHO).was_unreachable("timed out");
    machine.sh("(sleep 1; /usr/sbin/sshd -p 2222) >/dev/null 2>&1 &");
    machine.play("ansible_port=2222 ansible_ssh_retries=5", WHO).ran_as("alice");
}

#[test]
fn tokens_in_an_identity_file_are_expanded() {
    let machine = machine!();
    machine.sh("mv ~/.ssh/id_ed25519 ~/.ssh/alice@127.0.0.1:22-root%; echo 'IdentityFile %d/.ssh/%r@%h:%p-%u%%' >~/.ssh/config");
    machine.play("", WHO).ran_as("alice").by_libssh2();
}

#[test]
fn libssh2_begins_no_login_that_ssh_would_have_to_finish() {
    let machine = machine!();
    let connections = || machine.sh("cat /mnt/sshd.log").matches("Connection from").count();
    machine.second_sshd("-o LogLevel=VERBOSE");
    // The key is in the agent alone, and its public half names it.
    machine.sh("ssh-agent -s | grep -v ^echo >environment; . ./environment; ssh-add -q; mv ~/.ssh/id_ed25519 key");
    let only =
        "ansible_port=2222 ansible_ssh_common_args='-o IdentitiesOnly=yes -o IdentityFile=~/.ssh/id_ed25519.pub'";
    machine.play(only, WHO).ran_as("alice").by_libssh2();
    assert_eq!(connections(), 1);

    machine.sh("rm environment ~/.ssh/known_hosts");
    let key = "ansible_port=2222 ansible_private_key_file=key";
    machine.play(&format!("{key} ansible_ssh_common_args=-oStrictHostKeyChecking=accept-new"), WHO).ran_as("alice");
    assert_eq!(connections(), 2);
    machine.play(&format!("{key} ansible_user=nobody"), WHO).was_unreachable("Permission denied").by_libssh2();

    machine.sh("chmod 644 key");
    machine.play(key, WHO).was_unreachable("UNPROTECTED PRIVATE KEY");
    machine.sh("chmod 600 key");
    let other_types = format!("{key} ansible_ssh_common_args=-oPubkeyAcceptedAlgorithms=rsa-sha2-512");
    machine.play(&other_types, WHO).was_unreachable("Permission denied");
    assert_eq!(machine.sh("cat /mnt/sshd.log").matches("Accepted publickey").count(), 2);
}

#[test]
fn the_timeout_bounds_a_login_that_hangs_after_the_handshake() {
    let machine = machine!();
    machine.second_sshd(
        "-o AuthorizedKeysFile=none -o 'AuthorizedKeysCommand /bin/sleep 1000' -o AuthorizedKeysCommandUser=root \
         -o LoginGraceTime=0",
    );
    for client in ["", SYSTEM_SSH] {
        machine.play(&format!("ansible_port=2222 ansible_ssh_timeout=1 {client}"), WHO).was_unreachable("timed out");
    }
}
