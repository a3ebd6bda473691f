//! The file system that the file modules work on: the machine's own, or that of a simulated host.
//!
//! A module that can be simulated reaches files only through here.

mod memory;
mod metadata;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Cursor, Read, Write};
use std::os::unix::fs::{self as unix, DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, UTIME_OMIT};
use rustix::io::Errno;
use understudy_compat::scratch::Scratch;
use walkdir::WalkDir;

use self::memory::Content;
pub(crate) use self::memory::{Disk, UMASK};
pub(crate) use self::metadata::{Metadata, Time};

/// A program's exit status, standard output and standard error.
pub(crate) type Exit = (i32, String, String);
/// Stands in for every program, given its words and its input.
pub(crate) type Programs = fn(&[String], &[u8]) -> Exit;

/// All that a module can see of a simulated host.
#[derive(Clone, Default)]
pub(crate) struct Simulation {
    pub disk: Disk,
    pub environment: BTreeMap<&'static str, String>,
    pub units: BTreeMap<String, Unit>,
    pub programs: Option<Programs>,
}

/// A service of a simulated host.
#[derive(Clone, Copy, Default)]
pub(crate) struct Unit {
    pub is_active: bool,
    pub is_enabled: bool,
    pub is_masked: bool,
}

thread_local! {
    static SIMULATION: RefCell<Option<Simulation>> = const { RefCell::new(None) };
}

/// Has this thread work on `simulation` until `work` ends.
pub(crate) fn simulate<T>(simulation: &mut Simulation, work: impl FnOnce() -> T) -> T {
    struct Entered<'a>(&'a mut Simulation);
    impl Drop for Entered<'_> {
        fn drop(&mut self) {
            *self.0 = SIMULATION.take().unwrap_or_default();
        }
    }
    SIMULATION.set(Some(std::mem::take(simulation)));
    let _entered = Entered(simulation);
    work()
}

/// `None` on a real host.
pub(crate) fn simulated<T>(work: impl FnOnce(&mut Simulation) -> T) -> Option<T> {
    SIMULATION.with_borrow_mut(|simulation| simulation.as_mut().map(work))
}

pub(crate) fn is_simulated() -> bool {
    simulated(|_| ()).is_some()
}

fn either<T>(path: impl AsRef<Path>, memory: impl FnOnce(&mut Disk, &Path) -> T, real: impl FnOnce(&Path) -> T) -> T {
    simulated(|simulation| memory(&mut simulation.disk, path.as_ref())).unwrap_or_else(|| real(path.as_ref()))
}

pub(crate) fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    either(path, |disk, path| disk.metadata(path, true), |path| path.metadata().map(Into::into))
}

pub(crate) fn symlink_metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    either(path, |disk, path| disk.metadata(path, false), |path| path.symlink_metadata().map(Into::into))
}

pub(crate) fn exists(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok()
}

pub(crate) fn is_dir(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok_and(|found| found.is_dir())
}

pub(crate) fn is_file(path: impl AsRef<Path>) -> bool {
    metadata(path).is_ok_and(|found| found.is_file())
}

pub(crate) fn is_symlink(path: impl AsRef<Path>) -> bool {
    symlink_metadata(path).is_ok_and(|found| found.is_symlink())
}

pub(crate) fn can_access(path: impl AsRef<Path>, access: Access) -> bool {
    let allows = |found: Metadata| access != Access::EXEC_OK || found.is_dir() || found.mode & 0o111 != 0;
    either(
        path,
        |disk, path| disk.metadata(path, true).is_ok_and(allows),
        |path| rustix::fs::access(path, access).is_ok(),
    )
}

pub(crate) fn absolute(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    either(path, |disk, path| Ok(disk.working_folder.join(path)), |path| std::path::absolute(path))
}

pub(crate) fn open(path: impl AsRef<Path>) -> io::Result<Box<dyn Read>> {
    either(
        path,
        |disk, path| Ok(Box::new(Cursor::new(disk.read(path)?)) as _),
        |path| Ok(Box::new(File::open(path)?) as _),
    )
}

pub(crate) fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    either(path, |disk, path| Ok(disk.read(path)?.to_vec()), |path| fs::read(path))
}

