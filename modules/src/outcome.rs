//! How a module ends: with a result, a failure, a timeout, or by declining the task.

use std::fmt::Display;
use std::io;
use std::path::Path;

use understudy_compat::{Dict, Value, dict};

use crate::host::describe_error;

/// Why a module ended early.
#[derive(Debug)]
pub(crate) enum Stop {
    Failed(Dict),
    Declined(String),
    /// The task's `timeout` has passed, or the controller has gone.
    TimedOut,
}

pub(crate) type Result<T> = std::result::Result<T, Stop>;
pub(crate) type Outcome = Result<Dict>;

/// Returns a failure: `fail!("no {thing}")`, or with more keys, `fail!("no {thing}"; "rc" => 1)`.
macro_rules! fail {
    ($($message:expr),+ $(; $($key:expr => $value:expr),+)?) => {
        return Err($crate::outcome::Stop::failed(format!($($message),+))$($(.with($key, $value))+)?)
    };
}
pub(crate) use fail;

/// Returns without having changed anything, so that Ansible's module serves the task.
macro_rules! decline {
    ($($reason:expr),+) => {
        return Err($crate::outcome::Stop::Declined(format!($($reason),+)))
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
    pub fn with_defaults(self, mut rest: Dict) -> Stop {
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
