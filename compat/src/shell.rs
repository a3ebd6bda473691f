//! Shell words as Python's `shlex` has them.
//!
//! The `shlex` and `shell-words` crates follow `sh` instead: they always drop comments, and unescape `\$` in quotes.

/// Why text cannot be split into words, in Python's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A quote is never closed.
    #[error("No closing quotation")]
    OpenQuote,
    /// The text ends in a backslash.
    #[error("No escaped character")]
    OpenEscape,
}

/// `shlex.split(text)`.
pub fn split(text: &str) -> Result<Vec<String>, Error> {
    words(text, false)
}

/// `shlex.split(text, comments=True)`: an unquoted `#` hides the rest of its line.
pub fn split_with_comments(text: &str) -> Result<Vec<String>, Error> {
    words(text, true)
}

/// `shlex.quote(word)`.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_@%+=:,./-".contains(c)) {
        return word.into();
    }
    format!("'{}'", word.replace('\'', "'\"'\"'"))
}

fn words(text: &str, comments: bool) -> Result<Vec<String>, Error> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            ' ' | '\t' | '\r' | '\n' => words.extend(word.take()),
            '#' if comments => {
                words.extend(word.take());
                chars.find(|c| *c == '\n');
            }
            '\\' => word.get_or_insert_default().push(chars.next().ok_or(Error::OpenEscape)?),
            '\'' | '"' => read_quoted(&mut chars, c, word.get_or_insert_default())?,
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    Ok(words)
}

fn read_quoted(chars: &mut std::str::Chars, quote: char, word: &mut String) -> Result<(), Error> {
    loop {
        match chars.next().ok_or(Error::OpenQuote)? {
            c if c == quote => return Ok(()),
            '\\' if quote == '"' => match chars.next().ok_or(Error::OpenEscape)? {
                c @ ('"' | '\\') => word.push(c),
                c => word.extend(['\\', c]),
            },
            c => word.push(c),
        }
    }
}