pub(crate) fn read_link(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    either(path, |disk, path| disk.read_link(path), |path| path.read_link())
}

/// The paths in a folder, in no order.
pub(crate) fn read_dir(path: impl AsRef<Path>) -> io::Result<Vec<PathBuf>> {
    either(path, |disk, path| disk.read_dir(path), |path| Ok(path.read_dir()?.flatten().map(|it| it.path()).collect()))
}

/// A file that is being written.
pub(crate) enum Sink {
    Real(File),
    Memory(Vec<u8>),
}

impl Sink {
    /// Appends a file's content. Between real files, the kernel does the copying.
    pub fn copy_from(&mut self, source: &Path) -> io::Result<()> {
        match self {
            Sink::Real(file) => io::copy(&mut File::open(source)?, file).map(drop),
            Sink::Memory(bytes) => open(source)?.read_to_end(bytes).map(drop),
        }
    }
}

impl Write for Sink {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        match self {
            Sink::Real(file) => file.write(chunk),
            Sink::Memory(bytes) => bytes.write(chunk),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Makes or empties a file, and has `fill` write it.
pub(crate) fn write(path: impl AsRef<Path>, fill: impl FnOnce(&mut Sink) -> io::Result<()>) -> io::Result<()> {
    let mut sink = if is_simulated() { Sink::Memory(Vec::new()) } else { Sink::Real(File::create(&path)?) };
    fill(&mut sink)?;
    let Sink::Memory(bytes) = sink else { return Ok(()) };
    either(path, |disk, path| disk.write(path, bytes.into()), |_| Ok(()))
}

/// Makes an empty file that only its owner can read. The name must be free.
pub(crate) fn create_private(path: &Path) -> io::Result<()> {
    let real = |path: &Path| File::options().write(true).create_new(true).mode(0o600).open(path).map(drop);
    either(path, |disk, path| disk.make(path, Content::File([].into()), 0o600), real)
}

/// The umask applies to `mode`.
pub(crate) fn create_dir(path: impl AsRef<Path>, mode: u32) -> io::Result<()> {
    let real = |path: &Path| fs::DirBuilder::new().mode(mode).create(path);
    either(path, |disk, path| disk.make(path, Content::Folder(BTreeMap::new()), mode & !UMASK), real)
}

pub(crate) fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    if !is_simulated() {
        return fs::create_dir_all(path);
    }
    let create = || create_dir(path, 0o777).or_else(|error| if is_dir(path) { Ok(()) } else { Err(error) });
    match (create(), path.parent()) {
        _ if path.as_os_str().is_empty() => Ok(()),
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            create_dir_all(parent).and_then(|()| create())
        }
        (outcome, _) => outcome,
    }
}

pub(crate) fn symlink(target: &Path, path: &Path) -> io::Result<()> {
    either(path, |disk, path| disk.make(path, Content::Link(target.into()), 0o777), |path| unix::symlink(target, path))
}

pub(crate) fn hard_link(source: &Path, path: &Path) -> io::Result<()> {
    either(path, |disk, path| disk.hard_link(source, path), |path| fs::hard_link(source, path))
}

pub(crate) fn rename(from: &Path, to: &Path) -> io::Result<()> {
    either(from, |disk, from| disk.rename(from, to), |from| fs::rename(from, to))
}

pub(crate) fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    either(path, |disk, path| disk.remove(path, |entries| entries.map(|_| Errno::ISDIR)), |path| fs::remove_file(path))
}

pub(crate) fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    let objection =
        |entries: Option<usize>| entries.map_or(Some(Errno::NOTDIR), |n| (n > 0).then_some(Errno::NOTEMPTY));
    either(path, |disk, path| disk.remove(path, objection), |path| fs::remove_dir(path))
}

pub(crate) fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    either(path, |disk, path| disk.remove(path, |_| None), |path| fs::remove_dir_all(path))
}

pub(crate) fn chmod(path: impl AsRef<Path>, mode: u32) -> io::Result<()> {
    let real = |path: &Path| fs::set_permissions(path, Permissions::from_mode(mode & 0o7777));
    either(path, |disk, path| disk.status_mut(path, true).map(|status| status.mode = mode & 0o7777), real)
}

