//! `validate_argument_spec`, which checks a role's variables against its `meta/argument_specs.yml`.

use understudy_compat::split::parse_kv;
use understudy_compat::{Dict, Value, dict, json, literal};

use super::{ActionError, Invocation};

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
    let place = if path.is_empty() { String::new() } else { format!(" found in '{}'.", path.join(" -> ")) };
    let unfit = |value: &Value, kind: &str| {
        let (class, reason) = (value.type_name(), why_unfit(value, kind));
        format!("is of type <class '{class}'>{place} and we were unable to convert to {kind}: {reason}")
    };
    let Some(value) = convert(value, &kind) else {
        return problems.push(format!("argument '{name}' {}", unfit(value, &kind)));
    };
    let mut values = if kind == "list" { value.as_list().unwrap_or_default().to_vec() } else { vec![value] };
    if let Some(kind) = option.get("elements").map(Value::to_string) {
        let mut fit = |element: &Value| {
            convert(element, &kind).or_else(|| {
                problems.push(format!("Elements value for option '{name}' {}", unfit(element, &kind)));
                None
            })
        };
        values = values.iter().filter_map(&mut fit).collect();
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

fn why_unfit(value: &Value, kind: &str) -> String {
    match (kind, value) {
        ("str" | "path", _) => format!("'{value}' is not a string and conversion is not allowed"),
        ("int", _) => format!("\"{}\" cannot be converted to an int", value.repr()),
        ("bool", Value::Str(_) | Value::Int(_) | Value::Float(_)) => {
            format!("The value '{value}' is not a valid boolean.")
        }
        ("dict", Value::Str(_)) => "dictionary requested, could not parse JSON or key=value".into(),
        _ => format!("<class '{}'> cannot be converted to a {kind}", value.type_name()),
    }
}

/// The value as that type, by the lenient rules of Ansible's modules.
fn convert(value: &Value, kind: &str) -> Option<Value> {
    match (kind, value) {
        (_, Value::None) => (kind == "raw").then_some(Value::None),
        ("str" | "path", _) => Some(value.to_string().into()),
        ("bool", _) => value.to_switch().map(Value::from),
        ("int", Value::Int(_) | Value::Bool(_)) | ("list", Value::List(_)) | ("dict", Value::Dict(_)) | ("raw", _) => {
            Some(value.clone())
        }
        ("int", _) => value
            .to_string()
            .trim()
            .parse::<f64>()
            .ok()
            .filter(|number| number.fract() == 0.0)
            .map(|number| (number as i64).into()),
        ("float", _) => value.to_string().trim().parse::<f64>().ok().map(Value::from),
        ("list", Value::Str(text)) => Some(text.split(',').collect()),
        ("list", Value::Int(_) | Value::Float(_) | Value::Bool(_)) => Some(vec![value.to_string()].into()),
        ("dict", Value::Str(text)) if text.starts_with('{') => json::parse(text).ok().or_else(|| literal::parse(text)),
        ("dict", Value::Str(text)) if text.contains('=') => {
            parse_kv(&text.replace(',', " "), false).ok().map(Value::from)
        }
        ("json" | "jsonarg", Value::Str(_) | Value::List(_) | Value::Dict(_)) => Some(value.clone()),
        ("bytes" | "bits", _) => value.to_string().starts_with(|c: char| c.is_ascii_digit()).then(|| value.clone()),
        _ => None,
    }
}
