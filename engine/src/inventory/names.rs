//! Host and group names as inventories spell them: ports, and ranges such as `web[01:20]`.

use std::net::Ipv6Addr;

/// The most hosts that one name with ranges may stand for.
const RANGE_LIMIT: usize = 1_000_000;
const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

/// Splits `host:22` and `[::1]:22`. An IPv6 address without brackets has no port.
pub(crate) fn split_port(address: &str) -> (&str, Option<u16>) {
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

pub(super) fn split_outside_brackets(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut inside = false;
    let splits = |c: char| {
        inside = (inside || c == '[') && c != ']';
        !inside && is_separator(c)
    };
    text.split(splits).collect()
}

/// Every name that a name with ranges stands for.
pub(super) fn expand(name: &str) -> Result<Vec<String>, String> {
    let mut names = vec![String::new()];
    let mut rest = name;
    while let Some((head, range, tail)) = next_range(rest) {
        let steps = range_steps(range, RANGE_LIMIT / names.len().max(1))?;
        names = names.iter().flat_map(|name| steps.iter().map(move |step| format!("{name}{head}{step}"))).collect();
        rest = tail;
    }
    names.iter_mut().for_each(|name| name.push_str(rest));
    Ok(names)
}

fn next_range(text: &str) -> Option<(&str, &str, &str)> {
    let (head, rest) = text.split_once('[')?;
    let (range, tail) = rest.split_once(']')?;
    Some((head, range, tail))
}

fn range_steps(range: &str, limit: usize) -> Result<Vec<String>, String> {
    let (begin, end, step) = match range.split(':').collect::<Vec<_>>()[..] {
        [begin, end] => (begin, end, "1"),
        [begin, end, step] => (begin, end, step),
        _ => return Err("host range must be begin:end or begin:end:step".into()),
    };
    let begin = if begin.is_empty() { "0" } else { begin };
    let step = step.parse().ok().filter(|step| *step > 0).ok_or("host range must have a step of 1 or more")?;
    if end.is_empty() {
        return Err("host range must specify end value".into());
    }
    let letter = |text: &str| LETTERS.find(text).filter(|_| text.len() == 1);
    if let (Some(first), Some(last)) = (letter(begin), letter(end)) {
        let letters = LETTERS.get(first..=last).filter(|_| first <= last).ok_or("host range must have begin <= end")?;
        return within(limit, letters.len().div_ceil(step), letters.chars().step_by(step).map(String::from));
    }
    let width = if begin.starts_with('0') && begin.len() > 1 { begin.len() } else { 0 };
    if width > 0 && width != end.len() {
        return Err("host range must specify equal-length begin and end formats".into());
    }
    let (Ok(first), Ok(last)) = (begin.parse::<usize>(), end.parse::<usize>()) else {
        return Err(format!("host range [{range}] must be of two numbers or of two letters"));
    };
    let count = last.checked_sub(first).map_or(0, |span| (span / step).saturating_add(1));
    within(limit, count, (first..=last).step_by(step).map(|number| format!("{number:0width$}")))
}

fn within(limit: usize, count: usize, steps: impl Iterator<Item = String>) -> Result<Vec<String>, String> {
    if count > limit {
        return Err(format!("host range stands for more than the limit of {RANGE_LIMIT} hosts"));
    }
    Ok(steps.collect())
}

/// The name with `_` for each character that a variable's name cannot have there.
pub(crate) fn safe_group_name(name: &str) -> String {
    let is_allowed = |at: usize, c: char| c == '_' || (c.is_alphanumeric() && !(at == 0 && c.is_numeric()));
    name.char_indices().map(|(at, c)| if is_allowed(at, c) { c } else { '_' }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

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
    fn huge_and_broken_ranges_are_refused() {
        for name in ["h[0:9999999999]", "h[0:9999][0:9999]", "h[1:2:0]", "h[01:100]", "h[b:a]", "h[1]", "h[a:9]"] {
            assert!(expand(name).is_err(), "{name}");
        }
    }
}
