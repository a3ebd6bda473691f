//! Equality and order.

use std::cmp::Ordering;

use understudy_compat::Value;

use super::{Bytes, contains, defined, float, integer, plain, time};
use crate::error::{Result, fail};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
}

impl Comparison {
    pub(crate) fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match self {
            Comparison::Equal => equal(left, right)?,
            Comparison::NotEqual => !equal(left, right)?,
            Comparison::Less => order(left, right, "<")?.is_some_and(Ordering::is_lt),
            Comparison::AtMost => order(left, right, "<=")?.is_some_and(Ordering::is_le),
            Comparison::Greater => order(left, right, ">")?.is_some_and(Ordering::is_gt),
            Comparison::AtLeast => order(left, right, ">=")?.is_some_and(Ordering::is_ge),
            Comparison::In => contains(right, left)?,
            Comparison::NotIn => !contains(right, left)?,
        })
    }
}

pub(crate) fn equal(left: &Value, right: &Value) -> Result<bool> {
    Ok(match (defined(left)?, defined(right)?) {
        (Value::Undefined(_), Value::Undefined(_)) => true,
        (Value::Undefined(_), _) | (_, Value::Undefined(_)) => false,
        (Value::Object(_), Value::Object(_)) if left == right => true,
        (Value::Object(object), Value::None | Value::Str(_)) if object.is_mapping() => false,
        (Value::List(_) | Value::Tuple(_) | Value::Dict(_) | Value::Object(_), _) | (_, Value::Object(_)) => {
            plain(left)? == plain(right)?
        }
        _ => left == right,
    })
}

/// `None` where NaN is involved.
fn order(left: &Value, right: &Value, symbol: &str) -> Result<Option<Ordering>> {
    match (defined(left)?, defined(right)?) {
        (Value::Str(a), Value::Str(b)) => return Ok(Some(a.cmp(b))),
        (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
            return match a.iter().zip(b.iter()).find(|(a, b)| a != b) {
                Some((a, b)) => order(a, b, symbol),
                None => Ok(Some(a.len().cmp(&b.len()))),
            };
        }
        _ => {}
    }
    if let Some((Bytes(a), Bytes(b))) = left.downcast().zip(right.downcast()) {
        return Ok(Some(a.cmp(b)));
    }
    if let Some((a, b)) =
        integer(left).zip(integer(right)).or_else(|| time::comparable(left, right).map(|(a, b)| (a.into(), b.into())))
    {
        Ok(Some(a.cmp(&b)))
    } else if let Some((a, b)) = float(left).zip(float(right)) {
        Ok(a.partial_cmp(&b))
    } else {
        fail!("'{symbol}' not supported between instances of '{}' and '{}'", left.type_name(), right.type_name())
    }
}

/// Python's stable `sorted`. The standard library's sort cannot stop on an error, and may panic on NaN.
pub(crate) fn sort_by_key(
    items: &[Value],
    reverse: bool,
    key: impl FnMut(&Value) -> Result<Value>,
) -> Result<Vec<Value>> {
    let keys = items.iter().map(key).collect::<Result<Vec<_>>>()?;
    let comparison = if reverse { Comparison::Greater } else { Comparison::Less };
    let sorted = merge_sort(0..items.len(), &|a, b| comparison.holds(&keys[a], &keys[b]))?;
    Ok(sorted.into_iter().map(|index| items[index].clone()).collect())
}

fn merge_sort(range: std::ops::Range<usize>, precedes: &dyn Fn(usize, usize) -> Result<bool>) -> Result<Vec<usize>> {
    if range.len() < 2 {
        return Ok(range.collect());
    }
    let middle = range.start.midpoint(range.end);
    let mut merged = Vec::with_capacity(range.len());
    let mut later = merge_sort(middle..range.end, precedes)?.into_iter().peekable();
    for earlier in merge_sort(range.start..middle, precedes)? {
        while later.peek().map_or(Ok(false), |next| precedes(*next, earlier))? {
            merged.extend(later.next());
        }
        merged.push(earlier);
    }
    merged.extend(later);
    Ok(merged)
}
