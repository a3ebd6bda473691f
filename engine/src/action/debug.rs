//! `debug`.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};

use super::Invocation;
use crate::runtime::ActionError;
use crate::vars::without_lazy_views;

const TOO_QUIET: &str = "Verbosity threshold not met.";

pub(super) fn debug(invocation: &Invocation) -> Result<Dict, ActionError> {
    let args = invocation.args;
    if args.contains("msg") && args.contains("var") {
        return Err(ActionError::Failed("parameters are mutually exclusive: msg|var".into()));
    }
    let needed = invocation.text("verbosity").map_or(Ok(0), |level| level.trim().parse::<i64>());
    let needed = needed.map_err(|_| ActionError::Failed("argument 'verbosity' must be a whole number".into()))?;
    if needed > i64::from(invocation.project.settings.verbosity) {
        let mut result = dict! { "skipped_reason" => TOO_QUIET, "skipped" => true, "failed" => false };
        if invocation.project.follows(Rule::ResultKeys) {
            result.insert("msg", TOO_QUIET);
        }
        return Ok(result);
    }
    let mut result = match args.get("var").filter(|name| name.is_truthy()) {
        Some(name @ (Value::List(_) | Value::Dict(_))) => dict! { format!("<class '{}'>", name.type_name()) => name },
        Some(name) => dict! { name => variable(invocation, name)? },
        None if args.get("msg").is_some_and(Value::is_none) && invocation.project.follows(Rule::ResultKeys) => {
            Dict::new()
        }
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
    if invocation.project.follows(Rule::DebugTakesExpressions) {
        return Ok(invocation.templar.expression_marked(expression)?);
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
