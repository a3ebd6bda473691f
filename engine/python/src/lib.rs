//! Runs Python content with the library of an installed Ansible.
//!
//! Modules run on hosts, in a worker (`module`). Plugins run on the controller, in a side process (`process`) that
//! starts when the first is needed.
//!
//! This crate is part of `understudy-engine`, which re-exports what is public. The rest may change in any release.

mod bridge;
mod codec;
mod connection;
mod error;
pub mod module;
mod package;
mod plugins;
mod process;
mod pure;
mod questions;
mod task;

pub use bridge::Bridge;
pub use connection::PluginConnection;
pub use error::BridgeError;
pub use module::{Job, Program, TRACEBACKS, Worker, plain_result};
pub use task::{ActionCall, ModuleRun, RunningTask, TaskAccess};
