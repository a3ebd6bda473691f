//! Everything needed to reach one host as one user.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use understudy_compat::{Dict, Value, dict};

pub const DEFAULT_SHELL: &str = "/bin/sh";

use crate::container::Container;
pub use crate::secret::Secret;

/// How long a host may stay silent while something starts, unless the user has set a timeout.
pub(crate) const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);

/// Ansible's default for `-T`, in seconds.
pub(crate) const DEFAULT_TIMEOUT: u64 = 10;

/// One host, as one user.
#[derive(Clone, Debug)]
pub struct Target {
    pub login: Arc<Login>,
    pub escalation: Option<Become>,
    /// `ansible_python_interpreter`.
    pub python: String,
    /// The command for a module whose `#!` line names another interpreter than Python, if a variable gives one.
    pub script_interpreter: Option<String>,
    pub remote_tmp: String,
    /// Where to look for Python, if not in the usual places.
    pub python_candidates: Vec<String>,
    /// `ansible_shell_executable`.
    pub shell: String,
    /// Whether Python modules must not write to the host's log.
    pub avoids_syslog: bool,
    /// Whether a result should say which Python was discovered.
    pub reports_python: bool,
    /// Where a local task starts.
    pub folder: Option<PathBuf>,
}

/// How to get a shell on a host. Targets with equal logins share connections.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Login {
    pub address: String,
    pub user: Option<String>,
    pub port: Option<u16>,
    pub transport: Transport,
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    Local,
    Ssh(Ssh),
    Container(Container),
    Chroot,
    /// A Python plugin, with the variables that it reads as JSON. There are none if the plugin was not found,
    /// which is an error only once a task needs the host.
    Plugin {
        name: String,
        variables: Option<Secret>,
        password: Option<Secret>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Ssh {
    pub program: String,
    pub args: String,
    pub common_args: String,
    pub extra_args: String,
    pub private_key: Option<String>,
    pub passphrase: Option<Secret>,
    pub password: Option<Secret>,
    pub checks_host_key: bool,
    /// In seconds.
    pub timeout: u64,
    pub retries: u32,
}

/// `become`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Become {
    pub method: String,
    pub user: String,
    pub program: Option<String>,
    pub flags: Option<String>,
    pub password: Option<Secret>,
    /// Where to go before it starts.
    pub folder: Option<String>,
    /// How long it may take to answer, if not as long as usual.
    pub timeout: Option<Duration>,
}

impl Target {
    /// Makes local tasks start in `folder`, as Ansible starts them in the playbook's.
    pub fn in_folder(self, folder: &Path) -> Target {
        let has_own = self.escalation.as_ref().is_some_and(|escalation| escalation.folder.is_some());
        Target { folder: (self.is_local() && !has_own).then(|| folder.to_owned()), ..self }
    }

    /// The same host, on connections of their own that give up connecting after `seconds`.
    pub fn with_timeout(&self, seconds: u64) -> Target {
        let Transport::Ssh(ssh) = &self.login.transport else { return self.clone() };
        Target { login: self.login.through(Transport::Ssh(Ssh { timeout: seconds, ..ssh.clone() })), ..self.clone() }
    }

    /// See [`Login::plugin`].
    pub fn connection_plugin(&self) -> Option<Dict> {
        self.login.plugin()
    }

