//! Regular expressions over bytes, as `lineinfile`, `blockinfile` and `wait_for` use them.
//!
//! In a pattern over bytes, `\w`, `\s`, `\b` and `(?i)` know only ASCII, and `.` takes one byte of a character. To get
//! that from a pattern over text, each byte above 127 is given a private-use character, which is in no class.

use std::borrow::Cow;

use understudy_compat::pattern::{Flags, Pattern};
use understudy_compat::{Dict, Value, dict};

use crate::task::{Result, Stop, decline};

/// Added to a byte above 127 to get its character.
const PRIVATE_USE: u32 = 0xF700;

/// The flag says that it is over text after all, for `is_match` and `expand`.
pub(crate) struct BytePattern(Pattern, bool);

impl BytePattern {
    pub fn new(source: &str) -> Result<BytePattern> {
        BytePattern::with_flags(source, Flags::default())
    }

    pub fn over_text(source: &str) -> Result<BytePattern> {
        let invalid = |error| Stop::failed(format!("Invalid regular expression '{source}': {error}"));
        Pattern::new(source).map(|pattern| BytePattern(pattern, true)).map_err(invalid)
    }

    /// One in which `^` and `$` match at every line.
    pub fn multiline(source: &str) -> Result<BytePattern> {
        BytePattern::with_flags(source, Flags { multiline: true, ..Flags::default() })
    }

    fn with_flags(source: &str, flags: Flags) -> Result<BytePattern> {
        let invalid = |problem: String| Stop::failed(format!("Invalid regular expression '{source}': {problem}"));
        let widened = widen_escapes(&widen(source.as_bytes())).map_err(invalid)?;
        Pattern::with_flags(&widened, flags)
            .map(|pattern| BytePattern(pattern, false))
            .map_err(|error| invalid(error.to_string()))
    }

    pub fn is_match(&self, bytes: impl AsRef<[u8]>) -> bool {
        self.0.is_match(&if self.1 { String::from_utf8_lossy(bytes.as_ref()) } else { widen(bytes.as_ref()) })
    }

    /// The number of line feeds before the start of the first match, and before its end.
    pub fn line_numbers(&self, text: &str) -> Option<(usize, usize)> {
        let widened = widen(text.as_bytes());
        let found = self.0.search(&widened)?.range();
        let line_at = |offset: usize| widened[..offset].matches('\n').count();
        Some((line_at(found.start), line_at(found.end)))
    }

    /// `replacement`, with the groups of the first match in `text` filled in.
    pub fn expand(&self, text: &str, replacement: &str) -> Result<Option<String>> {
        if self.1 {
            return self.0.search(text).map(|found| found.expand(replacement).map_err(Stop::failed)).transpose();
        }
        let widened = widen(text.as_bytes());
        let Some(found) = self.0.search(&widened) else { return Ok(None) };
        match String::from_utf8(narrow(&found.expand(&widen(replacement.as_bytes())).map_err(Stop::failed)?)) {
            Ok(expanded) => Ok(Some(expanded)),
            Err(_) => decline!("the new line is not in UTF-8"),
        }
    }

    /// The `match_groups` and `match_groupdict` of the first match.
    pub fn groups(&self, bytes: &[u8]) -> Option<Dict> {
        let widened = widen(bytes);
        let found = self.0.search(&widened)?;
        let text = |group: Option<&str>| group.map(|group| String::from_utf8_lossy(&narrow(group)).into_owned());
        let names = self.0.as_str().split("(?P<").skip(1).filter_map(|rest| rest.split('>').next());
        let named: Dict = names
            .filter(|name| self.0.group_index(name).is_some())
            .map(|name| (name, text(found.named(name))))
            .collect();
        Some(dict! { "match_groups" => found.groups().map(text).collect::<Value>(), "match_groupdict" => named })
    }
}

fn widen_byte(byte: u8) -> char {
    char::from_u32(PRIVATE_USE + u32::from(byte)).filter(|_| !byte.is_ascii()).unwrap_or(byte.into())
}

fn widen(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.into(),
        _ => bytes.iter().copied().map(widen_byte).collect(),
    }
}

fn narrow(text: &str) -> Vec<u8> {
    text.chars().map(|c| c as u8).collect()
}

/// Widens the bytes that a pattern writes as `\xe9` or `\351`.
fn widen_escapes(source: &str) -> std::result::Result<String, String> {
    let (mut widened, mut rest) = (String::new(), source);
    while let Some((before, escape)) = rest.split_once('\\') {
        widened += before;
        let byte = match escape.get(..3) {
            Some(hex) if hex.starts_with('x') => u8::from_str_radix(&hex[1..], 16).ok(),
            octal => octal.and_then(|digits| u8::from_str_radix(digits, 8).ok()),
        };
        let mut chars = escape.chars();
        rest = match (byte, chars.next()) {
            (Some(byte @ 128..), _) => {
                widened.push(widen_byte(byte));
                &escape[3..]
            }
            (_, Some(letter @ ('u' | 'U' | 'N'))) => return Err(format!("bad escape \\{letter}")),
            (_, first) => {
                widened.push('\\');
                widened.extend(first);
                chars.as_str()
            }
        };
    }
    Ok(widened + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answers are those of Python's `re` for the same bytes.
    #[test]
    fn classes_know_only_ascii() {
        for (source, text, matches) in [
            (r"^\w+=", "café=1", false),
            (r"^\s*$", "\u{a0}\n", false),
            (r"^\d", "٣", false),
            (r"^caf.=", "café=", false),
            (r"^caf..=", "café=", true),
            (r"caf\b", "café", true),
            (r"(?i)É", "é", false),
            (r"(?i)CAFé", "café", true),
            (r"caf\xc3\xa9", "café", true),
            (r"caf\303\251", "café", true),
            (r"caf\xe9", "café", false),
            (r"[\x80-\xff]", "€", true),
            (r"[^\x00-\x7f]", "plain", false),
            (r"[ü]", "é", true),
            (r"\\xc3", r"\xc3", true),
        ] {
            assert_eq!(BytePattern::new(source).unwrap().is_match(text), matches, "{source} in {text}");
        }
        assert!(BytePattern::new(r"\u00e9").is_err());
    }

    #[test]
    fn groups_come_back_as_text() {
        let pattern = BytePattern::new(r"^(\w+)(\W+)=").unwrap();
        assert_eq!(pattern.expand("café=1", r"\2 \1 ü").unwrap().as_deref(), Some("é caf ü"));
        assert!(matches!(BytePattern::new("^(.)").unwrap().expand("é", r"\1"), Err(Stop::Declined(_))));
    }
}
