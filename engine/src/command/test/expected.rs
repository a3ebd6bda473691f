//! What a test expects: all that stands under `expect`.

use understudy_base::error::Result;
use understudy_compat::{Dict, Value};
use understudy_project::files::Spanned;
use understudy_project::playbook::keywords::Keywords;

use super::wanted::{self, is_template};
use crate::mock::state::SERVICE;

pub(super) const EXPECT: Keywords = Keywords::new(
    "test's expect",
    &[&["exit_code", "ran", "not_ran", "order", "failed", "vars", "files", "packages", "services", "idempotent"]],
);
const TASKS: &[&str] = &["play", "task", "module", "hosts"];
const CALLS: &[&str] = &["args", "changed", "user"];
pub(super) const SELECTOR: Keywords = Keywords::new("choice of tasks", &[TASKS, CALLS]);
pub(super) const RAN: Keywords = Keywords::new("choice of tasks", &[TASKS, CALLS, &["times"]]);
pub(super) const FAILURE: Keywords = Keywords::new("failure", &[TASKS, &["msg"]]);
pub(super) const PACKAGE: Keywords = Keywords::new("package", &[&["state", "hosts"]]);
pub(super) const FILE: Keywords = Keywords::new(
    "file's expectation",
    &[&["hosts", "absent", "directory", "link", "mode", "owner", "group"], CONTENT_CHECKS],
);
pub(super) const CONTENT_CHECKS: &[&str] =
    &["content", "contains", "lacks", "matches", "json", "yaml", "ini", "snapshot"];

#[derive(Default)]
pub(crate) struct Expected {
    pub exit_code: Option<i64>,
    pub ran: Vec<Selector>,
    pub not_ran: Vec<Selector>,
    /// In each, all that one selector chooses comes before all that the next does.
    pub order: Vec<Vec<Selector>>,
    pub failed: Option<Vec<Selector>>,
    /// Host patterns, each with variables and their final values.
    pub variables: Vec<(String, Spanned)>,
    /// Each of these has names, with what is expected of each.
    pub files: Vec<(String, Spanned)>,
    pub packages: Vec<(String, Spanned)>,
    pub services: Vec<(String, Spanned)>,
    pub is_idempotent: bool,
}

/// Some of the tasks that ran.
pub(crate) struct Selector {
    pub source: Spanned,
    pub play: Option<String>,
    pub task: Option<String>,
    pub module: Option<String>,
    pub hosts: Option<String>,
    pub args: Dict,
    pub changed: Option<bool>,
    pub user: Option<String>,
    /// On each host.
    pub times: Option<usize>,
    /// Of a failure.
    pub message: Option<Value>,
}

pub(super) fn switch(mapping: &Spanned, key: &str) -> Result<Option<bool>> {
    let read =
        |given: Spanned| given.value().to_switch().ok_or_else(|| given.error(format!("`{key}` is true or false")));
    mapping.get(key).map(read).transpose()
}

/// The names under `key`. One in a list stands for `usual`, and one in a mapping may have a list of expectations.
fn by_name(source: &Spanned, key: &str, usual: Value) -> Result<Vec<(String, Spanned)>> {
    let Some(given) = source.get(key) else { return Ok(Vec::new()) };
    let Some(entries) = given.entries() else {
        let names = given.list_of(&format!("`{key}`"), "names, or a mapping by name")?;
        return Ok(names
            .iter()
            .map(|name| (name.value().to_string(), Spanned::from_value(&usual, &name.location())))
            .collect());
    };
    let mut named = Vec::new();
    for (name, details) in entries {
        let all = details.items().map_or_else(|| vec![details.clone()], Iterator::collect);
        if all.is_empty() {
            return Err(details.error("an empty list expects nothing"));
        }
        named.extend(all.into_iter().map(|details| (name.value().to_string(), details)));
    }
    Ok(named)
}

/// Refuses what would hold whatever the run did.
fn check_file(path: &str, details: &Spanned) -> Result<()> {
    FILE.check(details, |_| false)?;
    if !path.starts_with('/') || is_template(path) || path.contains(['*', '?']) {
        return Err(details.error(format!("'{path}' must be one absolute path")).hint("it is no template and no glob"));
    }
    for (key, check) in ["contains", "lacks", "matches"].into_iter().filter_map(|key| Some((key, details.get(key)?))) {
        let parts = Vec::from_iter(check.value().one_or_many().iter().map(Value::to_string));
        if parts.is_empty() || parts.iter().any(String::is_empty) {
            return Err(check.error(format!("`{key}` needs some text")));
        } else if key == "lacks" && parts.iter().any(|part| is_template(part)) {
            return Err(check.error("`lacks` is not templated").hint("write the text itself"));
        }
    }
    Ok(())
}

