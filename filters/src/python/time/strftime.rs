//! `strftime` as glibc has it, in the C locale.

use chrono::{Datelike, Timelike};
use understudy_compat::Timestamp;

use super::zone::Zone;
use super::{SECOND, epoch_micros};

const MAX_WIDTH: usize = 1024;

/// Python's `datetime.strftime`, which adds `%f`.
pub(crate) fn strftime(timestamp: &Timestamp, format: &str) -> String {
    let micros = format!("{:06}", timestamp.local.nanosecond() / 1000);
    let format = format.split("%%").map(|piece| piece.replace("%f", &micros)).collect::<Vec<_>>().join("%%");
    in_c(timestamp, &timestamp.offset.map(|offset| Zone::at_offset(offset).to_string()).unwrap_or_default(), &format)
}

/// An unknown directive stands for itself.
pub(super) fn in_c(timestamp: &Timestamp, zone_name: &str, format: &str) -> String {
    let (mut out, mut rest) = (String::new(), format);
    while let Some((run, directive)) = rest.split_once('%') {
        out += run;
        let after_flags = directive.trim_start_matches(['-', '_', '0', '^', '#']);
        let after_width = after_flags.trim_start_matches(|c: char| c.is_ascii_digit());
        let flags = &directive[..directive.len() - after_flags.len()];
        let width = after_flags[..after_flags.len() - after_width.len()].parse().unwrap_or(0).min(MAX_WIDTH);
        let mut chars = after_width.strip_prefix(['E', 'O']).unwrap_or(after_width).chars();
        let letter = chars.next().unwrap_or_default();
        rest = chars.as_str();
        let padding = flags.chars().rfind(|flag| "-_0".contains(*flag));
        out += &if let Some((number, usual_width, usual_padding)) = number(timestamp, letter) {
            match (padding.unwrap_or(usual_padding), width.max(usual_width)) {
                ('-', _) => format!("{number:width$}"),
                ('_', width) => format!("{number:width$}"),
                (_, width) => format!("{number:0width$}"),
            }
        } else {
            let text = match word(timestamp, zone_name, letter) {
                Some(text) if flags.contains('#') && "pZ".contains(letter) => text.to_lowercase(),
                Some(text)
                    if (flags.contains('^') && letter != 'P') || (flags.contains('#') && "aAbBh".contains(letter)) =>
                {
                    text.to_uppercase()
                }
                Some(text) => text,
                None => format!("%{}", &directive[..directive.len() - rest.len()]),
            };
            if padding == Some('0') { format!("{text:0>width$}") } else { format!("{text:>width$}") }
        };
    }
    out + rest
}

/// A numeric field, its usual width, and the flag of its usual padding.
fn number(timestamp: &Timestamp, letter: char) -> Option<(i64, usize, char)> {
    let at = timestamp.local;
    let (from_sunday, from_monday) = (at.weekday().num_days_from_sunday(), at.weekday().num_days_from_monday());
    let (number, width) = match letter {
        'Y' => (at.year().into(), 1),
        'y' => ((at.year() % 100).into(), 2),
        'C' => ((at.year() / 100).into(), 2),
        'G' => (at.iso_week().year().into(), 1),
        'g' => ((at.iso_week().year() % 100).into(), 2),
        'm' => (at.month().into(), 2),
        'd' | 'e' => (at.day().into(), 2),
        'j' => (at.ordinal().into(), 3),
        'H' | 'k' => (at.hour().into(), 2),
        'I' | 'l' => (at.hour12().1.into(), 2),
        'M' => (at.minute().into(), 2),
        'S' => (at.second().into(), 2),
        's' => (epoch_micros(timestamp).div_euclid(SECOND), 1),
        'u' => ((from_monday + 1).into(), 1),
        'w' => (from_sunday.into(), 1),
        'U' => (((at.ordinal0() + 7 - from_sunday) / 7).into(), 2),
        'W' => (((at.ordinal0() + 7 - from_monday) / 7).into(), 2),
        'V' => (at.iso_week().week().into(), 2),
        _ => return None,
    };
    Some((number, width, if "ekls".contains(letter) { '_' } else { '0' }))
}

fn word(timestamp: &Timestamp, zone_name: &str, letter: char) -> Option<String> {
    let composed = |format| in_c(timestamp, zone_name, format);
    Some(match letter {
        'a' | 'A' | 'b' | 'B' | 'h' | 'p' | 'P' | 'n' | 't' | '%' => {
            timestamp.local.format(&format!("%{letter}")).to_string()
        }
        'c' => composed("%a %b %e %T %Y"),
        'D' | 'x' => composed("%m/%d/%y"),
        'F' => composed("%Y-%m-%d"),
        'r' => composed("%I:%M:%S %p"),
        'R' => composed("%H:%M"),
        'T' | 'X' => composed("%H:%M:%S"),
        'z' => timestamp.offset.map(|offset| offset.to_string().replace(':', "")).unwrap_or_default(),
        'Z' => zone_name.into(),
        _ => return None,
    })
}
