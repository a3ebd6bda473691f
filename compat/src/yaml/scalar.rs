//! What an unquoted scalar means in YAML 1.1.

use std::sync::LazyLock;

use chrono::{FixedOffset, NaiveDate};
use fancy_regex::Regex;

use crate::{Timestamp, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Type {
    Null,
    Bool,
    Int,
    Float,
    Timestamp,
    Merge,
    Str,
}

fn regex(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is a valid constant")
}

static INT: LazyLock<Regex> =
    LazyLock::new(|| regex("^[-+]?(?:0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(?::[0-5]?[0-9])*)$"));

static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^(?:(?:[-+]?[0-9][0-9_]*\.|\.[0-9])[0-9_]*(?:[eE][-+][0-9]+)?",
        r"|[-+]?[0-9][0-9_]*(?::[0-5]?[0-9])+\.[0-9_]*|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN))$",
    ))
});

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"^([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})(?:(?:[Tt]|[ \t]+)([0-9]{1,2}):([0-9]{2}):([0-9]{2})(?:\.([0-9]*))?",
        r"(?:[ \t]*(Z|[-+]([0-9]{1,2})(?::([0-9]{2}))?))?)?$",
    ))
});

pub(super) fn type_of(text: &str) -> Type {
    let fits = |pattern: &Regex| pattern.is_match(text).unwrap_or(false);
    let is_numeric = || text.bytes().all(|byte| byte.is_ascii_hexdigit() || b"+-.:_xinINF".contains(&byte));
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Type::Null,
        "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => Type::Bool,
        "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => Type::Bool,
        "<<" => Type::Merge,
        _ if !text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => Type::Str,
        // Most numbers are settled here, which spares a run the cost of compiling the patterns.
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) && !text.contains(['8', '9']) => Type::Int,
        _ if text.bytes().all(|byte| byte.is_ascii_digit()) && !text.starts_with('0') => Type::Int,
        _ if is_numeric() && fits(&INT) => Type::Int,
        _ if is_numeric() && fits(&FLOAT) => Type::Float,
        _ if text.len() >= 10 && text.as_bytes()[4] == b'-' && fits(&TIMESTAMP) => Type::Timestamp,
        _ => Type::Str,
    }
}

/// `None` if the text is no value of that type.
pub(super) fn construct(kind: Type, text: &str) -> Option<Value> {
    match kind {
        Type::Null => Some(Value::None),
        Type::Bool => match text.to_ascii_lowercase().as_str() {
            "yes" | "true" | "on" => Some(true.into()),
            "no" | "false" | "off" => Some(false.into()),
            _ => None,
        },
        // Digits past 128 bits stay text, which prints the same.
        Type::Int => integer(text).map(Value::Int).or_else(|| (type_of(text) == Type::Int).then(|| text.into())),
        Type::Float => float(text).map(Value::Float),
        Type::Timestamp => timestamp(text).map(Value::from),
        Type::Merge | Type::Str => Some(text.into()),
    }
}

fn integer(text: &str) -> Option<i128> {
    let digits = text.trim_start_matches(['+', '-']).replace('_', "");
    let size = match [("0b", 2), ("0x", 16), ("0o", 8)].iter().find(|(prefix, _)| digits.starts_with(prefix)) {
        Some((_, radix)) => i128::from_str_radix(&digits[2..], *radix).ok()?,
        None if digits.starts_with('0') => i128::from_str_radix(&digits, 8).ok()?,
        None => digits.split(':').try_fold(0_i128, |sum, part| sum.checked_mul(60)?.checked_add(part.parse().ok()?))?,
    };
    if text.starts_with('-') { size.checked_neg() } else { Some(size) }
}

fn float(text: &str) -> Option<f64> {
    let digits = text.trim_start_matches(['+', '-']).replace('_', "").to_ascii_lowercase();
    let size = match digits.as_str() {
        ".inf" => f64::INFINITY,
        ".nan" => f64::NAN,
        _ => digits.split(':').try_fold(0.0, |sum, part| Some(sum * 60.0 + part.parse::<f64>().ok()?))?,
    };
    Some(if text.starts_with('-') { -size } else { size })
}

fn timestamp(text: &str) -> Option<Timestamp> {
    let groups = TIMESTAMP.captures(text).ok()??;
    let group = |index| groups.get(index).map(|found| found.as_str());
    let field = |index| group(index).and_then(|digits| digits.parse::<u32>().ok()).unwrap_or(0);
    let micros = format!("{:0<6.6}", group(7).unwrap_or_default()).parse().ok()?;
    let date = NaiveDate::from_ymd_opt(field(1) as i32, field(2), field(3))?;
    let seconds = (field(9) * 3600 + field(10) * 60) as i32;
    let offset = match group(8) {
        Some(zone) => Some(FixedOffset::east_opt(if zone.starts_with('-') { -seconds } else { seconds })?),
        None => None,
    };
    let local = date.and_hms_micro_opt(field(4), field(5), field(6), micros)?;
    Some(Timestamp { local, offset, has_time: group(4).is_some() })
}
