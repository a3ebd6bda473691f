//! `validate_argument_spec`, which checks a role's variables against its `meta/argument_specs.yml`.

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
    let mut problems = Vec::new();
    check_options(&spec, &given, &[], &mut problems);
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

/// `path` names the options that `spec` is nested in.
fn check_options(spec: &Dict, given: &Dict, path: &[String], problems: &mut Vec<String>) {
    let found_in = if path.is_empty() { String::new() } else { format!(" found in {}", path.join(" -> ")) };
    let names_of = |name: &Value, option: &Value| {
        [name]
            .into_iter()
            .chain(option.get("aliases").and_then(Value::as_list).unwrap_or_default())
            .cloned()
            .collect::<Vec<_>>()
    };
    let value_of = |name, option: &Value| {
        names_of(name, option).iter().find_map(|name| given.get_key(name)).or(option.get("default")).cloned()
    };
    let is_required = |option: &Value| option.get("required").is_some_and(Value::is_truthy);
    let missing = sorted(
        spec.iter()
            .filter(|(name, option)| is_required(option) && value_of(name, option).is_none())
            .map(|(name, _)| name),
    );
    if !missing.is_empty() {
        problems.push(format!("missing required arguments: {missing}{found_in}"));
    }
    for (name, option) in spec {
        if let Some(value) = value_of(name, option).filter(|value| !value.is_none() || is_required(option)) {
            check_value(&name.to_string(), option, &value, path, problems);
        }
    }
    let known: Vec<_> = spec.iter().flat_map(|(name, option)| names_of(name, option)).collect();
    let qualified: Vec<Value> = given
        .keys()
        .filter(|name| !known.contains(name))
        .map(|name| [path, &[name.to_string()]].concat().join(".").into())
        .collect();
    if !qualified.is_empty() {
        problems.push(format!("{}. Supported parameters include: {}.", sorted(qualified.iter()), sorted(spec.keys())));
    }
}

fn sorted<'a>(names: impl Iterator<Item = &'a Value>) -> String {
    let mut names: Vec<_> = names.map(Value::to_string).collect();
    names.sort();
    names.join(", ")
}

fn check_value(name: &str, option: &Value, value: &Value, path: &[String], problems: &mut Vec<String>) {
    let kind = option.get("type").map_or_else(|| "str".into(), Value::to_string);
    let location = if path.is_empty() { String::new() } else { format!(" found in '{}'.", path.join(" -> ")) };
    let mut fit = |what: &str, value: &Value, kind: &str| {
        let class = value.type_name();
        let unfit = |why| {
            format!(
                "{what} '{name}' is of type <class '{class}'>{location} and we were unable to convert to {kind}: {why}"
            )
        };
        convert(value, kind).map_err(|why| problems.push(unfit(why))).ok()
    };
    let Some(value) = fit("argument", value, &kind) else { return };
    let mut values = if kind == "list" { value.one_or_many().to_vec() } else { vec![value] };
    if let Some(kind) = option.get("elements").map(Value::to_string) {
        values = values.iter().filter_map(|element| fit("Elements value for option", element, &kind)).collect();
    }
    if let Some(choices) = option.get("choices").and_then(Value::as_list) {
        let is_choice = |value: &&Value| {
            choices.iter().any(|choice| {
                choice == *value || (choice.to_switch().is_some() && choice.to_switch() == value.to_switch())
            })
        };
        let wrong: Vec<_> = values.iter().filter(|value| !is_choice(value)).map(Value::to_string).collect();
        let (choices, wrong) = (choices.iter().map(Value::to_string).collect::<Vec<_>>().join(", "), wrong.join(", "));
        let found_in = if path.is_empty() { String::new() } else { format!(" found in {}", path.join(" -> ")) };
        match &*kind {
            _ if wrong.is_empty() => {}
            "list" => problems.push(format!(
                "value of {name} must be one or more of: {choices}. Got no match for: {wrong}{found_in}"
            )),
            _ => problems.push(format!("value of {name} must be one of: {choices}, got: {wrong}{found_in}")),
        }
    }
    if let Some(inner) = option.get("options").and_then(Value::as_dict) {
        let path = [path, &[name.to_owned()]].concat();
        values.iter().filter_map(Value::as_dict).for_each(|given| check_options(inner, given, &path, problems));
    }
}

fn convert(value: &Value, kind: &str) -> Result<Value, String> {
    match (kind, value) {
        ("str" | "path", Value::None) => Err("'None' is not a string and conversion is not allowed".into()),
        _ => to_type(value, kind),
    }
}
