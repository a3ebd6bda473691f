//! Keeps secrets out of events: those that are redacted, and under 2.18's rules those that a Python module lists.

use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use parking_lot::RwLock;
use understudy_base::notice::Notice;
use understudy_compat::{Dict, Value, json, redaction};

use super::{Event, PlayInfo, Report, Stats, TaskInfo};

const WHOLE: &str = "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER";
const PART: &str = "********";

#[derive(Default)]
pub(crate) struct Masks {
    /// Every event asks, and most runs have none.
    has_any: AtomicBool,
    /// Longest first, so that a secret within another leaves none of that one showing.
    secrets: RwLock<IndexSet<String>>,
    /// Whether it is for what is shown. One for a result that later tasks read leaves redacted secrets in it.
    is_for_output: bool,
}

impl Masks {
    pub fn for_output() -> Masks {
        Masks { is_for_output: true, ..Masks::default() }
    }

    pub fn add(&self, secret: &str) {
        let secret = secret.trim();
        if secret.is_empty() || self.secrets.read().contains(secret) {
            return;
        }
        let mut secrets = self.secrets.write();
        secrets.insert(secret.to_owned());
        for ascii in [true, false] {
            let quoted = json::dump(&secret.into(), &json::Style { ascii, ..json::Style::default() });
            secrets.insert(quoted[1..quoted.len() - 1].to_owned());
        }
        secrets.sort_by(|one, other| other.len().cmp(&one.len()));
        self.has_any.store(true, Ordering::Release);
    }

    pub fn all(&self) -> Vec<String> {
        self.secrets.read().iter().cloned().collect()
    }

    pub fn is_empty(&self) -> bool {
        !self.has_any.load(Ordering::Acquire)
    }

    pub fn text(&self, text: &str) -> String {
        let secrets = self.secrets.read();
        if secrets.contains(text) {
            return WHOLE.to_owned();
        }
        let text = if self.is_for_output { redaction::mask(text, redaction::PLACEHOLDER) } else { text.to_owned() };
        secrets.iter().fold(text, |text, secret| text.replace(secret, PART))
    }

    pub fn value(&self, value: &Value) -> Value {
        match value {
            Value::Str(text) if text.is_unsafe() => Value::from(self.text(text)).to_unsafe(),
            Value::Str(text) => self.text(text).into(),
            Value::Int(_) | Value::Float(_) if self.secrets.read().contains(&value.to_string()) => WHOLE.into(),
            Value::Int(_) | Value::Float(_) if self.is_for_output && redaction::contains(&value.to_string()) => {
                redaction::PLACEHOLDER.into()
            }
            Value::List(items) | Value::Tuple(items) => items.iter().map(|item| self.value(item)).collect(),
            Value::Dict(entries) => {
                let mut masked = Dict::new();
                for (key, item) in entries.iter() {
                    // Two keys that are both secrets must stay two.
                    let key = self.value(key);
                    let names = [key.clone()].into_iter().chain((2..).map(|count| format!("{key} ({count})").into()));
                    let free = names.into_iter().find(|name| masked.get_key(name).is_none());
                    masked.insert(free.unwrap_or_default(), self.value(item));
                }
                with_lines_again(entries, masked).into()
            }
            Value::Object(object) => object.to_plain().map_or_else(|_| value.clone(), |plain| self.value(&plain)),
            _ => value.clone(),
        }
    }

    /// Gives `send` the event without the secrets.
    pub(super) fn with_masked(&self, event: Event, send: &dyn Fn(&Event)) {
        let with_report = |report: Report, send: &dyn Fn(Report)| {
            let (values, title) = (self.result(report.values), self.text(report.task.title));
            let item = report.item.map(|item| self.value(item));
            send(Report {
                task: TaskInfo { title: &title, ..report.task },
                values: &values,
                item: item.as_ref(),
                ..report
            });
        };
        match event {
            Event::Result(report) => with_report(report, &|report| send(&Event::Result(report))),
            Event::ItemResult(report) => with_report(report, &|report| send(&Event::ItemResult(report))),
            Event::Diff(report) => with_report(report, &|report| send(&Event::Diff(report))),
            Event::Retry { report, left } => with_report(report, &|report| send(&Event::Retry { report, left })),
            Event::Job { report, state } => with_report(report, &|report| send(&Event::Job { report, state })),
            Event::PlayStart(play) => send(&Event::PlayStart(PlayInfo { name: &self.text(play.name), ..play })),
            Event::TaskStart(task) => send(&Event::TaskStart(TaskInfo { title: &self.text(task.title), ..task })),
            Event::HostStart { task, host } => {
                send(&Event::HostStart { task: TaskInfo { title: &self.text(task.title), ..task }, host })
            }
            Event::Included { task, source, hosts, item } => {
                let (title, source, item) =
                    (self.text(task.title), self.text(source), item.map(|item| self.value(item)));
                send(&Event::Included {
                    task: TaskInfo { title: &title, ..task },
                    source: &source,
                    hosts,
                    item: item.as_ref(),
                })
            }
            Event::Recap(stats) => {
                send(&Event::Recap(&Stats { hosts: stats.hosts.clone(), custom: self.result(&stats.custom) }))
            }
            Event::Notice(notice) => send(&Event::Notice(&match notice {
                Notice::Warning(text) => Notice::Warning(self.text(text)),
                Notice::Verbose(level, text) => Notice::Verbose(*level, self.text(text)),
                Notice::Advice(text) => Notice::Advice(self.text(text)),
                Notice::Output(text) => Notice::Output(self.text(text)),
            })),
            other => send(&other),
        }
    }

    /// The keys of a result stay, since reports go by them.
    pub fn result(&self, result: &Dict) -> Dict {
        let is_status = |key: &Value| matches!(key.as_str(), Some("rc" | "attempts" | "retries"));
        let masked =
            result.iter().map(|(key, value)| (key, if is_status(key) { value.clone() } else { self.value(value) }));
        with_lines_again(result, masked.collect())
    }
}

/// A secret of several lines is found only in the whole output, so `stdout_lines` is made anew from that.
fn with_lines_again(clear: &Dict, mut masked: Dict) -> Dict {
    for (whole, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
        if let Some(text) =
            masked.get_str(whole).filter(|text| masked.contains(lines) && clear.get_str(whole) != Some(text))
        {
            let split: Value = text.lines().map(Value::from).collect();
            masked.insert(lines, split.to_unsafe());
        }
    }
    masked
}

#[test]
fn a_secret_of_several_lines_leaves_the_list_of_lines() {
    let masks = Masks::default();
    masks.add("one\ntwo");
    let result = understudy_compat::dict! { "stdout" => "a one\ntwo\nb", "stdout_lines" => vec!["a one", "two", "b"] };
    assert_eq!(masks.result(&result).get("stdout_lines").unwrap().to_string(), "['a ********', 'b']");
}

#[test]
fn hides_a_secret_within_text_and_as_json_writes_it() {
    let masks = Masks::default();
    ["pass", "pass\"wörd\n", " "].into_iter().for_each(|secret| masks.add(secret));
    assert_eq!(masks.text("a pass\"wörd, a pass"), "a ********, a ********");
    assert_eq!(masks.text(r#"{"key": "pass\"w\u00f6rd"}"#), r#"{"key": "********"}"#);
    assert_eq!(masks.text("pass"), WHOLE);
}
