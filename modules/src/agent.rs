//! The host's half of the protocol.

use std::fs::File;
use std::io::{self, BufReader, PipeReader, Read, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use std::sync::OnceLock;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use understudy_compat::dict;

use crate::Scratch;
use crate::builtin::internal;
use crate::host::login::LoginWatch;
use crate::host::working_folder;
use crate::receipt::{self, Receipts};
pub use crate::request::{NEWER_RULES, RECEIPT, SHOWS_OUTPUT};
use crate::request::{Reply, Request, Stream};
use crate::task::POLL_INTERVAL;
use crate::transfer::Transfer;
use crate::wire::{self, Message, Offer};
use crate::{ahead, dispatch, job};

/// The argument for an agent that `sudo` or `su` has started. It then declines with [`STALE_LOGIN`] when need be.
pub const WATCH_LOGIN: &str = "--watch-login";
/// The reason with which an agent declines every request once a new login could differ from its own.
pub const STALE_LOGIN: &str = "understudy.stale-login";

/// Runs the agent on standard input and output.
pub fn main() -> ExitCode {
    let is_job = std::env::args_os().nth(1).is_some_and(|argument| argument == job::FLAG);
    match if is_job { job::run(dispatch::run_local) } else { serve_standard_streams() } {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "understudy agent: {error}");
            ExitCode::FAILURE
        }
    }
}

fn serve_standard_streams() -> io::Result<()> {
    hang_up_on_signals()?;
    // `Stdout` would split a frame at its last newline.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let login = std::env::args_os().any(|argument| argument == WATCH_LOGIN).then(LoginWatch::start);
    serve_login(io::stdin(), &mut output, login)
}

/// Makes SIGHUP, SIGINT and SIGTERM look like the end of the connection, so that the agent cleans up.
fn hang_up_on_signals() -> io::Result<()> {
    static ENDED_PIPE: OnceLock<PipeReader> = OnceLock::new();
    extern "C" fn hang_up(_signal: std::ffi::c_int) {
        let _ = ENDED_PIPE.get().map(rustix::stdio::dup2_stdin);
    }
    let _ = ENDED_PIPE.set(io::pipe()?.0);
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler makes one system call, and neither allocates nor locks. rustix cannot set handlers.
        unsafe {
            if libc::signal(signal, libc::SIG_IGN) == libc::SIG_DFL {
                libc::signal(signal, hang_up as *const () as libc::sighandler_t);
            }
        }
    }
    Ok(())
}

/// Says hello, then answers requests until `input` closes.
pub fn serve(input: impl Read + AsFd, output: &mut dyn Write) -> io::Result<()> {
    serve_login(input, output, None)
}

fn serve_login(input: impl Read + AsFd, output: &mut dyn Write, mut login: Option<LoginWatch>) -> io::Result<()> {
    wire::write_hello(output)?;
    let mut remote = Remote { input: BufReader::new(input), output, inline: None, is_durable: false, is_broken: false };
    let (mut staged, mut receipts) = (Staged::default(), Receipts::default());
    loop {
        let (mut request, offer, body) = match wire::read_frame(&mut remote.input) {
            Ok((Message::Request { request, offer }, body)) => (request, offer, body),
            Ok(_) => return Err(wire::violation("expected a request")),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error),
        };
        let following = request.args.remove(ahead::KEY);
        remote.inline = offer.as_ref().is_some_and(|offer| offer.inline).then_some(body);
        // Staged files go with the agent, so the task that staged them ends under this login.
        staged.folders.retain(|folder| folder.path().exists());
        let is_stale = staged.folders.is_empty()
            && request.module != internal::COLLECT
            && login.as_mut().is_some_and(LoginWatch::is_stale);
        // A background job outlives its request, so it finds a folder by itself.
        let _folder = request.background.is_none().then(working_folder::make_usable);
        let reply = match request.args.get_str(RECEIPT) {
            _ if is_stale => Reply::Declined(STALE_LOGIN.into()),
            Some(name) if request.module == internal::STAGE => {
                staged.needed_by = Some(name.to_owned());
                dispatch::run(&request, offer, &mut remote)
            }
            Some(name) => run_durably(&request, offer, &mut remote, receipts.begin(name)),
            None => dispatch::run(&request, offer, &mut remote),
        };
        let answer = match reply {
            Reply::Declined(reason) => Message::Declined { reason },
            Reply::Done(mut result) => {
                if let Some(following) = following.filter(|_| ahead::left_unchanged(&request, &result)) {
                    result.insert(ahead::KEY, ahead::answer(&following));
                }
                let made = result.get_str("folder").filter(|_| request.module == internal::STAGE);
                staged.folders.extend(made.and_then(|folder| Scratch::reclaim(folder.as_ref())));
                Message::Done { result }
            }
        };
        if remote.has_hung_up() {
            return Ok(());
        }
        // A result over the limit is refused before any of it is written.
        wire::write_frame(remote.output, &answer, &[]).or_else(|error| {
            let result = dict! { "failed" => true, "msg" => format!("The result could not be sent: {error}") };
            wire::write_frame(remote.output, &Message::Done { result }, &[])
        })?;
    }
}

