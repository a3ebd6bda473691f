//! A result's values as text.

use understudy_base::config::Config;
use understudy_base::error::Result;
use understudy_base::setting;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, json, yaml};
use understudy_project::plugins::Property;

use super::{Colour, Screen};
use crate::event::{Report, Status};

pub(super) struct Format {
    verbosity: u8,
    is_yaml: bool,
    /// Whether YAML is made easy to read rather than to parse.
    is_pretty: bool,
    shows_deprecations: bool,
    shown: std::collections::HashSet<String>,
}

impl Format {
    pub fn new(config: &Config, verbosity: u8, is_yaml: bool) -> Result<Format> {
        let format = setting::callback::RESULT_FORMAT;
        Ok(Format {
            verbosity,
            is_yaml: is_yaml || config.choice(&format, &["json", "yaml"])? == "yaml",
            is_pretty: config.switch(&setting::callback::PRETTY_RESULTS),
            shows_deprecations: config.switch(&setting::DEPRECATION_WARNINGS),
            shown: <_>::default(),
        })
    }

    /// Over several lines if `is_spread`, or if the task or the verbosity asks for it.
    pub fn dump(&self, report: &Report, is_spread: bool) -> String {
        let mut values = self.essentials(report);
        if self.is_yaml {
            for (text, lines) in [("stdout", "stdout_lines"), ("stderr", "stderr_lines")] {
                if self.is_pretty && values.contains(text) && values.contains(lines) {
                    values.insert(lines, "<omitted>");
                }
            }
            let style = yaml::Style { indent: Some(4), literal_lines: self.is_pretty, ..Default::default() };
            let indented = |line: &str| if line.is_empty() { "\n".into() } else { format!("\n    {line}") };
            return yaml::dump(&values.into(), &style).lines().map(indented).collect();
        }
        let is_spread = is_spread || report.is_shown || self.verbosity > 2;
        json::dump(
            &values.into(),
            &json::Style { indent: is_spread.then_some(4), sort_keys: true, ..Default::default() },
        )
    }

    /// Without what the status line already says, and what is shown apart.
    fn essentials(&self, report: &Report) -> Dict {
        let is_debug = report.task.task.has(Property::ShowsValue);
        let has_message = report.values.contains("msg");
        let mut values = report.values.clone();
        values.retain(|key, value| match key.as_str().unwrap_or_default() {
            "msg" | "censored" => true,
            _ if is_debug && has_message => false,
            "failed" | "skipped" | "warnings" | "deprecations" | "exception" => false,
            "results" if report.is_loop && report.status == Status::Skipped => false,
            "ansible_parsed" => false,
            "item" if is_debug && value.is_none() && report.rules.has(Rule::ConsoleOutput) => false,
            "ansible_loop_var" if is_debug && report.rules.has(Rule::ConsoleOutput) => false,
            "changed" | "skip_reason" if is_debug => false,
            "invocation" | "diff" => self.verbosity >= 3 && !is_debug,
            _ => true,
        });
        values
    }

    /// The module's warnings, deprecations and traceback.
    pub fn show_remarks(&mut self, screen: &mut Screen, report: &Report) {
        let listed = |key| report.values.get(key).map(Value::one_or_many).unwrap_or_default();
        let warnings = listed("warnings").iter().map(|warning| format!("[WARNING]: {warning}"));
        let deprecations = listed("deprecations").iter().filter(|_| self.shows_deprecations);
        let deprecations =
            deprecations.map(|note| format!("[DEPRECATION WARNING]: {}", note.get("msg").unwrap_or(note)));
        for remark in warnings.chain(deprecations).collect::<Vec<_>>() {
            if self.shown.insert(remark.clone()) {
                screen.remark(&remark);
            }
        }
        let is_failure = report.status == Status::Failed && !report.is_loop && !report.is_censored;
        if is_failure && report.rules.has(Rule::ConsoleOutput) {
            let (heading, place) = (heading(report), report.origin.unwrap_or(&report.task.task.location));
            if self.shown.insert(format!("{heading}{place}")) {
                screen.line(Colour::Failed, &format!("[ERROR]: {heading}\n{}\n", place.origin()));
            }
        }
        let shows_trace = report.status == Status::Failed && !report.rules.has(Rule::ResultKeys);
        if let Some(trace) = report.values.get_str("exception").filter(|_| shows_trace) {
            let last = trace.trim().lines().next_back().unwrap_or_default();
            screen.line(Colour::Failed, &match self.verbosity {
                0..3 => format!("An exception occurred during task execution. To see the full traceback, use -vvv. The error was: {last}"),
                _ => format!("The full traceback is:\n{trace}"),
            });
        }
    }
}

/// What the `[ERROR]` block of a failed task starts with.
fn heading(report: &Report) -> String {
    let reason = match report.values.get("failed_when_result") {
        Some(Value::Bool(true)) => "its failed_when is true".into(),
        Some(Value::Str(problem)) => problem.to_string(),
        _ => report.values.get("msg").map_or_else(|| report.reason(), ToString::to_string),
    };
    let part = if report.values.is_true("ansible_parsed") { "Module failed: " } else { "" };
    if reason.starts_with("Task failed: ") { reason } else { format!("Task failed: {part}{reason}") }
}

/// `host`, or `host -> delegate(address)`.
pub(super) fn host_label(report: &Report) -> String {
    match report.delegate.filter(|delegate| delegate.name.as_str() != report.host) {
        None => report.host.to_owned(),
        Some(delegate) => match delegate.address.as_ref().filter(|address| **address != *delegate.name) {
            Some(address) => format!("{} -> {}({address})", report.host, delegate.name),
            None => format!("{} -> {}", report.host, delegate.name),
        },
    }
}

pub(super) fn colour_of(status: Status) -> Colour {
    match status {
        Status::Ok => Colour::Ok,
        Status::Changed => Colour::Changed,
        Status::Skipped => Colour::Skipped,
        Status::Failed => Colour::Failed,
        Status::Unreachable => Colour::Unreachable,
    }
}