    /// Those for logging in and for `become`.
    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        let login = match &self.login.transport {
            Transport::Ssh(ssh) => ssh.password.as_ref(),
            Transport::Plugin { password, .. } => password.as_ref(),
            _ => None,
        };
        login
            .into_iter()
            .chain(self.escalation.iter().flat_map(|escalation| &escalation.password))
            .map(|secret| secret.0.as_str())
    }

    pub fn address(&self) -> &str {
        &self.login.address
    }

    /// The shell for the user's commands, if it is not the default.
    pub fn own_shell(&self) -> Option<&str> {
        Some(self.shell.as_str()).filter(|shell| *shell != DEFAULT_SHELL)
    }

    pub fn is_local(&self) -> bool {
        self.login.transport == Transport::Local
    }

    /// The names that [`Target::magic_variable`] knows.
    pub const MAGIC_VARIABLES: [&str; 14] = [
        "ansible_connection",
        "ansible_host",
        "ansible_ssh_host",
        "ansible_user",
        "ansible_ssh_user",
        "ansible_port",
        "ansible_ssh_port",
        "ansible_timeout",
        "ansible_ssh_timeout",
        "ansible_private_key_file",
        "ansible_ssh_private_key_file",
        "ansible_ssh_executable",
        "ansible_shell_executable",
        "ansible_pipelining",
    ];

    /// What Ansible gives a task for a connection variable that the user has not set.
    pub fn magic_variable(&self, name: &str) -> Option<Value> {
        let ssh = if let Transport::Ssh(ssh) = &self.login.transport { Some(ssh) } else { None };
        match name {
            "ansible_connection" => Some(self.connection_name().into()),
            "ansible_host" | "ansible_ssh_host" => Some(self.address().into()),
            "ansible_user" | "ansible_ssh_user" => self.login.user.as_ref().map(Value::from),
            "ansible_port" | "ansible_ssh_port" => self.login.port.map(Value::from),
            "ansible_timeout" | "ansible_ssh_timeout" => Some(ssh.map_or(10, |ssh| ssh.timeout).into()),
            "ansible_private_key_file" | "ansible_ssh_private_key_file" => ssh?.private_key.as_ref().map(Value::from),
            "ansible_ssh_executable" => Some(ssh?.program.as_str().into()),
            "ansible_shell_executable" => Some(self.shell.as_str().into()),
            "ansible_pipelining" => Some(true.into()),
            _ => None,
        }
    }

    /// The options that an action plugin may read from its connection, under the names that Ansible documents.
    pub fn connection_options(&self) -> Dict {
        match &self.login.transport {
            Transport::Ssh(ssh) => dict! {
                "ssh_executable" => &ssh.program,
                "ssh_args" => &ssh.args,
                "ssh_common_args" => &ssh.common_args,
                "ssh_extra_args" => &ssh.extra_args,
                "host_key_checking" => ssh.checks_host_key,
                "reconnection_retries" => ssh.retries,
            },
            Transport::Container(container) => container.options(),
            _ => Dict::new(),
        }
    }

    pub fn connection_name(&self) -> &str {
        match &self.login.transport {
            Transport::Local => "local",
            Transport::Ssh(_) => "ssh",
            Transport::Container(container) => container.engine.name(),
            Transport::Chroot => "chroot",
            Transport::Plugin { name, .. } => name,
        }
    }

    /// The command that `become` starts with, if it is on.
    pub fn become_command(&self) -> Option<String> {
        let Become { method, user, program, flags, .. } = self.escalation.as_ref()?;
        let flags = flags.as_deref().unwrap_or(if method == "sudo" { SUDO_FLAGS } else { "" });
        Some(format!("{} {flags} (as {user})", program.as_ref().unwrap_or(method)))
    }

    /// The method and the user of `become`, if it is on.
    pub fn becomes(&self) -> Option<(&str, &str)> {
        self.escalation.as_ref().map(|escalation| (escalation.method.as_str(), escalation.user.as_str()))
    }
}

impl Login {
    /// What the bridge needs to set up the connection plugin, if there is one and it was found.
    pub fn plugin(&self) -> Option<Dict> {
        let Transport::Plugin { name, variables, password } = &self.transport else { return None };
        let context = dict! {
            "remote_addr" => &self.address,
            "remote_user" => self.user.as_ref(),
            "port" => self.port,
            "password" => password.as_ref().map(|password| &password.0),
        };
        Some(dict! { "name" => name, "variables" => &variables.as_ref()?.0, "context" => context })
    }

    pub fn through(&self, transport: Transport) -> Arc<Login> {
        Arc::new(Login { address: self.address.clone(), user: self.user.clone(), port: self.port, transport })
    }
}

impl Ssh {
    /// How long the login shell may take to start. PAM often takes longer than the default, which Ansible puts up with.
    pub(crate) fn shell_timeout(&self) -> Duration {
        if matches!(self.timeout, 0 | DEFAULT_TIMEOUT) { STARTUP_TIMEOUT } else { Duration::from_secs(self.timeout) }
    }

    pub fn has_secrets(&self) -> bool {
        self.password.is_some() || self.passphrase.is_some()
    }
}

/// The flags that Ansible gives sudo unless `become_flags` names others.
pub const SUDO_FLAGS: &str = "-H -S -n";
