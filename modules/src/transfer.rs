//! File content between the controller and a module, wherever the module runs.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use crate::Scratch;
use crate::host::{digest, files};
use crate::request::{OnOutput, Request, Stream, Upload};
use crate::wire::{CHUNK, Offer};

/// How a module receives files from the controller and sends files to it.
pub(crate) trait Transfer {
    /// Writes the request's upload to `sink`.
    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()>;
    /// Sends `content` to the request's download.
    fn send(&mut self, content: &mut dyn Read) -> io::Result<()>;
    /// Passes on a piece of a program's output.
    fn show(&mut self, _stream: Stream, _output: &[u8]) {}

    /// Whether the module has to go on whatever happens to the connection.
    fn is_durable(&self) -> bool {
        false
    }

    /// Whether the controller has gone, so that nobody waits for the result.
    fn has_hung_up(&self) -> bool {
        false
    }
}

impl Upload {
    pub(crate) fn open(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Upload::Bytes(bytes) => Box::new(&bytes[..]),
            Upload::File(path) => Box::new(File::open(path)?),
        })
    }

    /// Its description, and its content if that is small enough to travel with the request.
    pub(crate) fn offer(&self) -> io::Result<(Offer, Vec<u8>)> {
        let (mut content, mut head) = (self.open()?, Vec::new());
        content.by_ref().take(CHUNK as u64 + 1).read_to_end(&mut head)?;
        let (checksum, size) = digest::of_stream("sha1", &mut head.as_slice().chain(content))?;
        let offer = Offer { size, checksum, inline: size <= CHUNK as u64 };
        head.truncate(if offer.inline { CHUNK } else { 0 });
        Ok((offer, head))
    }
}

/// A file being downloaded from a host. It takes its name only when it is complete.
pub(crate) struct Download<'a> {
    pub file: File,
    destination: &'a Path,
    folder: Scratch,
}

impl Download<'_> {
    const PART: &'static str = "part";

    pub fn start(destination: &Path) -> io::Result<Download<'_>> {
        fs::create_dir_all(files::folder_of(destination))?;
        let folder = Scratch::new_in(files::folder_of(destination))?;
        let mode = destination.metadata().map_or(0o666, |old| old.mode());
        let file = File::options().write(true).create_new(true).mode(mode).open(folder.path().join(Self::PART))?;
        Ok(Download { file, destination, folder })
    }

    pub fn finish(self) -> io::Result<()> {
        fs::rename(self.folder.path().join(Self::PART), self.destination)
    }
}

/// The transfer of a module that runs in the controller's process.
pub(crate) struct Local<'a>(pub &'a Request, pub OnOutput<'a>);

impl Transfer for Local<'_> {
    fn show(&mut self, stream: Stream, output: &[u8]) {
        self.1(stream, output);
    }

    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()> {
        let upload = self.0.upload.as_ref().ok_or_else(|| io::Error::other("no content was sent"))?;
        io::copy(&mut upload.open()?, sink).map(drop)
    }

    fn send(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let mut download = Download::start(self.0.download.as_deref().ok_or(io::ErrorKind::InvalidInput)?)?;
        io::copy(content, &mut download.file)?;
        download.finish()
    }
}
