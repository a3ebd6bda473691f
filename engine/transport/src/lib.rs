//! A byte stream to a shell on a host, as some user: over SSH, in a container, locally or through a plugin.
//!
//! This crate is part of `understudy-engine`, which re-exports what is public. The rest may change in any release.

pub mod container;
mod defaults;
mod error;
pub mod launch;
pub mod link;
pub mod pipe;
pub mod relay;
mod resolve;
mod secret;
mod shell;
pub mod ssh;
pub mod target;

pub use defaults::Defaults;
pub use error::{CallError, LOST_IN_CALL, Refusal};
pub use launch::read_until;
pub use pipe::Pipe;
pub use resolve::Keywords;
pub use target::Target;
