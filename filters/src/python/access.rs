//! Subscripts, iteration and membership, over plain containers and lazy mappings alike.

use std::sync::Arc;

use understudy_compat::{Dict, List, Value};

use super::{Bytes, defined, integer, numbers, open_placeholder, time};
use crate::error::{Error, Result, fail};
use crate::{eval, trace};

pub(crate) fn is_mapping(value: &Value) -> bool {
    matches!(value, Value::Dict(_)) || matches!(value, Value::Object(object) if object.is_mapping())
}

fn position(length: usize, key: &Value) -> Option<usize> {
    let index = integer(key)?;
    usize::try_from(if index < 0 { index + length as i128 } else { index }).ok()
}

/// What a dict or a list holds under a key.
pub(crate) fn stored<'a>(owner: &'a Value, key: &Value) -> Option<&'a Value> {
    match owner {
        Value::Dict(entries) => entries.get_key(key),
        Value::List(items) | Value::Tuple(items) => items.get(position(items.len(), key)?),
        _ => None,
    }
}

/// Python's `owner[key]`, with `None` for any failure to find it.
pub(crate) fn entry(owner: &Value, key: &Value) -> Result<Option<Value>> {
    if let Value::Str(text) = owner {
        return Ok(position(text.chars().count(), key).and_then(|at| text.chars().nth(at)).map(character));
    }
    if let Some(Bytes(bytes)) = owner.downcast() {
        return Ok(position(bytes.len(), key).and_then(|at| bytes.get(at)).map(|byte| u16::from(*byte).into()));
    }
    let found = child(owner, key)?;
    trace::taint_if(matches!(owner, Value::Object(_)) && found.as_ref().is_some_and(Value::holds_unsafe));
    Ok(found)
}

/// What a container holds under a key. The caller must taint the template if it uses unsafe text from there.
pub(crate) fn child(owner: &Value, key: &Value) -> Result<Option<Value>> {
    let found = match owner {
        Value::Object(object) if object.is_mapping() => {
            trace::add_work(1);
            object.get(key)?
        }
        _ => stored(owner, key).cloned(),
    };
    found.map(open_placeholder).transpose()
}

/// Jinja's `owner[key]` and `owner.key`: an entry, else an attribute, else undefined.
pub(crate) fn item(owner: &Value, key: &Value) -> Result<Value> {
    match owner {
        Value::Undefined(message) if message.is_empty() => return Err(Error::undefined(message)),
        Value::Undefined(_) => return Ok(owner.clone()),
        _ if is_mapping(owner) => _ = defined(key)?,
        _ => {}
    }
    if let Some(found) = entry(owner, key)? {
        return Ok(found);
    }
    Ok(attribute(owner, key))
}

/// Python's `getattr`, which does not see entries.
pub(crate) fn attribute(owner: &Value, key: &Value) -> Value {
    let kind = if owner.is_none() { "None".into() } else { format!("{} object", owner.type_name()) };
    let message = match key {
        Value::Str(name) => {
            let mut finders = [field, time::attribute, numbers::attribute].into_iter();
            match eval::attribute_of(owner, name).or_else(|| finders.find_map(|find| find(owner, name))) {
                Some(found) => return found,
                None => format!("'{kind}' has no attribute {}", key.repr()),
            }
        }
        Value::Undefined(_) => return key.clone(),
        _ => format!("{kind} has no element {}", key.repr()),
    };
    Value::Undefined(message.into())
}

/// What `owner` gives for a key that it lacks, in the words that scripts look for from ansible-core 2.19 on.
pub(crate) fn missing(owner: &Value, key: &Value) -> Value {
    match key {
        Value::Undefined(_) => key.clone(),
        _ => Value::Undefined(format!("object of type '{}' has no attribute {}", owner.type_name(), key.repr()).into()),
    }
}

fn field(owner: &Value, name: &str) -> Option<Value> {
    let Value::Tuple(items) = owner else { return None };
    items.get(items.fields().iter().position(|field| *field == name)?).cloned()
}

fn character(c: char) -> Value {
    (&*c.encode_utf8(&mut [0; 4])).into()
}

/// `list(value)`.
pub(crate) fn items(value: &Value) -> Result<Arc<List>> {
    let collected = |items: Vec<Value>| Arc::new(List::from(items));
    let items = match defined(value)? {
        Value::List(items) | Value::Tuple(items) => items.clone(),
        Value::Dict(entries) => collected(entries.keys().cloned().collect()),
        Value::Str(text) => {
            super::check_size(text.chars().count(), super::MAX_ITEMS)?;
            collected(text.chars().map(character).collect())
        }
        Value::Object(object) if object.is_mapping() => {
            let keys = object.keys().unwrap_or_default();
            trace::taint_if(keys.iter().any(|key| matches!(key, Value::Str(text) if text.is_unsafe())));
            collected(keys)
        }
        Value::Undefined(_) => Arc::default(),
        other => {
            let Some(Bytes(bytes)) = value.downcast() else { fail!("'{}' object is not iterable", other.type_name()) };
            super::check_size(bytes.len(), super::MAX_ITEMS)?;
            collected(bytes.iter().map(|byte| u16::from(*byte).into()).collect())
        }
    };
    trace::add_work(items.len());
    Ok(items)
}

