//! The controller's side of each action. One that has none here goes straight to its module on the host.

mod add_host;
mod argument_spec;
mod arguments;
mod assemble;
mod assert;
mod background;
mod command;
mod copy;
mod debug;
mod dnf;
mod fetch;
mod gather_facts;
mod include_vars;
mod invocation;
mod live;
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

use self::arguments::{ARGUMENTS, Others};
pub(crate) use background::await_job;
pub(crate) use invocation::{Invocation, Way, add_lines, keeps_invocation};
pub(crate) use set_fact::as_fact;
pub(crate) use template::rendered_template;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, dict};
use understudy_project::plugins::Property;

use crate::runtime::ActionError;

type Action = fn(&Invocation) -> Result<Dict, ActionError>;

const NATIVE: &[(&str, Action)] = &[
    ("add_host", add_host::add_host),
    ("assemble", assemble::assemble),
    ("assert", assert::assert),
    ("async_status", background::async_status),
    ("command", command::command),
    ("copy", copy::copy),
    ("debug", debug::debug),
    ("dnf", dnf::dnf),
    ("fail", assert::fail),
    ("fetch", fetch::fetch),
    ("gather_facts", gather_facts::gather_facts),
    ("group_by", add_host::group_by),
    ("include_vars", include_vars::include_vars),
    ("package", package::package),
    ("pause", pause::pause),
    ("raw", command::raw),
    ("reboot", reboot::reboot),
    ("script", script::script),
    ("service", service::service),
    ("set_fact", set_fact::set_fact),
    ("set_stats", set_fact::set_stats),
    ("shell", command::shell),
    ("template", template::template),
    ("unarchive", unarchive::unarchive),
    ("uri", uri::uri),
    ("validate_argument_spec", argument_spec::validate),
    ("wait_for_connection", wait_for_connection::wait_for_connection),
    ("yum", dnf::dnf),
];

/// A failed result, which `failed_when` and `until` see.
fn failure(message: impl ToString) -> Dict {
    dict! { "failed" => true, "msg" => message.to_string() }
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    NATIVE.iter().map(|(name, _)| *name)
}

pub(crate) fn is_native(name: &str) -> bool {
    names().any(|native| native == name)
}

/// The arguments of an action that refuses all others.
pub(crate) fn closed_arguments(action: &str) -> Option<&'static [&'static str]> {
    ARGUMENTS.iter().find(|(name, _, others)| *name == action && *others == Others::Refused).map(|(_, valid, _)| *valid)
}

pub(crate) fn run(invocation: &Invocation) -> Result<Dict, ActionError> {
    let action = invocation.action;
    let builtin = action.builtin.as_deref();
    if let Some((_, native)) = NATIVE.iter().find(|(name, _)| Some(*name) == builtin) {
        if invocation.mode.background.is_some() && !action.has(Property::Async) {
            return Err(ActionError::Failed(format!(
                "This action ({}) does not support async.",
                invocation.task().action
            )));
        }
        if let Some(valid) = builtin.and_then(closed_arguments) {
            invocation.only(valid)?;
        }
        native(invocation)
    } else if action.action_plugin.is_some()
        || builtin.is_some_and(|name| python::needs_library_action(invocation, name))
    {
        python::run(invocation)
    } else {
        let mut args = invocation.args.clone();
        if builtin == Some("lineinfile") && invocation.project.follows(Rule::LinePatternsMatchText) {
            // The module matches text, and not bytes, once it is told an encoding.
            args.set_default("encoding", "utf-8");
        }
        invocation.call(action, invocation.request(action, args)?)
    }
}
