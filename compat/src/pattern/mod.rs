//! Python's `re` and `fnmatch`.
//!
//! As in Python, backtracking has no time limit. A match that needs more than a million saved positions, which only
//! a pattern with look-around or back-references can, counts as no match.

mod glob;
mod replacement;
mod translate;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock};

use fancy_regex::{Regex, RegexBuilder};

pub use glob::fnmatch;
use replacement::Replacement;
use translate::translate;

use crate::MAX_TEXT;

const CACHE_LIMIT: usize = 4096;

/// What is wrong with a pattern or a replacement.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

/// The flags of `re.compile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags {
    /// `re.IGNORECASE`.
    pub ignore_case: bool,
    /// `re.MULTILINE`.
    pub multiline: bool,
    /// `re.DOTALL`.
    pub dot_all: bool,
}

/// A compiled pattern. Cloning shares it.
#[derive(Clone, Debug)]
pub struct Pattern(Arc<Compiled>);

#[derive(Debug)]
struct Compiled {
    source: String,
    flags: Flags,
    names: Vec<(String, usize)>,
    /// Takes `$` for the very end, which needs no backtracking and is right unless the text ends in a newline.
    usual: Regex,
    before_final_newline: OnceLock<Option<Regex>>,
    /// After an empty match Python looks for a longer one at the same place.
    non_empty: OnceLock<Option<Regex>>,
}

/// One match, with its groups. Spans count bytes.
#[derive(Clone, Debug)]
pub struct Match<'t> {
    pattern: Pattern,
    text: &'t str,
    spans: Vec<Option<Range<usize>>>,
}

fn build(translated: &str, non_empty: bool) -> Result<Regex, Error> {
    let built = RegexBuilder::new(translated).backtrack_limit(usize::MAX).find_not_empty(non_empty).build();
    built.map_err(|error| Error(error.to_string()))
}

impl Pattern {
    /// `re.compile(source)`.
    pub fn new(source: &str) -> Result<Pattern, Error> {
        Pattern::with_flags(source, Flags::default())
    }