impl Expected {
    pub fn read(source: &Spanned) -> Result<Expected> {
        EXPECT.check(source, |_| false)?;
        let listed = |key| {
            source
                .get(key)
                .map(|given| given.list_of(key, "choices of tasks"))
                .transpose()
                .map(Option::unwrap_or_default)
        };
        let selectors = |entries: Vec<Spanned>, keywords| {
            entries.iter().map(|entry| Selector::read(entry, keywords)).collect::<Result<Vec<_>>>()
        };
        let sequences = listed("order")?;
        let sequences = match sequences.iter().all(|entry| entry.items().is_some()) {
            true => sequences.iter().map(|sequence| sequence.items().into_iter().flatten().collect()).collect(),
            false => vec![sequences],
        };
        let mut variables = Vec::new();
        if let Some(given) = source.get("vars") {
            let malformed = || given.error("`vars` maps each host pattern to a mapping of variables");
            for (hosts, values) in given.entries().ok_or_else(malformed)? {
                values.entries().map(drop).ok_or_else(malformed)?;
                variables.push((hosts.value().to_string(), values));
            }
        }
        let code = |given: Spanned| given.value().as_i64().ok_or_else(|| given.error("`exit_code` is a number"));
        let files = by_name(source, "files", Dict::new().into())?;
        files.iter().try_for_each(|(path, details)| check_file(path, details))?;
        let services = by_name(source, "services", understudy_compat::dict! { "running" => true }.into())?;
        let packages = by_name(source, "packages", "present".into())?;
        let is_pattern = |name: &str| is_template(name) || name.contains(['*', '?']);
        if let Some((name, details)) = packages.iter().chain(&services).find(|(name, _)| is_pattern(name)) {
            return Err(details.error(format!("'{name}' must be one name")).hint("it is no template and no glob"));
        }
        for (_, details) in &services {
            SERVICE.check(details, |key| key == "hosts")?;
            if SERVICE.all().all(|key| details.get(key).is_none()) {
                return Err(details.error("say whether the service is `running`, `enabled` or `masked`"));
            }
        }
        Ok(Expected {
            failed: source.get("failed").map(|_| selectors(listed("failed")?, FAILURE)).transpose()?,
            files,
            packages,
            services,
            exit_code: source.get("exit_code").map(code).transpose()?,
            ran: selectors(listed("ran")?, RAN)?,
            not_ran: selectors(listed("not_ran")?, SELECTOR)?,
            order: sequences.into_iter().map(|sequence| selectors(sequence, SELECTOR)).collect::<Result<_>>()?,
            variables,
            is_idempotent: switch(source, "idempotent")?.unwrap_or(false),
        })
    }
}

impl Selector {
    fn read(source: &Spanned, keywords: Keywords) -> Result<Selector> {
        keywords.check(source, |_| false)?;
        let text = |key| source.get(key).map(|given| Value::to_string(&given.value()));
        let mapping =
            |given: Spanned| given.value().as_dict().cloned().ok_or_else(|| given.error("`args` must be a mapping"));
        let count = |given: Spanned| {
            let number = given.value().as_i64().and_then(|number| usize::try_from(number).ok());
            number
                .filter(|number| *number > 0)
                .ok_or_else(|| given.error("`times` is a positive number").hint("for none, use `not_ran`"))
        };
        let (args, message) =
            (source.get("args").map(mapping).transpose()?.unwrap_or_default(), source.get("msg").map(|it| it.value()));
        args.values().chain(&message).try_for_each(wanted::check).map_err(|problem| source.error(problem))?;
        Ok(Selector {
            source: source.clone(),
            play: text("play"),
            task: text("task"),
            module: text("module"),
            hosts: text("hosts"),
            args,
            changed: switch(source, "changed")?,
            user: text("user"),
            times: source.get("times").map(count).transpose()?,
            message,
        })
    }

    /// A problem with it, as a line of the report.
    pub fn about(&self, problem: impl std::fmt::Display) -> String {
        format!("line {}: {} {problem}", self.source.location().line, self.source.value())
    }
}
