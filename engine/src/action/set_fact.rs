//! `set_fact` and `set_stats`.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::check_variable_name;

use super::{Invocation, failure};
use crate::runtime::ActionError;
use crate::vars::Variables;

pub(super) fn set_fact(invocation: &Invocation) -> Result<Dict, ActionError> {
    let is_cacheable = invocation.switch("cacheable")?.unwrap_or(false);
    let mut facts = Dict::new();
    for (name, value) in invocation.args.iter().filter(|(name, _)| name.as_str() != Some("cacheable")) {
        let name = invocation.templar.template(name)?;
        check_name(invocation, &name)?;
        facts.insert(name, as_fact(invocation.variables, value));
    }
    if facts.is_empty() {
        return Err(ActionError::Failed(
            "No key/value pairs provided, at least one is required for this action to succeed".into(),
        ));
    }
    Ok(dict! { "ansible_facts" => facts, "_ansible_facts_cacheable" => is_cacheable })
}

fn check_name(invocation: &Invocation, name: &Value) -> Result<(), ActionError> {
    const LITERALS: [&str; 7] = ["true", "false", "none", "not", "True", "False", "None"];
    if !invocation.project.follows(Rule::KeywordsAreNames) {
        return check_variable_name(name).map_err(ActionError::Failed);
    }
    let is_valid = |name: &str| {
        name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            && !LITERALS.contains(&name)
    };
    match name.as_str().is_some_and(is_valid) {
        true => Ok(()),
        false => Err(ActionError::Failed(format!(
            "Invalid variable name '{name}'. Use letters, digits and `_`, with no digit first, and no word such as `true`."
        ))),
    }
}

/// The value as `set_fact` stores it.
pub(crate) fn as_fact(variables: &Variables, value: &Value) -> Value {
    let is_word = |text: &str| ["true", "false", "yes", "no"].iter().any(|word| text.eq_ignore_ascii_case(word));
    let keeps_text = variables.project.settings.native_types || variables.follows(Rule::TextStaysText);
    if !keeps_text && value.as_str().is_some_and(is_word) { value.to_switch().into() } else { value.clone() }
}

pub(super) fn set_stats(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut data = Dict::new();
    match invocation.args.get("data") {
        Some(Value::Dict(given)) => {
            for (name, value) in given.iter() {
                let name = invocation.templar.template(name)?;
                check_name(invocation, &name)?;
                data.insert(name, value);
            }
        }
        Some(_) => return Ok(failure("The 'data' option needs to be a dictionary/hash")),
        None => {}
    }
    let switch = |name, default| {
        invocation
            .args
            .get(name)
            .filter(|given| !given.is_none())
            .map_or(default, |given| given.to_switch().unwrap_or(false))
    };
    let stats =
        dict! { "data" => data, "per_host" => switch("per_host", false), "aggregate" => switch("aggregate", true) };
    Ok(dict! { "changed" => false, "ansible_stats" => stats })
}
