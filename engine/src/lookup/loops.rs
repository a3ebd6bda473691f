//! Lookups that reshape their terms, most of them for `with_*`.

use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, dict, split};
use understudy_filters::{Error, Random};

use super::{Found, Lookup, failure};

pub(super) const SEQUENCE_OPTIONS: &str = "start end count stride format";
const MAX_ITEMS: usize = 10_000_000;

pub(super) fn spliced<'a>(terms: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    terms.into_iter().flat_map(Value::one_or_many).cloned().collect()
}

pub(super) fn items(lookup: &Lookup) -> Found {
    Ok(spliced(lookup.terms))
}

pub(super) fn indexed_items(lookup: &Lookup) -> Found {
    Ok(spliced(lookup.terms).into_iter().enumerate().map(|(index, item)| Value::tuple([index.into(), item])).collect())
}

pub(super) fn dict(lookup: &Lookup) -> Found {
    let mut pairs = Vec::new();
    for term in lookup.terms {
        let plain = if let Value::Object(lazy) = term { lazy.to_plain()? } else { term.clone() };
        let entries = plain.as_dict().ok_or_else(|| match lookup.variables.follows(Rule::ConsoleOutput) {
            true => failure(format!("the dict lookup plugin expects a dictionary, not {}", plain.type_name())),
            false => failure("with_dict expects a dict"),
        })?;
        pairs.extend(entries.iter().map(|(key, value)| Value::from(dict! { "key" => key, "value" => value })));
    }
    Ok(pairs)
}

/// What `nested` and `together` take each term to list. A dict gives its keys.
fn columns(lookup: &Lookup) -> Result<Vec<Vec<Value>>, Error> {
    let is_strict = lookup.variables.follows(Rule::TermsAreIterated);
    let column = |term: &Value| match if let Value::Object(lazy) = term { lazy.to_plain()? } else { term.clone() } {
        Value::Dict(entries) => Ok(entries.keys().cloned().collect()),
        Value::List(items) | Value::Tuple(items) => Ok(items.to_vec()),
        Value::Str(text) if is_strict => Ok(text.chars().map(|letter| letter.to_string().into()).collect()),
        other if is_strict => Err(failure(format!("'{}' object is not iterable", other.type_name()))),
        _ => Ok(vec![term.clone()]),
    };
    lookup.terms.iter().map(column).collect()
}

pub(super) fn nested(lookup: &Lookup) -> Found {
    let columns = columns(lookup)?;
    if columns.is_empty() {
        return Err(failure("with_nested requires at least one element in the nested list"));
    }
    if columns.iter().map(Vec::len).fold(1, usize::saturating_mul) > MAX_ITEMS {
        return Err(failure(format!("with_nested would give more than {MAX_ITEMS} items")));
    }
    let rows = columns.iter().fold(vec![Vec::new()], |rows: Vec<Vec<Value>>, column| {
        rows.iter().flat_map(|row| column.iter().map(move |item| spliced(row.iter().chain([item])))).collect()
    });
    Ok(rows.into_iter().map(Value::from).collect())
}

pub(super) fn together(lookup: &Lookup) -> Found {
    let (columns, none) = (columns(lookup)?, Value::None);
    let longest = columns.iter().map(Vec::len).max();
    let longest = longest.ok_or_else(|| failure("with_together requires at least one element in each list"))?;
    Ok((0..longest).map(|row| spliced(columns.iter().map(|column| column.get(row).unwrap_or(&none))).into()).collect())
}

pub(super) fn subelements(lookup: &Lookup) -> Found {
    let usage = |advice| failure(format!("subelements lookup expects a list of two or three items, {advice}"));
    let (owners, path, flags) = match lookup.terms {
        [owners, Value::Str(path), flags @ ..] if flags.len() < 2 => (owners, path, flags.first()),
        _ => return Err(usage("first a dict or a list, second a string pointing to the subkey")),
    };
    let skips_missing = match flags {
        None => false,
        Some(Value::Dict(flags)) => flags.get("skip_missing").and_then(Value::to_switch).unwrap_or(false),
        _ => return Err(usage("the optional third item must be a dict with flags ('skip_missing')")),
    };
    let owners: Vec<&Value> = match owners {
        Value::Dict(result) if result.is_true("skipped") => Vec::new(),
        Value::Dict(entries) => entries.values().collect(),
        other => other.one_or_many().iter().collect(),
    };
    let (parents, last) = path.rsplit_once('.').map_or((None, path.as_str()), |(parents, last)| (Some(parents), last));
    let mut pairs = Vec::new();
    for owner in owners {
        let entries = owner
            .as_dict()
            .ok_or_else(|| failure(format!("subelements lookup expects a dictionary, got '{owner}'")))?;
        if entries.is_true("skipped") {
            continue;
        }
        // The owner is given without the list that is walked.
        let mut owner = owner.clone();
        let (mut holder, mut name) = (Some(&mut owner), "");
        for step in parents.into_iter().flat_map(|path| path.split('.')) {
            (holder, name) = (holder.and_then(|at| at.as_dict_mut()?.get_mut(step)), step);
        }
        if let Some(other) = holder.as_ref().filter(|holder| holder.as_dict().is_none() && !skips_missing) {
            return Err(failure(format!("the key {name} should point to a dictionary, got '{other}'")));
        }
        name = if holder.is_some() { last } else { name };
        match holder.and_then(|holder| holder.as_dict_mut()?.remove(last)) {
            Some(Value::List(children)) => {
                pairs.extend(children.iter().map(|child| Value::tuple([owner.clone(), child.clone()])))
            }
            Some(other) => return Err(failure(format!("the key {last} should point to a list, got '{other}'"))),
            None if skips_missing => {}
            None => return Err(failure(format!("could not find '{name}' key in iterated item '{owner}'"))),
        }
    }
    Ok(pairs)
}

