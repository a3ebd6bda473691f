//! `datetime` and `timedelta` in templates.

use std::fmt::Write;
use std::sync::Arc;

use chrono::format::{Parsed, StrftimeItems};
use chrono::{DateTime, Datelike, Local, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, Timelike, Utc};
use understudy_compat::{Object, ObjectError, Timestamp, Value};

use super::Operator;
use crate::call::{Call, Function};
use crate::error::{Error, Result, fail};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// Python's `timedelta`, in microseconds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Duration(i64);

impl Duration {
    pub(super) fn of(value: &Value) -> Option<Duration> {
        value.downcast().copied()
    }

    /// Days, seconds and microseconds. Only the days can be negative.
    fn parts(self) -> [i64; 3] {
        [self.0.div_euclid(DAY), self.0.rem_euclid(DAY) / SECOND, self.0.rem_euclid(SECOND)]
    }
}

impl Object for Duration {
    fn type_name(&self) -> &'static str {
        "timedelta"
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        let [days, seconds, micros] = self.parts();
        let days =
            if days == 0 { String::new() } else { format!("{days} day{}, ", if days.abs() == 1 { "" } else { "s" }) };
        let micros = if micros == 0 { String::new() } else { format!(".{micros:06}") };
        Ok(format!("{days}{}:{:02}:{:02}{micros}", seconds / 3600, seconds / 60 % 60, seconds % 60).into())
    }
}

pub(super) const DURATION_METHODS: &[(&str, Function)] =
    &[("total_seconds", |call| Ok(Duration::of(call.bare()?.input).map(|it| it.0 as f64 / 1e6).into()))];

pub(super) const TIMESTAMP_METHODS: &[(&str, Function)] = &[
    ("strftime", |call| Ok(strftime(owner(call)?, call.bind(["format"])?[0].str()?).into())),
    ("isoformat", |call| Ok(owner(call)?.iso(call.bind(["sep"])?[0].str_or("T")?).into())),
    ("timestamp", |call| Ok((epoch_micros(owner(call.bare()?)?) as f64 / 1e6).into())),
    ("weekday", |call| Ok(owner(call.bare()?)?.local.weekday().num_days_from_monday().into())),
    ("isoweekday", |call| Ok(owner(call.bare()?)?.local.weekday().number_from_monday().into())),
    ("date", |call| Ok(Timestamp { has_time: false, ..naive(owner(call.bare()?)?.local.date().into()) }.into())),
];

fn owner<'a>(call: &Call<'a>) -> Result<&'a Timestamp> {
    call.input.downcast().ok_or_else(|| Error::other("expected a date"))
}

fn naive(local: NaiveDateTime) -> Timestamp {
    Timestamp { local, offset: None, has_time: true }
}

/// A time without an offset is local time.
fn epoch_micros(timestamp: &Timestamp) -> i64 {
    let as_local = timestamp.local.and_local_timezone(Local).earliest().filter(|_| timestamp.offset.is_none());
    as_local.map_or(timestamp.micros(), |local| local.timestamp_micros())
}

pub(super) fn attribute(owner: &Value, name: &str) -> Option<Value> {
    if let Some(duration) = Duration::of(owner) {
        return ["days", "seconds", "microseconds"]
            .iter()
            .position(|known| *known == name)
            .map(|at| duration.parts()[at].into());
    }
    let at = owner.downcast::<Timestamp>()?.local;
    Some(match name {
        "year" => at.year().into(),
        "month" => at.month().into(),
        "day" => at.day().into(),
        "hour" => at.hour().into(),
        "minute" => at.minute().into(),
        "second" => at.second().into(),
        "microsecond" => (at.nanosecond() / 1000).into(),
        _ => return None,
    })
}

/// Two durations, or two timestamps of a kind, in microseconds.
pub(super) fn comparable(left: &Value, right: &Value) -> Option<(i64, i64)> {
    if let Some((a, b)) = left.downcast::<Timestamp>().zip(right.downcast::<Timestamp>()) {
        return (a.has_time == b.has_time && a.offset.is_some() == b.offset.is_some())
            .then(|| (a.micros(), b.micros()));
    }
    Some((Duration::of(left)?.0, Duration::of(right)?.0))
}

