//! Hosts that are odd, or that are not reached by SSH.

use crate::machine::WHO;

#[test]
fn the_login_shell_may_print_text() {
    let machine = machine!();
    machine.sh("printf '#!/bin/sh\necho Welcome; printf \"{no newline\" >&2; exec /bin/bash \"$@\"' >/mnt/bin/chatty
        chmod 755 /mnt/bin/chatty; usermod --shell /mnt/bin/chatty alice");
    machine.play("", WHO).ran_as("alice").never_says("Welcome");
}

#[test]
fn the_login_shell_need_not_be_posix() {
    let machine = machine!();
    for shell in ["/usr/bin/tcsh", "/usr/bin/fish"] {
        if !std::path::Path::new(shell).exists() {
            eprintln!("skipped: {shell} is not installed");
            continue;
        }
        machine.sh(&format!("usermod --shell {shell} alice; usermod --shell {shell} bob"));
        machine.play("", WHO).ran_as("alice");
        let su = "ansible_become=true ansible_become_method=su ansible_become_user=bob ansible_become_pass=bob-secret";
        machine.play(su, WHO).ran_as("bob");
    }
}

#[test]
fn the_agent_finds_a_place_when_home_will_not_do() {
    let machine = machine!();
    machine.sh("rmdir /mnt/home/alice
        mount -t tmpfs -o noexec,uid=$(id -u bob),mode=700 none /mnt/home/bob
        mount -t tmpfs -o size=64k,uid=$(id -u carol),mode=700 none /mnt/home/carol
        useradd --no-log-init --create-home --home-dir /mnt/home/dave dave; cp /etc/ssh/keys/alice /etc/ssh/keys/dave
        usermod -p '*' dave; mount --bind -o ro /mnt/home/dave /mnt/home/dave");
    for user in ["alice", "bob", "carol", "dave"] {
        machine.play(&format!("ansible_user={user}"), "\n    - ping:").exits(0).never_says("agent cannot run");
        machine.sh(&format!("test -x /var/tmp/understudy-$(id -u {user})/agent-*"));
    }
}

#[test]
fn a_damaged_agent_is_replaced_and_a_shared_folder_is_not_used() {
    let machine = machine!();
    machine.play("", WHO).ran_as("alice");
    machine.sh("truncate -s 100000 /mnt/home/alice/.understudy/agent-*");
    machine.play("", WHO).ran_as("alice").never_says("agent cannot run");
    // As a power cut can leave it: the right size, and nothing in it.
    machine.sh("agent=$(ls /mnt/home/alice/.understudy/agent-*); shred -n 0 --zero --exact $agent");
    machine.play("", WHO).ran_as("alice").never_says("agent cannot run");
    machine.sh("chmod 777 /mnt/home/alice/.understudy");
    machine.play("", WHO).ran_as("alice");
    machine.sh("test -x /var/tmp/understudy-$(id -u alice)/agent-*");
}

#[test]
fn python_serves_a_host_where_the_agent_cannot_run() {
    let machine = machine!();
    machine.sh("printf '#!/bin/sh\necho Linux riscv64' >/mnt/bin/uname; chmod 755 /mnt/bin/uname
        mount --bind /mnt/bin/uname /usr/bin/uname; printf '#!/bin/sh\necho \"got $1\"' >say.sh");
    let raw = machine.play("ansible_python_interpreter=/no/python", "\n    - raw: echo $((40 + 2))ish");
    raw.exits(0).says("42ish").says("the host has Linux riscv64");
    if std::env::var_os("UNDERSTUDY_PYTHON").is_none() {
        return eprintln!("skipped in part: UNDERSTUDY_PYTHON is not set");
    }
    let tasks = format!(
        "{WHO}
    - fetch: {{src: ~/sent, dest: back, flat: true}}
    - copy: {{src: say.sh, dest: ~/}}
    - script: say.sh word
    - setup:"
    );
    let run = machine.play("ansible_python_interpreter=/usr/bin/python3", &tasks).ran_as("alice").says("got word");
    assert_eq!(run.output.matches("[WARNING]").count(), 1, "{}", run.output);
    machine.sh("cmp back /mnt/home/alice/sent; cmp say.sh /mnt/home/alice/say.sh");
}

#[test]
fn calls_that_are_delegated_to_one_host_overlap() {
    let machine = machine!();
    let tasks = "
    - shell: touch ~/here-{{ inventory_hostname }}; until [ $(ls ~ | wc -l) = 4 ]; do sleep 0.05; done
      delegate_to: 127.0.0.1
      remote_user: alice";
    machine.play_on("web[1:4]", tasks).exits(0);
}

#[test]
fn a_chroot_is_a_host() {
    let machine = machine!();
    machine.sh("mkdir -p /mnt/jail/dev /mnt/jail/var/tmp /mnt/jail/usr; mount --bind /usr /mnt/jail/usr
        mount --rbind /dev /mnt/jail/dev; for top in bin lib lib64; do ln -s usr/$top /mnt/jail/$top; done");
    machine.play_on("/mnt/jail ansible_connection=chroot", "\n    - copy: {content: inside, dest: /note}").exits(0);
    assert_eq!(machine.sh("cat /mnt/jail/note"), "inside");
}

#[test]
fn docker_and_podman_are_asked_to_exec_in_the_container() {
    let machine = machine!();
    for program in ["docker", "podman"] {
        // A stand-in, which knows one container and runs its commands as the given user.
        machine.sh(&format!(
            r#"printf '%s\n' '#!/bin/sh' '[ "$1 $2 $3 $4 $5" = "exec -i --user=bob -- box" ] || {{ echo No such container; exit 1; }}' \
               'shift 5; exec runuser -u bob -- "$@"' >/mnt/bin/{program}; chmod 755 /mnt/bin/{program}"#
        ));
        machine.play_on(&format!("box ansible_connection={program} ansible_user=bob"), WHO).ran_as("bob");
        machine.play_on(&format!("gone ansible_connection={program}"), WHO).was_unreachable("No such container");
    }
}

#[test]
fn a_container_gets_the_options_of_its_plugin_or_they_are_refused() {
    let machine = machine!();
    // A stand-in, which notes its arguments. `tests/machine` runs the real programs.
    machine.write(
        "/mnt/bin/docker",
        "#!/bin/sh\nuntil [ $1 = /bin/sh ]; do printf '%s ' $1 >>/mnt/asked; shift; done; exec \"$@\"",
    );
    machine.sh("chmod 755 /mnt/bin/docker; echo export ANSIBLE_DOCKER_WORKING_DIR=/srv >environment");
    let variables =
        "ansible_connection=docker ansible_docker_host=box ansible_docker_user=bob ansible_docker_privileged=yes";
    let tasks = "\n    - {shell: 'echo [$A]', vars: {ansible_docker_extra_env: {A: 'it''s'}}}";
    machine.play(variables, tasks).exits(0).says("[it's]");
    assert_eq!(machine.sh("cat /mnt/asked"), "exec -i --user=bob --workdir=/srv --privileged -- box ");
    machine.play("ansible_connection=podman ansible_podman_executable=docker", WHO).ran_as("root");
    for variable in ["ansible_podman_timeout=5", "ansible_podman_privilege_escalation=su"] {
        machine.play(&format!("ansible_connection=podman {variable}"), WHO).exits(2).says("is not supported");
    }
}

#[test]
fn a_full_disk_is_named_as_the_reason_for_having_no_agent() {
    let machine = machine!();
    machine.sh("for folder in /mnt/home/alice /var/tmp /dev/shm; do mount -t tmpfs -o size=64k,uid=$(id -u alice) none $folder; done
        mount -t tmpfs -o size=64k none /tmp");
    machine.play("", "\n    - raw: id").exits(0).says("no space left").never_says("no private folder");
}

#[test]
fn a_python_connection_plugin_carries_the_agent_and_the_worker() {
    if std::env::var_os("UNDERSTUDY_PYTHON").is_none() {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    }
    let machine = machine!();
    machine.sh(&format!(
        "mkdir connection_plugins; cat >connection_plugins/as_user.py <<'END'\n{}END",
        include_str!("as_user.py")
    ));
    let variables = "ansible_connection=as_user as_user_name=carol ansible_python_interpreter=/usr/bin/python3";
    let tasks = format!("{WHO}\n    - known_hosts: {{name: nobody, state: absent, path: ~/known}}");
    machine.play(variables, &tasks).ran_as("carol");
}

#[test]
fn an_agent_can_be_supplied_for_another_architecture() {
    let machine = machine!();
    machine.play("", WHO).ran_as("alice");
    // A stand-in: our own agent with one more byte, on a host that claims to be another machine.
    machine.sh("mkdir agents; mv /mnt/home/alice/.understudy/agent-* agents/agent-riscv64; echo >>agents/agent-riscv64
        printf '#!/bin/sh\n[ $1 = -m ] || printf \"Linux \"; echo riscv64' >/mnt/bin/uname; chmod 755 /mnt/bin/uname
        mount --bind /mnt/bin/uname /usr/bin/uname");
    machine.sh("echo export UNDERSTUDY_AGENTS=agents >environment");
    machine.play("", WHO).ran_as("alice").never_says("agent cannot run");
    machine.sh("cmp agents/agent-riscv64 /mnt/home/alice/.understudy/agent-*");
}

#[test]
fn an_account_can_be_removed_after_a_task_ran_as_it() {
    let machine = machine!();
    let tasks = "
    - {command: id, become: true, become_user: bob}
    - {command: id, vars: {ansible_user: carol}}
    - {user: {name: '{{ item }}', state: absent}, loop: [bob, carol], become: true}";
    machine.play("", tasks).exits(0);
    machine.sh("! id bob && ! id carol");
}

#[test]
fn the_discovered_python_is_reported_once() {
    let machine = machine!();
    let tasks = "
    - {ping: , register: first}
    - {ping: , register: second}
    - assert: {that: [first.ansible_facts.discovered_interpreter_python is file, second.ansible_facts is undefined]}";
    machine.play("ansible_python_interpreter=auto", tasks).exits(0);
}
