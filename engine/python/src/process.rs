//! The side process that hosts plugins on the controller. Many conversations share its one socket.

use std::collections::HashMap;
use std::io::{self, BufReader, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use parking_lot::Mutex;
use understudy_compat::{Value, json};
use understudy_modules::wire;
use understudy_project::plugins::Library;

use crate::package::BRIDGE;

/// Who waits for the frames of each conversation. `None` once the process has ended.
type Listeners = Mutex<Option<HashMap<u64, mpsc::Sender<Vec<u8>>>>>;

pub(crate) struct Process {
    socket: Mutex<UnixStream>,
    listeners: Arc<Listeners>,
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
        Ok(Process { socket: Mutex::new(socket), listeners, last_number: AtomicU64::new(0) })
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.listeners.lock().is_none()
    }

    pub(crate) fn converse(&self) -> Conversation<'_> {
        let number = self.last_number.fetch_add(1, Ordering::Relaxed) + 1;
        let (listener, incoming) = mpsc::channel();
        if let Some(listeners) = self.listeners.lock().as_mut() {
            listeners.insert(number, listener);
        }
        Conversation { process: self, number, incoming }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.socket.lock().shutdown(Shutdown::Both);
    }
}

/// One call, with the questions that the plugin asks on the way.
pub(crate) struct Conversation<'a> {
    process: &'a Process,
    number: u64,
    incoming: mpsc::Receiver<Vec<u8>>,
}

impl Conversation<'_> {
    pub(crate) fn send(&self, message: &Value) -> Result<(), String> {
        let body = json::dump(message, &json::Style::default());
        let sent = wire::write_frame(&mut *self.process.socket.lock(), &self.number, body.as_bytes());
        sent.map_err(|error| format!("cannot reach the Python process that runs plugins: {error}"))
    }

    pub(crate) fn receive(&self) -> Result<Value, String> {
        let answer = self.incoming.recv().map_err(|_| "the Python process that runs plugins has ended")?;
        json::parse(&String::from_utf8_lossy(&answer))
            .map_err(|error| format!("cannot read a plugin's answer: {error}"))
    }
}

impl Drop for Conversation<'_> {
    fn drop(&mut self) {
        if let Some(listeners) = self.process.listeners.lock().as_mut() {
            listeners.remove(&self.number);
        }
    }
}
