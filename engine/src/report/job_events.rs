//! Events as data, in the shape of ansible-runner's job events: as JSON lines, or hidden in the terminal's output.

use std::collections::HashMap;
use std::io::{self, Write};

use super::output_file::OutputFile;
use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, Utc};
use understudy_base::notice::Notice;
use understudy_compat::{Dict, Value, dict, json};

use crate::event::{Counts, Event, EventSink, Report, Stats, Status, TaskInfo};

const VERSION: i64 = 1;
const MARK: &str = "\x1b[K";
const CHUNK: usize = 76;

/// Numbers events, and remembers the playbook, play and task that each is under.
#[derive(Default)]
pub(super) struct Narrator {
    playbook: Dict,
    play: Dict,
    last_task: Dict,
    tasks: HashMap<u64, String>,
    began: HashMap<String, DateTime<Utc>>,
}

fn uuid() -> String {
    let digits = format!("{:032x}", fastrand::u128(..));
    format!("{}-{}-4{}-8{}-{}", &digits[..8], &digits[8..12], &digits[13..16], &digits[17..20], &digits[20..])
}

pub(super) fn timestamp(time: DateTime<Utc>) -> String {
    time.format("%Y-%m-%dT%H:%M:%S%.6f+00:00").to_string()
}

impl Narrator {
    fn narrate(&mut self, event: &Event) -> Option<Dict> {
        let name = match event.callback_name()?.trim_start_matches("v2_") {
            "playbook_on_handler_task_start" => "playbook_on_task_start",
            "on_file_diff" => "runner_on_file_diff",
            name => name,
        };
        let id = uuid();
        let own = self.data(event, &id);
        let mut data = self.playbook.clone();
        data.update(&self.play);
        data.update(&own);
        data.insert("uuid", &id);
        let parents = ["task_uuid", "play_uuid", "playbook_uuid"].map(|key| data.get_str(key));
        let parent = parents.into_iter().flatten().find(|parent| *parent != id).map(str::to_owned);
        let mut narrated =
            dict! { "event" => name, "uuid" => id, "created" => timestamp(Utc::now()), "pid" => std::process::id() };
        narrated.update(&parent.map(|parent| ("parent_uuid", parent)).into_iter().collect());
        narrated.insert("event_data", data);
        Some(narrated)
    }

    fn data(&mut self, event: &Event, id: &str) -> Dict {
        let with = |mut data: Dict, more: Dict| {
            data.update(&more);
            data
        };
        match event {
            Event::PlaybookStart { file, .. } => {
                let file = file.strip_prefix(understudy_base::config::absolute(".", None)).unwrap_or(file);
                self.playbook = dict! { "playbook" => file, "playbook_uuid" => id };
                Dict::new()
            }
            Event::PlayStart(play) => {
                self.play = dict! { "play" => play.name, "play_uuid" => id, "play_pattern" => play.patterns.join(",") };
                dict! { "name" => play.name, "pattern" => play.patterns.join(","), "hosts" => play.hosts.to_vec() }
            }
            Event::TaskStart(info) => {
                self.tasks.insert(info.task.id, id.into());
                self.last_task = self.task(info);
                with(self.task(info), dict! { "name" => info.title, "is_conditional" => info.task.context.is_handler })
            }
            Event::HostStart { task, host } => {
                self.began.insert((*host).into(), Utc::now());
                with(self.task(task), dict! { "host" => *host })
            }
            Event::Result(report) => {
                let end = Utc::now();
                let start = self.began.remove(report.host).unwrap_or(end);
                let timing = dict! { "remote_addr" => report.host, "start" => timestamp(start), "end" => timestamp(end), "duration" => (end - start).as_seconds_f64() };
                with(self.result(report), timing)
            }
            Event::ItemResult(report) | Event::Retry { report, .. } | Event::Job { report, .. } => self.result(report),
            Event::Diff(report) => {
                with(self.task(&report.task), dict! { "host" => report.host, "diff" => report.values.get("diff") })
            }
            Event::Included { task, source, .. } => with(self.task(task), dict! { "included_file" => *source }),
            Event::Notified { handler, host } => {
                with(self.last_task.clone(), dict! { "host" => *host, "handler" => handler.title })
            }
            Event::Recap(stats) => {
                self.play = Dict::new();
                totals(stats)
            }
            Event::Prompt(entry) => dict! { "varname" => entry.get("name"), "prompt" => entry.get("prompt") },
            Event::NoHostsRemaining => self.last_task.clone(),
            Event::NoHostsMatched | Event::Notice(_) | Event::Waiting(_) => Dict::new(),
        }
    }

