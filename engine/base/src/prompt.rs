//! Questions to the person at the terminal.

use std::fs::File;
use std::io::{self, BufRead, IsTerminal, Write};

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

fn unanswered(error: io::Error) -> Error {
    let kind = if error.kind() == io::ErrorKind::Interrupted { Kind::Interrupted } else { Kind::Other };
    Error::new(kind, format!("could not read the answer: {error}"))
}
