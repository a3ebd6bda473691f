//! The `version` test.

use std::cmp::Ordering;

use itertools::Itertools;
use understudy_compat::Value;
use understudy_compat::pattern::Pattern;

use crate::call::Call;
use crate::error::{Error, Result, fail};
use crate::python::{self, Comparison};

pub(super) fn compare(call: &Call) -> Result<bool> {
    let [other, operator, strict, scheme] = call.bind(["version", "operator", "strict", "version_type"])?;
    if strict.given().is_some() && scheme.given().is_some() {
        fail!("Cannot specify both 'strict' and 'version_type'");
    }
    if !call.input.is_truthy() {
        fail!("Input version value cannot be empty");
    }
    if !other.required()?.is_truthy() {
        fail!("Version parameter to compare against cannot be empty");
    }
    let holds = match operator.str_or("eq")? {
        "==" | "=" | "eq" => Ordering::is_eq,
        "!=" | "<>" | "ne" => Ordering::is_ne,
        "<" | "lt" => Ordering::is_lt,
        "<=" | "le" => Ordering::is_le,
        ">" | "gt" => Ordering::is_gt,
        ">=" | "ge" => Ordering::is_ge,
        other => fail!("Invalid operator type ({other}). Must be one of ==, !=, <, <=, >, >=, eq, ne, lt, le, gt, ge"),
    };
    let (a, b) = (call.text()?, python::text(other.required()?)?);
    let ordering = match scheme.str_or(if strict.flag() { "strict" } else { "loose" })? {
        "loose" => order_loosely(&loose(&a), &loose(&b)),
        "strict" => order_by(&a, &b, strictly),
        "semver" | "semantic" => {
            order_by(&a, &b, |text| semver::Version::parse(text).ok().map(|it| (it.major, it.minor, it.patch, it.pre)))
        }
        "pep440" => order_by(&a, &b, pep440::Version::parse),
        other => {
            fail!("Invalid version type ({other}). Must be one of 'loose', 'strict', 'semver', 'semantic', 'pep440'")
        }
    };
    ordering.map(holds).map_err(|error| error.prefixed("Version comparison failed: "))
}

fn order_by<K: Ord>(a: &str, b: &str, parse: fn(&str) -> Option<K>) -> Result<Ordering> {
    let key = |text| parse(text).ok_or_else(|| Error::other(format_args!("invalid version number '{text}'")));
    Ok(key(a)?.cmp(&key(b)?))
}

/// Runs of digits, of small letters, and of anything else. Dots only part them.
fn loose(text: &str) -> Value {
    let runs = text.chars().chunk_by(|c| (c.is_ascii_digit(), c.is_ascii_lowercase(), *c == '.'));
    let parts = runs.into_iter().map(|(_, run)| run.collect::<String>()).filter(|run| !run.starts_with('.'));
    parts.map(|run| run.parse().map_or(run.into(), Value::Int)).collect()
}

fn order_loosely(a: &Value, b: &Value) -> Result<Ordering> {
    Ok(if a == b {
        Ordering::Equal
    } else if Comparison::Less.holds(a, b)? {
        Ordering::Less
    } else {
        Ordering::Greater
    })
}

/// A release sorts after its alphas and betas.
fn strictly(text: &str) -> Option<([u64; 3], String, u64)> {
    let found = Pattern::new(r"^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$").ok()?.search(text)?;
    let number = |group| found.group(group).unwrap_or("0").parse().ok();
    Some(([number(1)?, number(2)?, number(3)?], found.group(4).unwrap_or("release").into(), number(5)?))
}
