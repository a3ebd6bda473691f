//! Packages: any name can be installed, and brings nothing with it.

use std::collections::BTreeMap;

use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, Value, dict};

use crate::{Reply, Request};

type Installed = BTreeMap<String, Option<String>>;

pub(super) fn is_manager(module: &str) -> bool {
    matches!(module, "package" | "apt" | "dnf" | "dnf5" | "yum" | "apk" | "pacman" | "zypper")
}

pub(super) fn change(installed: &mut Installed, request: &Request) -> Reply {
    let (args, mut after) = (&request.args, installed.clone());
    let is_on = |name| args.get(name).and_then(Value::to_switch) == Some(true);
    let state = args.get_str("state").unwrap_or("present");
    if ["deb", "list"].iter().any(|name| args.is_true(name)) || matches!(state, "build-dep" | "fixed") {
        return Reply::Declined("only packages that have a name are simulated".into());
    }
    let given = ["name", "pkg", "package"].iter().find_map(|key| args.get(key).filter(|names| !names.is_none()));
    let given: Vec<_> = given.iter().flat_map(|names| names.one_or_many()).map(Value::to_string).collect();
    for spec in given.iter().flat_map(|names| names.split(',')).map(str::trim).filter(|spec| !spec.is_empty()) {
        let name = spec.split(['=', '<', '>']).next().unwrap_or(spec).trim_end();
        let version = spec[name.len()..].strip_prefix('=').map(str::to_owned);
        match state {
            "absent" | "removed" => after.retain(|known, _| !fnmatch(name, known)),
            _ if name == "*" || (is_on("only_upgrade") || is_on("update_only")) && !after.contains_key(name) => {}
            _ => {
                let known = after.entry(name.into()).or_default();
                *known = version.or(known.take());
            }
        }
    }
    let result = dict! { "changed" => after != *installed };
    if !request.check_mode {
        *installed = after;
    }
    Reply::Done(result)
}

pub(super) fn facts(installed: &Installed) -> Dict {
    let describe = |(name, version): (&String, &Option<String>)| {
        (name.clone(), vec![dict! { "name" => name, "version" => version.as_deref().unwrap_or("0") }])
    };
    dict! { "ansible_facts" => dict! { "packages" => installed.iter().map(describe).collect::<Dict>() } }
}
