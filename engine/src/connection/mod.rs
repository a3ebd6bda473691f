//! Live hosts: how they are reached, and what runs on them.
//!
//! A call goes `LiveHosts` -> `Pool` -> `Session` -> the agent or a Python worker, each at the end of a `Pipe`.

mod agent;
mod defaults;
mod descriptors;
mod launch;
mod link;
mod live;
mod pipe;
mod pool;
mod relay;
mod resolve;
mod serve;
mod session;
mod ssh;
mod target;

pub use defaults::ConnectionOptions;
pub(crate) use defaults::Defaults;
pub(crate) use launch::read_until;
pub(crate) use live::LiveHosts;
pub(crate) use pipe::Pipe;
pub(crate) use resolve::Keywords;
pub(crate) use serve::DISCOVERED_PYTHON;
pub(crate) use target::Target;
