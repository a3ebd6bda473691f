//! Cuts source into text and the tokens of tags, dropping the whitespace that Jinja drops.

use understudy_compat::{Value, literal};

use super::Syntax;
use crate::error::{Error, Result};

/// Ansible runs out of stack before this.
const MAX_BRACKETS: usize = 70;
/// The longer come first.
const SYMBOLS: [&str; 26] = [
    "//", "**", "==", "!=", ">=", "<=", "+", "-", "/", "*", "%", "~", "[", "]", "(", ")", "{", "}", ">", "<", "=", ".",
    ":", "|", ",", ";",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Text(&'a str),
    OutputStart,
    OutputEnd,
    StatementStart,
    StatementEnd,
    Name(&'a str),
    String(String),
    Number(Value),
    Symbol(&'static str),
    End,
}

impl std::fmt::Display for Token<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Token::Name(word) | Token::Symbol(word) => write!(f, "'{word}'"),
            Token::Text(_) => f.write_str("'template data'"),
            Token::OutputStart => f.write_str("'begin of print statement'"),
            Token::OutputEnd => f.write_str("'end of print statement'"),
            Token::StatementStart => f.write_str("'begin of statement block'"),
            Token::StatementEnd => f.write_str("'end of statement block'"),
            Token::String(_) => f.write_str("'string'"),
            Token::Number(_) => f.write_str("'number'"),
            Token::End => f.write_str("'end of template'"),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Tag {
    Output,
    Statement,
    Comment,
    LineStatement,
    LineComment,
}

struct Lexer<'a> {
    source: &'a str,
    rest: &'a str,
    line: u32,
    syntax: &'a Syntax,
    tokens: Vec<(Token<'a>, u32)>,
}

/// Each token with its line. The last is [`Token::End`]. All lines of `source` must end in `\n`.
pub(super) fn tokenize<'a>(source: &'a str, syntax: &'a Syntax) -> Result<Vec<(Token<'a>, u32)>> {
    let mut lexer = Lexer { source, rest: source, line: 1, syntax, tokens: Vec::new() };
    lexer.document().map_err(|error| error.at_line(lexer.line))?;
    lexer.push(Token::End);
    Ok(lexer.tokens)
}

fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

impl<'a> Lexer<'a> {
    fn push(&mut self, token: Token<'a>) {
        self.tokens.push((token, self.line));
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line = self.line.saturating_add(taken.bytes().filter(|byte| *byte == b'\n').count() as u32);
        self.rest = rest;
        taken
    }

    fn skip_to(&mut self, rest: &str) -> &'a str {
        self.take(self.rest.len() - rest.len())
    }

    /// Whether a line starts so many bytes ahead.
    fn starts_line(&self, ahead: usize) -> bool {
        let before = &self.source[..self.source.len() - self.rest.len() + ahead];
        before.is_empty() || before.ends_with('\n')
    }

    fn document(&mut self) -> Result<()> {
        while let Some((at, tag, inside)) = self.next_tag() {
            let inside = self.text_before(at, tag, inside);
            self.skip_to(inside);
            match tag {
                Tag::Comment => self.comment()?,
                Tag::LineComment => _ = self.take(self.rest.find('\n').unwrap_or(self.rest.len())),
                Tag::Statement if self.opens_raw() => self.raw()?,
                _ => self.tag(tag)?,
            }
        }
        if !self.rest.is_empty() {
            self.push(Token::Text(self.rest));
        }
        Ok(())
    }

    /// Where the next tag starts, its kind, and what follows its opening.
    fn next_tag(&self) -> Option<(usize, Tag, &'a str)> {
        let Syntax { block, variable, comment, line_statement, line_comment, .. } = self.syntax;
        let mut openings = [
            (&variable[0], Tag::Output),
            (line_statement, Tag::LineStatement),
            (line_comment, Tag::LineComment),
            (&comment[0], Tag::Comment),
            (&block[0], Tag::Statement),
        ];
        openings.sort_by_key(|(opening, _)| std::cmp::Reverse(opening.len()));
        let could_open = |c| openings.iter().any(|(opening, _)| opening.starts_with(c));
        self.rest.match_indices(could_open).find_map(|(at, _)| {
            openings.iter().filter(|(opening, _)| !opening.is_empty()).find_map(|(opening, tag)| {
                let inside = self.rest[at..].strip_prefix(opening.as_str())?;
                if !matches!(tag, Tag::LineStatement | Tag::LineComment) {
                    return Some((at, *tag, inside));
                }
                let at = self.rest[..at].trim_end_matches(|c| c != '\n' && is_space(c)).len();
                (*tag == Tag::LineComment || self.starts_line(at)).then_some((at, *tag, inside))
            })
        })
    }

    /// Takes the text before a tag. Returns the inside of the tag, less its `-` or `+`.
    fn text_before(&mut self, length: usize, tag: Tag, inside: &'a str) -> &'a str {
        let mut text = &self.rest[..length];
        if inside.starts_with('-') {
            text = text.trim_end_matches(is_space);
        } else if self.syntax.lstrip_blocks && tag != Tag::Output && !inside.starts_with('+') {
            let kept = text.trim_end_matches(|c| c != '\n' && is_space(c));
            text = if self.starts_line(kept.len()) { kept } else { text };
        }
        if !text.is_empty() {
            self.push(Token::Text(text));
        }
        inside.strip_prefix(['-', '+']).unwrap_or(inside)
    }

    /// What follows the closing of a statement or a comment, if `text` starts with that.
    fn after_closing(&self, text: &'a str, closing: &str) -> Option<&'a str> {
        let signed = |sign| text.strip_prefix(sign)?.strip_prefix(closing);
        signed('+').or_else(|| Some(signed('-')?.trim_start_matches(is_space))).or_else(|| {
            let after = text.strip_prefix(closing)?;
            Some(after.strip_prefix('\n').filter(|_| self.syntax.trim_blocks).unwrap_or(after))
        })
    }

    fn comment(&mut self) -> Result<()> {
        let mut places = self.rest.char_indices();
        match places.find_map(|(at, _)| self.after_closing(&self.rest[at..], &self.syntax.comment[1])) {
            Some(after) => _ = self.skip_to(after),
            None if self.rest.is_empty() => {}
            None => return Err(Error::syntax("Missing end of comment tag")),
        }
        Ok(())
    }

    /// Takes the rest of the tag, if it is `raw`. The newline after that one always stays.
    fn opens_raw(&mut self) -> bool {
        let closing = self.syntax.block[1].as_str();
        let after = self.rest.trim_start_matches(is_space).strip_prefix("raw").and_then(|rest| {
            match rest.trim_start_matches(is_space) {
                signed if signed.starts_with('-') => self.after_closing(signed, closing),
                plain => plain.strip_prefix(closing),
            }
        });
        after.map(|after| self.skip_to(after)).is_some()
    }

    fn raw(&mut self) -> Result<()> {
        let [opening, closing] = &self.syntax.block;
        let end = self.rest.char_indices().find_map(|(at, _)| {
            let inside = self.rest[at..].strip_prefix(opening.as_str())?;
            let word = inside.strip_prefix(['-', '+']).unwrap_or(inside).trim_start_matches(is_space);
            Some((at, inside, self.after_closing(word.strip_prefix("endraw")?.trim_start_matches(is_space), closing)?))
        });
        let (at, inside, after) = end.ok_or_else(|| Error::syntax("Missing end of raw directive"))?;
        self.text_before(at, Tag::Statement, inside);
        self.skip_to(after);
        Ok(())
    }

    /// What follows the tag, if it ends here.
    fn after_tag(&self, tag: Tag) -> Option<&'a str> {
        match tag {
            Tag::Output => match self.rest.strip_prefix('-') {
                Some(signed) => Some(signed.strip_prefix(&self.syntax.variable[1])?.trim_start_matches(is_space)),
                None => self.rest.strip_prefix(&self.syntax.variable[1]),
            },
            Tag::LineStatement => match self.rest.trim_start_matches(is_space) {
                "" => Some(""),
                after => Some(&self.rest[self.rest[..self.rest.len() - after.len()].rfind('\n')? + 1..]),
            },
            _ => self.after_closing(self.rest, &self.syntax.block[1]),
        }
    }

    fn tag(&mut self, tag: Tag) -> Result<()> {
        let is_output = tag == Tag::Output;
        self.push(if is_output { Token::OutputStart } else { Token::StatementStart });
        let mut open_brackets = Vec::new();
        loop {
            if let Some(after) = self.after_tag(tag).filter(|_| open_brackets.is_empty()) {
                self.push(if is_output { Token::OutputEnd } else { Token::StatementEnd });
                self.skip_to(after);
                return Ok(());
            }
            let token = match self.rest.chars().next() {
                None => return Ok(()),
                Some(c) if is_space(c) => {
                    self.skip_to(self.rest.trim_start_matches(is_space));
                    continue;
                }
                Some('0'..='9') => self.number()?,
                Some(quote @ ('\'' | '"')) => self.string(quote, is_output && self.syntax.literal_backslashes)?,
                Some(c) if c == '_' || unicode_ident::is_xid_start(c) => {
                    Token::Name(self.skip_to(self.rest.trim_start_matches(unicode_ident::is_xid_continue)))
                }
                Some(c) => self.symbol(c, &mut open_brackets)?,
            };
            self.push(token);
        }
    }

    /// `open_brackets` holds the symbols that will close them.
    fn symbol(&mut self, first: char, open_brackets: &mut Vec<&str>) -> Result<Token<'a>> {
        let Some(symbol) = SYMBOLS.into_iter().find(|symbol| self.rest.starts_with(symbol)) else {
            return Err(Error::syntax(format_args!("unexpected char '{first}'")));
        };
        match symbol {
            "(" => open_brackets.push(")"),
            "[" => open_brackets.push("]"),
            "{" => open_brackets.push("}"),
            ")" | "]" | "}" => match open_brackets.pop() {
                Some(expected) if expected == symbol => {}
                Some(expected) => {
                    return Err(Error::syntax(format_args!("unexpected '{symbol}', expected '{expected}'")));
                }
                None => return Err(Error::syntax(format_args!("unexpected '{symbol}'"))),
            },
            _ => {}
        }
        if open_brackets.len() > MAX_BRACKETS {
            return Err(super::too_complex(MAX_BRACKETS, "nested brackets"));
        }
        self.take(symbol.len());
        Ok(Token::Symbol(symbol))
    }

    fn number(&mut self) -> Result<Token<'a>> {
        // In `a.0.1` the numbers are subscripts.
        let follows_dot = self.source[..self.source.len() - self.rest.len()].ends_with('.');
        let after_whole = after_digits(self.rest, 10).unwrap_or(self.rest);
        let after_fraction =
            after_whole.strip_prefix('.').and_then(|rest| after_digits(rest, 10)).unwrap_or(after_whole);
        let exponent =
            after_fraction.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        let after = exponent.and_then(|rest| after_digits(rest, 10)).unwrap_or(after_fraction);
        if after.len() < after_whole.len() && !follows_dot {
            return self
                .skip_to(after)
                .replace('_', "")
                .parse::<f64>()
                .map(|it| Token::Number(it.into()))
                .map_err(Error::syntax);
        }
        let prefixed = [(['b', 'B'], 2), (['o', 'O'], 8), (['x', 'X'], 16)].into_iter().find_map(|(letters, radix)| {
            let digits = self.rest.strip_prefix('0')?.strip_prefix(letters)?;
            Some((2, radix, after_digits(digits.strip_prefix('_').unwrap_or(digits), radix)?))
        });
        let (prefix, radix, after) = prefixed.unwrap_or((0, 10, after_whole));
        let digits = self.skip_to(after)[prefix..].replace('_', "");
        match i128::from_str_radix(&digits, radix) {
            Ok(1..) if prefix == 0 && digits.starts_with('0') => {
                Err(Error::syntax(format_args!("a number cannot start with 0: write '{digits}' or 0o{digits}")))
            }
            Ok(number) => Ok(Token::Number(number.into())),
            Err(_) => Err(Error::syntax("a number does not fit in 128 bits")),
        }
    }

    fn string(&mut self, quote: char, literal_backslashes: bool) -> Result<Token<'a>> {
        let mut escaped = false;
        let closing = self.rest[1..].find(|c| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let length = closing.ok_or_else(|| Error::syntax("unexpected end of string"))?;
        let body = self.take(length + 2)[1..=length].replace('\n', &self.syntax.newline);
        let text = if literal_backslashes { Some(body) } else { literal::unescape(&body) };
        text.map(Token::String).ok_or_else(|| {
            Error::syntax("a string has a \\N escape, which is not supported, or a truncated \\x, \\u or \\U escape")
        })
    }
}

/// What follows one or more digits, between which single underscores may stand.
fn after_digits(text: &str, radix: u32) -> Option<&str> {
    let is_digit = |c: char| c.is_digit(radix);
    let mut rest = text.strip_prefix(is_digit)?;
    while let Some(after) = rest.strip_prefix('_').unwrap_or(rest).strip_prefix(is_digit) {
        rest = after;
    }
    Some(rest)
}
