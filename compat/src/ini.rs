//! INI text as Python's `configparser` reads it.

use indexmap::IndexMap;

/// Sections, each with its keys in lower case.
pub type Sections<V = String> = IndexMap<String, IndexMap<String, V>>;

/// A line that is not INI, counted from 1.
#[derive(Debug)]
pub struct BadLine {
    /// Its number.
    pub line: usize,
    /// What to do about it.
    pub problem: &'static str,
}

/// The ways in which INI files differ. The default is that of `ansible.cfg`.
#[derive(Clone, Copy, Default)]
pub struct Dialect {
    /// Whether keys stay as they are written.
    pub keeps_case: bool,
    /// Whether a key may stand alone, with no value.
    pub has_bare_keys: bool,
    /// Whether a `;` within a line is part of the value, and a key that comes twice is an error.
    pub is_data: bool,
}

impl Dialect {
    /// The name under which a key is kept.
    pub fn key(self, written: &str) -> String {
        if self.keeps_case { written.to_owned() } else { written.to_lowercase() }
    }
}

/// Parses `text`. A `;` after a blank starts a comment, and indented lines continue a value.
pub fn parse(text: &str) -> Result<Sections, BadLine> {
    let with_values = |entries: IndexMap<_, Option<_>>| entries.into_iter().filter_map(|(key, it)| Some((key, it?)));
    let sections = parse_as(text, Dialect::default())?;
    Ok(sections.into_iter().map(|(name, entries)| (name, with_values(entries).collect())).collect())
}

/// As [`parse`], with `None` for the value of a bare key.
pub fn parse_as(text: &str, dialect: Dialect) -> Result<Sections<Option<String>>, BadLine> {
    let mut sections = Sections::<Option<String>>::new();
    let mut section = None;
    let mut open_value: Option<(String, usize)> = None;
    let mut blank_lines = 0;
    for (index, raw) in lines(text.trim_start_matches('\u{feff}')).enumerate() {
        let bad = |problem| BadLine { line: index + 1, problem };
        let line = if dialect.is_data { raw } else { without_comment(raw) }.trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            blank_lines += usize::from(raw.trim().is_empty());
            continue;
        }
        let gap = "\n".repeat(std::mem::take(&mut blank_lines) + 1);
        let indent = raw.len() - raw.trim_start().len();
        let entries = section.and_then(|index| sections.get_index_mut(index)).map(|(_, entries)| entries);
        match (entries, &open_value) {
            (Some(entries), Some((key, key_indent))) if indent > *key_indent => {
                entries.entry(key.clone()).or_default().get_or_insert_default().extend([&gap, line]);
            }
            (entries, _) => {
                if let Some((name, _)) = line.strip_prefix('[').and_then(|rest| rest.rsplit_once(']')) {
                    let entry = sections.entry(name.to_owned());
                    section = Some(entry.index());
                    entry.or_default();
                    open_value = None;
                    continue;
                }
                let entries = entries.ok_or(bad("a setting needs a [section] above it"))?;
                let (key, value) = match line.split_once(['=', ':']) {
                    Some((key, value)) => (dialect.key(key.trim()), Some(value.trim().to_owned())),
                    None if dialect.has_bare_keys => (dialect.key(line), None),
                    None => return Err(bad("write it as key = value")),
                };
                if entries.insert(key.clone(), value).is_some() && dialect.is_data {
                    return Err(bad("Duplicate option"));
                }
                open_value = Some((key, indent));
            }
        }
    }
    Ok(sections)
}

/// The lines, whichever system's mark ends them.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

fn without_comment(line: &str) -> &str {
    let comment = line.match_indices(';').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
    comment.map_or(line, |(at, _)| &line[..at])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_comments_continuations_and_both_separators() {
        let sections = parse("\u{feff}# top\r\n[a]\r\nKey = 1 ; why\r\nlist: x,\r\n  y\r\nurl=a;b#c").unwrap();
        assert_eq!(sections["a"]["key"], "1");
        assert_eq!(sections["a"]["list"], "x,\ny");
        assert_eq!(sections["a"]["url"], "a;b#c");
    }

    #[test]
    fn names_the_bad_line() {
        assert_eq!(parse("[a]\nx = 1\nnonsense").unwrap_err().line, 3);
        assert_eq!(parse("x = 1").unwrap_err().line, 1);
    }
}
