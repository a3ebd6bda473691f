//! One command's stream on a libssh2 connection.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::PollFlags;
use ssh2::BlockDirections;

use super::keepalive::Keepalive;
use crate::pipe::{Stream, is_readable, is_ready};

pub(super) const DISCONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// sshd copies all that a command has not yet read each time more arrives, so filling its window of 2 MiB costs it
/// more than a whole login. A channel's first bytes therefore keep a smaller backlog.
const PACED_BYTES: usize = 16 << 20;
const MAX_BACKLOG: u32 = 384 << 10;
/// A server that reports no progress for this long gets its full window.
const PACING_PATIENCE: Duration = Duration::from_millis(250);

pub(super) fn set_timeout(ssh: &ssh2::Session, timeout: Option<Duration>) {
    ssh.set_timeout(timeout.map_or(0, |timeout| timeout.as_millis().try_into().unwrap_or(u32::MAX)));
}

pub(super) struct Channel {
    channel: ssh2::Channel,
    ssh: ssh2::Session,
    socket: Arc<TcpStream>,
    keepalive: Keepalive,
    timeout: Option<Duration>,
    widest_window: u32,
    left_to_pace: usize,
}

impl Channel {
    pub(super) fn new(
        channel: ssh2::Channel,
        ssh: ssh2::Session,
        socket: Arc<TcpStream>,
        keepalive: Keepalive,
    ) -> Channel {
        Channel { channel, ssh, socket, keepalive, timeout: None, widest_window: 0, left_to_pace: PACED_BYTES }
    }

    /// Repeats `step` until it gets through, for as long as sshd shows signs of life.
    fn persist<T>(&mut self, mut step: impl FnMut(&mut ssh2::Channel) -> io::Result<T>) -> io::Result<T> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.ssh.set_blocking(false);
        let outcome = loop {
            match step(&mut self.channel) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                outcome => break outcome,
            }
            if let Err(error) = self.await_socket(deadline) {
                break Err(error);
            }
        };
        self.ssh.set_blocking(true);
        outcome
    }

    /// The kernel's own probes would be answered for a frozen sshd, and by a proxy whose far side is gone.
    fn await_socket(&self, deadline: Option<Instant>) -> io::Result<()> {
        let awaited = match self.ssh.block_directions() {
            BlockDirections::Outbound => PollFlags::OUT,
            BlockDirections::Both => PollFlags::IN | PollFlags::OUT,
            BlockDirections::Inbound | BlockDirections::None => PollFlags::IN,
        };
        for _ in 0..self.keepalive.count {
            let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            if !left.is_zero() && is_ready(&self.socket, awaited, left.min(self.keepalive.interval)) {
                return Ok(());
            } else if left <= self.keepalive.interval {
                return Err(io::ErrorKind::TimedOut.into());
            }
            self.probe()?;
        }
        // Goodbyes would wait in vain too.
        let _ = self.socket.shutdown(std::net::Shutdown::Both);
        Err(io::Error::other(format!("no sign of life for {} seconds", self.keepalive.limit().as_secs())))
    }

    /// Asks sshd for an answer, unless the question would be stuck half sent.
    fn probe(&self) -> io::Result<()> {
        if is_ready(&self.socket, PollFlags::OUT, Duration::ZERO) {
            self.ssh.set_keepalive(true, 1);
            let sent = self.ssh.keepalive_send();
            self.ssh.set_keepalive(false, 0);
            sent?;
        }
        Ok(())
    }

    fn await_small_backlog(&mut self) {
        while self.left_to_pace > 0 {
            let window = self.channel.write_window().remaining;
            self.widest_window = self.widest_window.max(window);
            if self.widest_window - window <= MAX_BACKLOG {
                return;
            }
            // Reading nothing lets libssh2 take in the server's reports.
            self.ssh.set_blocking(false);
            let is_open = self.channel.read(&mut []).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock);
            self.ssh.set_blocking(true);
            let has_progressed = self.channel.write_window().remaining > window;
            if !is_open || !(has_progressed || is_readable(&self.socket, PACING_PATIENCE)) {
                self.left_to_pace = 0;
            }
        }
    }
}

impl Read for Channel {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.persist(|channel| channel.read(buffer))
    }
}

impl Write for Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.await_small_backlog();
        let written = self.persist(|channel| channel.write(bytes))?;
        self.left_to_pace = self.left_to_pace.saturating_sub(written);
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Stream for Channel {
    fn set_timeout(&mut self, timeout: Option<Duration>) {
        self.timeout = timeout;
    }

    fn is_quiet(&self) -> bool {
        !self.channel.eof() && !is_readable(&self.socket, Duration::ZERO)
    }

    fn end_input(&mut self) -> io::Result<()> {
        self.persist(|channel| Ok(channel.send_eof()?))
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        set_timeout(&self.ssh, Some(DISCONNECT_TIMEOUT));
    }
}
