//! Lists and dicts whose entries stand or fail each by itself, and the marks that show where one is undefined.

use std::sync::Arc;

use understudy_compat::rules::Rule;
use understudy_compat::{Object, ObjectError, Value};

use super::Templar;
use crate::error::Result;
use crate::eval::Conversion;
use crate::python::{self, map_children};
use crate::trace;

/// An entry whose template failed. The error is given when the entry is read.
#[derive(Debug)]
struct Failure(String);

impl Object for Failure {
    fn type_name(&self) -> &'static str {
        "CapturedExceptionMarker"
    }

    fn is_placeholder(&self) -> bool {
        true
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Err(ObjectError(self.0.clone()))
    }
}

impl Templar<'_> {
    /// Resolves every template in a value. What is undefined or fails stays in it, and counts only once it is read.
    pub fn template_lazily(&self, value: &Value) -> Result<Value> {
        let entry = |entry: &Value| {
            self.template_lazily(entry).or_else(|error| {
                // The failure may be a cycle, which another way to the entry does not have.
                trace::mark_impure();
                Ok(Value::Object(Arc::new(Failure(error.to_string()))))
            })
        };
        match value {
            _ if !value.needs_templating() => Ok(value.clone()),
            Value::Tuple(items) => items.iter().map(entry).collect(),
            Value::List(_) | Value::Dict(_) => map_children(value, entry),
            _ => python::undefined_as_value(self.resolve(value, false)),
        }
    }

    /// The name of a play or a task. One that fails stays as it was written, or has a mark for each part that does.
    pub fn name(&self, value: &Value) -> Value {
        let Some(source) = value.as_str().filter(|_| value.needs_templating() && self.has(Rule::UndefinedIsMarked))
        else {
            return self.template_lenient(value).unwrap_or_else(|_| value.clone());
        };
        let marked = self.templates.inline(source).and_then(|template| self.run(&template, Conversion::Marked, &[]));
        marked.unwrap_or_else(|error| mark(1, &error.to_string()))
    }

    /// The value of an expression as in a condition, with a mark in place of each part that is undefined.
    pub fn expression_marked(&self, source: &str) -> Result<Value> {
        let value = self.templates.condition(source).and_then(|it| self.run(&it, Conversion::Unsettled, &[]));
        with_marks(&python::undefined_as_value(value).map_err(|error| error.in_template(source))?, &mut 0)
    }
}

fn mark(number: usize, problem: &str) -> Value {
    Value::from(format!("<< error {number} - {problem} >>")).to_unsafe()
}

/// The value with a numbered mark for each undefined part. `count` is how many there have been.
pub(crate) fn with_marks(value: &Value, count: &mut usize) -> Result<Value> {
    match value {
        Value::Undefined(problem) if !problem.is_empty() => {
            *count += 1;
            Ok(mark(*count, problem))
        }
        Value::Object(object) if object.is_mapping() => with_marks(&object.to_plain()?, count),
        Value::List(_) | Value::Tuple(_) | Value::Dict(_) => map_children(value, |child| with_marks(child, count)),
        _ => python::bytes::to_text(python::settle(value.clone())?),
    }
}
