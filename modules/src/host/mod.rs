//! The machine that a module runs on.

pub(crate) mod accounts;
pub(crate) mod attributes;
pub(crate) mod digest;
pub(crate) mod draft;
mod environment;
pub(crate) mod files;
pub(crate) mod flags;
pub(crate) mod http;
pub(crate) mod mode;
pub(crate) mod process;
pub(crate) mod resolve;
mod running;
pub(crate) mod selinux;
pub(crate) mod system;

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
