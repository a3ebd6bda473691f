//! Task arguments written as `key=value` words.

use crate::Dict;
use crate::literal::decode_escape;

/// The options that may stand among the words of a free-form command.
const COMMAND_OPTIONS: [&str; 8] =
    ["chdir", "creates", "executable", "removes", "stdin", "stdin_add_newline", "strip_empty_ends", "warn"];

/// A quote or a Jinja block is never closed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("failed at splitting arguments, either an unbalanced jinja2 block or quotes: {0}")]
pub struct Error(String);

/// The quote and the Jinja blocks that are open at some point of the text.
#[derive(Default)]
struct Nesting {
    quote: Option<char>,
    blocks: [usize; 3],
}

impl Nesting {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.blocks != [0; 3]
    }

    fn advance(&mut self, piece: &str) {
        for (at, mark) in piece.match_indices(['"', '\'']) {
            if !piece[..at].ends_with('\\') && self.quote.is_none_or(|open| mark.starts_with(open)) {
                self.quote = self.quote.xor(mark.chars().next());
            }
        }
        for (depth, (open, close)) in self.blocks.iter_mut().zip([("{{", "}}"), ("{%", "%}"), ("{#", "#}")]) {
            *depth = (*depth + piece.matches(open).count()).saturating_sub(piece.matches(close).count());
        }
    }
}

/// Splits at spaces and newlines outside quotes and Jinja blocks.
///
/// A word keeps its quotes, and the newlines and extra spaces that follow it, so that a command can be put together
/// again as it was written. A lone backslash joins its line to the next.
pub fn split_args(text: &str) -> Result<Vec<String>, Error> {
    fn extend_last(words: &mut Vec<String>, more: &str) {
        match words.last_mut() {
            Some(last) => last.push_str(more),
            None => words.push(more.into()),
        }
    }
    let mut words = Vec::new();
    let mut nesting = Nesting::default();
    for line in text.split_inclusive('\n') {
        let mut keeps_newline = line.ends_with('\n');
        for (index, piece) in line.trim_end_matches('\n').split(' ').enumerate() {
            if piece == "\\" && nesting.quote.is_none() {
                keeps_newline = false;
            } else if piece.is_empty() || nesting.is_open() {
                if index > 0 {
                    extend_last(&mut words, " ");
                }
                if !piece.is_empty() {
                    extend_last(&mut words, piece);
                }
            } else {
                words.push(piece.into());
            }
            nesting.advance(piece);
        }
        if keeps_newline {
            extend_last(&mut words, "\n");
        }
    }
    if nesting.is_open() { Err(Error(text.into())) } else { Ok(words) }
}

/// Reads `key=value` words. Other words go under `_raw_params`; with `free_form`, so do all keys but `command`'s.
pub fn parse_kv(text: &str, free_form: bool) -> Result<Dict, Error> {
    let mut options = Dict::new();
    let mut leftovers: Option<String> = None;
    for word in split_args(text)? {
        let decoded = decode_escapes(&word);
        let equals = decoded.match_indices('=').map(|(at, _)| at).find(|&at| at > 0 && !decoded[..at].ends_with('\\'));
        let leftover = match equals {
            Some(at) if !free_form || COMMAND_OPTIONS.contains(&&decoded[..at]) => {
                options.insert(decoded[..at].trim(), unquote(decoded[at + 1..].trim()));
                continue;
            }
            None if decoded.contains('=') => decoded.replace("\\=", "="),
            _ => word,
        };
        let joined = leftovers.get_or_insert_default();
        if !joined.is_empty() && !joined.ends_with('\n') {
            joined.push(' ');
        }
        joined.push_str(&leftover);
    }
    if let Some(joined) = leftovers {
        options.insert("_raw_params", joined);
    }
    Ok(options)
}

/// The text inside one pair of like quotes, or else all of it.
pub fn unquote(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inner| !inner.ends_with('\\'));
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

fn decode_escapes(word: &str) -> String {
    let mut text = String::with_capacity(word.len());
    let mut rest = word;
    while let Some((run, escape)) = rest.split_once('\\') {
        let (c, after) = decode_escape(escape).unwrap_or(('\\', escape));
        text.push_str(run);
        text.push(c);
        rest = after;
    }
    text + rest
}
