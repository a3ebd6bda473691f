//! The controller's half of the protocol.

use std::io::{self, Read, Write};
use std::path::Path;

use understudy_compat::dict;

use crate::request::{OnOutput, Reply, Request, SHOWS_OUTPUT, Stream, Upload};
use crate::transfer::Download;
use crate::wire::{self, Message};

/// Sends a request to the agent at the other end of `stream`, whose hello has been read, and waits for the reply.
/// After an error the stream is of no more use. Trouble with a file on the controller is a failed result instead.
pub fn call(stream: &mut (impl Read + Write + ?Sized), request: &Request) -> io::Result<Reply> {
    call_with_output(stream, request, &|_, _| {})
}

/// [`call`] for a request with [`SHOWS_OUTPUT`](crate::agent::SHOWS_OUTPUT).
pub fn call_with_output(
    stream: &mut (impl Read + Write + ?Sized),
    request: &Request,
    on_output: OnOutput,
) -> io::Result<Reply> {
    let (offer, content) = match request.upload.as_ref().map(Upload::offer).transpose() {
        Ok(offered) => offered.unzip(),
        Err(error) => return Ok(unreadable_upload(&error)),
    };
    let header = Message::Request { request: Box::new(request.clone()), offer };
    wire::write_frame(stream, &header, &content.unwrap_or_default())?;

    let mut saved = Ok(());
    loop {
        match (wire::read_frame(stream)?, &request.upload, &request.download) {
            ((Message::WantUpload, _), Some(upload), _) => wire::write_chunks(stream, upload.open())?,
            (first @ (Message::Chunk | Message::End { .. }, _), _, Some(path)) => saved = save(stream, first, path)?,
            ((Message::Chunk, body), ..) if request.args.contains(SHOWS_OUTPUT) => {
                let (number, output) =
                    body.split_first().ok_or_else(|| wire::violation("a piece of output names no stream"))?;
                on_output(if *number == Stream::Errors as u8 { Stream::Errors } else { Stream::Output }, output)
            }
            ((Message::Declined { reason }, _), ..) => return Ok(Reply::Declined(reason)),
            ((Message::Done { result }, _), ..) => {
                let unsaved = |error| dict! { "failed" => true, "msg" => format!("Unable to save the file: {error}") };
                return Ok(Reply::Done(saved.map_or_else(unsaved, |()| result)));
            }
            _ => return Err(wire::violation("the agent sent a message out of turn")),
        }
    }
}

pub(crate) fn unreadable_upload(error: &io::Error) -> Reply {
    Reply::Done(dict! { "failed" => true, "msg" => format!("Unable to read the file to send: {error}") })
}

fn save(stream: &mut (impl Read + ?Sized), first: (Message, Vec<u8>), path: &Path) -> io::Result<io::Result<()>> {
    Ok(match Download::start(path) {
        Ok(mut download) => wire::read_chunks(stream, first, &mut download.file)?.and_then(|()| download.finish()),
        Err(error) => wire::read_chunks(stream, first, &mut io::sink())?.and(Err(error)),
    })
}
