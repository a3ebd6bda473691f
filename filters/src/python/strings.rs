//! The methods of `str`.

use std::borrow::Borrow;

use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value};

use super::format::Fields;
use super::{MAX_TEXT, check_size};
use crate::call::{Arg, Call, Function};
use crate::error::{Error, Result, fail};

pub(super) const METHODS: &[(&str, Function)] = &[
    ("split", |call| split(call, false)),
    ("rsplit", |call| split(call, true)),
    ("splitlines", |call| Ok(lines(call.str()?, call.bind(["keepends"])?[0].flag()).into())),
    ("strip", |call| strip(call, true, true)),
    ("lstrip", |call| strip(call, true, false)),
    ("rstrip", |call| strip(call, false, true)),
    ("startswith", |call| has_affix(call, |text, affix| text.starts_with(affix))),
    ("endswith", |call| has_affix(call, |text, affix| text.ends_with(affix))),
    ("removeprefix", |call| {
        Ok(call.str()?.strip_prefix(call.bind(["prefix"])?[0].str()?).unwrap_or(call.str()?).into())
    }),
    ("removesuffix", |call| {
        Ok(call.str()?.strip_suffix(call.bind(["suffix"])?[0].str()?).unwrap_or(call.str()?).into())
    }),
    ("lower", |call| Ok(call.bare()?.str()?.to_lowercase().into())),
    ("casefold", |call| Ok(call.bare()?.str()?.to_uppercase().to_lowercase().into())),
    ("upper", |call| Ok(call.bare()?.str()?.to_uppercase().into())),
    ("capitalize", |call| Ok(capitalize(call.bare()?.str()?).into())),
    ("title", |call| Ok(title(call.bare()?.str()?).into())),
    ("swapcase", |call| Ok(recase(call.bare()?.str()?, |c| c.is_lowercase()).into())),
    ("replace", |call| {
        let [old, new, count] = call.bind(["old", "new", "count"])?;
        replace(call.str()?, old.str()?, new.str()?, count.int_or(-1)?)
    }),
    ("find", |call| Ok(find(call, false)?.unwrap_or(Value::Int(-1)))),
    ("rfind", |call| Ok(find(call, true)?.unwrap_or(Value::Int(-1)))),
    ("index", |call| find(call, false)?.ok_or_else(|| Error::other("substring not found"))),
    ("rindex", |call| find(call, true)?.ok_or_else(|| Error::other("substring not found"))),
    ("count", |call| {
        let (part, window, _) = windowed(call)?;
        let part = part.str()?;
        Ok(window.map_or(0, |window| window.matches(part).count()).into())
    }),
    ("join", join),
    ("format", |call| Ok(Fields { positional: call.args, named: call.named, next: 0 }.fill(call.str()?, true)?.into())),
    ("partition", |call| partition(call, false)),
    ("rpartition", |call| partition(call, true)),
    ("center", |call| justify(call, center_margin)),
    ("ljust", |call| justify(call, |_, _| 0)),
    ("rjust", |call| justify(call, |missing, _| missing)),
    ("zfill", zfill),
    ("expandtabs", expand_tabs),
    ("format_map", |call| {
        let entries = super::entries(call.only("mapping")?)?;
        let named: Vec<_> =
            entries.iter().filter_map(|(key, value)| Some((key.as_str()?.into(), value.clone()))).collect();
        Ok(Fields { positional: &[], named: &named, next: 0 }.fill(call.str()?, true)?.into())
    }),
    ("maketrans", translation_table),
    ("translate", translate),
    ("isidentifier", |call| {
        let rest = call.bare()?.str()?.strip_prefix(|c| c == '_' || unicode_ident::is_xid_start(c));
        Ok(rest.is_some_and(|rest| rest.chars().all(unicode_ident::is_xid_continue)).into())
    }),
    // `repr` escapes exactly the characters that are not printable, besides quotes and backslashes.
    ("isprintable", |call| {
        Ok((!Value::from(call.bare()?.str()?.replace(['\\', '\''], "")).repr().contains('\\')).into())
    }),
    ("encode", super::bytes::encode),
    // Bytes from another variable have become text, and playbooks for Python 2 decode text.
    ("decode", |call| call.bind(["encoding", "errors"]).map(|_| call.input.clone())),
    ("isdigit", |call| all(call, |c| is_decimal(c) || "²³¹⁰⁴⁵⁶⁷⁸⁹".contains(c) || matches!(c, '₀'..='₉' | '①'..='⑨'))),
    ("isdecimal", |call| all(call, is_decimal)),
    ("isnumeric", |call| all(call, char::is_numeric)),
    ("isalpha", |call| all(call, char::is_alphabetic)),
    ("isalnum", |call| all(call, char::is_alphanumeric)),
    ("isspace", |call| all(call, is_space)),
    ("isascii", |call| Ok(call.bare()?.str()?.is_ascii().into())),
    ("islower", |call| Ok(is_lower(call.bare()?.str()?).into())),
    ("isupper", |call| Ok(is_upper(call.bare()?.str()?).into())),
    ("istitle", |call| Ok((call.bare()?.str()?.contains(is_cased) && title(call.str()?) == call.str()?).into())),
];

