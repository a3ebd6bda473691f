//! Rewrites a Python pattern in the syntax of `fancy-regex`.

use std::fmt::Write;

use super::replacement::group_number;
use super::{Error, Flags};
use crate::literal::{decode_escape, decode_octal};

/// The flags that change how the pattern itself is read.
#[derive(Clone, Copy)]
struct Mode {
    multiline: bool,
    verbose: bool,
    ascii: bool,
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    mode: Mode,
    outer_modes: Vec<Mode>,
    groups: usize,
    names: Vec<(String, usize)>,
}

/// Gives the pattern and the numbers of its named groups. `end_anchor` stands for `$` outside multiline mode.
pub(super) fn translate(source: &str, flags: Flags, end_anchor: &str) -> Result<(String, Vec<(String, usize)>), Error> {
    let mode = Mode { multiline: flags.multiline, verbose: false, ascii: false };
    let mut it = Translator { rest: source, out: String::new(), mode, outer_modes: vec![], groups: 0, names: vec![] };
    it.out += if flags.ignore_case { "(?i)" } else { "" };
    it.out += if flags.dot_all { "(?s)" } else { "" };
    let mut can_repeat = false;
    while let Some(c) = it.next() {
        match c {
            _ if it.mode.verbose && c.is_ascii_whitespace() => continue,
            '#' if it.mode.verbose => {
                it.rest = it.rest.trim_start_matches(|c| c != '\n');
                continue;
            }
            '*' | '+' | '?' if !can_repeat => return Err(Error("nothing to repeat".into())),
            '\\' => it.escape()?,
            '[' => it.class()?,
            '(' => it.open_group()?,
            ')' => {
                it.mode = it.outer_modes.pop().ok_or_else(|| Error("unbalanced parenthesis".into()))?;
                it.out.push(')');
            }
            '{' => it.brace(can_repeat)?,
            '^' => it.out += if it.mode.multiline { "(?m:^)" } else { r"\A" },
            '$' => it.out += if it.mode.multiline { "(?m:$)" } else { end_anchor },
            '.' | '*' | '+' | '?' | '|' => it.out.push(c),
            _ => it.literal(c),
        }
        can_repeat = !matches!(c, '|' | '^' | '$') && (c != '(' || it.out.ends_with(')'));
    }
    if it.outer_modes.is_empty() {
        Ok((it.out, it.names))
    } else {
        Err(Error("missing ), unterminated subpattern".into()))
    }
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Result<&'a str, Error> {
        let (before, rest) = self.rest.split_once(end).ok_or_else(|| Error(format!("missing {end}")))?;
        self.rest = rest;
        Ok(before)
    }

    fn literal(&mut self, c: char) {
        if c.is_ascii_alphanumeric() { self.out.push(c) } else { _ = write!(self.out, "\\x{{{:x}}}", c as u32) }
    }

    /// A brace that does not hold a count is an ordinary character.
    fn brace(&mut self, can_repeat: bool) -> Result<(), Error> {
        let count = self.rest.split_once('}').filter(|(count, _)| {
            !count.is_empty() && count.matches(',').count() < 2 && count.chars().all(|c| c.is_ascii_digit() || c == ',')
        });
        let Some((count, rest)) = count else {
            self.literal('{');
            return Ok(());
        };
        let bounds = count.split_once(',').and_then(|(min, max)| min.parse::<u64>().ok().zip(max.parse::<u64>().ok()));
        if !can_repeat {
            return Err(Error("nothing to repeat".into()));
        } else if bounds.is_some_and(|(min, max)| min > max) {
            return Err(Error(format!("min repeat greater than max repeat in {{{count}}}")));
        }
        _ = write!(self.out, "{{{}{count}}}", if count.starts_with(',') { "0" } else { "" });
        self.rest = rest;
        Ok(())
    }

    fn shorthand(&mut self) -> Option<&'static str> {
        const UNICODE: [&str; 6] = [r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"];
        const ASCII: [&str; 6] = ["[0-9]", "[^0-9]", r"[\t-\r ]", r"[^\t-\r ]", "[0-9A-Za-z_]", "[^0-9A-Za-z_]"];
        let index = "dDsSwW".find(self.rest.chars().next()?)?;
        self.next();
        Some(if self.mode.ascii { ASCII[index] } else { UNICODE[index] })
    }

    fn escaped_char(&mut self) -> Result<char, Error> {
        if let Some((c, rest)) = decode_escape(self.rest).or_else(|| decode_octal(self.rest)) {
            self.rest = rest;
            return Ok(c);
        }
        match self.next() {
            Some(c) if c.is_ascii_alphanumeric() => Err(Error(format!("bad escape \\{c}"))),
            Some(c) => Ok(c),
            None => Err(Error("bad escape (end of pattern)".into())),
        }
    }

    fn escape(&mut self) -> Result<(), Error> {
        let anchors = [("A", r"\A"), ("Z", r"\z"), ("b", r"\b"), ("B", r"\B")];
        let anchor = anchors.into_iter().find(|(letter, _)| self.eat(letter)).map(|(_, anchor)| anchor);
        if let Some(class) = anchor.or_else(|| self.shorthand()) {
            self.out += class;
        } else if let Some((index, rest)) = group_number(self.rest) {
            if index > self.groups {
                return Err(Error(format!("invalid group reference {index}")));
            }
            self.rest = rest;
            _ = write!(self.out, "(?:\\{index})");
        } else {
            let c = self.escaped_char()?;
            self.literal(c);
        }
        Ok(())
    }

    fn class(&mut self) -> Result<(), Error> {
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out += opening;
        loop {
            let (start, first) = (self.rest, self.class_member()?);
            if !self.rest.starts_with("-]") && self.eat("-") {
                self.out.push('-');
                if first.zip(self.class_member()?).is_none_or(|(first, last)| first > last) {
                    return Err(Error(format!("bad character range {}", &start[..start.len() - self.rest.len()])));
                }
            }
            if self.eat("]") {
                self.out.push(']');
                return Ok(());
            }
        }
    }

    /// Returns the member, if it is a single character.
    fn class_member(&mut self) -> Result<Option<char>, Error> {
        let c = match self.next().ok_or_else(|| Error("unterminated character set".into()))? {
            '\\' => match self.shorthand() {
                Some(class) => {
                    self.out += class;
                    return Ok(None);
                }
                None => self.escaped_char()?,
            },
            c => c,
        };
        self.literal(c);
        Ok(Some(c))
    }

    fn group_reference(&mut self) -> Result<usize, Error> {
        let name = self.until(')')?;
        let named = self.names.iter().find(|(known, _)| known == name).map(|(_, index)| *index);
        named.or(name.parse().ok()).ok_or_else(|| Error(format!("unknown group name '{name}'")))
    }

    fn open_group(&mut self) -> Result<(), Error> {
        if self.eat("?#") {
            return self.until(')').map(drop);
        }
        if self.eat("?P=") {
            let index = self.group_reference()?;
            _ = write!(self.out, "(?:\\{index})");
            return Ok(());
        }
        self.outer_modes.push(self.mode);
        if let Some(kind) = ["?:", "?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            _ = write!(self.out, "({kind}");
        } else if self.eat("?(") {
            let index = self.group_reference()?;
            _ = write!(self.out, "(?({index})");
        } else if !self.rest.starts_with("?P<") && self.eat("?") {
            self.inline_flags()?;
        } else {
            self.groups += 1;
            if self.eat("?P<") {
                let name = self.until('>')?;
                if name.starts_with(char::is_numeric)
                    || name.is_empty()
                    || name.contains(|c: char| !c.is_alphanumeric() && c != '_')
                {
                    return Err(Error(format!("bad character in group name '{name}'")));
                } else if self.names.iter().any(|(known, _)| known == name) {
                    return Err(Error(format!("redefinition of group name '{name}'")));
                }
                self.names.push((name.into(), self.groups));
            }
            self.out.push('(');
        }
        Ok(())
    }

    fn inline_flags(&mut self) -> Result<(), Error> {
        let mut on = true;
        let mut passed_on = String::new();
        loop {
            match self.next() {
                Some('-') => on = false,
                Some('m') => self.mode.multiline = on,
                Some('x') => self.mode.verbose = on,
                Some('a') => self.mode.ascii = on,
                Some('u') => {}
                Some(flag @ ('i' | 's')) => _ = write!(passed_on, "(?{}{flag})", if on { "" } else { "-" }),
                Some(':') => {
                    self.out += "(?:";
                    break;
                }
                Some(')') => {
                    self.outer_modes.pop();
                    break;
                }
                other => return Err(Error(format!("unknown extension ?{}", other.unwrap_or(' ')))),
            }
        }
        self.out += &passed_on;
        Ok(())
    }
}
