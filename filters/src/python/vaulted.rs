//! Vaulted strings in templates.
//!
//! One is decrypted when it is read, but keeps its envelope until it is printed or changed, so that `to_yaml` can write
//! it as `!vault`.

use std::sync::Arc;

use understudy_compat::{Object, ObjectError, Value};

use super::{map_children, plain};
use crate::error::Result;

pub(crate) const CLASS: &str = "AnsibleVaultEncryptedUnicode";

/// An envelope that stays closed.
#[derive(Debug)]
struct Envelope(String);

impl Object for Envelope {
    fn type_name(&self) -> &'static str {
        CLASS
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Ok(self.0.as_str().into())
    }

    fn ciphertext(&self) -> Option<String> {
        Some(self.0.clone())
    }
}

/// A value that YAML writes as `!vault`.
pub(crate) fn sealed(envelope: String) -> Value {
    Value::Object(Arc::new(Envelope(envelope)))
}

/// The envelope of a vaulted string, decrypted or not.
pub(crate) fn envelope(value: &Value) -> Option<String> {
    match value {
        Value::Str(text) => text.envelope().map(String::from),
        Value::Object(object) => object.ciphertext(),
        _ => None,
    }
}

pub(crate) fn open_placeholder(value: Value) -> Result<Value> {
    match &value {
        Value::Object(object) if object.is_placeholder() => Ok(match (object.to_plain()?, object.ciphertext()) {
            (Value::Str(text), Some(envelope)) => text.with_envelope(&envelope).into(),
            (other, _) => other,
        }),
        _ => Ok(value),
    }
}

/// The value with ordinary text in place of decrypted text.
pub(crate) fn without_envelopes(value: Value) -> Result<Value> {
    match &value {
        Value::Str(text) if text.envelope().is_some() => {
            Ok(if text.is_unsafe() { Value::from(text.as_str()).to_unsafe() } else { text.as_str().into() })
        }
        Value::Str(_) => Ok(value),
        _ if value.holds_decrypted() => map_children(&value, |child| without_envelopes(child.clone())),
        _ => Ok(value),
    }
}

/// As [`plain`], but each vaulted string is what `seal` makes of its envelope.
pub(crate) fn plain_sealed(value: &Value, seal: fn(String) -> Value) -> Result<Value> {
    fn replace(value: &Value, seal: fn(String) -> Value) -> Result<Value> {
        match envelope(value) {
            Some(envelope) => Ok(seal(envelope)),
            None if value.holds_decrypted() || value.holds_placeholder() => map_children(value, |it| replace(it, seal)),
            None => Ok(value.clone()),
        }
    }
    // The first pass spares those that cannot be decrypted, and the second finds those within lazy mappings.
    replace(&plain(&replace(&super::storable(value.clone())?, seal)?)?, seal)
}
