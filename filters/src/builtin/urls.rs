//! Filters on URLs.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use understudy_compat::codec::{Codec, Handler};
use understudy_compat::pattern::Pattern;
use understudy_compat::{Dict, Value, binary, dict};

use super::Filters;
use crate::call::Call;
use crate::error::{Error, Result, fail};
use crate::python::{self, methods};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'.').remove(b'-').remove(b'~');

pub(super) const FILTERS: Filters = &[("urlencode", encode), ("urlsplit", split), ("urldecode", decode)];

fn decode(call: &Call) -> Result<Value> {
    let [encoding, errors] = call.bind(["encoding", "errors"])?;
    let (codec, handler) = (Codec::named(encoding.str_or("utf-8")?)?, Handler::named(errors.str_or("replace")?)?);
    let mut text = String::new();
    for (is_ascii, run) in &call.str()?.replace('+', " ").chars().chunk_by(char::is_ascii) {
        let run: String = run.collect();
        text += &if is_ascii { codec.decode_with(&percent_decode_str(&run).collect_vec(), handler)? } else { run };
    }
    Ok(text.into())
}

fn encode(call: &Call) -> Result<Value> {
    let quote =
        |value: &Value| Ok::<_, Error>(percent_encode(&binary::to_bytes(&python::text(value)?), RESERVED).to_string());
    let pairs = match call.bare()?.input {
        Value::Dict(_) => methods::pairs(call.input)?,
        Value::List(_) | Value::Tuple(_) => call.input.clone(),
        _ => return Ok(quote(&call.data()?.into())?.replace("%2F", "/").into()),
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
    let ([query], parts) = (call.bind(["query"])?, parts(call.str()?)?);
    if let Some(port) = parts.get_str("port") {
        fail!("Port could not be cast to integer value as '{port}'");
    }
    match query.str_or("")? {
        "" => Ok(parts.into()),
        name => parts
            .get(name)
            .cloned()
            .ok_or_else(|| Error::other(format_args!("urlsplit: unknown URL component: {name}"))),
    }
}
