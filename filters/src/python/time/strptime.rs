//! Python's `strptime` and `fromisoformat`.

use chrono::{Datelike, FixedOffset, NaiveDate, NaiveTime, TimeDelta, Weekday};
use understudy_compat::Timestamp;
use understudy_compat::pattern::{self, Flags, Match, Pattern};

use super::zone::Zone;
use super::{DAY, in_range, naive};
use crate::error::{Error, Result, fail};

const MONTHS: &str = "january|february|march|april|may|june|july|august|september|october|november|december";
const SHORT_MONTHS: &str = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec";
const DAYS: &str = "monday|tuesday|wednesday|thursday|friday|saturday|sunday";
const SHORT_DAYS: &str = "mon|tue|wed|thu|fri|sat|sun";
const ISO: &str = concat!(
    r"^(?P<Y>\d{4})-?(?:(?P<m>\d\d)-?(?P<d>\d\d)|W(?P<V>\d\d)(?:-?(?P<u>\d))?)",
    r"(?:.(?P<H>\d\d)(?::?(?P<M>\d\d)(?::?(?P<S>\d\d)(?:[.,](?P<f>\d{1,6})\d*)?)?)?(?P<z>Z|[+-]\d\d(?::?\d\d){0,2})?)?\Z",
);

/// What a directive matches.
fn field(letter: char) -> Option<String> {
    Some(String::from(match letter {
        'Y' | 'G' => r"\d{4}",
        'y' => r"\d\d",
        'm' | 'I' => "1[0-2]|0?[1-9]",
        'd' => r"3[01]|[12]\d|[0 ]?[1-9]",
        'j' => r"36[0-6]|3[0-5]\d|[12]\d\d|0?[1-9]\d|0{0,2}[1-9]",
        'H' => r"2[0-3]|[01]?\d",
        'M' => r"[0-5]?\d",
        'S' => r"6[01]|[0-5]?\d",
        'f' => r"\d{1,6}",
        'U' | 'W' | 'V' => r"5[0-3]|[0-4]?\d",
        'w' => "[0-6]",
        'u' => "[1-7]",
        'B' => MONTHS,
        'b' => SHORT_MONTHS,
        'A' => DAYS,
        'a' => SHORT_DAYS,
        'p' => "am|pm",
        'z' => r"[+-]\d\d:?[0-5]\d(?::?[0-5]\d)?|(?-i:Z)",
        'Z' => {
            // The controller's names in winter and in summer.
            let now = chrono::Utc::now().timestamp_micros();
            let names = [0, 120, 240].map(|days| pattern::escape(&Zone::local_at(now + days * DAY).to_string()));
            return Some(format!("{}|utc|gmt", names.join("|")));
        }
        _ => return None,
    }))
}

fn pattern_of(format: &str) -> Result<String> {
    let (mut source, mut chars) = (String::new(), format.chars().peekable());
    while let Some(c) = chars.next() {
        source += &match c {
            '%' => match chars.next() {
                None => fail!("stray % in format '{format}'"),
                Some('%') => "%".into(),
                Some('c') => pattern_of("%a %b %d %H:%M:%S %Y")?,
                Some('x') => pattern_of("%m/%d/%y")?,
                Some('X') => pattern_of("%H:%M:%S")?,
                Some(letter) => match field(letter) {
                    Some(field) => format!("(?P<{letter}>{field})"),
                    None => fail!("'{letter}' is a bad directive in format '{format}'"),
                },
            },
            _ if c.is_whitespace() && chars.peek().is_some_and(|next| next.is_whitespace()) => continue,
            _ if c.is_whitespace() => r"\s+".into(),
            _ => pattern::escape(&c.to_string()),
        };
    }
    Ok(source)
}

/// What the format leaves out is taken from 1900-01-01 00:00:00.
pub(super) fn strptime(text: &str, format: &str) -> Result<Timestamp> {
    let pattern =
        Pattern::with_flags(&format!("^{}", pattern_of(format)?), Flags { ignore_case: true, ..Flags::default() })?;
    let Some(found) = pattern.search(text) else { fail!("time data '{text}' does not match format '{format}'") };
    if found.range().end < text.len() {
        fail!("unconverted data remains: {}", &text[found.range().end..]);
    }
    let has = |name| found.named(name).is_some();
    if (has("G") || has("V")) && !(has("G") && has("V") && !has("Y") && ["a", "A", "w", "u"].into_iter().any(has)) {
        fail!("the ISO year %G, the ISO week %V and a weekday must be used together in format '{format}'");
    }
    Fields(found).timestamp(text)
}

