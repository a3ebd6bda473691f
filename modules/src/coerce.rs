//! Converts an argument to its declared kind, as Ansible does.

use understudy_compat::Value;
use understudy_compat::convert::to_type;

use crate::host::Environment;
use crate::spec::{Kind, Param};

/// The converted value, or the message for the user.
pub(crate) fn coerce(param: &Param, value: &Value, environment: &Environment) -> Result<Value, String> {
    let convert = |what: &str, value: &Value, kind: &str| match to_type(value, kind) {
        Ok(path) if kind == "path" => Ok(environment.expand(&path.to_string()).into()),
        converted => converted.map_err(|why| {
            let (name, class) = (param.name, value.type_name());
            format!("{what} '{name}' is of type <class '{class}'> and we were unable to convert to {kind}: {why}")
        }),
    };
    let kind = match param.kind {
        Kind::Raw => "raw",
        Kind::Text => "str",
        Kind::Path => "path",
        Kind::Bool => "bool",
        Kind::Int => "int",
        Kind::Float => "float",
        Kind::Dict => "dict",
    };
    if !param.is_list {
        return choose(param, convert("argument", value, kind)?);
    }
    let items = convert("argument", value, "list")?;
    items.one_or_many().iter().map(|item| convert("Elements value for option", item, kind)).collect()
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
