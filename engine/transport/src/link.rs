//! An open way to a host, on which commands can be started.

use std::io;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Refusal;
use understudy_base::notice::Notifier;
use understudy_compat::{Dict, shell};

use crate::error::CallError;
use crate::pipe::Pipe;
use crate::relay::ConnectionPlugin;
use crate::target::{Login, STARTUP_TIMEOUT, Transport};
use crate::{relay, ssh};

/// `/bin/sh`, started by a command on this machine.
#[derive(Default)]
pub struct Process {
    /// The words before `/bin/sh`, such as `docker exec -i name`.
    before: Vec<String>,
    /// Shell commands that run before any script.
    exports: String,
    timeout: Option<Duration>,
}

pub enum Link {
    Process(Process),
    Ssh(ssh::Session),
    SystemSsh(Box<ssh::Client>),
    Plugin(Arc<dyn ConnectionPlugin>),
}

impl Link {
    pub fn open(
        login: &Login,
        settings: &ssh::SharedSettings,
        open_plugin: impl FnOnce(&str, Dict) -> Result<Arc<dyn ConnectionPlugin>, CallError>,
        notifier: &Notifier,
    ) -> Result<Link, CallError> {
        let address = login.address.clone();
        tracing::debug!(address, port = login.port, "connecting");
        match &login.transport {
            Transport::Local => Ok(Link::Process(Process::default())),
            Transport::Ssh(options) => Ok(match ssh::open(login, options, settings, notifier)? {
                ssh::Connection::Library(session) => Link::Ssh(session),
                ssh::Connection::System(client) => Link::SystemSsh(client),
            }),
            Transport::Chroot => {
                Ok(Link::Process(Process { before: vec!["chroot".into(), "--".into(), address], ..Process::default() }))
            }
            Transport::Container(container) => Ok(Link::Process(Process {
                before: container.exec(&address, login.user.as_deref())?,
                exports: container.exports.0.clone(),
                timeout: container.timeout.map(Duration::from_secs),
            })),
            Transport::Plugin { name, .. } => {
                let missing = || CallError::Failed(format!("the connection plugin '{name}' was not found"));
                open_plugin(name, login.plugin().ok_or_else(missing)?).map(Link::Plugin)
            }
        }
    }

    /// Starts `sh -c script`.
    pub fn start(&self, script: &str, on_terminal: bool) -> io::Result<Pipe> {
        let for_login_shell = || format!("exec /bin/sh -c {}", shell::quote(script));
        match self {
            Link::Ssh(session) => session.start(&for_login_shell(), on_terminal),
            Link::SystemSsh(client) => client.start(&for_login_shell(), on_terminal),
            Link::Plugin(_) if on_terminal => Err(io::Error::other("become needs a terminal, and a plugin gives none")),
            Link::Plugin(connection) => relay::start(connection, script),
            Link::Process(Process { before, .. }) => {
                let mut words: Vec<&str> = before.iter().map(String::as_str).collect();
                if on_terminal && let Some(flags) = words.iter_mut().rfind(|word| **word == "-i") {
                    *flags = "-it";
                }
                words.extend(["/bin/sh", "-c", script]);
                let mut command = Command::new(words[0]);
                command.args(&words[1..]);
                let started = if on_terminal { Pipe::spawn_on_terminal(command) } else { Pipe::spawn(command) };
                started.map_err(|error| io::Error::other(format!("cannot run {}: {error}", words[0])))
            }
        }
    }

    /// Shell commands that set the connection's environment.
    pub(crate) fn exports(&self) -> &str {
        if let Link::Process(process) = self { &process.exports } else { "" }
    }

    /// How long the login shell may take to start. `None` while `ssh` may be asking the user a question.
    pub(crate) fn shell_timeout(&self) -> Option<Duration> {
        match self {
            Link::Ssh(session) => Some(session.shell_timeout),
            Link::SystemSsh(client) => client.shell_timeout(),
            Link::Process(_) | Link::Plugin(_) => Some(STARTUP_TIMEOUT),
        }
    }

    /// How long `become` may take to ask for a password or to start its shell.
    pub(crate) fn become_timeout(&self) -> Duration {
        if let Link::Process(Process { timeout: Some(timeout), .. }) = self { *timeout } else { STARTUP_TIMEOUT }
    }

    /// Why no shell came up, given what was printed in its place.
    pub fn failure(&self, printed: &str) -> CallError {
        match self {
            Link::Process(_) | Link::Plugin(_) => {
                CallError::Unreachable(format!("Failed to start a shell on the host: {printed}"))
            }
            Link::Ssh(_) if printed.contains(ssh::NO_CHANNEL) => {
                CallError::Refused(Refusal::Channel, ssh::failure(printed))
            }
            Link::Ssh(_) => CallError::Unreachable(ssh::failure(printed)),
            Link::SystemSsh(client) => client.failure(printed),
        }
    }
}
