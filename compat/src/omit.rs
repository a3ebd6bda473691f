//! `omit` as a value of its own type, as ansible-core has it from 2.19 on.

use std::any::Any;
use std::sync::Arc;

use crate::{Dict, Object, ObjectError, Value};

const SHOWN: &str = "<<Omit>>";

#[derive(Debug)]
struct Omit;

impl Object for Omit {
    fn type_name(&self) -> &'static str {
        "_OmitType"
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(SHOWN.into())
    }

    fn text(&self) -> Option<String> {
        Some(SHOWN.into())
    }

    fn repr(&self) -> Option<String> {
        self.text()
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).is::<Omit>()
    }
}

/// The value itself.
pub fn value() -> Value {
    Value::Object(Arc::new(Omit))
}

/// Whether this is the value.
pub fn is(value: &Value) -> bool {
    value.downcast::<Omit>().is_some()
}

/// Whether this is the value, or holds it at any depth.
pub fn is_within(value: &Value) -> bool {
    match value {
        _ if !value.holds_object() => false,
        Value::Dict(entries) => entries.values().any(is_within),
        Value::List(items) | Value::Tuple(items) => items.iter().any(is_within),
        _ => is(value),
    }
}

/// Drops it from every list and dict.
pub fn prune(value: Value) -> Value {
    match &value {
        _ if !is_within(&value) => value,
        Value::Dict(entries) => {
            entries.iter().filter(|(_, it)| !is(it)).map(|(key, it)| (key, prune(it.clone()))).collect::<Dict>().into()
        }
        Value::List(items) | Value::Tuple(items) => items.iter().filter(|it| !is(it)).cloned().map(prune).collect(),
        _ => value,
    }
}
