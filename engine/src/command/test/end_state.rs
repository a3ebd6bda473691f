//! Holding the simulated hosts, as the run left them, against what its test expects.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use parking_lot::Mutex;
use understudy_base::config::absolute;
use understudy_base::error::{Error, Result};
use understudy_compat::{Dict, Text, Value, binary, ini, json, yaml};
use understudy_modules::simulated::{Machine, mode_bits};
use understudy_project::files::Spanned;

use super::expected::{CONTENT_CHECKS, switch};
use super::file::Test;
use super::trace::TaskRecord;
use super::wanted;
use crate::mock::Mock;
use crate::mock::state::SERVICE;
use crate::vars::{VarStore, Variables};

/// The files that hold what files on hosts should be.
pub(super) struct Snapshots {
    /// What `--update` has written so far. `None` without that flag.
    written: Option<Mutex<HashMap<PathBuf, Vec<u8>>>>,
}

impl Snapshots {
    pub fn new(updates: bool) -> Snapshots {
        Snapshots { written: updates.then(Mutex::default) }
    }

    /// The snapshot. An update makes that `content`, unless another host or test has just given it its own.
    fn get(&self, file: &Path, content: &[u8]) -> Result<Vec<u8>> {
        let failed = |doing, error| Error::other(format!("cannot {doing} the snapshot {}: {error}", file.display()));
        let Some(mut written) = self.written.as_ref().map(Mutex::lock) else {
            return std::fs::read(file).map_err(|error| failed("read", error).hint("--update writes it"));
        };
        if !written.contains_key(file) {
            let saved =
                file.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(file, content));
            saved.map_err(|error| failed("write", error))?;
        }
        Ok(written.entry(file.into()).or_insert_with(|| content.into()).clone())
    }
}

pub(super) struct EndState<'a> {
    pub store: &'a VarStore,
    pub mock: &'a Mock,
    pub records: &'a [TaskRecord],
    pub snapshots: &'a Snapshots,
}

