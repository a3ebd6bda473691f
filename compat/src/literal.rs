//! Python literals, as `ast.literal_eval` reads them. Sets, bytes and complex numbers are not literals here.

use crate::{Dict, MAX_DEPTH, Value};

/// Reads a Python literal.
pub fn parse(text: &str) -> Option<Value> {
    Reader { rest: text, json_words: false, is_plain: false }.document()
}

/// Reads any Python literal as plain data: a tuple or a set is a list, and bytes, `...` or `1j` is text.
pub fn parse_as_plain(text: &str) -> Option<Value> {
    Reader { rest: text, json_words: false, is_plain: true }.document()
}

/// Reads a Python literal in which JSON's `true`, `false` and `null` may stand as well.
pub fn parse_with_json_words(text: &str) -> Option<Value> {
    Reader { rest: text, json_words: true, is_plain: false }.document()
}

/// Resolves the backslash escapes in the body of a string literal. `None` if one is malformed.
pub fn unescape(body: &str) -> Option<String> {
    let mut text = String::with_capacity(body.len());
    let mut rest = body;
    while let Some((run, escape)) = rest.split_once('\\') {
        text.push_str(run);
        if let Some(after) = escape.strip_prefix('\n') {
            rest = after;
        } else if let Some((c, after)) = decode_escape(escape).or_else(|| decode_octal(escape)) {
            text.push(c);
            rest = after;
        } else if escape.is_empty() || escape.starts_with(['x', 'u', 'U', 'N']) {
            return None;
        } else {
            text.push('\\');
            rest = escape;
        }
    }
    Some(text + rest)
}

/// The character that the text after a backslash stands for, and what follows it. Octal is left out.
pub(crate) fn decode_escape(escape: &str) -> Option<(char, &str)> {
    let (letter, rest) = escape.split_at_checked(1)?;
    let width = match letter {
        "x" => 2,
        "u" => 4,
        "U" => 8,
        _ => return Some((b"\\'\"\x07\x08\x0c\n\r\t\x0b"["\\'\"abfnrtv".find(letter)?].into(), rest)),
    };
    let (hex, rest) = rest.split_at_checked(width).filter(|(hex, _)| !hex.starts_with('+'))?;
    Some((char::from_u32(u32::from_str_radix(hex, 16).ok()?).unwrap_or(char::REPLACEMENT_CHARACTER), rest))
}

pub(crate) fn decode_octal(escape: &str) -> Option<(char, &str)> {
    let (octal, rest) = escape.split_at(escape.bytes().take(3).take_while(|byte| matches!(byte, b'0'..=b'7')).count());
    Some((char::from_u32(u32::from_str_radix(octal, 8).ok()?)?, rest))
}

struct Reader<'a> {
    rest: &'a str,
    json_words: bool,
    is_plain: bool,
}

