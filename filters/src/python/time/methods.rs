//! The methods and attributes of dates, times and durations.

use std::any::Any;
use std::sync::Arc;

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Timelike, Weekday};
use understudy_compat::{Object, ObjectError, Timestamp, Value};

use super::strptime::{from_iso, strptime};
use super::zone::Zone;
use super::{DAY, Duration, SECOND, clock, epoch_micros, in_range, in_zone, naive, strftime};
use crate::call::{Arg, Call, Function};
use crate::error::{Error, Result, fail};
use crate::python::named_tuple;

type Methods = &'static [(&'static str, Function)];

const TIME_TUPLE: &[&str] =
    &["tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_min", "tm_sec", "tm_wday", "tm_yday", "tm_isdst"];

const OF_ALL: Methods = &[
    ("strftime", |call| Ok(strftime(owner(call)?, call.bind(["format"])?[0].str()?).into())),
    ("isoformat", iso_format),
    ("replace", replace),
];

const OF_DATES: Methods = &[
    ("weekday", |call| Ok(owner(call.bare()?)?.local.weekday().num_days_from_monday().into())),
    ("isoweekday", |call| Ok(owner(call.bare()?)?.local.weekday().number_from_monday().into())),
    ("isocalendar", |call| {
        let at = owner(call.bare()?)?.local;
        let parts =
            vec![at.iso_week().year().into(), at.iso_week().week().into(), at.weekday().number_from_monday().into()];
        Ok(named_tuple(&["year", "week", "weekday"], parts))
    }),
    ("ctime", |call| Ok(strftime(owner(call.bare()?)?, "%a %b %e %T %4Y").into())),
    ("toordinal", |call| Ok(owner(call.bare()?)?.local.num_days_from_ce().into())),
    ("timetuple", |call| Ok(time_tuple(owner(call.bare()?)?.local, -1))),
    ("today", |call| like_owner(call.bare()?, shown(clock(call)?, None)?)),
    ("fromtimestamp", |call| {
        let [seconds, zone] = call.bind(["timestamp", "tz"])?;
        like_owner(call, shown(micros(seconds)?, offset_of(zone)?)?)
    }),
    ("fromisoformat", |call| like_owner(call, from_iso(call.bind(["date_string"])?[0].str()?)?)),
    ("fromordinal", |call| midnight(call, NaiveDate::from_num_days_from_ce_opt(small(call.bind(["ordinal"])?[0])?))),
    ("fromisocalendar", |call| {
        let [year, week, day] = call.bind(["year", "week", "day"])?;
        let (year, week, day): (_, _, u8) = (small(year)?, small(week)?, small(day)?);
        let day = Weekday::try_from(day.wrapping_sub(1)).ok();
        midnight(call, day.and_then(|day| NaiveDate::from_isoywd_opt(year, week, day)))
    }),
];

const OF_TIMES: Methods = &[
    ("utcoffset", |call| {
        Ok(owner(call.bare()?)?.offset.map(|it| Duration(i64::from(it.local_minus_utc()) * SECOND)).into())
    }),
    ("tzname", |call| Ok(owner(call.bare()?)?.offset.map(|offset| Zone::at_offset(offset).to_string()).into())),
    ("dst", |call| call.bare().map(|_| Value::None)),
];

const OF_DATETIMES: Methods = &[
    ("timestamp", |call| Ok((epoch_micros(owner(call.bare()?)?) as f64 / 1e6).into())),
    ("date", |call| Ok(date(owner(call.bare()?)?).into())),
    ("time", |call| Ok(Time::of(&naive(owner(call.bare()?)?.local)))),
    ("timetz", |call| Ok(Time::of(owner(call.bare()?)?))),
    ("utctimetuple", |call| Ok(time_tuple(in_zone(owner(call.bare()?)?.micros(), &Zone::utc())?.local, 0))),
    ("astimezone", |call| {
        let (micros, offset) = (epoch_micros(owner(call)?), offset_of(call.bind(["tz"])?[0])?);
        in_zone(micros, &offset.map_or_else(|| Zone::local_at(micros), Zone::at_offset)).map(Value::from)
    }),
    ("now", |call| shown(clock(call)?, offset_of(call.bind(["tz"])?[0])?).map(Value::from)),
    ("utcnow", |call| Ok(naive(in_zone(clock(call.bare()?)?, &Zone::utc())?.local).into())),
    ("utcfromtimestamp", |call| Ok(naive(in_zone(micros(call.bind(["timestamp"])?[0])?, &Zone::utc())?.local).into())),
    ("strptime", |call| {
        let [text, format] = call.bind(["date_string", "format"])?;
        strptime(text.str()?, format.str()?).map(Value::from)
    }),
    ("combine", |call| {
        let [date, time, zone] = call.bind(["date", "time", "tzinfo"])?;
        let Some((date, Time(time))) = date.required()?.downcast::<Timestamp>().zip(time.required()?.downcast()) else {
            fail!("combine() needs a date and a time")
        };
        let offset = if zone.value.is_some() { offset_of(zone)? } else { time.offset };
        Ok(Timestamp { offset, ..naive(date.local.date().and_time(time.local.time())) }.into())
    }),
];

