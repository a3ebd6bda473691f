//! A throw-away machine with a real sshd and sudo. See `machine.sh`.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};

/// Prints `[name]` with the user that tasks run as, through a native module and a file transfer.
pub const WHO: &str = "
    - copy: {content: '{{ range(30000) | join }}', dest: ~/sent, mode: '600'}
    - {command: id -un, register: who}
    - debug: {msg: '[{{ who.stdout }}]'}";

/// A command that notes its agent in `~/agent`, and prints until `~/go` exists. Then it notes its end in `~/ended`.
pub const HOLD: &str = "echo $PPID >>~/agent; until [ -e ~/go ]; do echo held; sleep 0.05; done; touch ~/ended";
/// Makes the system's `ssh` take the connection.
pub const SYSTEM_SSH: &str = "ansible_ssh_common_args=-b127.0.0.1";
/// True once a connection has been refused, since [`Machine::forget_knocks`].
pub const HAS_KNOCKED: &str = "NSTAT_HISTORY=/run/nstat nstat -s TcpAttemptFails | grep Tcp";
pub const WEB: &str = "web ansible_host=127.0.0.1 ansible_user=alice";

pub struct Machine(Child);

/// Gives the test a machine, or ends the test where none can be made.
macro_rules! machine {
    () => {
        match $crate::machine::Machine::start() {
            Some(machine) => machine,
            None => return eprintln!("skipped: needs root, namespaces, sshd and sudo"),
        }
    };
}

