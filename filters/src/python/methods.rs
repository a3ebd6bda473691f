//! The methods of lists and dicts, and the way to those of other types.

use std::sync::Arc;

use understudy_compat::{Dict, Value};

use super::{Bytes, bytes, entries, entry, is_mapping, items, key, numbers, sort_by_key, storable, strings, time};
use crate::call::{Call, Function};
use crate::error::{Error, Result, fail};

const LIST_MUTATORS: [&str; 10] =
    ["append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "__setitem__", "__delitem__"];
const DICT_MUTATORS: [&str; 7] = ["update", "setdefault", "pop", "popitem", "clear", "__setitem__", "__delitem__"];

type Methods = &'static [(&'static str, Function)];

const COMMON_METHODS: Methods = &[
    ("__str__", |call| call.bare()?.text().map(Value::from)),
    ("__repr__", |call| Ok(super::plain(call.bare()?.input)?.repr().into())),
    ("__eq__", |call| super::equal(call.input, call.only("value")?).map(Value::from)),
];

const CONTAINER_METHODS: Methods = &[
    ("__len__", |call| super::length(call.bare()?.input).map(Value::from)),
    ("__contains__", |call| super::contains(call.input, call.only("key")?).map(Value::from)),
    ("__getitem__", |call| {
        let key = call.only("key")?;
        entry(call.input, key)?.ok_or_else(|| Error::other(format_args!("there is no item {}", key.repr())))
    }),
];

const LIST_METHODS: Methods = &[("copy", |call| Ok(call.bare()?.items()?.iter().collect()))];

const SEQUENCE_METHODS: Methods = &[
    ("index", |call| {
        let ([wanted, start, stop], all) = (call.bind(["value", "start", "stop"])?, call.items()?);
        let length = all.len() as i64;
        let place = |index: i64| (if index < 0 { index + length } else { index }).clamp(0, length) as usize;
        let (start, stop) = (place(start.int_or(0)?), place(stop.int_or(length)?));
        Ok((start + position(all.get(start..stop).unwrap_or_default(), wanted.required()?)?).into())
    }),
    ("count", |call| {
        let wanted = call.only("value")?;
        Ok(call.items()?.iter().filter(|item| *item == wanted).count().into())
    }),
];

const MAPPING_METHODS: Methods = &[
    ("get", |call| {
        let [name, default] = call.bind(["key", "default"])?;
        Ok(entry(call.input, &key(name.required()?)?)?.unwrap_or_else(|| default.or(Value::None)))
    }),
    ("keys", |call| call.bare()?.items().map(Value::List)),
    ("values", |call| Ok(entries(call.bare()?.input)?.values().collect())),
    ("fromkeys", from_keys),
    ("items", |call| pairs(call.bare()?.input)),
    ("iteritems", |call| pairs(call.bare()?.input)),
    ("copy", |call| Ok((*entries(call.bare()?.input)?).clone().into())),
];

fn find(owner: &Value, name: &str) -> Option<Function> {
    let tables: &[Methods] = match owner {
        Value::Undefined(_) => return None,
        Value::Str(_) => &[strings::METHODS, CONTAINER_METHODS],
        Value::List(_) => &[SEQUENCE_METHODS, LIST_METHODS, CONTAINER_METHODS],
        Value::Tuple(_) => &[SEQUENCE_METHODS, CONTAINER_METHODS],
        Value::Int(_) | Value::Bool(_) => &[numbers::INTEGER_METHODS],
        Value::Float(_) => &[numbers::FLOAT_METHODS],
        _ if is_mapping(owner) => &[MAPPING_METHODS, CONTAINER_METHODS],
        _ if owner.downcast::<Bytes>().is_some() => return bytes::method(name),
        _ => time::methods_of(owner),
    };
    let mut all = tables.iter().copied().flatten().chain(COMMON_METHODS);
    all.find(|(known, _)| *known == name).map(|(_, run)| *run)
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

pub(crate) fn from_keys(call: &Call) -> Result<Value> {
    let [names, value] = call.bind(["iterable", "value"])?;
    let made =
        items(names.required()?)?.iter().map(|name| Ok((key(name)?, value.or(Value::None)))).collect::<Result<Dict>>();
    storable(made?.into())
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
        "sort" => match call.bind(["reverse", "key"])? {
            _ if !call.args.is_empty() => fail!("sort() takes no positional arguments"),
            [_, key] if key.given().is_some() => fail!("sort() takes no key here: use the sort filter's attribute"),
            [reverse, _] => *list = sort_by_key(list, reverse.flag(), |item| Ok(item.clone()))?,
        },
        "__setitem__" | "__delitem__" => {
            let [index, item] = call.bind(["index", "value"])?;
            match from_start(index.int()?) {
                index if !(0..length).contains(&index) => fail!("list assignment index out of range"),
                index if call.name == "__delitem__" => _ = list.remove(index as usize),
                index => list[index as usize] = item.required()?.clone(),
            }
        }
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
        "__setitem__" => {
            let [name, value] = call.bind(["key", "value"])?;
            dict.insert(key(name.required()?)?, value.required()?);
        }
        "__delitem__" => _ = mutate_dict(dict, &Call { name: "pop", ..*call })?,
        "popitem" => {
            call.bare()?;
            let Some(last) = dict.keys().last().cloned() else { fail!("popitem(): dictionary is empty") };
            return Ok(Value::tuple([last.clone(), dict.remove_key(&last).into()]));
        }
        _ => *dict = call.bare().map(|_| Dict::new())?,
    }
    Ok(Value::None)
}
