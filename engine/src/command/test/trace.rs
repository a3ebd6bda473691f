//! What a run under test did.

use std::sync::Arc;

use parking_lot::Mutex;
use understudy_base::error::Location;
use understudy_compat::Dict;

use crate::event::{Event, EventSink, Status};
use crate::mock::Mock;

/// A task on a host.
pub(crate) struct TaskRecord {
    pub play: String,
    pub task: String,
    pub location: Location,
    pub module: String,
    pub host: String,
    pub status: Status,
    /// Of each call that it made.
    pub arguments: Vec<Dict>,
    /// Why the host dropped out here, if it did.
    pub failure: Option<String>,
}

pub(crate) struct Tracer {
    pub mock: Arc<Mock>,
    pub records: Arc<Mutex<Vec<TaskRecord>>>,
    pub play: String,
}

impl EventSink for Tracer {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::PlayStart(play) => self.play = play.name.into(),
            Event::Result(report) => self.records.lock().push(TaskRecord {
                play: self.play.clone(),
                task: report.task.title.into(),
                location: report.task.task.location.clone(),
                module: report.task.task.action.clone(),
                host: report.host.into(),
                status: report.status,
                arguments: self.mock.take_arguments(report.host),
                failure: report.is_final_failure().then(|| report.reason()),
            }),
            _ => {}
        }
    }
}
