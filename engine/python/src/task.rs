//! What a Python plugin knows of the task that it runs for.

use std::path::PathBuf;

use crate::error::BridgeError;
use understudy_compat::{Dict, Value};
use understudy_modules::Request;
use understudy_transport::{CallError, Target};

/// How a plugin reaches back into the run. The bridge calls it on demand, on the thread that called the bridge.
pub trait TaskAccess {
    fn variable_names(&self) -> Vec<String>;

    /// A variable as it was written, not templated.
    fn raw_variable(&self, name: &str) -> Option<Value>;

    /// Templates a value with the task's variables.
    fn template(&self, value: &Value) -> Result<Value, BridgeError>;

    /// Runs a module, never its action plugin, on the task's host.
    fn run_module(&self, name: &str, args: Dict) -> Result<Dict, CallError>;

    /// Sends a request that only our agent knows to the task's host.
    fn host_call(&self, request: Request) -> Result<Dict, CallError>;
}

/// One run of an action plugin.
pub struct ActionCall<'a> {
    pub task_name: &'a str,
    /// The action, as the task spells it.
    pub action: &'a str,
    /// The arguments, templated.
    pub args: &'a Dict,
    pub check_mode: bool,
    pub diff: bool,
    pub no_log: bool,
    pub verbosity: u8,
    /// The task's `async`, in seconds, or 0.
    pub async_seconds: u64,
    pub environment: &'a [(String, String)],
    pub delegate_to: Option<&'a str>,
    pub collections: &'a [String],
    /// `ansible_search_path`.
    pub search_path: &'a [PathBuf],
    pub role_path: Option<&'a std::path::Path>,
    pub target: &'a Target,
}
