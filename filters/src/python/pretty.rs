//! Python's `pprint`: sorted keys, and lines of at most 80 columns where the value can be folded.

use understudy_compat::{Dict, Value};

use super::{map_children, strings};
use crate::error::Result;

const WIDTH: usize = 80;

pub(crate) fn format(value: &Value) -> Result<String> {
    Ok(fold(&sorted_keys(value)?, 0, 0))
}

fn sorted_keys(value: &Value) -> Result<Value> {
    let value = value.as_dict().map_or(value.clone(), |entries| entries.sorted().into_iter().collect::<Dict>().into());
    map_children(&value, sorted_keys)
}

fn width(text: &str) -> usize {
    text.chars().count()
}

/// The value, starting at `column`, with `reserved` columns needed after it.
fn fold(value: &Value, column: usize, reserved: usize) -> String {
    let line = value.repr();
    let (open, close, children): (_, _, Vec<(String, &Value)>) = match value {
        _ if column + width(&line) + reserved <= WIDTH => return line,
        Value::Str(text) => return fold_text(text, column, reserved),
        Value::Dict(entries) => ("{", "}", entries.iter().map(|(key, value)| (key.repr() + ": ", value)).collect()),
        Value::List(items) => ("[", "]", items.iter().map(|item| (String::new(), item)).collect()),
        Value::Tuple(items) => {
            ("(", if items.len() == 1 { ",)" } else { ")" }, items.iter().map(|item| (String::new(), item)).collect())
        }
        _ => return line,
    };
    let each = children.iter().enumerate().map(|(index, (label, child))| {
        let after = if index + 1 == children.len() { reserved + close.len() } else { 1 };
        format!("{label}{}", fold(child, column + 1 + width(label), after))
    });
    format!("{open}{}{close}", each.collect::<Vec<_>>().join(&format!(",\n{}", " ".repeat(column + 1))))
}

/// Literals one under another, cut at the ends of lines and after spaces. Alone, they stand in brackets.
fn fold_text(text: &str, column: usize, reserved: usize) -> String {
    let brackets = usize::from(column == 0);
    let (mut pieces, mut left) = (Vec::<String>::new(), text.len());
    for line in strings::lines(text, true) {
        pieces.push(String::new());
        let mut rest = line;
        while !rest.is_empty() {
            let after = rest.trim_start_matches(|c: char| !c.is_whitespace()).trim_start();
            let word = &rest[..rest.len() - after.len()];
            (rest, left) = (after, left - word.len());
            let room = WIDTH.saturating_sub(column + brackets + if left == 0 { reserved + brackets } else { 0 });
            match pieces.last_mut() {
                Some(last) if last.is_empty() || width(&Value::from(format!("{last}{word}")).repr()) <= room => {
                    *last += word;
                }
                _ => pieces.push(word.to_owned()),
            }
        }
    }
    let literals: Vec<_> = pieces.iter().map(|piece| Value::from(piece).repr()).collect();
    match literals.join(&format!("\n{}", " ".repeat(column + brackets))) {
        _ if literals.len() < 2 => Value::from(text).repr(),
        folded if brackets == 1 => format!("({folded})"),
        folded => folded,
    }
}
