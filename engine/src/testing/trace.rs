//! What a run under test did.

use std::sync::Arc;

use parking_lot::Mutex;
use understudy_compat::Dict;

use crate::error::Place;
use crate::event::{Consumer, Event, Status};
use crate::mock::Mock;

/// A task on a host.
pub(crate) struct Visit {
    pub play: String,
    pub task: String,
    pub place: Place,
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
    pub visits: Arc<Mutex<Vec<Visit>>>,
    pub play: String,
}

impl Consumer for Tracer {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::PlayStart(play) => self.play = play.name.into(),
            Event::Result(report) => self.visits.lock().push(Visit {
                play: self.play.clone(),
                task: report.task.title.into(),
                place: report.task.task.place.clone(),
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
