//! The system's `ssh`.

use std::cell::OnceCell;
use std::env;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::error::Refusal;
use rustix::fs::Access;
use understudy_compat::scratch::Scratch;

use crate::error::CallError;
use crate::pipe::Pipe;
use crate::shell::split_words;
use crate::target::{Login, Ssh};

/// Answers ssh's questions from the environment, which no other user can read. Any other question gets a no.
/// A host words its own questions, but ssh starts them with its name, so it cannot ask for a key's passphrase.
const ASKPASS: &str = r#"#!/bin/sh
case $1 in
  "Enter passphrase for "*) answer=$UNDERSTUDY_SSH_PASSPHRASE ;;
  *[Pp]assword*) answer=$UNDERSTUDY_SSH_PASSWORD ;;
  *) exit 1 ;;
esac
[ -n "$answer" ] && printf '%s\n' "$answer"
"#;

/// The options that Ansible would give `ssh`, in its order: of two values for one option, the first wins.
pub(super) fn arguments(login: &Login, options: &Ssh) -> Result<Vec<String>, CallError> {
    check_names(login)?;
    let mut words = split_words(&options.args, "ssh_args")?;
    let mut add =
        |flag: &str, value: Option<String>| words.extend(value.into_iter().flat_map(|v| [flag.to_owned(), v]));
    add("-o", (!options.checks_host_key).then(|| "StrictHostKeyChecking=no".into()));
    add("-p", login.port.map(|port| port.to_string()));
    add("-i", options.private_key.as_deref().map(with_home));
    add("-l", login.user.clone());
    add("-o", Some(format!("ConnectTimeout={}", options.timeout)));
    if options.password.is_none() {
        add("-o", Some("KbdInteractiveAuthentication=no".into()));
        add("-o", Some("PasswordAuthentication=no".into()));
    }
    words.extend(split_words(&options.common_args, "ssh_common_args")?);
    words.extend(split_words(&options.extra_args, "ssh_extra_args")?);
    Ok(words)
}

/// Ansible expands `~` by `HOME`, where ssh would ask the password database.
fn with_home(path: &str) -> String {
    let expanded = path.strip_prefix("~/").zip(env::home_dir()).map(|(rest, home)| home.join(rest));
    expanded.map_or_else(|| path.to_owned(), |path| path.display().to_string())
}

/// Before 9.6, OpenSSH puts both names unquoted into a `ProxyCommand` or `Match exec`. Later ones refuse the same.
fn check_names(login: &Login) -> Result<(), CallError> {
    let is_odd = |name: &str, also: &str| {
        name.starts_with('-')
            || name.chars().any(|own| own.is_control() || "'`\";&<>|(){}".contains(own) || also.contains(own))
    };
    let odd_user = login.user.as_ref().filter(|user| is_odd(user, "") || user.contains(" -") || user.ends_with('\\'));
    match Some(&login.address).filter(|address| is_odd(address, " $\\,")).or(odd_user) {
        Some(name) => {
            Err(CallError::Unreachable(super::failure(&format!("the name {name:?} contains invalid characters"))))
        }
        None => Ok(()),
    }
}

/// A private folder, with the askpass script if one is needed.
fn prepare_folder(parent: &Path, needs_askpass: bool) -> io::Result<Scratch> {
    let folder = Scratch::new_in(parent)?;
    if needs_askpass {
        let askpass = folder.path().join("askpass");
        OpenOptions::new().write(true).create_new(true).mode(0o700).open(&askpass)?.write_all(ASKPASS.as_bytes())?;
        // `/tmp` is often mounted `noexec`.
        rustix::fs::access(askpass, Access::EXEC_OK)?;
    }
    Ok(folder)
}

pub struct Client {
    options: Ssh,
    arguments: Vec<String>,
    address: String,
    /// Holds the control socket and the askpass script.
    folder: Scratch,
    control_socket: Option<PathBuf>,
    /// The first ssh, which carries the others and leaves with the last. So its pipe stays open when its command ends,
    /// and it is given no work.
    pub carrier: OnceCell<Pipe>,
}

impl Client {
    pub(super) fn new(
        login: &Login,
        options: &Ssh,
        given: Vec<String>,
        own_socket: Option<PathBuf>,
    ) -> io::Result<Client> {
        let prepare = |parent: PathBuf| prepare_folder(&parent, options.has_secrets());
        let folder = prepare(env::temp_dir()).or_else(|error| prepare(env::home_dir().ok_or(error)?))?;
        let (mut arguments, mut control_socket) = (Vec::new(), own_socket);
        let socket = folder.path().join("control").to_string_lossy().into_owned();
        // A socket's path has to be short and plain.
        if control_socket.is_none() && socket.len() < 80 && !socket.contains('%') {
            control_socket = Some(PathBuf::from(&socket));
            arguments.extend(["-oControlMaster=auto".into(), "-oControlPersist=no".into(), "-S".into(), socket]);
        }
        arguments.extend(given);
        arguments.extend(["-oNumberOfPasswordPrompts=1", "-oServerAliveInterval=15", "-enone"].map(String::from));
        let (options, address) = (options.clone(), login.address.clone());
        Ok(Client { options, arguments, address, folder, control_socket, carrier: OnceCell::new() })
    }

    pub fn needs_carrier(&self) -> bool {
        self.control_socket.is_some() && self.carrier.get().is_none()
    }

    pub fn start(&self, remote_command: &str, on_terminal: bool) -> io::Result<Pipe> {
        let mut command = self.deaf_to_ctrl_c();
        command.args(&self.arguments).arg(if on_terminal { "-tt" } else { "-T" });
        command.args(["--", &self.address, remote_command]);
        if self.options.has_secrets() {
            command.env("SSH_ASKPASS", self.folder.path().join("askpass")).env("SSH_ASKPASS_REQUIRE", "force");
            command.envs(self.options.password.iter().map(|secret| ("UNDERSTUDY_SSH_PASSWORD", &secret.0)));
            command.envs(self.options.passphrase.iter().map(|secret| ("UNDERSTUDY_SSH_PASSPHRASE", &secret.0)));
        }
        Pipe::spawn(command)
    }

    /// The time for all the steps of a login. There is no limit where `ssh` may be asking the user a question.
    pub(crate) fn shell_timeout(&self) -> Option<Duration> {
        let may_ask = !self.options.has_secrets()
            && (std::fs::File::open("/dev/tty").is_ok() || env::var_os("SSH_ASKPASS").is_some());
        let to_authenticate = Duration::from_secs(self.options.timeout);
        (!may_ask).then(|| self.options.shell_timeout().saturating_add(to_authenticate))
    }

    /// The terminal sends Ctrl-C to ssh too, which would cut off the task in flight. One that logs in keeps the terminal
    /// for its questions. One that is carried has none to ask, and would not go on ignoring the signal.
    fn deaf_to_ctrl_c(&self) -> Command {
        if self.carrier.get().is_some() && self.control_socket.as_deref().is_some_and(Path::exists) {
            let mut command = Command::new(&self.options.program);
            // SAFETY: the closure makes one system call, and neither allocates nor locks.
            unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
            return command;
        }
        let mut command = Command::new("/bin/sh");
        command.args(["-c", r#"trap '' INT; exec "$@""#, "sh", &self.options.program]);
        command
    }

    pub fn failure(&self, printed: &str) -> CallError {
        match self.options.password.is_some() && printed.contains("Permission denied") {
            true => CallError::Refused(Refusal::Password, super::wrong_password(printed)),
            false => CallError::Unreachable(super::failure(printed)),
        }
    }
}