const OF_DURATIONS: Methods =
    &[("total_seconds", |call| Ok(Duration::of(call.bare()?.input).map(|it| it.0 as f64 / 1e6).into()))];

/// Python's `time`, as that time on 1900-01-01.
#[derive(Debug)]
pub(super) struct Time(pub Timestamp);

impl Time {
    fn of(at: &Timestamp) -> Value {
        let day = NaiveDate::from_yo_opt(1900, 1).unwrap_or_default();
        Value::Object(Arc::new(Time(Timestamp { local: day.and_time(at.local.time()), ..*at })))
    }
}

impl Object for Time {
    fn type_name(&self) -> &'static str {
        "time"
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Ok(self.0.iso("T").split_once('T').map(|(_, time)| time).into())
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref::<Time>().is_some_and(|other| self.0.equals(&other.0))
    }
}

pub(crate) fn methods_of(owner: &Value) -> &'static [Methods] {
    match owner.downcast::<Timestamp>() {
        Some(at) if at.has_time => &[OF_ALL, OF_DATES, OF_TIMES, OF_DATETIMES],
        Some(_) => &[OF_ALL, OF_DATES],
        None if owner.downcast::<Time>().is_some() => &[OF_ALL, OF_TIMES],
        None if Duration::of(owner).is_some() => &[OF_DURATIONS],
        None => &[],
    }
}

pub(crate) fn attribute(owner: &Value, name: &str) -> Option<Value> {
    if let Some(duration) = Duration::of(owner) {
        return duration.attribute(name);
    }
    let (at, has_date) = (timestamp_of(owner)?, owner.downcast::<Time>().is_none());
    let limit = |text| from_iso(text).ok().map(|limit| if at.has_time { limit } else { date(&limit) });
    Some(match name {
        "year" if has_date => at.local.year().into(),
        "month" if has_date => at.local.month().into(),
        "day" if has_date => at.local.day().into(),
        "min" if has_date => limit("0001-01-01")?.into(),
        "max" if has_date => limit("9999-12-31T23:59:59.999999")?.into(),
        "min" => Time::of(&limit("1900-01-01")?),
        "max" => Time::of(&limit("1900-01-01T23:59:59.999999")?),
        "resolution" => Duration(if at.has_time { 1 } else { DAY }).into(),
        _ if !at.has_time => return None,
        "hour" => at.local.hour().into(),
        "minute" => at.local.minute().into(),
        "second" => at.local.second().into(),
        "microsecond" => (at.local.nanosecond() / 1000).into(),
        "tzinfo" => at.offset.map(|offset| Value::Object(Arc::new(Zone::at_offset(offset)))).into(),
        "fold" => 0.into(),
        _ => return None,
    })
}

fn timestamp_of(value: &Value) -> Option<&Timestamp> {
    value.downcast().or_else(|| value.downcast::<Time>().map(|time| &time.0))
}

fn owner<'a>(call: &Call<'a>) -> Result<&'a Timestamp> {
    timestamp_of(call.input).ok_or_else(|| Error::other("expected a date"))
}

fn date(at: &Timestamp) -> Timestamp {
    Timestamp { has_time: false, ..naive(at.local.date().into()) }
}

