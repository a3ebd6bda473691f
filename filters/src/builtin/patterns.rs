//! Filters that take a regular expression.

use understudy_compat::Value;
use understudy_compat::pattern::{self, Flags, Pattern};

use super::Filters;
use crate::call::{Arg, Call};
use crate::error::{Result, fail};
use crate::python;

pub(super) const FILTERS: Filters =
    &[("regex_replace", replace), ("regex_search", search), ("regex_findall", find_all), ("regex_escape", escape)];

pub(super) fn compile(source: &str, ignore_case: Arg, multiline: Arg) -> Result<Pattern> {
    [ignore_case, multiline].iter().filter_map(|flag| flag.value).try_for_each(python::require_defined)?;
    Ok(Pattern::with_flags(
        source,
        Flags { ignore_case: ignore_case.flag(), multiline: multiline.flag(), dot_all: false },
    )?)
}

fn replace(call: &Call) -> Result<Value> {
    let [source, replacement, ignore_case, multiline, count, required] =
        call.bind(["pattern", "replacement", "ignorecase", "multiline", "count", "mandatory_count"])?;
    let (source, text, required) = (source.str_or("")?, call.data()?, required.size_or(0)?);
    let pattern = compile(source, ignore_case, multiline)?;
    // Python takes an undefined replacement for a function, and calls it only for a match.
    let is_unused = matches!(replacement.value, Some(Value::Undefined(_))) && !pattern.is_match(&text);
    let (replaced, made) =
        pattern.sub(if is_unused { "" } else { replacement.str_or("")? }, &text, count.size_or(0)?)?;
    if required != 0 && required != made {
        fail!("'{source}' should match {required} times, but matches {made} times in '{text}'");
    }
    Ok(replaced.into())
}

fn search(call: &Call) -> Result<Value> {
    let (first, references) = call.args.split_at(call.args.len().min(1));
    let [source, ignore_case, multiline] = Call { args: first, ..*call }.bind(["regex", "ignorecase", "multiline"])?;
    let source = source.str()?;
    let (pattern, text) = (compile(source, ignore_case, multiline)?, call.data()?);
    let Some(found) = pattern.search(&text) else { return Ok(Value::None) };
    if references.is_empty() {
        return Ok(found.as_str().into());
    }
    let index = |reference: &str| match reference.strip_prefix("\\g<") {
        Some(name) => pattern.group_index(name.strip_suffix('>')?),
        None => reference.strip_prefix('\\')?.parse().ok(),
    };
    references
        .iter()
        .map(|reference| match reference.as_str().and_then(index).filter(|index| *index <= pattern.group_count()) {
            Some(index) => Ok(found.group(index)),
            None => fail!("Unknown argument: {reference} names no group"),
        })
        .collect()
}

fn find_all(call: &Call) -> Result<Value> {
    let [source, multiline, ignore_case] = call.bind(["regex", "multiline", "ignorecase"])?;
    let (pattern, text) = (compile(source.str()?, ignore_case, multiline)?, call.data()?);
    let each = pattern.find_all(&text).map(|found| match pattern.group_count() {
        only @ (0 | 1) => found.group(only).unwrap_or_default().into(),
        _ => Value::tuple(found.groups().map(|group| group.unwrap_or_default().into())),
    });
    Ok(each.collect())
}

fn escape(call: &Call) -> Result<Value> {
    match call.bind(["re_type"])?[0].str_or("python")? {
        "python" => Ok(pattern::escape(&call.data()?).into()),
        "posix_basic" => Ok(Pattern::new(r"[][.^$*\\]")?.sub(r"\\\g<0>", &call.data()?, 0)?.0.into()),
        "posix_extended" => fail!("Regex type (posix_extended) not yet implemented"),
        other => fail!("Invalid regex type ({other})"),
    }
}
