//! From a link to a script that runs as the right user.
//!
//! The login shell may be any shell and may print anything, so it only starts a stub in `/bin/sh`. The stub prints a
//! marker and runs the next line of its input. `become` starts a second stub. Scripts thus stay off command lines.

use std::io::{self, Read, Write};
use std::time::Duration;

use understudy_compat::shell::quote;

use crate::error::CallError;
use crate::link::Link;
use crate::pipe::Pipe;
use crate::shell::split_words;
use crate::target::{Become, STARTUP_TIMEOUT, SUDO_FLAGS};

/// The quotes keep the marker itself out of error messages that repeat the command.
/// `sudo -i` would let the user's shell expand `$line`, but not `${line}`.
/// What comes before the line `understudy:run` is skipped: it may be a password that nobody read.
const STUB: &str = r#"echo under""study:shell; until read -r line || exit; [ "${line}" = understudy:run ]; do :; done; read -r line; eval "${line}""#;
const SHELL_IS_UP: &str = "understudy:shell\n";
const SUDO_PROMPT: &str = "[understudy] password:";
const MAX_UNEXPECTED_OUTPUT: usize = 16 << 20;

/// What a process printed in place of the marker that we waited for.
pub struct UnexpectedOutput {
    pub text: String,
    pub timed_out: bool,
}

/// Reads until the output ends with one of `markers`. Returns that marker, and what came before it.
pub fn read_until<'a>(pipe: &mut Pipe, markers: &[&'a str]) -> Result<(&'a str, String), UnexpectedOutput> {
    let mut seen = Vec::new();
    loop {
        let mut byte = [0];
        let read = pipe.read_exact(&mut byte);
        if read.is_err() || seen.len() > MAX_UNEXPECTED_OUTPUT {
            let text = String::from_utf8_lossy(&seen[seen.len().saturating_sub(4000)..]).trim().to_owned();
            return Err(UnexpectedOutput {
                text,
                timed_out: read.is_err_and(|error| error.kind() == io::ErrorKind::TimedOut),
            });
        }
        seen.extend(byte);
        if let Some(marker) = markers.iter().find(|marker| seen.ends_with(marker.as_bytes())) {
            return Ok((marker, String::from_utf8_lossy(&seen[..seen.len() - marker.len()]).into_owned()));
        }
    }
}

enum LaunchError {
    NeedsTerminal(CallError),
    Final(CallError),
}

impl From<LaunchError> for CallError {
    fn from((LaunchError::NeedsTerminal(error) | LaunchError::Final(error)): LaunchError) -> CallError {
        error
    }
}

/// Starts `script` in `/bin/sh`. Reads from the pipe time out, until the caller says otherwise.
pub fn launch(link: &Link, escalation: Option<&Become>, script: &str) -> Result<Pipe, CallError> {
    if let Link::SystemSsh(client) = link
        && client.needs_carrier()
    {
        let _ = client.carrier.set(open_shell(link, None, false)?);
    }
    let mut pipe = match open_shell(link, escalation, false) {
        Err(LaunchError::NeedsTerminal(_)) => open_shell(link, escalation, true),
        opened => opened,
    }?;
    let exports = if escalation.is_none() { link.exports() } else { "" };
    send_script(&mut pipe, &format!("{exports}{script}")).map_err(|error| link.failure(&error.to_string()))?;
    Ok(pipe)
}

