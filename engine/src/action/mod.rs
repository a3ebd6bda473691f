//! The controller's side of each action. One that has none here goes straight to its module on the host.

mod add_host;
mod argument_spec;
mod assert;
mod background;
mod command;
mod debug;
mod gather_facts;
mod include_vars;
mod invocation;
mod python;
mod set_fact;

use understudy_compat::Dict;

pub(crate) use background::await_job;
pub(crate) use invocation::{ActionError, Invocation, Mode};

type Action = fn(&Invocation) -> Result<Dict, ActionError>;

/// The actions that reach no host.
const ON_CONTROLLER: &[(&str, Action)] = &[
    ("add_host", add_host::add_host),
    ("assert", assert::assert),
    ("debug", debug::debug),
    ("fail", assert::fail),
    ("group_by", add_host::group_by),
    ("include_vars", include_vars::include_vars),
    ("set_fact", set_fact::set_fact),
    ("set_stats", set_fact::set_stats),
    ("validate_argument_spec", argument_spec::validate),
];

/// The actions that prepare one or more host calls.
const WITH_HOST: &[(&str, Action)] = &[
    ("async_status", background::async_status),
    ("command", command::command),
    ("gather_facts", gather_facts::gather_facts),
    ("raw", command::raw),
    ("shell", command::shell),
];

pub(crate) fn stays_on_controller(builtin: &str) -> bool {
    ON_CONTROLLER.iter().any(|(name, _)| *name == builtin)
}

pub(crate) fn run(invocation: &Invocation) -> Result<Dict, ActionError> {
    let action = invocation.action;
    let builtin = action.builtin.as_deref();
    if let Some((name, native)) = ON_CONTROLLER.iter().chain(WITH_HOST).find(|(name, _)| Some(*name) == builtin) {
        if invocation.mode.background.is_some() && !matches!(*name, "command" | "shell" | "uri" | "package" | "service")
        {
            return Err(ActionError::Failed(format!(
                "This action ({}) does not support async.",
                invocation.task().action
            )));
        }
        native(invocation)
    } else if action.action_plugin.is_some()
        || builtin.is_some_and(|name| python::needs_library_action(invocation, name))
    {
        python::run(invocation)
    } else {
        invocation.call(action, invocation.request(action, invocation.args.clone())?)
    }
}
