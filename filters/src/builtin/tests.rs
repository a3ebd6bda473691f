//! Jinja's and Ansible's tests.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, vault};

use super::{Callee, html, patterns, urls, version};
use crate::call::{Call, Predicate};
use crate::error::{Error, Result, fail};
use crate::python::{self, Comparison, Operator, strings};
use crate::{eval, memo, trace};

pub(super) const TESTS: &[(&str, Predicate)] = &[
    ("defined", |call| Ok(!matches!(call.bare()?.input, Value::Undefined(_)))),
    ("undefined", |call| Ok(matches!(call.bare()?.input, Value::Undefined(_)))),
    ("none", |call| Ok(call.bare()?.input.is_none())),
    ("boolean", |call| Ok(matches!(call.bare()?.input, Value::Bool(_)))),
    ("true", |call| Ok(matches!(call.bare()?.input, Value::Bool(true)))),
    ("false", |call| Ok(matches!(call.bare()?.input, Value::Bool(false)))),
    ("integer", |call| Ok(matches!(call.bare()?.input, Value::Int(_)))),
    ("float", |call| Ok(matches!(call.bare()?.input, Value::Float(_)))),
    ("number", |call| Ok(python::float(call.bare()?.input).is_some())),
    ("string", |call| {
        Ok(
            matches!(call.bare()?.input, Value::Str(text) if text.envelope().is_none() || call.templar.has(Rule::VaultsAreText)),
        )
    }),
    ("escaped", |call| Ok(html::is_markup(call.bare()?.input))),
    ("mapping", |call| Ok(python::is_mapping(call.bare()?.input))),
    ("sequence iterable", |call| Ok(python::length(call.bare()?.input).is_ok())),
    ("callable", |call| Ok(eval::is_callable(call.bare()?.input))),
    ("sameas", |call| Ok(memo::is_identical(call.input, call.only("other")?))),
    ("lower", |call| Ok(strings::is_lower(&call.bare()?.text()?))),
    ("upper", |call| Ok(strings::is_upper(&call.bare()?.text()?))),
    ("odd", |call| leaves(call.bare()?, &2.into(), 1)),
    ("even", |call| leaves(call.bare()?, &2.into(), 0)),
    ("divisibleby", |call| leaves(call, call.only("num")?, 0)),
    ("== eq equalto", |call| compare(call, Comparison::Equal)),
    ("!= ne", |call| compare(call, Comparison::NotEqual)),
    ("< lt lessthan", |call| compare(call, Comparison::Less)),
    ("<= le", |call| compare(call, Comparison::AtMost)),
    ("> gt greaterthan", |call| compare(call, Comparison::Greater)),
    (">= ge", |call| compare(call, Comparison::AtLeast)),
    ("in", |call| python::contains(call.only("seq")?, call.input)),
    ("contains", |call| python::contains(call.input, call.only("value")?)),
    ("filter", |call| Ok(Callee::filter(&call.bare()?.text()?).filter.is_some())),
    ("test", |call| Ok(Callee::test(&call.bare()?.text()?).test.is_some())),
    ("subset issubset", |call| is_subset(call.input, call.only("b")?)),
    ("superset issuperset", |call| is_subset(call.only("b")?, call.input)),
    ("any", |call| call.bare()?.items()?.iter().try_fold(false, |found, item| Ok(found || python::truth(item)?))),
    ("all", |call| call.bare()?.items()?.iter().try_fold(true, |held, item| Ok(held && python::truth(item)?))),
    ("truthy", truthy),
    ("falsy", |call| truthy(call).map(|truth| !truth)),
    ("nan isnan", |call| Ok(python::float(call.bare()?.input).is_some_and(f64::is_nan))),
    ("match", |call| regex(call, "match")),
    ("search regex", |call| regex(call, "search")),
    ("version version_compare", version::compare),
    ("failed failure", |call| Ok(result(call)?.is_true("failed"))),
    ("succeeded success successful", |call| Ok(!result(call)?.is_true("failed"))),
    ("unreachable", |call| Ok(result(call)?.is_true("unreachable"))),
    ("reachable", |call| Ok(!result(call)?.is_true("unreachable"))),
    ("skipped skip", |call| Ok(result(call)?.is_true("skipped"))),
    ("changed change", changed),
    ("timedout", |call| {
        Ok(result(call)?.get("timedout").and_then(|it| it.get("period")).is_some_and(Value::is_truthy))
    }),
    ("started", |call| job_is(call, "started")),
    ("finished", |call| job_is(call, "finished")),
    ("exists", |call| test_file(call, |path| path.exists())),
    ("link_exists", |call| test_file(call, |path| path.symlink_metadata().is_ok())),
    ("directory is_dir", |call| test_file(call, |path| path.is_dir())),
    ("file is_file", |call| test_file(call, |path| path.is_file())),
    ("link is_link", |call| test_file(call, |path| path.is_symlink())),
    ("abs is_abs", |call| Ok(call.bare()?.str()?.starts_with('/'))),
    ("same_file is_same_file", is_same_file),
    ("mount is_mount", is_mount),
    ("vault_encrypted", |call| Ok(python::vaulted::envelope(call.bare()?.input).is_some())),
    ("vaulted_file", |call| Ok(vault::is_encrypted(&std::fs::read(path(call)?).map_err(Error::other)?))),
    ("uri", |call| Ok(uri(call)?.is_some())),
    ("url", |call| {
        Ok(uri(call)?.is_some_and(|parts| parts.is_true("netloc") || parts.get_str("scheme") == Some("file")))
    }),
    ("urn", |call| Ok(uri(call.bare()?)?.is_some_and(|parts| parts.get_str("scheme") == Some("urn")))),
];

