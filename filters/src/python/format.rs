//! `%` formatting and `str.format`.

use understudy_compat::codec::{Codec, Handler};
use understudy_compat::{Text, Value};

use super::{MAX_ITEMS, check_size, entry, float, integer, is_mapping, item, plain, text, truncate};
use crate::error::{Error, Result, fail};

const MAX_PRECISION: usize = 10_000;

#[derive(Default)]
struct Spec {
    fill: Option<char>,
    align: Option<char>,
    sign: Option<char>,
    alternate: bool,
    zero: bool,
    width: usize,
    grouping: Option<char>,
    precision: Option<usize>,
    kind: Option<char>,
}

fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let c = rest.chars().next().filter(|c| choices.contains(*c))?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn take_number(rest: &mut &str) -> usize {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    digits.parse().unwrap_or(if digits.is_empty() { 0 } else { usize::MAX })
}

/// `template % values`.
pub(crate) fn percent(template: &str, values: &Value) -> Result<String> {
    let mut remaining =
        if let Value::Tuple(items) = values { items.iter() } else { std::slice::from_ref(values).iter() };
    let mut next = || remaining.next().cloned().ok_or_else(|| Error::other("not enough arguments for format string"));
    let (mut out, mut rest) = (String::new(), template);
    while let Some((run, after)) = rest.split_once('%') {
        out += run;
        rest = after;
        if take(&mut rest, "%").is_some() {
            out.push('%');
            continue;
        }
        let mut named = None;
        if let Some((name, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(')')) {
            named =
                Some(entry(values, &name.into())?.ok_or_else(|| Error::other(format_args!("no value for %({name})")))?);
            rest = after;
        }
        let mut spec = Spec::default();
        while let Some(flag) = take(&mut rest, "-+ #0") {
            match flag {
                '-' => spec.align = Some('<'),
                '#' => spec.alternate = true,
                '0' => spec.zero = true,
                sign => spec.sign = spec.sign.max(Some(sign)),
            }
        }
        let mut number = |rest: &mut &str| match take(rest, "*") {
            Some(_) => integer(&next()?).and_then(|it| it.try_into().ok()).ok_or_else(|| Error::other("* wants int")),
            None => Ok(take_number(rest)),
        };
        spec.width = number(&mut rest)?;
        spec.precision = take(&mut rest, ".").map(|_| number(&mut rest)).transpose()?;
        take(&mut rest, "hlL");
        let Some(kind) = take(&mut rest, "sradiuoxXeEfFgGc") else {
            fail!("unsupported format character in '{template}'")
        };
        out += &spec.percent(kind, &named.map_or_else(&mut next, Ok)?)?;
    }
    if remaining.len() > 0 && !is_mapping(values) && !matches!(values, Value::List(_)) {
        fail!("not all arguments converted during string formatting");
    }
    Ok(out + rest)
}

/// The arguments of `str.format`, and the next one that `{}` takes.
pub(super) struct Fields<'a> {
    pub positional: &'a [Value],
    pub named: &'a [(Text, Value)],
    pub next: usize,
}

impl Fields<'_> {
    pub(super) fn fill(&mut self, template: &str, may_nest: bool) -> Result<String> {
        let (mut out, mut rest) = (String::new(), template);
        while let Some(at) = rest.find(['{', '}']) {
            out += &rest[..at];
            rest = &rest[at..];
            if rest.starts_with("{{") || rest.starts_with("}}") {
                out += &rest[..1];
                rest = &rest[2..];
                continue;
            }
            let mut depth = 0;
            let end = rest.find(|c| {
                depth += i32::from(c == '{') - i32::from(c == '}');
                depth <= 0
            });
            let Some(end) = end.filter(|end| *end > 0) else {
                fail!("Single '{}' encountered in format string", &rest[..1])
            };
            let (field, spec) = rest[1..end].split_once(':').unwrap_or((&rest[1..end], ""));
            let value = match field.split_once('!') {
                Some((field, "s")) => text(&self.value(field)?)?.into(),
                Some((field, "a")) => ascii(&self.value(field)?)?.into(),
                Some((field, "r")) => plain(&self.value(field)?)?.repr().into(),
                _ => self.value(field)?,
            };
            let spec = if may_nest { self.fill(spec, false)? } else { spec.into() };
            out += &formatted(&value, &spec)?;
            rest = &rest[end + 1..];
        }
        Ok(out + rest)
    }

    fn value(&mut self, field: &str) -> Result<Value> {
        let mut path = field.split(['.', '[']).map(|step| step.trim_end_matches(']'));
        let first = path.next().unwrap_or_default();
        let found = if first.is_empty() {
            self.next += 1;
            self.positional.get(self.next - 1)
        } else if let Ok(index) = first.parse::<usize>() {
            self.positional.get(index)
        } else {
            self.named.iter().find(|(name, _)| name.as_str() == first).map(|(_, value)| value)
        };
        let Some(found) = found else { fail!("format() was given no value for {{{field}}}") };
        path.try_fold(found.clone(), |owner, step| item(&owner, &step.parse().map_or(step.into(), Value::Int)))
    }
}

