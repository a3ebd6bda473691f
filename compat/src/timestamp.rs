//! Python's `date` and `datetime`.

use std::any::Any;
use std::sync::Arc;

use chrono::{Datelike, FixedOffset, NaiveDateTime, Timelike};

use crate::{Object, ObjectError, Value};

/// A date, or a date and a time. As plain data it is its ISO 8601 text.
#[derive(Clone, Copy, Debug)]
pub struct Timestamp {
    /// What the calendar and the clock show.
    pub local: NaiveDateTime,
    /// Its distance from UTC, if it has one.
    pub offset: Option<FixedOffset>,
    /// Whether it is a `datetime`.
    pub has_time: bool,
}

impl Timestamp {
    /// Python's `isoformat`.
    pub fn iso(&self, separator: &str) -> String {
        let (date, time) = (self.local.date(), self.local.time());
        if !self.has_time {
            return date.to_string();
        }
        let time = time.format(if time.nanosecond() == 0 { "%H:%M:%S" } else { "%H:%M:%S%.6f" });
        format!("{date}{separator}{time}{}", self.offset.map(|offset| offset.to_string()).unwrap_or_default())
    }

    /// Microseconds since 1970, taking a time without an offset for UTC.
    pub fn micros(&self) -> i64 {
        let offset = self.offset.map_or(0, |offset| offset.local_minus_utc());
        self.local.and_utc().timestamp_micros() - i64::from(offset) * 1_000_000
    }
}

impl From<Timestamp> for Value {
    fn from(timestamp: Timestamp) -> Value {
        Value::Object(Arc::new(timestamp))
    }
}

impl Object for Timestamp {
    fn type_name(&self) -> &'static str {
        if self.has_time { "datetime" } else { "date" }
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(self.iso("T").into())
    }

    fn text(&self) -> Option<String> {
        Some(self.iso(" "))
    }

    fn repr(&self) -> Option<String> {
        let at = self.local;
        let mut fields = vec![at.month(), at.day(), at.hour(), at.minute(), at.second(), at.nanosecond() / 1000];
        while fields.len() > if self.has_time { 4 } else { 2 } && fields.last() == Some(&0) {
            fields.pop();
        }
        let fields: String = fields.iter().map(|field| format!(", {field}")).collect();
        let zone = match self.offset.map(|offset| offset.local_minus_utc()) {
            None => String::new(),
            Some(0) => ", tzinfo=datetime.timezone.utc".into(),
            Some(seconds) => format!(", tzinfo=datetime.timezone(datetime.timedelta(seconds={seconds}))"),
        };
        Some(format!("datetime.{}({}{fields}{zone})", self.type_name(), at.year()))
    }

    fn equals(&self, other: &dyn Object) -> bool {
        let key = |it: &Timestamp| (it.has_time, it.offset.is_some(), it.micros());
        (other as &dyn Any).downcast_ref().is_some_and(|other| key(self) == key(other))
    }
}
