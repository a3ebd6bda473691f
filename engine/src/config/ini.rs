//! INI text as Python's `configparser` reads it.

use indexmap::IndexMap;

/// Sections, each with its keys in lower case.
pub(crate) type Sections = IndexMap<String, IndexMap<String, String>>;

/// A line that is not INI, counted from 1.
#[derive(Debug)]
pub(crate) struct BadLine {
    pub line: usize,
    pub problem: &'static str,
}

/// Parses `text`. A `;` after a blank starts a comment, and indented lines continue a value.
pub(crate) fn parse(text: &str) -> Result<Sections, BadLine> {
    let mut sections = Sections::new();
    let mut section = None;
    let mut open_value: Option<(String, usize)> = None;
    for (index, raw) in text.trim_start_matches('\u{feff}').lines().enumerate() {
        let bad = |problem| BadLine { line: index + 1, problem };
        let line = without_comment(raw).trim();
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let indent = raw.len() - raw.trim_start().len();
        let entries = section.and_then(|index| sections.get_index_mut(index)).map(|(_, entries)| entries);
        match (entries, &open_value) {
            (Some(entries), Some((key, key_indent))) if indent > *key_indent => {
                entries.entry(key.clone()).or_default().extend(["\n", line]);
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
                let (key, value) = line.split_once(['=', ':']).ok_or(bad("write it as key = value"))?;
                let key = key.trim().to_lowercase();
                entries.insert(key.clone(), value.trim().to_owned());
                open_value = Some((key, indent));
            }
        }
    }
    Ok(sections)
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
