//! The filters of openshift-ansible's `lib_utils` role.

use base64::Engine;
use itertools::Itertools;
use understudy_compat::{Dict, Value, dict, json, literal, yaml};

use super::{Filters, certificates, urls};
use crate::Random;
use crate::call::{Arg, Call};
use crate::error::{Error, Result, fail};
use crate::python::{self, methods};

pub(super) const FILTERS: Filters = &[
    ("oo_collect", collect),
    ("oo_select_keys", |call| select_keys(call.input, call.only("keys")?).map(Value::from)),
    ("oo_select_keys_from_list", select_keys_from_list),
    ("oo_prepend_strings_in_list", prepend),
    ("oo_dict_to_list_of_dict", dict_to_list),
    ("oo_split", split),
    ("oo_dict_to_keqv_list", assignments),
    ("oo_selector_to_string_list", |call| joined_pairs(call.bare()?.input, "=").map(Value::from)),
    ("oo_list_to_dict", |call| split_pairs(&call.items()?, call.bind(["separator"])?[0].str_or("=")?)),
    ("map_from_pairs", |call| {
        split_pairs(
            &call.str()?.split(',').filter(|_| call.input.is_truthy()).map(Value::from).collect_vec(),
            call.bind(["delim"])?[0].str_or("=")?,
        )
    }),
    ("map_to_pairs", |call| {
        if call.input.as_str() == Some("") {
            Ok("".into())
        } else {
            Ok(joined_pairs(call.input, call.bind(["delim"])?[0].str_or("=")?)?.join(",").into())
        }
    }),
    ("oo_parse_named_certificates", certificates::named_certificates),
    ("oo_parse_certificate_san", certificates::alternative_names),
    ("oo_generate_secret", secret),
    ("oo_random_word", random_word),
    ("oo_image_tag_to_rpm_version", rpm_version),
    ("oo_hostname_from_url", hostname),
    ("oo_loadbalancer_frontends", frontends),
    ("oo_loadbalancer_backends", backends),
    ("to_padded_yaml", padded_yaml),
    ("oo_filter_sa_secrets", token_secret),
    ("oo_l_of_d_to_csv", json_list),
    ("oo_etcd_host_urls", etcd_urls),
    ("mutate_htpass_provider", htpasswd_providers),
    ("oo_oreg_image", registry_image),
    ("oo_list_of_dict_to_dict_from_key", keyed),
];

fn list<'a>(value: &'a Value, complaint: &str) -> Result<&'a [Value]> {
    if let Value::List(items) = value {
        crate::trace::add_work(items.len());
        Ok(items)
    } else {
        fail!("{complaint}")
    }
}

fn text<'a>(call: &Call<'a>) -> Result<&'a str> {
    call.input.as_str().ok_or_else(|| Error::other("|failed expects a string or unicode"))
}

fn required(owner: &Value, path: &[&str]) -> Result<Value> {
    path.iter().try_fold(owner.clone(), |owner, step| python::settle(python::item(&owner, &(*step).into())?))
}

/// `None` where a step of the dotted path is missing.
fn dig(item: &Value, path: &str) -> Result<Value> {
    let mut reached = item.clone();
    for step in path.split('.').map(Value::from) {
        let is_mapping = python::is_mapping(&reached);
        if !is_mapping && python::contains(&reached, &step)? {
            fail!("{} indices must be integers", reached.type_name());
        }
        match python::entry(&reached, &step)? {
            Some(next) => reached = next,
            None => return Ok(Value::None),
        }
    }
    Ok(reached)
}

fn collect(call: &Call) -> Result<Value> {
    let [attribute, filters] = call.bind(["attribute", "filters"])?;
    let items = list(call.input, "lib_utils_oo_collect expects to filter on a List")?;
    if !attribute.flag() {
        fail!("lib_utils_oo_collect expects attribute to be set");
    }
    let no_filters = Dict::new();
    let Some(filters) = filters.given().map_or(Some(&no_filters), Value::as_dict) else {
        fail!("lib_utils_oo_collect expects filter to be a dict")
    };
    let mut found = Vec::new();
    collect_into(&mut found, items, attribute.str()?, filters)?;
    Ok(found.into())
}

/// What nested lists give comes first.
fn collect_into(found: &mut Vec<Value>, items: &[Value], path: &str, filters: &Dict) -> Result<()> {
    items.iter().filter_map(Value::as_list).try_for_each(|nested| collect_into(found, nested, path, filters))?;
    for item in items.iter().filter(|item| item.as_list().is_none()) {
        let verdicts = filters.iter().map(|(path, wanted)| python::equal(&dig(item, &path.to_string())?, wanted));
        if !verdicts.collect::<Result<Vec<_>>>()?.contains(&false) {
            found.extend(Some(dig(item, path)?).filter(|value| !value.is_none()));
        }
    }
    Ok(())
}

