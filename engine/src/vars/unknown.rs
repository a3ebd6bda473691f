//! Values that only running a task on its host would give. Reading one is an error, so nothing is guessed from it.

use std::any::Any;
use std::sync::Arc;

use understudy_compat::{Object, ObjectError, Value};

pub(crate) const UNKNOWN_UNTIL_RUN: &str = "only the run can tell";

#[derive(Debug)]
struct Unknown;

impl Object for Unknown {
    fn type_name(&self) -> &'static str {
        "unknown"
    }

    fn is_placeholder(&self) -> bool {
        true
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Err(ObjectError(UNKNOWN_UNTIL_RUN.into()))
    }
}

pub(crate) fn unknown() -> Value {
    Value::Object(Arc::new(Unknown))
}

pub(super) fn is_unknown(value: &Value) -> bool {
    matches!(value, Value::Object(object) if (&**object as &dyn Any).is::<Unknown>())
}
