//! Filters to and from JSON, YAML, base64 and vault.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE};
use base64::{Engine, alphabet};
use understudy_compat::codec::{Codec, Handler};
use understudy_compat::rules::Rule;
use understudy_compat::yaml::{self, Flow};
use understudy_compat::{Dict, Text, Value, binary, dict, json, omit, redaction, vault};

use super::Filters;
use crate::call::{Arg, Call};
use crate::error::{Error, Result, fail};
use crate::python::{self, Bytes, vaulted};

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
    ("pprint", |call| match python::plain(call.bare()?.input)? {
        container @ (Value::Dict(_) | Value::List(_)) if call.templar.has(Rule::FilterResults) => {
            Ok(container.repr().into())
        }
        value => python::pretty::format(&value).map(Value::from),
    }),
    ("b64encode", encode),
    ("b64decode", decode),
    ("vault", seal),
    ("unvault", open),
    ("json_query community.general.json_query", query),
];

/// The profiles of ansible-core 2.19 differ only in tags, which values do not have here.
fn check_profile(profile: Arg) -> Result<()> {
    match profile.str_or("tagless")? {
        "tagless" | "legacy" | "inventory_legacy" => Ok(()),
        other => fail!("the JSON profile {other} is not supported: use tagless, legacy or inventory_legacy"),
    }
}

fn refuse_omit(call: &Call) -> Result<()> {
    if omit::is_within(call.input) {
        fail!("{}() cannot represent omit: leave the entry out with reject or selectattr", call.name);
    }
    Ok(())
}

fn redact(call: &Call, secrets: &[&str]) {
    if call.templar.has(Rule::SecretsAreRedacted) {
        secrets.iter().for_each(|secret| redaction::register(secret));
    }
}

fn from_json(call: &Call) -> Result<Value> {
    let [profile, strict] = call.bind_named(["profile", "strict"])?;
    check_profile(profile)?;
    Call { named: &[], ..*call }.bare()?;
    let text = call.str_or_bytes()?;
    if strict.flag_or(true) { json::parse(&text) } else { json::parse_lenient(&text) }.map_err(Error::other)
}

fn to_json(call: &Call, nice: bool) -> Result<Value> {
    let [indent, sort_keys, ascii, separators, profile, opens_vaults, marks_unsafe, allows_nan, skips_keys] = call
        .bind([
            "indent",
            "sort_keys",
            "ensure_ascii",
            "separators",
            "profile",
            "vault_to_text",
            "preprocess_unsafe",
            "allow_nan",
            "skipkeys",
        ])?;
    check_profile(profile)?;
    refuse_omit(call)?;
    let separators =
        match separators.given().filter(|_| !nice).map(python::items).transpose()?.as_deref().map(|it| &it[..]) {
            Some([comma, colon]) => Some((comma.to_string(), colon.to_string())),
            Some(_) => fail!("{}() needs two separators: one after an item, and one after a key", call.name),
            None => nice.then(|| (",".into(), ": ".into())),
        };
    let (indent, unit) = match indent.or(nice.then_some(4)) {
        Value::None => (None, Text::default()),
        Value::Str(unit) => (Some(1), unit),
        _ => (Some(indent.size_or(4)?), " ".into()),
    };
    let style = json::Style { indent, sort_keys: sort_keys.flag_or(nice), ascii: ascii.flag_or(true), separators };
    let data = match opens_vaults.flag_or(true) || call.templar.has(Rule::VaultsAreText) {
        true => python::plain(call.input)?,
        false => vaulted::plain_sealed(call.input, |envelope| dict! { "__ansible_vault" => envelope }.into())?,
    };
    let rules = JsonRules {
        marks_unsafe: marks_unsafe.flag(),
        allows_nan: allows_nan.flag_or(true),
        skips_keys: skips_keys.flag(),
    };
    Ok(Text::from(json::dump_indented(&rules.apply(&data)?, &style, &unit)).to_verbatim().into())
}

/// What becomes of values that JSON has no form for.
struct JsonRules {
    marks_unsafe: bool,
    allows_nan: bool,
    skips_keys: bool,
}

