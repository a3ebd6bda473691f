//! The methods of lists and dicts, and the way to those of other types.

use std::sync::Arc;

use understudy_compat::{Dict, Timestamp, Value};

use super::{entries, entry, is_mapping, items, key, sort_by_key, storable, strings, time};
use crate::call::{Call, Function};
use crate::error::{Error, Result, fail};

const LIST_MUTATORS: [&str; 8] = ["append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse"];
const DICT_MUTATORS: [&str; 5] = ["update", "setdefault", "pop", "popitem", "clear"];

const SEQUENCE_METHODS: &[(&str, Function)] = &[
    ("index", |call| position(&call.items()?, call.only("value")?).map(Value::from)),
    ("count", |call| {
        let wanted = call.only("value")?;
        Ok(call.items()?.iter().filter(|item| *item == wanted).count().into())
    }),
    ("copy", |call| Ok(call.bare()?.items()?.iter().collect())),
];

const MAPPING_METHODS: &[(&str, Function)] = &[
    ("get", |call| {
        let [name, default] = call.bind(["key", "default"])?;
        Ok(entry(call.input, &key(name.required()?)?)?.unwrap_or_else(|| default.or(Value::None)))
    }),
    ("keys", |call| call.bare()?.items().map(Value::List)),
    ("values", |call| Ok(entries(call.bare()?.input)?.values().collect())),
    ("items", |call| pairs(call.bare()?.input)),
    ("iteritems", |call| pairs(call.bare()?.input)),
    ("copy", |call| Ok((*entries(call.bare()?.input)?).clone().into())),
];

fn find(owner: &Value, name: &str) -> Option<Function> {
    let table = match owner {
        Value::Str(_) => strings::METHODS,
        Value::List(_) | Value::Tuple(_) => SEQUENCE_METHODS,
        _ if is_mapping(owner) => MAPPING_METHODS,
        _ if owner.downcast::<Timestamp>().is_some() => time::TIMESTAMP_METHODS,
        _ if time::Duration::of(owner).is_some() => time::DURATION_METHODS,
        _ => return None,
    };
    table.iter().find(|(known, _)| *known == name).map(|(_, run)| *run)
}

pub(crate) fn is_mutating(name: &str) -> bool {
    LIST_MUTATORS.contains(&name) || DICT_MUTATORS.contains(&name)
}

pub(crate) fn exists(owner: &Value, name: &str) -> bool {
    match owner {
        Value::List(_) if LIST_MUTATORS.contains(&name) => true,
        Value::Dict(_) if DICT_MUTATORS.contains(&name) => true,
        _ => find(owner, name).is_some(),
    }
}

fn missing(owner: &Value, name: &str) -> Error {
    Error::undefined(&format!("'{} object' has no attribute '{name}'", owner.type_name()))
}

pub(crate) fn call(call: &Call) -> Result<Value> {
    find(call.input, call.name).ok_or_else(|| missing(call.input, call.name))?(call)
}

/// `list(mapping.items())`.
pub(crate) fn pairs(mapping: &Value) -> Result<Value> {
    Ok(entries(mapping)?.iter().map(|(key, value)| Value::tuple([key.clone(), value.clone()])).collect())
}

/// What `dict(...)` and `update(...)` make of their arguments.
pub(crate) fn dict_from_arguments(call: &Call) -> Result<Dict> {
    let mut made = match call.args {
        [] => Dict::new(),
        [mapping] if is_mapping(mapping) => Arc::unwrap_or_clone(entries(mapping)?),
        [pairs] => dict_from_pairs(&items(pairs)?)?,
        _ => fail!("{}() expected at most 1 argument, got {}", call.name, call.args.len()),
    };
    made.update(&call.named.iter().cloned().collect());
    Ok(made)
}

pub(crate) fn dict_from_pairs(pairs: &[Value]) -> Result<Dict> {
    let each = pairs.iter().enumerate().map(|(index, pair)| match &items(pair)?[..] {
        [name, value] => Ok((key(name)?, value.clone())),
        other => fail!("dictionary update sequence element #{index} has length {}; 2 is required", other.len()),
    });
    each.collect()
}

fn position(items: &[Value], wanted: &Value) -> Result<usize> {
    super::defined(wanted)?;
    items
        .iter()
        .position(|item| item == wanted)
        .ok_or_else(|| Error::other(format_args!("{} is not in list", wanted.repr())))
}

/// Runs a method that changes its owner.
pub(crate) fn mutate(owner: &mut Value, call: &Call) -> Result<Value> {
    for value in call.args.iter().chain(call.named.iter().map(|(_, value)| value)) {
        storable(value.clone())?;
    }
    match owner {
        Value::List(list) => mutate_list(Arc::make_mut(list).items_mut(), call),
        Value::Dict(dict) => mutate_dict(Arc::make_mut(dict), call),
        other => Err(missing(other, call.name)),
    }
}

fn mutate_list(list: &mut Vec<Value>, call: &Call) -> Result<Value> {
    let length = list.len() as i64;
    let from_start = |index: i64| if index < 0 { index + length } else { index };
    match call.name {
        "append" => list.push(call.only("object")?.clone()),
        "extend" => list.extend_from_slice(&items(call.only("iterable")?)?),
        "insert" => {
            let [index, item] = call.bind(["index", "object"])?;
            list.insert(from_start(index.int()?).clamp(0, length) as usize, item.required()?.clone());
        }
        "remove" => _ = list.remove(position(list, call.only("value")?)?),
        "pop" => match from_start(call.bind(["index"])?[0].int_or(-1)?) {
            index if (0..length).contains(&index) => return Ok(list.remove(index as usize)),
            _ => fail!("pop index out of range"),
        },
        "sort" => *list = sort_by_key(list, call.bind(["reverse"])?[0].flag(), |item| Ok(item.clone()))?,
        "reverse" => call.bare().map(|_| list.reverse())?,
        _ => call.bare().map(|_| list.clear())?,
    }
    super::check_size(list.len(), super::MAX_ITEMS).map(|()| Value::None)
}

fn mutate_dict(dict: &mut Dict, call: &Call) -> Result<Value> {
    match call.name {
        "update" => dict.update(&dict_from_arguments(call)?),
        "setdefault" => {
            let [name, default] = call.bind(["key", "default"])?;
            let name = key(name.required()?)?;
            let value = dict.get_key(&name).cloned().unwrap_or_else(|| default.or(Value::None));
            dict.insert(name, &value);
            return Ok(value);
        }
        "pop" => {
            let [name, default] = call.bind(["key", "default"])?;
            let name = key(name.required()?)?;
            let found = dict.remove_key(&name).or_else(|| default.value.cloned());
            return found.ok_or_else(|| Error::other(format_args!("the dictionary has no key {}", name.repr())));
        }
        "popitem" => {
            let Some(last) = dict.keys().last().cloned() else { fail!("popitem(): dictionary is empty") };
            return Ok(Value::tuple([last.clone(), dict.remove_key(&last).into()]));
        }
        _ => *dict = call.bare().map(|_| Dict::new())?,
    }
    Ok(Value::None)
}
