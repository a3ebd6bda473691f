//! Converts an argument to its declared kind, as Ansible does.

use understudy_compat::{Dict, Value, json, literal, shell};

use crate::host::Environment;
use crate::spec::{Kind, Param};

/// The converted value, or the message for the user.
pub(crate) fn coerce(param: &Param, value: &Value, environment: &Environment) -> Result<Value, String> {
    let (name, class) = (param.name, class_of(value));
    if !param.is_list {
        let converted = convert(param.kind, value, environment).map_err(|(kind, why)| {
            format!("argument '{name}' is of type {class} and we were unable to convert to {kind}: {why}")
        })?;
        return choose(param, converted);
    }
    let items = match value {
        Value::List(items) | Value::Tuple(items) => items.to_vec(),
        Value::Str(text) => text.split(',').map(Value::from).collect(),
        Value::Int(_) | Value::Float(_) | Value::Bool(_) => vec![value.to_string().into()],
        _ => {
            return Err(format!(
                "argument '{name}' is of type {class} and we were unable to convert to list: \
                 {class} cannot be converted to a list"
            ));
        }
    };
    let convert_item = |item: &Value| {
        convert(param.kind, item, environment).map_err(|(kind, why)| {
            let class = class_of(item);
            format!(
                "Elements value for option '{name}' is of type {class} and we were unable to convert to {kind}: {why}"
            )
        })
    };
    items.iter().map(convert_item).collect()
}

fn class_of(value: &Value) -> String {
    format!("<class '{}'>", value.type_name())
}

fn convert(kind: Kind, value: &Value, environment: &Environment) -> Result<Value, (&'static str, String)> {
    let cannot = |name: &'static str| (name, format!("{} cannot be converted to a {name}", class_of(value)));
    match (kind, value) {
        (Kind::Raw, _) | (Kind::Text, Value::Str(_)) | (Kind::Int, Value::Int(_)) | (Kind::Dict, Value::Dict(_)) => {
            Ok(value.clone())
        }
        (Kind::Text, _) => Ok(value.to_string().into()),
        (Kind::Path, _) => Ok(environment.expand(&value.to_string()).into()),
        (Kind::Bool, Value::Str(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
            let valid = "'y', 'yes', 'on', '1', 'true', 't', 1, 'n', 'no', 'off', '0', 'false', 'f', 0";
            let why = || format!("The value '{value}' is not a valid boolean.  Valid booleans include: {valid}");
            value.to_switch().map(Value::from).ok_or_else(|| ("bool", why()))
        }
        (Kind::Bool, _) => Err(cannot("bool")),
        (Kind::Int, _) => number(value)
            .filter(|number| number.fract() == 0.0)
            .map(|number| Value::Int(number as i128))
            .ok_or_else(|| ("int", format!("\"{}\" cannot be converted to an int", value.repr()))),
        (Kind::Float, _) => number(value).map(Value::from).ok_or_else(|| cannot("float")),
        (Kind::Dict, Value::Str(text)) => mapping(text).map_err(|why| ("dict", why.to_owned())),
        (Kind::Dict, _) => Err(cannot("dict")),
    }
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Bool(flag) => Some(f64::from(*flag)),
        Value::Int(number) => Some(*number as f64),
        Value::Float(number) => Some(*number),
        Value::Str(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn mapping(text: &str) -> Result<Value, &'static str> {
    if text.starts_with('{') {
        let parsed = json::parse(text).ok().or_else(|| literal::parse(text));
        return parsed.filter(|value| value.as_dict().is_some()).ok_or("unable to evaluate string as dictionary");
    }
    let words = shell::split(text).unwrap_or_default();
    let pairs = words.iter().map(|word| word.trim_end_matches(',').split_once('=')).collect::<Option<Dict>>();
    pairs
        .filter(|pairs| !pairs.is_empty())
        .map(Value::from)
        .ok_or("dictionary requested, could not parse JSON or key=value")
}

fn choose(param: &Param, value: Value) -> Result<Value, String> {
    let given = value.as_str().unwrap_or_default();
    if param.choices.is_empty() || param.choices.contains(&given) {
        return Ok(value);
    }
    // YAML has made a boolean of a choice such as `yes`.
    let spelled = param
        .choices
        .iter()
        .find(|choice| matches!(given, "True" | "False") && Value::from(**choice).to_switch() == Some(given == "True"));
    let refusal = || format!("value of {} must be one of: {}, got: {value}", param.name, param.choices.join(", "));
    spelled.map(|choice| Value::from(*choice)).ok_or_else(refusal)
}
