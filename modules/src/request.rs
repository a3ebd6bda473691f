//! What the controller asks of a host, and what it gets back.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use understudy_compat::{Dict, Value, dict};

/// One run of one module.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    /// The module's short name: one of [`crate::names`] or of [`crate::internal`].
    pub module: String,
    /// The name that the task used, for messages, if that is another.
    pub invoked_as: Option<String>,
    /// Its arguments, templated, as plain data.
    pub args: Dict,
    /// Whether to change nothing and report what would change.
    pub check_mode: bool,
    /// Whether to report differences.
    pub diff: bool,
    /// Whether the task has `no_log`.
    pub no_log: bool,
    /// The number of `-v` flags.
    pub verbosity: u8,
    /// The task's `environment`, laid over that of the process.
    pub environment: Vec<(String, String)>,
    /// The task's `timeout`, after which the work is killed.
    pub timeout: Option<Duration>,
    /// The task's `async`. Only an agent serves it, because the job outlives the request.
    pub background: Option<Background>,
    /// Content on the controller that the module needs.
    #[serde(skip)]
    pub upload: Option<Upload>,
    /// The file on the controller that takes what the module sends back. It is replaced only by complete content.
    #[serde(skip)]
    pub download: Option<PathBuf>,
}

impl Request {
    /// The result for when its `timeout` has passed.
    pub fn timed_out(&self) -> Dict {
        let (name, period) =
            (self.invoked_as.as_ref().unwrap_or(&self.module), self.timeout.unwrap_or_default().as_secs());
        dict! {
            "failed" => true,
            "msg" => format!("The {name} action failed to execute in the expected time frame ({period}) and was terminated"),
            "timedout" => dict! { "frame" => Value::None, "period" => period },
        }
    }
}

/// How a job runs in the background.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Background {
    /// How long it may run.
    pub time_limit: Duration,
    /// The folder of job files on the host, such as `~/.ansible_async`.
    pub folder: String,
}

/// Content on the controller.
#[derive(Clone, Debug)]
pub enum Upload {
    /// Content in memory.
    Bytes(Arc<[u8]>),
    /// A file, which is streamed.
    File(PathBuf),
}

/// The answer to a [`Request`].
#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The module's result. A failure has `failed: true`.
    Done(Dict),
    /// Why the native module cannot serve these arguments or this host. Nothing was changed.
    Declined(String),
}

/// One of a program's two outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stream {
    /// Standard output.
    Output = 1,
    /// Standard error.
    Errors = 2,
}

/// Takes each piece of a program's output as it comes.
pub type OnOutput<'a> = &'a dyn Fn(Stream, &[u8]);

/// The argument that names the file in which the host keeps the result. The call then outlives its connection.
pub const RECEIPT: &str = "_understudy_receipt";
/// The argument that has a module behave as that of ansible-core 2.22 does.
pub const NEWER_RULES: &str = "_understudy_newer_rules";
/// The argument that asks for the output of the module's programs as it comes.
pub const SHOWS_OUTPUT: &str = "_understudy_shows_output";