    /// `re.compile(source, flags)`.
    pub fn with_flags(source: &str, flags: Flags) -> Result<Pattern, Error> {
        static CACHE: LazyLock<RwLock<HashMap<(String, Flags), Pattern>>> = LazyLock::new(RwLock::default);
        let key = (source.to_owned(), flags);
        if let Some(known) = CACHE.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return Ok(known.clone());
        }
        let (translated, names) = translate(source, flags, r"\z")?;
        let pattern = Pattern(Arc::new(Compiled {
            source: source.into(),
            flags,
            names,
            usual: build(&translated, false)?,
            before_final_newline: OnceLock::new(),
            non_empty: OnceLock::new(),
        }));
        let mut cache = CACHE.write().unwrap_or_else(PoisonError::into_inner);
        if cache.len() >= CACHE_LIMIT {
            cache.clear();
        }
        cache.insert(key, pattern.clone());
        Ok(pattern)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.0.source
    }

    /// The number of groups, not counting the whole match.
    pub fn group_count(&self) -> usize {
        self.0.usual.captures_len() - 1
    }

    /// Whether `re.search` finds it.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex_for(text).is_match(text).unwrap_or(false)
    }

    /// Whether `re.match` finds it.
    pub fn matches_start(&self, text: &str) -> bool {
        matches!(self.regex_for(text).find(text), Ok(Some(found)) if found.start() == 0)
    }

    /// `re.search`.
    pub fn search<'t>(&self, text: &'t str) -> Option<Match<'t>> {
        self.match_from(self.regex_for(text), text, 0)
    }

    /// `re.finditer`.
    pub fn find_all<'t>(&self, text: &'t str) -> impl Iterator<Item = Match<'t>> {
        let mut previous: Option<Range<usize>> = None;
        std::iter::from_fn(move || {
            let found = match &previous {
                None => self.search(text),
                Some(span) if !span.is_empty() => self.match_from(self.regex_for(text), text, span.end),
                Some(span) => self.match_after_empty(text, span.end),
            }?;
            previous = Some(found.range());
            Some(found)
        })
    }

    /// `re.split`: the pieces, with the groups of each separator between them. A limit of 0 is no limit.
    pub fn split<'t>(&self, text: &'t str, limit: usize) -> Vec<Option<&'t str>> {
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in self.find_all(text).take(if limit == 0 { usize::MAX } else { limit }) {
            pieces.push(text.get(end..found.range().start));
            pieces.extend(found.groups());
            end = found.range().end;
        }
        pieces.push(text.get(end..));
        pieces
    }

    /// `re.subn`: the new text and the number of replacements. A count of 0 replaces all.
    pub fn sub(&self, replacement: &str, text: &str, count: usize) -> Result<(String, usize), Error> {
        let replacement = Replacement::parse(replacement, self)?;
        let (mut out, mut end, mut made) = (String::with_capacity(text.len()), 0, 0);
        for found in self.find_all(text).take(if count == 0 { usize::MAX } else { count }) {
            out.push_str(&text[end..found.range().start]);
            replacement.write(&found, &mut out);
            end = found.range().end;
            made += 1;
            if out.len() > MAX_TEXT {
                return Err(Error(format!("the result would be longer than the limit of {MAX_TEXT}")));
            }
        }
        Ok((out + &text[end..], made))
    }

    /// The number of a named group.
    pub fn group_index(&self, name: &str) -> Option<usize> {
        self.0.names.iter().find(|(known, _)| known == name).map(|(_, index)| *index)
    }

    fn exact_translation(&self) -> Option<String> {
        Some(translate(&self.0.source, self.0.flags, r"(?=\n?\z)").ok()?.0)
    }

    fn regex_for(&self, text: &str) -> &Regex {
        if !(text.ends_with('\n') && self.0.source.contains('$')) {
            return &self.0.usual;
        }
        let exact = self.0.before_final_newline.get_or_init(|| build(&self.exact_translation()?, false).ok());
        exact.as_ref().unwrap_or(&self.0.usual)
    }

    fn match_from<'t>(&self, regex: &Regex, text: &'t str, start: usize) -> Option<Match<'t>> {
        let groups = regex.captures_from_pos(text, start).ok()??;
        let spans = groups.iter().map(|group| group.map(|group| group.range())).collect();
        Some(Match { pattern: self.clone(), text, spans })
    }

    fn match_after_empty<'t>(&self, text: &'t str, at: usize) -> Option<Match<'t>> {
        let next = at + text[at..].chars().next()?.len_utf8();
        let longer =
            self.0.non_empty.get_or_init(|| build(&format!(r"\G(?:{})", self.exact_translation()?), true).ok());
        let here = longer.as_ref().and_then(|regex| self.match_from(regex, text, at));
        here.or_else(|| self.match_from(self.regex_for(text), text, next))
    }
}

impl<'t> Match<'t> {
    /// The text that matched.
    pub fn as_str(&self) -> &'t str {
        self.group(0).unwrap_or_default()
    }

    /// Where the whole match is.
    pub fn range(&self) -> Range<usize> {
        self.span(0).unwrap_or_default()
    }

    /// Where a group is, if it took part. Group 0 is the whole match.
    pub fn span(&self, index: usize) -> Option<Range<usize>> {
        self.spans.get(index)?.clone()
    }

    /// The text of a group, if it took part.
    pub fn group(&self, index: usize) -> Option<&'t str> {
        self.text.get(self.span(index)?)
    }

    /// The text of a named group, if it took part.
    pub fn named(&self, name: &str) -> Option<&'t str> {
        self.group(self.pattern.group_index(name)?)
    }

    /// Every group from the first on.
    pub fn groups(&self) -> impl Iterator<Item = Option<&'t str>> {
        (1..self.spans.len()).map(|index| self.group(index))
    }

    /// Fills in `\1` and `\g<name>`, and resolves escapes.
    pub fn expand(&self, replacement: &str) -> Result<String, Error> {
        let mut out = String::new();
        Replacement::parse(replacement, &self.pattern)?.write(self, &mut out);
        Ok(out)
    }
}

/// `re.escape`.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "()[]{}?*+-|^$\\.&~# \t\n\r\x0b\x0c".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
