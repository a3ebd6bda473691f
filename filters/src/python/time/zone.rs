//! Time zones: the controller's, and Python's `timezone`.

use std::any::Any;
use std::fmt;

use chrono::{FixedOffset, NaiveDateTime, Offset, Utc};
use jiff::tz::{AmbiguousOffset, TimeZone};
use understudy_compat::{Object, ObjectError, Value};

/// A zone at one moment.
#[derive(Clone, Debug)]
pub(super) struct Zone {
    pub offset: FixedOffset,
    pub name: Option<String>,
}

/// Moments at the very ends of the calendar take the rules of 1970.
fn moment(micros: i64) -> jiff::Timestamp {
    jiff::Timestamp::from_microsecond(micros).unwrap_or_default()
}

impl Zone {
    pub(super) fn at_offset(offset: FixedOffset) -> Zone {
        Zone { offset, name: None }
    }

    pub(super) fn utc() -> Zone {
        Zone::at_offset(Utc.fix())
    }

    fn of(offset: jiff::tz::Offset) -> Zone {
        FixedOffset::east_opt(offset.seconds()).map_or_else(Zone::utc, Zone::at_offset)
    }

    /// The controller's zone, at some time since 1970.
    pub(super) fn local_at(micros: i64) -> Zone {
        let rules = TimeZone::system();
        let found = rules.to_offset_info(moment(micros));
        Zone { name: Some(found.abbreviation().into()), ..Zone::of(found.offset()) }
    }

    /// The controller's zone when its clock shows `local`. Where clocks change, the earlier offset holds.
    pub(super) fn local_at_clock(local: NaiveDateTime) -> Zone {
        let clock = TimeZone::UTC.to_datetime(moment(local.and_utc().timestamp_micros()));
        Zone::of(match TimeZone::system().to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Unambiguous { offset } => offset,
            AmbiguousOffset::Gap { before, .. } | AmbiguousOffset::Fold { before, .. } => before,
        })
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, self.offset.local_minus_utc()) {
            (Some(name), _) => f.write_str(name),
            (None, 0) => f.write_str("UTC"),
            _ => write!(f, "UTC{}", self.offset),
        }
    }
}

impl Object for Zone {
    fn type_name(&self) -> &'static str {
        "timezone"
    }

    fn to_plain(&self) -> Result<Value, ObjectError> {
        Ok(self.to_string().into())
    }

    fn equals(&self, other: &dyn Object) -> bool {
        (other as &dyn Any).downcast_ref::<Zone>().is_some_and(|other| other.offset == self.offset)
    }
}
