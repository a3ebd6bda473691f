//! Action plugins in Python.

use understudy_compat::{Dict, Value};
use understudy_modules::Request;

use super::{ActionError, Invocation};
use crate::bridge::{ActionCall, BridgeError, TaskAccess};
use crate::error::Error;
use crate::host::CallError;

/// Whether a builtin that we do not serve has a controller side in Ansible's library.
pub(super) fn needs_library_action(invocation: &Invocation, builtin: &str) -> bool {
    !understudy_modules::names().contains(&builtin) && invocation.world.catalog.action_file(invocation.action).is_some()
}

pub(super) fn run(invocation: &Invocation) -> Result<Dict, ActionError> {
    let (task, mode) = (invocation.task(), invocation.mode);
    let call = ActionCall {
        task_name: invocation.assignment.info.title,
        action: &task.action,
        args: invocation.args,
        check_mode: mode.check,
        diff: mode.diff,
        no_log: mode.no_log,
        verbosity: invocation.world.settings.verbosity,
        async_seconds: mode.background.unwrap_or_default().as_secs(),
        environment: &invocation.keywords.environment().map_err(ActionError::Fatal)?,
        delegate_to: invocation.delegate.map(|delegate| delegate.name.as_str()),
        collections: &task.context.collections,
        search_path: &invocation.variables.search_path(),
        role_path: task.context.role.as_ref().map(|role| &*role.role.folder),
        target: invocation.target()?,
    };
    invocation.world.events.flush();
    invocation.world.bridge.action(invocation.action, &call, invocation).map_err(|error| match error {
        BridgeError::Unreachable(message) => ActionError::Unreachable(message),
        other => ActionError::Fatal(Error::other(other)),
    })
}

impl From<ActionError> for CallError {
    fn from(error: ActionError) -> CallError {
        match error {
            ActionError::Unreachable(message) => CallError::Unreachable(message),
            ActionError::Failed(message) => CallError::Failed(message),
            ActionError::Skipped(reason) => CallError::Failed(reason),
            ActionError::Fatal(error) => CallError::Failed(error.to_string()),
        }
    }
}

impl TaskAccess for Invocation<'_> {
    fn variable_names(&self) -> Vec<String> {
        self.variables.variable_names()
    }

    fn raw_variable(&self, name: &str) -> Option<Value> {
        self.variables.raw_variable(name)
    }

    fn template(&self, value: &Value) -> Result<Value, String> {
        self.templar.template(value).map_err(|error| error.to_string())
    }

    fn run_module(&self, name: &str, args: Dict) -> Result<Dict, CallError> {
        Ok(Invocation::run_module(self, name, args)?)
    }

    fn host_call(&self, request: Request) -> Result<Dict, CallError> {
        Ok(self.send(None, request)?)
    }
}
