//! Filters on dictionaries, and those that choose between values.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value};

use super::Filters;
use super::sequences::flattened;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::python::{self, methods};

pub(super) const FILTERS: Filters = &[
    ("default d", default),
    ("mandatory", mandatory),
    ("ternary", ternary),
    ("type_debug", type_name),
    ("combine", combine_all),
    ("extract", extract),
    ("items", |call| match call.bare()?.input {
        Value::Undefined(_) => Ok(Vec::<Value>::new().into()),
        mapping => methods::pairs(mapping),
    }),
    ("dict2items", dict_to_items),
    ("items2dict", items_to_dict),
    ("subelements", subelements),
    ("rekey_on_member", rekey),
];

fn default(call: &Call) -> Result<Value> {
    let [default, also_when_false] = call.bind(["default_value", "boolean"])?;
    // An inline `if` without `else` gives an undefined value that has no message.
    let is_replaced = |problem: &str| !problem.is_empty() || !call.templar.has(Rule::StorableResults);
    let is_missing = matches!(call.input, Value::Undefined(problem) if is_replaced(problem))
        || (also_when_false.flag() && !call.input.is_truthy());
    Ok(if is_missing { default.or("") } else { call.input.clone() })
}

fn type_name(call: &Call) -> Result<Value> {
    Ok(Value::from(match (call.bare()?.input, call.templar.has(Rule::FilterResults)) {
        (Value::Undefined(_), true) => "UndefinedMarker",
        (value, true) => value.type_name(),
        (value, false) => python::class_name(value),
    }))
}

fn mandatory(call: &Call) -> Result<Value> {
    match (call.input, call.bind(["msg"])?[0].given()) {
        (Value::Undefined(_), Some(message)) => fail!("{message}"),
        (Value::Undefined(why), None) => {
            let name =
                why.strip_suffix(" is undefined").or_else(|| why.rsplit_once("attribute ").map(|(_, name)| name));
            fail!("Mandatory variable {} not defined.", name.map(|name| format!("{name} ")).unwrap_or_default())
        }
        (value, _) => Ok(value.clone()),
    }
}

fn ternary(call: &Call) -> Result<Value> {
    let [yes, no, none] = call.bind(["true_val", "false_val", "none_val"])?;
    let chosen = if python::truth(call.input)? { yes.required()? } else { no.required()? };
    Ok(none.given().filter(|_| call.input.is_none()).unwrap_or(chosen).clone())
}

type ListMerge = fn(&[Value], &[Value]) -> Value;

/// `over` laid on `base`, as the `combine` filter does it. Lists are replaced.
pub fn combine(base: &Dict, over: &Dict, recursive: bool) -> Dict {
    merge(base, over, recursive, |_, new| new.iter().collect())
}

/// As a recursive [`combine`], but each list is followed by the new one, less the items that come again.
pub fn combine_appending(base: &Dict, over: &Dict) -> Dict {
    merge(base, over, true, APPEND_NEW)
}

const APPEND_NEW: ListMerge = |old, new| without(old, new).chain(new).collect();

fn without<'a>(items: &'a [Value], unwanted: &'a [Value]) -> impl Iterator<Item = &'a Value> {
    let unwanted: foldhash::HashSet<_> = unwanted.iter().collect();
    items.iter().filter(move |item| !unwanted.contains(item))
}

fn merge(base: &Dict, over: &Dict, recursive: bool, lists: ListMerge) -> Dict {
    let mut merged = base.clone();
    for (key, new) in over {
        merged.insert(
            key,
            match (base.get_key(key), new) {
                (Some(Value::Dict(old)), Value::Dict(new)) if recursive && old != new => {
                    merge(old, new, recursive, lists).into()
                }
                (Some(Value::List(old)), Value::List(new)) => lists(old, new),
                _ => new.clone(),
            },
        );
    }
    merged
}

fn combine_all(call: &Call) -> Result<Value> {
    let Ok([recursive, list_merge]) = call.bind_named(["recursive", "list_merge"]) else {
        fail!("'recursive' and 'list_merge' are the only valid keyword arguments")
    };
    let lists: ListMerge = match list_merge.str_or("replace")? {
        "replace" => |_, new| new.iter().collect(),
        "keep" => |old, _| old.iter().collect(),
        "append" => |old, new| old.iter().chain(new).collect(),
        "prepend" => |old, new| new.iter().chain(old).collect(),
        "append_rp" => APPEND_NEW,
        "prepend_rp" => |old, new| new.iter().chain(without(old, new)).collect(),
        _ => fail!("'list_merge' can only be 'replace', 'keep', 'append', 'prepend', 'append_rp' or 'prepend_rp'"),
    };
    let terms = flattened(&[std::slice::from_ref(call.input), call.args].concat(), 1, true)?;
    terms.iter().try_for_each(python::require_defined)?;
    let mut terms = terms.into_iter().rev();
    let last = terms.next().unwrap_or_else(|| Dict::new().into());
    terms.try_fold(last, |over, base| {
        if !(python::is_mapping(&base) && python::is_mapping(&over)) {
            fail!(
                "failed to combine variables, expected dicts but got a '{}' and a '{}'",
                base.type_name(),
                over.type_name()
            );
        }
        Ok(if base == over {
            python::map_children(&over, |value| Ok(value.clone()))?
        } else if base.as_dict().is_some() && !over.is_truthy() {
            base
        } else {
            merge(&*python::entries(&base)?, &*python::entries(&over)?, recursive.flag(), lists).into()
        })
    })
}