fn is_space(c: char) -> bool {
    c.is_whitespace() || ('\x1c'..='\x1f').contains(&c)
}

fn is_decimal(c: char) -> bool {
    c.is_ascii_digit() || (c.is_numeric() && Pattern::new(r"\d").is_ok_and(|digit| digit.is_match(&c.to_string())))
}

fn is_cased(c: char) -> bool {
    c.is_lowercase() || c.is_uppercase()
}

pub(crate) fn is_lower(text: &str) -> bool {
    text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)
}

pub(crate) fn is_upper(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

fn all(call: &Call, test: fn(char) -> bool) -> Result<Value> {
    let text = call.bare()?.str()?;
    Ok((!text.is_empty() && text.chars().all(test)).into())
}

/// Each character in upper case where `wants_upper` says so, and otherwise in lower case.
pub(crate) fn recase(text: &str, mut wants_upper: impl FnMut(char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if wants_upper(c) { out.extend(c.to_uppercase()) } else { out.extend(c.to_lowercase()) }
    }
    out
}

pub(crate) fn capitalize(text: &str) -> String {
    let mut is_first = true;
    in_title_case(text, |_| std::mem::take(&mut is_first))
}

fn title(text: &str) -> String {
    let mut in_word = false;
    in_title_case(text, |c| !std::mem::replace(&mut in_word, is_cased(c)))
}

/// As [`recase`], but where one letter becomes two, as `ß` does, only the first is a capital.
fn in_title_case(text: &str, mut starts_word: impl FnMut(char) -> bool) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            _ if !starts_word(c) => out.extend(c.to_lowercase()),
            'Ǆ'..='ǆ' => out.push('ǅ'),
            'Ǉ'..='ǉ' => out.push('ǈ'),
            'Ǌ'..='ǌ' => out.push('ǋ'),
            _ => out.extend(c.to_uppercase().take(1).chain(c.to_uppercase().skip(1).flat_map(char::to_lowercase))),
        }
    }
    out
}

pub(crate) fn split(call: &Call, from_right: bool) -> Result<Value> {
    let [separator, limit] = call.bind(["sep", "maxsplit"])?;
    let pieces = usize::try_from(limit.int_or(-1)?).map_or(usize::MAX, |limit| limit + 1);
    let mut parts: Vec<&str> = match (separator.optional_str()?, from_right) {
        (Some(""), _) => fail!("empty separator"),
        (Some(separator), false) => call.str()?.splitn(pieces, separator).collect(),
        (Some(separator), true) => call.str()?.rsplitn(pieces, separator).collect(),
        (None, _) => words(call.str()?, pieces, from_right),
    };
    if from_right {
        parts.reverse();
    }
    Ok(parts.into())
}

