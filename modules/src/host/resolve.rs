//! Host names. A static program cannot load the name service's libraries, so it asks `getent` for what
//! `/etc/hosts` lacks.

use std::net::{IpAddr, ToSocketAddrs};

use super::{accounts::getent, files};

/// Each line's address and names.
fn records(text: &str) -> impl Iterator<Item = (IpAddr, Vec<&str>)> {
    text.lines().filter_map(|line| {
        let mut words = line.split('#').next()?.split_whitespace();
        Some((words.next()?.parse().ok()?, words.collect()))
    })
}

fn hosts_file() -> String {
    files::read_text("/etc/hosts").unwrap_or_default()
}

/// The addresses of a name, or the address that it spells.
pub(crate) fn addresses(name: &str) -> Vec<IpAddr> {
    if let Ok(address) = name.trim_matches(['[', ']']).parse() {
        return vec![address];
    }
    let listed = hosts_file();
    let own = records(&listed).filter(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    let mut found: Vec<_> = own.map(|(address, _)| address).collect();
    if found.is_empty() && cfg!(target_os = "macos") {
        found.extend((name, 0).to_socket_addrs().into_iter().flatten().map(|address| address.ip()));
    } else if found.is_empty() {
        found.extend(records(&getent(&["ahosts", name])).map(|(address, _)| address));
        found.dedup();
    }
    found
}

/// The first name with a dot that the address of `name` has, as Python's `getfqdn` finds it.
pub(crate) fn fully_qualified(name: &str) -> Option<String> {
    let address = *addresses(name).first()?;
    let best = |text: String| {
        let (_, names) = records(&text).find(|(known, _)| *known == address)?;
        Some((*names.iter().find(|name| name.contains('.')).or(names.first())?).to_owned())
    };
    best(hosts_file()).or_else(|| best(getent(&["hosts", &address.to_string()])))
}
