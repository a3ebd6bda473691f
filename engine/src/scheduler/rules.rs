//! The file of `--rollout`. `docs/rollouts.md` describes the format, which users' files depend on.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use understudy_base::error::{Location, Result};
use understudy_compat::pattern::fnmatch;
use understudy_compat::{Dict, Value, dict};
use understudy_project::files::{Spanned, search};
use understudy_project::playbook::keywords::Keywords;

use super::rollout::BatchSize;

const VERSION: i64 = 1;
pub(crate) const FILE: Keywords = Keywords::new("rollout file", &[&["version", "lock", "plays"]]);
pub(crate) const RULE: Keywords = Keywords::new(
    "rollout rule",
    &[&["name", "serial", "gate", "bake", "approve", "window", "failure_domain", "on_abort"]],
);
pub(crate) const GATE: Keywords = Keywords::new("gate", &[&["command", "retries", "delay", "timeout"]]);
const DEFAULT_GATE_DELAY: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 86400);

#[derive(Default)]
pub(crate) struct RolloutRules {
    /// The name of the lease to take on each host.
    pub lock: Option<String>,
    pub plays: Vec<Arc<PlayRule>>,
}

pub(crate) struct PlayRule {
    pub location: Location,
    /// A glob over plays' names.
    pub name: String,
    pub serial: Option<Vec<BatchSize>>,
    pub window: Option<BatchSize>,
    pub failure_domain: Option<String>,
    pub gate: Option<Gate>,
    pub bake: Option<Duration>,
    pub approve: Option<Approve>,
    pub on_abort: Option<PathBuf>,
}

pub(crate) struct Gate {
    pub command: String,
    pub folder: PathBuf,
    pub retries: u32,
    /// Between two tries.
    pub delay: Duration,
    /// Of each try.
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Approve {
    First,
    Each,
}

impl RolloutRules {
    pub fn of_file(document: &Spanned) -> Result<RolloutRules> {
        FILE.check(document, |_| false)?;
        document.check_version(VERSION)?;
        RolloutRules::read(document)
    }

    pub fn read(document: &Spanned) -> Result<RolloutRules> {
        FILE.check(document, |_| false)?;
        let is_file_name =
            |name: &str| name.len() <= 100 && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
        let lock = field(document, "lock", "a name of letters, digits, dots and dashes", |given| {
            text(given).filter(|name| is_file_name(name))
        })?;
        let plays =
            document.get("plays").map(|plays| plays.list_of("`plays`", "rules")).transpose()?.unwrap_or_default();
        Ok(RolloutRules {
            lock,
            plays: plays.iter().map(|rule| PlayRule::read(rule).map(Arc::new)).collect::<Result<_>>()?,
        })
    }

    /// The first rule that matches.
    pub fn for_play(&self, name: &str) -> Option<&Arc<PlayRule>> {
        self.plays.iter().find(|rule| rule.matches(name))
    }
}

impl PlayRule {
    /// As `plan --json` shows it.
    pub fn to_data(&self) -> Dict {
        dict! {
                    "gate" => self.gate.as_ref().map(|gate| &gate.command),
                    "bake" => self.bake.map(|bake| bake.as_secs_f64()),
                    "approve" => self.approve.map(|approve| if approve == Approve::First { "first" } else { "each" }),
                    "failure_domain" => self.failure_domain.as_ref(),
                    "on_abort" => self.on_abort.as_deref(),
        }
    }

    pub fn matches(&self, play: &str) -> bool {
        self.name == play || fnmatch(&self.name, play)
    }

    fn read(source: &Spanned) -> Result<PlayRule> {
        RULE.check(source, |_| false)?;
        let folder = source.file.parent().unwrap_or(Path::new("."));
        let sizes = |given: &Value| {
            given.one_or_many().iter().map(size).collect::<Option<Vec<_>>>().filter(|sizes| !sizes.is_empty())
        };
        let approve = |given: &Value| match given.as_str()? {
            "first" => Some(Approve::First),
            "each" => Some(Approve::Each),
            _ => None,
        };
        let name = field(source, "name", "a play's name, or a glob", text)?;
        let rule = PlayRule {
            location: source.location(),
            name: name.ok_or_else(|| source.error("a rollout rule needs a `name`").hint("\"*\" matches every play"))?,
            serial: field(source, "serial", "a positive number, a percentage or a list of them", sizes)?,
            window: field(source, "window", "a positive number or a percentage", size)?,
            failure_domain: field(source, "failure_domain", "the name of a host variable", text)?,
            gate: source.get("gate").map(|gate| Gate::read(&gate, source, folder)).transpose()?,
            bake: duration_field(source, "bake")?,
            approve: field(source, "approve", "first or each", approve)?,
            on_abort: field(source, "on_abort", "a playbook's path", |given| {
                Some(search::resolve(&text(given)?, folder))
            })?,
        };
        if rule.window.is_some() && rule.serial.is_some() {
            return Err(source.error("a rule takes `serial` or `window`, not both"));
        } else if rule.window.is_some() && rule.approve == Some(Approve::Each) {
            return Err(source
                .error("`approve: each` would hold a `window` to one host")
                .hint("use `approve: first`, or `serial`"));
        }
        Ok(rule)
    }
}

impl Gate {
    fn read(given: &Spanned, rule: &Spanned, folder: &Path) -> Result<Gate> {
        const COMMAND: &str = "a shell command, in quotes if YAML would take it for something else";
        let plain =
            |command| Gate { command, folder: folder.into(), retries: 0, delay: DEFAULT_GATE_DELAY, timeout: None };
        if given.entries().is_none() {
            return Ok(plain(field(rule, "gate", COMMAND, text)?.unwrap_or_default()));
        }
        GATE.check(given, |_| false)?;
        let command = field(given, "command", COMMAND, text)?.ok_or_else(|| given.error("a gate needs a `command`"))?;
        Ok(Gate {
            retries: field(given, "retries", "a whole number", |given| u32::try_from(given.as_i64()?).ok())?
                .unwrap_or(0),
            delay: duration_field(given, "delay")?.unwrap_or(DEFAULT_GATE_DELAY),
            timeout: duration_field(given, "timeout")?.filter(|limit| !limit.is_zero()),
            ..plain(command)
        })
    }
}

/// A key that is there must have a value: an empty `gate:` would guard nothing.
fn field<T>(mapping: &Spanned, key: &str, expected: &str, convert: impl Fn(&Value) -> Option<T>) -> Result<Option<T>> {
    let convert =
        |given: Spanned| convert(&given.value()).ok_or_else(|| given.error(format!("`{key}` must be {expected}")));
    mapping.get(key).map(convert).transpose()
}

fn text(given: &Value) -> Option<String> {
    given.as_str().filter(|text| !text.trim().is_empty()).map(str::to_owned)
}

/// Unlike a play's `serial`, it cannot be 0, which there means every host at once.
fn size(given: &Value) -> Option<BatchSize> {
    let size = BatchSize::parse(given).filter(|_| matches!(given, Value::Int(_) | Value::Str(_)))?;
    matches!(size, BatchSize::Hosts(1..) | BatchSize::Percent(1..=100)).then_some(size)
}

fn duration_field(mapping: &Spanned, key: &str) -> Result<Option<Duration>> {
    let duration = |given: &Value| {
        let text = given.to_string();
        let seconds = || Duration::try_from_secs_f64(text.parse().ok()?).ok();
        seconds().or_else(|| humantime::parse_duration(&text).ok()).filter(|duration| *duration <= LONGEST_WAIT)
    };
    field(mapping, key, "a number of seconds, or a time such as 90s, 5m or 1h30m", duration)
}
