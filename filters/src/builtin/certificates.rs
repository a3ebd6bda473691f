//! The `lib_utils` filters that read X.509 certificates.

use std::net::IpAddr;
use std::path::Path;

use itertools::Itertools;
use understudy_compat::{Dict, Value};
use x509_parser::extensions::GeneralName;
use x509_parser::pem::Pem;

use super::paths::basename;
use crate::call::Call;
use crate::error::{Result, fail};
use crate::{python, trace};

struct Names {
    common: Option<String>,
    /// Each with whether it is a DNS name.
    alternative: Vec<(String, bool)>,
}

fn names(pem: &[u8]) -> Option<Names> {
    let block =
        Pem::iter_from_buffer(pem).map_while(|block| block.ok()).find(|block| block.label.ends_with("CERTIFICATE"))?;
    let certificate = block.parse_x509().ok()?;
    let common = certificate.subject().iter_common_name().next().and_then(|name| name.as_str().ok()).map(String::from);
    let listed =
        certificate.subject_alternative_name().ok()?.map_or(&[][..], |extension| &extension.value.general_names);
    Some(Names {
        common,
        alternative: listed.iter().map(|name| (spelled(name), matches!(name, GeneralName::DNSName(_)))).collect(),
    })
}

/// As OpenSSL prints it, less the label of a DNS name or an address.
fn spelled(name: &GeneralName) -> String {
    match name {
        GeneralName::DNSName(name) => name.to_string(),
        GeneralName::IPAddress(bytes) => match <[u8; 4]>::try_from(*bytes) {
            Ok(octets) => IpAddr::from(octets).to_string(),
            Err(_) => bytes.as_chunks().0.iter().map(|pair| format!("{:X}", u16::from_be_bytes(*pair))).join(":"),
        },
        GeneralName::RFC822Name(address) => format!("email:{address}"),
        GeneralName::URI(uri) => format!("URI:{uri}"),
        other => other.to_string(),
    }
}

pub(super) fn alternative_names(call: &Call) -> Result<Value> {
    let Some(names) = call.bare()?.input.as_str().and_then(|pem| names(pem.as_bytes())) else {
        fail!("|failed to parse certificate")
    };
    Ok(names.alternative.into_iter().map(|(name, _)| name).collect())
}

pub(super) fn named_certificates(call: &Call) -> Result<Value> {
    let [folder, internal] = call.bind(["named_certs_dir", "internal_hostnames"])?;
    let Ok(folder) = folder.str() else { fail!("|failed expects named_certs_dir is str or unicode") };
    let Ok(internal) = internal.list() else { fail!("|failed expects internal_hostnames is list") };
    trace::mark_impure();
    call.items()?
        .iter()
        .map(|entry| {
            let mut entry = (*python::entries(entry)?).clone();
            if !entry.contains("names") {
                entry.insert("names", served_names(&entry, internal)?);
            }
            for key in ["certfile", "keyfile", "cafile"] {
                match entry.get_str(key).map(|file| Path::new(folder).join(basename(file))) {
                    Some(moved) => _ = entry.insert(key, moved.as_path()),
                    None if key == "cafile" => {}
                    None => fail!("a named certificate needs a {key}"),
                }
            }
            Ok(entry)
        })
        .collect()
}

fn served_names(entry: &Dict, internal: &[Value]) -> Result<Vec<Value>> {
    let [file, key] = ["certfile", "keyfile"].map(|name| entry.get_str(name).unwrap_or_default());
    if !(Path::new(file).is_file() && Path::new(key).is_file()) {
        fail!("|certificate and/or key does not exist '{file}', '{key}'");
    }
    let advice = "please specify certificate names in host inventory";
    let Some(Names { common: Some(common), alternative }) = std::fs::read(file).ok().and_then(|pem| names(&pem)) else {
        fail!("|failed to parse certificate '{file}', {advice}")
    };
    let all = std::iter::once(common)
        .chain(alternative.into_iter().filter_map(|(name, is_dns)| is_dns.then_some(name)))
        .unique()
        .map(Value::from);
    let served: Vec<_> = all.filter(|name| entry.contains("cafile") || !internal.contains(name)).collect();
    if served.is_empty() {
        fail!("|failed to parse certificate '{file}' or detected a collision with internal hostname, {advice}");
    }
    Ok(served)
}
