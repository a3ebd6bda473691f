//! The host-call seam: every effect on a host passes through [`Hosts`].

use understudy_compat::Dict;
use understudy_modules::Request;

use crate::connection::Target;
use crate::plugins::Resolved;

/// One module run, file transfer or raw command.
pub(crate) struct HostCall<'a> {
    /// The inventory host that the task runs for. With `delegate_to`, `target` is another host.
    pub host: &'a str,

    pub target: &'a Target,
    /// Where the module was found, or `None` for a request that only our agent knows.
    pub module: Option<&'a Resolved>,
    pub request: Request,
}

/// How the message starts for a call that was cut off.
pub(crate) const LOST_IN_CALL: &str = "Lost the connection to the host, and the task may or may not have run";

/// Why a call gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum CallError {
    /// The host could not be reached, or was lost.
    #[error("{0}")]
    Unreachable(String),
    /// The host answered, but the module could not be started there.
    #[error("{0}")]
    Failed(String),
}

/// Something that a connection or a plugin has to tell the user.
#[derive(Clone, Debug)]
pub(crate) enum Notice {
    /// Shown once, on standard error.
    Warning(String),
    /// Shown at this many `-v` or more.
    Verbose(u8, String),
    /// A plugin's own output, shown as it is.
    Output(String),
    /// Our own word on how the run ended, on standard error.
    Advice(String),
}

/// What serves host calls: live connections, a journal, a replay or mocks.
pub(crate) trait Hosts: Send + Sync {
    /// Makes the call and waits for the module's result.
    fn call(&self, call: &HostCall) -> Result<Dict, CallError>;

    /// Hints that calls to `target` will follow. Returns at once, and reports no error.
    fn prepare(&self, _target: &Target) {}

    /// Drops the connection to `target`, so that the next call opens a new one.
    fn reset(&self, _target: &Target) {}

    /// Lets time pass between two calls. Only real hosts need it to.
    fn wait(&self, duration: std::time::Duration) {
        crate::interrupt::sleep(duration);
    }

    /// Ends every connection.
    fn close(&self) {}
}
