//! The controller's side of each action. One that has none here goes straight to its module on the host.

mod add_host;
mod argument_spec;
mod assemble;
mod assert;
mod background;
mod command;
mod copy;
mod debug;
mod fetch;
mod gather_facts;
mod include_vars;
mod invocation;
mod package;
mod pause;
mod python;
mod reboot;
mod script;
mod service;
mod set_fact;
mod template;
mod unarchive;
mod uri;
mod wait_for_connection;

use understudy_compat::{Dict, dict};

pub(crate) use background::await_job;
pub(crate) use invocation::{ActionError, Invocation, Mode, add_lines};
pub(crate) use template::{rendered_template, template_variables};

type Action = fn(&Invocation) -> Result<Dict, ActionError>;

/// The actions that reach no host.
const ON_CONTROLLER: &[(&str, Action)] = &[
    ("add_host", add_host::add_host),
    ("assert", assert::assert),
    ("debug", debug::debug),
    ("fail", assert::fail),
    ("group_by", add_host::group_by),
    ("include_vars", include_vars::include_vars),
    ("pause", pause::pause),
    ("set_fact", set_fact::set_fact),
    ("set_stats", set_fact::set_stats),
    ("validate_argument_spec", argument_spec::validate),
];

/// The actions that prepare one or more host calls.
const WITH_HOST: &[(&str, Action)] = &[
    ("assemble", assemble::assemble),
    ("async_status", background::async_status),
    ("command", command::command),
    ("copy", copy::copy),
    ("fetch", fetch::fetch),
    ("gather_facts", gather_facts::gather_facts),
    ("package", package::package),
    ("raw", command::raw),
    ("reboot", reboot::reboot),
    ("script", script::script),
    ("service", service::service),
    ("shell", command::shell),
    ("template", template::template),
    ("unarchive", unarchive::unarchive),
    ("uri", uri::uri),
    ("wait_for_connection", wait_for_connection::wait_for_connection),
];

/// A failed result, which `failed_when` and `until` see.
fn failure(message: impl ToString) -> Dict {
    dict! { "failed" => true, "msg" => message.to_string() }
}

#[cfg(test)]
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    ON_CONTROLLER.iter().chain(WITH_HOST).map(|(name, _)| *name)
}

pub(crate) fn stays_on_controller(builtin: &str) -> bool {
    ON_CONTROLLER.iter().any(|(name, _)| *name == builtin)
}

/// Whether it only works on variables and groups, so that doing it again has no effect beyond the run.
pub(crate) fn is_bookkeeping(builtin: &str) -> bool {
    builtin != "pause" && stays_on_controller(builtin)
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
