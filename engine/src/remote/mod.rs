//! Calls to hosts: every effect on a host passes through [`Hosts`].
//!
//! A call goes `LiveHosts` -> `Pool` -> `Session` -> the agent or a Python worker, each at the end of a `Pipe`.

mod agent;
mod call_id;
mod descriptors;
mod live;
mod look_ahead;
mod pool;
mod receipt;
mod serve;
mod session;
#[cfg(test)]
mod tests;

use understudy_compat::Dict;
use understudy_modules::{OnOutput, Request};
use understudy_project::plugins::Resolved;
use understudy_transport::{CallError, Target};

pub(crate) use self::call_id::{CallId, CallIds};
pub(crate) use self::live::LiveHosts;
pub(crate) use self::look_ahead::{EarlyAnswers, ExpectedCall, LookAhead};
pub(crate) use self::receipt::{Fate, Receipt, Recovery};
pub(crate) use self::serve::DISCOVERED_PYTHON;

/// One module run, file transfer or raw command.
pub(crate) struct HostCall<'a> {
    pub id: CallId,
    /// The inventory host that the task runs for. With `delegate_to`, `target` is another host.
    pub host: &'a str,
    pub target: &'a Target,
    /// Where the module was found, or `None` for a request that only our agent knows.
    pub module: Option<&'a Resolved>,
    pub request: Request,
    /// With one, the call goes on if the controller or the link dies.
    pub receipt: Option<&'a Receipt<'a>>,
    pub on_output: Option<OnOutput<'a>>,
    pub look_ahead: Option<LookAhead<'a>>,
}

/// What serves host calls. Journals and mocks stand above it, and answer whole attempts of an action.
pub(crate) trait Hosts: Send + Sync {
    /// Makes the call and waits for the module's result.
    fn call(&self, call: &HostCall) -> Result<Dict, CallError>;

    /// Hints that calls to `target` will follow. Returns at once, and reports no error.
    fn prepare(&self, _target: &Target) {}

    /// Drops the connection to `target`, so that the next call opens a new one.
    fn reset(&self, _target: &Target) {}

    /// Has the hosts that are still connected remove the results that they hold, but for those in `keep`.
    fn remove_receipts(&self, _keep: &[String]) {}

    /// Ends every connection.
    fn close(&self) {}
}
