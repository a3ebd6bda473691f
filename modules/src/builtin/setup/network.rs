//! Facts about interfaces, addresses, routes and name servers.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::path::Path;

use indexmap::IndexMap;
use understudy_compat::{Dict, Value, dict};

use crate::host::files::{self, read_value};
use crate::host::interfaces::{self, Address, Entry};
use crate::task::{Outcome, Task};

#[derive(Default)]
struct Interface {
    link: Dict,
    ipv4: Vec<Dict>,
    ipv6: Vec<Dict>,
}

pub(super) fn facts(_: &Task) -> Outcome {
    let mut interfaces = IndexMap::<String, Interface>::new();
    let (mut all_ipv4, mut all_ipv6) = (Vec::new(), Vec::new());
    for entry in interfaces::list() {
        let interface = interfaces.entry(entry.name.clone()).or_default();
        match (entry.address, entry.netmask) {
            (Some(Address::V4(address)), Some(Address::V4(mask))) => {
                let broadcast = match entry.broadcast {
                    Some(Address::V4(broadcast)) if broadcast != address => Some(broadcast),
                    _ => None,
                };
                interface.ipv4.push(ipv4(address, mask, broadcast));
                all_ipv4.push(address);
            }
            (Some(Address::V6(address)), Some(Address::V6(mask))) => {
                interface.ipv6.push(ipv6(address, mask));
                all_ipv6.push(address);
            }
            _ => interface.link = link(&entry),
        }
    }
    let loopback_range = all_ipv4.iter().any(Ipv4Addr::is_loopback).then(|| "127.0.0.0/8".to_owned());
    let mut facts = dict! {
        "interfaces" => interfaces.keys().collect::<Value>(),
        "default_ipv4" => default_ipv4(&interfaces).unwrap_or_default(),
        "default_ipv6" => default_ipv6(&interfaces).unwrap_or_default(),
        "all_ipv4_addresses" => all_ipv4.iter().filter(|ip| !ip.is_loopback()).map(ToString::to_string).collect::<Value>(),
        "all_ipv6_addresses" => all_ipv6.iter().filter(|ip| !ip.is_loopback()).map(ToString::to_string).collect::<Value>(),
        "locally_reachable_ips" => dict! {
            "ipv4" => loopback_range.into_iter().chain(all_ipv4.iter().map(ToString::to_string)).collect::<Value>(),
            "ipv6" => all_ipv6.iter().map(ToString::to_string).collect::<Value>(),
        },
    };
    for (name, Interface { link: mut interface, ipv4, ipv6 }) in interfaces {
        if let Some((first, others)) = ipv4.split_first() {
            interface.insert("ipv4", first.clone());
            if !others.is_empty() {
                interface.insert("ipv4_secondaries", others.to_vec());
            }
        }
        if !ipv6.is_empty() {
            interface.insert("ipv6", ipv6);
        }
        facts.insert(name.replace(':', "_"), interface);
    }
    Ok(facts)
}

fn link(entry: &Entry) -> Dict {
    let folder = Path::new("/sys/class/net").join(&entry.name);
    let value = |file| read_value(folder.join(file));
    let number = |file| value(file).and_then(|text| text.parse::<i64>().ok());
    let linked = |file| Some(std::fs::read_link(folder.join(file)).ok()?.file_name()?.display().to_string());
    let (hardware, mac) = match entry.address {
        Some(Address::Link { kind, mac }) => (Some(kind), Some(mac)),
        _ => (None, None),
    };
    let kind = match hardware {
        _ if folder.join("bridge").exists() => "bridge",
        _ if folder.join("bonding").exists() => "bonding",
        Some(1) => "ether",
        Some(32) => "infiniband",
        Some(512) => "ppp",
        Some(772) => "loopback",
        None | Some(65534) => "tunnel",
        Some(_) => "unknown",
    };
    let address = mac.filter(|bytes| *bytes != [0; 6]);
    let mut facts = dict! {
        "device" => &entry.name,
        "macaddress" => address.map(|bytes| bytes.map(|byte| format!("{byte:02x}")).join(":")),
        "mtu" => number("mtu"),
        "active" => value("operstate").map_or(entry.is_up, |state| state != "down"),
        "module" => linked("device/driver/module"),
        "type" => kind,
        "pciid" => linked("device"),
        "speed" => number("speed"),
        "promisc" => entry.is_promiscuous,
    };
    facts.update(&match kind {
        "bridge" => dict! {
            "interfaces" => files::names_in(folder.join("brif")),
            "id" => value("bridge/bridge_id"),
            "stp" => number("bridge/stp_state") == Some(1),
        },
        "bonding" => dict! {
            "slaves" => value("bonding/slaves").unwrap_or_default().split_whitespace().collect::<Value>(),
            "mode" => value("bonding/mode").and_then(|mode| Some(mode.split(' ').next()?.to_owned())),
        },
        _ => Dict::new(),
    });
    facts.retain(|_, value| !value.is_none());
    facts
}