/// A date, a time or both, as the owner of the method is.
fn like_owner(call: &Call, at: Timestamp) -> Result<Value> {
    Ok(match owner(call)?.has_time {
        _ if call.input.downcast::<Time>().is_some() => Time::of(&at),
        true => at.into(),
        false => date(&at).into(),
    })
}

fn midnight(call: &Call, day: Option<NaiveDate>) -> Result<Value> {
    like_owner(call, naive(in_range(day.map(NaiveDateTime::from))?))
}

fn small<T: TryFrom<i64>>(arg: Arg) -> Result<T> {
    arg.int()?.try_into().map_err(|_| Error::other("a part of the date is out of range"))
}

fn micros(seconds: Arg) -> Result<i64> {
    Ok((seconds.number()? * 1e6).round_ties_even() as i64)
}

fn offset_of(zone: Arg) -> Result<Option<FixedOffset>> {
    let offset = |given: &Value| given.downcast::<Zone>().map(|zone| zone.offset);
    zone.given()
        .map(|given| offset(given).ok_or_else(|| Error::other("a zone must be None or the tzinfo of a time")))
        .transpose()
}

/// A moment in a zone, or else as the controller's clock shows it.
fn shown(micros: i64, offset: Option<FixedOffset>) -> Result<Timestamp> {
    Ok(Timestamp { offset, ..in_zone(micros, &offset.map_or_else(|| Zone::local_at(micros), Zone::at_offset))? })
}

fn time_tuple(at: NaiveDateTime, is_dst: i32) -> Value {
    let weekday = at.weekday().num_days_from_monday();
    let parts = [at.year() as u32, at.month(), at.day(), at.hour(), at.minute(), at.second(), weekday, at.ordinal()];
    named_tuple(TIME_TUPLE, parts.map(Value::from).into_iter().chain([is_dst.into()]).collect())
}

fn iso_format(call: &Call) -> Result<Value> {
    let at = owner(call)?;
    let (start, precision) = if call.input.downcast::<Time>().is_some() {
        (String::new(), call.bind(["timespec"])?[0])
    } else if at.has_time {
        let [separator, precision] = call.bind(["sep", "timespec"])?;
        (format!("{}{}", at.local.date(), separator.str_or("T")?), precision)
    } else {
        return call.bare().map(|_| at.iso("").into());
    };
    let format = match precision.str_or("auto")? {
        "hours" => "%H",
        "minutes" => "%R",
        "auto" if at.local.nanosecond() == 0 => "%T",
        "seconds" => "%T",
        "milliseconds" => "%T%.3f",
        "auto" | "microseconds" => "%T%.6f",
        other => fail!("Unknown timespec value '{other}'"),
    };
    Ok(format!("{start}{}{}", at.local.format(format), at.offset.map(|it| it.to_string()).unwrap_or_default()).into())
}

fn replace(call: &Call) -> Result<Value> {
    let (at, is_time) = (owner(call)?, call.input.downcast::<Time>().is_some());
    if !at.has_time {
        call.bind(["year", "month", "day"])?;
    }
    let old = at.local;
    let part = |arg: Arg, old: u32| if arg.value.is_some() { small(arg) } else { Ok(old) };
    let (date, [hour, minute, second, micros, zone, _]) = if is_time {
        (Some(old.date()), call.bind(["hour", "minute", "second", "microsecond", "tzinfo", "fold"])?)
    } else {
        let [year, month, day, time @ ..] =
            call.bind(["year", "month", "day", "hour", "minute", "second", "microsecond", "tzinfo", "fold"])?;
        (
            NaiveDate::from_ymd_opt(
                part(year, old.year() as u32)? as i32,
                part(month, old.month())?,
                part(day, old.day())?,
            ),
            time,
        )
    };
    let micros = part(micros, old.nanosecond() / 1000)?;
    let time = NaiveTime::from_hms_micro_opt(
        part(hour, old.hour())?,
        part(minute, old.minute())?,
        part(second, old.second())?,
        micros,
    );
    let local =
        in_range(date.zip(time).filter(|_| i64::from(micros) < SECOND).map(|(date, time)| date.and_time(time)))?;
    like_owner(
        call,
        Timestamp { offset: if zone.value.is_some() { offset_of(zone)? } else { at.offset }, ..naive(local) },
    )
}
