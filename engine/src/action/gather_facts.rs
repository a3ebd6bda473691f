//! `gather_facts`, which runs each of the fact modules.

use understudy_compat::{Dict, Value, dict};

use super::{ActionError, Invocation};
use crate::settings::setting;
use crate::vars::Facts;

pub(super) fn gather_facts(invocation: &Invocation) -> Result<Dict, ActionError> {
    let names: Vec<String> = match invocation.templar.variable("ansible_facts_modules")? {
        Some(Value::List(names)) => names.iter().map(Value::to_string).collect(),
        Some(names) => names.to_string().split(',').map(|name| name.trim().to_owned()).collect(),
        None => invocation.world.config.list(&setting!("facts_modules", "ANSIBLE_FACTS_MODULES", "smart")),
    };
    let (mut result, mut failed, mut skipped) = (dict! { "ansible_facts" => Dict::new() }, Dict::new(), Dict::new());
    for name in names.iter().map(|name| if name == "smart" { "ansible.legacy.setup" } else { name }) {
        let module = invocation.module(name)?;
        let mut args = invocation.args.clone();
        args.remove("parallel");
        if module.short_name() != "setup" {
            args.retain(|name, _| {
                !matches!(name.as_str(), Some("gather_subset" | "gather_timeout" | "filter" | "fact_path"))
            });
        }
        let answer =
            invocation.call(&module, invocation.request(&module, invocation.with_defaults_of(&module, args)?)?)?;
        if answer.is_true("failed") {
            failed.insert(name, answer);
        } else if answer.is_true("skipped") {
            skipped.insert(name, answer);
        } else {
            let kept = ["ansible_facts", "warnings", "deprecations"]
                .into_iter()
                .filter_map(|key| Some((key, answer.get(key)?)));
            result = understudy_filters::combine(&result, &kept.collect(), true);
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