impl JsonRules {
    fn apply(&self, value: &Value) -> Result<Value> {
        match value {
            Value::Str(text) if self.marks_unsafe && text.is_unsafe() => {
                Ok(dict! { "__ansible_unsafe" => text }.into())
            }
            Value::Float(number) if !self.allows_nan && !number.is_finite() => {
                fail!("Out of range float values are not JSON compliant")
            }
            Value::Dict(entries) if entries.keys().any(|key| key.as_list().is_some()) => {
                if !self.skips_keys {
                    fail!("keys must be str, int, float, bool or None, not tuple");
                }
                self.apply(&entries.iter().filter(|(key, _)| key.as_list().is_none()).collect::<Dict>().into())
            }
            _ => python::map_children(value, |child| self.apply(child)),
        }
    }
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
    let [indent, width, flow, sort_keys, start, end, canonical, scalars, line_break, version] = call.bind([
        "indent",
        "width",
        "default_flow_style",
        "sort_keys",
        "explicit_start",
        "explicit_end",
        "canonical",
        "default_style",
        "line_break",
        "version",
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
        explicit_start: start.flag() || version.flag(),
        explicit_end: end.flag(),
        canonical: canonical.flag(),
        scalar_style: scalars.str_or("")?.chars().next(),
    };
    refuse_omit(call)?;
    let data = match call.templar.has(Rule::VaultsAreText) {
        true => vaulted::without_envelopes(python::plain(call.input)?)?,
        false => vaulted::plain_sealed(call.input, vaulted::sealed)?,
    };
    let mut text = yaml::dump(&data, &style);
    match version.given().map(|_| version.list()).transpose()? {
        Some([Value::Int(1), Value::Int(minor @ (1 | 2))]) => text.insert_str(0, &format!("%YAML 1.{minor}\n")),
        Some(_) => fail!("{}() can write the YAML versions (1, 1) and (1, 2)", call.name),
        None => {}
    }
    if let ending @ ("\r" | "\r\n") = line_break.str_or("\n")? {
        text = text.replace('\n', ending);
    }
    Ok(Text::from(text).to_verbatim().into())
}

fn from_yaml(call: &Call, all: bool) -> Result<Value> {
    if all && call.input.is_none() && call.templar.has(Rule::FilterResults) {
        return Ok(Vec::<Value>::new().into());
    }
    let Some(text) = call.bare()?.input.as_str() else { return Ok(call.input.clone()) };
    match &yaml::parse_all(text, &yaml::Tags::default()).map_err(Error::other)?[..] {
        documents if all => Ok(documents.iter().map(yaml::Node::to_value).collect()),
        [] => Ok(Value::None),
        [only] => Ok(only.to_value()),
        _ => fail!("expected a single document in the stream: use from_yaml_all"),
    }
}

fn encode(call: &Call) -> Result<Value> {
    let [encoding, url_safe] = call.bind(["encoding", "urlsafe"])?;
    let bytes = match call.input.downcast::<Bytes>() {
        Some(bytes) => bytes.0.clone(),
        None => Codec::named(encoding.str_or("utf-8")?)?.encode_with(&call.text()?, Handler::SurrogateEscape)?,
    };
    Ok(if url_safe.flag() { BASE64_URL_SAFE.encode(bytes) } else { BASE64_STANDARD.encode(bytes) }.into())
}

fn decode(call: &Call) -> Result<Value> {
    // Python takes spare bits in the last character, and spare padding.
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
    let ([encoding, url_safe], text) = (call.bind(["encoding", "urlsafe"])?, call.data()?);
    let mut text = if url_safe.flag() { text.replace('-', "+").replace('_', "/") } else { text.to_string() };
    text.retain(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    text.truncate(text.trim_end_matches('=').len().next_multiple_of(4));
    let bytes = LENIENT.decode(text).map_err(|error| Error::other(error).prefixed("b64decode: "))?;
    Ok(Codec::named(encoding.str_or("utf-8")?)?.decode_with(&bytes, Handler::SurrogateEscape)?.into())
}

fn seal(call: &Call) -> Result<Value> {
    let [secret, salt, id, wraps, old_id] = call.bind(["secret", "salt", "vault_id", "wrap_object", "vaultid"])?;
    redact(call, &[secret.str()?, &call.str_or_bytes()?]);
    let (plain, secret) = (binary::to_bytes(&call.str_or_bytes()?), secret.str()?.as_bytes());
    let id = Some(id.str_or(old_id.str_or("filter_default")?)?);
    let envelope = match salt.given() {
        Some(salt) if !salt.is_truthy() => fail!("Unable to encrypt: the salt is empty"),
        Some(salt) => vault::encrypt_with_salt(&plain, secret, id, salt.to_string().as_bytes()).into(),
        None => call.templar.impure("vault", || Ok(vault::encrypt(&plain, secret, id).into()))?,
    };
    Ok(if wraps.flag() { vaulted::sealed(envelope.to_string()) } else { envelope })
}

fn open(call: &Call) -> Result<Value> {
    let [secret, _] = call.bind(["secret", "vault_id"])?;
    let envelope = vaulted::envelope(call.input).map_or_else(|| call.text().map(|text| text.to_string()), Ok)?;
    if !vault::is_encrypted(envelope.as_bytes()) {
        return Ok(envelope.into());
    }
    let plain = vault::decrypt(envelope.as_bytes(), secret.str()?.as_bytes())
        .map_err(|error| Error::other(error).prefixed("Unable to decrypt: "))?;
    let plain = binary::to_text(&plain);
    redact(call, &[secret.str()?, &plain]);
    Ok(plain.into())
}

/// Python's JMESPath reads a literal that is not JSON, such as `` `web` ``, as text.
fn with_json_literals(mut rest: &str) -> String {
    let mut query = String::new();
    while let Some(at) = rest.find(['`', '\'', '"']) {
        let (mark, inside) = (rest.as_bytes()[at], &rest[at + 1..]);
        let mut is_escaped = false;
        let closes = |byte: u8| {
            let was_escaped = is_escaped;
            is_escaped = !was_escaped && byte == b'\\';
            !was_escaped && byte == mark
        };
        let Some(end) = inside.bytes().position(closes) else { break };
        let (body, next) = (&inside[..end], at + end + 2);
        match mark == b'`' && json::parse(&body.replace("\\`", "`")).is_err() {
            true => query.extend([&rest[..at], "`\"", body.trim_start(), "\"`"]),
            false => query += &rest[..next],
        }
        rest = &rest[next..];
    }
    query + rest
}

fn query(call: &Call) -> Result<Value> {
    let source = call.bind(["expr"])?[0].str()?;
    if source.matches(['(', '[', '{', '!', '|', '&', '.']).count() > MAX_QUERY_NESTING {
        fail!("json_query takes at most {MAX_QUERY_NESTING} steps in one query");
    }
    let data = python::plain(call.input)?;
    let found = jmespath::compile(&with_json_literals(source))
        .and_then(|query| query.search(&data))
        .map_err(|error| Error::other(error).prefixed("JMESPathError in json_query filter plugin: "))?;
    json::parse(&found.to_string()).map_err(Error::other)
}
