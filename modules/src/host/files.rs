//! Looking at files.

use std::path::{Component, Path, PathBuf};

use rustix::fs::FileType;
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, dict};

use super::fs::{self, Metadata, Time};
pub(crate) use super::fs::{can_access, exists};
use super::{accounts, mode, selinux};

const MAX_LINKS: u32 = 64;

/// What is at a path, in the words of the `file` module.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum State {
    Absent,
    File,
    Hard,
    Link,
    Directory,
}

impl State {
    pub fn at(path: impl AsRef<Path>) -> State {
        match fs::symlink_metadata(path) {
            Err(_) => State::Absent,
            Ok(found) if found.is_symlink() => State::Link,
            Ok(found) if found.is_dir() => State::Directory,
            Ok(found) if found.nlink > 1 => State::Hard,
            Ok(_) => State::File,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            State::Absent => "absent",
            State::File => "file",
            State::Hard => "hard",
            State::Link => "link",
            State::Directory => "directory",
        }
    }
}

pub(crate) fn read_text(path: impl AsRef<Path>) -> Option<String> {
    fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// The content of a one-line file, such as those under `/sys`, unless it is empty.
pub(crate) fn read_value(path: impl AsRef<Path>) -> Option<String> {
    read_text(path).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

/// The names in a folder, sorted. One that cannot be read has none.
pub(crate) fn names_in(folder: impl AsRef<Path>) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten();
    let mut names: Vec<_> = entries.map(|entry| entry.file_name().unwrap_or_default().display().to_string()).collect();
    names.sort();
    names
}

/// The text with `\n` for each `\r\n` and each `\r`.
pub(crate) fn unix_endings(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The text after the last slash, which is empty if the path ends in one.
pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The folder that holds `path`.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The absolute path with links resolved. Unlike `canonicalize`, it allows parts that do not exist.
pub(crate) fn real_path(path: impl AsRef<Path>) -> PathBuf {
    fn resolve(resolved: &mut PathBuf, path: &Path, links: &mut u32) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(resolved.pop()),
                part => {
                    resolved.push(part);
                    if let Some(target) = fs::read_link(&resolved).ok().filter(|_| *links < MAX_LINKS) {
                        *links += 1;
                        resolved.pop();
                        resolve(resolved, &target, links);
                    }
                }
            }
        }
    }
    let mut resolved = PathBuf::new();
    resolve(&mut resolved, &fs::absolute(&path).unwrap_or_else(|_| path.as_ref().into()), &mut 0);
    resolved
}

/// What a link leads to if `follow` is set, and otherwise the path itself.
pub(crate) fn followed(path: &Path, follow: bool) -> PathBuf {
    if follow && fs::is_symlink(path) { real_path(path) } else { path.to_owned() }
}

/// Whether anything matches a shell pattern, which starts from `folder` if it is relative.
pub(crate) fn any_match(folder: &Path, pattern: &str) -> bool {
    let start = if pattern.starts_with('/') { Path::new("/") } else { folder };
    let found = pattern.split('/').fold(vec![start.to_owned()], |folders, part| {
        if !part.contains(['*', '?', '[']) {
            return folders.iter().map(|folder| folder.join(part)).collect();
        }
        let matches = |name: &String| (part.starts_with('.') || !name.starts_with('.')) && fnmatch(part, name);
        folders
            .iter()
            .flat_map(|folder| names_in(folder).into_iter().filter(matches).map(|name| folder.join(name)))
            .collect()
    });
    found.iter().any(|path| State::at(path) != State::Absent)
}

/// The keys that a result has about its `path`.
pub(crate) fn describe(path: &Path) -> Dict {
    let Some(found) = fs::symlink_metadata(path).ok().filter(|_| fs::exists(path)) else { return Dict::new() };
    let (uid, gid) = (found.uid, found.gid);
    let mut description = dict! {
        "uid" => uid,
        "gid" => gid,
        "owner" => accounts::user_name(uid),
        "group" => accounts::group_with_id(gid).map_or(gid.to_string(), |group| group.name),
        "mode" => mode::show(found.mode),
        "state" => State::at(path).name(),
        "size" => found.size,
    };
    if selinux::is_enabled() {
        description.insert("secontext", selinux::label(path).join(":"));
    }
    description
}

pub(crate) fn seconds((whole, nanoseconds): Time) -> f64 {
    whole as f64 + nanoseconds as f64 * 1e-9
}

/// The keys that `stat` and `find` share.
pub(crate) fn status(found: &Metadata) -> Dict {
    let kind = found.kind();
    let mut status = dict! {
        "mode" => format!("{:04o}", found.mode & 0o7777),
        "isdir" => kind == FileType::Directory,
        "ischr" => kind == FileType::CharacterDevice,
        "isblk" => kind == FileType::BlockDevice,
        "isreg" => kind == FileType::RegularFile,
        "isfifo" => kind == FileType::Fifo,
        "islnk" => kind == FileType::Symlink,
        "issock" => kind == FileType::Socket,
        "uid" => found.uid,
        "gid" => found.gid,
        "size" => found.size,
        "inode" => found.ino,
        "dev" => found.dev,
        "nlink" => found.nlink,
        "atime" => seconds(found.atime),
        "mtime" => seconds(found.mtime),
        "ctime" => seconds(found.ctime),
    };
    let bits = ["xoth", "woth", "roth", "xgrp", "wgrp", "rgrp", "xusr", "wusr", "rusr"].into_iter().zip(0..);
    for (name, bit) in bits.chain([("isgid", 10), ("isuid", 11)]) {
        status.insert(name, found.mode >> bit & 1 == 1);
    }
    status
}