/// Runs a request to its end whatever happens to the connection, and leaves its result in `receipt`.
fn run_durably(
    request: &Request,
    offer: Option<Offer>,
    remote: &mut Remote<impl Read + AsFd>,
    receipt: Option<receipt::Running>,
) -> Reply {
    // A local agent leaves the controller's process group. Under sshd it has a session already.
    let _ = rustix::process::setsid();
    remote.is_durable = true;
    let reply = dispatch::run(request, offer, remote);
    remote.is_durable = false;
    match (&reply, receipt) {
        (Reply::Done(result), Some(receipt)) if !remote.is_broken => receipt.finish(&request.module, result),
        (_, receipt) => receipt.into_iter().for_each(receipt::Running::cancel),
    }
    reply
}

/// The folders that go with the agent.
#[derive(Default)]
struct Staged {
    folders: Vec<Scratch>,
    /// The receipt of the call that reads them, which a Python worker may still be running.
    needed_by: Option<String>,
}

impl Drop for Staged {
    fn drop(&mut self) {
        while !self.folders.is_empty() && self.needed_by.as_deref().is_some_and(receipt::is_busy) {
            std::thread::sleep(POLL_INTERVAL);
        }
    }
}

struct Remote<'a, I> {
    input: BufReader<I>,
    output: &'a mut dyn Write,
    /// The upload, if it came with the request.
    inline: Option<Vec<u8>>,
    is_durable: bool,
    /// Whether the connection failed in an upload, so that the module's failure says nothing of the task.
    is_broken: bool,
}

impl<I: Read + AsFd> Transfer for Remote<'_, I> {
    fn receive(&mut self, sink: &mut dyn Write) -> io::Result<()> {
        if let Some(content) = &self.inline {
            return sink.write_all(content);
        }
        self.is_broken = true;
        wire::write_frame(self.output, &Message::WantUpload, &[])?;
        let first = wire::read_frame(&mut self.input)?;
        let received = wire::read_chunks(&mut self.input, first, sink)?;
        self.is_broken = false;
        received
    }

    fn show(&mut self, stream: Stream, output: &[u8]) {
        let _ = wire::write_frame(self.output, &Message::Chunk, &[&[stream as u8], output].concat());
    }

    fn is_durable(&self) -> bool {
        self.is_durable
    }

    fn send(&mut self, content: &mut dyn Read) -> io::Result<()> {
        wire::write_chunks(self.output, Ok(content))
    }

    fn has_hung_up(&self) -> bool {
        #[cfg(target_os = "linux")]
        let closed = PollFlags::RDHUP;
        #[cfg(not(target_os = "linux"))]
        let closed = PollFlags::HUP;
        !self.is_durable && poll(&mut [PollFd::new(self.input.get_ref(), closed)], Some(&Timespec::default())) == Ok(1)
    }
}
