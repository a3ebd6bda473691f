//! `gather_facts`, which runs each of the fact modules.

use std::time::Duration;

use understudy_base::setting;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::Background;

use super::{Invocation, background};
use crate::runtime::ActionError;
use crate::vars::Facts;

const SETUP: &str = "ansible.legacy.setup";
const LONGEST_JOB: Duration = Duration::from_secs(3600);

pub(super) fn gather_facts(invocation: &Invocation) -> Result<Dict, ActionError> {
    let names: Vec<String> = match invocation.templar.variable("ansible_facts_modules")? {
        Some(Value::List(names)) => names.iter().map(Value::to_string).collect(),
        Some(names) => names.to_string().split(',').map(|name| name.trim().to_owned()).collect(),
        None => invocation.project.config.list(&setting::FACTS_MODULES),
    };
    let names = without_smart(invocation, names)?;
    let is_parallel = match invocation.templar.variable("ansible_facts_parallel")? {
        Some(given) => given.to_switch(),
        None => invocation.switch("parallel")?,
    };
    let is_parallel = is_parallel.unwrap_or(names.len() > 1);
    let started: Vec<_> = names.iter().map(|name| start(invocation, name, is_parallel)).collect::<Result<_, _>>()?;
    let (mut result, mut failed, mut skipped) = (dict! { "ansible_facts" => Dict::new() }, Dict::new(), Dict::new());
    for (name, mut answer) in names.iter().map(String::as_str).zip(started) {
        if let Some(job) = answer.get("ansible_job_id").filter(|_| is_parallel) {
            answer = background::outcome(invocation, job)?;
        }
        if answer.is_true("failed") {
            failed.insert(name, answer);
        } else if answer.is_true("skipped") {
            skipped.insert(name, answer);
        } else {
            let kept = ["ansible_facts", "warnings", "deprecations"]
                .into_iter()
                .filter_map(|key| Some((key, answer.get(key)?)));
            result = understudy_filters::combine_appending(&result, &kept.collect());
        }
    }
    let listed = |modules: &Dict| modules.keys().map(Value::to_string).collect::<Vec<_>>().join(", ");
    if !skipped.is_empty() {
        let message = format!("The following modules were skipped: {}\n", listed(&skipped));
        result.update(
            &dict! { "msg" => message, "skipped" => skipped.len() == names.len(), "skipped_modules" => skipped },
        );
    }
    if !failed.is_empty() {
        let message = format!("The following modules failed to execute: {}\n", listed(&failed));
        result.update(&dict! { "failed" => true, "msg" => message, "failed_modules" => failed });
    }
    result.get_mut("ansible_facts").and_then(Value::as_dict_mut).into_iter().for_each(Facts::mark_gathered);
    Ok(result)
}

/// Runs a fact module, or starts it as a job. Builtins are quick, and most do not run natively as jobs.
fn start(invocation: &Invocation, name: &str, is_parallel: bool) -> Result<Dict, ActionError> {
    let module = invocation.module(name)?;
    let mut args = invocation.args.clone();
    args.retain(|name, _| match name.as_str() {
        Some("parallel" | "network_os") => false,
        Some("gather_subset" | "gather_timeout" | "filter" | "fact_path") => module.short_name() == "setup",
        _ => true,
    });
    let mut request = invocation.request(&module, invocation.with_defaults_of(&module, args)?)?;
    if is_parallel && module.builtin.is_none() {
        let limit = invocation.seconds("gather_timeout")?.filter(|limit| !limit.is_zero());
        let time_limit = limit.or(request.timeout).unwrap_or(LONGEST_JOB);
        request.background = Some(Background { time_limit, folder: invocation.job_folder() });
    }
    invocation.call(&module, request)
}

/// Puts the module that suits the host in the place of `smart`. A network system's is named after it.
fn without_smart(invocation: &Invocation, mut names: Vec<String>) -> Result<Vec<String>, ActionError> {
    if names.extract_if(.., |name| name == "smart").count() == 0 {
        return Ok(names);
    }
    let has_setup = names.iter().any(|name| ["setup", "ansible.builtin.setup", SETUP].contains(&name.as_str()));
    let variable = invocation.templar.variable("ansible_network_os")?.filter(Value::is_truthy);
    let Some(system) = invocation.text("network_os").or(variable.map(|system| system.to_string())) else {
        names.extend((!has_setup).then(|| SETUP.to_owned()));
        return Ok(names);
    };
    names.extend(Some(format!("{system}_facts")).filter(|name| invocation.module(name).is_ok()));
    if has_setup {
        let warning = "Detected 'setup' module and a network OS is set. Its facts may be those of the controller.";
        invocation.project.warn(warning);
    }
    match names.is_empty() {
        true => Err(ActionError::Failed(format!("No fact modules available for {system}. Name one in facts_modules."))),
        false => Ok(names),
    }
}
