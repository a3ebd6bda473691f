//! JUnit XML, of a run or of tests.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use understudy_base::error::{Error, Result};

use crate::event::{Event, EventSink, Status};

pub(crate) enum Ending {
    Passed,
    Skipped(String),
    Failed(String),
}

#[derive(Default)]
pub(crate) struct Cases(IndexMap<String, Vec<TestCase>>);

/// The writer drops control characters, but not the two others that XML forbids.
fn allowed(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

impl Cases {
    pub fn add(&mut self, suite: &str, name: &str, took: Duration, ending: Ending) {
        let (mut status, text) = match ending {
            Ending::Passed => (TestCaseStatus::success(), String::new()),
            Ending::Skipped(reason) => (TestCaseStatus::skipped(), reason),
            Ending::Failed(reason) => (TestCaseStatus::non_success(NonSuccessKind::Failure), reason),
        };
        if let Some(first) = text.lines().next() {
            status.set_message(allowed(first)).set_description(allowed(&text));
        }
        let mut case = TestCase::new(allowed(name), status);
        case.set_classname(allowed(suite)).set_time(took);
        self.0.entry(allowed(suite)).or_default().push(case);
    }

    pub fn write(&self, file: &Path) -> Result<()> {
        let mut report = Report::new("understudy");
        for (name, cases) in &self.0 {
            let mut suite = TestSuite::new(name.as_str());
            suite.add_test_cases(cases.iter().cloned());
            report.add_test_suite(suite);
        }
        let unwritable =
            |problem: String| Error::other(format!("cannot write the JUnit report {}: {problem}", file.display()));
        let text = report.to_string().map_err(|error| unwritable(error.to_string()))?;
        file.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(file, text))
            .map_err(|error| unwritable(error.to_string()))
    }
}

/// One case for each task and host, written when the run ends, however it does.
pub(super) struct RunReport {
    file: PathBuf,
    cases: Cases,
    play: String,
    began: HashMap<String, Instant>,
}

impl RunReport {
    /// Writes an empty report at once, so that a bad path shows before the run.
    pub fn new(file: PathBuf) -> Result<RunReport> {
        Cases::default().write(&file)?;
        Ok(RunReport { file, cases: Cases::default(), play: String::new(), began: HashMap::new() })
    }
}

impl EventSink for RunReport {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::PlayStart(play) => self.play = play.name.into(),
            Event::HostStart { host, .. } => drop(self.began.insert((*host).into(), Instant::now())),
            Event::Result(report) => {
                let ending = match report.status {
                    Status::Failed | Status::Unreachable if !report.is_ignored => Ending::Failed(report.reason()),
                    Status::Skipped => Ending::Skipped(report.values.get_str("skip_reason").unwrap_or_default().into()),
                    _ => Ending::Passed,
                };
                let took = self.began.remove(report.host).map(|began| began.elapsed()).unwrap_or_default();
                self.cases.add(
                    &self.play,
                    &format!("[{}] {}: {}", report.host, self.play, report.task.title),
                    took,
                    ending,
                );
            }
            _ => {}
        }
    }
}

impl Drop for RunReport {
    fn drop(&mut self) {
        self.cases.write(&self.file).unwrap_or_else(|error| super::print_error(&error));
    }
}
