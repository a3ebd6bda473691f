//! Action plugins in Python.

use understudy_base::error::Error;
use understudy_compat::{Dict, Value};
use understudy_modules::Request;
use understudy_python::{ActionCall, BridgeError, TaskAccess};
use understudy_transport::CallError;

use super::Invocation;
use crate::runtime::ActionError;

/// Whether a builtin that we do not serve has a controller side in Ansible's library.
pub(super) fn needs_library_action(invocation: &Invocation, builtin: &str) -> bool {
    !understudy_modules::names().contains(&builtin)
        && invocation.project.catalog.action_file(invocation.action).is_some()
}

pub(super) fn run(invocation: &Invocation) -> Result<Dict, ActionError> {
    let (task, mode) = (invocation.task(), invocation.mode);
    let call = ActionCall {
        task_name: invocation.key.info.title,
        action: &task.action,
        args: invocation.args,
        check_mode: mode.check,
        diff: mode.diff,
        no_log: mode.no_log,
        verbosity: invocation.project.settings.verbosity,
        async_seconds: mode.background.unwrap_or_default().as_secs(),
        environment: &invocation.keywords().environment().map_err(ActionError::Fatal)?,
        delegate_to: invocation.delegate.map(|delegate| delegate.name.as_str()),
        collections: &task.context.collections,
        search_path: &invocation.variables.search_path(),
        role_path: task.context.role.as_ref().map(|role| &*role.role.folder),
        target: invocation.target()?,
    };
    invocation.runtime.events.flush();
    invocation.runtime.bridge.action(invocation.action, &call, invocation).map_err(|error| match error {
        BridgeError::Unreachable(message) => ActionError::Unreachable(message),
        other => ActionError::Fatal(Error::other(other)),
    })
}

impl TaskAccess for Invocation<'_> {
    fn variable_names(&self) -> Vec<String> {
        self.variables.variable_names()
    }

    fn raw_variable(&self, name: &str) -> Option<Value> {
        self.variables.raw_variable(name)
    }

    fn template(&self, value: &Value) -> Result<Value, BridgeError> {
        TaskAccess::template(self.variables, value)
    }

    fn run_module(&self, name: &str, args: Dict) -> Result<Dict, CallError> {
        Ok(Invocation::run_module(self, name, args)?)
    }

    fn host_call(&self, request: Request) -> Result<Dict, CallError> {
        Ok(self.send(None, request)?)
    }
}
