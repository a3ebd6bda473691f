//! The test file. `docs/testing.md` describes the format, which users' files depend on.

use std::path::{Path, PathBuf};

use understudy_base::config::absolute;
use understudy_base::error::{Location, Result};
use understudy_compat::{Dict, Value};
use understudy_project::files::{Files, Spanned};
use understudy_project::playbook::keywords::Keywords;

use crate::mock::rules::Rules;

const VERSION: i64 = 1;
const SET_UP: &[&str] = &["playbook", "inventory", "config", "rollout", "vars", "mock"];
const FILE: Keywords = Keywords::new("test file", &[SET_UP, &["version", "tests"]]);
const TEST: Keywords = Keywords::new("test", &[SET_UP, &["name", "expect"]]);
const EXPECT: Keywords =
    Keywords::new("test's expect", &[&["exit_code", "ran", "not_ran", "order", "vars", "idempotent"]]);
const SELECTOR: Keywords = Keywords::new("choice of tasks", &[&["play", "task", "module", "hosts", "args"]]);

pub(crate) struct Test {
    pub name: String,
    pub location: Location,
    /// An environment variable that its paths need, and that is not set.
    pub lacks: Option<String>,
    pub playbook: PathBuf,
    pub inventory: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub rollout: Option<PathBuf>,
    pub variables: Dict,
    pub rules: Rules,
    pub expected: Expected,
}

#[derive(Default)]
pub(crate) struct Expected {
    pub exit_code: i64,
    pub ran: Vec<Selector>,
    pub not_ran: Vec<Selector>,
    /// In each, all that one selector chooses comes before all that the next does.
    pub order: Vec<Vec<Selector>>,
    /// Host patterns, each with variables and their final values.
    pub variables: Vec<(String, Spanned)>,
    pub is_idempotent: bool,
}

/// Some of the tasks that ran.
pub(crate) struct Selector {
    pub source: Spanned,
    pub play: Option<String>,
    pub task: Option<String>,
    pub module: Option<String>,
    pub hosts: Option<String>,
    pub args: Option<Dict>,
}

pub(crate) fn read(files: &Files, file: &Path) -> Result<Vec<Test>> {
    let document = files.document(file)?;
    FILE.check(&document, |_| false)?;
    document.check_version(VERSION)?;
    let listed = document.get("tests").ok_or_else(|| document.error("a test file needs `tests`"))?;
    listed.list_of("`tests`", "tests")?.iter().map(|test| Test::read(files, test, &document)).collect()
}

impl Test {
    fn read(files: &Files, own: &Spanned, shared: &Spanned) -> Result<Test> {
        TEST.check(own, |_| false)?;
        let written = |key| own.get(key).or(shared.get(key)).map(|given| given.value().to_string());
        let path = |name: &str| absolute(name, own.file.parent());
        let unset = |name: String| shellexpand::env(&name).err().map(|error| error.var_name);
        let rules = |part: &Spanned| match part.get("mock") {
            Some(given) => {
                given.as_str().map_or_else(|| Rules::read(&given), |name| Rules::of_file(&files.document(&path(name))?))
            }
            None => Ok(Rules::default()),
        };
        let mut variables = Dict::new();
        for given in [shared, own].iter().filter_map(|part| part.get("vars")) {
            variables.update(given.value().as_dict().ok_or_else(|| given.error("`vars` must be a mapping"))?);
        }
        Ok(Test {
            name: own.get("name").ok_or_else(|| own.error("a test needs a `name`"))?.value().to_string(),
            location: own.location(),
            lacks: ["playbook", "inventory", "config", "rollout"].into_iter().filter_map(written).find_map(unset),
            playbook: path(
                &written("playbook")
                    .ok_or_else(|| own.error("a test needs a `playbook`, of its own or of its file"))?,
            ),
            inventory: written("inventory").as_deref().map(path),
            config: written("config").as_deref().map(path),
            rollout: written("rollout").as_deref().map(path),
            variables,
            rules: rules(own)?.over(rules(shared)?),
            expected: own.get("expect").map(|given| Expected::read(&given)).transpose()?.unwrap_or_default(),
        })
    }
}

impl Expected {
    fn read(source: &Spanned) -> Result<Expected> {
        EXPECT.check(source, |_| false)?;
        let listed = |key| {
            source
                .get(key)
                .map(|given| given.list_of(key, "choices of tasks"))
                .transpose()
                .map(Option::unwrap_or_default)
        };
        let selectors = |entries: Vec<Spanned>| entries.iter().map(Selector::read).collect::<Result<Vec<_>>>();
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
        Ok(Expected {
            exit_code: source.get("exit_code").map(code).transpose()?.unwrap_or(0),
            ran: selectors(listed("ran")?)?,
            not_ran: selectors(listed("not_ran")?)?,
            order: sequences.into_iter().map(selectors).collect::<Result<_>>()?,
            variables,
            is_idempotent: source.get("idempotent").is_some_and(|given| given.value().is_truthy()),
        })
    }
}

impl Selector {
    fn read(source: &Spanned) -> Result<Selector> {
        SELECTOR.check(source, |_| false)?;
        let text = |key| source.get(key).map(|given| Value::to_string(&given.value()));
        let mapping =
            |given: Spanned| given.value().as_dict().cloned().ok_or_else(|| given.error("`args` must be a mapping"));
        let args = source.get("args").map(mapping).transpose()?;
        Ok(Selector {
            source: source.clone(),
            play: text("play"),
            task: text("task"),
            module: text("module"),
            hosts: text("hosts"),
            args,
        })
    }
}
