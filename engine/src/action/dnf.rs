//! `dnf` and `yum`, which hand over to the module for the host's release of dnf.

use understudy_compat::Dict;

use super::package::manager_fact;
use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn dnf(invocation: &Invocation) -> Result<Dict, ActionError> {
    let mut args = invocation.args.clone();
    let chosen = match (args.remove("use"), args.remove("use_backend")) {
        (Some(_), Some(_)) => return Ok(failure("parameters are mutually exclusive: ('use', 'use_backend')")),
        (one, other) => one.or(other).map(|name| name.to_string()),
    };
    let chosen = chosen.filter(|name| matches!(name.as_str(), "dnf" | "dnf4" | "dnf5" | "yum4"));
    match chosen.map_or_else(|| manager_fact(invocation, "pkg_mgr"), Ok)?.as_str() {
        "dnf5" => invocation.run_module("ansible.legacy.dnf5", args),
        "dnf" | "dnf4" | "yum" | "yum4" => invocation.run_module("ansible.legacy.dnf", args),
        other => Ok(failure(format!(
            "Could not detect which major revision of dnf is in use: the host's package manager is {other}. \
             Set use_backend to dnf4 or dnf5."
        ))),
    }
}
