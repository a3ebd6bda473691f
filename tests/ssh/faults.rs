//! Hosts, links and disks that fail, and commands that misbehave.

use crate::machine::{HAS_KNOCKED, HOLD, SYSTEM_SSH, WEB, WHO};

#[test]
fn a_call_that_was_cut_off_is_not_run_again() {
    let machine = machine!();
    let tasks = "\n    - shell: echo once >>~/count; kill -9 $PPID";
    machine.play("ansible_ssh_retries=3", tasks).was_unreachable("may or may not have run");
    assert_eq!(machine.sh("cat /mnt/home/alice/count"), "once\n");
}

#[test]
fn a_silent_link_is_noticed_in_the_middle_of_a_task() {
    let machine = machine!();
    let tasks = "\n    - {shell: 'sleep 0.3; ip link set lo down; sleep 600', become: true}";
    machine.play("ansible_ssh_timeout=1", tasks).was_unreachable("Lost the connection");
}

#[test]
fn a_connection_that_ended_between_tasks_is_opened_again() {
    let machine = machine!();
    let tasks = format!(
        "
    - {{shell: 'echo $PPID', register: agent}}
    - local_action: shell kill -9 {{{{ agent.stdout }}}} $(ps -o ppid= {{{{ agent.stdout }}}})
    - local_action: shell while ss -Htn state established | grep -q .; do sleep 0.02; done
    - ping:
    - meta: reset_connection{WHO}"
    );
    machine.play("", &tasks).ran_as("alice");
    assert_eq!(machine.logins(), 3);
}

