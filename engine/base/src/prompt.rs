//! Questions to the person at the terminal.

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{self, QueueSelector};
use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};
use std::time::Duration;

use crate::error::{Error, Kind, Result};
use crate::interrupt::await_answer;

/// Whether there is anyone to ask.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal()
}

/// Asks, and reads one line.
pub fn ask(question: &str) -> Result<String> {
    write!(io::stdout(), "{question}").and_then(|()| io::stdout().flush()).map_err(unanswered)?;
    await_answer(|| io::stdin().lock().lines().next().unwrap_or(Ok(String::new())))?.map_err(unanswered)
}

/// Asks for a secret without showing what is typed. The terminal is asked even if standard input is a pipe, which may
/// hold the text to encrypt. With no terminal at all, it is read from standard input.
pub fn ask_secret(question: &str) -> Result<String> {
    if File::open("/dev/tty").is_ok() {
        let question = question.to_owned();
        return await_answer(|| rpassword::prompt_password(question))?.map_err(unanswered);
    }
    writeln!(io::stderr(), "{question}").map_err(unanswered)?;
    ask("")
}

/// Drops what was typed ahead, which cannot be an answer to the question that comes next.
pub fn discard_typed() {
    let _ = termios::tcflush(io::stdin(), QueueSelector::IFlush);
}

/// The line that is typed within `limit`, with its end. It is empty once the terminal has closed.
pub fn line_within(limit: Duration) -> Result<Option<String>> {
    let (input, mut line) = (io::stdin(), String::new());
    if poll(&mut [PollFd::new(&input, PollFlags::IN)], Timespec::try_from(limit).ok().as_ref()) != Ok(1) {
        return Ok(None);
    }
    input.read_line(&mut line).map(|_| Some(line)).map_err(unanswered)
}

fn unanswered(error: io::Error) -> Error {
    let kind = if error.kind() == io::ErrorKind::Interrupted { Kind::Interrupted } else { Kind::Other };
    Error::new(kind, format!("could not read the answer: {error}"))
}
