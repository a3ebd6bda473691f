//! What a run under test did.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use understudy_base::error::Location;

use crate::event::{Event, EventSink, Report, Status};
use crate::mock::{Call, Mock};

/// A task on a host.
pub(crate) struct TaskRecord {
    pub play: String,
    pub task: String,
    /// The names of its play and of itself, with their templates.
    pub written_play: String,
    pub written_task: String,
    pub location: Location,
    pub module: String,
    pub host: String,
    pub status: Status,
    /// One, or one for each item of its loop that ran, each with whether it changed anything.
    pub calls: Vec<(Call, bool)>,
    /// The condition for which it was skipped.
    pub false_condition: Option<String>,
    /// Why the host dropped out here, if it did.
    pub failure: Option<String>,
}

pub(crate) struct Tracer {
    mock: Arc<Mock>,
    records: Arc<Mutex<Vec<TaskRecord>>>,
    play: String,
    written_play: String,
    /// The calls of each host's running task.
    calls: HashMap<String, Vec<(Call, bool)>>,
}

impl Tracer {
    pub fn new(mock: Arc<Mock>, records: Arc<Mutex<Vec<TaskRecord>>>) -> Tracer {
        Tracer { mock, records, play: String::new(), written_play: String::new(), calls: HashMap::new() }
    }

    fn take_call(&mut self, report: &Report) {
        let call = self.mock.take_call(report.host).filter(|_| report.status != Status::Skipped);
        self.calls
            .entry(report.host.into())
            .or_default()
            .extend(call.map(|call| (call, report.status == Status::Changed)));
    }

    fn record(&mut self, report: &Report) {
        self.take_call(report);
        let mut calls = self.calls.remove(report.host).unwrap_or_default();
        if calls.is_empty() {
            calls.push((Call::default(), report.status == Status::Changed));
        }
        self.records.lock().push(TaskRecord {
            play: self.play.clone(),
            task: report.task.title.into(),
            written_play: self.written_play.clone(),
            written_task: report.task.task.title(&report.task.task.name),
            location: report.task.task.location.clone(),
            module: report.task.task.action.clone(),
            host: report.host.into(),
            status: report.status,
            calls,
            false_condition: report.false_condition.map(|condition| condition.test.to_string()),
            failure: report.is_final_failure().then(|| report.reason()),
        });
    }
}

impl EventSink for Tracer {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::PlayStart(play) => {
                self.play = play.name.into();
                self.written_play = play.source.get("name").map_or(play.name.into(), |name| name.value().to_string());
            }
            Event::ItemResult(report) => self.take_call(report),
            Event::Result(report) => self.record(report),
            _ => {}
        }
    }
}
