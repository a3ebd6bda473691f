//! JSON as Python's `json` module reads and writes it: `NaN`, integers of 128 bits, and its layout.

use std::fmt::Write;

use crate::{Dict, MAX_DEPTH, Value, repr};

/// Why text is not JSON, in Python's words.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}: line {line} column {column} (char {offset})")]
pub struct Error {
    /// What was wrong.
    pub message: &'static str,
    /// The line, from 1.
    pub line: usize,
    /// The column, from 1.
    pub column: usize,
    /// The number of characters before the fault.
    pub offset: usize,
}

/// The arguments of `json.dumps`.
#[derive(Clone, Debug, Default)]
pub struct Style {
    /// Spaces for each level. With `None` everything is on one line.
    pub indent: Option<usize>,
    /// Whether keys are sorted.
    pub sort_keys: bool,
    /// Whether characters outside ASCII are escaped.
    pub ascii: bool,
    /// What follows an item and what follows a key, if not the usual.
    pub separators: Option<(String, String)>,
}

impl Style {
    /// Four spaces for each level and sorted keys, as Ansible writes what people read.
    pub fn nice() -> Style {
        Style { indent: Some(4), sort_keys: true, ..Style::default() }
    }
}

/// Reads one JSON document.
pub fn parse(text: &str) -> Result<Value, Error> {
    read(text, true)
}

/// As [`parse`], but strings may hold control characters, as under Python's `strict=False`.
pub fn parse_lenient(text: &str) -> Result<Value, Error> {
    read(text, false)
}

fn read(text: &str, is_strict: bool) -> Result<Value, Error> {
    let mut reader = Reader { text, rest: text, is_strict };
    let value = reader.value(0)?;
    reader.skip_space();
    if reader.rest.is_empty() { Ok(value) } else { Err(reader.error("Extra data")) }
}

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
    is_strict: bool,
}

impl Reader<'_> {
    fn error(&self, message: &'static str) -> Error {
        let before = &self.text[..self.text.len() - self.rest.len()];
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Error { message, line: before.matches('\n').count() + 1, column, offset: before.chars().count() }
    }

    fn skip_space(&mut self) {
        self.rest = self.rest.trim_start_matches([' ', '\t', '\n', '\r']);
    }

    fn eat(&mut self, token: &str) -> bool {
        self.skip_space();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str, message: &'static str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.error(message)) }
    }

    fn value(&mut self, depth: usize) -> Result<Value, Error> {
        if depth > MAX_DEPTH {
            return Err(self.error("Nested too deeply"));
        }
        if self.eat("\"") {
            self.string()
        } else if self.eat("[") {
            let mut items = Vec::new();
            while !self.eat("]") {
                if !items.is_empty() {
                    self.expect(",", "Expecting ',' delimiter")?;
                }
                items.push(self.value(depth + 1)?);
            }
            Ok(items.into())
        } else if self.eat("{") {
            let mut entries = Dict::new();
            while !self.eat("}") {
                if !entries.is_empty() {
                    self.expect(",", "Expecting ',' delimiter")?;
                }
                self.expect("\"", "Expecting property name enclosed in double quotes")?;
                let key = self.string()?;
                self.expect(":", "Expecting ':' delimiter")?;
                entries.insert(key, self.value(depth + 1)?);
            }
            Ok(entries.into())
        } else {
            self.number().or_else(|| self.word()).ok_or_else(|| self.error("Expecting value"))
        }
    }

    fn word(&mut self) -> Option<Value> {
        const WORDS: [(&str, Value); 6] = [
            ("true", Value::Bool(true)),
            ("false", Value::Bool(false)),
            ("null", Value::None),
            ("NaN", Value::Float(f64::NAN)),
            ("Infinity", Value::Float(f64::INFINITY)),
            ("-Infinity", Value::Float(f64::NEG_INFINITY)),
        ];
        WORDS.into_iter().find(|(word, _)| self.eat(word)).map(|(_, value)| value)
    }

    fn number(&mut self) -> Option<Value> {
        fn digits(text: &str) -> Option<&str> {
            Some(text.trim_start_matches(|c: char| c.is_ascii_digit())).filter(|rest| rest.len() < text.len())
        }
        let unsigned = self.rest.strip_prefix('-').unwrap_or(self.rest);
        let rest = unsigned.strip_prefix('0').or_else(|| digits(unsigned))?;
        let rest = rest.strip_prefix('.').and_then(digits).unwrap_or(rest);
        let exponent = rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
        let rest = exponent.and_then(digits).unwrap_or(rest);
        let number = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        number.parse().map(Value::Int).or_else(|_| number.parse().map(Value::Float)).ok()
    }

    fn string(&mut self) -> Result<Value, Error> {
        let mut text = String::new();
        loop {
            let end =
                self.rest.bytes().position(|byte| matches!(byte, b'"' | b'\\') || (byte < 0x20 && self.is_strict));
            let (run, rest) = self.rest.split_at(end.ok_or_else(|| self.error("Unterminated string starting at"))?);
            self.rest = rest;
            if let Some(rest) = rest.strip_prefix('"') {
                self.rest = rest;
                return Ok(if text.is_empty() { run.into() } else { (text + run).into() });
            }
            text.push_str(run);
            if !rest.starts_with('\\') {
                return Err(self.error("Invalid control character at"));
            }
            self.escape(&mut text)?;
        }
    }

    fn escape(&mut self, text: &mut String) -> Result<(), Error> {
        let mut units = Vec::new();
        while let Some(rest) = self.rest.strip_prefix("\\u") {
            let unit = rest.get(..4).filter(|hex| !hex.starts_with('+')).and_then(|h| u16::from_str_radix(h, 16).ok());
            units.push(unit.ok_or_else(|| self.error("Invalid \\uXXXX escape"))?);
            self.rest = &rest[4..];
        }
        if !units.is_empty() {
            text.push_str(&String::from_utf16_lossy(&units));
            return Ok(());
        }
        text.push(match self.rest.as_bytes().get(1) {
            Some(b'n') => '\n',
            Some(b't') => '\t',
            Some(b'r') => '\r',
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(&same @ (b'"' | b'\\' | b'/')) => same.into(),
            _ => return Err(self.error("Invalid \\escape")),
        });
        self.rest = &self.rest[2..];
        Ok(())
    }
}

