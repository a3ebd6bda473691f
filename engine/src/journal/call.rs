//! Attempts and their outcomes as plain data, and how two of them differ.

use super::site::Site;
use sha1::{Digest, Sha1};
use understudy_base::error::Error;
use understudy_compat::{Dict, Value, binary, dict, json};
use understudy_project::playbook::Inherited;
use understudy_project::plugins::Property;
use understudy_transport::Target;

use crate::action;
use crate::runtime::{ActionError, Attempt, Attempted, Phase};

/// The key under which a stored call holds its site.
pub(super) const SITE: &str = "site";
/// Parts of the names of arguments and variables that are likely to hold a secret.
const SECRET_NAMES: [&str; 9] = ["pass", "secret", "token", "key", "auth", "credential", "content", "body", "headers"];
pub(super) const SOURCE: &str = "source_sha1";

/// Everything that decides what an attempt does. With `ignores_check_flag`, only the task's own `check_mode` counts.
pub(super) fn describe(attempt: &Attempt, target: &Target, ignores_check_flag: bool) -> Result<Value, ActionError> {
    let own_check_mode = || attempt.keywords().switch(Inherited::CheckMode).ok().flatten() == Some(true);
    let environment: Dict = attempt.keywords().environment().map_err(ActionError::Fatal)?.into_iter().collect();
    let mut call = dict! {
        "action" => attempt.action.builtin.as_ref().unwrap_or(&attempt.action.full_name),
        "args" => attempt.args.clone(),
        "delegate_to" => attempt.delegate.map(|delegate| &delegate.name),
        "become_user" => target.becomes().map(|(_, user)| user),
        "environment" => environment,
        "check_mode" => attempt.mode.check && (!ignores_check_flag || own_check_mode()),
        "awaits_job" => attempt.phase == Phase::Await,
        SOURCE => source_digest(attempt),
    };
    call.retain(|_, value| value.is_truthy());
    Ok(as_stored(&call.into()))
}

/// A value as it will read back, so that a tuple or a date compares equal to its record.
pub(super) fn as_stored(value: &Value) -> Value {
    json::parse(&json::dump(value, &json::Style::default())).unwrap_or_default()
}

pub(super) fn with_site(call: &Value, site: &Site) -> Value {
    let mut call = call.as_dict().cloned().unwrap_or_default();
    call.insert(SITE, site.to_value());
    call.into()
}

/// Such as `ssh 192.0.2.1:22`.
pub(super) fn address(target: &Target) -> String {
    let port =
        target.magic_variable("ansible_port").filter(|port| port.as_i64() != Some(22)).map(|port| format!(":{port}"));
    format!("{} {}{}", target.connection_name(), target.address(), port.unwrap_or_default())
}

/// The arguments of native modules that hold URLs.
const URL_NAMES: [&str; 8] = ["url", "repo", "uris", "baseurl", "gpgkey", "metalink", "mirrorlist", "proxy"];

/// Whether the call may hold what the console would hide. Only running a Python module tells which arguments those are.
pub(super) fn may_hold_secret(attempt: &Attempt, call: &Value) -> bool {
    fn has_secret_name(value: &Value) -> bool {
        let is_secret = |name: String| SECRET_NAMES.iter().any(|part| name.contains(part));
        match value.as_dict() {
            Some(entries) => {
                entries.iter().any(|(name, value)| is_secret(name.to_string().to_lowercase()) || has_secret_name(value))
            }
            None => value.as_list().unwrap_or_default().iter().any(has_secret_name),
        }
    }
    let is_native = |name: &str| action::is_native(name) || understudy_modules::names().contains(&name);
    // `git` also takes its URL as `name`.
    let has_login_in_name = attempt.text("name").is_some_and(|name| name.contains("://") && name.contains('@'));
    let has_login_in_url = has_login_in_name
        || URL_NAMES.iter().any(|name| attempt.args.get(name).is_some_and(|url| url.to_string().contains('@')));
    !attempt.action.builtin.as_deref().is_some_and(is_native) || has_login_in_url || has_secret_name(call)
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
pub(super) fn by_rendering(
    attempt: &Attempt,
    recorded: &Value,
    outcome: &Value,
    now: &Value,
    is_replay: bool,
) -> Option<[Value; 2]> {
    let is_template = |call: &Value| call.get("action") == Some(&"template".into());
    if !is_template(recorded) || !is_template(now) || attempt.args.contains("output_encoding") {
        return None;
    }
    // A source that is named by an absolute path may be the run's own product, and long gone.
    let source = std::fs::read_to_string(attempt.find_file("templates", &attempt.text("src")?).ok()?).ok()?;
    let prints_time = ["template_run_date", "template_mtime"].iter().any(|name| source.contains(name));
    let keeps_old_file = attempt.args.get("force").and_then(Value::to_switch) == Some(false);
    let is_comparable = if is_replay { now.get(SOURCE).is_some() } else { !prints_time && !keeps_old_file };
    if !is_comparable {
        return None;
    }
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

pub(super) fn has_changed(outcome: &Value) -> bool {
    outcome.get("result").and_then(Value::as_dict).is_some_and(|result| result.is_true("changed"))
}

/// Version 1 of the format stored this only as the start of the message.
pub(super) fn was_cut_off_in_version_1(outcome: &Value) -> bool {
    outcome
        .get("unreachable")
        .and_then(Value::as_str)
        .is_some_and(|message| message.starts_with("Lost the connection to the host"))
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
        true => format!("\n  {path} differs (not shown, since it may hold a secret)"),
        false => format!("\n  {path}\n    recorded: {recorded}\n    now:      {now}"),
    };
    found.into_iter().map(line).collect()
}
