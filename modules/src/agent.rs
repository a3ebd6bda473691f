//! The host's half of the protocol.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::ExitCode;

use understudy_compat::dict;

use crate::transfer::Transfer;
use crate::wire::{self, Message};
use crate::{Reply, dispatch, internal, job};

/// Runs the agent on standard input and output.
pub fn main() -> ExitCode {
    let is_job = std::env::args_os().nth(1).is_some_and(|argument| argument == job::FLAG);
    match if is_job { job::run() } else { serve_standard_streams() } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "understudy agent: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve_standard_streams() -> io::Result<()> {
    // `Stdout` would split a frame at its last newline.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    serve(&mut BufReader::new(io::stdin()), &mut output)
}

/// Says hello, then answers requests until `input` closes.
pub fn serve(input: &mut dyn Read, output: &mut dyn Write) -> io::Result<()> {
    wire::write_hello(output)?;
    let mut staged = Staged(Vec::new());
    loop {
        let (request, offer, body) = match wire::read_frame(input) {
            Ok((Message::Request { request, offer }, body)) => (request, offer, body),
            Ok(_) => return Err(wire::violation("expected a request")),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        };
        let inline = offer.as_ref().is_some_and(|offer| offer.inline).then_some(body);
        let answer = match dispatch::run(&request, offer, &mut Remote { input, output, inline }) {
            Reply::Declined(reason) => Message::Declined { reason },
            Reply::Done(result) => {
                let made = result.get_str("folder").filter(|_| request.module == internal::STAGE);
                staged.0.extend(made.map(PathBuf::from));
                Message::Done { result }
            }
        };
        // A result over the limit is refused before any of it is written.
        wire::write_frame(output, &answer, &[]).or_else(|error| {
            let result = dict! { "failed" => true, "msg" => format!("The result could not be sent: {error}") };
            wire::write_frame(output, &Message::Done { result }, &[])
        })?;
    }
}

/// Temporary folders that must not outlive the connection.
struct Staged(Vec<PathBuf>);

impl Drop for Staged {
    fn drop(&mut self) {
        for folder in &self.0 {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
}

struct Remote<'a> {
    input: &'a mut dyn Read,
    output: &'a mut dyn Write,
    inline: Option<Vec<u8>>,
}

impl Transfer for Remote<'_> {
    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()> {
        if let Some(content) = &self.inline {
            return sink.write_all(content);
        }
        wire::write_frame(self.output, &Message::WantUpload, &[])?;
        let first = wire::read_frame(self.input)?;
        wire::read_chunks(self.input, first, sink)?
    }

    fn send(&mut self, content: &mut dyn Read) -> io::Result<()> {
        wire::write_chunks(self.output, Ok(content))
    }
}
