//! From what a module printed to its result.

use understudy_compat::{Dict, Value, dict, json};
use understudy_modules::wire;

const TYPE_KEY: &str = "__ansible_type";
/// The key of a result under which the tracebacks that `display_traceback` asked for are listed.
pub const TRACEBACKS: &str = "_ansible_tracebacks";
const SEE_OUTPUT: &str = "See stdout/stderr for the exact error";

/// The JSON object among the module's output, or a failure that shows the output.
pub fn parse_result(rc: i64, stdout: &str, stderr: &str) -> Dict {
    if let Err(error) = wire::check_values(stdout.as_bytes()) {
        return failure(&error.to_string(), rc, "", stderr);
    }
    let lines: Vec<_> = stdout.lines().collect();
    let Some(first) = lines.iter().position(|line| line.trim_start().starts_with('{')) else {
        return failure("No start of json char found", rc, stdout, stderr);
    };
    let Some(last) = lines.iter().rposition(|line| line.trim_end().ends_with('}')).filter(|last| *last >= first) else {
        return failure("No end of json char found", rc, stdout, stderr);
    };
    let mut result = match json::parse(&lines[first..=last].join("\n")) {
        Ok(Value::Dict(result)) => std::sync::Arc::unwrap_or_clone(result),
        _ => return failure("The output is not valid JSON", rc, stdout, stderr),
    };
    if stdout.contains(TYPE_KEY) {
        result = plain_result(result);
    }
    let junk = lines[last + 1..].join("\n");
    if !junk.trim().is_empty() {
        let earlier = result.get("warnings").and_then(Value::as_list).unwrap_or_default().iter().cloned();
        let warning = format!("Module invocation had junk after the JSON data: {}", junk.trim());
        result.insert("warnings", earlier.chain([warning.into()]).collect::<Value>());
    }
    result
}

/// A result without the wrappers that modules use from 2.19 on.
pub fn plain_result(mut result: Dict) -> Dict {
    flatten_messages(&mut result);
    result.iter().map(|(key, value)| (key, untagged(value))).collect()
}

/// From 2.19 on, modules report warnings and errors as objects.
fn flatten_messages(result: &mut Dict) {
    let message = |summary: &Value| summary.get(TYPE_KEY).and(summary.get("event")?.get("msg")).cloned();
    let trace = |summary: &Value| summary.get("event")?.get("formatted_traceback").filter(|it| it.is_truthy()).cloned();
    let summaries = ["warnings", "deprecations", "exception"].into_iter().filter_map(|key| result.get(key));
    let traces: Value = summaries.flat_map(Value::one_or_many).filter_map(trace).collect();
    if traces.is_truthy() {
        result.insert(TRACEBACKS, traces);
    }
    if let Some(warnings) = result.get("warnings").and_then(Value::as_list) {
        let texts: Value = warnings.iter().map(|warning| message(warning).unwrap_or_else(|| warning.clone())).collect();
        result.insert("warnings", texts);
    }
    if let Some(notices) = result.get("deprecations").and_then(Value::as_list) {
        let plain = |old: &Value| {
            let collection = old
                .get("deprecator")
                .and_then(|plugin| plugin.get("resolved_name"))
                .map(|name| name.to_string().split('.').take(2).collect::<Vec<_>>().join("."));
            let end = if old.get("date").is_some_and(Value::is_truthy) { "date" } else { "version" };
            Some(dict! { "msg" => message(old)?, end => old.get(end), "collection_name" => collection }.into())
        };
        let notices: Value = notices.iter().map(|notice| plain(notice).unwrap_or_else(|| notice.clone())).collect();
        result.insert("deprecations", notices);
    }
    if let Some(error) = result.get("exception").filter(|error| message(error).is_some()).cloned() {
        result.remove("exception");
        result.set_default("msg", message(&error));
        trace(&error).into_iter().for_each(|trace| drop(result.insert("exception", trace)));
    }
}

/// From 2.19 on, a module may wrap a value, as it does one that is deprecated.
fn untagged(value: &Value) -> Value {
    match value {
        Value::Dict(entries) if entries.contains(TYPE_KEY) && entries.contains("tags") => {
            entries.get("value").map(untagged).unwrap_or_default()
        }
        Value::Dict(entries) => entries.iter().map(|(key, value)| (key, untagged(value))).collect::<Dict>().into(),
        Value::List(items) => items.iter().map(untagged).collect(),
        _ => value.clone(),
    }
}

fn failure(problem: &str, rc: i64, stdout: &str, stderr: &str) -> Dict {
    let mut result = dict! { "failed" => true, "module_stdout" => stdout, "module_stderr" => stderr };
    if let Some(at) = stderr.find("Traceback (most recent call last)") {
        result.insert("exception", &stderr[at..]);
    }
    result.update(&dict! { "msg" => format!("MODULE FAILURE: {problem}\n{SEE_OUTPUT}"), "rc" => rc });
    result
}

/// The result of a module for which Python did not start.
pub fn no_interpreter(printed: &str) -> Dict {
    let msg =
        format!("The module failed to execute correctly, you probably need to set the interpreter.\n{SEE_OUTPUT}");
    dict! { "failed" => true, "module_stdout" => "", "module_stderr" => printed, "msg" => msg, "rc" => 127 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_result_among_other_output() {
        let result = parse_result(0, "Welcome\n{\"a\":\n 1}\nbye\n", "");
        assert_eq!(result.get("a"), Some(&Value::Int(1)));
        assert!(result.get("warnings").unwrap().to_string().contains("junk after the JSON data: bye"));
    }

    #[test]
    fn rubbish_is_a_failure_that_shows_it() {
        for rubbish in ["", "}\n{", "{oops}", "[1]"] {
            let result = parse_result(3, rubbish, "why");
            assert!(result.is_true("failed"));
            assert_eq!(
                (result.get_str("module_stdout"), result.get_str("module_stderr")),
                (Some(rubbish), Some("why"))
            );
        }
    }
}