impl Reader<'_> {
    fn document(mut self) -> Option<Value> {
        let first = self.value(0)?;
        let value = if self.eat(',', 0) {
            let mut items = vec![first];
            while !self.rest.trim().is_empty() {
                items.push(self.value(0)?);
                if !self.eat(',', 0) {
                    break;
                }
            }
            self.tuple(items)
        } else {
            first
        };
        self.skip_space(1);
        self.rest.is_empty().then_some(value)
    }

    fn tuple(&self, items: Vec<Value>) -> Value {
        if self.is_plain { items.into() } else { Value::tuple(items) }
    }

    /// A line ends the literal unless a bracket is open.
    fn skip_space(&mut self, depth: usize) {
        loop {
            self.rest = self.rest.trim_start_matches(|c| c == ' ' || c == '\t' || (depth > 0 && "\r\n".contains(c)));
            if !self.rest.starts_with('#') {
                return;
            }
            self.rest = self.rest.trim_start_matches(|c| c != '\n');
        }
    }

    fn eat(&mut self, token: char, depth: usize) -> bool {
        self.skip_space(depth);
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Reads items up to `close`. Returns whether there was a comma.
    fn items(&mut self, close: char, mut read: impl FnMut(&mut Self) -> Option<()>) -> Option<bool> {
        let mut had_comma = false;
        while !self.eat(close, 1) {
            read(self)?;
            if !self.eat(',', 1) {
                return self.eat(close, 1).then_some(had_comma);
            }
            had_comma = true;
        }
        Some(had_comma)
    }

    fn value(&mut self, depth: usize) -> Option<Value> {
        let mut items = Vec::new();
        if depth > MAX_DEPTH {
            None
        } else if self.eat('[', depth) {
            self.items(']', |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
            Some(items.into())
        } else if self.eat('(', depth) {
            let had_comma = self.items(')', |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
            if had_comma || items.is_empty() { Some(self.tuple(items)) } else { items.pop() }
        } else if self.eat('{', depth) {
            let (mut entries, mut members) = (Dict::new(), Dict::new());
            self.items('}', |reader| {
                let key = reader.value(depth + 1).filter(|key| !matches!(key, Value::List(_) | Value::Dict(_)))?;
                if reader.eat(':', 1) {
                    entries.insert(key, reader.value(depth + 1)?);
                } else {
                    reader.is_plain.then(|| members.insert(key, true))?;
                }
                (entries.is_empty() || members.is_empty()).then_some(())
            })?;
            Some(if members.is_empty() { entries.into() } else { members.keys().collect() })
        } else if let Some(rest) = self.rest.strip_prefix("set()").filter(|_| self.is_plain) {
            self.rest = rest;
            Some(items.into())
        } else if self.at_string() {
            let mut text = String::new();
            while self.at_string() {
                text += &self.string()?;
                self.skip_space(depth);
            }
            Some(text.into())
        } else {
            self.word(depth)
        }
    }

    fn at_string(&self) -> bool {
        let is_prefix = |letter| "uUrR".contains(letter) || (self.is_plain && letter == 'b');
        self.rest.strip_prefix(is_prefix).unwrap_or(self.rest).starts_with(['\'', '"'])
    }

    fn string(&mut self) -> Option<String> {
        let is_raw = self.rest.starts_with(['r', 'R']);
        let quoted = self.rest.trim_start_matches(['u', 'U', 'r', 'R', 'b']);
        let quote = ["'''", "\"\"\"", "'", "\""].into_iter().find(|quote| quoted.starts_with(quote))?;
        let body = &quoted[quote.len()..];
        let mut end = 0;
        while !body.as_bytes().get(end..)?.starts_with(quote.as_bytes()) {
            end += match body.as_bytes().get(end)? {
                b'\\' => 2,
                b'\n' if quote.len() == 1 => return None,
                _ => 1,
            };
        }
        self.rest = &body[end + quote.len()..];
        if is_raw { Some(body[..end].into()) } else { unescape(&body[..end]) }
    }

    fn word(&mut self, depth: usize) -> Option<Value> {
        let negative = self.eat('-', depth);
        let signed = negative || self.eat('+', depth);
        self.skip_space(depth);
        let mut previous = ' ';
        let end = self.rest.find(|c: char| {
            let after_exponent = matches!(std::mem::replace(&mut previous, c), 'e' | 'E');
            !(c.is_ascii_alphanumeric() || c == '_' || c == '.' || (after_exponent && (c == '+' || c == '-')))
        });
        let (word, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest;
        match (word, signed, self.json_words) {
            ("True", false, _) | ("true", false, true) => Some(true.into()),
            ("False", false, _) | ("false", false, true) => Some(false.into()),
            ("None", false, _) | ("null", false, true) => Some(Value::None),
            (word, false, _)
                if self.is_plain && (word == "..." || word.strip_suffix('j').and_then(number).is_some()) =>
            {
                Some(word.into())
            }
            _ => match number(word)? {
                Value::Int(number) if negative => Some(Value::Int(-number)),
                Value::Float(number) if negative => Some(Value::Float(-number)),
                number => Some(number),
            },
        }
    }
}

fn number(word: &str) -> Option<Value> {
    if !word.starts_with(|c: char| c.is_ascii_digit() || c == '.') || word.ends_with('_') || word.contains("__") {
        return None;
    }
    let digits = word.replace('_', "").to_ascii_lowercase();
    for (prefix, radix) in [("0x", 16), ("0o", 8), ("0b", 2)] {
        if let Some(digits) = digits.strip_prefix(prefix) {
            return i128::from_str_radix(digits, radix).ok().map(Value::Int);
        }
    }
    if digits.contains(['.', 'e']) {
        return digits.parse().ok().map(Value::Float);
    }
    digits.parse().ok().filter(|number| *number == 0 || !digits.starts_with('0')).map(Value::Int)
}

#[test]
fn plain_data_has_lists_and_text_for_the_rest() {
    let text = "[(1, 2), {3, 3, 4}, set(), b'x', ..., 1j, {'a': (5,)}]";
    assert_eq!(parse_as_plain(text).unwrap().repr(), "[[1, 2], [3, 4], [], 'x', '...', '1j', {'a': [5]}]");
    assert_eq!([parse("{1, 2}"), parse_as_plain("{1, 2: 3}")], [None, None]);
}