pub(super) fn from_iso(text: &str) -> Result<Timestamp> {
    let Some(found) = Pattern::new(ISO)?.search(text) else { fail!("Invalid isoformat string: '{text}'") };
    Fields(found).timestamp(text)
}

/// A match whose groups are named for directives.
struct Fields<'a>(Match<'a>);

impl Fields<'_> {
    fn number(&self, name: &str) -> Option<u32> {
        self.0.named(name)?.trim().parse().ok()
    }

    fn position(&self, name: &str, choices: &str) -> Option<u32> {
        let given = self.0.named(name)?;
        choices.split('|').position(|choice| choice.eq_ignore_ascii_case(given)).map(|at| at as u32)
    }

    fn timestamp(&self, text: &str) -> Result<Timestamp> {
        let read = || {
            let offset = self.0.named("z").map_or(Some(None), |text| offset(text).map(Some))?;
            Some(Timestamp { offset, ..naive(in_range(Some(self.date()?.and_time(self.time()?))).ok()?) })
        };
        read().ok_or_else(|| Error::other(format_args!("a part of the time '{text}' is out of range")))
    }

    fn date(&self) -> Option<NaiveDate> {
        let short_year = self.number("y").map(|year| year + if year < 69 { 2000 } else { 1900 });
        let year = self.number("Y").or(self.number("G")).or(short_year).unwrap_or(1900) as i32;
        let new_year = NaiveDate::from_yo_opt(year, 1)?;
        let named_day = self.position("A", DAYS).or(self.position("a", SHORT_DAYS));
        let from_monday = named_day.or(self.number("u").or(self.number("w")).map(|day| (day + 6) % 7));
        let weekday = from_monday.and_then(|day| Weekday::try_from(day as u8).ok());
        let week =
            self.number("U").map(|week| (week, Weekday::Sun)).or(self.number("W").map(|week| (week, Weekday::Mon)));
        let days = if let Some(day) = self.number("j") {
            i64::from(day) - 1
        } else if let Some(((week, first), weekday)) = week.zip(weekday) {
            let (day, lead) = (i64::from(weekday.days_since(first)), i64::from(new_year.weekday().days_since(first)));
            if week == 0 { day - lead } else { (7 - lead) % 7 + 7 * (i64::from(week) - 1) + day }
        } else if let Some(week) = self.number("V") {
            return NaiveDate::from_isoywd_opt(year, week, weekday.unwrap_or(Weekday::Mon));
        } else {
            let named_month = self.position("B", MONTHS).or(self.position("b", SHORT_MONTHS)).map(|at| at + 1);
            return NaiveDate::from_ymd_opt(
                year,
                self.number("m").or(named_month).unwrap_or(1),
                self.number("d").unwrap_or(1),
            );
        };
        new_year.checked_add_signed(TimeDelta::days(days))
    }

    fn time(&self) -> Option<NaiveTime> {
        let of_twelve = self.number("I").map(|hour| hour % 12 + 12 * self.position("p", "am|pm").unwrap_or(0));
        let micros = format!("{:0<6}", self.0.named("f").unwrap_or_default()).parse().ok()?;
        let [hour, minute, second] =
            [self.number("H").or(of_twelve), self.number("M"), self.number("S")].map(Option::unwrap_or_default);
        NaiveTime::from_hms_micro_opt(hour, minute, second, micros)
    }
}

fn offset(text: &str) -> Option<FixedOffset> {
    let digits: i32 = format!("{:0<6}", text[1..].replace(':', "")).parse().ok()?;
    let seconds = digits / 10_000 * 3600 + digits / 100 % 100 * 60 + digits % 100;
    FixedOffset::east_opt(if text.starts_with('-') { -seconds } else { seconds })
}