fn select_keys(mapping: &Value, keys: &Value) -> Result<Vec<Value>> {
    if !python::is_mapping(mapping) {
        fail!("|lib_utils_oo_select_keys failed expects to filter on a dict or object");
    }
    let keys = list(keys, "|lib_utils_oo_select_keys failed expects first param is a list")?;
    keys.iter().filter_map(|key| python::key(key).and_then(|key| python::entry(mapping, &key)).transpose()).collect()
}

fn select_keys_from_list(call: &Call) -> Result<Value> {
    let (mappings, keys) = (
        list(call.input, "|lib_utils_oo_select_keys_from_list failed expects to filter on a list")?,
        call.only("keys")?,
    );
    list(keys, "|lib_utils_oo_select_keys_from_list failed expects first param is a list")?;
    mappings.iter().map(|mapping| select_keys(mapping, keys)).flatten_ok().collect()
}

fn prepend(call: &Call) -> Result<Value> {
    let [prefix] = call.bind(["prepend"])?;
    let items = list(call.input, "|failed expects first param is a list")?;
    items
        .iter()
        .map(|item| match item.as_str() {
            Some(text) => Ok([prefix.str()?, text].concat()),
            None => fail!("|failed expects first param is a list of strings"),
        })
        .collect()
}

fn not_a_dict(value: &Value) -> Error {
    Error::other(format_args!(
        "|failed expects first param is a dict. Got {value}. Type: <class '{}'>",
        value.type_name()
    ))
}

fn dict_to_list(call: &Call) -> Result<Value> {
    let [key_title, value_title] = call.bind(["key_title", "value_title"])?;
    let entries = call.input.as_dict().ok_or_else(|| not_a_dict(call.input))?;
    Ok(entries
        .iter()
        .map(|(key, value)| dict! { key_title.or("key") => key, value_title.or("value") => value })
        .collect())
}

fn split(call: &Call) -> Result<Value> {
    let separator = call.bind(["separator"])?[0].or(",");
    if call.input.as_list().is_some() {
        Ok(call.input.clone())
    } else {
        python::strings::split(&Call { args: &[separator], named: &[], ..*call }, false)
    }
}

fn joined_pairs(mapping: &Value, between: &str) -> Result<Vec<String>> {
    python::entries(mapping)?.iter().map(|(key, value)| Ok(format!("{key}{between}{}", python::text(value)?))).collect()
}

fn assignments(call: &Call) -> Result<Value> {
    let mapping = call.bare()?.input.as_str().and_then(literal::parse).unwrap_or_else(|| call.input.clone());
    if python::is_mapping(&mapping) {
        joined_pairs(&mapping, "=").map(Value::from)
    } else {
        Err(not_a_dict(call.input))
    }
}

fn split_pairs(items: &[Value], between: &str) -> Result<Value> {
    methods::dict_from_pairs(
        &items.iter().map(|item| Ok(python::text(item)?.split(between).collect())).collect::<Result<Vec<Value>>>()?,
    )
    .map(Value::from)
}

fn secret(call: &Call) -> Result<Value> {
    let Ok(length) = call.bare()?.subject().size() else { fail!("|failed expects num_bytes is int") };
    call.templar.impure(call.name, || {
        let mut bytes = vec![0; length];
        getrandom::fill(&mut bytes).map_err(Error::other)?;
        Ok(base64::prelude::BASE64_STANDARD.encode(bytes).into())
    })
}

fn random_word(call: &Call) -> Result<Value> {
    let alphabet =
        call.bind(["source"])?[0].str_or("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")?;
    call.templar.impure(call.name, || Ok(Random::new(&Value::None)?.word(alphabet, call.subject().size()?)?.into()))
}

fn rpm_version(call: &Call) -> Result<Value> {
    let ([with_dash], tag) = (call.bind(["include_dash"])?, text(call)?);
    let version = tag.strip_prefix('v').and_then(|rest| rest.split('-').next()).unwrap_or(tag);
    let needs_dash = with_dash.flag() && !version.is_empty() && !version.starts_with('-');
    Ok([if needs_dash { "-" } else { "" }, version].concat().into())
}

fn hostname(call: &Call) -> Result<Value> {
    let parts = urls::parts(text(call.bare()?)?)?;
    Ok(parts.get(if parts.is_true("netloc") { "netloc" } else { "path" }).into())
}

