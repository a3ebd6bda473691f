//! The system's `ssh`.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;

use tempfile::TempDir;

use crate::connection::link::split_words;
use crate::connection::pipe::Pipe;
use crate::connection::target::{Login, Ssh};
use crate::host::CallError;

/// Answers ssh's questions from the environment, which no other user can read. Any other question gets a no.
const ASKPASS: &str = r#"#!/bin/sh
case $1 in
  *[Pp]assphrase*) answer=$UNDERSTUDY_SSH_PASSPHRASE ;;
  *[Pp]assword*) answer=$UNDERSTUDY_SSH_PASSWORD ;;
  *) exit 1 ;;
esac
[ -n "$answer" ] && printf '%s\n' "$answer"
"#;

/// The options that Ansible would give `ssh`, in its order: of two values for one option, the first wins.
pub(super) fn arguments(login: &Login, options: &Ssh) -> Result<Vec<String>, CallError> {
    let mut words = split_words(&options.args, "ssh_args")?;
    let mut add =
        |flag: &str, value: Option<String>| words.extend(value.into_iter().flat_map(|v| [flag.to_owned(), v]));
    add("-o", (!options.checks_host_key).then(|| "StrictHostKeyChecking=no".into()));
    add("-p", login.port.map(|port| port.to_string()));
    add("-i", options.private_key.clone());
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

pub(in crate::connection) struct Client {
    options: Ssh,
    arguments: Vec<String>,
    address: String,
    /// Holds the control socket and the askpass script.
    folder: TempDir,
}

impl Client {
    pub(super) fn new(login: &Login, options: &Ssh, given: Vec<String>, has_own_master: bool) -> io::Result<Client> {
        let folder = tempfile::Builder::new().prefix("understudy-").tempdir()?;
        let mut arguments = Vec::new();
        let socket = folder.path().join("control").to_string_lossy().into_owned();
        // The first ssh carries the others, and leaves with the last. A socket's path has to be short and plain.
        if !has_own_master && socket.len() < 80 && !socket.contains('%') {
            arguments.extend(["-oControlMaster=auto".into(), "-oControlPersist=no".into(), "-S".into(), socket]);
        }
        arguments.extend(given);
        arguments.extend(["-oNumberOfPasswordPrompts=1", "-oServerAliveInterval=15", "-enone"].map(String::from));
        let client = Client { options: options.clone(), arguments, address: login.address.clone(), folder };
        if client.has_secrets() {
            let askpass = client.folder.path().join("askpass");
            OpenOptions::new().write(true).create_new(true).mode(0o700).open(askpass)?.write_all(ASKPASS.as_bytes())?;
        }
        Ok(client)
    }

    fn has_secrets(&self) -> bool {
        self.options.password.is_some() || self.options.passphrase.is_some()
    }

    pub(in crate::connection) fn start(&self, remote_command: &str, on_terminal: bool) -> io::Result<Pipe> {
        let mut command = Command::new(&self.options.program);
        command.args(&self.arguments).arg(if on_terminal { "-tt" } else { "-T" });
        command.args(["--", &self.address, remote_command]);
        if self.has_secrets() {
            command.env("SSH_ASKPASS", self.folder.path().join("askpass")).env("SSH_ASKPASS_REQUIRE", "force");
            command.envs(self.options.password.iter().map(|secret| ("UNDERSTUDY_SSH_PASSWORD", &secret.0)));
            command.envs(self.options.passphrase.iter().map(|secret| ("UNDERSTUDY_SSH_PASSPHRASE", &secret.0)));
        }
        Pipe::spawn(command)
    }

    pub(in crate::connection) fn failure(&self, printed: &str) -> String {
        match self.options.password.is_some() && printed.contains("Permission denied") {
            true => super::wrong_password(printed),
            false => super::failure(printed),
        }
    }
}