impl Machine {
    pub fn start() -> Option<Machine> {
        let unshare = || {
            let mut command = Command::new("unshare");
            command.args(["--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]);
            command
        };
        let is_possible = unshare().arg("true").output().is_ok_and(|output| output.status.success());
        if !is_possible || !["/usr/sbin/sshd", "/usr/bin/sudo"].iter().all(|tool| Path::new(tool).exists()) {
            return None;
        }
        let mut command = unshare();
        command.args(["sh", "-c", include_str!("machine.sh"), "machine.sh", env!("CARGO_BIN_EXE_understudy")]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let said = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let machine = Machine(child);
        assert_eq!(said.map(Result::unwrap).as_deref(), Some("ready"));
        Some(machine)
    }

    fn run(&self, script: &str, input: &str) -> Run {
        let namespace = |kind, name| format!("--{kind}=/proc/{}/ns/{name}", self.0.id());
        let mut command = Command::new("setsid");
        command.args(["--wait", "nsenter"]).env_clear().env("HOME", "/mnt/home/controller");
        command.args([namespace("mount", "mnt"), namespace("net", "net"), namespace("pid", "pid_for_children")]);
        command.env("PATH", "/mnt/bin:/usr/sbin:/usr/bin:/sbin:/bin").env("TMPDIR", "/mnt/tmp");
        command.envs(std::env::var_os("UNDERSTUDY_PYTHON").map(|python| ("UNDERSTUDY_PYTHON", python)));
        command.args(["sh", "-ec", &format!("exec 2>&1; cd /mnt/work; {script}")]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        Run { code: output.status.code(), output: String::from_utf8_lossy(&output.stdout).into_owned() }
    }

    /// Runs a script as root, and returns its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.run(script, "").exits(0).output
    }

    /// Starts a second sshd, on port 2222.
    pub fn second_sshd(&self, options: &str) {
        self.sh(&format!("/usr/sbin/sshd -E /mnt/sshd.log -p 2222 -o PidFile=/run/second.pid {options}"));
        self.until("[ -s /run/second.pid ]");
    }

    /// Runs `tasks` on the host `web`, which is alice at 127.0.0.1 unless `variables` says otherwise.
    pub fn play(&self, variables: &str, tasks: &str) -> Run {
        self.play_on(&format!("{WEB} {variables}"), tasks)
    }

    pub fn play_on(&self, inventory: &str, tasks: &str) -> Run {
        self.prepare(inventory, tasks);
        self.shell("[ ! -e environment ] || . ./environment; timeout 120 understudy -vvv -f 20 -i inventory play.yml")
    }

    /// Writes `inventory` and `play.yml`.
    pub fn prepare(&self, inventory: &str, tasks: &str) {
        self.write("inventory", inventory);
        self.write("play.yml", &format!("- hosts: all\n  gather_facts: false\n  tasks:{tasks}"));
    }

    pub fn write(&self, path: &str, content: &str) {
        self.run(&format!("cat >{path}"), content).exits(0);
    }

    /// Runs a script as root, which may fail.
    pub fn shell(&self, script: &str) -> Run {
        self.run(script, "")
    }

    /// Waits until a shell command succeeds.
    #[track_caller]
    pub fn until(&self, condition: &str) {
        let script = format!("until {{ {condition}; }} >/dev/null 2>&1; do sleep 0.05; done");
        let waited = self.run("timeout 120 sh || { ps -ef; cat output; exit 1; }", &script);
        assert_eq!(waited.code, Some(0), "never came true: {condition}\n{}", waited.output);
    }

    /// Starts the prepared play on a terminal, with its process's number in `pid`.
    pub fn start_play(&self, flags: &str) {
        let script = format!(
            "trap : INT; stty -g >terminal-before
             sh -c 'echo $$ >pid; exec understudy -i inventory play.yml {flags}'; code=$?
             stty -g >terminal-after; echo $code >code"
        );
        self.write("session.sh", &script);
        self.sh("rm -f code keys output; mkfifo keys; export NO_COLOR=1 UNDERSTUDY_PROGRESS=no
                 env --default-signal=INT script -qfc 'exec sh session.sh' /dev/null <>keys >output 2>&1 &");
    }

    pub fn press_ctrl_c(&self) {
        let echoed = self.sh("cat output; printf '\\003' >keys").matches("^C").count();
        self.until(&format!("[ -s code ] || [ $(grep -o '\\^C' output | wc -l) -gt {echoed} ]"));
        self.until_signal_is_taken();
    }

    pub fn terminate(&self) {
        self.sh("kill -TERM $(cat pid)");
        self.until_signal_is_taken();
    }

    fn until_signal_is_taken(&self) {
        self.until("! grep -E 'ShdPnd:.*[1-9]' /proc/$(cat pid)/status");
    }

    pub fn forget_knocks(&self) {
        self.sh("NSTAT_HISTORY=/run/nstat nstat -n");
    }

    /// Waits for the play that was started, which must leave the terminal as it found it.
    #[track_caller]
    pub fn end_of_play(&self) -> Run {
        self.until("[ -s code ] && ! ps -C script -o stat= | grep -v Z");
        self.sh("cmp terminal-before terminal-after");
        self.shell("tr -d '\\r' <output; exit $(cat code)")
    }

    /// Waits until no agent, ssh or temporary file is left.
    #[track_caller]
    pub fn becomes_tidy(&self) {
        self.until("! ps -e -o stat=,comm= | grep -E '^[^Z ]+ +(agent-.*|ssh|understudy)$'");
        assert_eq!(
            self.sh("find /mnt/tmp -mindepth 1; find /mnt/home /mnt/work -name '.understudy-*' -o -name '.tmp*'"),
            ""
        );
    }

    /// How many logins the sshds have accepted.
    pub fn logins(&self) -> usize {
        self.sh("cat /mnt/sshd.log").matches("Accepted ").count()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

pub struct Run {
    code: Option<i32>,
    pub output: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Run {
        assert_eq!(self.code, Some(code), "{}", self.output);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Run {
        assert!(self.mentions(text), "no {text:?} in {}", self.output);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Run {
        assert!(!self.mentions(text), "{text:?} in {}", self.output);
        self
    }

    /// A warning may be folded at any space.
    fn mentions(&self, text: &str) -> bool {
        self.output.replace('\n', " ").contains(&text.replace('\n', " "))
    }

    /// The run of [`WHO`] passed as this user.
    #[track_caller]
    pub fn ran_as(self, user: &str) -> Run {
        self.exits(0).says(&format!("[{user}]")).never_says("-secret")
    }

    #[track_caller]
    pub fn by_libssh2(self) -> Run {
        self.never_says("connecting with ssh")
    }

    #[track_caller]
    pub fn by_system_ssh(self) -> Run {
        self.says("connecting with ssh")
    }

    #[track_caller]
    pub fn was_unreachable(self, reason: &str) -> Run {
        self.exits(4).says("UNREACHABLE").says(reason).never_says("-secret")
    }
}
