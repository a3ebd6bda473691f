//! The protocol between the controller and an agent.
//!
//! A frame is two big-endian 32-bit lengths, then a JSON header of the first length, then raw bytes of the second.
//! The header's `kind` names the [`Message`]. A server starts with [`MAGIC`] and a `hello`. Then, for each request:
//!
//! ```text
//! controller                          agent
//! request (+ a small upload)  ->
//!                             <-      want_upload          only for a large upload, and only if it is needed
//! chunk ... end               ->
//!                             <-      chunk ... end        only if the module sends a file back
//!                             <-      chunk ...            only if output is asked for; each starts with 1 or 2
//!                             <-      done | declined
//! ```

use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use understudy_compat::Dict;

use crate::request::Request;

/// What a server prints first. Whatever a login shell printed before it is skipped.
pub const MAGIC: &[u8] = b"\x01understudy-wire\x02";
/// The version of the protocol, which both ends must share.
pub const VERSION: u32 = 1;
/// The most that a frame's header or body may hold.
pub const MAX_PART: usize = 256 << 20;
/// The most values that a header may hold. Each takes the reader far more memory than its text.
pub const MAX_VALUES: usize = 5_000_000;
/// The size of a streamed chunk, and of the largest upload that travels with its request.
pub const CHUNK: usize = 64 << 10;

/// What is known of an upload before its content is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer {
    /// Its length in bytes.
    pub size: u64,
    /// Its SHA-1, in hexadecimal, which Ansible calls the checksum.
    pub checksum: String,
    /// Whether the content is the body of the request's frame.
    pub inline: bool,
}

/// A frame's header.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Message {
    /// The server is ready.
    Hello {
        /// Its [`VERSION`].
        version: u32,
    },
    /// Run a module.
    Request {
        /// What to run.
        request: Box<Request>,
        /// The upload, if there is one.
        offer: Option<Offer>,
    },
    /// Send the upload's content.
    WantUpload,
    /// The body is the next piece of a file.
    Chunk,
    /// The file is at its end.
    End {
        /// Why it could not be read to the end.
        error: Option<String>,
    },
    /// The module ran.
    Done {
        /// Its result.
        result: Dict,
    },
    /// The module did not run.
    Declined {
        /// Why not.
        reason: String,
    },
}

pub(crate) fn violation(problem: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, problem.into())
}

fn within_limit(length: usize) -> io::Result<u32> {
    let fitting = u32::try_from(length).ok().filter(|_| length <= MAX_PART);
    fitting.ok_or_else(|| violation(format!("a message of {length} bytes is over the limit of {MAX_PART}")))
}

/// Refuses JSON with more than [`MAX_VALUES`] values and lines, without parsing it.
pub fn check_values(json: &[u8]) -> io::Result<()> {
    if json.len() <= MAX_VALUES {
        return Ok(());
    }
    let (mut bytes, mut count, mut is_in_text) = (json.iter(), 0, false);
    while let Some(byte) = bytes.next() {
        match byte {
            b'\n' => count += 1,
            b'"' => is_in_text = !is_in_text,
            b'\\' if is_in_text => count += usize::from(bytes.next() == Some(&b'\n')),
            b',' | b'[' | b'{' if !is_in_text => count += 1,
            _ => {}
        }
    }
    match count {
        ..=MAX_VALUES => Ok(()),
        _ => Err(violation(format!("a message of {count} values is over the limit of {MAX_VALUES}"))),
    }
}

/// Writes one frame, in one write, and flushes it.
pub fn write_frame(stream: &mut (impl Write + ?Sized), header: &impl Serialize, body: &[u8]) -> io::Result<()> {
    let header = serde_json::to_vec(header)?;
    check_values(&header)?;
    let lengths = [within_limit(header.len())?.to_be_bytes(), within_limit(body.len())?.to_be_bytes()];
    stream.write_all(&[lengths.as_flattened(), &header, body].concat())?;
    stream.flush()
}

/// Reads one frame. A closed stream gives [`io::ErrorKind::UnexpectedEof`].
pub fn read_frame<H: DeserializeOwned>(stream: &mut (impl Read + ?Sized)) -> io::Result<(H, Vec<u8>)> {
    let mut lengths = [[0; 4]; 2];
    stream.read_exact(lengths.as_flattened_mut())?;
    let [header_length, body_length] = lengths.map(|bytes| within_limit(u32::from_be_bytes(bytes) as usize));
    let (header_length, body_length) = (header_length?, body_length?);
    let (header, body) = (read_part(stream, header_length)?, read_part(stream, body_length)?);
    check_values(&header)?;
    Ok((serde_json::from_slice(&header)?, body))
}

/// Memory follows what arrives, not what was announced.
fn read_part(stream: &mut (impl Read + ?Sized), length: u32) -> io::Result<Vec<u8>> {
    let mut part = Vec::with_capacity(CHUNK.min(length as usize));
    let read = stream.take(length.into()).read_to_end(&mut part)?;
    if read == length as usize { Ok(part) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// Opens a server's side of the conversation.
pub(crate) fn write_hello(stream: &mut (impl Write + ?Sized)) -> io::Result<()> {
    stream.write_all(MAGIC)?;
    write_frame(stream, &Message::Hello { version: VERSION }, &[])
}

/// Reads the hello of a server whose [`MAGIC`] has been read.
pub fn read_version(stream: &mut (impl Read + ?Sized)) -> io::Result<()> {
    match read_frame(stream)?.0 {
        Message::Hello { version: VERSION } => Ok(()),
        other => Err(violation(format!("expected version {VERSION} of the protocol, and got {other:?}"))),
    }
}

/// Streams `content` as chunks. A failure to read it goes to the other end; the error returned is the stream's.
pub(crate) fn write_chunks(stream: &mut (impl Write + ?Sized), content: io::Result<impl Read>) -> io::Result<()> {
    let mut chunk = vec![0; CHUNK];
    let error = match content {
        Err(error) => Some(error),
        Ok(mut content) => loop {
            match content.read(&mut chunk) {
                Ok(0) => break None,
                Ok(length) => write_frame(stream, &Message::Chunk, &chunk[..length])?,
                Err(error) => break Some(error),
            }
        },
    };
    write_frame(stream, &Message::End { error: error.map(|error| error.to_string()) }, &[])
}

/// Reads chunks to their end, from the frame `first` on, so that the stream stays usable even if `sink` fails.
/// The outer error is the stream's, the inner one that of the sender or of `sink`.
pub(crate) fn read_chunks(
    stream: &mut (impl Read + ?Sized),
    first: (Message, Vec<u8>),
    sink: &mut dyn Write,
) -> io::Result<io::Result<()>> {
    let (mut frame, mut written) = (first, Ok(()));
    loop {
        match frame {
            (Message::Chunk, body) => written = written.and_then(|()| sink.write_all(&body)),
            (Message::End { error: None }, _) => return Ok(written),
            (Message::End { error: Some(error) }, _) => return Ok(Err(io::Error::other(error))),
            _ => return Err(violation("expected a chunk of a file")),
        }
        frame = read_frame(stream)?;
    }
}