#[test]
fn reboot_waits_for_a_new_boot() {
    let machine = machine!();
    // The stand-in cuts the connection, and a moment later changes what counts as the boot's id.
    machine.sh("echo old >/mnt/boot; mkdir /mnt/sbin; printf '%s\n' '#!/bin/sh' 'PATH=/usr/bin:/bin' \
        'echo \"$@\" >/mnt/asked; (sleep 1; echo new >/mnt/boot) >/dev/null 2>&1 &' 'kill -9 $(ps -o ppid= $PPID)' \
        >/mnt/sbin/shutdown; chmod 755 /mnt/sbin/shutdown");
    let tasks = "
    - reboot: {search_paths: [/mnt/sbin], boot_time_command: cat /mnt/boot, connect_timeout: 5, msg: it's time}
      become: true
    - command: grep new /mnt/boot";
    machine.play("", tasks).exits(0);
    assert_eq!(machine.sh("cat /mnt/asked"), "-r +0 it's time\n");
}

#[test]
fn only_the_host_that_is_struck_in_a_task_is_reported() {
    let machine = machine!();
    let (agent, sshd) = ("$(cat /mnt/home/alice/agent)", "$(ps -o ppid= $(cat /mnt/home/alice/agent))");
    let impatient = "ansible_ssh_extra_args='-oServerAliveInterval=2'";
    for (variables, blow) in [
        ("", format!("kill -KILL {agent}")),
        ("", format!("kill -TERM {agent}")),
        ("", format!("kill -KILL {sshd}")),
        // The kernel still answers for a frozen sshd.
        (impatient, format!("kill -STOP {sshd}")),
        (SYSTEM_SSH, format!("kill -KILL {agent}")),
        (SYSTEM_SSH, format!("kill -KILL {sshd}")),
    ] {
        machine.sh("cd /mnt/home; rm -f */agent */go */ended; touch bob/go");
        machine.prepare(
            &format!("{WEB} ansible_ssh_retries=2 {variables}\ndb ansible_host=127.0.0.1 ansible_user=bob"),
            &format!(
                "
    - ping:
    - {{ping: , become: true, when: ansible_user == 'alice'}}
    - shell: {HOLD}
    - debug: msg=on-{{{{ inventory_hostname }}}}"
            ),
        );
        machine.start_play("");
        machine.until("[ -s /mnt/home/alice/agent ]");
        machine.sh(&blow);
        machine.end_of_play().was_unreachable("may or may not have run").says("on-db").never_says("on-web");
        assert_eq!(machine.sh("wc -l </mnt/home/alice/agent; touch /mnt/home/alice/go"), "1\n", "{blow}");
        machine.shell(&format!("kill -CONT {sshd}"));
        machine.becomes_tidy();
    }
}

#[test]
fn a_task_may_be_silent_for_longer_than_a_link() {
    let machine = machine!();
    machine.play("ansible_ssh_extra_args='-oServerAliveInterval=2'", "\n    - command: sleep 7\n    - ping:").exits(0);
}

#[test]
fn a_timeout_holds_even_if_the_agent_is_stuck() {
    let machine = machine!();
    let tasks = format!("\n    - {{shell: kill -STOP $PPID, timeout: 2, ignore_errors: true}}{WHO}");
    machine.play("", &tasks).ran_as("alice").says("failed to execute in the expected time frame (2)");
}

#[test]
fn a_host_that_is_lost_while_its_agent_is_sent_is_not_taken_for_one_without_agent() {
    let machine = machine!();
    machine.write("/mnt/bin/uname", "#!/bin/sh\nkill -9 $(ps -o ppid= $(ps -o sid= $$))");
    machine.sh("chmod 755 /mnt/bin/uname; mount --bind /mnt/bin/uname /usr/bin/uname");
    machine.play("", WHO).exits(4).says("UNREACHABLE").never_says("agent cannot run");
}

#[test]
fn a_host_that_was_down_is_reached_again() {
    let machine = machine!();
    machine.write(
        "/mnt/bin/shutdown",
        "#!/bin/sh\n/bin/kill -9 $(/bin/cat /run/sshd.pid) $(/bin/ps -o ppid= $(/bin/ps -o sid= $$))",
    );
    machine.sh("chmod 755 /mnt/bin/shutdown; echo 1 >/mnt/boot; cp /etc/ssh/keys/alice /etc/ssh/keys/root");
    for tasks in [
        "reboot: {search_paths: [/mnt/bin], boot_time_command: cat /mnt/boot}",
        "{command: /mnt/bin/shutdown, ignore_unreachable: true}\n    - wait_for_connection:",
    ] {
        machine.forget_knocks();
        machine.prepare("web ansible_host=127.0.0.1 ansible_user=root", &format!("\n    - {tasks}{WHO}"));
        machine.start_play("");
        machine.until(HAS_KNOCKED);
        machine.sh("echo again >>/mnt/boot; /usr/sbin/sshd -E /mnt/sshd.log");
        machine.end_of_play().ran_as("root");
    }
}

#[test]
fn reset_connection_gives_a_new_login_with_its_new_groups() {
    let machine = machine!();
    let own_master = "ansible_ssh_args='-oControlMaster=auto -oControlPersist=60 -oControlPath=/mnt/work/%C'";
    for (number, variables) in ["", SYSTEM_SSH, &format!("{SYSTEM_SSH} {own_master}")].into_iter().enumerate() {
        let tasks = format!(
            "
    - {{shell: groupadd new{number} && gpasswd -a alice new{number}, become: true}}
    - shell: '! id | grep new{number}'
    - meta: reset_connection
    - shell: id | grep new{number}"
        );
        machine.play(variables, &tasks).exits(0);
    }
}

#[test]
fn a_full_disk_on_the_host_fails_the_task_and_keeps_the_old_file() {
    let machine = machine!();
    machine.sh("mkdir /mnt/small; mount -t tmpfs -o size=128k none /mnt/small; seq 15000 | tee old >/mnt/small/file
        chown alice /mnt/small/file; seq 100000 >large");
    let tasks = format!(
        "
    - ignore_errors: true
      block:
        - copy: {{src: large, dest: /mnt/small/file}}
        - copy: {{src: large, dest: /mnt/small/new}}
        - template: {{src: large, dest: /mnt/small/file}}
        - lineinfile: {{path: /mnt/small/file, line: more}}
        - copy: {{content: short, dest: /mnt/small/file, backup: true}}{WHO}"
    );
    machine.play("", &tasks).ran_as("alice").says("No space left on device").says("ignored=5");
    assert_eq!(machine.sh("cmp old /mnt/small/file; ls -A /mnt/small"), "file\n");
}

#[test]
fn a_full_disk_on_the_controller_is_reported_and_leaves_no_half_file() {
    let machine = machine!();
    machine.sh("mkdir small; mount -t tmpfs -o size=16k none small; echo old >small/file; seq 100000 >/mnt/large");
    let fetch =
        format!("\n    - {{fetch: {{src: /mnt/large, dest: small/file, flat: true}}, ignore_errors: true}}{WHO}");
    machine.play("", &fetch).ran_as("alice").says("No space left on device");
    assert_eq!(machine.sh("cat small/file; ls -A small"), "old\nfile\n");

    machine.prepare(WEB, "\n    - {shell: 'echo {{ item }} >>~/count', loop: '{{ range(60) | list }}'}");
    let play = "understudy -i inventory play.yml";
    machine.shell(&format!("{play} --journal small/run")).exits(1).says("cannot write the journal");
    machine.sh(&format!("mount -o remount,size=1m small; {play} --resume small/run >/dev/full"));
    let count = machine.sh("cat /mnt/home/alice/count");
    assert!((60..=61).contains(&count.lines().count()) && count.ends_with("\n59\n"), "{count}");
}

#[test]
fn two_runs_at_once_share_a_host() {
    let machine = machine!();
    let tasks = "
    - shell: touch ~/here-{{ run }}; until [ -e ~/here-a -a -e ~/here-b ]; do sleep 0.02; done
    - copy: {content: '{{ run * 300000 }}{{ item }}', dest: ~/shared}
      loop: [1, 2, 3, 4]
    - shell: grep -cxE '(a+|b+)[1-4]' ~/shared && [ $(wc -c <~/shared) = 300001 ]";
    machine.prepare(WEB, tasks);
    let play = "timeout 120 understudy -i inventory play.yml -e run";
    machine.shell(&format!("{play}=a & {play}=b; wait $!")).exits(0).never_says("WARNING");
    assert_eq!(machine.sh("ls /mnt/home/alice/.understudy | wc -l"), "1\n");
    machine.becomes_tidy();
}

#[test]
fn a_gibibyte_of_output_is_cut_off_with_a_warning() {
    let machine = machine!();
    let tasks = "
    - {shell: 'yes | head -c 1G; head -c 1G /dev/zero >&2', register: flood}
    - assert: {that: [flood.stdout_lines | length == 2000001, flood.stderr | length == 2000000]}";
    machine.prepare(WEB, tasks);
    machine.shell("ulimit -v 4194304; understudy -i inventory play.yml").exits(0).says("Output was cut off");
}

#[test]
fn bytes_that_are_not_utf8_harm_neither_output_nor_files() {
    let machine = machine!();
    let tasks = r#"
    - {shell: printf 'caf\351 \377\000end' | tee ~/odd "$(printf 'name\377')", register: printed}
    - assert: {that: [printed.stdout is match('caf.* .*end')]}
    - find: {paths: '~'}
    - copy: {src: ~/odd, dest: ~/copied, remote_src: true}
    - fetch: {src: ~/copied, dest: back, flat: true}"#;
    machine.play("", tasks).exits(0);
    machine.sh(r"printf 'caf\351 \377\000end' | cmp - back");
}

#[test]
fn a_daemon_that_holds_the_output_open_holds_up_nothing() {
    let machine = machine!();
    let tasks = "\n    - shell: sleep 600 & echo $! >~/daemon; echo started\n    - raw: (while echo more; do sleep 0.1; done) &";
    for variables in ["", SYSTEM_SSH] {
        machine.play(variables, tasks).exits(0).says("\"stdout\": \"started\"");
        machine.becomes_tidy();
        machine.sh("ps -o stat= $(cat /mnt/home/alice/daemon) | grep S");
    }
}

#[test]
fn a_python_worker_that_dies_is_reported_and_one_that_is_left_leaves() {
    if std::env::var_os("UNDERSTUDY_PYTHON").is_none() {
        return eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
    }
    let machine = machine!();
    let module = "import os, time\nimport ansible.module_utils.basic\n\
                  os.system('echo %d %d >>~/worker' % (os.getppid(), os.getpid()))\ntime.sleep(600)";
    machine.sh("mkdir library");
    machine.write("library/held.py", module);
    machine.prepare(&format!("{WEB} ansible_python_interpreter=/usr/bin/python3"), "\n    - held:");
    let strike = |victim: &str| {
        machine.sh("rm -f /mnt/home/alice/worker");
        machine.start_play("");
        machine.until("[ -s /mnt/home/alice/worker ]");
        machine.sh(&format!("read worker job </mnt/home/alice/worker; kill -KILL {victim}"));
        machine.end_of_play()
    };
    strike("$worker").was_unreachable("may or may not have run");
    strike("$(cat pid)").exits(137);
    machine.until("! ps -o stat= $(cat /mnt/home/alice/worker) | grep -v Z");
}