pub(super) fn random_choice(lookup: &Lookup) -> Found {
    if lookup.terms.is_empty() {
        return Ok(Vec::new());
    }
    Ok(vec![lookup.terms[Random::new(&Value::None)?.below(lookup.terms.len())?].clone()])
}

pub(super) fn sequence(lookup: &Lookup) -> Found {
    let no_terms = [Value::from("")];
    let mut found = Vec::new();
    for term in if lookup.terms.is_empty() && !lookup.options.is_empty() { &no_terms[..] } else { lookup.terms } {
        let mut settings = lookup.options.clone();
        let inline = sequence_settings(&term.to_string())?;
        let is_known = |key: &&Value| SEQUENCE_OPTIONS.split(' ').any(|known| key.as_str() == Some(known));
        let unknown: Value = inline.keys().filter(|key| !is_known(key)).collect();
        if unknown.is_truthy() {
            return Err(failure(format!("unrecognized arguments to with_sequence: {unknown}")));
        }
        settings.update(&inline);
        let numbers = sequence_numbers(lookup, &settings)?;
        let format = settings.get_str("format").unwrap_or("%d");
        let scope = dict! { "format" => format, "numbers" => numbers }.to_unsafe();
        let formatted = understudy_filters::Templar::new(lookup.templar.templates(), &scope).template(
            &"{% set all = [] %}{% for n in numbers %}{% do all.append(format % n) %}{% endfor %}{{ all }}".into(),
        );
        let formatted = formatted.map_err(|_| failure(format!("bad formatting string: {format}")))?;
        found.extend_from_slice(formatted.one_or_many());
    }
    Ok(found)
}

/// Reads `key=value` words, or the short form `[start-]end[/stride][:format]`.
fn sequence_settings(term: &str) -> Result<Dict, Error> {
    if term.contains('=') || term.is_empty() {
        return split::parse_kv(term, false).map_err(failure);
    }
    let (range, format) = term.split_once(':').unwrap_or((term, "%d"));
    let (range, stride) = range.split_once('/').unwrap_or((range, "1"));
    let (start, end) = range.split_once('-').unwrap_or(("1", range));
    Ok(dict! { "start" => start, "end" => end, "stride" => stride, "format" => format })
}

fn sequence_numbers(lookup: &Lookup, settings: &Dict) -> Result<Vec<i128>, Error> {
    let number = |name| {
        settings
            .get(name)
            .map(|given| {
                let text = given.to_string();
                let read = text.parse().ok().or_else(|| understudy_compat::literal::parse(&text)?.as_i64());
                read.map(i128::from).ok_or_else(|| lookup.not_an_integer(name, &text))
            })
            .transpose()
    };
    let (start, stride) = (number("start")?.unwrap_or(1), number("stride")?.unwrap_or(1));
    let count = match (number("count")?, number("end")?) {
        (None, None) => return Err(failure("must specify count or end in with_sequence")),
        (Some(_), Some(_)) => return Err(failure("can't specify both count and end in with_sequence")),
        _ if stride == 0 => 0,
        // Ansible counts down to one below `start + count * stride`.
        (Some(count @ 1..), _) if stride < 0 => count.saturating_add(if stride == -1 { 2 } else { 1 }),
        (Some(count), _) => count,
        (_, Some(end)) if stride > 0 && end < start => return Err(failure("to count backwards make stride negative")),
        (_, Some(end)) if stride < 0 && end > start => {
            return Err(failure("to count forward don't make stride negative"));
        }
        (_, Some(end)) => (end - start) / stride + 1,
    };
    if count > MAX_ITEMS as i128 {
        return Err(failure(format!("with_sequence would give more than {MAX_ITEMS} items")));
    }
    Ok((0..count).map(|index| start + index * stride).collect())
}