impl EndState<'_> {
    pub fn problems(&self, test: &Test) -> Result<Vec<String>> {
        let (expected, mut problems) = (&test.expected, Vec::new());
        let kinds = [("file", &expected.files), ("package", &expected.packages), ("service", &expected.services)];
        for (kind, (name, wanted)) in kinds.iter().flat_map(|(kind, all)| all.iter().map(move |entry| (*kind, entry))) {
            if !self.mock.is_simulating() {
                return Err(wanted
                    .error(format!("only a simulated host has a {kind} to look at"))
                    .hint("use `mock: {default: simulate}`"));
            }
            for host in self.hosts(wanted)? {
                let problem = self.mock.hosts.with_machine(&host, |machine| match kind {
                    "file" => self.file(machine, &host, name, wanted),
                    "package" => package(machine, name, wanted),
                    _ => service(machine, name, wanted),
                })?;
                problems.extend(
                    problem.map(|it| format!("line {}: the {kind} {name} on {host} {it}", wanted.location().line)),
                );
            }
        }
        Ok(problems)
    }

    /// Those that it names, or else all on which a task ran, and the controller only if there is no other.
    fn hosts(&self, wanted: &Spanned) -> Result<IndexSet<Text>> {
        if let Some(pattern) = wanted.get("hosts") {
            return wanted::hosts(self.store, &pattern.value().to_string(), &pattern);
        }
        let all: IndexSet<Text> = self.records.iter().map(|visit| visit.host.as_str().into()).collect();
        let remote: IndexSet<_> =
            all.iter().filter(|host| !self.store.inventory().is_implicit_local(host)).cloned().collect();
        Ok(if remote.is_empty() { all } else { remote })
    }

    fn file(&self, machine: &mut Machine, host: &Text, path: &str, wanted: &Spanned) -> Result<Option<String>> {
        let is_absent = switch(wanted, "absent")? == Some(true);
        if is_absent
            && wanted.entries().into_iter().flatten().any(|(key, _)| !matches!(key.as_str(), Some("absent" | "hosts")))
        {
            return Err(wanted.error("nothing else can hold of a file that is `absent`"));
        }
        // With a slash at its end, the path of a file would name nothing.
        let bare = if is_absent && path.len() > 1 { path.trim_end_matches('/') } else { path };
        let maker = || self.mock.unseen_files.maker_of(host, Path::new(path));
        let unseen = |task| {
            format!("would be made by '{task}', which is not simulated; a rule's `leaves` can say what it makes")
        };
        let found = match (machine.describe(bare), is_absent) {
            (None, true) => return Ok(maker().map(unseen)),
            (Some(_), true) => return Ok(Some("exists".into())),
            (None, false) => {
                return Ok(Some(
                    maker().map_or("does not exist".into(), |task| format!("does not exist: it {}", unseen(task))),
                ));
            }
            (Some(found), false) => found,
        };
        let mut problems = wrong_attributes(&found, wanted)?;
        let checks: Vec<_> = CONTENT_CHECKS.iter().filter_map(|key| Some((*key, wanted.get(key)?))).collect();
        let Some(bytes) = machine.read(path) else {
            problems.extend(checks.first().map(|_| "has no content, since it is not a file".into()));
            return Ok(joined(problems));
        };
        let (text, is_secret) = (binary::to_text(&bytes), self.is_secret(path));
        let (mut diffs, of_attributes) = (Vec::new(), problems.len());
        for (key, check) in checks {
            let whole = match key {
                "content" => check.value().to_string(),
                "snapshot" => {
                    let name = check.as_str().ok_or_else(|| check.error("`snapshot` is the path of a file"))?;
                    let name =
                        Variables::new(self.store).of_host(&self.store.host(host))?.templar().template(&name.into())?;
                    let snapshot = self.snapshots.get(&absolute(&name.to_string(), check.file.parent()), &bytes);
                    binary::to_text(&snapshot.map_err(|error| error.at(&check.location()))?)
                }
                _ => {
                    problems.extend(wrong_content(key, &check, &text, is_secret)?);
                    continue;
                }
            };
            if whole != text {
                problems.push(format!("differs from its {}", if key == "content" { "`content`" } else { key }));
                diffs.push(wanted::diff(&whole, &text));
            }
        }
        let shown = match diffs.pop() {
            _ if problems.len() == of_attributes => String::new(),
            _ if is_secret => "; no_log hides its content".into(),
            Some(diff) => format!(":\n{diff}"),
            None => format!("; it holds:\n{}", wanted::excerpt(text.lines().map(|line| format!("| {line}")).collect())),
        };
        Ok(joined(problems).map(|problems| problems + &shown))
    }

    /// Whether a task with `no_log` may have written it.
    fn is_secret(&self, path: &str) -> bool {
        let hidden = self.records.iter().flat_map(|visit| &visit.calls).filter(|(call, _)| call.no_log);
        let mut written = hidden.filter_map(|(call, _)| wanted::argument(&call.module, &call.args, "dest"));
        written.any(|dest| Path::new(path).starts_with(dest.to_string()))
    }
}

fn joined(problems: Vec<String>) -> Option<String> {
    (!problems.is_empty()).then(|| problems.join(", and "))
}

fn wrong_attributes(found: &Dict, wanted: &Spanned) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    let has = |key: &str| found.get(key).cloned().unwrap_or_default();
    if let Some(is_wanted) =
        switch(wanted, "directory")?.filter(|it| *it != (found.get_str("state") == Some("directory")))
    {
        problems.push(if is_wanted { "is not a directory" } else { "is a directory" }.into());
    }
    if let Some(mode) = wanted.get("mode") {
        let bits = mode_bits(&mode.value()).ok_or_else(|| mode.error("`mode` must be in octal or symbolic form"))?;
        if mode_bits(&has("mode")) != Some(bits) {
            problems.push(format!("has the mode {}, not 0{bits:03o}", has("mode")));
        }
    }
    for (key, number) in [("owner", "uid"), ("group", "gid"), ("link", "link")] {
        let name = wanted.get(key).map(|given| given.value().to_string());
        if let Some(name) = name.filter(|name| [key, number].iter().all(|key| has(key).to_string() != *name)) {
            problems.push(format!("has the {key} {}, not {name}", has(key)));
        }
    }
    Ok(problems)
}

