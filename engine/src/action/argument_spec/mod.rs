//! `validate_argument_spec`, which checks a role's variables against its `meta/argument_specs.yml`.

mod rules;

use understudy_compat::convert::to_type;
use understudy_compat::{Dict, Value, dict};

use super::Invocation;
use crate::runtime::ActionError;

pub(super) fn validate(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mapping = |name: &str| match invocation.args.get(name) {
        Some(Value::Dict(entries)) => Ok(Some(Dict::clone(entries))),
        None => Ok(None),
        Some(other) => Err(ActionError::Failed(format!(
            "Incorrect type for {name}, expected dict and got <class '{}'>",
            other.type_name()
        ))),
    };
    let spec = mapping("argument_spec")?
        .ok_or_else(|| ActionError::Failed("\"argument_spec\" arg is required in args".into()))?;
    let mut given = Dict::new();
    for name in spec.keys() {
        if let Some(value) = invocation.templar.variable(&name.to_string())? {
            given.insert(name, value);
        }
    }
    given.update(&mapping("provided_arguments")?.unwrap_or_default());
    secret_values(&spec, &given).iter().for_each(|secret| invocation.project.files.secrets.redact(secret));
    let mut problems = Vec::new();
    check_options(&spec, &Value::None, &given, &[], &mut problems);
    let mut result = dict! { "validate_args_context" => mapping("validate_args_context")?.unwrap_or_default() };
    result.update(&match problems.is_empty() {
        true => dict! { "changed" => false, "msg" => "The arg spec validation passed" },
        false => dict! {
            "failed" => true,
            "msg" => format!("Validation of arguments failed:\n{}", problems.join("\n")),
            "argument_spec_data" => spec,
            "argument_errors" => problems,
        },
    });
    Ok(result)
}

/// What is given for the options that have `no_log`, at any depth.
fn secret_values(spec: &Dict, given: &Dict) -> Vec<Value> {
    let mut secrets = Vec::new();
    for (name, option) in spec {
        let aliases = option.get("aliases").and_then(Value::as_list).unwrap_or_default();
        let values = [name].into_iter().chain(aliases).filter_map(|name| given.get_key(name));
        for value in values.chain(option.get("default")) {
            if option.get("no_log").and_then(Value::to_switch) == Some(true) {
                secrets.push(value.clone());
            } else if let Some(inner) = option.get("options").and_then(Value::as_dict) {
                secrets.extend(
                    value.one_or_many().iter().filter_map(Value::as_dict).flat_map(|it| secret_values(inner, it)),
                );
            }
        }
    }
    secrets
}

/// `path` names the options that `spec` is nested in, and `rules` is the innermost of them.
fn check_options(spec: &Dict, rules: &Value, written: &Dict, path: &[String], problems: &mut Vec<String>) {
    let found_in = if path.is_empty() { String::new() } else { format!(" found in {}", path.join(" -> ")) };
    let names_of = |name, option: &Value| {
        let aliases = option.get("aliases").and_then(Value::as_list).unwrap_or_default();
        [name].into_iter().chain(aliases).cloned().collect::<Vec<_>>()
    };
    let mut given = written.clone();
    for (name, option) in spec {
        if is_required(option) && default_of(option).is_some() {
            problems.push(format!("internal error: required and default are mutually exclusive for {name}"));
        }
        if let Some(value) = names_of(name, option).iter().rev().find_map(|name| written.get_key(name)) {
            given.insert(name, value);
        }
    }
    problems.extend(rules::exclusive(rules, &given).map(|problem| problem + &found_in));
    let defaults = spec.iter().filter(|(name, _)| given.get_key(name).is_none());
    given.update(&defaults.filter_map(|(name, option)| Some((name, default_of(option)?))).collect());
    let is_missing = |(name, option): &(&Value, &Value)| is_required(option) && given.get_key(name).is_none();
    let missing = sorted(spec.iter().filter(is_missing).map(|(name, _)| name));
    if !missing.is_empty() {
        problems.push(format!("missing required arguments: {missing}{found_in}"));
    }
    for (name, option) in spec {
        if let Some(value) = given.get_key(name) {
            let converted = check_type(&name.to_string(), option, value, path, problems);
            given.insert(name, converted);
        }
    }
    for (name, option) in spec {
        let problem = given.get_key(name).and_then(|value| wrong_choice(name, option, value));
        problems.extend(problem.map(|problem| problem + &found_in));
    }
    problems.extend(rules::required(rules, &given).map(|problem| problem + &found_in));
    for (name, option) in spec {
        check_nested(name, option, given.get_key(name), path, problems);
    }
    let known: Vec<_> = spec.iter().flat_map(|(name, option)| names_of(name, option)).collect();
    let unknown = written.keys().filter(|name| !known.contains(name));
    let qualified: Vec<Value> = unknown.map(|name| [path, &[name.to_string()]].concat().join(".").into()).collect();
    if !qualified.is_empty() {
        problems.push(format!("{}. Supported parameters include: {}.", sorted(qualified.iter()), sorted(spec.keys())));
    }
}

