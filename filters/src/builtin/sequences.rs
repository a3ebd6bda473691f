//! Filters that reshape and combine sequences.

use foldhash::HashSet;
use itertools::Itertools;
use understudy_compat::Value;

use super::Filters;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::python::{self, MAX_ITEMS, check_size};

pub(super) const FILTERS: Filters = &[
    ("list", |call| call.bare()?.items().map(Value::List)),
    ("length count", |call| python::length(call.bare()?.input).map(Value::from)),
    ("first", |call| end(call, 0, "No first item, sequence was empty.")),
    ("last", |call| end(call, -1, "No last item, sequence was empty.")),
    ("reverse", |call| match call.bare()?.input {
        Value::Str(text) => Ok(text.chars().rev().collect::<String>().into()),
        _ => Ok(call.items()?.iter().rev().collect()),
    }),
    ("batch", batch),
    ("slice", slice),
    ("flatten", flatten),
    ("zip", |call| zip(call, None)),
    ("zip_longest", |call| zip(call, Some(call.bind_named(["fillvalue"])?[0].or(Value::None)))),
    ("product", product),
    ("permutations", |call| arrangements(call, true)),
    ("combinations", |call| arrangements(call, false)),
    ("union", |call| set_operation(call, |_, _| true)),
    ("intersect", |call| set_operation(call, |left, right| left && right)),
    ("difference", |call| set_operation(call, |_, right| !right)),
    ("symmetric_difference", |call| set_operation(call, |left, right| left != right)),
];

fn end(call: &Call, index: i128, when_empty: &str) -> Result<Value> {
    let items = if call.bare()?.input.as_list().is_some() { call.input.clone() } else { Value::List(call.items()?) };
    Ok(python::entry(&items, &index.into())?.unwrap_or_else(|| Value::Undefined(when_empty.into())))
}

fn batch(call: &Call) -> Result<Value> {
    let [size, fill] = call.bind(["linecount", "fill_with"])?;
    let size = size.size()?;
    if size == 0 {
        fail!("batch() needs a size of at least 1");
    }
    Ok(call
        .items()?
        .chunks(size)
        .map(|chunk| chunk.iter().chain(fill.given().into_iter().cycle()).take(size).collect::<Value>())
        .collect())
}

fn slice(call: &Call) -> Result<Value> {
    let [count, fill] = call.bind(["slices", "fill_with"])?;
    let (count, items) = (count.size()?, call.items()?);
    let Some(size) = items.len().checked_div(count) else { fail!("slice() needs at least 1 slice") };
    let (longer, mut rest) = (items.len() % count, items.iter());
    Ok((0..count)
        .map(|index| {
            rest.by_ref()
                .take(size + usize::from(index < longer))
                .chain(fill.given().filter(|_| index >= longer))
                .collect::<Value>()
        })
        .collect())
}

fn flatten(call: &Call) -> Result<Value> {
    let [levels, skips_nulls] = call.bind(["levels", "skip_nulls"])?;
    flattened(&call.items()?, levels.int_or(i64::MAX)?, skips_nulls.flag_or(true)).map(Value::from)
}

pub(super) fn flattened(items: &[Value], levels: i64, skips_nulls: bool) -> Result<Vec<Value>> {
    let mut flat = Vec::new();
    for item in items {
        match item.as_list() {
            Some(inner) if levels > 0 => flat.extend(flattened(inner, levels - 1, skips_nulls)?),
            _ if skips_nulls
                && (python::defined(item)?.is_none() || matches!(item.as_str(), Some("None" | "null"))) => {}
            _ => flat.push(item.clone()),
        }
    }
    Ok(flat)
}

fn columns(call: &Call) -> Result<Vec<Vec<Value>>> {
    std::iter::once(call.input).chain(call.args).map(|column| Ok(python::items(column)?.to_vec())).collect()
}

fn zip(call: &Call, fill: Option<Value>) -> Result<Value> {
    let columns = columns(call)?;
    let lengths = || columns.iter().map(Vec::len);
    if fill.is_none() && call.bind_named(["strict"])?[0].flag() && !lengths().all_equal() {
        fail!("zip() was given sequences of different lengths");
    }
    let rows = if fill.is_some() { lengths().max() } else { lengths().min() };
    Ok((0..rows.unwrap_or(0))
        .map(|row| Value::tuple(columns.iter().filter_map(|column| column.get(row).or(fill.as_ref()).cloned())))
        .collect())
}

fn product(call: &Call) -> Result<Value> {
    let (columns, repeat) = (columns(call)?, call.bind_named(["repeat"])?[0].size_or(1)?);
    let columns = || columns.iter().cycle().take(columns.len() * repeat);
    check_size(columns().map(Vec::len).fold(columns().count(), usize::saturating_mul), MAX_ITEMS)?;
    Ok(columns().cloned().multi_cartesian_product().map(Value::tuple).collect())
}

fn arrangements(call: &Call, order_counts: bool) -> Result<Value> {
    let ([size], items) = (call.bind(["r"])?, call.items()?);
    let size = if order_counts { size.size_or(items.len() as i64)? } else { size.size()? };
    let count = (0..size).fold(1.0, |count, taken| {
        count * items.len().saturating_sub(taken) as f64 / if order_counts { 1.0 } else { taken as f64 + 1.0 }
    });
    check_size((count * size as f64) as usize, MAX_ITEMS)?;
    let items = items.iter().cloned();
    Ok(if order_counts {
        items.permutations(size).map(Value::tuple).collect()
    } else {
        items.combinations(size).map(Value::tuple).collect()
    })
}

/// Python's order here is that of a hash table. We keep the first appearance, but sort integers, as small ones are.
fn set_operation(call: &Call, keep: fn(bool, bool) -> bool) -> Result<Value> {
    let members = |value| python::items(&python::plain(value)?);
    let (left, right) = (members(call.input)?, members(call.only("b")?)?);
    let (in_left, in_right): (HashSet<_>, HashSet<_>) = (left.iter().collect(), right.iter().collect());
    let mut kept: Vec<_> = left
        .iter()
        .chain(right.iter())
        .filter(|item| keep(in_left.contains(item), in_right.contains(item)))
        .unique()
        .collect();
    if left.iter().chain(right.iter()).all(|item| matches!(item, Value::Int(_))) {
        kept.sort_by_key(|item| python::integer(item));
    }
    Ok(kept.into())
}
