//! Reads and changes the machine that a module runs on. Nothing here needs a task.

pub(crate) mod accounts;
pub(crate) mod clock;
pub(crate) mod digest;
mod environment;
pub(crate) mod files;
pub(crate) mod flags;
pub(crate) mod fs;
pub(crate) mod interfaces;
pub(crate) mod login;
pub(crate) mod mode;
pub(crate) mod resolve;
pub(crate) mod selinux;
pub(crate) mod system;
pub(crate) mod working_folder;

use std::io;

pub(crate) use environment::Environment;

/// An error without its number: `No such file or directory`.
pub(crate) fn error_text(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().to_owned()
}

/// An error as Python words it, since playbooks match on that: `[Errno 2] No such file or directory`.
pub(crate) fn describe_error(error: &io::Error) -> String {
    error.raw_os_error().map_or_else(|| error.to_string(), |number| format!("[Errno {number}] {}", error_text(error)))
}