/// Writes a value. What is undefined, and an object that cannot be read, become `null`.
pub fn dump(value: &Value, style: &Style) -> String {
    dump_indented(value, style, " ")
}

/// As [`dump`], with `unit` in place of each space that indents.
pub fn dump_indented(value: &Value, style: &Style, unit: &str) -> String {
    let usual = (if style.indent.is_some() { "," } else { ", " }, ": ");
    let (comma, colon) = style.separators.as_ref().map_or(usual, |(comma, colon)| (comma, colon));
    let mut writer = Writer { out: String::new(), style, unit, comma, colon };
    writer.value(value, 0);
    writer.out
}

struct Writer<'a> {
    out: String,
    style: &'a Style,
    unit: &'a str,
    comma: &'a str,
    colon: &'a str,
}

impl Writer<'_> {
    fn value(&mut self, value: &Value, depth: usize) {
        match value {
            Value::None | Value::Undefined(_) => self.out.push_str("null"),
            Value::Bool(flag) => self.out.push_str(if *flag { "true" } else { "false" }),
            Value::Int(number) => _ = write!(self.out, "{number}"),
            Value::Float(number) => {
                self.out.push_str(&repr::float(*number).replace("nan", "NaN").replace("inf", "Infinity"));
            }
            Value::Str(text) => self.string(text),
            Value::List(items) | Value::Tuple(items) => {
                self.container(['[', ']'], items, depth, |writer, item| writer.value(item, depth + 1));
            }
            Value::Dict(entries) => {
                let entries = if self.style.sort_keys { entries.sorted() } else { entries.iter().collect() };
                self.container(['{', '}'], &entries, depth, |writer, (key, value)| {
                    match key {
                        Value::Str(name) => writer.string(name),
                        Value::Object(_) => writer.string(&key.to_string()),
                        other => writer.string(&dump(other, &Style::default())),
                    }
                    writer.out.push_str(writer.colon);
                    writer.value(value, depth + 1);
                });
            }
            Value::Object(object) => self.value(&object.to_plain().unwrap_or_default(), depth),
        }
    }

    fn container<T>(&mut self, [open, close]: [char; 2], items: &[T], depth: usize, write: impl Fn(&mut Self, &T)) {
        self.out.push(open);
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.out.push_str(self.comma);
            }
            self.new_line(depth + 1);
            write(self, item);
        }
        if !items.is_empty() {
            self.new_line(depth);
        }
        self.out.push(close);
    }

    fn new_line(&mut self, depth: usize) {
        if let Some(indent) = self.style.indent {
            self.out.push('\n');
            self.out.extend(std::iter::repeat_n(self.unit, indent * depth));
        }
    }

    fn string(&mut self, text: &str) {
        self.out.push('"');
        for c in text.chars() {
            match c {
                '"' => self.out.push_str("\\\""),
                '\\' => self.out.push_str("\\\\"),
                '\n' => self.out.push_str("\\n"),
                '\r' => self.out.push_str("\\r"),
                '\t' => self.out.push_str("\\t"),
                '\x08' => self.out.push_str("\\b"),
                '\x0c' => self.out.push_str("\\f"),
                _ if c < ' ' || (self.style.ascii && c > '~') => {
                    for unit in c.encode_utf16(&mut [0; 2]) {
                        _ = write!(self.out, "\\u{unit:04x}");
                    }
                }
                _ => self.out.push(c),
            }
        }
        self.out.push('"');
    }
}
