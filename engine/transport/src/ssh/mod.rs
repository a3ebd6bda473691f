//! SSH. libssh2 takes a login that it is sure of, and the system's `ssh` has the last word on every other.

#![cfg_attr(not(feature = "libssh2"), expect(dead_code, reason = "most settings are read only for libssh2"))]

#[cfg(feature = "libssh2")]
mod channel;
mod client;
#[cfg(feature = "libssh2")]
mod credentials;
#[cfg(feature = "libssh2")]
mod keepalive;
#[cfg(feature = "libssh2")]
mod known_hosts;
#[cfg_attr(not(feature = "libssh2"), path = "no_session.rs")]
mod session;
mod settings;
mod shared_settings;
mod tokens;

use std::path::PathBuf;
use std::process::Command;

use crate::error::Refusal;
pub use client::Client;
pub use session::Session;
use settings::Settings;
pub use shared_settings::SharedSettings;
use understudy_base::notice::{Notice, Notifier};

use crate::error::CallError;
use crate::target::{Login, Ssh};

/// How libssh2 words the refusal of a host whose `MaxSessions` is used up.
pub(crate) const NO_CHANNEL: &str = "Channel open failure";

/// Why there is no session.
enum ConnectError {
    /// The system's ssh would fare no better.
    Final(String),
    /// The login by password has failed.
    Password(String),
    Unsure(String),
}

pub(super) enum Connection {
    Library(Session),
    System(Box<Client>),
}

pub(super) fn open(
    login: &Login,
    options: &Ssh,
    shared: &SharedSettings,
    notifier: &Notifier,
) -> Result<Connection, CallError> {
    let arguments = client::arguments(login, options)?;
    let settings = shared.ask(&options.program, &arguments, &login.address);
    let is_installed = !matches!(settings, Ok(None));
    let settings = settings.map(|settings| settings.unwrap_or_else(|| Settings::assume(login, options)));
    let reason = match settings.as_ref().map(|settings| Session::open(settings, options)) {
        Ok(Ok(session)) => return Ok(Connection::Library(session)),
        Ok(Err(ConnectError::Final(message))) => return Err(CallError::Unreachable(message)),
        Ok(Err(ConnectError::Password(message))) => return Err(CallError::Refused(Refusal::Password, message)),
        Ok(Err(ConnectError::Unsure(reason))) => reason,
        Err(reason) => reason.clone(),
    };
    if !is_installed {
        return Err(CallError::Unreachable(failure(&format!("{reason}, and {} is not installed", options.program))));
    }
    notifier.notify(Notice::Verbose(3, format!("<{}> connecting with {}: {reason}", login.address, options.program)));
    let own_socket = settings.ok().and_then(|settings| settings.get("controlpath").map(PathBuf::from));
    let client = Client::new(login, options, arguments, own_socket);
    client
        .map(Box::new)
        .map(Connection::System)
        .map_err(|error| CallError::Failed(format!("cannot prepare for ssh: {error}")))
}

/// Makes a control master of the user's own take no more sessions, so that the next one is a new login.
pub fn retire_master(login: &Login, options: &Ssh, shared: &SharedSettings) {
    let Ok(arguments) = client::arguments(login, options) else { return };
    if let Ok(Some(settings)) = shared.ask(&options.program, &arguments, &login.address)
        && settings.get("controlpath").is_some()
    {
        let _ = Command::new(&options.program).args(arguments).args(["-O", "stop", "--", &login.address]).output();
    }
}

pub(super) fn failure(reason: &str) -> String {
    format!("Failed to connect to the host via ssh: {reason}")
}

fn wrong_password(reason: &str) -> String {
    format!("Invalid/incorrect password: {reason}")
}
