//! Filters for HTML, and the mark that keeps text from being escaped twice.

use understudy_compat::pattern::Pattern;
use understudy_compat::{Flavor, Text, Value};

use super::Filters;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::python;

pub(super) const FILTERS: Filters = &[
    ("safe", |call| Ok(markup(call.bare()?.text()?))),
    ("escape e", |call| escaped(call.bare()?.input)),
    ("forceescape", |call| Ok(markup(entities(&call.bare()?.text()?)))),
    ("striptags", strip_tags),
    ("xmlattr", xml_attributes),
    ("urlize", link_addresses),
];

/// A host name after a scheme or `www.`, one with a well-known ending, or an IP address; then a port and a path.
const WEB_ADDRESS: &str = concat!(
    r"(?i)(?:(?:https?://|www\.)(?:[\w%-]+\.)*(?:[a-z]{2,63}|xn--[\w%]{2,59})",
    r"|(?:[\w%-]{2,63}\.)+(?:com|edu|gov|info|int|mil|net|org)",
    r"|https?://(?:\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\]))(?::\d{1,5})?(?:[/?#]\S*)?$",
);
const BRACKETS: [(&str, &str); 2] = [("(", ")"), ("&lt;", "&gt;")];

pub(crate) fn markup(text: impl Into<Text>) -> Value {
    text.into().with_flavor(Flavor::Markup).into()
}

pub(crate) fn is_markup(value: &Value) -> bool {
    matches!(value, Value::Str(text) if text.flavor() == Flavor::Markup)
}

/// The value's text, fit for HTML.
pub(crate) fn escaped(value: &Value) -> Result<Value> {
    Ok(if is_markup(value) { value.clone() } else { markup(entities(&python::text(value)?)) })
}

fn entities(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('\'', "&#39;").replace('"', "&#34;")
}

fn strip_tags(call: &Call) -> Result<Value> {
    let (text, _) = Pattern::new("(?s)<!--.*?-->|<.*?>")?.sub("", &call.bare()?.text()?, 0)?;
    Ok(html_escape::decode_html_entities(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into())
}

fn xml_attributes(call: &Call) -> Result<Value> {
    let mut out = String::new();
    for (name, value) in
        python::entries(call.input)?.iter().filter(|(_, value)| !matches!(value, Value::None | Value::Undefined(_)))
    {
        if name.to_string().contains(|c: char| c.is_whitespace() || "/>=".contains(c)) {
            fail!("Invalid character in attribute name: {}", name.repr());
        }
        out += &format!(" {}=\"{}\"", escaped(name)?, escaped(value)?);
    }
    Ok((if call.bind(["autospace"])?[0].flag_or(true) { &out } else { out.trim_start() }).into())
}

fn link_addresses(call: &Call) -> Result<Value> {
    let [limit, no_follow, target, rel, schemes] =
        call.bind(["trim_url_limit", "nofollow", "target", "rel", "extra_schemes"])?;
    let (limit, schemes) = (limit.size_or(python::MAX_ITEMS as i64)?, schemes.given().map(|_| schemes.list()));
    let schemes = schemes.transpose()?.unwrap_or_default().iter().map(Value::to_string).collect::<Vec<_>>();
    let relations = rel.str_or("")?.split_whitespace().chain(no_follow.flag().then_some("nofollow"));
    let relations = std::collections::BTreeSet::from_iter(relations.chain(["noopener"]));
    let mut attributes = format!(" rel=\"{}\"", entities(&Vec::from_iter(relations).join(" ")));
    if target.flag() {
        attributes += &format!(" target=\"{}\"", escaped(target.required()?)?);
    }
    let (web, mail) = (Pattern::new(WEB_ADDRESS)?, Pattern::new(r"\S+@\w[\w.-]*\.\w+$")?);
    let link = |word: &str| {
        let mailbox = word.strip_prefix("mailto:");
        if web.matches_start(word) {
            let scheme = if word.starts_with("http://") || word.starts_with("https://") { "" } else { "https://" };
            let shown = word.char_indices().nth(limit).map_or(word.into(), |(at, _)| format!("{}...", &word[..at]));
            format!("<a href=\"{scheme}{word}\"{attributes}>{shown}</a>")
        } else if let Some(mailbox) = mailbox
            .or(Some(word).filter(|word| !word.contains(':') && !word.starts_with('@') && !word.starts_with("www.")))
            .filter(|mailbox| mail.matches_start(mailbox))
        {
            format!("<a href=\"mailto:{mailbox}\">{mailbox}</a>")
        } else if schemes.iter().any(|scheme| word.len() > scheme.len() && word.starts_with(scheme)) {
            format!("<a href=\"{word}\"{attributes}>{word}</a>")
        } else {
            word.to_owned()
        }
    };
    let text = escaped(call.input)?.to_string();
    let each = text.split_inclusive(char::is_whitespace).map(|word| {
        let (start, end) = without_punctuation(word);
        [&word[..start], &link(&word[start..end]), &word[end..]].concat()
    });
    Ok(each.collect::<String>().into())
}

/// Where an address within a word starts and ends. A bracket that the address opened belongs to it.
fn without_punctuation(word: &str) -> (usize, usize) {
    let mut core = word.trim_end();
    while let Some(rest) = BRACKETS.iter().find_map(|(open, _)| core.strip_prefix(open)) {
        core = rest;
    }
    let start = word.trim_end().len() - core.len();
    while let Some(rest) = [")", "&gt;", ".", ","].iter().find_map(|mark| core.strip_suffix(mark)) {
        core = rest;
    }
    let mut end = start + core.len();
    for (open, close) in BRACKETS {
        let (opened, closed) = (word[start..end].matches(open).count(), word[start..end].matches(close).count());
        let wanted = if opened > closed { opened } else { 0 };
        end += word[end..].match_indices(close).take(wanted).last().map_or(0, |(at, _)| at + close.len());
    }
    (start, end)
}
