//! Filters that pick from, order or fold a sequence, often by an attribute of its items.

use foldhash::HashSet;
use understudy_compat::Value;

use super::{Callee, Filters};
use crate::call::{Arg, Call};
use crate::error::{Error, Result, fail};
use crate::python::{self, Comparison, Operator};

pub(super) const FILTERS: Filters = &[
    ("map", map),
    ("select", |call| select(call, false, true)),
    ("reject", |call| select(call, false, false)),
    ("selectattr", |call| select(call, true, true)),
    ("rejectattr", |call| select(call, true, false)),
    ("sort", sort),
    ("dictsort", dictsort),
    ("groupby", group_by),
    ("unique", unique),
    ("sum", sum),
    ("join", join),
    ("min", |call| extreme(call, Comparison::Less)),
    ("max", |call| extreme(call, Comparison::Greater)),
    ("attr", |call| Ok(python::attribute(call.input, call.only("name")?))),
];

/// The steps of a dotted attribute such as `a.0.b`.
struct Path(Vec<Value>);

impl Path {
    fn new(attribute: Option<&Value>) -> Path {
        Path(match attribute {
            Some(Value::Str(dotted)) => {
                dotted.split('.').map(|step| step.parse::<u64>().map_or(step.into(), Value::from)).collect()
            }
            other => other.into_iter().cloned().collect(),
        })
    }

    fn follow(&self, item: &Value) -> Result<Value> {
        self.0.iter().try_fold(item.clone(), |owner, step| python::item(&owner, step))
    }

    fn follow_or(&self, item: &Value, default: Arg) -> Result<Value> {
        Ok(match (self.follow(item)?, default.given()) {
            (Value::Undefined(_), Some(default)) => default.clone(),
            (found, _) => found,
        })
    }
}

fn folded(value: Value, case_sensitive: Arg) -> Value {
    match &value {
        Value::Str(text) if !case_sensitive.flag() => text.to_lowercase().into(),
        _ => value,
    }
}

/// Jinja takes anything false, such as `None`, for an empty sequence here.
fn each(call: &Call, mut change: impl FnMut(&Value) -> Result<Option<Value>>) -> Result<Value> {
    if !call.input.is_truthy() {
        return Ok(Vec::<Value>::new().into());
    }
    call.items()?.iter().filter_map(|item| change(item).transpose()).collect()
}

fn map(call: &Call) -> Result<Value> {
    let Some((name, args)) = call.args.split_first() else {
        let [attribute, default] = call.bind(["attribute", "default"])?;
        let path = Path::new(Some(attribute.required()?));
        return each(call, |item| path.follow_or(item, default).map(Some));
    };
    let filter = Callee::filter(&python::text(name)?);
    let mut weight = 0_usize;
    each(call, |item| {
        let changed = filter.invoke(call.templar, item, args, call.named)?;
        weight = weight.saturating_add(changed.weight());
        python::check_weight(weight).map(|()| Some(changed))
    })
}

fn select(call: &Call, by_attribute: bool, wanted: bool) -> Result<Value> {
    let Some((attribute, rest)) = call.args.split_at_checked(by_attribute.into()) else {
        fail!("Missing parameter for attribute name")
    };
    let path = Path::new(attribute.first());
    let test = rest
        .split_first()
        .map(|(name, args)| Ok::<_, Error>((Callee::test(&python::text(name)?), args)))
        .transpose()?;
    each(call, |item| {
        let subject = path.follow(item)?;
        let verdict = match &test {
            Some((test, args)) => test.invoke(call.templar, &subject, args, call.named)?,
            None => subject,
        };
        Ok((python::truth(&verdict)? == wanted).then(|| item.clone()))
    })
}

fn sort(call: &Call) -> Result<Value> {
    let [reverse, case_sensitive, attribute] = call.bind(["reverse", "case_sensitive", "attribute"])?;
    let paths: Vec<Path> = match attribute.given() {
        Some(Value::Str(names)) => names.split(',').map(|name| Path::new(Some(&name.into()))).collect(),
        other => vec![Path::new(other)],
    };
    let key = |item: &Value| paths.iter().map(|path| Ok(folded(path.follow(item)?, case_sensitive))).collect();
    python::sort_by_key(&call.items()?, reverse.flag(), key).map(Value::from)
}

fn dictsort(call: &Call) -> Result<Value> {
    let [case_sensitive, by, reverse] = call.bind(["case_sensitive", "by", "reverse"])?;
    let side = match by.str_or("key")? {
        "key" => Value::Int(0),
        "value" => Value::Int(1),
        _ => fail!("You can only sort by either \"key\" or \"value\""),
    };
    let pairs = python::items(&python::methods::pairs(call.input)?)?;
    python::sort_by_key(&pairs, reverse.flag(), |pair| Ok(folded(python::item(pair, &side)?, case_sensitive)))
        .map(Value::from)
}

fn group_by(call: &Call) -> Result<Value> {
    let [attribute, default, case_sensitive] = call.bind(["attribute", "default", "case_sensitive"])?;
    let path = Path::new(Some(attribute.required()?));
    let key = |item: &Value| Ok(folded(path.follow_or(item, default)?, case_sensitive));
    let sorted = python::sort_by_key(&call.items()?, false, key)?;
    let groups = sorted.chunk_by(|a, b| key(a).ok() == key(b).ok());
    groups
        .map(|group| {
            Ok(python::named_tuple(
                &["grouper", "list"],
                vec![path.follow_or(&group[0], default)?, group.iter().collect()],
            ))
        })
        .collect()
}

fn unique(call: &Call) -> Result<Value> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let (path, items, mut seen) = (Path::new(attribute.given()), call.items()?, HashSet::default());
    let keys = items.iter().map(|item| python::plain(&path.follow(item)?)).collect::<Result<Vec<_>>>()?;
    // With a list or a dict among the items, Ansible compares them all as they are.
    let is_hashable = keys.iter().all(|key| python::key(key).is_ok());
    if !is_hashable && (attribute.flag() || case_sensitive.value == Some(&Value::Bool(false))) {
        fail!("unique cannot fall back to comparing lists and dicts when it is given attribute or case_sensitive");
    }
    let keys = keys.into_iter().map(|key| if is_hashable { folded(key, case_sensitive) } else { key });
    Ok(items.iter().zip(keys).filter_map(|(item, key)| seen.insert(key).then_some(item)).collect())
}

fn extreme(call: &Call, beats: Comparison) -> Result<Value> {
    let [case_sensitive, attribute] = call.bind(["case_sensitive", "attribute"])?;
    let (path, mut best) = (Path::new(attribute.given()), None::<(Value, Value)>);
    for item in call.items()?.iter() {
        let key = folded(path.follow(item)?, case_sensitive);
        if best.as_ref().map_or(Ok(true), |(leading, _)| beats.holds(&key, leading))? {
            best = Some((key, item.clone()));
        }
    }
    Ok(best.map_or(Value::Undefined("No aggregated item, sequence was empty.".into()), |(_, item)| item))
}

fn sum(call: &Call) -> Result<Value> {
    let [attribute, start] = call.bind(["attribute", "start"])?;
    let path = Path::new(attribute.given());
    call.items()?.iter().try_fold(start.or(0), |total, item| Operator::Add.apply(&total, &path.follow(item)?))
}

fn join(call: &Call) -> Result<Value> {
    let [separator, attribute] = call.bind(["d", "attribute"])?;
    let path = Path::new(attribute.given());
    let parts = call.items()?.iter().map(|item| python::text(&path.follow(item)?)).collect::<Result<Vec<_>>>()?;
    python::strings::joined(&parts, &python::text(&separator.or(""))?)
}