fn words(mut rest: &str, limit: usize, from_right: bool) -> Vec<&str> {
    let mut words = Vec::new();
    loop {
        rest = if from_right { rest.trim_end_matches(is_space) } else { rest.trim_start_matches(is_space) };
        let cut = if from_right { rest.rsplit_once(is_space).map(|(a, b)| (b, a)) } else { rest.split_once(is_space) };
        let Some((word, after)) = cut.filter(|_| words.len() + 1 < limit) else {
            words.extend(Some(rest).filter(|rest| !rest.is_empty()));
            return words;
        };
        words.push(word);
        rest = after;
    }
}

pub(crate) fn lines(mut rest: &str, keep_ends: bool) -> Vec<&str> {
    const BREAKS: [char; 10] = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    let mut lines = Vec::new();
    while let Some((at, mark)) = rest.match_indices(BREAKS).next() {
        let end = at + if rest[at..].starts_with("\r\n") { 2 } else { mark.len() };
        lines.push(&rest[..if keep_ends { end } else { at }]);
        rest = &rest[end..];
    }
    lines.extend(Some(rest).filter(|rest| !rest.is_empty()));
    lines
}

pub(crate) fn strip(call: &Call, left: bool, right: bool) -> Result<Value> {
    let (text, chars) = (call.text()?, call.bind(["chars"])?[0].optional_str()?);
    let unwanted = |c| chars.map_or(is_space(c), |chars| chars.contains(c));
    let text = if left { text.trim_start_matches(unwanted) } else { &text };
    Ok((if right { text.trim_end_matches(unwanted) } else { text }).into())
}

pub(crate) fn replace(text: &str, old: &str, new: &str, count: i64) -> Result<Value> {
    let count = count.try_into().unwrap_or(usize::MAX);
    check_size(text.matches(old).take(count).count().saturating_mul(new.len()), MAX_TEXT)?;
    Ok(text.replacen(old, new, count).into())
}

/// The first argument, the part of the text between `start` and `end`, and how many characters come before that.
/// Where `start` lies past `end` there is no such part, and not even empty text is found.
fn windowed<'a>(call: &Call<'a>) -> Result<(Arg<'a>, Option<String>, usize)> {
    let [part, start, end] = call.bind(["sub", "start", "end"])?;
    let window = super::slice(call.input, [start.or(Value::None), end.or(Value::None), Value::None])?;
    let before = super::slice(call.input, [Value::None, start.int_or(0)?.into(), Value::None])?;
    let (skipped, through) =
        (super::length(&before)?, super::slice(call.input, [Value::None, end.or(Value::None), Value::None])?);
    let exists = start.int_or(0)?.max(skipped as i64) <= super::length(&through)? as i64;
    Ok((part, exists.then(|| window.to_string()), skipped))
}

fn has_affix(call: &Call, test: fn(&str, &str) -> bool) -> Result<Value> {
    let (affix, window, _) = windowed(call)?;
    let test = |affix| window.as_ref().is_some_and(|window| test(window, affix));
    Ok(Value::Bool(match affix.required()? {
        Value::Tuple(choices) => choices.iter().filter_map(Value::as_str).any(test),
        _ => test(affix.str()?),
    }))
}

fn find(call: &Call, from_right: bool) -> Result<Option<Value>> {
    let (part, window, skipped) = windowed(call)?;
    let (part, Some(window)) = (part.str()?, window) else { return Ok(None) };
    let found = if from_right { window.rfind(part) } else { window.find(part) };
    Ok(found.map(|at| (skipped + window[..at].chars().count()).into()))
}

fn join(call: &Call) -> Result<Value> {
    let items = super::items(call.only("iterable")?)?;
    let each = items.iter().enumerate().map(|(index, item)| match super::defined(item)?.as_str() {
        Some(text) => Ok(text),
        None => fail!("sequence item {index}: expected str instance, {} found", item.type_name()),
    });
    joined(&each.collect::<Result<Vec<_>>>()?, call.str()?)
}

pub(crate) fn joined<S: Borrow<str>>(parts: &[S], separator: &str) -> Result<Value> {
    check_size(parts.iter().map(|part| part.borrow().len() + separator.len()).sum(), MAX_TEXT)?;
    Ok(parts.join(separator).into())
}