fn extract(call: &Call) -> Result<Value> {
    let [container, more] = call.bind(["container", "morekeys"])?;
    let more = more.given().map_or(&[][..], Value::one_or_many);
    more.iter().try_fold(python::item(container.required()?, call.input)?, |owner, key| python::item(&owner, key))
}

pub(super) fn dict_to_items(call: &Call) -> Result<Value> {
    let [key_name, value_name] = call.bind(["key_name", "value_name"])?;
    if !python::is_mapping(call.input) {
        fail!("dict2items requires a dictionary, got <class '{}'> instead.", call.input.type_name());
    }
    let (key_name, value_name) = (key_name.or("key"), value_name.or("value"));
    Ok(python::entries(call.input)?
        .iter()
        .map(|(key, value)| Dict::from_iter([(&key_name, key), (&value_name, value)]))
        .collect())
}

fn items_to_dict(call: &Call) -> Result<Value> {
    let [key_name, value_name] = call.bind(["key_name", "value_name"])?;
    let (key_name, value_name, list) = (key_name.or("key"), value_name.or("value"), call.input);
    let Some(items) = list.as_list() else {
        fail!("items2dict requires a list, got <class '{}'> instead.", list.type_name())
    };
    let keys = format!("the keys '{key_name}' and '{value_name}'");
    let each = items.iter().map(|item| match python::entry(item, &key_name)?.zip(python::entry(item, &value_name)?) {
        Some((key, value)) => Ok((python::key(&key)?, value)),
        None if python::is_mapping(item) => {
            fail!("items2dict requires each dictionary in the list to contain {keys}, got {list} instead.")
        }
        None => fail!("items2dict requires a list of dictionaries, got {list} instead."),
    });
    each.collect::<Result<Dict>>().map(Value::from)
}

fn members(call: &Call, complaint: &str) -> Result<Vec<Value>> {
    match call.input {
        Value::List(items) | Value::Tuple(items) => Ok(items.to_vec()),
        other if python::is_mapping(other) => Ok(python::entries(other)?.values().cloned().collect()),
        _ => fail!("{complaint}"),
    }
}

fn subelements(call: &Call) -> Result<Value> {
    let [path, skips_missing] = call.bind(["subelements", "skip_missing"])?;
    let elements = members(call, "obj must be a list of dicts or a nested dict")?;
    let steps: Vec<Value> = match path.required()? {
        Value::Str(dotted) => dotted.split('.').map(Value::from).collect(),
        Value::List(steps) => steps.to_vec(),
        _ => fail!("subelements must be a list or a string"),
    };
    let mut pairs = Vec::new();
    'elements: for element in &elements {
        let mut inner = element.clone();
        for step in &steps {
            inner = match python::entry(&inner, step)? {
                Some(found) => found,
                None if !python::is_mapping(&inner) => {
                    fail!("the key {step} should point to a dictionary, got '{inner}'")
                }
                None if skips_missing.flag() => continue 'elements,
                None => fail!("could not find {} key in iterated item {}", step.repr(), inner.repr()),
            };
        }
        let Value::List(children) = &inner else {
            fail!("the key {} should point to a list, got {}", Value::from(steps.last()).repr(), inner.repr())
        };
        pairs.extend(children.iter().map(|child| Value::tuple([element.clone(), child.clone()])));
    }
    Ok(pairs.into())
}

fn rekey(call: &Call) -> Result<Value> {
    let [key, duplicates] = call.bind(["key", "duplicates"])?;
    let (key, mut keyed) = (key.required()?, Dict::new());
    let overwrites = match duplicates.str_or("error")? {
        "error" => false,
        "overwrite" => true,
        other => fail!("duplicates parameter to rekey_on_member has unknown value: {other}"),
    };
    for item in members(call, "Type is not a valid list, set, or dict")? {
        if !python::is_mapping(&item) {
            fail!("List item is not a valid dict");
        }
        let Some(name) = python::entry(&item, key)? else { fail!("Key {key} was not found") };
        if keyed.insert(python::key(&name)?, item).is_some() && !overwrites {
            fail!("Key {name} is not unique, cannot correctly turn into dict");
        }
    }
    Ok(keyed.into())
}