/// The name and port of each service that the load balancer fronts.
fn services<'a>(call: &Call<'a>) -> Result<(Vec<(&'static str, &'a Value)>, Arg<'a>)> {
    let [servers, uses_nuage, nuage_port] = call.bind(["servers_hostvars", "use_nuage", "nuage_rest_port"])?;
    let Some(uses_nuage) = uses_nuage.or(false).to_switch() else {
        fail!("invalid truth value {}", uses_nuage.or(false).repr())
    };
    let nuage = nuage_port.given().filter(|_| uses_nuage).map(|port| ("nuage-monitor", port));
    Ok((std::iter::once(("atomic-openshift-api", call.input)).chain(nuage).collect(), servers))
}

fn frontends(call: &Call) -> Result<Value> {
    let each = services(call)?.0.into_iter().map(|(name, port)| {
        dict! {
            "name" => name,
            "mode" => "tcp",
            "options" => vec!["tcplog"],
            "binds" => vec![format!("*:{port}")],
            "default_backend" => name,
        }
    });
    Ok(each.collect())
}

fn backends(call: &Call) -> Result<Value> {
    let (services, hosts) = services(call)?;
    let addresses: Vec<Value> = python::items(hosts.required()?)?
        .iter()
        .map(|host| required(host, &["openshift", "common", "ip"]))
        .try_collect()?;
    let each = services.into_iter().map(|(name, port)| {
        let server = |(index, ip)| {
            dict! { "name" => format!("master{index}"), "address" => format!("{ip}:{port}"), "opts" => "check" }
        };
        let servers: Value = addresses.iter().enumerate().map(server).collect();
        dict! { "name" => name, "mode" => "tcp", "option" => "tcplog", "balance" => "source", "servers" => servers }
    });
    Ok(each.collect())
}

fn padded_yaml(call: &Call) -> Result<Value> {
    let [level, indent, width] = call.bind(["level", "indent", "width"])?;
    if call.input.is_none() || call.input.as_str() == Some("") {
        return Ok("".into());
    }
    let (indent, width) = (indent.size_or(2)?, Some(width.size_or(80)?));
    let margin = level.size_or(0)? * indent;
    python::check_size(margin, python::MAX_ITEMS)?;
    let text = yaml::dump(
        &python::vaulted::plain_sealed(call.input, python::vaulted::sealed)?,
        &yaml::Style { indent: Some(indent), width, ..Default::default() },
    );
    Ok(text.lines().map(|line| ["\n", &" ".repeat(margin), line].concat()).collect::<String>().into())
}

fn token_secret(call: &Call) -> Result<Value> {
    let hint = call.bind(["secret_hint"])?[0].or("-token-");
    for secret in call.items()?.iter() {
        let name = required(secret, &["name"])?;
        if python::contains(&name, &hint)? {
            return Ok(name);
        }
    }
    Ok(Value::None)
}

fn json_list(call: &Call) -> Result<Value> {
    let style = json::Style { ascii: true, ..Default::default() };
    Ok(python::items(&python::plain(call.bare()?.input)?)?.iter().map(|item| json::dump(item, &style)).join(",").into())
}

fn etcd_urls(call: &Call) -> Result<Value> {
    let [uses_tls, port] = call.bind(["use_ssl", "port"])?;
    let scheme = if uses_tls.flag_or(true) { "https" } else { "http" };
    call.items()?.iter().map(|host| Ok(format!("{scheme}://{}:{}", python::text(host)?, port.or(2379)))).collect()
}

fn htpasswd_providers(call: &Call) -> Result<Value> {
    let mut entries = call.bare()?.items()?.to_vec();
    for provider in entries.iter_mut().filter_map(|entry| entry.as_dict_mut()?.get_mut("provider")) {
        if required(provider, &["kind"])?.as_str() == Some("HTPasswdPasswordIdentityProvider")
            && let Some(settings) = provider.as_dict_mut()
        {
            settings.retain(|key, _| !matches!(key.as_str(), Some("filename" | "fileName" | "file_name")));
            settings.insert("file", "/etc/origin/master/htpasswd");
        }
    }
    Ok(entries.into())
}

fn registry_image(call: &Call) -> Result<Value> {
    let url = call.bind(["oreg_url"])?[0].str()?;
    let registry = url.rsplitn(3, '/').last().unwrap_or(url);
    if url != "None" && !url.contains('/') {
        fail!("oreg_url malformed: {url}");
    }
    if !registry.contains('.') {
        return Ok(call.input.clone());
    }
    match call.str()?.split('/').collect_vec()[..] {
        [_, project, image, ..] => Ok([registry, project, image].join("/").into()),
        _ => fail!("default image dictionary malformed, do not adjust this value."),
    }
}

fn keyed(call: &Call) -> Result<Value> {
    let name = call.only("keyname")?;
    let items = call.items()?;
    let each = items
        .iter()
        .filter(|_| !name.is_none())
        .map(|item| Ok((python::key(&python::entries(item)?.get_key(name).into())?, item)));
    each.collect::<Result<Dict>>().map(Value::from)
}
