//! Finding a task's action and its arguments among the many ways to write them.

use understudy_base::error::{Error, Result};
use understudy_compat::split::{parse_kv, split_args};
use understudy_compat::{Dict, Value};

use super::keywords::Keywords;
use crate::files::Spanned;
use crate::plugins::{Property, builtin_actions, properties, unqualified};

pub const FREE_FORM: &str = "_raw_params";

const WINDOWS_COMMANDS: [&str; 4] =
    ["win_command", "win_shell", "ansible.windows.win_command", "ansible.windows.win_shell"];

fn takes_command_line(action: &str) -> bool {
    properties(action).contains(&Property::CommandLine) || WINDOWS_COMMANDS.contains(&action)
}

fn takes_free_form(action: &str) -> bool {
    takes_command_line(action) || properties(action).contains(&Property::FreeForm)
}

pub struct Call {
    pub action: String,
    /// The key that names the action, when it is not `action` or `local_action`.
    pub key: Option<Spanned>,
    pub args: Dict,
    /// A template that gives more arguments.
    pub more_args: Option<Value>,
    /// Whether that template stands after the action, and not in `args`.
    pub has_free_template: bool,
    /// The template in `args`, if one after the action covers it.
    pub covered_args: Option<Value>,
    pub is_local: bool,
    /// The error for words that are no `key=value`, in an action that takes none. They are still in `args`.
    pub leftover: Option<Error>,
}

/// `is_action` tells which of several unknown keys was meant as the action, for the error's sake.
pub fn parse(task: &Spanned, keywords: Keywords, is_action: impl Fn(&str) -> bool) -> Result<Call> {
    let is_keyword =
        |key: &Spanned| key.as_str().is_some_and(|name| keywords.contains(name) || name.starts_with("with_"));
    let others: Vec<_> = task.entries().into_iter().flatten().filter(|(key, _)| !is_keyword(key)).collect();
    let (action, key, mut args) = match (task.get("action"), task.get("local_action"), &others[..]) {
        (Some(_), Some(_), _) => return Err(task.error("action and local_action are mutually exclusive")),
        (Some(given), _, []) | (_, Some(given), []) => {
            let (action, args) = spelled_out(&given)?;
            (action, None, args)
        }
        (None, None, [(key, given)]) => {
            let action = key.value().to_string();
            let args = arguments(&action, given)?;
            (action, Some(key.clone()), args)
        }
        (None, None, []) => return Err(task.error("no module/action detected in task.")),
        _ => return Err(conflict(task, &others, keywords, is_action)),
    };
    let mut more_args = None;
    match task.get("args").map(|given| (given.value(), given)) {
        Some((Value::Dict(weaker), _)) => {
            let stronger = std::mem::replace(&mut args, Dict::clone(&weaker));
            args.update(&stronger);
        }
        Some((template @ Value::Str(_), _)) if template.needs_templating() => more_args = Some(template),
        Some((Value::None, _)) | None => {}
        Some((_, given)) => {
            return Err(given.error("Complex args must be a dictionary or variable string (\"{{var}}\")."));
        }
    }
    if let Some(internal) = args.keys().filter_map(Value::as_str).find(|name| name.starts_with("_ansible_")) {
        return Err(task.error(format!("invalid parameter specified for action '{action}': '{internal}'. Its prefix is reserved for internal use only.")));
    }
    let short = unqualified(&action);
    if matches!(short, "command" | "shell" | "script")
        && let Some(command) = args.remove("cmd")
        && args.insert(FREE_FORM, command).is_some_and(|other| other.is_truthy())
    {
        return Err(task.error("The 'cmd' argument cannot be used when other raw parameters are specified."));
    }
    let (mut leftover, mut covered_args, mut has_free_template) = (None, None, false);
    if !takes_free_form(short) {
        match args.remove(FREE_FORM).filter(Value::is_truthy) {
            Some(template) if template.needs_templating() => {
                (covered_args, has_free_template) = (more_args.replace(template), true);
            }
            Some(words) => {
                args.insert(FREE_FORM, words);
                let takers = builtin_actions()
                    .filter(|name| takes_free_form(name))
                    .chain(WINDOWS_COMMANDS)
                    .collect::<Vec<_>>()
                    .join(", ");
                let problem = format!(
                    "this task '{action}' has extra params, which is only allowed in the following modules: {takers}"
                );
                leftover =
                    Some(task.error(problem).hint("write each argument as key=value, and quote values with spaces"));
            }
            None => {}
        }
    }
    Ok(Call {
        action,
        key,
        args,
        more_args,
        has_free_template,
        covered_args,
        leftover,
        is_local: task.get("local_action").is_some(),
    })
}

fn arguments(action: &str, given: &Spanned) -> Result<Dict> {
    match given.value() {
        Value::None => Ok(Dict::new()),
        Value::Dict(args) => Ok(Dict::clone(&args)),
        Value::Str(text) => {
            let args = words(action, &text, given)?;
            Ok(if text.is_unsafe() { args.to_unsafe() } else { args })
        }
        other => Err(given.error(format!("unexpected parameter type in action: <class '{}'>", other.type_name()))),
    }
}

fn words(action: &str, text: &str, source: &Spanned) -> Result<Dict> {
    parse_kv(text, takes_command_line(unqualified(action))).map_err(|error| source.error(error))
}

/// `action: copy src=a` and `action: {module: copy, src: a}`.
fn spelled_out(given: &Spanned) -> Result<(String, Dict)> {
    let mut args = given.value().as_dict().cloned().unwrap_or_default();
    let line = given.as_str().map(Value::from).or_else(|| args.remove("module"));
    let line = line.ok_or_else(|| given.error("no module/action detected in task."))?.to_string();
    let parts = split_args(&line).map_err(|error| given.error(error))?;
    let (action, rest) = parts.split_first().ok_or_else(|| given.error("no module/action detected in task."))?;
    let action = action.trim();
    args.update(&words(action, &rest.join(" "), given)?);
    match args.remove("args") {
        Some(Value::Dict(more)) => args.update(&more),
        Some(more) => args.update(&words("", &more.to_string(), given)?),
        None => {}
    }
    Ok((action.to_owned(), args))
}

fn conflict(
    task: &Spanned,
    others: &[(Spanned, Spanned)],
    keywords: Keywords,
    is_action: impl Fn(&str) -> bool,
) -> Error {
    let spelled_out = task.get("action").or(task.get("local_action")).map(|given| given.value().to_string());
    let names: Vec<_> = spelled_out.into_iter().chain(others.iter().map(|(key, _)| key.value().to_string())).collect();
    let problem = format!("conflicting action statements: {}", names.join(", "));
    match others.iter().map(|(key, _)| (key.value().to_string(), key)).find(|(name, _)| !is_action(name)) {
        Some((name, key)) => key
            .error(format!("{problem}\n'{name}' is not a valid attribute for a {}", keywords.owner))
            .suggest(&name, keywords.all()),
        None => task.error(problem).hint("a task has one action; start the second with its own `-`"),
    }
}