fn compare(call: &Call, comparison: Comparison) -> Result<bool> {
    comparison.holds(call.input, call.only("other")?)
}

fn leaves(call: &Call, divisor: &Value, remainder: i128) -> Result<bool> {
    Ok(Operator::Modulo.apply(call.input, divisor)? == Value::Int(remainder))
}

fn is_subset(part: &Value, whole: &Value) -> Result<bool> {
    let whole = python::items(whole)?;
    Ok(python::items(part)?.iter().all(|item| whole.holds(item)))
}

fn truthy(call: &Call) -> Result<bool> {
    let converts = call.bind(["convert_bool"])?[0].flag();
    Ok(call.input.to_switch().filter(|_| converts).unwrap_or(call.input.is_truthy()))
}

fn regex(call: &Call, usual_kind: &str) -> Result<bool> {
    let [source, ignore_case, multiline, kind] = call.bind(["pattern", "ignorecase", "multiline", "match_type"])?;
    let (source, text) = (source.str_or("")?, call.data()?);
    match kind.str_or(usual_kind)? {
        "search" => Ok(patterns::compile(source, ignore_case, multiline)?.is_match(&text)),
        "match" => Ok(patterns::compile(source, ignore_case, multiline)?.matches_start(&text)),
        "fullmatch" => Ok(patterns::compile(&format!(r"(?:{source})\Z"), ignore_case, multiline)?.matches_start(&text)),
        other => fail!("match_type is search, match or fullmatch, not {other}"),
    }
}

fn result<'a>(call: &Call<'a>) -> Result<&'a Dict> {
    call.bare()?
        .input
        .as_dict()
        .ok_or_else(|| Error::other(format_args!("The '{}' test expects a dictionary", call.name)))
}

fn changed(call: &Call) -> Result<bool> {
    let result = result(call)?;
    let items = result.get("results").and_then(Value::as_list).unwrap_or_default();
    Ok(result
        .get("changed")
        .map_or_else(|| items.iter().filter_map(|item| item.get("changed")).any(Value::is_truthy), Value::is_truthy))
}

fn job_is(call: &Call, state: &str) -> Result<bool> {
    let Some(flag) = result(call)?.get(state) else {
        call.templar
            .scope()
            .warn(&format!("The '{state}' test expects an async task, but a non-async task was tested"));
        return Ok(true);
    };
    Ok(*flag == Value::Int(1))
}

fn path<'a>(call: &Call<'a>) -> Result<&'a Path> {
    trace::mark_impure();
    call.bare()?.str().map(Path::new)
}

fn test_file(call: &Call, test: fn(&Path) -> bool) -> Result<bool> {
    let path = path(call)?;
    Ok(call.templar.scope().test_file(call.name, call.str()?, &mut || Ok(test(path).into()))?.is_truthy())
}

fn identity(file: Metadata) -> (u64, u64) {
    (file.dev(), file.ino())
}

fn is_same_file(call: &Call) -> Result<bool> {
    trace::mark_impure();
    let of = |path: &str| std::fs::metadata(path).map(identity).map_err(Error::other);
    let [other] = call.bind(["f2"])?;
    Ok(of(call.str()?)? == of(other.str()?)?)
}

fn is_mount(call: &Call) -> Result<bool> {
    let path = path(call)?;
    let both = path.symlink_metadata().map(identity).ok().zip(path.join("..").metadata().map(identity).ok());
    Ok(!path.is_symlink() && both.is_some_and(|(own, parent)| own.0 != parent.0 || own == parent))
}

/// The parts of the input, if it is text with one of the given schemes.
fn uri(call: &Call) -> Result<Option<Dict>> {
    let schemes = call.bind(["schemes"])?[0].given().and_then(Value::as_list).unwrap_or_default();
    let parts = call.input.as_str().map(urls::parts).transpose()?;
    Ok(parts.filter(|parts| schemes.is_empty() || parts.get("scheme").is_some_and(|scheme| schemes.contains(scheme))))
}
