//! Filters to and from JSON, YAML, base64 and vault.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use understudy_compat::yaml::{self, Flow};
use understudy_compat::{Object, ObjectError, Text, Value, binary, json, vault};

use super::Filters;
use crate::call::{Arg, Call};
use crate::error::{Error, Result, fail};
use crate::python;

const MAX_QUERY_NESTING: usize = 64;

pub(super) const FILTERS: Filters = &[
    ("to_json", |call| to_json(call, false)),
    ("to_nice_json", |call| to_json(call, true)),
    ("tojson", html_safe_json),
    ("from_json", from_json),
    ("to_yaml", |call| to_yaml(call, Flow::Leaves, 2)),
    ("to_nice_yaml", |call| to_yaml(call, Flow::Never, 4)),
    ("from_yaml", |call| from_yaml(call, false)),
    ("from_yaml_all", |call| from_yaml(call, true)),
    ("pprint", |call| python::pretty::format(&python::plain(call.bare()?.input)?).map(Value::from)),
    ("b64encode", encode),
    ("b64decode", decode),
    ("vault", seal),
    ("unvault", open),
    ("json_query community.general.json_query", query),
];

/// What `vault(wrap_object=true)` gives: an envelope that `to_yaml` writes as `!vault`.
#[derive(Debug)]
struct Envelope(String);

impl Object for Envelope {
    fn type_name(&self) -> &'static str {
        "AnsibleVaultEncryptedUnicode"
    }

    fn to_plain(&self) -> std::result::Result<Value, ObjectError> {
        Ok(self.0.as_str().into())
    }

    fn ciphertext(&self) -> Option<String> {
        Some(self.0.clone())
    }
}

/// The profiles of ansible-core 2.19 differ only in tags, which values do not have here.
fn check_profile(profile: Arg) -> Result<()> {
    match profile.str_or("tagless")? {
        "tagless" | "legacy" | "inventory_legacy" => Ok(()),
        other => fail!("the JSON profile {other} is not supported: use tagless, legacy or inventory_legacy"),
    }
}

fn from_json(call: &Call) -> Result<Value> {
    check_profile(call.bind(["profile"])?[0])?;
    json::parse(call.str()?).map_err(Error::other)
}

fn to_json(call: &Call, nice: bool) -> Result<Value> {
    let [indent, sort_keys, ascii, separators, profile, ..] = call.bind([
        "indent",
        "sort_keys",
        "ensure_ascii",
        "separators",
        "profile",
        "vault_to_text",
        "preprocess_unsafe",
    ])?;
    check_profile(profile)?;
    let separators = match separators.given().and_then(Value::as_list) {
        Some([comma, colon]) if !nice => Some((comma.to_string(), colon.to_string())),
        _ => None,
    };
    let indent =
        (indent.given().is_some() || (nice && indent.value.is_none())).then(|| indent.size_or(4)).transpose()?;
    let style = json::Style { indent, sort_keys: sort_keys.flag_or(nice), ascii: ascii.flag_or(true), separators };
    Ok(Text::from(json::dump(&python::plain(call.input)?, &style)).to_verbatim().into())
}

fn html_safe_json(call: &Call) -> Result<Value> {
    let [indent] = call.bind(["indent"])?;
    let style = json::Style {
        indent: indent.given().map(|_| indent.size()).transpose()?,
        sort_keys: true,
        ascii: true,
        separators: None,
    };
    let text = json::dump(&python::plain(call.input)?, &style);
    Ok(super::html::markup("<>&'".chars().fold(text, |text, c| text.replace(c, &format!("\\u{:04x}", c as u32)))))
}

fn to_yaml(call: &Call, usual_flow: Flow, usual_indent: i64) -> Result<Value> {
    let [indent, width, flow, sort_keys, start, end, canonical, scalars] = call.bind([
        "indent",
        "width",
        "default_flow_style",
        "sort_keys",
        "explicit_start",
        "explicit_end",
        "canonical",
        "default_style",
    ])?;
    let style = yaml::Style {
        literal_lines: false,
        indent: Some(indent.size_or(usual_indent)?),
        width: width
            .given()
            .map(|_| width.number().map(|width| if width < 0.0 { usize::MAX } else { width as usize }))
            .transpose()?,
        flow: flow.given().map_or(usual_flow, |flow| if flow.is_truthy() { Flow::Always } else { Flow::Never }),
        keep_order: !sort_keys.flag_or(true),
        ascii: false,
        explicit_start: start.flag(),
        explicit_end: end.flag(),
        canonical: canonical.flag(),
        scalar_style: scalars.str_or("")?.chars().next(),
    };
    Ok(Text::from(yaml::dump(&python::plain(call.input)?, &style)).to_verbatim().into())
}

