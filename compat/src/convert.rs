//! The lenient rules by which Ansible converts an argument to its declared type.

use crate::{Dict, Value, json, literal, shell};

const BOOLEANS: &str = "'y', 'yes', 'on', '1', 'true', 't', 1, 'n', 'no', 'off', '0', 'false', 'f', 0";

/// The value as the type that an argument spec calls `kind`, or why it is not one.
pub fn to_type(value: &Value, kind: &str) -> Result<Value, String> {
    let cannot = || format!("<class '{}'> cannot be converted to a {kind}", value.type_name());
    match (kind, value) {
        ("raw", _) | ("str" | "path", Value::Str(_)) | ("int", Value::Int(_)) => Ok(value.clone()),
        ("list", Value::List(_) | Value::Tuple(_)) | ("dict", Value::Dict(_)) => Ok(value.clone()),
        ("json" | "jsonarg", Value::Str(_) | Value::List(_) | Value::Dict(_)) => Ok(value.clone()),
        ("bytes" | "bits", _) if value.to_string().starts_with(|c: char| c.is_ascii_digit()) => Ok(value.clone()),
        ("str" | "path", _) => Ok(value.to_string().into()),
        ("bool", Value::Str(_) | Value::Int(_) | Value::Float(_) | Value::Bool(_)) => {
            let why = || format!("The value '{value}' is not a valid boolean.  Valid booleans include: {BOOLEANS}");
            value.to_switch().map(Value::from).ok_or_else(why)
        }
        ("int", _) => number(value)
            .filter(|number| number.fract() == 0.0)
            .map(|number| Value::Int(number as i128))
            .ok_or_else(|| format!("\"{}\" cannot be converted to an int", value.repr())),
        ("float", _) => number(value).map(Value::from).ok_or_else(cannot),
        ("list", Value::Str(text)) => Ok(text.split(',').collect()),
        ("list", Value::Int(_) | Value::Float(_) | Value::Bool(_)) => Ok(vec![value.to_string()].into()),
        ("dict", Value::Str(text)) => mapping(text).map_err(str::to_owned),
        _ => Err(cannot()),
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
    // Commas part the pairs too, but one within quotes belongs to its value.
    let spaced = if text.contains(['"', '\'']) { text.to_owned() } else { text.replace(',', " ") };
    let words = shell::split(&spaced).unwrap_or_default();
    let pairs = words.iter().map(|word| word.trim_end_matches(',').split_once('=')).collect::<Option<Dict>>();
    pairs
        .filter(|pairs| !pairs.is_empty())
        .map(Value::from)
        .ok_or("dictionary requested, could not parse JSON or key=value")
}
