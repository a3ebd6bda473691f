//! The keys that a result has from ansible-core 2.19 on.

use understudy_compat::{Dict, Value};

const NO_TRACEBACK: &str = "(traceback unavailable)";

/// Brings what an action returned to the newer form.
pub(super) fn of_action(values: &mut Dict, is_from_module: bool, keeps_invocation: bool) {
    if !keeps_invocation {
        values.remove("invocation");
    }
    if is_from_module {
        values.set_default("ansible_parsed", true);
    }
    of_job(values);
    if let Some(message) = uncaught_exception(values) {
        values.insert("msg", Value::from(format!("Task failed: Module failed: {message}")).to_unsafe());
    }
    if let Some(stat) = values.get_mut("stat").and_then(Value::as_dict_mut)
        && let Some(blocks) = stat.get("blocks").and_then(Value::as_i64)
    {
        stat.set_default("disk_usage_bytes", blocks.saturating_mul(512));
    }
    if values.is_true("failed") {
        values.set_default("exception", NO_TRACEBACK);
    }
}

/// The message of the exception that ended a Python module before it gave a result.
fn uncaught_exception(values: &Dict) -> Option<&str> {
    let trace = match values.contains("module_stderr") {
        true => values.get_str("exception"),
        // The record of a job that printed no result.
        false => values.get_str("stderr").filter(|_| values.contains("ansible_job_id") && values.contains("data")),
    };
    let trace = trace.filter(|_| values.is_true("failed"))?;
    let mut rest = trace.rsplit("Traceback (most recent call last):\n").next()?;
    while rest.starts_with(' ') {
        rest = rest.split_once('\n')?.1;
    }
    Some(rest.split_once(": ").map_or(rest, |(_, message)| message).trim_end()).filter(|message| !message.is_empty())
}

/// The same for a result that no action gave: a skipped task's, an error's, or a whole loop's.
pub(super) fn of_task(values: &mut Dict) {
    values.set_default("changed", false);
    values.set_default("failed", false);
    if values.get("skipped") == Some(&Value::Bool(false)) {
        values.remove("skipped");
    }
}

fn of_job(values: &mut Dict) {
    for key in ["started", "finished", "failed"] {
        if let Some(flag @ Value::Int(_)) = values.get(key).filter(|_| values.contains("ansible_job_id")) {
            values.insert(key, flag.is_truthy());
        }
    }
}

/// An older result with only those changes that can break a playbook: the keys that go, or get another type.
pub(crate) fn without_dropped(older: &Dict) -> Dict {
    let mut values = older.clone();
    values.retain(|key, value| {
        !matches!((key.as_str(), value), (Some("invocation"), _) | (Some("skipped"), Value::Bool(false)))
    });
    of_job(&mut values);
    if let Some(items) = older.get("results").and_then(Value::as_list) {
        let each =
            items.iter().map(|item| item.as_dict().map_or_else(|| item.clone(), |item| without_dropped(item).into()));
        values.insert("results", each.collect::<Value>());
    }
    values
}

pub(super) fn of_error(values: &mut Dict) {
    values.set_default("changed", false);
    values.set_default("exception", NO_TRACEBACK);
}

/// Notes what `changed_when` or `failed_when` came to, which `key` names.
pub(super) fn of_verdict(values: &mut Dict, key: &str, holds: bool) {
    values.insert(format!("{key}_when_result"), holds);
    if key != "failed" {
        return;
    }
    if let Some(exception) = values.remove("exception") {
        values.insert("failed_when_suppressed_exception", exception);
    }
    if holds {
        values.insert("exception", NO_TRACEBACK);
    }
}

#[test]
fn an_uncaught_exception_gives_the_message() {
    let trace = "Traceback (most recent call last):\n  File \"m.py\", line 1\n    f()\nOSError: no: such\nthing\n";
    let mut values = understudy_compat::dict! { "failed" => true, "module_stderr" => trace, "exception" => trace };
    of_action(&mut values, true, false);
    assert_eq!(values.get_str("msg"), Some("Task failed: Module failed: no: such\nthing"));
}