pub(crate) fn lchown(path: impl AsRef<Path>, uid: Option<u32>, gid: Option<u32>) -> io::Result<()> {
    either(path, |disk, path| disk.chown(path, uid, gid), |path| unix::lchown(path, uid, gid))
}

pub(crate) fn set_times(path: &Path, times: &Timestamps) -> io::Result<()> {
    let choose = |wanted: Timespec, old: Time| match wanted.tv_nsec {
        UTIME_OMIT => old,
        UTIME_NOW => memory::now(),
        nanoseconds => (wanted.tv_sec, nanoseconds as _),
    };
    let set = |status: &mut Metadata| {
        (status.atime, status.mtime) =
            (choose(times.last_access, status.atime), choose(times.last_modification, status.mtime));
    };
    let real = |path: &Path| Ok(rustix::fs::utimensat(CWD, path, times, AtFlags::empty())?);
    either(path, |disk, path| disk.status_mut(path, true).map(set), real)
}

/// Has `make` create something in `folder`, under a random name between two affixes.
pub(crate) fn make_unique(
    folder: &Path,
    [prefix, suffix]: [&str; 2],
    make: impl FnMut(&Path) -> io::Result<()>,
) -> io::Result<PathBuf> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(prefix).suffix(suffix).rand_bytes(8).disable_cleanup(true);
    Ok(builder.make_in(absolute(folder)?, make)?.path().to_owned())
}

/// Puts a file or link at `path` in one step: `make` creates it in `folder`, and `complete` does the rest before the rename.
pub(crate) fn replace(
    path: &Path,
    folder: &Path,
    make: impl FnMut(&Path) -> io::Result<()>,
    complete: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<()> {
    let draft = make_unique(folder, [".tmp", ""], make)?;
    complete(&draft).and_then(|()| rename(&draft, path)).inspect_err(|_| drop(remove_file(&draft)))
}

/// A private folder that is removed when this is dropped.
pub(crate) enum TempFolder {
    Real(Scratch),
    Memory(PathBuf),
}

impl TempFolder {
    pub fn new_in(parent: &Path) -> io::Result<TempFolder> {
        match is_simulated() {
            true => make_unique(parent, [".understudy-", ""], |path| create_dir(path, 0o700)).map(TempFolder::Memory),
            false => Scratch::new_in(parent).map(TempFolder::Real),
        }
    }

    pub fn path(&self) -> &Path {
        match self {
            TempFolder::Real(scratch) => scratch.path(),
            TempFolder::Memory(path) => path,
        }
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if let TempFolder::Memory(path) = self {
            simulated(|simulation| simulation.disk.remove(path, |_| None));
        }
    }
}

/// A path that [`walk`] came to.
pub(crate) struct Entry {
    pub path: PathBuf,
    pub depth: usize,
    /// Whether it is a link that the walk does not follow.
    pub is_link: bool,
}

/// `top` and all below it, each folder before what it holds.
pub(crate) fn walk(top: &Path, follows_links: bool) -> Box<dyn Iterator<Item = io::Result<Entry>>> {
    if !is_simulated() {
        return Box::new(WalkDir::new(top).follow_links(follows_links).into_iter().map(|entry| {
            let entry = entry?;
            let (depth, is_link) = (entry.depth(), entry.file_type().is_symlink() && entry.depth() > 0);
            Ok(Entry { path: entry.into_path(), depth, is_link })
        }));
    }
    let mut left = vec![(top.to_owned(), 0)];
    let visit = move |path: PathBuf, depth: usize, left: &mut Vec<(PathBuf, usize)>| {
        let found = if follows_links || depth == 0 { metadata(&path) } else { symlink_metadata(&path) }?;
        if found.is_dir() {
            if path.ancestors().skip(1).take(depth).any(|above| metadata(above).is_ok_and(|it| it.ino == found.ino)) {
                return Err(Errno::LOOP.into());
            }
            left.extend(read_dir(&path)?.into_iter().rev().map(|below| (below, depth + 1)));
        }
        Ok(Entry { path, depth, is_link: found.is_symlink() })
    };
    Box::new(std::iter::from_fn(move || left.pop().map(|(path, depth)| visit(path, depth, &mut left))))
}
