//! SSH. libssh2 takes a login that it is sure of, and the system's `ssh` has the last word on every other.

mod channel;
mod client;
mod keepalive;
mod known_hosts;
mod session;
mod settings;
mod shared_settings;

use std::path::PathBuf;
use std::process::Command;

pub(super) use client::Client;
pub(super) use session::Session;
use session::Setback;
use settings::Settings;
pub(super) use shared_settings::SharedSettings;

use super::link::Link;
use super::target::{Login, Ssh};
use crate::bridge::Notify;
use crate::host::{CallError, Notice};

/// How libssh2 words the refusal of a host whose `MaxSessions` is used up.
pub(super) const NO_CHANNEL: &str = "Channel open failure";

pub(super) fn open(login: &Login, options: &Ssh, shared: &SharedSettings, notify: &Notify) -> Result<Link, CallError> {
    let arguments = client::arguments(login, options)?;
    let settings = shared.ask(&options.program, &arguments, &login.address);
    let is_installed = !matches!(settings, Ok(None));
    let settings = settings.map(|settings| settings.unwrap_or_else(|| Settings::assume(login, options)));
    let reason = match settings.as_ref().map(|settings| Session::open(settings, options)) {
        Ok(Ok(session)) => return Ok(Link::Ssh(session)),
        Ok(Err(Setback::Final(message))) => return Err(CallError::Unreachable(message)),
        Ok(Err(Setback::Unsure(reason))) => reason,
        Err(reason) => reason.clone(),
    };
    if !is_installed {
        return Err(CallError::Unreachable(failure(&format!("{reason}, and {} is not installed", options.program))));
    }
    notify(Notice::Verbose(3, format!("<{}> connecting with {}: {reason}", login.address, options.program)));
    let own_socket = settings.ok().and_then(|settings| settings.get("controlpath").map(PathBuf::from));
    let client = Client::new(login, options, arguments, own_socket);
    client
        .map(Box::new)
        .map(Link::SystemSsh)
        .map_err(|error| CallError::Failed(format!("cannot prepare for ssh: {error}")))
}

/// Makes a control master of the user's own take no more sessions, so that the next one is a new login.
pub(super) fn retire_master(login: &Login, options: &Ssh, shared: &SharedSettings) {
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
