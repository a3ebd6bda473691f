//! A file system in memory, which answers as Linux answers root.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::io::Errno;

use super::metadata::{Metadata, Time};

pub(crate) const UMASK: u32 = 0o022;
const ROOT: usize = 0;
const MAX_LINKS: u32 = 40;
const BLOCK: u64 = 4096;
const SET_UID: u32 = 0o4000;
const SET_GID: u32 = 0o2000;

#[derive(Clone)]
pub(super) enum Content {
    File(Arc<[u8]>),
    Folder(BTreeMap<OsString, usize>),
    Link(PathBuf),
}

#[derive(Clone)]
struct Inode {
    content: Content,
    /// Its `mode` holds only the permissions.
    status: Metadata,
}

/// Where a path leads: a name in a folder, and what has that name.
struct Place {
    folder: usize,
    name: OsString,
    inode: Option<usize>,
}

#[derive(Clone)]
pub(crate) struct Disk {
    inodes: Vec<Inode>,
    /// The user and group that new files get.
    pub owner: (u32, u32),
    /// Where relative paths start.
    pub working_folder: PathBuf,
}

pub(super) fn now() -> Time {
    let since = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    (since.as_secs() as i64, since.subsec_nanos().into())
}

impl Default for Disk {
    fn default() -> Disk {
        let status = Metadata { mode: 0o755, nlink: 1, ..Metadata::default() };
        let root = Inode { content: Content::Folder(BTreeMap::new()), status };
        Disk { inodes: vec![root], owner: (0, 0), working_folder: "/".into() }
    }
}

impl Disk {
    fn entries(&self, inode: usize) -> io::Result<&BTreeMap<OsString, usize>> {
        match &self.inodes[inode].content {
            Content::Folder(entries) => Ok(entries),
            _ => Err(Errno::NOTDIR.into()),
        }
    }

    fn locate(&self, path: &Path, follows: bool) -> io::Result<Place> {
        let bytes = path.as_os_str().as_bytes();
        if bytes.is_empty() {
            return Err(Errno::NOENT.into());
        }
        let wants_folder = bytes.ends_with(b"/") || bytes.ends_with(b"/.");
        let parts = |path: &Path| -> Vec<OsString> {
            let named = path.components().rev().filter(|part| *part != Component::CurDir);
            named.map(|part| part.as_os_str().to_owned()).collect()
        };
        let (mut left, mut above, mut links) = (parts(&self.working_folder.join(path)), Vec::<Place>::new(), 0);
        while let Some(name) = left.pop() {
            if name == "/" {
                above.clear();
                continue;
            }
            let folder = above.last().map_or(Some(ROOT), |place| place.inode).ok_or(Errno::NOENT)?;
            let inode = self.entries(folder)?.get(&name).copied();
            match inode.map(|inode| &self.inodes[inode].content) {
                _ if name == ".." => drop(above.pop()),
                Some(Content::Link(_)) if links == MAX_LINKS => return Err(Errno::LOOP.into()),
                Some(Content::Link(target)) if follows || wants_folder || !left.is_empty() => {
                    links += 1;
                    left.extend(parts(target));
                }
                _ => above.push(Place { folder, name, inode }),
            }
        }
        let place = above.pop().unwrap_or(Place { folder: ROOT, name: OsString::new(), inode: Some(ROOT) });
        place.inode.filter(|_| wants_folder).map(|inode| self.entries(inode)).transpose()?;
        Ok(place)
    }

    fn find(&self, path: &Path, follows: bool) -> io::Result<usize> {
        Ok(self.locate(path, follows)?.inode.ok_or(Errno::NOENT)?)
    }

    /// Gives the name to another inode, or to none.
    fn bind(&mut self, place: &Place, inode: Option<usize>) {
        let folder = &mut self.inodes[place.folder];
        folder.status.mtime = now();
        let Content::Folder(entries) = &mut folder.content else { return };
        let old = match inode {
            Some(inode) => entries.insert(place.name.clone(), inode),
            None => entries.remove(&place.name),
        };
        inode.into_iter().for_each(|new| self.inodes[new].status.nlink += 1);
        old.into_iter().for_each(|old| self.inodes[old].status.nlink -= 1);
    }

    fn vacancy(&self, path: &Path) -> io::Result<Place> {
        Ok(Some(self.locate(path, false)?).filter(|place| place.inode.is_none()).ok_or(Errno::EXIST)?)
    }

    fn add(&mut self, place: &Place, content: Content, mut mode: u32) {
        let (folder, (uid, mut gid), time) = (self.inodes[place.folder].status, self.owner, now());
        if folder.mode & SET_GID != 0 {
            gid = folder.gid;
            mode |= if matches!(content, Content::Folder(_)) { SET_GID } else { 0 };
        }
        let status = Metadata { mode, uid, gid, atime: time, mtime: time, ctime: time, ..Metadata::default() };
        self.inodes.push(Inode { content, status });
        self.bind(place, Some(self.inodes.len() - 1));
    }

