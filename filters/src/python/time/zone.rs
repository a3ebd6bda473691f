//! Time zones: the controller's, and Python's `timezone`.

use std::any::Any;
use std::ffi::CStr;
use std::fmt;

use chrono::{FixedOffset, NaiveDateTime, Offset, Utc};

use understudy_compat::{Object, ObjectError, Value};

const SECOND: i64 = 1_000_000;

/// A zone at one moment.
#[derive(Clone, Debug)]
pub(super) struct Zone {
    pub offset: FixedOffset,
    pub name: Option<String>,
}

impl Zone {
    pub(super) fn at_offset(offset: FixedOffset) -> Zone {
        Zone { offset, name: None }
    }

    pub(super) fn utc() -> Zone {
        Zone::at_offset(Utc.fix())
    }

    /// The controller's zone, at some time since 1970. The C library is asked, because chrono knows no zone's name.
    pub(super) fn local_at(micros: i64) -> Zone {
        let seconds = micros.div_euclid(SECOND);
        // SAFETY: a `tm` may be all zeros, and `localtime_r` points its `tm_zone` at text that is never freed.
        let (offset, name) = unsafe {
            let mut found: libc::tm = std::mem::zeroed();
            if libc::localtime_r(&seconds, &mut found).is_null() || found.tm_zone.is_null() {
                return Zone::utc();
            }
            (found.tm_gmtoff, CStr::from_ptr(found.tm_zone).to_string_lossy().into_owned())
        };
        Zone { offset: FixedOffset::east_opt(offset as i32).unwrap_or(Utc.fix()), name: Some(name) }
    }

    /// The controller's zone when its clock shows `local`. Where clocks change, the earlier offset holds.
    pub(super) fn local_at_clock(local: NaiveDateTime) -> Zone {
        let clock = local.and_utc().timestamp_micros();
        let offset_at = |seconds_before: i32| Zone::local_at(clock - i64::from(seconds_before) * SECOND).offset;
        let [earlier, later] = [86_400, -86_400].map(offset_at);
        let is_in_force = |offset: FixedOffset| offset_at(offset.local_minus_utc()) == offset;
        Zone::at_offset(if is_in_force(later) && !is_in_force(earlier) { later } else { earlier })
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
