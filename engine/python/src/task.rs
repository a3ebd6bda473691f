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

    /// Only an action plugin has one.
    fn running_task(&self) -> Option<&dyn RunningTask> {
        None
    }
}

/// The task that an action plugin runs, and its host.
pub trait RunningTask {
    /// Those that [`ActionCall`] leaves out, since few plugins read them.
    fn task_keywords(&self) -> Result<Dict, CallError>;

    /// Under the names that the connection plugin documents.
    fn connection_options(&self) -> Result<Dict, CallError>;

    /// Runs a module, never its action plugin.
    fn run_module(&self, run: ModuleRun) -> Result<Dict, CallError>;

    /// Sends a request that only our agent knows to the task's host.
    fn host_call(&self, request: Request) -> Result<Dict, CallError>;
}

/// A module that an action plugin runs. The plugin may have changed its task, so the keywords come from there.
pub struct ModuleRun {
    pub name: String,
    pub args: Dict,
    pub check_mode: bool,
    pub diff: bool,
    pub no_log: bool,
    /// `None` if it is still the task's.
    pub environment: Option<Vec<(String, String)>>,
    pub is_background: bool,
    /// Whether the plugin has swapped its connection for a local one.
    pub is_on_controller: bool,
}

impl ModuleRun {
    pub(crate) fn new(name: &str, args: &Dict, how: &Dict) -> ModuleRun {
        let pairs =
            |entries: &Dict| entries.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        ModuleRun {
            name: name.to_owned(),
            args: args.clone(),
            check_mode: how.is_true("check_mode"),
            diff: how.is_true("diff"),
            no_log: how.is_true("no_log"),
            environment: how.get("environment").and_then(Value::as_dict).map(pairs),
            is_background: how.is_true("is_background"),
            is_on_controller: how.is_true("is_on_controller"),
        }
    }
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
