//! The flags that `lsattr` shows, read without starting it.

use std::path::Path;

use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::ioctl::{Getter, Opcode, opcode};

use super::fs;

/// Letter, bit and Ansible's name for it, in `lsattr`'s order.
const FLAGS: &[(char, u32, &str)] = &[
    ('s', 0x1, "zero"),
    ('u', 0x2, "undelete"),
    ('S', 0x8, "synchronous"),
    ('D', 0x1_0000, "dirsync"),
    ('i', 0x10, "immutable"),
    ('a', 0x20, "append"),
    ('d', 0x40, "nodump"),
    ('A', 0x80, "noatime"),
    ('c', 0x4, "compressed"),
    ('E', 0x800, "encrypted"),
    ('j', 0x4000, "journalled"),
    ('I', 0x1000, "indexed"),
    ('t', 0x8000, "notail"),
    ('T', 0x2_0000, "blockroot"),
    ('e', 0x8_0000, "extents"),
    ('C', 0x80_0000, "nocow"),
    ('x', 0x200_0000, ""),
    ('F', 0x4000_0000, ""),
    ('N', 0x1000_0000, "inline"),
    ('P', 0x2000_0000, ""),
    ('V', 0x10_0000, ""),
    ('m', 0x400, ""),
];

/// Only Linux's files and folders have these flags, and opening a device could have effects.
fn open(path: &Path) -> Option<OwnedFd> {
    let has_flags = cfg!(target_os = "linux") && !fs::is_simulated();
    path.symlink_metadata().ok().filter(|found| has_flags && (found.is_file() || found.is_dir()))?;
    rustix::fs::open(path, OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty()).ok()
}

/// The letters of the flags that are set.
pub(crate) fn letters(path: &Path) -> Option<String> {
    const GET_FLAGS: Opcode = opcode::read::<std::ffi::c_long>(b'f', 1);
    // SAFETY: for this request every file system writes one `int`.
    let set = unsafe { rustix::ioctl::ioctl(open(path)?, Getter::<GET_FLAGS, u32>::new()) }.ok()?;
    Some(FLAGS.iter().filter(|(_, bit, _)| set & bit != 0).map(|(letter, ..)| letter).collect())
}

pub(crate) fn names(letters: &str) -> Vec<&'static str> {
    FLAGS.iter().filter(|(letter, _, name)| letters.contains(*letter) && !name.is_empty()).map(|flag| flag.2).collect()
}

/// The inode's generation number.
pub(crate) fn version(path: &Path) -> Option<u32> {
    const GET_VERSION: Opcode = opcode::read::<std::ffi::c_long>(b'v', 1);
    // SAFETY: for this request every file system writes one `int`.
    unsafe { rustix::ioctl::ioctl(open(path)?, Getter::<GET_VERSION, u32>::new()) }.ok()
}