pub(super) fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    if let (Operator::Subtract, Some((a, b))) = (operator, comparable(left, right)) {
        return Some(Value::Object(Arc::new(Duration(a.checked_sub(b)?))));
    }
    let (at, micros) = (left.downcast::<Timestamp>()?, Duration::of(right)?.0);
    let change = match operator {
        Operator::Add => micros,
        Operator::Subtract => micros.checked_neg()?,
        _ => return None,
    };
    Some(Timestamp { local: at.local.checked_add_signed(TimeDelta::microseconds(change))?, ..*at }.into())
}

fn clock(call: &Call) -> Result<Option<i64>> {
    Ok(call.templar.impure("now", || Ok(Utc::now().timestamp_micros().into()))?.as_i64())
}

fn in_zone(micros: Option<i64>, utc: bool) -> Result<Timestamp> {
    let Some(at) = micros.and_then(DateTime::from_timestamp_micros).filter(|at| (1..=9999).contains(&at.year())) else {
        fail!("the time is out of range")
    };
    let offset = if utc { Utc.fix() } else { *at.with_timezone(&Local).offset() };
    Ok(Timestamp { offset: Some(offset), ..naive(at.with_timezone(&offset).naive_local()) })
}

/// The global `now()`.
pub(crate) fn now(call: &Call) -> Result<Value> {
    let [utc, format] = call.bind(["utc", "fmt"])?;
    let now = naive(in_zone(clock(call)?, utc.flag())?.local);
    Ok(if format.flag() { strftime(&now, format.str()?).into() } else { now.into() })
}

/// The `strftime` filter.
pub(crate) fn format_epoch(call: &Call) -> Result<Value> {
    let [second, utc] = call.bind(["second", "utc"])?;
    let micros = match second.given() {
        None => clock(call)?,
        Some(given) => match super::float(given).or_else(|| given.as_str()?.trim().parse().ok()) {
            Some(seconds) => Some((seconds * 1e6) as i64),
            None => fail!("Invalid value for epoch value ({given})"),
        },
    };
    Ok(strftime(&in_zone(micros, utc.flag())?, call.str()?).into())
}

/// As in C's `strftime`, an unknown directive stands for itself.
pub(super) fn strftime(timestamp: &Timestamp, format: &str) -> String {
    let (mut out, mut rest) = (String::new(), format);
    let offset = timestamp.offset.map(|offset| offset.to_string().replace(':', "")).unwrap_or_default();
    while let Some(at) = rest.find('%') {
        out += &rest[..at];
        let mut after = rest[at + 1..].trim_start_matches(['-', '_', '0']).chars();
        after.next();
        match &rest[at..rest.len() - after.as_str().len()] {
            "%s" => out += &epoch_micros(timestamp).div_euclid(SECOND).to_string(),
            "%Z" if offset == "+0000" => out += "UTC",
            "%z" | "%Z" => out += &offset,
            directive => {
                if write!(out, "{}", timestamp.local.format(&directive.replace('f', "6f"))).is_err() {
                    out += directive;
                }
            }
        }
        rest = after.as_str();
    }
    out + rest
}

/// The `to_datetime` filter. As in Python, what the format leaves out is taken from 1900-01-01 00:00:00.
pub(crate) fn parse(call: &Call) -> Result<Value> {
    let (text, format) = (call.str()?, call.bind(["format"])?[0].str_or("%Y-%m-%d %H:%M:%S")?);
    let read = || {
        let mut parsed = Parsed::new();
        let directives = format.replace(".%f", "%.f").replace("%f", "%6f").replace("%z", "%#z");
        chrono::format::parse(&mut parsed, text, StrftimeItems::new(&directives)).ok()?;
        let year = parsed
            .year()
            .or(parsed.year_mod_100().map(|year| year + if year < 69 { 2000 } else { 1900 }))
            .unwrap_or(1900);
        let date = match parsed.ordinal() {
            Some(day) => NaiveDate::from_yo_opt(year, day),
            None => NaiveDate::from_ymd_opt(year, parsed.month().unwrap_or(1), parsed.day().unwrap_or(1)),
        };
        let hour = parsed.hour_div_12().unwrap_or(0) * 12 + parsed.hour_mod_12().unwrap_or(0);
        let [minute, second, nanos] =
            [parsed.minute(), parsed.second(), parsed.nanosecond()].map(Option::unwrap_or_default);
        let local = date?.and_time(NaiveTime::from_hms_micro_opt(hour, minute, second, nanos / 1000)?);
        Some(Timestamp { offset: parsed.to_fixed_offset().ok(), ..naive(local) })
    };
    read()
        .map(Value::from)
        .ok_or_else(|| Error::other(format_args!("time data '{text}' does not match format '{format}'")))
}
