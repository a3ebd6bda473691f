//! What Python does with values inside a template: operators, subscripts, methods and formatting.
//!
//! An undefined value with an empty message is the one that `x if false` gives: it prints as nothing and is false.
//! Any other fails wherever it is used.

mod access;
pub(crate) mod bytes;
pub(crate) mod format;
pub(crate) mod methods;
mod numbers;
mod operators;
mod order;
pub(crate) mod pretty;
pub(crate) mod random;
pub(crate) mod strings;
pub(crate) mod time;
pub(crate) mod vaulted;

pub(crate) use understudy_compat::MAX_TEXT;
use understudy_compat::{Dict, Flavor, List, MAX_DEPTH, Text, Value};

pub(crate) use access::{
    attribute, child, contains, entries, entry, is_mapping, item, items, length, missing, slice, stored,
};
pub(crate) use bytes::Bytes;
pub(crate) use operators::{Operator, negate};
pub(crate) use order::{Comparison, equal, sort_by_key};
pub(crate) use vaulted::open_placeholder;

use crate::error::{Error, Result, fail};
use crate::trace;

/// The longest list that a template may build.
pub(crate) const MAX_ITEMS: usize = 10_000_000;
/// The greatest [`Value::weight`] that a template may build.
const MAX_WEIGHT: usize = 1 << 30;

pub(crate) fn check_size(size: usize, limit: usize) -> Result<()> {
    if size > limit {
        fail!("the result would have a length of {size}, and the limit is {limit}");
    }
    Ok(())
}

/// Refuses a value so deep that walking it could exhaust the stack, or that holds its parts so often that no walk would end.
pub(crate) fn storable(value: Value) -> Result<Value> {
    if matches!(value, Value::Str(_)) {
        return Ok(value);
    } else if value.depth() > MAX_DEPTH {
        fail!("a value is nested deeper than the limit of {MAX_DEPTH} levels");
    }
    check_weight(value.weight()).map(|()| value)
}

pub(crate) fn check_weight(weight: usize) -> Result<()> {
    if weight > MAX_WEIGHT {
        fail!("a value is larger than the limit of {} MiB, counting each part as often as it occurs", MAX_WEIGHT >> 20);
    }
    Ok(())
}

/// A new container with `change` applied to each item or value. Anything else is returned as it is.
pub(crate) fn map_children(value: &Value, mut change: impl FnMut(&Value) -> Result<Value>) -> Result<Value> {
    match value {
        Value::List(items) => items.iter().map(change).collect(),
        Value::Tuple(items) => Ok(named_tuple(items.fields(), items.iter().map(change).collect::<Result<_>>()?)),
        Value::Dict(entries) => {
            entries.iter().map(|(key, value)| Ok((key, change(value)?))).collect::<Result<Dict>>().map(Value::from)
        }
        other => Ok(other.clone()),
    }
}

pub(crate) fn named_tuple(fields: &'static [&'static str], items: Vec<Value>) -> Value {
    Value::Tuple(List::named(fields, items).into())
}

/// Fails on an undefined value, but looks no deeper.
pub(crate) fn defined(value: &Value) -> Result<&Value> {
    match value {
        Value::Undefined(message) if !message.is_empty() => Err(Error::undefined(message)),
        _ => Ok(value),
    }
}

/// An undefined value in place of the error that using one gave.
pub(crate) fn undefined_as_value(result: Result<Value>) -> Result<Value> {
    result
        .or_else(|error| if error.is_undefined() { Ok(Value::Undefined(error.to_string().into())) } else { Err(error) })
}

/// Fails on an undefined value at any depth.
pub(crate) fn require_defined(value: &Value) -> Result<()> {
    settle(value.clone()).map(drop)
}

/// A value that is fit to leave a template: nothing in it is undefined or still vaulted.
pub(crate) fn settle(value: Value) -> Result<Value> {
    let value = storable(value)?;
    match defined(&value)? {
        Value::Str(_) => Ok(value),
        Value::Undefined(_) => Ok("".into()),
        Value::Object(_) => open_placeholder(value),
        _ if value.holds_undefined() || value.holds_placeholder() => map_children(&value, |it| settle(it.clone())),
        _ => Ok(value),
    }
}

/// A settled value in which lazy mappings have become dicts.
pub(crate) fn plain(value: &Value) -> Result<Value> {
    match value {
        Value::Object(object) if object.is_mapping() => {
            trace::check_stack()?;
            let entries = object.to_plain()?;
            trace::taint_if(entries.holds_unsafe());
            trace::add_work(entries.as_dict().map_or(0, Dict::len));
            map_children(&entries, plain)
        }
        Value::List(_) | Value::Tuple(_) | Value::Dict(_) if value.holds_object() => {
            map_children(&storable(value.clone())?, plain)
        }
        _ => settle(value.clone()),
    }
}

/// `str(value)`.
pub(crate) fn text(value: &Value) -> Result<Text> {
    Ok(match vaulted::without_envelopes(plain(value)?)? {
        Value::Str(text) => text,
        other => other.to_string().into(),
    })
}

/// The name of a value's class in Ansible, which has several for strings.
pub(crate) fn class_name(value: &Value) -> &'static str {
    let Value::Str(text) = value else { return value.type_name() };
    match (text.flavor(), text.is_unsafe()) {
        _ if text.envelope().is_some() => vaulted::CLASS,
        (Flavor::Verbatim, true) => "NativeJinjaUnsafeText",
        (_, true) => "AnsibleUnsafeText",
        (Flavor::Verbatim, _) => "NativeJinjaText",
        (Flavor::Written, _) => "AnsibleUnicode",
        (Flavor::Markup, _) => "Markup",
        (Flavor::Plain, _) => "str",
    }
}

/// `bool(value)`.
pub(crate) fn truth(value: &Value) -> Result<bool> {
    Ok(defined(value)?.is_truthy())
}

/// A value that is fit to be a key.
pub(crate) fn key(value: &Value) -> Result<Value> {
    match defined(value)? {
        Value::List(_) | Value::Dict(_) => fail!("unhashable type: '{}'", value.type_name()),
        _ => map_children(value, key),
    }
}

/// An `int`, or a `bool` taken as one.
pub(crate) fn integer(value: &Value) -> Option<i128> {
    match value {
        Value::Bool(flag) => Some((*flag).into()),
        Value::Int(number) => Some(*number),
        _ => None,
    }
}

/// Any number.
pub(crate) fn float(value: &Value) -> Option<f64> {
    if let Value::Float(number) = value { Some(*number) } else { integer(value).map(|number| number as f64) }
}

/// `int(number)`.
pub(crate) fn truncate(number: f64) -> Result<i128> {
    if number.abs() < i128::MAX as f64 { Ok(number as i128) } else { fail!("cannot convert float {number} to integer") }
}

/// `len(range(start, stop, step))`.
pub(crate) fn range_length(start: i64, stop: i64, step: i64) -> Result<usize> {
    if step == 0 {
        fail!("the step must not be zero");
    }
    let distance = (i128::from(stop) - i128::from(start)) * i128::from(step.signum());
    Ok((distance.max(0) as u128).div_ceil(step.unsigned_abs().into()) as usize)
}
