//! Which host a task reaches, and how.

use understudy_base::error::{Error, Result};
use understudy_compat::{Text, Value, dict};
use understudy_project::playbook::{Inherited, Task};
use understudy_project::plugins::Kind;
use understudy_transport as connection;
use understudy_transport::Target;
use understudy_transport::target::Transport;

use super::{TaskKeywords, Variables};
use crate::event::Delegate;

/// The host that `delegate_to` names, if any.
pub(crate) fn delegate_of(keywords: TaskKeywords) -> Result<Option<Delegate>> {
    if let Some(chosen) = &keywords.variables.delegate {
        return Ok(Some(chosen.clone()));
    }
    let mut given =
        keywords.task.context.given(Inherited::DelegateTo).map(|written| keywords.field("delegate_to", written));
    let Some(name) = given.find_map(Result::transpose).transpose()? else { return Ok(None) };
    if !name.is_truthy() {
        let written = keywords.task.context.given(Inherited::DelegateTo).next().cloned().unwrap_or_default();
        let problem = format!("Empty hostname produced from delegate_to: \"{written}\"");
        return if written.is_truthy() { Err(Error::other(problem).at(&keywords.task.location)) } else { Ok(None) };
    }
    let name = Text::inert(&name.to_string());
    let variables = delegate_variables(keywords.variables, &name)?;
    let address = variables.defined("ansible_host").and_then(|address| variables.templar().template(address).ok());
    Ok(Some(Delegate { name, address: address.map(|address| address.to_string()) }))
}

/// The inventory's name for a delegate, which may be given by its address.
pub(crate) fn inventory_name(variables: &Variables, delegate: &Text) -> Text {
    variables.store.inventory().find_host(delegate).unwrap_or(delegate).clone()
}

/// The task's variables as the delegate has them.
fn delegate_variables<'a>(own: &Variables<'a>, delegate: &Text) -> Result<Variables<'a>> {
    let mut variables = own.clone().of_host(&own.store.host(&inventory_name(own, delegate)))?;
    variables.overlay.retain(|name, _| !name.to_string().starts_with("ansible_"));
    Ok(variables)
}

/// How the task reaches `host`, or its delegate.
pub(crate) fn target_of(keywords: TaskKeywords, host: &str, delegate: Option<&Delegate>) -> Result<Target> {
    let given = keywords.connection()?;
    match delegate {
        Some(delegate) => resolve(&delegate.name, &given, &delegate_variables(keywords.variables, &delegate.name)?),
        None => resolve(host, &given, keywords.variables),
    }
}

/// The controller, as the user who runs the playbook, with the Python that `localhost` has.
pub(crate) fn controller_target(variables: &Variables) -> Result<Target> {
    let name = Text::from("localhost");
    let variables = delegate_variables(variables, &name)?;
    let target = resolve(&name, &connection::Keywords::default(), &variables)?;
    let login = target.login.through(Transport::Local);
    Ok(Target { login, escalation: None, ..target }.in_folder(&variables.playbook_folder()))
}

fn resolve(host: &str, keywords: &connection::Keywords, variables: &Variables) -> Result<Target> {
    let templar = variables.templar();
    let variable = |name: &str| {
        let value = variables
            .configured(name)
            .map(|raw| templar.template(raw))
            .transpose()
            .map_err(|error| format!("{name}: {error}"))?;
        Ok(value.filter(|value| !variables.project.is_omit(value)))
    };
    let target =
        Target::resolve(host, keywords, &variable, &variables.store.connection_defaults).map_err(Error::other)?;
    let find_plugin = |name: &str| {
        let plugin = variables.project.catalog.find(Kind::Connection, name, variables.collections())?;
        Some((plugin.full_name, plugin.file))
    };
    let target = target.with_plugin(find_plugin, &variable).map_err(Error::other)?;
    Ok(target.in_folder(&variables.playbook_folder()))
}

/// The variable `ansible_delegated_vars`.
pub(crate) fn delegated_variables(variables: &Variables, task: &Task) -> Option<Value> {
    // Without the task, so that this variable is not among them.
    let mut plain = variables.clone();
    plain.task = None;
    let delegate = delegate_of(TaskKeywords::new(&plain, &plain.templar(), task)).ok()??;
    let mut theirs = delegate_variables(&plain, &delegate.name).ok()?.all();
    theirs.insert("inventory_hostname", plain.get("inventory_hostname")?);
    theirs.set_default("ansible_host", &delegate.name);
    Some(dict! { &delegate.name => theirs }.into())
}

/// `ansible_host`, `ansible_user` and their kin, for a task whose variables do not set them.
pub(crate) fn connection_variable(variables: &Variables, task: &Task, name: &str) -> Option<Value> {
    if !Target::MAGIC_VARIABLES.contains(&name) {
        return None;
    }
    // Without the task, so that a connection variable which reads another cannot come back here.
    let mut plain = variables.clone();
    plain.task = None;
    let templar = plain.templar();
    let keywords = TaskKeywords::new(&plain, &templar, task);
    let host = plain.get("inventory_hostname")?.to_string();
    let delegate = delegate_of(keywords).ok().flatten();
    let target = target_of(keywords, &host, delegate.as_ref());
    let value = target.map_or_else(|_| (name == "ansible_host").then(|| host.into()), |it| it.magic_variable(name))?;
    Some(value.as_str().map(Text::inert).map_or(value, Value::Str))
}
