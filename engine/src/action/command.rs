//! `command`, `shell` and `raw`.

use understudy_compat::{Dict, dict};

use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn command(invocation: &Invocation) -> Result<Dict, ActionError> {
    invocation.run_module("ansible.legacy.command", invocation.args.clone())
}

pub(super) fn shell(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.args.contains("expand_argument_vars") {
        let action = &invocation.task().action;
        return Ok(failure(format!("Unsupported parameters for ({action}) module: expand_argument_vars")));
    }
    let mut args = invocation.args.clone();
    args.insert("_uses_shell", true);
    invocation.run_module("ansible.legacy.command", args)
}

pub(super) fn raw(invocation: &Invocation) -> Result<Dict, ActionError> {
    if invocation.mode.check {
        return Ok(dict! { "skipped" => true });
    }
    let mut request = invocation.request(invocation.action, invocation.args.clone())?;
    if !std::mem::take(&mut request.environment).is_empty() {
        invocation.project.warn("raw module does not support the environment keyword");
    }
    invocation.call(invocation.action, request)
}