fn send_script(pipe: &mut Pipe, script: &str) -> io::Result<()> {
    // The stub reads one line. A new shell's IFS is a space, a tab and a newline.
    let one_line = quote(script).replace('\n', r#"'"${IFS#??}"'"#);
    pipe.write_all(format!("understudy:run\nexec 2>&1; eval {one_line}\n").as_bytes())
}

fn open_shell(link: &Link, escalation: Option<&Become>, on_terminal: bool) -> Result<Pipe, LaunchError> {
    let stub = if on_terminal { format!("stty raw -echo -iexten; {STUB}") } else { STUB.to_owned() };
    let unreachable = |printed: &str| LaunchError::Final(link.failure(printed));
    let mut pipe = link.start(&stub, on_terminal).map_err(|error| unreachable(&error.to_string()))?;
    pipe.set_timeout(link.shell_timeout());
    read_until(&mut pipe, &[SHELL_IS_UP]).map_err(|unexpected| {
        unreachable(if unexpected.timed_out { "the login timed out" } else { &unexpected.text })
    })?;
    if let Some(escalation) = escalation {
        let command = become_command(escalation, &stub).map_err(LaunchError::Final)?;
        send_script(&mut pipe, &format!("{}{command}", link.exports()))
            .map_err(|error| unreachable(&error.to_string()))?;
        answer_prompts(&mut pipe, escalation, escalation.timeout.unwrap_or_else(|| link.become_timeout()))?;
    }
    pipe.set_timeout(Some(STARTUP_TIMEOUT));
    Ok(pipe)
}

fn become_command(escalation: &Become, stub: &str) -> Result<String, CallError> {
    let Become { method, user, .. } = escalation;
    let program = escalation.program.as_ref().unwrap_or(method);
    let flags = |usual| split_words(escalation.flags.as_deref().unwrap_or(usual), "become_flags");
    let quoted = |words: Vec<String>| words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ");
    if user.starts_with('-') {
        return Err(CallError::Failed(format!("become_user cannot be '{user}': it would be taken for a flag")));
    }
    match method.as_str() {
        "sudo" => {
            let mut flags = flags(SUDO_FLAGS)?;
            if escalation.password.is_some() {
                flags = flags.into_iter().filter_map(without_non_interactive).collect();
                flags.extend(["-S", "-p", SUDO_PROMPT].map(String::from));
            } else {
                flags.push("-n".into());
            }
            let enter =
                escalation.folder.as_ref().map(|folder| format!("cd -- {} && ", quote(folder))).unwrap_or_default();
            Ok(format!("{enter}exec {program} {} -u {} /bin/sh -c {}", quoted(flags), quote(user), quote(stub)))
        }
        "su" => {
            // Only su runs in the C locale, so that we know its prompt.
            let restore = r#"case $LC_ALL in C) LC_ALL=$OWN_LC_ALL; export LC_ALL;; esac; unset OWN_LC_ALL"#;
            let command = format!("/bin/sh -c {}", quote(&format!("{restore}; {stub}")));
            let su = format!("{program} {} {} -c {}", quoted(flags("")?), quote(user), quote(&command));
            Ok(format!("export OWN_LC_ALL=\"$LC_ALL\" LC_ALL=C; exec {su}"))
        }
        _ => Err(CallError::Failed(format!("Invalid become method specified: {method}. understudy has sudo and su."))),
    }
}

/// Takes `n` out of a flag such as `-n` or `-Hn`.
fn without_non_interactive(flag: String) -> Option<String> {
    match flag.strip_prefix('-') {
        Some("n" | "-non-interactive") => None,
        Some(letters) if letters.chars().all(|letter| "EHPSikns".contains(letter)) => Some(flag.replace('n', "")),
        _ => Some(flag),
    }
}

fn answer_prompts(pipe: &mut Pipe, escalation: &Become, timeout: Duration) -> Result<(), LaunchError> {
    pipe.set_timeout(Some(timeout));
    let method = &escalation.method;
    let failed = |message: String| LaunchError::Final(CallError::Failed(message));
    let missing = || failed(format!("Missing {method} password"));
    let incorrect = || failed(format!("Incorrect {method} password"));
    let prompt = if method == "sudo" { SUDO_PROMPT } else { "assword:" };
    let mut answered = false;
    loop {
        let UnexpectedOutput { text, timed_out } =
            match (read_until(pipe, &[SHELL_IS_UP, prompt]), &escalation.password) {
                (Ok((SHELL_IS_UP, _)), _) => return Ok(()),
                (Ok(_), None) => return Err(missing()),
                (Ok(_), Some(_)) if answered => return Err(incorrect()),
                (Ok(_), Some(password)) => {
                    answered = true;
                    // A second line would count as a second try. If the write fails, the next read finds out why.
                    let _ = pipe.write_all(format!("{}\n", password.0.lines().next().unwrap_or_default()).as_bytes());
                    continue;
                }
                (Err(unexpected), _) => unexpected,
            };
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
        let refused = format!("Failed to become {} with {method}: {text}", escalation.user);
        return Err(if timed_out {
            failed(format!("Timeout ({}s) waiting for privilege escalation prompt: {text}", timeout.as_secs()))
        } else if says(&["a password is required"]) {
            missing()
        } else if answered && says(&["Authentication failure", "incorrect password"]) {
            incorrect()
        } else if says(&["tty", "terminal"]) {
            LaunchError::NeedsTerminal(CallError::Failed(refused))
        } else {
            failed(refused)
        });
    }
}
