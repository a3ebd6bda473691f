//! A file that a run writes as it goes.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// A file that cannot be written must not end a rollout, so its first error is shown and the rest is dropped.
pub(super) struct OutputFile {
    path: PathBuf,
    writer: Option<BufWriter<File>>,
}

impl OutputFile {
    pub fn new(path: &Path, file: File) -> OutputFile {
        OutputFile { path: path.to_owned(), writer: Some(BufWriter::new(file)) }
    }

    pub fn write_line(&mut self, line: &str) {
        self.attempt(|writer| writeln!(writer, "{line}"));
    }

    pub fn flush(&mut self) {
        self.attempt(BufWriter::flush);
    }

    fn attempt(&mut self, write: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>) {
        if let Some(Err(error)) = self.writer.as_mut().map(write) {
            self.writer = None;
            super::print_error(&format!("cannot write to {}, which stays incomplete: {error}", self.path.display()));
        }
    }
}

impl Drop for OutputFile {
    fn drop(&mut self) {
        self.flush();
    }
}
