//! What stands for libssh2 in a build without it: every login is left to the system's `ssh`.

use std::convert::Infallible;
use std::io;
use std::time::Duration;

use super::{ConnectError, Settings};
use crate::pipe::Pipe;
use crate::target::Ssh;

pub struct Session {
    never: Infallible,
    pub(crate) shell_timeout: Duration,
}

impl Session {
    pub(super) fn open(_settings: &Settings, _options: &Ssh) -> Result<Session, ConnectError> {
        Err(ConnectError::Unsure("this build has no libssh2".into()))
    }

    pub fn start(&self, _command: &str, _on_terminal: bool) -> io::Result<Pipe> {
        match self.never {}
    }
}