fn is_required(option: &Value) -> bool {
    option.get("required").is_some_and(Value::is_truthy)
}

fn default_of(option: &Value) -> Option<&Value> {
    option.get("default").filter(|default| !default.is_none())
}

fn sorted<'a>(names: impl Iterator<Item = &'a Value>) -> String {
    let mut names: Vec<_> = names.map(Value::to_string).collect();
    names.sort();
    names.join(", ")
}

/// The value as the option's type, or as it is if it does not convert.
fn check_type(name: &str, option: &Value, value: &Value, path: &[String], problems: &mut Vec<String>) -> Value {
    if value.is_none() && !is_required(option) && default_of(option).is_none() {
        return Value::None;
    }
    let kind = option.get("type").map_or_else(|| "str".into(), Value::to_string);
    let place = if path.is_empty() { String::new() } else { format!(" found in '{}'.", path.join(" -> ")) };
    let mut fit = |what: &str, value: &Value, kind: &str| {
        let class = value.type_name();
        let unfit = |why| {
            format!(
                "{what} '{name}' is of type <class '{class}'>{place} and we were unable to convert to {kind}: {why}"
            )
        };
        convert(value, kind).map_err(|why| problems.push(unfit(why))).ok()
    };
    let Some(converted) = fit("argument", value, &kind) else { return value.clone() };
    match (converted.as_list(), option.get("elements").map(Value::to_string)) {
        (Some(elements), Some(kind)) => {
            elements.iter().filter_map(|element| fit("Elements value for option", element, &kind)).collect()
        }
        _ => converted,
    }
}

fn wrong_choice(name: &Value, option: &Value, value: &Value) -> Option<String> {
    let choices = option.get("choices")?.as_list()?;
    let listed = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
    if let Some(values) = value.as_list() {
        let wrong: Vec<_> = values.iter().filter(|value| !choices.contains(value)).cloned().collect();
        let problem = format!("must be one or more of: {}. Got no match for: {}", listed(choices), listed(&wrong));
        return (!wrong.is_empty()).then(|| format!("value of {name} {problem}"));
    }
    // YAML makes a boolean of `yes`, and the type `str` then `True`. That stands for the one choice that means the same.
    let switch = value.to_switch().filter(|_| matches!(value.as_str(), Some("True" | "False")));
    let is_alike = switch.is_some() && choices.iter().filter(|choice| choice.to_switch() == switch).count() == 1;
    (!is_alike && !choices.contains(value))
        .then(|| format!("value of {name} must be one of: {}, got: {value}", listed(choices)))
}

fn check_nested(name: &Value, option: &Value, value: Option<&Value>, path: &[String], problems: &mut Vec<String>) {
    let is = |key, kind| option.get(key).and_then(Value::as_str) == Some(kind);
    let holds_mappings = is("type", "dict") || (is("type", "list") && is("elements", "dict"));
    let Some(spec) = option.get("options").and_then(Value::as_dict).filter(|_| holds_mappings) else { return };
    let empty = option.get("apply_defaults").is_some_and(Value::is_truthy).then(|| Dict::new().into());
    let path = [path, &[name.to_string()]].concat();
    for given in value.filter(|value| !value.is_none()).or(empty.as_ref()).into_iter().flat_map(Value::one_or_many) {
        match given.as_dict() {
            Some(given) => check_options(spec, option, given, &path, problems),
            None => problems.push(format!("value of '{name}' must be of type dict or list of dicts")),
        }
    }
}

fn convert(value: &Value, kind: &str) -> Result<Value, String> {
    match (kind, value) {
        ("str" | "path", Value::None) => Err("'None' is not a string and conversion is not allowed".into()),
        _ => to_type(value, kind),
    }
}