fn ipv4(address: Ipv4Addr, mask: Ipv4Addr, broadcast: Option<Ipv4Addr>) -> Dict {
    dict! {
        "address" => address.to_string(),
        "broadcast" => broadcast.filter(|to| !to.is_unspecified()).map(|to| to.to_string()).unwrap_or_default(),
        "netmask" => mask.to_string(),
        "network" => (address & mask).to_string(),
        "prefix" => mask.to_bits().count_ones().to_string(),
    }
}

fn ipv6(address: Ipv6Addr, mask: Ipv6Addr) -> Dict {
    let scope = match address {
        _ if address.is_loopback() => "host",
        _ if address.is_unicast_link_local() => "link",
        _ => "global",
    };
    dict! { "address" => address.to_string(), "prefix" => mask.to_bits().count_ones().to_string(), "scope" => scope }
}

/// The columns of the row with the lowest metric, among those that `is_default` picks.
fn best_route(table: &str, is_default: fn(&[&str]) -> bool, metric: usize) -> Option<Vec<String>> {
    let text = files::read_text(table)?;
    let rows = text
        .lines()
        .map(|line| line.split_whitespace().collect::<Vec<_>>())
        .filter(|row| row.len() > 9 && is_default(row));
    Some(rows.min_by_key(|row| u32::from_str_radix(row[metric], 16).ok())?.into_iter().map(Into::into).collect())
}

fn default_ipv4(interfaces: &IndexMap<String, Interface>) -> Option<Dict> {
    let route = best_route("/proc/net/route", |row| row[1] == "00000000" && row[7] == "00000000", 6)?;
    let gateway = Ipv4Addr::from(u32::from_str_radix(&route[2], 16).ok()?.to_ne_bytes());
    let interface = interfaces.get(&route[0])?;
    let reaches = |address: &&Dict| {
        let part = |name| address.get_str(name).and_then(|text| text.parse::<Ipv4Addr>().ok());
        part("netmask").map(|mask| gateway & mask) == part("network")
    };
    let mut facts = interface.ipv4.iter().find(reaches).or(interface.ipv4.first())?.clone();
    facts.insert("alias", &route[0]);
    Some(with_route(facts, interface, (!gateway.is_unspecified()).then(|| gateway.to_string())))
}

fn default_ipv6(interfaces: &IndexMap<String, Interface>) -> Option<Dict> {
    let route = best_route("/proc/net/ipv6_route", |row| row[1] == "00" && row[9] != "lo", 5)?;
    let gateway = Ipv6Addr::from_bits(u128::from_str_radix(&route[4], 16).ok()?);
    let interface = interfaces.get(&route[9])?;
    let address =
        interface.ipv6.iter().find(|address| address.get_str("scope") == Some("global")).or(interface.ipv6.first())?;
    Some(with_route(address.clone(), interface, (!gateway.is_unspecified()).then(|| gateway.to_string())))
}

fn with_route(mut address: Dict, Interface { link, .. }: &Interface, gateway: Option<String>) -> Dict {
    address.update(&dict! {
        "gateway" => gateway,
        "interface" => link.get("device"),
        "macaddress" => link.get_str("macaddress").unwrap_or_default(),
        "mtu" => link.get("mtu"),
        "type" => link.get("type"),
    });
    address.retain(|_, value| !value.is_none());
    address
}

pub(super) fn dns(_: &Task) -> Outcome {
    let (mut facts, mut servers) = (Dict::new(), Vec::new());
    let text = files::read_text("/etc/resolv.conf").unwrap_or_default();
    for line in text.lines() {
        match &line.split_whitespace().collect::<Vec<_>>()[..] {
            ["nameserver", addresses @ ..] => {
                servers.extend_from_slice(addresses);
                facts.insert("nameservers", servers.clone())
            }
            ["domain", name, ..] => facts.insert("domain", *name),
            [key @ ("search" | "sortlist"), items @ ..] => facts.insert(*key, items.to_vec()),
            ["options", options @ ..] => {
                let pair = |option: &&str| {
                    option
                        .split_once(':')
                        .map_or((Value::from(*option), Value::from(true)), |(name, value)| (name.into(), value.into()))
                };
                facts.insert("options", options.iter().map(pair).collect::<Dict>())
            }
            _ => None,
        };
    }
    Ok(dict! { "dns" => facts })
}
