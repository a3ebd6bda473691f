//! Attempts and their outcomes as plain data, and how two of them differ.

use sha1::{Digest, Sha1};
use understudy_base::error::Error;
use understudy_compat::{Dict, Value, binary, dict, json};
use understudy_project::playbook::{Inherited, Task};
use understudy_project::plugins::Property;
use understudy_transport::LOST_IN_CALL;

use crate::action;
use crate::runtime::{ActionError, Attempt, Attempted, Phase};

const SOURCE: &str = "source_sha1";

/// What a task is known by. Its name as written holds no secret, and does not change when lines move.
pub(super) fn task_name(task: &Task) -> String {
    task.title(&task.name)
}

/// Where a task stands, wherever its project lies.
pub(super) fn location(task: &Task) -> String {
    let location = &task.location;
    format!("{}:{}:{}", location.file.file_name().unwrap_or_default().display(), location.line, location.column)
}

/// Everything that decides what an attempt does.
pub(super) fn describe(attempt: &Attempt) -> Result<Value, ActionError> {
    let environment: Dict = attempt.keywords().environment().map_err(ActionError::Fatal)?.into_iter().collect();
    let mut call = dict! {
        "action" => attempt.action.builtin.as_ref().unwrap_or(&attempt.action.full_name),
        "args" => attempt.args.clone(),
        "delegate_to" => attempt.delegate.map(|delegate| &delegate.name),
        "become_user" => attempt.target()?.becomes().map(|(_, user)| user),
        "environment" => environment,
        "check_mode" => attempt.mode.check,
        "awaits_job" => attempt.phase == Phase::Await,
        SOURCE => source_digest(attempt),
    };
    call.retain(|_, value| value.is_truthy());
    // As it will read back, so that a tuple or a date compares equal to its record.
    Ok(json::parse(&json::dump(&call.into(), &json::Style::default())).unwrap_or_default())
}

/// Of a file that is part of the playbook. One named by an absolute path may be the run's own product.
fn source_digest(attempt: &Attempt) -> Option<String> {
    let folder = match attempt.action.builtin.as_deref()? {
        "template" => "templates",
        "copy" if !attempt.args.is_true("remote_src") => "files",
        _ => return None,
    };
    let name = attempt.text("src").filter(|name| !name.starts_with(['/', '~']))?;
    understudy_modules::digest_of_file("sha1", &attempt.find_file(folder, &name).ok()?).ok()
}

/// A recorded call and today's, with a template's rendered text in place of its source, if the record has that.
pub(super) fn by_rendering(attempt: &Attempt, recorded: &Value, outcome: &Value, now: &Value) -> Option<[Value; 2]> {
    let is_template = |call: &Value| call.get("action") == Some(&"template".into());
    if !is_template(recorded) || !is_template(now) || attempt.args.contains("output_encoding") {
        return None;
    }
    // With no digest, the source was named by an absolute path, and may be long gone.
    now.get(SOURCE)?;
    let installed = outcome.get("result")?.get("checksum")?.clone();
    let rendered = match action::rendered_template(attempt) {
        Ok(text) => hex::encode(Sha1::digest(binary::to_bytes(&text))).into(),
        Err(error) => store(&Err(error)),
    };
    let with = |call: &Value, digest: Value| {
        let mut call = call.as_dict().cloned().unwrap_or_default();
        call.remove(SOURCE);
        call.insert("rendered_sha1", digest);
        call.into()
    };
    Some([with(recorded, installed), with(now, rendered)])
}

pub(super) fn store(attempted: &Attempted) -> Value {
    match attempted {
        Ok(result) => dict! { "result" => result.clone() },
        Err(ActionError::Skipped(reason)) => dict! { "skipped" => reason },
        Err(ActionError::Failed(message)) => dict! { "failed" => message },
        Err(ActionError::Unreachable(message)) => dict! { "unreachable" => message },
        Err(ActionError::Fatal(error)) => dict! { "error" => error.message() },
    }
    .into()
}

pub(super) fn restore(outcome: &Value) -> Attempted {
    let message = |key| outcome.get(key).map(Value::to_string);
    match outcome.get("result").and_then(Value::as_dict) {
        Some(result) => Ok(result.to_unsafe()),
        None => Err((message("failed").map(ActionError::Failed))
            .or(message("skipped").map(ActionError::Skipped))
            .or(message("unreachable").map(ActionError::Unreachable))
            .unwrap_or_else(|| ActionError::Fatal(Error::other(message("error").unwrap_or_default())))),
    }
}

/// Whether a stored outcome leaves it open that the host was changed.
pub(super) fn may_have_changed(outcome: &Value) -> bool {
    let was_cut_off = outcome.get("unreachable").is_some_and(|message| message.to_string().contains(LOST_IN_CALL));
    was_cut_off || outcome.get("result").and_then(Value::as_dict).is_some_and(|result| result.is_true("changed"))
}

/// Whether it can change a host, and a handler or a later task may act on that.
pub(super) fn change_matters(attempt: &Attempt) -> bool {
    let task = attempt.task();
    let only_looks = task.has(Property::ReadOnly);
    let is_watched = task.register.is_some() || task.context.given(Inherited::Notify).next().is_some();
    is_watched && !only_looks && !attempt.mode.check
}

/// A line for each place where two calls differ. With `hides_values`, it names only the places.
pub(super) fn difference(recorded: &Value, now: &Value, hides_values: bool) -> String {
    fn walk(path: &str, recorded: Option<&Value>, now: Option<&Value>, found: &mut Vec<(String, [String; 2])>) {
        let shown = |value: Option<&Value>| value.map_or_else(|| "not given".into(), Value::repr);
        match (recorded.and_then(Value::as_dict), now.and_then(Value::as_dict)) {
            _ if recorded == now => {}
            (Some(recorded), Some(now)) => {
                for key in recorded.keys().chain(now.keys().filter(|key| recorded.get_key(key).is_none())) {
                    walk(&format!("{path}.{key}"), recorded.get_key(key), now.get_key(key), found);
                }
            }
            _ => found.push((path.trim_start_matches('.').to_owned(), [shown(recorded), shown(now)])),
        }
    }
    let mut found = Vec::new();
    walk("", Some(recorded), Some(now), &mut found);
    let line = |(path, [recorded, now]): (String, [String; 2])| match hides_values {
        true => format!("\n  {path} differs (not shown, since the run holds secrets)"),
        false => format!("\n  {path}\n    recorded: {recorded}\n    now:      {now}"),
    };
    found.into_iter().map(line).collect()
}