/// `ascii(value)`.
fn ascii(value: &Value) -> Result<String> {
    let escaped = Codec::named("ascii")?.encode_with(&plain(value)?.repr(), Handler::BackslashReplace)?;
    Ok(escaped.into_iter().map(char::from).collect())
}

/// `format(value, spec)`.
fn formatted(value: &Value, written: &str) -> Result<String> {
    if written.is_empty() {
        return Ok(text(value)?.to_string());
    }
    if let Some(timestamp) = value.downcast() {
        return Ok(super::time::strftime(timestamp, written));
    }
    let (mut spec, mut rest, mut chars) = (Spec::default(), written, written.chars());
    if let (Some(fill), Some(align @ ('<' | '>' | '^' | '='))) = (chars.next(), chars.next()) {
        (spec.fill, spec.align, rest) = (Some(fill), Some(align), chars.as_str());
    }
    spec.align = spec.align.or_else(|| take(&mut rest, "<>^="));
    spec.sign = take(&mut rest, "+- ").filter(|sign| *sign != '-');
    spec.alternate = take(&mut rest, "#").is_some();
    spec.zero = take(&mut rest, "0").is_some();
    spec.width = take_number(&mut rest);
    spec.grouping = take(&mut rest, ",_");
    spec.precision = take(&mut rest, ".").map(|_| take_number(&mut rest));
    spec.kind = take(&mut rest, "sbcdoxXneEfFgG%");
    spec.check_limits()?;
    match (super::defined(value)?, spec.kind, integer(value), float(value)) {
        _ if !rest.is_empty() => fail!("Invalid format specifier '{written}'"),
        (Value::Str(text), None | Some('s'), ..) if spec.sign.is_none() && spec.grouping.is_none() => {
            Ok(spec.text(text))
        }
        (_, None | Some('b' | 'c' | 'd' | 'o' | 'x' | 'X' | 'n'), Some(number), _) if spec.precision.is_none() => {
            spec.integer(number)
        }
        (Value::Float(number), None, ..) => Ok(spec.float(*number)),
        (_, Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'), _, Some(number)) => Ok(spec.float(number)),
        _ => fail!("Unknown format code '{written}' for object of type '{}'", value.type_name()),
    }
}

impl Spec {
    fn check_limits(&self) -> Result<()> {
        check_size(self.width, MAX_ITEMS)?;
        check_size(self.precision.unwrap_or(0), MAX_PRECISION)
    }

    fn percent(mut self, kind: char, value: &Value) -> Result<String> {
        self.check_limits()?;
        self.kind = Some(kind);
        self.zero &= self.align.is_none() && !"srac".contains(kind);
        if !self.zero {
            self.align.get_or_insert('>');
        }
        match (kind, integer(value), float(value)) {
            ('s', ..) => Ok(self.text(&text(value)?)),
            ('r', ..) if matches!(value, Value::Undefined(_)) => Ok(self.text(value.type_name())),
            ('c', ..) if value.as_str().is_some_and(|text| text.chars().count() == 1) => Ok(self.text(&text(value)?)),
            ('a', ..) => Ok(self.text(&ascii(value)?)),
            ('r', ..) => Ok(self.text(&plain(value)?.repr())),
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c', Some(number), _) => self.integer(number),
            ('d' | 'i' | 'u', _, Some(number)) => self.integer(truncate(number)?),
            ('e' | 'E' | 'f' | 'F' | 'g' | 'G', _, Some(number)) => Ok(self.float(number)),
            _ => fail!("%{kind} format: a number is required, not {}", super::defined(value)?.type_name()),
        }
    }

    fn text(&self, text: &str) -> String {
        self.pad("", &text.chars().take(self.precision.unwrap_or(usize::MAX)).collect::<String>(), '<')
    }

    fn integer(&self, number: i128) -> Result<String> {
        let size = number.unsigned_abs();
        let (prefix, digits) = match self.kind {
            Some('b') => ("0b", format!("{size:b}")),
            Some('o') => ("0o", format!("{size:o}")),
            Some('x') => ("0x", format!("{size:x}")),
            Some('X') => ("0X", format!("{size:X}")),
            Some('c') => match u32::try_from(number).ok().and_then(char::from_u32) {
                Some(c) => ("", c.to_string()),
                None => fail!("%c arg not in range(0x110000)"),
            },
            _ => ("", size.to_string()),
        };
        let digits = format!("{digits:0>0$}", self.precision.unwrap_or(0));
        let every = if prefix.is_empty() { 3 } else { 4 };
        Ok(self.signed(number < 0, if self.alternate { prefix } else { "" }, (&digits, every), ""))
    }

    fn float(&self, number: f64) -> String {
        let (size, precision) = (number.abs(), self.precision.unwrap_or(6));
        let body = match self.kind.map(|kind| kind.to_ascii_lowercase()) {
            _ if !size.is_finite() => Value::Float(size).to_string(),
            Some('f') => format!("{size:.precision$}"),
            Some('%') => format!("{:.precision$}%", size * 100.0),
            Some('e') => {
                let (digits, exponent) = scientific(size, precision);
                format!("{digits}e{exponent:+03}")
            }
            None if self.precision.is_none() => Value::Float(size).to_string(),
            _ => self.general(size, precision.max(1)),
        };
        let body = if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) { body.to_uppercase() } else { body };
        let (whole, fraction) = body.split_at(body.bytes().take_while(u8::is_ascii_digit).count());
        self.signed(number.is_sign_negative() && !number.is_nan(), "", (whole, 3), fraction)
    }

    /// So many significant digits, with an exponent only where that is shorter.
    fn general(&self, size: f64, significant: usize) -> String {
        let trim = |digits: &str| {
            if digits.contains('.') && !self.alternate {
                digits.trim_end_matches('0').trim_end_matches('.').to_owned()
            } else {
                digits.to_owned()
            }
        };
        let (digits, exponent) = scientific(size, significant - 1);
        let decimals = significant as i32 - 1 - exponent;
        if exponent < -4 || decimals < i32::from(self.kind.is_none()) {
            return format!("{}e{exponent:+03}", trim(&digits));
        }
        let fixed = trim(&format!("{size:.0$}", decimals as usize));
        if self.kind.is_none() && !fixed.contains('.') { fixed + ".0" } else { fixed }
    }

    fn group(&self, digits: &str, every: usize) -> String {
        let mut grouped = String::new();
        for (index, digit) in digits.char_indices() {
            grouped.extend(self.grouping.filter(|_| index > 0 && (digits.len() - index).is_multiple_of(every)));
            grouped.push(digit);
        }
        grouped
    }

    fn signed(&self, is_negative: bool, prefix: &str, (whole, every): (&str, usize), fraction: &str) -> String {
        let sign: String = (if is_negative { Some('-') } else { self.sign }).into_iter().collect();
        // Zeros that pad are grouped as well.
        let pads = self.zero && self.align.is_none() && self.grouping.is_some() && !whole.is_empty();
        let room = if pads { self.width.saturating_sub(sign.len() + prefix.len() + fraction.len()) } else { 0 };
        let zeros = (room - room.saturating_sub(1) / (every + 1)).saturating_sub(whole.len());
        let digits = self.group(&("0".repeat(zeros) + whole), every) + fraction;
        self.pad(&(sign + prefix), &digits, if self.zero { '=' } else { '>' })
    }

    fn pad(&self, prefix: &str, body: &str, usual_align: char) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.chars().count());
        let fill = |count| self.fill.unwrap_or(if self.zero { '0' } else { ' ' }).to_string().repeat(count);
        match self.align.unwrap_or(usual_align) {
            '<' => format!("{prefix}{body}{}", fill(missing)),
            '^' => format!("{}{prefix}{body}{}", fill(missing / 2), fill(missing - missing / 2)),
            '=' => format!("{prefix}{}{body}", fill(missing)),
            _ => format!("{}{prefix}{body}", fill(missing)),
        }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.into(), exponent.parse().unwrap_or(0))
}
