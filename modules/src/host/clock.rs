//! The host's clock and time zone.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::time::SystemTime;

use chrono::format::{ParseError, Parsed, StrftimeItems};
use chrono::{Local, TimeDelta, TimeZone};

/// Seconds since 1970.
pub(crate) fn now() -> f64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

/// Parses a local time into seconds since 1970. As in Python's `strptime`, a time of day may be partial or absent.
pub(crate) fn parse_local(text: &str, format: &str) -> Result<i64, ParseError> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(format))?;
    if let Some(seconds) = parsed.timestamp() {
        return Ok(seconds);
    }
    // A field that the text has set refuses the default.
    let _ = (parsed.set_ampm(false), parsed.set_hour12(12), parsed.set_minute(0));
    let time = parsed.to_naive_date()?.and_time(parsed.to_naive_time()?);
    // A time that the change to summer time skips keeps the offset from before the change.
    let skipped = || {
        time.and_utc().timestamp()
            - i64::from(Local.offset_from_utc_datetime(&(time - TimeDelta::days(1))).local_minus_utc())
    };
    Ok(Local.from_local_datetime(&time).earliest().map_or_else(skipped, |time| time.timestamp()))
}

/// The time zone's abbreviation at a moment, such as `CEST`. Neither chrono nor rustix has it, so this asks libc.
pub(crate) fn zone_name(seconds: i64) -> String {
    unsafe extern "C" {
        fn tzset();
    }
    let mut fields = MaybeUninit::<libc::tm>::zeroed();
    // SAFETY: both pointers are valid, and `tm_zone` is null or points to a string that libc never frees.
    unsafe {
        tzset();
        let name = libc::localtime_r(&(seconds as _), fields.as_mut_ptr()).as_ref().map(|fields| fields.tm_zone);
        name.filter(|name| !name.is_null())
            .map(|name| CStr::from_ptr(name).to_string_lossy().into_owned())
            .unwrap_or_default()
    }
}