    pub(super) fn make(&mut self, path: &Path, content: Content, mode: u32) -> io::Result<()> {
        self.vacancy(path).map(|place| self.add(&place, content, mode))
    }

    pub(super) fn metadata(&self, path: &Path, follows: bool) -> io::Result<Metadata> {
        let number = self.find(path, follows)?;
        let Inode { content, status } = &self.inodes[number];
        let (kind, size, nlink) = match content {
            Content::File(bytes) => (0o100_000, bytes.len() as u64, status.nlink),
            Content::Link(target) => (0o120_000, target.as_os_str().len() as u64, status.nlink),
            Content::Folder(entries) => {
                (0o040_000, BLOCK, 2 + entries.values().filter(|inode| self.entries(**inode).is_ok()).count() as u64)
            }
        };
        let (mode, ino, blocks) = (kind | status.mode, number as u64 + 2, size.div_ceil(BLOCK) * 8);
        Ok(Metadata { mode, size, nlink, ino, blocks, dev: 1, blksize: BLOCK, ..*status })
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        match &self.inodes[self.find(path, true)?].content {
            Content::File(bytes) => Ok(bytes.clone()),
            _ => Err(Errno::ISDIR.into()),
        }
    }

    pub(super) fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        match &self.inodes[self.find(path, false)?].content {
            Content::Link(target) => Ok(target.clone()),
            _ => Err(Errno::INVAL.into()),
        }
    }

    pub(super) fn read_dir(&self, path: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(self.entries(self.find(path, true)?)?.keys().map(|name| path.join(name)).collect())
    }

    pub(super) fn write(&mut self, path: &Path, bytes: Arc<[u8]>) -> io::Result<()> {
        let place = self.locate(path, true)?;
        match place.inode.map(|inode| &mut self.inodes[inode]) {
            Some(Inode { content: Content::File(old), status }) => (*old, status.mtime) = (bytes, now()),
            None if !path.as_os_str().as_bytes().ends_with(b"/") => {
                self.add(&place, Content::File(bytes), 0o666 & !UMASK)
            }
            _ => return Err(Errno::ISDIR.into()),
        }
        Ok(())
    }

    pub(super) fn hard_link(&mut self, source: &Path, path: &Path) -> io::Result<()> {
        let (inode, place) = (self.find(source, false)?, self.vacancy(path)?);
        if self.entries(inode).is_ok() {
            return Err(Errno::PERM.into());
        }
        self.bind(&place, Some(inode));
        Ok(())
    }

    /// Takes a name away, with all below it, unless `objection` has one to the folder's entries or to a file (`None`).
    pub(super) fn remove(&mut self, path: &Path, objection: fn(Option<usize>) -> Option<Errno>) -> io::Result<()> {
        let place = self.locate(path, false)?;
        let inode = place.inode.ok_or(Errno::NOENT)?;
        if let Some(error) = objection(self.entries(inode).ok().map(BTreeMap::len)) {
            return Err(error.into());
        }
        let mut folders = vec![inode];
        while let Some(folder) = folders.pop() {
            for (name, inode) in self.entries(folder).cloned().unwrap_or_default() {
                self.bind(&Place { folder, name, inode: None }, None);
                folders.push(inode);
            }
        }
        self.bind(&place, None);
        Ok(())
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let (source, target) = (self.locate(from, false)?, self.locate(to, false)?);
        let inode = source.inode.ok_or(Errno::NOENT)?;
        let is_folder = self.entries(inode).is_ok();
        match target.inode.map(|old| self.entries(old).ok().map(BTreeMap::len)) {
            _ if target.inode == source.inode => return Ok(()),
            _ if to.ancestors().skip(1).any(|above| self.find(above, true).ok() == Some(inode)) => {
                return Err(Errno::INVAL.into());
            }
            Some(Some(_)) if !is_folder => return Err(Errno::ISDIR.into()),
            Some(Some(1..)) => return Err(Errno::NOTEMPTY.into()),
            Some(None) if is_folder => return Err(Errno::NOTDIR.into()),
            _ => {}
        }
        self.bind(&target, Some(inode));
        self.bind(&source, None);
        Ok(())
    }

    pub(super) fn status_mut(&mut self, path: &Path, follows: bool) -> io::Result<&mut Metadata> {
        let inode = self.find(path, follows)?;
        self.inodes[inode].status.ctime = now();
        Ok(&mut self.inodes[inode].status)
    }

    pub(super) fn chown(&mut self, path: &Path, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
        let is_file = self.metadata(path, false)?.is_file();
        let status = self.status_mut(path, false)?;
        (status.uid, status.gid) = (uid.unwrap_or(status.uid), gid.unwrap_or(status.gid));
        if is_file {
            status.mode &= !(SET_UID | if status.mode & 0o010 == 0 { 0 } else { SET_GID });
        }
        Ok(())
    }
}
