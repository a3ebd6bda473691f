//! Filters on URLs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value, dict};

use super::Filters;
use crate::call::Call;
use crate::error::{Error, Result, fail};
use crate::python::{self, methods};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');

pub(super) const FILTERS: Filters = &[
    ("urlencode", encode),
    ("urlsplit", split),
    ("urldecode", |call| Ok(percent_decode_str(&call.bare()?.str()?.replace('+', " ")).decode_utf8_lossy().into())),
];

fn encode(call: &Call) -> Result<Value> {
    let quote = |value: &Value| Ok::<_, Error>(utf8_percent_encode(&python::text(value)?, RESERVED).to_string());
    let pairs = match call.bare()?.input {
        Value::Dict(_) => methods::pairs(call.input)?,
        Value::List(_) | Value::Tuple(_) => call.input.clone(),
        other => return Ok(quote(other)?.replace("%2F", "/").into()),
    };
    let each = pairs.as_list().unwrap_or_default().iter().map(|pair| match &python::items(pair)?[..] {
        [name, value] => Ok(format!("{}={}", quote(name)?, quote(value)?)),
        _ => fail!("urlencode needs pairs of a name and a value"),
    });
    Ok(each.collect::<Result<Vec<_>>>()?.join("&").replace("%20", "+").into())
}

/// What Python's `urlsplit` finds.
pub(super) fn parts(url: &str) -> Result<Dict> {
    let url = &url.trim_start_matches(|c| c <= ' ').replace(['\t', '\r', '\n'], "");
    let found = Pattern::new(r"(?s)(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?")?
        .search(url);
    let [scheme, location, path, query, fragment] =
        [1, 2, 3, 4, 5].map(|group| found.as_ref().and_then(|found| found.group(group)).unwrap_or_default());
    let (user, address) = location.rsplit_once('@').map_or((None, location), |(user, address)| (Some(user), address));
    let bracketed = address.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (host, port) = bracketed.or_else(|| address.split_once(':')).unwrap_or((address, ""));
    let port = Some(port.trim_start_matches(':'))
        .filter(|port| !port.is_empty())
        .map(|port| port.parse::<u16>().map_or(port.into(), Value::from));
    Ok(dict! {
        "fragment" => fragment,
        "hostname" => Some(host.to_lowercase()).filter(|host| !host.is_empty()),
        "netloc" => location,
        "password" => user.and_then(|user| user.split_once(':')).map(|(_, password)| password),
        "path" => path,
        "port" => port,
        "query" => query,
        "scheme" => scheme.to_lowercase(),
        "username" => user.and_then(|user| user.split(':').next()),
    })
}

fn split(call: &Call) -> Result<Value> {
    let parts = parts(call.str()?)?;
    if let Some(port) = parts.get_str("port") {
        fail!("Port could not be cast to integer value as '{port}'");
    }
    match call.bind(["query"])?[0].str_or("")? {
        "" => Ok(parts.into()),
        name => parts
            .get(name)
            .cloned()
            .ok_or_else(|| Error::other(format_args!("urlsplit: unknown URL component: {name}"))),
    }
}
