//! Rewrites what Jinja2 accepts and minijinja's parser does not, keeping every line where it was.
//!
//! That is Python's string escapes, `do` with any expression, a tuple without brackets in `{{ }}`, and unary plus.
//! It also refuses what would exhaust the parser's stack.

use understudy_compat::literal;

use super::Syntax;
use crate::error::{Error, Result};

/// The parser has 150 levels, of which a bracket takes two and a block one.
const MAX_BRACKETS: usize = 70;
/// Each operator of a chain, and each `elif`, is one more level of the parser's tree.
const MAX_CHAIN: usize = 1000;
const MAX_BRANCHES: usize = 250;
const MAX_BLOCKS: usize = 128;

struct Bridge<'a> {
    rest: &'a str,
    out: String,
    syntax: &'a Syntax,
    /// The number of `elif`s in each open block.
    open_blocks: Vec<usize>,
}

pub(super) fn rewrite(source: &str, syntax: &Syntax) -> Result<String> {
    let mut bridge = Bridge { rest: source, out: String::with_capacity(source.len()), syntax, open_blocks: Vec::new() };
    match bridge.document() {
        Ok(()) => Ok(bridge.out),
        Err(error) => Err(error.at_line(bridge.out.matches('\n').count() as u32 + 1)),
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl<'a> Bridge<'a> {
    fn copy(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.out.push_str(taken);
        self.rest = rest;
        taken
    }

    fn copy_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.copy(self.rest.len() - self.rest.trim_start_matches(wanted).len())
    }

    fn copy_through(&mut self, end: &str) {
        self.copy(self.rest.find(end).map_or(self.rest.len(), |at| at + end.len()));
    }

    fn document(&mut self) -> Result<()> {
        let Syntax { block, variable, comment, .. } = self.syntax;
        while let Some(c) = self.rest.chars().next() {
            let opening = [block, variable, comment].into_iter().filter(|tag| self.rest.starts_with(&tag[0]));
            let Some(tag) = opening.max_by_key(|tag| tag[0].len()) else {
                self.copy(c.len_utf8());
                continue;
            };
            self.copy(tag[0].len());
            self.copy(usize::from(self.rest.starts_with(['-', '+'])));
            if tag == comment {
                self.copy_through(&comment[1]);
            } else if tag == variable {
                self.expression(&variable[1], true)?;
            } else {
                self.statement()?;
            }
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let [start, end] = &self.syntax.block;
        self.copy_while(char::is_whitespace);
        match self.copy_while(is_word) {
            "raw" => {
                while !self.rest.is_empty()
                    && !self.rest.trim_start_matches(['-', '+']).trim_start().starts_with("endraw")
                {
                    self.copy_through(start);
                }
            }
            "do" => {
                self.out.truncate(self.out.len() - "do".len());
                self.out += "set __discarded =";
            }
            "if" | "for" | "macro" | "call" | "filter" | "block" | "with" => self.open_blocks.push(0),
            "endif" | "endfor" | "endmacro" | "endcall" | "endfilter" | "endblock" | "endwith" => {
                _ = self.open_blocks.pop()
            }
            "elif" => self.open_blocks.last_mut().into_iter().for_each(|branches| *branches += 1),
            _ => {}
        }
        if self.open_blocks.len() > MAX_BLOCKS || self.open_blocks.iter().sum::<usize>() > MAX_BRANCHES {
            return Err(Error::syntax(format_args!(
                "the template is past the limit of {MAX_BLOCKS} nested blocks or {MAX_BRANCHES} elif branches"
            )));
        }
        self.expression(end, false)
    }

    fn expression(&mut self, end: &str, is_output: bool) -> Result<()> {
        let start = self.out.len();
        let mut chains_outside = Vec::new();
        let (mut chain, mut after_operand, mut is_tuple) = (0, false, false);
        while let Some(c) = self.rest.chars().next() {
            if chains_outside.is_empty() && self.rest.strip_prefix(['-', '+']).unwrap_or(self.rest).starts_with(end) {
                break;
            }
            match c {
                '\'' | '"' => self.string(c, is_output && self.syntax.literal_backslashes)?,
                '+' if !after_operand => {
                    self.rest = &self.rest[1..];
                    self.out += " - -";
                }
                _ if is_word(c) => _ = self.copy_while(is_word),
                _ => _ = self.copy(c.len_utf8()),
            }
            match c {
                _ if c.is_whitespace() => continue,
                '(' | '[' | '{' => chains_outside.push(chain),
                ')' | ']' | '}' => chain = chains_outside.pop().unwrap_or(chain),
                ',' => {
                    is_tuple |= chains_outside.is_empty();
                    chain = chains_outside.last().copied().unwrap_or(0);
                }
                _ => {}
            }
            chain += 1;
            after_operand = is_word(c) || "'\")]}".contains(c);
            if chains_outside.len() > MAX_BRACKETS || chain > MAX_CHAIN {
                let limits = format!("{MAX_BRACKETS} nested brackets or {MAX_CHAIN} tokens in a row");
                return Err(Error::syntax(format_args!(
                    "the expression is past the limit of {limits}: split it into variables"
                )));
            }
        }
        if is_output && is_tuple {
            self.out.insert(start, '(');
            self.out.push(')');
        }
        self.copy_through(end);
        Ok(())
    }

    fn string(&mut self, quote: char, literal_backslashes: bool) -> Result<()> {
        let mut escaped = false;
        let closing = self.rest[1..].find(|c| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        });
        let length = closing.ok_or_else(|| Error::syntax("unexpected end of string"))?;
        let body = &self.rest[1..1 + length];
        let text = if literal_backslashes { Some(body.into()) } else { literal::unescape(body) };
        let text: String = text.ok_or_else(|| Error::syntax("a string has a truncated \\x, \\u or \\U escape"))?;
        self.out += &format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"));
        self.out.extend(body.matches('\n'));
        self.rest = &self.rest[length + 2..];
        Ok(())
    }
}
