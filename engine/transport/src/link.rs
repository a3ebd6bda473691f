//! An open way to a host, on which commands can be started.

use std::io;
use std::process::Command;
use std::sync::Arc;

use crate::error::Refusal;
use understudy_base::notice::Notifier;
use understudy_compat::{Dict, shell};

use crate::error::CallError;
use crate::pipe::Pipe;
use crate::relay::ConnectionPlugin;
use crate::shell::split_words;
use crate::target::{Login, Transport};
use crate::{relay, ssh};

pub enum Link {
    /// `/bin/sh` on this machine, after these words, such as `docker exec -i name`.
    Process(Vec<String>),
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
            Transport::Local => Ok(Link::Process(Vec::new())),
            Transport::Ssh(options) => Ok(match ssh::open(login, options, settings, notifier)? {
                ssh::Connection::Library(session) => Link::Ssh(session),
                ssh::Connection::System(client) => Link::SystemSsh(client),
            }),
            Transport::Chroot => Ok(Link::Process(vec!["chroot".into(), "--".into(), address])),
            Transport::Container { program, extra_args } => {
                let mut words = vec![program.to_string()];
                words.extend(split_words(extra_args, "the container's extra arguments")?);
                words.extend(["exec", "-i"].map(String::from));
                words.extend(login.user.iter().map(|user| format!("--user={user}")));
                words.extend(["--".into(), address]);
                Ok(Link::Process(words))
            }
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
            Link::Process(before) => {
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
