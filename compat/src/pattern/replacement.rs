//! The replacement text of `re.sub`.

use super::{Error, Match, Pattern};
use crate::literal::{decode_escape, decode_octal};

pub(super) struct Replacement(Vec<Piece>);

enum Piece {
    Char(char),
    Text(String),
    Group(usize),
}

impl Replacement {
    pub(super) fn parse(source: &str, pattern: &Pattern) -> Result<Replacement, Error> {
        let mut pieces = Vec::new();
        let mut rest = source;
        while let Some((run, escape)) = rest.split_once('\\') {
            pieces.push(Piece::Text(run.into()));
            let (piece, after) = read_escape(escape, pattern)?;
            if let Piece::Group(index) = piece
                && index > pattern.group_count()
            {
                return Err(Error(format!("invalid group reference {index}")));
            }
            pieces.push(piece);
            rest = after;
        }
        pieces.push(Piece::Text(rest.into()));
        Ok(Replacement(pieces))
    }

    pub(super) fn write(&self, found: &Match, out: &mut String) {
        for piece in &self.0 {
            match piece {
                Piece::Char(c) => out.push(*c),
                Piece::Text(text) => out.push_str(text),
                Piece::Group(index) => out.push_str(found.group(*index).unwrap_or_default()),
            }
        }
    }
}

/// Reads the digits after a backslash as a group's number, unless they are an octal escape.
pub(super) fn group_number(escape: &str) -> Option<(usize, &str)> {
    if matches!(escape.as_bytes(), [b'0', ..] | [b'0'..=b'7', b'0'..=b'7', b'0'..=b'7', ..]) {
        return None;
    }
    let (digits, rest) = escape.split_at(escape.bytes().take(2).take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest))
}

fn read_escape<'a>(escape: &'a str, pattern: &Pattern) -> Result<(Piece, &'a str), Error> {
    if let Some((name, rest)) = escape.strip_prefix("g<").and_then(|rest| rest.split_once('>')) {
        let index = name.parse().ok().or_else(|| pattern.group_index(name));
        return Ok((Piece::Group(index.ok_or_else(|| Error(format!("unknown group name '{name}'")))?), rest));
    }
    if let Some((index, rest)) = group_number(escape) {
        return Ok((Piece::Group(index), rest));
    }
    let simple = decode_escape(escape).filter(|_| !escape.starts_with(['x', 'u', 'U', '\'', '"']));
    match (simple.or_else(|| decode_octal(escape)), escape.chars().next()) {
        (Some((c, rest)), _) => Ok((Piece::Char(c), rest)),
        (None, None) => Err(Error("bad escape (end of pattern)".into())),
        (None, Some(c)) if c.is_ascii_alphabetic() => Err(Error(format!("bad escape \\{c}"))),
        _ => Ok((Piece::Char('\\'), escape)),
    }
}
