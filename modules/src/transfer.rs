//! File content between the controller and a module, wherever the module runs.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::NamedTempFile;

use crate::host::digest;
use crate::wire::{CHUNK, Offer};
use crate::{Request, Upload};

/// A module's way to the controller.
pub(crate) trait Transfer {
    /// Writes the request's upload to `sink`.
    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()>;
    /// Sends `content` to the request's download.
    fn send(&mut self, content: &mut dyn Read) -> io::Result<()>;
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

/// A temporary file beside the request's download, and the name that it takes when it is complete.
pub(crate) fn start_download(request: &Request) -> io::Result<(NamedTempFile, &Path)> {
    let path = request.download.as_deref().ok_or_else(|| io::Error::other("no file was asked for"))?;
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let permissions = path.metadata().map_or(Permissions::from_mode(0o666), |old| old.permissions());
    Ok((tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?, path))
}

/// The transfer of a module that runs in the controller's process.
pub(crate) struct Local<'a>(pub &'a Request);

impl Transfer for Local<'_> {
    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()> {
        let upload = self.0.upload.as_ref().ok_or_else(|| io::Error::other("no content was sent"))?;
        io::copy(&mut upload.open()?, sink).map(drop)
    }

    fn send(&mut self, content: &mut dyn Read) -> io::Result<()> {
        let (mut file, path) = start_download(self.0)?;
        io::copy(content, &mut file)?;
        Ok(file.persist(path).map(drop)?)
    }
}