fn wrong_content(key: &str, check: &Spanned, text: &str, is_secret: bool) -> Result<Vec<String>> {
    let (wanted, mut problems) = (check.value(), Vec::new());
    let parsed = match key {
        "json" => json::parse(text).map_err(|error| error.to_string()),
        "yaml" => yaml::parse(text, &<_>::default())
            .map(|node| node.to_value())
            .map_err(|it| format!("line {}: {}", it.line, it.message)),
        "ini" => read_ini(text),
        _ => {
            for part in wanted.one_or_many().iter().map(Value::to_string) {
                let (holds, problem) = match key {
                    "contains" => (text.contains(&part), "does not contain"),
                    "lacks" => (!text.contains(&part), "contains"),
                    _ => {
                        (wanted::regex(&part).map_err(|problem| check.error(problem))?.is_match(text), "does not match")
                    }
                };
                problems.extend((!holds).then(|| format!("{problem} '{part}'")));
            }
            return Ok(problems);
        }
    };
    match parsed {
        Ok(parsed) => wrong_values("", &wanted, Some(&parsed), key == "ini", &mut problems),
        Err(why) => problems.push(format!("is not {} ({why})", key.to_uppercase())),
    }
    if is_secret && !problems.is_empty() {
        return Ok(vec![format!("has other {} values", key.to_uppercase())]);
    }
    Ok(problems)
}

/// Sections, and beside them the keys that come before the first.
fn read_ini(text: &str) -> Result<Value, String> {
    let dialect = ini::Dialect { keeps_case: true, has_bare_keys: true, is_data: false };
    let sections = ini::parse_as(&format!("[]\n{text}"), dialect)
        .map_err(|bad| format!("line {}: {}", bad.line - 1, bad.problem))?;
    let mut all = Dict::new();
    for (name, entries) in sections {
        let entries: Dict = entries.into_iter().collect();
        if name.is_empty() { all.update(&entries) } else { drop(all.insert(name, entries)) }
    }
    Ok(all.into())
}

/// A mapping may have more keys than are wanted. Anything else must be equal, in INI as text.
fn wrong_values(place: &str, wanted: &Value, found: Option<&Value>, is_text: bool, problems: &mut Vec<String>) {
    let is_switch = |value: &Value| matches!(value, Value::Bool(_));
    let is_same_text = |found: &Value| match wanted {
        Value::Bool(is_on) => found.to_switch() == Some(*is_on),
        _ => wanted.to_string() == found.to_string(),
    };
    match (wanted, found) {
        (_, None) => problems.push(format!("has no {place}")),
        (Value::Dict(entries), Some(Value::Dict(found))) => {
            for (key, wanted) in entries.iter() {
                let place = if place.is_empty() { key.to_string() } else { format!("{place}.{key}") };
                wrong_values(&place, wanted, found.get_key(key).or(found.get(&key.to_string())), is_text, problems);
            }
        }
        (_, Some(found))
            if found == wanted && is_switch(found) == is_switch(wanted) || is_text && is_same_text(found) => {}
        (_, Some(found)) => problems.push(format!(
            "has {} at {}, not {}",
            found.repr(),
            if place.is_empty() { "the top" } else { place },
            wanted.repr()
        )),
    }
}

fn package(machine: &Machine, name: &str, wanted: &Spanned) -> Result<Option<String>> {
    let state = match wanted.entries() {
        Some(_) => super::expected::PACKAGE.check(wanted, |_| false).map(|()| wanted.get("state"))?,
        None => Some(wanted.clone()),
    };
    let is_wanted = match state.as_ref().map_or(Some("present"), Spanned::as_str) {
        Some(word @ ("present" | "absent")) => word == "present",
        _ => return Err(wanted.error("a package is `present` or `absent`")),
    };
    let installed: Vec<_> = machine.packages().collect();
    Ok(match (is_wanted, installed.contains(&name)) {
        (true, false) => Some(format!("is not installed; the host has [{}]", installed.join(", "))),
        (false, true) => Some("is installed".into()),
        _ => None,
    })
}

fn service(machine: &Machine, name: &str, wanted: &Spanned) -> Result<Option<String>> {
    let (found, mut problems) = (machine.service(name).unwrap_or_default(), Vec::new());
    for key in SERVICE.all() {
        let unmet = switch(wanted, key)?.filter(|is_wanted| *is_wanted != found.is_true(key));
        problems.extend(unmet.map(|is_wanted| format!("is {}{key}", if is_wanted { "not " } else { "" })));
    }
    Ok(joined(problems))
}
