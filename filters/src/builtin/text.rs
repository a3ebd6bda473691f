//! Filters on text.

use std::collections::HashMap;

use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value, shell};

use super::Filters;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::python::{self, format, strings, time};

pub(super) const FILTERS: Filters = &[
    ("string", |call| Ok(call.bare()?.text()?.to_verbatim().into())),
    ("upper", |call| Ok(call.bare()?.text()?.to_uppercase().into())),
    ("lower", |call| Ok(call.bare()?.text()?.to_lowercase().into())),
    ("capitalize", |call| Ok(strings::capitalize(&call.bare()?.text()?).into())),
    ("title", title),
    ("trim", |call| strings::strip(call, true, true)),
    ("split", |call| strings::split(call, false)),
    ("center", |call| {
        Ok(strings::pad(&call.text()?, call.bind(["width"])?[0].size_or(80)?, " ", strings::center_margin))
    }),
    ("replace", replace),
    ("format", percent),
    ("indent", indent),
    ("truncate", truncate),
    ("wordwrap", wordwrap),
    ("comment", comment),
    ("wordcount", |call| Ok(Pattern::new(r"\w+")?.find_all(&call.bare()?.text()?).count().into())),
    ("quote", |call| Ok(shell::quote(&if call.bare()?.input.is_none() { "".into() } else { call.data()? }).into())),
    ("strftime", time::format_epoch),
    ("to_datetime", time::parse),
];

fn title(call: &Call) -> Result<Value> {
    let mut starts_word = true;
    Ok(strings::recase(&call.bare()?.text()?, |c| {
        std::mem::replace(&mut starts_word, c.is_whitespace() || "-({[<".contains(c))
    })
    .into())
}

fn replace(call: &Call) -> Result<Value> {
    let [old, new, count] = call.bind(["old", "new", "count"])?;
    strings::replace(&call.text()?, &python::text(old.required()?)?, &python::text(new.required()?)?, count.int_or(-1)?)
}

fn percent(call: &Call) -> Result<Value> {
    let values = match (call.args, call.named) {
        (args, []) => Value::tuple(args.to_vec()),
        ([], named) => named.iter().cloned().collect::<Dict>().into(),
        _ => fail!("can't handle positional and keyword arguments at the same time"),
    };
    format::percent(&call.text()?, &values).map(Value::from)
}

fn indent(call: &Call) -> Result<Value> {
    let [width, first, blank] = call.bind(["width", "first", "blank"])?;
    let margin = match width.given().and_then(Value::as_str) {
        Some(text) => text.to_owned(),
        None => " ".repeat(width.size_or(4)?),
    };
    let text = format!("{}\n", call.str()?);
    let lines = strings::lines(&text, false);
    python::check_size(lines.len().saturating_mul(margin.len()), python::MAX_TEXT)?;
    let each = lines.iter().enumerate().map(|(index, line)| {
        let is_indented = if index == 0 { first.flag() } else { blank.flag() || !line.is_empty() };
        format!("{}{line}", if is_indented { &margin } else { "" })
    });
    Ok(each.collect::<Vec<_>>().join("\n").into())
}

fn truncate(call: &Call) -> Result<Value> {
    let [length, cuts_words, end, leeway] = call.bind(["length", "killwords", "end", "leeway"])?;
    let (length, end) = (length.size_or(255)?, end.str_or("...")?);
    let Some(room) = length.checked_sub(end.chars().count()) else {
        fail!("expected length >= {}, got {length}", end.len())
    };
    if python::length(call.input)? <= length + leeway.size_or(5)? {
        return Ok(call.input.clone());
    }
    let kept: String = call.str()?.chars().take(room).collect();
    Ok(format!("{}{end}", kept.rsplit_once(' ').filter(|_| !cuts_words.flag()).map_or(&*kept, |(words, _)| words))
        .into())
}

fn wordwrap(call: &Call) -> Result<Value> {
    let [width, breaks_words, newline, at_hyphens] =
        call.bind(["width", "break_long_words", "wrapstring", "break_on_hyphens"])?;
    let width = width.size_or(79)?;
    if width == 0 {
        fail!("invalid width 0 (must be > 0)");
    }
    let chunk = Pattern::new(if at_hyphens.flag_or(true) {
        r"\s+|\S*?[^\d\W]{2}-(?=[^\d\W]-?[^\d\W])|\S+"
    } else {
        r"\s+|\S+"
    })?;
    let mut lines = Vec::new();
    for paragraph in strings::lines(call.str()?, false) {
        let mut line = String::new();
        for found in chunk.find_all(paragraph) {
            let mut word = found.as_str();
            while line.chars().count() + word.chars().count() > width {
                let mut keeps_space = false;
                if word.chars().count() > width && breaks_words.flag_or(true) {
                    let cut =
                        word.char_indices().nth(width.saturating_sub(line.chars().count())).map_or(0, |(at, _)| at);
                    let hyphen = word[..cut]
                        .rfind('-')
                        .filter(|at| at_hyphens.flag_or(true) && word[..*at].contains(|c| c != '-'));
                    let cut = hyphen.map_or(cut, |at| at + 1);
                    // Python keeps the space that fills a line before a word that is too long.
                    keeps_space = cut == 0;
                    line += &word[..cut];
                    word = &word[cut..];
                } else if line.is_empty() {
                    break;
                }
                let full = std::mem::take(&mut line);
                lines.extend(Some(if keeps_space { full } else { full.trim_end().into() }).filter(|it| !it.is_empty()));
                word = word.trim_start();
            }
            line += word;
        }
        lines.extend(Some(line.trim_end().to_owned()).filter(|line| !line.is_empty() || paragraph.trim().is_empty()));
    }
    Ok(lines.join(newline.str_or("\n")?).into())
}

fn comment(call: &Call) -> Result<Value> {
    let [style, newline, beginning, decoration, end, prefix, prefixes, postfix, postfixes] = call.bind([
        "style",
        "newline",
        "beginning",
        "decoration",
        "end",
        "prefix",
        "prefix_count",
        "postfix",
        "postfix_count",
    ])?;
    let styles = HashMap::from([
        ("plain", ["", "# ", ""]),
        ("erlang", ["", "% ", ""]),
        ("c", ["", "// ", ""]),
        ("cblock", ["/*", " * ", " */"]),
        ("xml", ["<!--", " - ", "-->"]),
    ]);
    let Some(usual) = styles.get(style.str_or("plain")?) else {
        fail!("the style of a comment is plain, erlang, c, cblock or xml")
    };
    let (newline, decoration) = (newline.str_or("\n")?, decoration.str_or(usual[1])?);
    let (bare, prefix) = (decoration.trim_end(), prefix.str_or(decoration.trim_end())?);
    let body = call.str()?.split(newline).map(|line| format!("{decoration}{line}")).collect::<Vec<_>>().join(newline);
    let body = body.replace(&format!("{decoration}{newline}"), &format!("{bare}{newline}"));
    let mut lines = Vec::from_iter(Some(beginning.str_or(usual[0])?).filter(|line| !line.is_empty()));
    if !prefix.is_empty() {
        lines.extend(vec![if prefix == newline { "" } else { prefix }; prefixes.size_or(1)?]);
    }
    lines.push(&body);
    lines.extend(vec![postfix.str_or(bare)?; postfixes.size_or(1)?]);
    lines.extend(Some(end.str_or(usual[2])?).filter(|line| !line.is_empty()));
    Ok(lines.join(newline).into())
}
