//! Native modules, the wire protocol, and the agent that serves them.
//!
//! A [`Request`] gets the same [`Reply`] from [`run_local`], in this process, as from [`call`], through an agent.
//!
//! Each module uses only those before it: `request`, `receipt`, `spec` < `wire`, `host` < `outcome`, `transfer` <
//! `coerce` < `arguments`, `client` < `task` < `common`, `job` < `builtin` < `dispatch` < `ahead` < `agent`, `simulated`.

pub mod agent;
#[doc(hidden)]
pub mod ahead;
mod arguments;
mod builtin;
mod client;
mod coerce;
mod common;
mod dispatch;
#[cfg(test)]
mod documented;
mod host;
mod job;
mod outcome;
mod receipt;
mod request;
#[doc(hidden)]
pub mod simulated;
mod spec;
mod task;
mod transfer;
pub mod wire;

pub use builtin::assemble::{fragments, join_fragments};
pub use builtin::{internal, names};
pub use client::{call, call_with_output};
pub use dispatch::{run_local, run_local_with_output};
pub use host::accounts::user_name;
pub use host::digest::of_file as digest_of_file;
pub use request::{Background, OnOutput, Reply, Request, Stream, Upload};
pub use understudy_compat::scratch::Scratch;
