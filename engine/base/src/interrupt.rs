//! Ctrl-C and SIGTERM. In a run, the first lets the tasks in flight end and starts no other. Any other ends the program
//! at once, but leaves no temporary folder, and the terminal as it was.

use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::termios::{self, OptionalActions, Termios};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};
use understudy_compat::scratch::Scratch;

use crate::error::{Error, Kind, Result};

const LOOK_EVERY: Duration = Duration::from_millis(50);

const FIRST_INTERRUPTION: &str = "\nThe tasks in flight finish, and no other starts. Ctrl-C again ends the run at once.\n\
    To let a whole batch finish, run with --journal FILE and use `understudy stop FILE`.";

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static IS_IN_RUN: AtomicBool = AtomicBool::new(false);

static WATCH: LazyLock<Result<()>> = LazyLock::new(|| watch().map_err(Error::other));
/// The terminal, with its settings from before the question that is being asked.
static TERMINAL: Mutex<Option<(File, Termios)>> = Mutex::new(None);

fn interruption() -> Error {
    Error::new(Kind::Interrupted, "User interrupted execution")
}

fn watch() -> io::Result<()> {
    let (mut signals, notices) = io::pipe()?;
    for signal in [SIGINT, SIGTERM] {
        // The handler itself sets the flag, so that it is up before a command that got the same Ctrl-C has failed.
        flag::register(signal, IS_INTERRUPTED.clone())?;
        low_level::pipe::register(signal, notices.try_clone()?)?;
    }
    let end_at_once = move || -> io::Result<()> {
        signals.read_exact(&mut [0])?;
        if IS_IN_RUN.load(Ordering::Relaxed) {
            let _ = writeln!(io::stderr(), "{FIRST_INTERRUPTION}");
            signals.read_exact(&mut [0])?;
        }
        restore_terminal();
        Scratch::remove_all();
        low_level::exit(interruption().exit_code().into())
    };
    thread::Builder::new().spawn(end_at_once).map(drop)
}

fn restore_terminal() {
    if let Some((terminal, settings)) = TERMINAL.lock().take() {
        let _ = termios::tcsetattr(terminal, OptionalActions::Now, &settings);
    }
}

/// From now on, a signal that ends the program first removes its temporary folders.
pub fn clean_up_on_exit() -> Result<()> {
    WATCH.clone()
}

/// A run starts, which calls [`check`] before each step.
pub fn listen() -> Result<()> {
    IS_IN_RUN.store(true, Ordering::Relaxed);
    clean_up_on_exit()
}

pub fn check() -> Result<()> {
    if IS_INTERRUPTED.load(Ordering::Relaxed) { Err(interruption()) } else { Ok(()) }
}

/// Sleeps, but not past an interruption.
pub fn sleep(duration: Duration) {
    let began = Instant::now();
    while let (Some(left), Ok(())) = (duration.checked_sub(began.elapsed()), check()) {
        thread::sleep(left.min(LOOK_EVERY));
    }
}

/// Waits for what `read` gets from the user, but not past an interruption.
pub fn await_answer<T: Send + 'static>(read: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    clean_up_on_exit().and_then(|()| check())?;
    let with_settings = |terminal: File| termios::tcgetattr(&terminal).ok().map(|settings| (terminal, settings));
    *TERMINAL.lock() = File::open("/dev/tty").ok().and_then(with_settings);
    let (sender, answer) = mpsc::channel();
    thread::Builder::new().spawn(move || drop(sender.send(read()))).map_err(Error::other)?;
    let outcome = loop {
        match (answer.recv_timeout(LOOK_EVERY), check()) {
            (Err(mpsc::RecvTimeoutError::Timeout), Ok(())) => {}
            (answer, checked) => break checked.and(answer.map_err(Error::other)),
        }
    };
    restore_terminal();
    outcome
}