/// The entries of a mapping. Those of a lazy one are read, but stay lazy themselves.
pub(crate) fn entries(value: &Value) -> Result<Arc<Dict>> {
    match defined(value)? {
        Value::Dict(entries) => {
            trace::add_work(entries.len());
            Ok(entries.clone())
        }
        lazy if is_mapping(lazy) => {
            items(lazy)?.iter().map(|key| Ok((key, item(lazy, key)?))).collect::<Result<Dict>>().map(Arc::new)
        }
        other => fail!("expected a dictionary, got {} instead", other.type_name()),
    }
}

/// `len(value)`.
pub(crate) fn length(value: &Value) -> Result<usize> {
    match value {
        Value::Str(text) => Ok(text.chars().count()),
        Value::List(items) | Value::Tuple(items) => Ok(items.len()),
        Value::Dict(entries) => Ok(entries.len()),
        _ if is_mapping(value) || matches!(value, Value::Undefined(_)) => Ok(items(value)?.len()),
        _ => match value.downcast() {
            Some(Bytes(bytes)) => Ok(bytes.len()),
            None => fail!("object of type '{}' has no len()", value.type_name()),
        },
    }
}

/// `member in container`.
pub(crate) fn contains(container: &Value, member: &Value) -> Result<bool> {
    match (container, member) {
        (Value::Str(text), Value::Str(part)) => Ok(text.contains(part.as_str())),
        (Value::Str(_), other) => {
            fail!("'in <string>' requires string as left operand, not {}", defined(other)?.type_name())
        }
        (Value::List(items) | Value::Tuple(items), _) => {
            if container.holds_undefined() || container.holds_object() || member.holds_undefined() {
                return items.iter().try_fold(false, |found, item| Ok(found || super::equal(item, member)?));
            }
            Ok(items.holds(member))
        }
        (Value::Undefined(_), _) => defined(container).map(|_| false),
        _ if is_mapping(container) => Ok(entry(container, &super::key(member)?)?.is_some()),
        (_, Value::Int(_)) if container.downcast::<Bytes>().is_some() => Ok(items(container)?.holds(member)),
        _ => {
            let Some(Bytes(bytes)) = container.downcast() else {
                fail!("argument of type '{}' is not iterable", container.type_name())
            };
            let part = super::bytes::of(member)?;
            Ok(part.is_empty() || bytes.windows(part.len()).any(|window| window == part))
        }
    }
}

/// `sequence[start:stop:step]`.
pub(crate) fn slice(sequence: &Value, bounds: [Value; 3]) -> Result<Value> {
    match sequence {
        Value::Undefined(_) => item(sequence, &Value::None),
        Value::Str(text) => {
            let chars: Vec<char> = text.chars().collect();
            Ok(slice_positions(chars.len(), &bounds)?.map(|at| chars[at]).collect::<String>().into())
        }
        Value::List(items) => Ok(slice_positions(items.len(), &bounds)?.map(|at| &items[at]).collect()),
        Value::Tuple(items) => Ok(Value::tuple(slice_positions(items.len(), &bounds)?.map(|at| items[at].clone()))),
        _ => {
            let Some(Bytes(bytes)) = sequence.downcast() else {
                fail!("'{}' object cannot be sliced", sequence.type_name())
            };
            Ok(Bytes::value(slice_positions(bytes.len(), &bounds)?.map(|at| bytes[at]).collect()))
        }
    }
}

fn slice_positions(length: usize, bounds: &[Value; 3]) -> Result<impl Iterator<Item = usize> + use<>> {
    let read = |bound: &Value| match integer(defined(bound)?) {
        Some(number) => Ok(Some(number.clamp(i32::MIN.into(), i32::MAX.into()) as i64)),
        None if bound.is_none() => Ok(None),
        None => fail!("slice indices must be integers or None"),
    };
    let (length, step) = (length as i64, read(&bounds[2])?.unwrap_or(1));
    let (low, high) = if step > 0 { (0, length) } else { (-1, length - 1) };
    let place = |bound: i64| (if bound < 0 { bound + length } else { bound }).clamp(low, high);
    let start = read(&bounds[0])?.map_or(if step > 0 { low } else { high }, place);
    let stop = read(&bounds[1])?.map_or(if step > 0 { high } else { low }, place);
    let count = super::range_length(start, stop, step)?;
    trace::add_work(count / 8);
    Ok((0..count as i64).map(move |index| (start + index * step) as usize))
}