fn partition(call: &Call, from_right: bool) -> Result<Value> {
    let (text, separator) = (call.str()?, call.bind(["sep"])?[0].str()?);
    let parts = match if from_right { text.rsplit_once(separator) } else { text.split_once(separator) } {
        _ if separator.is_empty() => fail!("empty separator"),
        Some((before, after)) => [before, separator, after],
        None if from_right => ["", "", text],
        None => [text, "", ""],
    };
    Ok(Value::tuple(parts.map(Value::from)))
}

/// Python puts the odd space on the left when the width is odd.
pub(crate) fn center_margin(missing: usize, width: usize) -> usize {
    missing / 2 + (missing & width & 1)
}

pub(crate) fn pad(text: &str, width: usize, fill: &str, left_margin: fn(usize, usize) -> usize) -> Value {
    let missing = width.saturating_sub(text.chars().count());
    let left = left_margin(missing, width);
    format!("{}{text}{}", fill.repeat(left), fill.repeat(missing - left)).into()
}

fn justify(call: &Call, left_margin: fn(usize, usize) -> usize) -> Result<Value> {
    let [width, fill] = call.bind(["width", "fillchar"])?;
    if fill.str_or(" ")?.chars().count() != 1 {
        fail!("The fill character must be exactly one character long");
    }
    Ok(pad(call.str()?, width.size()?, fill.str_or(" ")?, left_margin))
}

fn zfill(call: &Call) -> Result<Value> {
    let ([width], text) = (call.bind(["width"])?, call.str()?);
    let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
    Ok(format!("{sign}{}{digits}", "0".repeat(width.size()?.saturating_sub(text.chars().count()))).into())
}

fn expand_tabs(call: &Call) -> Result<Value> {
    let (size, mut column, mut out) = (call.bind(["tabsize"])?[0].size_or(8)?, 0_usize, String::new());
    for c in call.str()?.chars() {
        let width = if c == '\t' { column.checked_rem(size).map_or(0, |used| size - used) } else { 1 };
        out.extend(std::iter::repeat_n(if c == '\t' { ' ' } else { c }, width));
        column = if matches!(c, '\n' | '\r') { 0 } else { column + width };
        check_size(out.len(), MAX_TEXT)?;
    }
    Ok(out.into())
}

fn translation_table(call: &Call) -> Result<Value> {
    let [from, to, unwanted] = call.bind(["x", "y", "z"])?;
    if to.value.is_none() {
        let code = |key: &Value| match key.as_str().map(str::parse::<char>) {
            Some(Ok(c)) => Ok(u32::from(c).into()),
            None if super::integer(key).is_some() => Ok(key.clone()),
            _ => fail!("keys in a translate table must be integers, or strings of length 1"),
        };
        let entries = super::entries(from.required()?)?;
        return entries.iter().map(|(key, value)| Ok((code(key)?, value))).collect::<Result<Dict>>().map(Value::from);
    }
    let (from, to) = (from.str()?.chars().map(u32::from), to.str()?.chars().map(u32::from));
    if from.clone().count() != to.clone().count() {
        fail!("the first two maketrans arguments must have equal length");
    }
    let deletions = unwanted.str_or("")?.chars().map(|c| (u32::from(c), None));
    Ok(from.zip(to.map(Some)).chain(deletions).collect::<Dict>().into())
}

fn translate(call: &Call) -> Result<Value> {
    let (table, mut out) = (call.only("table")?, String::new());
    super::length(table)?;
    for c in call.str()?.chars() {
        match super::entry(table, &u32::from(c).into())? {
            None => out.push(c),
            Some(Value::None) => {}
            Some(Value::Str(text)) => out += &text,
            Some(other) => match other.as_i64().and_then(|code| char::from_u32(code.try_into().ok()?)) {
                Some(c) => out.push(c),
                None => fail!("character mapping must return integer, None or str"),
            },
        }
        check_size(out.len(), MAX_TEXT)?;
    }
    Ok(out.into())
}
