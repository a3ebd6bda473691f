//! Python's `str()` and `repr()`.

use std::fmt::{self, Display, Formatter, Write};

use crate::Value;

impl Value {
    /// Python's `repr(value)`.
    pub fn repr(&self) -> String {
        Repr(self).to_string()
    }
}

/// Python's `str(value)`. An undefined value, or an object that cannot be read, prints as nothing.
impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Str(text) => f.pad(text),
            Value::Undefined(_) => Ok(()),
            Value::Object(object) => match object.text() {
                Some(text) => f.pad(&text),
                None => object.to_plain().map_or(Ok(()), |plain| plain.fmt(f)),
            },
            other => Repr(other).fmt(f),
        }
    }
}

struct Repr<'a>(&'a Value);

impl Display for Repr<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::None => f.pad("None"),
            Value::Bool(flag) => f.pad(if *flag { "True" } else { "False" }),
            Value::Int(number) => number.fmt(f),
            Value::Float(number) => f.pad(&float(*number)),
            Value::Str(text) => write_quoted(f, text),
            Value::List(items) => write_items(f, '[', items, "]"),
            Value::Tuple(items) => write_items(f, '(', items, if items.len() == 1 { ",)" } else { ")" }),
            Value::Dict(entries) => {
                f.write_char('{')?;
                for (index, (key, value)) in entries.iter().enumerate() {
                    write!(f, "{}{}: {}", if index == 0 { "" } else { ", " }, Repr(key), Repr(value))?;
                }
                f.write_char('}')
            }
            Value::Object(object) => match object.repr().or_else(|| Some(object.to_plain().ok()?.repr())) {
                Some(text) => f.write_str(&text),
                None => write!(f, "<{}>", object.type_name()),
            },
            Value::Undefined(_) => f.write_str("AnsibleUndefined"),
        }
    }
}

fn write_items(f: &mut Formatter<'_>, open: char, items: &[Value], close: &str) -> fmt::Result {
    f.write_char(open)?;
    for (index, item) in items.iter().enumerate() {
        write!(f, "{}{}", if index == 0 { "" } else { ", " }, Repr(item))?;
    }
    f.write_str(close)
}

fn write_quoted(f: &mut Formatter<'_>, text: &str) -> fmt::Result {
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    f.write_char(quote)?;
    for c in text.chars() {
        match c {
            '\n' => f.write_str("\\n")?,
            '\r' => f.write_str("\\r")?,
            '\t' => f.write_str("\\t")?,
            _ if c == quote || c == '\\' => write!(f, "\\{c}")?,
            _ if is_printable(c) => f.write_char(c)?,
            '\0'..='\u{ff}' => write!(f, "\\x{:02x}", c as u32)?,
            '\u{100}'..='\u{ffff}' => write!(f, "\\u{:04x}", c as u32)?,
            _ => write!(f, "\\U{:08x}", c as u32)?,
        }
    }
    f.write_char(quote)
}

fn is_printable(c: char) -> bool {
    // Rust's table of printable characters is Python's. Combining marks are escaped only at the start of a string.
    if c.is_ascii() { !c.is_ascii_control() } else { format!("a{c}").escape_debug().count() == 2 }
}

/// The shortest digits that read back the same, with an exponent outside 1e-4 to 1e16.
pub(crate) fn float(number: f64) -> String {
    if number.is_nan() {
        return "nan".into();
    }
    let text = format!("{number:?}");
    match text.split_once('e') {
        Some((digits, exponent)) => format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default()),
        None => text,
    }
}
