//! What `stat(2)` says, of a real or a simulated file.

use std::os::unix::fs::MetadataExt;

use rustix::fs::FileType;

/// Seconds and nanoseconds since the epoch.
pub(crate) type Time = (i64, i64);

#[derive(Clone, Copy, Default)]
pub(crate) struct Metadata {
    /// With the file's type.
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub size: u64,
    pub ino: u64,
    pub dev: u64,
    pub rdev: u64,
    pub nlink: u64,
    pub blocks: u64,
    pub blksize: u64,
    pub atime: Time,
    pub mtime: Time,
    pub ctime: Time,
}

impl Metadata {
    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub fn is_dir(&self) -> bool {
        self.kind() == FileType::Directory
    }

    pub fn is_file(&self) -> bool {
        self.kind() == FileType::RegularFile
    }

    pub fn is_symlink(&self) -> bool {
        self.kind() == FileType::Symlink
    }
}

impl From<std::fs::Metadata> for Metadata {
    fn from(real: std::fs::Metadata) -> Metadata {
        Metadata {
            mode: real.mode(),
            uid: real.uid(),
            gid: real.gid(),
            size: real.size(),
            ino: real.ino(),
            dev: real.dev(),
            rdev: real.rdev(),
            nlink: real.nlink(),
            blocks: real.blocks(),
            blksize: real.blksize(),
            atime: (real.atime(), real.atime_nsec()),
            mtime: (real.mtime(), real.mtime_nsec()),
            ctime: (real.ctime(), real.ctime_nsec()),
        }
    }
}
