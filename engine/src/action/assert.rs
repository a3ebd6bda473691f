//! `assert` and `fail`.

use understudy_compat::{Dict, Value, dict};

use super::Invocation;
use crate::runtime::ActionError;

pub(super) fn fail(invocation: &Invocation) -> Result<Dict, ActionError> {
    let message = invocation.args.get("msg").cloned().unwrap_or_else(|| "Failed as requested from task".into());
    Ok(dict! { "failed" => true, "msg" => message })
}

pub(super) fn assert(invocation: &Invocation) -> Result<Dict, ActionError> {
    let written = invocation
        .args
        .get("that")
        .ok_or_else(|| ActionError::Failed("conditional required in \"that\" string".into()))?;
    let on_failure = message(invocation, &["fail_msg", "msg"], "Assertion failed")?;
    let on_success = message(invocation, &["success_msg"], "All assertions passed")?;
    // One template may give the whole list.
    let listed = written
        .as_str()
        .and_then(|_| invocation.templar.template(written).ok())
        .filter(|given| given.as_list().is_some());
    let conditions = listed.as_ref().unwrap_or(written);
    let mut result = dict! { "_ansible_verbose_always" => invocation.switch("quiet")? != Some(true) };
    for condition in conditions.one_or_many() {
        if !invocation.templar.condition(condition)? {
            result.update(
                &dict! { "failed" => true, "evaluated_to" => false, "assertion" => condition, "msg" => on_failure },
            );
            return Ok(result);
        }
    }
    result.update(&dict! { "changed" => false, "msg" => on_success });
    Ok(result)
}

fn message(invocation: &Invocation, names: &[&str], default: &str) -> Result<Value, ActionError> {
    let given = names.iter().find_map(|name| invocation.args.get(name).filter(|given| !given.is_none()));
    let Some(given) = given else { return Ok(default.into()) };
    if given.one_or_many().iter().all(|line| line.as_str().is_some()) {
        return Ok(given.clone());
    }
    Err(ActionError::Failed(format!(
        "Incorrect type for {}, expected a string or list and got {}",
        names.join(" or "),
        given.type_name()
    )))
}