    fn task(&self, info: &TaskInfo) -> Dict {
        let (task, role) = (info.task, info.task.context.role.as_ref().map(|used| &used.role));
        let mut data = dict! {
            "task" => info.title_without_role(),
            "task_uuid" => self.tasks.get(&task.id),
            "task_action" => &task.action,
            "resolved_action" => task.builtin().map_or_else(|| task.action.clone(), |name| format!("ansible.builtin.{name}")),
            "task_args" => "",
            "task_path" => format!("{}:{}", task.location.file.display(), task.location.line),
        };
        data.update(&role.map(|role| ("role", &role.name)).into_iter().collect());
        data
    }

    fn result(&self, report: &Report) -> Dict {
        let mut data = self.task(&report.task);
        data.update(&dict! { "host" => report.host, "res" => result_values(report) });
        if report.status == Status::Failed {
            data.insert("ignore_errors", report.is_ignored.then_some(true));
        }
        data
    }
}

/// A host's environment may hold secrets, and a report is kept long after the run.
pub(super) fn result_values(report: &Report) -> Dict {
    let mut values = report.values.clone();
    values.retain(|key, _| !matches!(key.as_str(), Some("failed" | "skipped")));
    values.get_mut("ansible_facts").and_then(Value::as_dict_mut).map(|facts| facts.remove("ansible_env"));
    values
}

fn totals(stats: &Stats) -> Dict {
    let by_host = |count: fn(&Counts) -> u64| {
        stats.hosts.iter().map(|(host, counts)| (host, count(counts))).filter(|(_, count)| *count > 0).collect::<Dict>()
    };
    dict! {
        "changed" => by_host(|counts| counts.changed),
        "dark" => by_host(|counts| counts.unreachable),
        "failures" => by_host(|counts| counts.failed),
        "ignored" => by_host(|counts| counts.ignored),
        "ok" => by_host(|counts| counts.ok),
        "processed" => by_host(|_| 1),
        "rescued" => by_host(|counts| counts.rescued),
        "skipped" => by_host(|counts| counts.skipped),
        "artifact_data" => stats.custom.get("_run").cloned().unwrap_or_else(|| Dict::new().into()),
    }
}

/// `--events`.
pub(super) struct JsonLines(pub Narrator, pub OutputFile);

impl EventSink for JsonLines {
    fn handle(&mut self, event: &Event) {
        let narrated = match event {
            Event::Notice(Notice::Warning(message)) => {
                Some(dict! { "event" => "warning", "event_data" => dict! { "msg" => message } })
            }
            _ => self.0.narrate(event),
        };
        if let Some(mut narrated) = narrated {
            narrated.insert("version", VERSION);

            self.1.write_line(&json::dump(&narrated.into(), &json::Style::default()));
        }
    }

    fn flush(&mut self) {
        self.1.flush();
    }
}

/// ansible-runner's default limit on the length of a result as Python prints it. A longer one is left out of its event.
const MAX_EVENT_RES: usize = 700_000;

/// The `awx_display` callback: each event's output, between marks that a terminal does not show.
pub(super) struct RunnerDisplay(pub Narrator, pub Box<dyn EventSink>);

impl EventSink for RunnerDisplay {
    fn handle(&mut self, event: &Event) {
        let Some(mut narrated) = self.0.narrate(event) else { return self.1.handle(event) };
        let is_on = |name| std::env::var(name).is_ok_and(|value| value.eq_ignore_ascii_case("true"));
        let is_failure = narrated.get_str("event").is_some_and(|name| name.ends_with("_failed"));
        if is_on("RUNNER_OMIT_EVENTS") || (is_on("RUNNER_ONLY_FAILED_EVENTS") && !is_failure) {
            narrated.insert("event_data", Dict::new());
        }
        if let Some(result) =
            narrated.get_mut("event_data").and_then(Value::as_dict_mut).and_then(|data| data.get_mut("res"))
        {
            let limit = std::env::var("MAX_EVENT_RES").ok().and_then(|limit| limit.parse().ok());
            if result.to_string().chars().count() > limit.unwrap_or(MAX_EVENT_RES) {
                *result = Dict::new().into();
            }
        }
        narrated.update(
            &std::env::var("JOB_ID")
                .ok()
                .and_then(|id| Some(("job_id", id.parse::<i64>().ok()?)))
                .into_iter()
                .collect(),
        );
        self.mark(narrated);
        self.1.handle(event);
        self.mark(Dict::new());
    }

    fn flush(&mut self) {
        self.1.flush();
    }
}

impl RunnerDisplay {
    fn mark(&mut self, data: Dict) {
        self.1.flush();
        let encoded = BASE64_STANDARD.encode(json::dump(&data.into(), &json::Style::default()));
        let erased = |chunk: &[u8]| format!("{}\x1b[{}D", String::from_utf8_lossy(chunk), chunk.len());
        let chunks: String = encoded.as_bytes().chunks(CHUNK).map(erased).collect();
        let _ = write!(io::stdout(), "{MARK}{chunks}{MARK}").and_then(|()| io::stdout().flush());
    }
}
