//! The `json` callback: the whole run as one document, at its end.

use chrono::Utc;
use understudy_base::notice::Notice;
use understudy_compat::{Dict, Value, dict, json};

use super::job_events::timestamp;
use super::{Colour, Screen};
use crate::event::{Event, EventSink, Stats, Status};

pub(super) struct Document {
    screen: Screen,
    plays: Vec<(Part, Vec<TaskResults>)>,
}

/// A task's id, the task, and its result on each host.
type TaskResults = (u64, Part, Dict);

/// A play or a task.
struct Part {
    name: String,
    id: String,
    path: String,
    start: String,
    end: String,
}

impl Part {
    fn new(name: &str, id: u64, location: &understudy_base::error::Location) -> Part {
        let (now, id) = (timestamp(Utc::now()), format!("00000000-0000-0000-0000-{id:012x}"));
        Part {
            name: name.into(),
            id,
            path: format!("{}:{}", location.file.display(), location.line),
            start: now.clone(),
            end: now,
        }
    }

    fn describe(&self) -> Dict {
        dict! { "name" => &self.name, "id" => &self.id, "path" => &self.path, "duration" => dict! { "start" => &self.start, "end" => &self.end } }
    }
}

impl EventSink for Document {
    fn handle(&mut self, event: &Event) {
        let number = self.plays.len() as u64;
        match (event, self.plays.last_mut()) {
            (Event::PlayStart(play), _) => {
                self.plays.push((Part::new(play.name, number << 32, &play.source.location()), Vec::new()))
            }
            (Event::TaskStart(info), Some((_, tasks))) => {
                tasks.push((info.task.id, Part::new(info.title, info.task.id, &info.task.location), Dict::new()))
            }
            (Event::Result(report), Some((play, tasks))) => {
                let Some((_, task, hosts)) = tasks.iter_mut().rfind(|(id, ..)| *id == report.task.task.id) else {
                    return;
                };
                let mut values = report.values.clone();
                values.retain(|key, _| !matches!(key.as_str(), Some("failed" | "skipped")));
                values.update(&match report.status {
                    Status::Failed => dict! { "failed" => true },
                    Status::Skipped => dict! { "skipped" => true },
                    _ => Dict::new(),
                });
                values.insert("action", &report.task.task.action);
                hosts.insert(report.host, values);
                task.end = timestamp(Utc::now());
                play.end.clone_from(&task.end);
            }
            (Event::Recap(stats), _) => self.print(stats),
            (Event::Notice(notice @ (Notice::Warning(_) | Notice::Advice(_))), _) => self.screen.notice(notice),
            _ => {}
        }
    }

    fn flush(&mut self) {
        self.screen.flush();
    }
}

impl Document {
    pub fn new(screen: Screen) -> Document {
        Document { screen, plays: Vec::new() }
    }

    fn print(&mut self, stats: &Stats) {
        let plays = self.plays.iter().map(|(play, tasks)| {
            let tasks =
                tasks.iter().map(|(_, task, hosts)| dict! { "task" => task.describe(), "hosts" => hosts.clone() });
            dict! { "play" => play.describe(), "tasks" => tasks.collect::<Value>() }
        });
        let totals = stats.hosts.iter().map(|(host, counts)| {
            let crate::event::Counts { ok, changed, unreachable, failed, skipped, rescued, ignored } = *counts;
            (host, dict! { "ok" => ok, "changed" => changed, "unreachable" => unreachable, "failures" => failed, "skipped" => skipped, "rescued" => rescued, "ignored" => ignored })
        });
        let mut custom = stats.custom.clone();
        let global = custom.remove("_run").unwrap_or_else(|| Dict::new().into());
        let document = dict! { "plays" => plays.collect::<Value>(), "stats" => totals.collect::<Dict>(), "custom_stats" => custom, "global_custom_stats" => global };
        self.screen.line(Colour::Plain, &json::dump(&document.into(), &json::Style::nice()));
    }
}
