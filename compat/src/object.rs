//! Values with behaviour: lazy mappings such as `hostvars`, vaulted strings, dates.

use std::any::Any;
use std::fmt::Debug;

use crate::Value;

/// Why an [`Object`] could not give a value.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ObjectError(pub String);

/// A value that is not plain data.
pub trait Object: Any + Debug + Send + Sync {
    /// The name of its Python type.
    fn type_name(&self) -> &'static str;

    /// The plain data that it stands for. This may be costly, or fail.
    fn to_plain(&self) -> Result<Value, ObjectError>;

    /// Python's `str()`, if it is not that of [`Object::to_plain`].
    fn text(&self) -> Option<String> {
        None
    }

    /// Python's `repr()`, if it is not that of [`Object::to_plain`].
    fn repr(&self) -> Option<String> {
        None
    }

    /// Python's `bool()`.
    fn is_truthy(&self) -> bool {
        true
    }

    /// Whether it equals another object.
    fn equals(&self, _other: &dyn Object) -> bool {
        false
    }

    /// The envelope of a vaulted string.
    fn ciphertext(&self) -> Option<String> {
        None
    }

    /// Whether a template sees [`Object::to_plain`] in its place, as it does for a vaulted string.
    fn is_placeholder(&self) -> bool {
        false
    }

    /// Its keys, if it is a lazy mapping.
    fn keys(&self) -> Option<Vec<Value>> {
        None
    }

    /// Whether it is a lazy mapping. Unlike [`Object::keys`], this is cheap.
    fn is_mapping(&self) -> bool {
        false
    }

    /// One entry of a lazy mapping. The value is final: it is not templated again.
    fn get(&self, _key: &Value) -> Result<Option<Value>, ObjectError> {
        Ok(None)
    }
}
