//! A program that has started: its input, its outputs and its end.

use crate::request::Stream;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::process::{Pid, Signal, kill_process_group};

use super::{POLL_INTERVAL, Task};

/// The most that is kept of each of a program's two outputs.
const MAX_BYTES: usize = 64 << 20;
/// Any control character counts as the end of a line: each costs the controller many times its size.
const MAX_LINES: usize = 2_000_000;
/// How long output is awaited after a program ends, from children that still hold its pipes.
const LINGER: Duration = Duration::from_secs(1);

/// One of a program's outputs.
pub(super) struct Capture {
    pipe: Option<File>,
    kept: Vec<u8>,
}

impl Capture {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> io::Result<Capture> {
        let pipe = pipe.map(|pipe| File::from(pipe.into()));
        pipe.iter().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
        Ok(Capture { pipe, kept: Vec::new() })
    }

    /// Returns how much it has read.
    fn read_some(&mut self, chunk: &mut [u8]) -> usize {
        match self.pipe.as_mut().map(|pipe| pipe.read(chunk)) {
            Some(Ok(length @ 1..)) => {
                self.kept.extend(&chunk[..length.min(MAX_BYTES + 1 - self.kept.len())]);
                return length;
            }
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => self.pipe = None,
        }
        0
    }

    /// Leaves a reader on the pipe, without which the program would die at its next write.
    fn keep_draining(self) -> io::Result<()> {
        let Some(pipe) = self.pipe else { return Ok(()) };
        ioctl_fionbio(&pipe, false)?;
        Command::new("cat").stdin(pipe).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
    }

    pub fn into_text(self, task: &Task) -> String {
        let line_ends = self.kept.iter().enumerate().filter(|(_, byte)| byte.is_ascii_control());
        let end = line_ends.map(|(at, _)| at).nth(MAX_LINES).unwrap_or(self.kept.len()).min(MAX_BYTES);
        if end < self.kept.len() {
            let limit = format!("{} MiB or {MAX_LINES} lines", MAX_BYTES >> 20);
            task.warn(format!("Output was cut off at {limit}. Redirect it to a file instead."));
        }
        understudy_compat::binary::to_text(&self.kept[..end])
    }
}

pub(super) struct Running<'a> {
    child: Child,
    stdin: Option<ChildStdin>,
    pending_input: &'a [u8],
    outputs: [Capture; 2],
    last_activity: Instant,
}

impl<'a> Running<'a> {
    pub fn new(mut child: Child, input: &'a [u8]) -> io::Result<Running<'a>> {
        let stdin = child.stdin.take();
        stdin.iter().try_for_each(|pipe| ioctl_fionbio(pipe, true))?;
        let outputs = [Capture::new(child.stdout.take())?, Capture::new(child.stderr.take())?];
        Ok(Running { child, stdin, pending_input: input, outputs, last_activity: Instant::now() })
    }

    /// Waits until it ends, or is killed at `deadline`. `None` if it was abandoned, and goes on by itself.
    pub fn wait(mut self, deadline: Option<Instant>, task: &Task) -> io::Result<Option<(ExitStatus, [Capture; 2])>> {
        let (mut chunk, mut ended) = ([0; 32 << 10], None::<Instant>);
        loop {
            if ended.is_none() && self.child.try_wait()?.is_some() {
                ended = Some(Instant::now());
            }
            if ended.is_some_and(|ended| self.open_pipes().is_empty() || ended.elapsed() >= LINGER) {
                break;
            } else if deadline.is_some_and(|deadline| Instant::now() >= deadline || task.is_controller_gone()) {
                let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
                break;
            } else if task.is_controller_gone() {
                // Half of an upgrade is worse than a whole one that nobody saw.
                return self.outputs.into_iter().try_for_each(Capture::keep_draining).map(|()| None);
            }
            self.poll_pipes()?;
            self.write_input();
            for (output, stream) in self.outputs.iter_mut().zip([Stream::Output, Stream::Errors]) {
                let length = output.read_some(&mut chunk);
                if task.shows_output && length > 0 {
                    task.transfer.borrow_mut().show(stream, &chunk[..length]);
                }
            }
        }
        Ok(Some((self.child.wait()?, self.outputs)))
    }

    fn open_pipes(&self) -> Vec<PollFd<'_>> {
        let outputs = self.outputs.iter().flat_map(|output| &output.pipe).map(|pipe| PollFd::new(pipe, PollFlags::IN));
        outputs.chain(self.stdin.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT))).collect()
    }

    fn poll_pipes(&mut self) -> io::Result<()> {
        let mut open = self.open_pipes();
        // Nothing announces the end of a program whose pipes are closed, but it mostly follows at once.
        let timeout =
            if open.is_empty() { (self.last_activity.elapsed() / 4).min(POLL_INTERVAL) } else { POLL_INTERVAL };
        if retry_on_intr(|| poll(&mut open, Timespec::try_from(timeout).ok().as_ref()))? > 0 {
            self.last_activity = Instant::now();
        }
        Ok(())
    }

    fn write_input(&mut self) {
        match self.stdin.as_mut().map(|pipe| pipe.write(self.pending_input)) {
            Some(Ok(written)) if written < self.pending_input.len() => {
                self.pending_input = &self.pending_input[written..]
            }
            Some(Err(error)) if error.kind() == io::ErrorKind::WouldBlock => {}
            _ => self.stdin = None,
        }
    }
}
