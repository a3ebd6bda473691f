//! Python's `timedelta`.

use std::any::Any;
use std::sync::Arc;

use itertools::Itertools;
use understudy_compat::{Object, ObjectError, Value};

use super::{DAY, SECOND};
use crate::python::{Operator, float, integer};

const PARTS: [&str; 3] = ["days", "seconds", "microseconds"];

/// In microseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duration(pub i64);

impl Duration {
    pub(crate) fn of(value: &Value) -> Option<Duration> {
        value.downcast().copied()
    }

    /// Days, seconds and microseconds. Only the days can be negative.
    fn parts(self) -> [i64; 3] {
        [self.0.div_euclid(DAY), self.0.rem_euclid(DAY) / SECOND, self.0.rem_euclid(SECOND)]
    }

    pub(super) fn attribute(self, name: &str) -> Option<Value> {
        let part = PARTS.iter().position(|known| *known == name).map(|at| self.parts()[at].into());
        part.or_else(|| (name == "resolution").then(|| Duration(1).into()))
    }

    pub(super) fn arithmetic(self, operator: Operator, other: &Value) -> Option<Value> {
        use Operator::{Add, Divide, FloorDivide, Modulo, Multiply, Subtract};
        let on_micros = |other: &Value| operator.apply(&self.0.into(), other).ok();
        let micros = match (operator, Duration::of(other)) {
            (Divide | FloorDivide, Some(other)) => return on_micros(&other.0.into()),
            (Add | Subtract | Modulo, Some(other)) => on_micros(&other.0.into())?,
            (Multiply | Divide, None) if float(other).is_some() => on_micros(other)?,
            (FloorDivide, None) if integer(other).is_some() => on_micros(other)?,
            _ => return None,
        };
        let micros = integer(&micros).or_else(|| crate::python::truncate(float(&micros)?.round_ties_even()).ok())?;
        Some(Duration(micros.try_into().ok()?).into())
    }
}

impl From<Duration> for Value {
    fn from(duration: Duration) -> Value {
        Value::Object(Arc::new(duration))
    }
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        let [days, seconds, micros] = self.parts();
        let days =
            if days == 0 { String::new() } else { format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }) };
        let micros = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        Ok(format!("{days}{}:{:02}:{:02}{micros}", seconds / 3600, seconds / 60 % 60, seconds % 60).into())
    }

    fn repr(&self) -> Option<String> {
        let given = PARTS.iter().zip(self.parts()).filter(|(_, amount)| *amount != 0);
        let given = given.map(|(name, amount)| format!("{name}={amount}")).join(", ");
        Some(format!("datetime.timedelta({})", if self.0 == 0 { "0" } else { &given }))
    }

    fn is_truthy(&self) -> bool {
        self.0 != 0
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref() == Some(self)
    }
}
