//! `debug`.

use understudy_compat::{Dict, Value, dict};

use super::Invocation;
use crate::runtime::ActionError;
use crate::vars::without_lazy_views;

pub(super) fn debug(invocation: &Invocation) -> Result<Dict, ActionError> {
    let args = invocation.args;
    if args.contains("msg") && args.contains("var") {
        return Err(ActionError::Failed("parameters are mutually exclusive: msg|var".into()));
    }
    let needed = invocation.text("verbosity").map_or(Ok(0), |level| level.trim().parse::<i64>());
    let needed = needed.map_err(|_| ActionError::Failed("argument 'verbosity' must be a whole number".into()))?;
    if needed > i64::from(invocation.project.settings.verbosity) {
        return Ok(dict! { "skipped_reason" => "Verbosity threshold not met.", "skipped" => true, "failed" => false });
    }
    let mut result = match args.get("var").filter(|name| name.is_truthy()) {
        Some(name @ (Value::List(_) | Value::Dict(_))) => dict! { format!("<class '{}'>", name.type_name()) => name },
        Some(name) => dict! { name => variable(invocation, name)? },
        None => dict! { "msg" => args.get("msg").cloned().unwrap_or_else(|| "Hello world!".into()) },
    };
    result.update(&dict! { "_ansible_verbose_always" => true, "failed" => false });
    Ok(result)
}

fn variable(invocation: &Invocation, name: &Value) -> Result<Value, ActionError> {
    let Value::Str(expression) = name else { return Ok(name.clone()) };
    // What a host returned may name a variable, but is never evaluated as more than that.
    let is_path = expression.chars().all(|c| c.is_alphanumeric() || "_.[]'\"-".contains(c));
    if expression.is_unsafe() && !is_path {
        return Ok(name.clone());
    }
    match invocation.templar.template(&format!("{{{{{expression}}}}}").into()) {
        Ok(value) => without_lazy_views(&value).map_err(|error| ActionError::Failed(error.to_string())),
        Err(error) if error.is_undefined() && invocation.project.settings.verbosity > 0 => {
            Ok(format!("VARIABLE IS NOT DEFINED!: {error}").into())
        }
        Err(error) if error.is_undefined() => Ok("VARIABLE IS NOT DEFINED!".into()),
        Err(error) => Err(error.into()),
    }
}
