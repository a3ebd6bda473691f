//! The side process that hosts plugins on the controller.
//!
//! Any number of conversations share one socket, which a thread at each end reads for them. A few more sockets, the
//! lines, carry one conversation each, which saves waking those two threads for every message.

use std::collections::HashMap;
use std::io::{self, BufReader, IoSlice, Write};
use std::mem::{self, MaybeUninit};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;
use rustix::net::{SendAncillaryBuffer, SendAncillaryMessage, SendFlags, sendmsg};
use understudy_compat::{Value, json};
use understudy_modules::wire;
use understudy_project::plugins::Library;

use crate::package::BRIDGE;

/// Each takes a file descriptor of those that are not counted for hosts.
const LINES: usize = 8;

type Line = BufReader<UnixStream>;

/// Who waits for the frames of each conversation. `None` once the process has ended.
type Listeners = Mutex<Option<HashMap<u64, mpsc::Sender<Vec<u8>>>>>;

pub(crate) struct Process {
    socket: Mutex<UnixStream>,
    listeners: Arc<Listeners>,
    idle_lines: Mutex<Vec<Line>>,
    last_number: AtomicU64,
}

impl Process {
    pub(crate) fn start(library: &Library, config_file: Option<&Path>) -> io::Result<Process> {
        let (mut socket, theirs) = UnixStream::pair()?;
        let mut command = Command::new(&library.python);
        command.args(BRIDGE.arguments()).stdin(OwnedFd::from(theirs));
        let mut child = command.envs(config_file.map(|file| ("ANSIBLE_CONFIG", file))).spawn()?;
        drop(command);
        socket.write_all(BRIDGE.content.as_bytes())?;
        let idle_lines = Mutex::new(send_lines(&socket)?);

        let listeners = Arc::new(Listeners::new(Some(HashMap::new())));
        let (mut incoming, waiting) = (BufReader::new(socket.try_clone()?), listeners.clone());
        thread::Builder::new().name("bridge".into()).spawn(move || {
            while let Ok((number, body)) = wire::read_frame::<u64>(&mut incoming) {
                if let Some(listener) = waiting.lock().as_ref().and_then(|all| all.get(&number)) {
                    let _ = listener.send(body);
                }
            }
            *waiting.lock() = None;
            let _ = incoming.get_ref().shutdown(Shutdown::Both);
            let _ = child.wait();
        })?;
        Ok(Process { socket: Mutex::new(socket), listeners, idle_lines, last_number: AtomicU64::new(0) })
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.listeners.lock().is_none()
    }

    /// A line's thread is not the main one, which some operations need.
    pub(crate) fn converse(&self, may_take_line: bool) -> Conversation<'_> {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        if let Some(line) = may_take_line.then(|| self.idle_lines.lock().pop()).flatten() {
            return Conversation { process: self, number, route: Route::Line(line) };
        }
        let (listener, incoming) = mpsc::channel();
        if let Some(listeners) = self.listeners.lock().as_mut() {
            listeners.insert(number, listener);
        }
        Conversation { process: self, number, route: Route::Shared(incoming) }
    }
}

/// Makes the lines, and sends their other ends through `socket`.
fn send_lines(socket: &UnixStream) -> io::Result<Vec<Line>> {
    let (ours, theirs): (Vec<_>, Vec<_>) = (0..LINES).map(|_| UnixStream::pair()).collect::<io::Result<_>>()?;
    let descriptors: Vec<_> = theirs.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(LINES))];
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    rustix::io::retry_on_intr(|| sendmsg(socket, &[IoSlice::new(&[0])], &mut control, SendFlags::empty()))?;
    Ok(ours.into_iter().map(BufReader::new).collect())
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.socket.lock().shutdown(Shutdown::Both);
    }
}

enum Route {
    Shared(mpsc::Receiver<Vec<u8>>),
    Line(Line),
}

/// One call, with the questions that the plugin asks on the way.
pub(crate) struct Conversation<'a> {
    process: &'a Process,
    number: u64,
    route: Route,
}

impl Conversation<'_> {
    pub(crate) fn send(&mut self, message: &[u8]) -> Result<(), String> {
        let sent = match &mut self.route {
            Route::Shared(_) => wire::write_frame(&mut *self.process.socket.lock(), &self.number, message),
            Route::Line(line) => wire::write_frame(line.get_mut(), &self.number, message),
        };
        sent.map_err(|error| format!("cannot reach the Python process that runs plugins: {error}"))
    }

    pub(crate) fn receive(&mut self) -> Result<Value, String> {
        let answer = match &mut self.route {
            Route::Shared(incoming) => incoming.recv().ok(),
            Route::Line(line) => wire::read_frame::<u64>(line).ok().map(|(_, body)| body),
        };
        let Some(answer) = answer else {
            // The shared socket's thread may not know yet, and the next call has to start a new process.
            *self.process.listeners.lock() = None;
            return Err("the Python process that runs plugins has ended".into());
        };
        json::parse(&String::from_utf8_lossy(&answer))
            .map_err(|error| format!("cannot read a plugin's answer: {error}"))
    }

    /// To be called once the outcome has come. The line of a conversation that broke off is never used again.
    pub(crate) fn finish(mut self) {
        if let Route::Line(line) = mem::replace(&mut self.route, Route::Shared(mpsc::channel().1)) {
            self.process.idle_lines.lock().push(line);
        }
    }
}

impl Drop for Conversation<'_> {
    fn drop(&mut self) {
        if let Some(listeners) = self.process.listeners.lock().as_mut() {
            listeners.remove(&self.number);
        }
    }
}
