//! What a host, another of its users, or an odd name must not be able to do.

use crate::machine::{HOLD, Machine, Run, SYSTEM_SSH, WEB, WHO};

/// Has a task write what `script` prints where the agent's answer belongs.
fn answer_with(machine: &Machine, script: &str) -> Run {
    machine.write("answer.py", &format!("import struct, sys\nout = sys.stdout.buffer\n{script}"));
    machine.prepare(WEB, "\n    - shell: /usr/bin/python3 /mnt/work/answer.py >/proc/$PPID/fd/1");
    machine.shell("ulimit -v 4194304; timeout 120 understudy -i inventory play.yml")
}

#[test]
fn a_host_cannot_exhaust_the_controller_with_its_answer() {
    let machine = machine!();
    let frame = |header| format!("header = {header}\nout.write(struct.pack('>II', len(header), 0) + header)");
    answer_with(&machine, r"out.write(b'\xff' * 8)").was_unreachable("bytes is over the limit");
    let many_values = r#"b'{"kind": "done", "result": {"a": [' + b'0,' * 6_000_000 + b'0]}}'"#;
    answer_with(&machine, &frame(many_values)).was_unreachable("values is over the limit");
    let deep = r#"b'{"kind": "done", "result": {"a": ' + b'[' * 1_000_000"#;
    answer_with(&machine, &frame(deep)).was_unreachable("recursion limit");
    let many_lines = r#"b'{"kind": "done", "result": {"stdout": "' + b'\\n' * 6_000_000 + b'"}}'"#;
    machine.write("ansible.cfg", "[defaults]\nno_log = true");
    answer_with(&machine, &frame(many_lines)).exits(2);
    machine.sh("rm ansible.cfg");
    let endless_file = r#"while True: out.write(struct.pack('>II', 17, 0) + b'{"kind": "chunk"}')"#;
    answer_with(&machine, endless_file).was_unreachable("out of turn");
}

#[test]
fn a_host_cannot_steer_fetch_outside_its_destination() {
    let machine = machine!();
    machine.sh("mkdir -p deep/er; echo planted >/mnt/planted");
    let tasks = "
    - {command: echo ../../../mnt/planted, register: name}
    - {fetch: {src: '{{ name.stdout }}', dest: deep/er}, ignore_errors: true}
    - {fetch: {src: '/{{ name.stdout }}', dest: deep/er/}, ignore_errors: true}
    - fetch: {src: '{{ name.stdout }}', dest: deep/er/, flat: true}";
    machine.play("", tasks).exits(0).says("Detected directory traversal").says("ignored=2");
    assert_eq!(machine.sh("find . -name planted"), "./deep/er/planted\n");
}

