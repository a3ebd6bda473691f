//! `datetime`, `date`, `time` and `timedelta` in templates.

mod duration;
mod methods;
mod strftime;
mod strptime;
mod zone;

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta, Utc};
use understudy_compat::rules::Rule;
use understudy_compat::{Timestamp, Value};

pub use duration::Duration;
pub(super) use methods::{attribute, methods_of};
pub(super) use strftime::strftime;
use zone::Zone;

use super::Operator;
use crate::call::Call;
use crate::error::{Result, fail};

const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

fn naive(local: NaiveDateTime) -> Timestamp {
    Timestamp { local, offset: None, has_time: true }
}

fn in_range(local: Option<NaiveDateTime>) -> Result<NaiveDateTime> {
    let Some(local) = local.filter(|at| (1..=9999).contains(&at.year())) else { fail!("the date is out of range") };
    Ok(local)
}

/// A time without an offset is local time.
fn epoch_micros(timestamp: &Timestamp) -> i64 {
    let offset = timestamp.offset.unwrap_or_else(|| Zone::local_at_clock(timestamp.local).offset);
    Timestamp { offset: Some(offset), ..*timestamp }.micros()
}

/// What the clocks of a zone show at some time since 1970.
fn in_zone(micros: i64, zone: &Zone) -> Result<Timestamp> {
    let local = DateTime::from_timestamp_micros(micros).and_then(|at| at.naive_utc().checked_add_offset(zone.offset));
    Ok(Timestamp { offset: Some(zone.offset), ..naive(in_range(local)?) })
}

/// Two durations, two times or two timestamps of a kind, in microseconds.
pub(super) fn comparable(left: &Value, right: &Value) -> Option<(i64, i64)> {
    let of_a_kind = |a: &Timestamp, b: &Timestamp| {
        (a.has_time == b.has_time && a.offset.is_some() == b.offset.is_some()).then(|| (a.micros(), b.micros()))
    };
    let timestamps = || of_a_kind(left.downcast()?, right.downcast()?);
    let times = || of_a_kind(&left.downcast::<methods::Time>()?.0, &right.downcast::<methods::Time>()?.0);
    timestamps().or_else(times).or_else(|| Some((Duration::of(left)?.0, Duration::of(right)?.0)))
}

pub(super) fn arithmetic(operator: Operator, left: &Value, right: &Value) -> Option<Value> {
    let shifted = |at: &Value, micros: i64| {
        let at = at.downcast::<Timestamp>()?;
        Some(
            Timestamp { local: in_range(at.local.checked_add_signed(TimeDelta::microseconds(micros))).ok()?, ..*at }
                .into(),
        )
    };
    // A date moves by whole days.
    let step = |at: &Value, by: Duration| match at.downcast::<Timestamp>()?.has_time {
        true => Some(by.0),
        false => by.0.checked_sub(by.0.rem_euclid(DAY)),
    };
    match (operator, Duration::of(left), Duration::of(right)) {
        (Operator::Subtract, None, None) if left.downcast::<Timestamp>().is_some() => {
            comparable(left, right).map(|(a, b)| Duration(a - b).into())
        }
        (Operator::Add, None, Some(by)) => shifted(left, step(left, by)?),
        (Operator::Add, Some(by), None) => shifted(right, step(right, by)?),
        (Operator::Subtract, None, Some(by)) => shifted(left, step(left, by)?.checked_neg()?),
        (Operator::Multiply, None, Some(duration)) => duration.arithmetic(operator, left),
        (_, duration, _) => duration?.arithmetic(operator, right),
    }
}

fn clock(call: &Call) -> Result<i64> {
    Ok(call.templar.impure("now", || Ok(Utc::now().timestamp_micros().into()))?.as_i64().unwrap_or_default())
}

/// The global `now()`.
pub(crate) fn now(call: &Call) -> Result<Value> {
    let ([utc, format], micros) = (call.bind(["utc", "fmt"])?, clock(call)?);
    let now = naive(in_zone(micros, &if utc.flag() { Zone::utc() } else { Zone::local_at(micros) })?.local);
    Ok(if format.flag() { strftime(&now, format.str()?).into() } else { now.into() })
}

/// The `strftime` filter. It is C's, which has no `%f`.
pub(crate) fn format_epoch(call: &Call) -> Result<Value> {
    let [second, utc] = call.bind(["second", "utc"])?;
    let micros = match second.given() {
        None => clock(call)?,
        Some(given) => match super::float(given).or_else(|| given.as_str()?.trim().parse().ok()) {
            Some(seconds) if f64::is_finite(seconds) => (seconds.floor() as i64).saturating_mul(SECOND),
            _ => fail!("Invalid value for epoch value ({given})"),
        },
    };
    let zone = if utc.flag() { Zone { name: Some("GMT".into()), ..Zone::utc() } } else { Zone::local_at(micros) };
    let (mut moment, mut name) = (in_zone(micros, &zone)?, zone.to_string());
    if call.templar.has(Rule::FilterResults) {
        (moment.offset, name) = if utc.flag() { (moment.offset, "UTC".into()) } else { (None, String::new()) };
    }
    Ok(strftime::in_c(&moment, &name, call.str()?).into())
}

/// The `to_datetime` filter.
pub(crate) fn parse(call: &Call) -> Result<Value> {
    let [format] = call.bind(["format"])?;
    strptime::strptime(call.str()?, format.str_or("%Y-%m-%d %H:%M:%S")?).map(Value::from)
}
