//! The functions that every template can call.

use understudy_compat::{Dict, Value};

use super::held::Held;
use super::objects::{Callable, Cycler, Namespace};
use crate::call::{Call, Function};
use crate::error::{ErrorKind, Result, fail};
use crate::python::{self, methods, time};
use crate::trace;

const GLOBALS: &[(&str, Function)] = &[
    ("lookup", |call| lookup(call, false)),
    ("query", |call| lookup(call, true)),
    ("q", |call| lookup(call, true)),
    ("range", range),
    ("dict", |call| methods::dict_from_arguments(call).map(Value::from)),
    ("namespace", |call| methods::dict_from_arguments(call).map(Namespace::of)),
    ("now", time::now),
    ("undef", undef),
    ("cycler", cycler),
    ("joiner", |call| Ok(Callable::Joiner(Held(call.bind(["sep"])?[0].or(", ")), false.into()).into())),
];

pub(super) fn find(name: &str) -> Option<Value> {
    GLOBALS.iter().find(|(known, _)| *known == name).map(|(name, run)| Callable::Global(name, *run).into())
}

fn range(call: &Call) -> Result<Value> {
    let [first, second, step] = call.bind(["start", "stop", "step"])?;
    let (start, stop) = if call.args.len() < 2 { (0, first.int()?) } else { (first.int()?, second.int()?) };
    let step = step.int_or(1)?;
    let length = python::range_length(start, stop, step)?;
    python::check_size(length, python::MAX_ITEMS)?;
    Ok((0..length as i128).map(|index| i128::from(start) + index * i128::from(step)).collect())
}

fn undef(call: &Call) -> Result<Value> {
    let hint = call.bind(["hint"])?[0].given().map(Value::to_string).filter(|hint| !hint.is_empty());
    Ok(Value::Undefined(hint.as_deref().unwrap_or("Mandatory variable has not been overridden").into()))
}

fn cycler(call: &Call) -> Result<Value> {
    if call.args.is_empty() {
        fail!("at least one item has to be provided");
    }
    Ok(Cycler { items: Held(call.args.to_vec()), position: 0.into() }.into())
}

fn lookup(call: &Call, always_list: bool) -> Result<Value> {
    let Some((name, terms)) = call.args.split_first() else { fail!("{}() needs the name of a lookup", call.name) };
    let (name, templar) = (python::text(name)?, call.templar);
    let mut options: Dict = call.named.iter().cloned().collect();
    let wants_list = options.remove("wantlist").is_some_and(|flag| flag.is_truthy()) || always_list;
    let allows_unsafe = options.remove("allow_unsafe").is_some_and(|flag| flag.is_truthy());
    let on_error = options.remove("errors").unwrap_or_default();
    let terms = terms.iter().map(|term| templar.template_terms(&name, term)).collect::<Result<Vec<_>>>()?;
    // `default=undef()` fails only if the default is needed.
    let mut needed = options.iter().filter(|(name, _)| name.as_str() != Some("default"));
    needed.try_for_each(|(_, value)| python::require_defined(value))?;
    trace::mark_impure();
    let found = match templar.scope().lookup(templar, &name, &terms, &options) {
        Ok(found) => found,
        Err(error) if matches!(error.kind(), ErrorKind::Undefined | ErrorKind::Usage) => return Err(error),
        Err(error) => {
            match on_error.as_str() {
                Some("warn") => templar.scope().warn(&format!("Lookup failed but the error is being ignored: {error}")),
                Some("ignore") => {}
                _ => return Err(error),
            }
            return Ok(if wants_list { Vec::<Value>::new().into() } else { Value::None });
        }
    };
    if found.is_empty() || allows_unsafe {
        return Ok(found.into());
    }
    trace::taint_if(true);
    let joined = match found.iter().map(Value::as_str).collect::<Option<Vec<_>>>().map(|texts| texts.join(",")) {
        _ if wants_list => found.into(),
        _ if found.len() == 1 => found[0].clone(),
        Some(text) => text.into(),
        None => found.into(),
    };
    Ok(joined.to_unsafe())
}
