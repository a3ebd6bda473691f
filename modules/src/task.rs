//! What a running module sees, and how it ends.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use understudy_compat::pattern::{Flags, Pattern};
use understudy_compat::{Dict, Value, dict};

use crate::arguments::Args;
use crate::host::{Environment, describe_error};
use crate::transfer::Transfer;
use crate::wire::Offer;

/// How often a module that waits looks whether it should stop.
pub(crate) const TICK: Duration = Duration::from_millis(50);

/// One run of a module. It stands in for all state of the process, which modules must leave alone.
pub(crate) struct Task<'a> {
    pub args: Args,
    pub check_mode: bool,
    pub diff: bool,
    pub environment: Environment,
    /// The content that the controller has for this task.
    pub upload: Option<Offer>,
    pub deadline: Option<Instant>,
    pub transfer: RefCell<&'a mut dyn Transfer>,
    pub warnings: RefCell<Vec<String>>,
    /// Whether the result gets the owner, mode and so on of its `path` or `dest`.
    pub describes_path: Cell<bool>,
}

/// Why a module stopped short.
#[derive(Debug)]
pub(crate) enum Stop {
    Failed(Dict),
    Declined(String),
    /// Its time is up, or the controller has gone.
    TimedOut,
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;
pub(crate) type Outcome = Result<Dict>;

/// Returns a failure: `fail!("no {thing}")`, or with more keys, `fail!("no {thing}"; "rc" => 1)`.
macro_rules! fail {
    ($($message:expr),+ $(; $($key:expr => $value:expr),+)?) => {
        return Err($crate::task::Stop::failed(format!($($message),+))$($(.with($key, $value))+)?)
    };
}
pub(crate) use fail;

/// Returns without having changed anything, so that Ansible's module serves the task.
macro_rules! decline {
    ($($reason:expr),+) => {
        return Err($crate::task::Stop::Declined(format!($($reason),+)))
    };
}
pub(crate) use decline;

impl Stop {
    pub fn failed(message: impl Display) -> Stop {
        Stop::Failed(dict! { "msg" => message.to_string() })
    }

    /// Adds a key to a failure.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Stop {
        if let Stop::Failed(result) = &mut self {
            result.insert(key, value);
        }
        self
    }

    /// Adds the keys of `rest` that a failure lacks.
    pub fn over(self, mut rest: Dict) -> Stop {
        let Stop::Failed(result) = self else { return self };
        rest.update(&result);
        Stop::Failed(rest)
    }
}

/// Turns an error of the operating system into a failed task.
pub(crate) trait OrFail<T> {
    /// Fails with `<doing>: [Errno 2] No such file or directory: '<path>'`.
    fn or_fail(self, doing: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Into<io::Error>> OrFail<T> for std::result::Result<T, E> {
    fn or_fail(self, doing: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|error| {
            Stop::failed(format!("{doing}: {}: '{}'", describe_error(&error.into()), path.as_ref().display()))
        })
    }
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
    pub fn is_abandoned(&self) -> bool {
        self.transfer.borrow().has_hung_up()
    }

    /// Stops the task if its time is up, or nobody waits for it.
    pub fn check_deadline(&self) -> Result<()> {
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) || self.is_abandoned() {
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
            std::thread::sleep(self.within_deadline(left.min(TICK)));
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
