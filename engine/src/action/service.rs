//! `service`, which hands over to the module of the host's service manager.

use understudy_compat::Dict;

use super::Invocation;
use super::package::manager_fact;
use crate::runtime::ActionError;

pub(super) fn service(invocation: &Invocation) -> Result<Dict, ActionError> {
    let chosen = invocation.text("use").map(|name| name.to_lowercase()).filter(|name| name != "auto");
    let manager = chosen.map_or_else(|| manager_fact(invocation, "service_mgr"), Ok)?;
    // The fact is the name of the first process, which in a container may be that of any module, such as `script`.
    let is_manager = invocation.args.is_true("use")
        || ["systemd", "sysvinit", "openwrt_init", "runit", "svc"].contains(&manager.as_str());
    let module = invocation
        .module(&manager)
        .ok()
        .filter(|_| is_manager)
        .map_or_else(|| invocation.module("ansible.legacy.service"), Ok)?;
    let mut args = invocation.args.clone();
    args.remove("use");
    for unused in ["pattern", "runlevel", "sleep", "arguments", "args"] {
        if manager == "systemd" && args.remove(unused).is_some() {
            invocation.project.warn(format!("Ignoring \"{unused}\" as it is not used in \"systemd\""));
        }
    }
    invocation.call(&module, invocation.request(&module, invocation.with_defaults_of(&module, args)?)?)
}