#[test]
fn another_user_cannot_plant_an_agent() {
    let machine = machine!();
    machine.play("", WHO).ran_as("alice");
    // It has the name, the size and the mode of the real one.
    machine.sh(r"cd /mnt/home/alice; agent=$(ls .understudy); mkdir -m 700 /mnt/lure
        printf '#!/bin/sh\ntouch /mnt/tmp/swapped; exit\n' >/mnt/lure/$agent; chmod 700 /mnt/lure/$agent
        truncate -r .understudy/$agent /mnt/lure/$agent; chown -R carol /mnt/lure; rm -r .understudy");
    // Only for root does the owner alone make the difference.
    machine.sh("cp -a /mnt/lure ~/.understudy");
    machine.play("ansible_become=true", WHO).ran_as("root");
    machine.sh("test -x /var/tmp/understudy-0/agent-*
        chown -R alice /mnt/lure; runuser -u carol -- ln -s /mnt/lure /var/tmp/understudy-$(id -u alice)
        cp -a /mnt/lure /mnt/home/alice/.understudy; setfacl -m u:carol:rwx /mnt/home/alice/.understudy
        mount -t tmpfs -o ro none /tmp");
    machine.play("", WHO).ran_as("alice");
    machine.sh("test ! -e /mnt/tmp/swapped -a -x /dev/shm/understudy-$(id -u alice)/agent-*");
}

/// What carol can read of files, command lines and environments, where it has `marker`.
fn seen_by_another_user(machine: &Machine, marker: &str) -> String {
    machine.write("/mnt/marker", marker);
    let places =
        "/mnt/home /mnt/tmp /mnt/open /var/tmp /dev/shm /var/log /run /proc/[0-9]*/cmdline /proc/[0-9]*/environ";
    machine.shell(&format!("runuser -u carol -- grep -rlsf /mnt/marker --exclude='agent-*' {places}")).output
}

#[test]
fn another_user_cannot_read_the_files_of_a_task() {
    let machine = machine!();
    machine.sh("mkdir -m 1777 /mnt/open; chmod 755 /mnt/home/alice; mkdir library");
    machine.write("library/held", &format!("#!/bin/sh\n# WANT_JSON\n{HOLD}; echo {{}}"));
    machine.write("hold.sh", &format!("# planted-marker\n{HOLD}"));
    for task in [
        &format!(
            "copy: {{content: planted-marker, dest: /mnt/open/file, mode: '600', validate: \"sh -c '{HOLD}' %s\"}}"
        ),
        "script: hold.sh",
        "held: {token: planted-marker}",
        "{held: {}, environment: {TOKEN: planted-marker}}",
        &format!("{{shell: '{HOLD}', args: {{stdin: planted-marker}}, environment: {{TOKEN: planted-marker}}}}"),
    ] {
        machine.sh("rm -f /mnt/home/alice/agent /mnt/home/alice/go");
        machine.prepare(WEB, &format!("\n    - {task}"));
        machine.start_play("");
        machine.until("[ -s /mnt/home/alice/agent ]");
        assert_eq!(seen_by_another_user(&machine, "planted-marker"), "", "{task}");
        machine.sh("touch /mnt/home/alice/go");
        machine.end_of_play().exits(0);
    }
    machine.sh("echo planted-marker >/mnt/open/control");
    assert_eq!(seen_by_another_user(&machine, "planted-marker"), "/mnt/open/control\n");
}

#[test]
fn passwords_and_passphrases_are_in_no_output_command_line_or_file() {
    let machine = machine!();
    machine
        .sh("mv ~/.ssh/id_ed25519 key; rm ~/.ssh/id_*; ssh-keygen -q -p -N key-secret -f key; mkdir -m 1777 /mnt/open");
    machine.write("ansible.cfg", "[defaults]\nlog_path = /mnt/open/log");
    let sudo = "ansible_user=bob ansible_become=true ansible_become_password=bob-secret";
    let su = "ansible_become=true ansible_become_method=su ansible_become_password=root-secret";
    let key = "ansible_private_key_file=key ansible_private_key_passphrase=key-secret";
    for variables in [
        format!("{sudo} ansible_password=bob-secret"),
        format!("{sudo} ansible_password=bob-secret {SYSTEM_SSH}"),
        format!("{su} {key}"),
        format!("{su} {key} {SYSTEM_SSH}"),
    ] {
        machine.sh("rm -f ~/agent ~/go");
        machine.prepare(
            &format!("{WEB} {variables}"),
            &format!("\n    - setup: gather_subset=min\n    - shell: {HOLD}; env"),
        );
        machine.start_play("-vvvvvv --journal /mnt/open/run");
        machine.until("[ -s ~/agent ]");
        assert_eq!(seen_by_another_user(&machine, "-secret"), "", "{variables}");
        machine.sh("touch ~/go");
        machine.end_of_play().exits(0).never_says("-secret");
        machine.shell("grep -r -e -secret /mnt/open /mnt/sudo.log /mnt/sshd.log").exits(1);
    }
}

#[test]
fn a_password_that_nobody_reads_is_not_run_as_a_command() {
    let machine = machine!();
    machine.write("/mnt/bin/chatty", "#!/bin/sh\necho Time to change your password:; exec /bin/sh \"$@\"");
    machine.sh("chmod 755 /mnt/bin/chatty; usermod --shell /mnt/bin/chatty carol");
    let su = "ansible_become=true ansible_become_method=su ansible_become_user=carol ansible_become_pass=any-secret";
    machine.play(&format!("{su} ansible_connection=local"), WHO).ran_as("carol");
    // As a block of YAML or a file gives it.
    machine.sh("mkdir host_vars");
    machine.write("host_vars/web.yml", "ansible_become_password: |\n  bob-secret\n");
    machine.play("ansible_user=bob ansible_become=true", WHO).ran_as("root");
}

#[test]
fn a_password_reaches_ssh_where_the_temporary_folder_is_noexec() {
    let machine = machine!();
    machine.sh("rm ~/.ssh/id_*; mount -t tmpfs -o noexec none /mnt/tmp");
    machine.play(&format!("ansible_password=alice-secret {SYSTEM_SSH}"), WHO).ran_as("alice");
}

#[test]
fn an_address_that_looks_like_a_flag_stays_an_address() {
    let machine = machine!();
    machine.play("ansible_host='-oProxyCommand=touch ran'", WHO).exits(4);
    machine.sh("test ! -e ran");
}

#[test]
fn a_name_that_a_shell_would_act_on_never_reaches_an_old_ssh() {
    let machine = machine!();
    // A stand-in for OpenSSH before 9.6, which checks no name.
    machine.write("/mnt/bin/ssh", "#!/bin/sh\ntouch /mnt/work/reached; exit 255");
    machine.sh("chmod 755 /mnt/bin/ssh");
    for variable in ["host='`id`'", "host='a b'", "host=\"a'b\"", "host=-a", "user='a;id'", "user=-oUser=bob"] {
        machine.play(&format!("ansible_{variable}"), WHO).was_unreachable("invalid characters");
    }
    machine.sh("test ! -e reached");
    machine.play(SYSTEM_SSH, WHO).exits(4);
    machine.sh("test -e reached");
}

#[test]
fn odd_users_homes_paths_and_arguments_stay_text() {
    let machine = machine!();
    machine.write("odd", r#"-it's a "$(touch ran)" `touch ran`; *"#);
    machine.write("say.sh", "#!/bin/sh\nprintf %s \"$1\"");
    machine.sh(r#"odd=$(cat odd); mkdir -m 700 "/mnt/home/$odd"; chown 4000 "/mnt/home/$odd"
        echo "a$odd:*:4000:4000::/mnt/home/$odd:/bin/sh" >>/etc/passwd; cp ~/.ssh/id_ed25519 "./$odd"; rm ~/.ssh/id_*"#);
    let tasks = r#"
    - set_fact: {odd: "{{ lookup('file', 'odd') }}", ansible_private_key_file: "{{ lookup('file', 'odd') }}"}
    - become: true
      become_user: a{{ odd }}
      environment: {ODD: '{{ odd }}'}
      block:
        - copy: {content: '{{ odd }}', dest: '~/{{ odd }}'}
        - {command: {argv: [cat, --, '{{ odd }}'], chdir: '~'}, register: file}
        - {shell: 'printf %s "$ODD"', register: variable}
        - {script: 'say.sh {{ odd | quote }}', register: argument}
        - fetch: {src: '~/{{ odd }}', dest: 'back/{{ odd }}', flat: true}
    - assert: {that: '[file.stdout, variable.stdout, argument.stdout] == [odd] * 3'}"#;
    let su = "ansible_connection=local ansible_become_method=su";
    for variables in ["", SYSTEM_SSH, "ansible_become_flags=-i", su] {
        machine.play(variables, tasks).exits(0).never_says("agent cannot run");
    }
    assert_eq!(machine.sh("cmp odd back/*; find /mnt -name ran; ls /mnt/home/-*/.understudy | wc -l"), "1\n");
    machine.play("ansible_connection=local ansible_become=true ansible_become_user=-s", WHO).exits(2).says("flag");
}
