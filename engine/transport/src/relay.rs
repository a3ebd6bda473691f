//! A pipe over a Python connection plugin, which can only run one whole command at a time.
//!
//! The process runs in the background between two named pipes. One command feeds it and waits for its next output.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use understudy_compat::shell::quote;
use understudy_compat::{Dict, dict};

use crate::error::{CallError, LOST_IN_CALL};
use crate::pipe::{Pipe, Stream};
use crate::target::Become;

const ENDED: &str = "\u{1}understudy:ended\u{2}";

/// An open connection of a connection plugin.
pub trait ConnectionPlugin: Send + Sync {
    /// Puts `file` on the host, if given, and runs `command`. Returns its output and its errors.
    fn run(&self, command: &str, file: Option<(&str, &[u8])>) -> Result<(String, String), CallError>;

    /// Hands the plugin a command as it is. Returns `rc`, `stdout` and `stderr`.
    fn run_raw(&self, command: &str, escalation: Option<Dict>) -> Result<Dict, CallError>;

    /// Why the plugin has lost its host, if it has said so.
    fn loss(&self) -> Option<&str>;
}

pub fn start(connection: &Arc<dyn ConnectionPlugin>, script: &str) -> io::Result<Pipe> {
    let command = format!("set -- {} {}\n{}", quote(script), quote(ENDED), include_str!("relay.sh"));
    let folder = run(&**connection, &command, None, "understudy:folder ")?.trim_end().to_owned();
    let (unsent, unread) = (Vec::new(), VecDeque::new());
    Ok(Pipe::new(Relay { connection: connection.clone(), folder, unsent, unread, has_ended: false }))
}

/// `raw` needs no pipe, and its host may have no shell to start one with.
pub fn raw(connection: &dyn ConnectionPlugin, args: &Dict, escalation: Option<&Become>) -> Result<Dict, CallError> {
    let command = args.get("_raw_params").map(ToString::to_string).unwrap_or_default();
    let command = match args.get_str("executable").filter(|executable| !executable.is_empty()) {
        Some(executable) => format!("{executable} -c {}", quote(&command)),
        None => command,
    };
    let options = |Become { method, user, program, flags, password, folder, .. }: &Become| {
        dict! {
            "method" => method,
            "become_user" => user,
            "become_exe" => program.as_ref(),
            "become_flags" => flags.as_ref(),
            "sudo_chdir" => folder.as_ref(),
            "become_pass" => password.as_ref().map(|password| &password.0),
        }
    };
    connection.run_raw(&command, escalation.map(options)).map_err(|error| match error {
        // A plugin does not say whether it had sent the command.
        CallError::Unreachable(cause) | CallError::Refused(_, cause) => {
            CallError::Unreachable(format!("{LOST_IN_CALL}: {cause}"))
        }
        other => other,
    })
}

/// What the command printed after `marker`.
fn run(
    connection: &dyn ConnectionPlugin,
    command: &str,
    file: Option<(&str, &[u8])>,
    marker: &str,
) -> io::Result<String> {
    let (output, errors) = connection.run(&format!("/bin/sh -c {}", quote(command)), file).map_err(io::Error::other)?;
    let missing = || io::Error::other(format!("{output}{errors}"));
    output.rsplit_once(marker).map(|(_, after)| after.to_owned()).ok_or_else(missing)
}

struct Relay {
    connection: Arc<dyn ConnectionPlugin>,
    folder: String,
    unsent: Vec<u8>,
    unread: VecDeque<u8>,
    has_ended: bool,
}

impl Read for Relay {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() && !self.has_ended {
            let (unsent, path) = (std::mem::take(&mut self.unsent), format!("{}/next", self.folder));
            let feed = if unsent.is_empty() { "" } else { "cat next >in; rm next;" };
            let drain = "echo understudy:data; dd if=out bs=65536 count=1 2>/dev/null | base64";
            let command = format!("cd {} && kill -0 $(cat sleeper) || exit; {feed} {drain}", quote(&self.folder));
            let file = (!unsent.is_empty()).then_some((path.as_str(), unsent.as_slice()));
            let mut encoded = run(&*self.connection, &command, file, "understudy:data")?;
            encoded.retain(|character| !character.is_whitespace());
            let data = BASE64_STANDARD.decode(encoded).map_err(io::Error::other)?;
            let before_end = data.strip_suffix(ENDED.as_bytes());
            self.has_ended = before_end.is_some();
            self.unread.extend(before_end.unwrap_or(&data));
        }
        self.unread.read(buffer)
    }
}

impl Write for Relay {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unsent.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Relay {
    // The plugin keeps its own time.
    fn set_timeout(&mut self, _patience: Option<Duration>) {}

    fn is_quiet(&self) -> bool {
        true
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        let folder = quote(&self.folder);
        let _ = run(&*self.connection, &format!("kill $(cat {folder}/sleeper); rm -r {folder}"), None, "");
    }
}
