//! One run of a module: its arguments, environment and deadline, and the programs that it starts.

mod module;
pub(crate) mod process;
mod running;

use std::cell::{Cell, RefCell};
use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use understudy_compat::pattern::{Flags, Pattern};

use crate::arguments::Args;
use crate::host::Environment;
pub(crate) use crate::outcome::{OrFail, Outcome, Result, Stop, decline, fail};
use crate::transfer::Transfer;
use crate::wire::Offer;
pub(crate) use module::Module;

/// How often a waiting module checks for a timeout or a lost controller.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// One run of a module. Modules use this instead of the process's environment, which all threads share.
pub(crate) struct Task<'a> {
    pub args: Args,
    pub check_mode: bool,
    pub diff: bool,
    /// Whether the controller gets its programs' output as it comes.
    pub shows_output: bool,
    pub environment: Environment,
    /// The content that the controller has for this task.
    pub upload: Option<Offer>,
    pub deadline: Option<Instant>,
    pub transfer: RefCell<&'a mut dyn Transfer>,
    pub warnings: RefCell<Vec<String>>,
    /// Whether the result gets the owner, mode and so on of its `path` or `dest`.
    pub describes_path: Cell<bool>,
}

impl Task<'_> {
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    /// Writes the controller's content to `sink`.
    pub fn receive(&self, sink: &mut dyn Write) -> io::Result<()> {
        self.transfer.borrow_mut().receive(sink)
    }

    /// Sends `content` to the controller.
    pub fn send(&self, content: &mut dyn Read) -> io::Result<()> {
        self.transfer.borrow_mut().send(content)
    }

    /// Whether the controller has gone.
    pub fn is_controller_gone(&self) -> bool {
        self.transfer.borrow().has_hung_up()
    }

    /// Stops the task if its time is up, or nobody waits for it.
    pub fn check_deadline(&self) -> Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) || self.is_controller_gone() {
            Err(Stop::TimedOut)
        } else {
            Ok(())
        }
    }

    /// `wanted`, cut to the time that the task has left.
    pub fn within_deadline(&self, wanted: Duration) -> Duration {
        self.deadline.map_or(wanted, |deadline| wanted.min(deadline.saturating_duration_since(Instant::now())))
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let began = Instant::now();
        while let Some(left) = duration.checked_sub(began.elapsed()) {
            std::thread::sleep(self.within_deadline(left.min(POLL_INTERVAL)));
            self.check_deadline()?;
        }
        self.check_deadline()
    }
}

/// Compiles a user's regular expression.
pub(crate) fn compile(source: &str) -> Result<Pattern> {
    compile_with(source, Flags::default())
}

/// Compiles one in which `^` and `$` match at every line.
pub(crate) fn compile_multiline(source: &str) -> Result<Pattern> {
    compile_with(source, Flags { multiline: true, ..Flags::default() })
}

pub(crate) fn compile_with(source: &str, flags: Flags) -> Result<Pattern> {
    Pattern::with_flags(source, flags)
        .map_err(|error| Stop::failed(format!("Invalid regular expression '{source}': {error}")))
}
