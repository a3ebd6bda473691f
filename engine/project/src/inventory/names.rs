//! Host and group names as inventories spell them: ports, and ranges such as `web[01:20]`.

use std::net::Ipv6Addr;
use std::num::IntErrorKind;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Splits `host:22` and `[::1]:22`. An IPv6 address without brackets has no port.
pub fn split_port(address: &str) -> (&str, Option<u16>) {
    let split = address.rsplit_once(':').filter(|(_, port)| port.bytes().all(|digit| digit.is_ascii_digit()));
    let Some((host, Ok(port))) = split.map(|(host, port)| (host, port.parse())) else { return (address, None) };
    let bracketed = host.strip_prefix('[').and_then(|host| host.strip_suffix(']'));
    match bracketed {
        Some(inner) if inner.parse::<Ipv6Addr>().is_ok() || inner.contains("::") || !inner.contains(':') => {
            (inner, Some(port))
        }
        _ if split_outside_brackets(host, |c| c == ':').len() == 1 && !host.contains("::") => (host, Some(port)),
        _ => (address, None),
    }
}

pub fn split_outside_brackets(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut inside = false;
    let splits = |c: char| {
        inside = (inside || c == '[') && c != ']';
        !inside && is_separator(c)
    };
    text.split(splits).collect()
}

/// A name with ranges, which is measured before any of the names that it stands for is made.
pub struct Ranges<'a> {
    /// Each with the text before it.
    ranges: Vec<(&'a str, Range)>,
    tail: &'a str,
}

struct Range {
    first: usize,
    step: usize,
    count: usize,
    /// The least number of digits; `None` for letters.
    width: Option<usize>,
}

impl<'a> Ranges<'a> {
    pub fn parse(name: &'a str) -> Result<Ranges<'a>, String> {
        let mut found = Ranges { ranges: Vec::new(), tail: name };
        while let Some((head, (range, tail))) =
            found.tail.split_once('[').and_then(|(head, rest)| Some((head, rest.split_once(']')?)))
        {
            found.ranges.push((head, Range::parse(range)?));
            found.tail = tail;
        }
        Ok(found)
    }

    /// A name whose brackets mean nothing.
    pub fn literal(name: &'a str) -> Ranges<'a> {
        Ranges { ranges: Vec::new(), tail: name }
    }

    pub fn count(&self) -> usize {
        self.ranges.iter().map(|(_, range)| range.count).fold(1, usize::saturating_mul)
    }

    /// The last range turns fastest.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let count = self.count();
        (0..count).map(move |index| {
            let (mut name, mut period) = (String::new(), count);
            for (head, range) in &self.ranges {
                period /= range.count;
                name.extend([head, range.nth(index / period % range.count).as_str()]);
            }
            name + self.tail
        })
    }
}

impl Range {
    fn parse(range: &str) -> Result<Range, String> {
        let (begin, end, step) = match range.split(':').collect::<Vec<_>>()[..] {
            [begin, end] => (begin, end, "1"),
            [begin, end, step] => (begin, end, step),
            _ => return Err("host range must be begin:end or begin:end:step".into()),
        };
        let begin = if begin.is_empty() { "0" } else { begin };
        let step = step.parse().ok().filter(|step| *step > 0).ok_or("host range must have a step of 1 or more")?;
        let between = |first: usize, last: usize, width| {
            let count = last.checked_sub(first).map_or(0, |span: usize| usize::saturating_add(span / step, 1));
            Range { first, step, count, width }
        };
        let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
        let number = |text: &str| match text.parse::<usize>() {
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => Some(usize::MAX),
            parsed => parsed.ok(),
        };
        let width = if begin.starts_with('0') && begin.len() > 1 { begin.len() } else { 0 };
        match (letter(begin).zip(letter(end)), number(begin).filter(|first| *first < usize::MAX).zip(number(end))) {
            _ if end.is_empty() => Err("host range must specify end value".into()),
            (Some((first, last)), _) if first > last => Err("host range must have begin <= end".into()),
            (Some((first, last)), _) => Ok(between(first, last, None)),
            _ if width > 0 && width != end.len() => {
                Err("host range must specify equal-length begin and end formats".into())
            }
            (_, Some((first, last))) => Ok(between(first, last, Some(width))),
            _ => Err(format!("host range [{range}] must be of two numbers or of two letters")),
        }
    }

    fn nth(&self, index: usize) -> String {
        let at = self.first + index * self.step;
        let Some(width) = self.width else { return LETTERS[at..=at].into() };
        // A width in a format string may not be over 65,535.
        let digits = at.to_string();
        "0".repeat(width.saturating_sub(digits.len())) + &digits
    }
}

/// The name with `_` for each character that a variable's name cannot have there.
pub fn safe_group_name(name: &str) -> String {
    let is_allowed = |at: usize, c: char| c == '_' || (c.is_alphanumeric() && !(at == 0 && c.is_numeric()));
    name.char_indices().map(|(at, c)| if is_allowed(at, c) { c } else { '_' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand(name: &str) -> Result<Vec<String>, String> {
        Ok(Ranges::parse(name)?.names().collect())
    }

    #[test]
    fn ports_are_split_from_names_and_bracketed_addresses_only() {
        assert_eq!(split_port("db[a:c]:2222"), ("db[a:c]", Some(2222)));
        assert_eq!(split_port("[fe80::1]:22"), ("fe80::1", Some(22)));
        assert_eq!(split_port("fe80::1"), ("fe80::1", None));
        assert_eq!(split_port("w[1:3]"), ("w[1:3]", None));
    }

    #[test]
    fn ranges_keep_their_padding_and_multiply() {
        assert_eq!(expand("w[08:10]").unwrap(), ["w08", "w09", "w10"]);
        assert_eq!(expand("r[1:3:2][a:b].x").unwrap(), ["r1a.x", "r1b.x", "r3a.x", "r3b.x"]);
    }

    #[test]
    fn padding_may_be_of_any_width() {
        let zeros = "0".repeat(70_000);
        assert_eq!(expand(&format!("[{zeros}1:{zeros}1]")).unwrap(), [zeros + "1"]);
    }

    #[test]
    fn broken_ranges_are_refused() {
        for name in ["h[1:2:0]", "h[01:100]", "h[b:a]", "h[1]", "h[a:9]"] {
            assert!(expand(name).is_err(), "{name}");
        }
    }
}
