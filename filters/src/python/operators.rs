//! Arithmetic, and what its signs mean for text and lists.

use itertools::Itertools;
use understudy_compat::Value;

use super::{Bytes, MAX_ITEMS, MAX_TEXT, MAX_WEIGHT, check_size, defined, float, format, integer, items, text, time};
use crate::builtin::html;
use crate::error::{Error, ErrorKind, Result, fail};
use crate::trace;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
    Concatenate,
    /// `-` on a dict's keys or items.
    Difference,
}

fn overflow() -> Error {
    Error::other("the result does not fit in an integer of 128 bits")
}

pub(crate) fn negate(value: &Value) -> Result<Value> {
    match (defined(value)?, integer(value)) {
        (_, Some(number)) => number.checked_neg().map(Value::Int).ok_or_else(overflow),
        (Value::Float(number), _) => Ok(Value::Float(-number)),
        _ => match time::arithmetic(Operator::Multiply, value, &Value::Int(-1)) {
            Some(negated) => Ok(negated),
            None => fail!("bad operand type for unary -: '{}'", value.type_name()),
        },
    }
}

impl Operator {
    pub(crate) fn apply(self, left: &Value, right: &Value) -> Result<Value> {
        use Operator::{Add, Concatenate, Modulo, Multiply};
        match (self, defined(left)?, defined(right)?) {
            (Add, Value::Str(_), Value::Str(_)) if html::is_markup(left) || html::is_markup(right) => {
                Ok(html::markup(text(&Concatenate.apply(&html::escaped(left)?, &html::escaped(right)?)?)?))
            }
            (Concatenate, ..) | (Add, Value::Str(_), Value::Str(_)) => {
                let (left, right) = (text(left)?, text(right)?);
                check_size(left.len() + right.len(), MAX_TEXT)?;
                Ok([left.as_str(), &right].concat().into())
            }
            (Add, Value::List(a), Value::List(b)) | (Add, Value::Tuple(a), Value::Tuple(b)) => {
                check_size(a.len() + b.len(), MAX_ITEMS)?;
                trace::add_work(a.len() + b.len());
                Ok(same_kind(left, a.iter().chain(b.iter()).cloned()))
            }
            (Operator::Difference, ..) => {
                let unwanted = items(right)?;
                Ok(items(left)?.iter().filter(|item| !unwanted.holds(item)).unique().collect())
            }
            (Add, ..) if left.downcast::<Bytes>().is_some() => {
                let (Bytes(a), Bytes(b)) =
                    left.downcast().zip(right.downcast()).ok_or_else(|| self.unsupported(left, right))?;
                check_size(a.len() + b.len(), MAX_TEXT).map(|()| Bytes::value([&a[..], b].concat()))
            }
            (Multiply, bytes, count) | (Multiply, count, bytes) if bytes.downcast::<Bytes>().is_some() => {
                repeat(bytes, count)
            }
            (Modulo, Value::Str(template), _) => format::percent(template, right).map(Value::from),
            (Multiply, sequence @ (Value::Str(_) | Value::List(_) | Value::Tuple(_)), count)
            | (Multiply, count, sequence @ (Value::Str(_) | Value::List(_) | Value::Tuple(_))) => {
                repeat(sequence, count)
            }
            _ => match (integer(left).zip(integer(right)), float(left).zip(float(right))) {
                (Some((a, b)), _) => self.on_integers(a, b),
                (_, Some((a, b))) => self.on_floats(a, b),
                _ => time::arithmetic(self, left, right).ok_or_else(|| self.unsupported(left, right)),
            },
        }
    }

    fn unsupported(self, left: &Value, right: &Value) -> Error {
        let symbol = ["+", "-", "*", "/", "//", "%", "** or pow()", "~", "-"][self as usize];
        let (a, b) = (left.type_name(), right.type_name());
        match (self, left) {
            (Operator::Add, Value::Str(_) | Value::List(_)) => {
                Error::other(format_args!("can only concatenate {a} (not \"{b}\") to {a}"))
            }
            _ => Error::other(format_args!("unsupported operand type(s) for {symbol}: '{a}' and '{b}'")),
        }
    }

    fn on_integers(self, a: i128, b: i128) -> Result<Value> {
        // Python rounds a quotient down, so a remainder has the sign of the divisor.
        let rounds_down = || a.checked_rem(b).is_some_and(|rest| rest != 0 && (rest < 0) != (b < 0));
        let result = match self {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            Operator::Multiply => a.checked_mul(b),
            Operator::FloorDivide if b != 0 => a.checked_div(b).map(|quotient| quotient - i128::from(rounds_down())),
            Operator::Modulo if b != 0 => a.checked_rem(b).map(|rest| if rounds_down() { rest + b } else { rest }),
            Operator::Power if b >= 0 => b.try_into().ok().and_then(|exponent| a.checked_pow(exponent)),
            _ => return self.on_floats(a as f64, b as f64),
        };
        result.map(Value::Int).ok_or_else(overflow)
    }

    fn on_floats(self, a: f64, b: f64) -> Result<Value> {
        let rest = || if a % b != 0.0 && (a < 0.0) != (b < 0.0) { a % b + b } else { (a % b).copysign(b) };
        Ok(Value::Float(match self {
            Operator::Add | Operator::Concatenate => a + b,
            Operator::Subtract | Operator::Difference => a - b,
            Operator::Multiply => a * b,
            Operator::Power if a.is_finite() && b.is_finite() && !a.powf(b).is_finite() => {
                fail!("{a} cannot be raised to the power of {b}")
            }
            Operator::Power => a.powf(b),
            _ if b == 0.0 => return Err(Error::new(ErrorKind::Arithmetic, "division by zero")),
            Operator::Divide => a / b,
            Operator::Modulo => rest(),
            Operator::FloorDivide => ((a - rest()) / b).round().copysign(a / b),
        }))
    }
}

fn same_kind(model: &Value, items: impl Iterator<Item = Value>) -> Value {
    if matches!(model, Value::Tuple(_)) { Value::tuple(items) } else { items.collect() }
}

fn repeat(sequence: &Value, count: &Value) -> Result<Value> {
    let Some(count) = integer(count) else {
        fail!("can't multiply sequence by non-int of type '{}'", count.type_name())
    };
    let count = usize::try_from(count.max(0)).unwrap_or(usize::MAX);
    if let Some(text) = sequence.as_str() {
        check_size(text.len().saturating_mul(count), MAX_TEXT)?;
        return Ok(text.repeat(count).into());
    }
    if let Some(Bytes(bytes)) = sequence.downcast() {
        return check_size(bytes.len().saturating_mul(count), MAX_TEXT).map(|()| Bytes::value(bytes.repeat(count)));
    }
    let items = sequence.as_list().unwrap_or_default();
    check_size(items.len().saturating_mul(count), MAX_ITEMS)?;
    check_size(sequence.weight().saturating_mul(count), MAX_WEIGHT)?;
    Ok(same_kind(sequence, items.iter().cycle().take(items.len() * count).cloned()))
}