fn from_yaml(call: &Call, all: bool) -> Result<Value> {
    let Some(text) = call.bare()?.input.as_str() else { return Ok(call.input.clone()) };
    match &yaml::parse_all(text, &yaml::Tags::default()).map_err(Error::other)?[..] {
        documents if all => Ok(documents.iter().map(yaml::Node::to_value).collect()),
        [] => Ok(Value::None),
        [only] => Ok(only.to_value()),
        _ => fail!("expected a single document in the stream: use from_yaml_all"),
    }
}

/// Whether the encoding is UTF-16-LE, which Windows wants, and not UTF-8.
fn is_wide(name: &str) -> Result<bool> {
    match name.to_lowercase().replace(['-', '_'], "").as_str() {
        "utf8" | "ascii" => Ok(false),
        "utf16le" => Ok(true),
        _ => fail!("the encoding {name} is not supported: use utf-8 or utf-16-le"),
    }
}

fn encode(call: &Call) -> Result<Value> {
    let ([encoding, url_safe], text) = (call.bind(["encoding", "urlsafe"])?, call.text()?);
    let bytes = if is_wide(encoding.str_or("utf-8")?)? {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    } else {
        binary::to_bytes(&text)
    };
    Ok(if url_safe.flag() { base64::prelude::BASE64_URL_SAFE.encode(bytes) } else { BASE64_STANDARD.encode(bytes) }
        .into())
}

fn decode(call: &Call) -> Result<Value> {
    let [encoding, url_safe] = call.bind(["encoding", "urlsafe"])?;
    let mut text =
        if url_safe.flag() { call.text()?.replace('-', "+").replace('_', "/") } else { call.text()?.to_string() };
    text.retain(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    let bytes = BASE64_STANDARD.decode(text).map_err(|error| Error::other(error).prefixed("b64decode: "))?;
    if !is_wide(encoding.str_or("utf-8")?)? {
        return Ok(binary::to_text(&bytes).into());
    }
    Ok(String::from_utf16_lossy(&bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect::<Vec<_>>())
        .into())
}

fn seal(call: &Call) -> Result<Value> {
    let [secret, salt, id, wraps] = call.bind(["secret", "salt", "vault_id", "wrap_object"])?;
    let (plain, secret) = (binary::to_bytes(call.str()?), secret.str()?.as_bytes());
    let id = Some(id.str_or("filter_default")?);
    let envelope = match salt.given() {
        Some(salt) if !salt.is_truthy() => fail!("Unable to encrypt: the salt is empty"),
        Some(salt) => vault::encrypt_with_salt(&plain, secret, id, salt.to_string().as_bytes()).into(),
        None => call.templar.impure("vault", || Ok(vault::encrypt(&plain, secret, id).into()))?,
    };
    Ok(if wraps.flag() { Value::Object(Arc::new(Envelope(envelope.to_string()))) } else { envelope })
}

fn open(call: &Call) -> Result<Value> {
    let [secret, _] = call.bind(["secret", "vault_id"])?;
    let sealed = if let Value::Object(object) = call.input { object.ciphertext() } else { None };
    let envelope = sealed.map_or_else(|| call.text().map(|text| text.to_string()), Ok)?;
    if !vault::is_encrypted(envelope.as_bytes()) {
        return Ok(envelope.into());
    }
    let plain = vault::decrypt(envelope.as_bytes(), secret.str()?.as_bytes())
        .map_err(|error| Error::other(error).prefixed("Unable to decrypt: "))?;
    Ok(binary::to_text(&plain).into())
}

fn query(call: &Call) -> Result<Value> {
    let source = call.bind(["expr"])?[0].str()?;
    if source.matches(['(', '[', '{', '!', '|', '&', '.']).count() > MAX_QUERY_NESTING {
        fail!("json_query takes at most {MAX_QUERY_NESTING} steps in one query");
    }
    let data = python::plain(call.input)?;
    let found = jmespath::compile(source)
        .and_then(|query| query.search(&data))
        .map_err(|error| Error::other(error).prefixed("JMESPathError in json_query filter plugin: "))?;
    json::parse(&found.to_string()).map_err(Error::other)
}
