//! A two-way stream of bytes to a process on a host.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::retry_on_intr;
use rustix::pty;

/// What a kind of connection provides.
pub trait Stream: Read + Write + Send {
    /// Limits how long a read waits.
    fn set_timeout(&mut self, timeout: Option<Duration>);

    /// Whether nothing has happened on it since the last read, not even its end.
    fn is_quiet(&self) -> bool;

    /// Ends the process's input, while its output can still be read.
    fn end_input(&mut self) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// A process's input, and its output with its errors mixed in.
pub struct Pipe(BufReader<Box<dyn Stream>>);

impl Pipe {
    pub fn new(stream: impl Stream + 'static) -> Pipe {
        Pipe(BufReader::new(Box::new(stream)))
    }

    pub fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.0.get_mut().set_timeout(timeout);
    }

    pub fn is_quiet(&self) -> bool {
        self.0.buffer().is_empty() && self.0.get_ref().is_quiet()
    }

    /// Ends the process's input, and gives it a moment to leave.
    pub fn shutdown(&mut self) {
        self.set_timeout(Some(Duration::from_secs(2)));
        let _ = self.0.get_mut().end_input().and_then(|()| io::copy(&mut self.take(1 << 20), &mut io::sink()));
    }

    /// Starts a process here. It costs one file descriptor.
    pub fn spawn(command: Command) -> io::Result<Pipe> {
        let (ours, theirs) = UnixStream::pair()?;
        Pipe::attach(command, ours.into(), theirs.into())
    }

    /// Starts a process here, on a terminal of its own.
    pub fn spawn_on_terminal(mut command: Command) -> io::Result<Pipe> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let ours = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
        pty::grantpt(&ours)?;
        pty::unlockpt(&ours)?;
        let theirs = rustix::fs::open(pty::ptsname(&ours, Vec::new())?, flags, Mode::empty())?;
        let take_terminal = || {
            rustix::process::setsid()?;
            Ok(rustix::process::ioctl_tiocsctty(rustix::stdio::stdin())?)
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { command.pre_exec(take_terminal) };
        Pipe::attach(command, ours, theirs)
    }

    fn attach(mut command: Command, ours: OwnedFd, theirs: OwnedFd) -> io::Result<Pipe> {
        command.stdin(theirs.try_clone()?).stdout(theirs.try_clone()?).stderr(Stdio::from(theirs));
        Ok(Pipe::new(Process { file: ours.into(), timeout: None, child: Some(command.spawn()?) }))
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.get_mut().write(bytes)
    }

    // Nothing is held back, and libssh2's flush would throw away what has been received.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether `source` has data, or ends, within `timeout`.
pub fn is_readable(source: impl AsFd, timeout: Duration) -> bool {
    is_ready(source, PollFlags::IN, timeout)
}

pub fn is_ready(source: impl AsFd, awaited: PollFlags, timeout: Duration) -> bool {
    let timeout = Timespec::try_from(timeout).ok();
    retry_on_intr(|| poll(&mut [PollFd::new(&source, awaited)], timeout.as_ref())) != Ok(0)
}

struct Process {
    file: File,
    timeout: Option<Duration>,
    child: Option<Child>,
}

impl Read for Process {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.timeout {
            Some(timeout) if !is_readable(&self.file, timeout) => Err(io::ErrorKind::TimedOut.into()),
            _ => self.file.read(buffer),
        }
    }
}

impl Write for Process {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Process {
    fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    fn is_quiet(&self) -> bool {
        !is_readable(&self.file, Duration::ZERO)
    }

    fn end_input(&mut self) -> io::Result<()> {
        Ok(rustix::net::shutdown(&self.file, rustix::net::Shutdown::Write)?)
    }
}

impl Drop for Process {
    // The process leaves when its input closes. Nobody has to wait for that, but it must not stay a zombie.
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = thread::Builder::new().stack_size(64 << 10).spawn(move || child.wait());
        }
    }
}
