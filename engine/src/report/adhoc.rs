//! The `minimal` and `oneline` outputs, which show results and nothing of plays.

use understudy_compat::Value;

use super::values::{Format, colour_of};
use super::{Screen, diff};
use crate::event::{Event, EventSink, Report, Status};

pub(super) struct Brief {
    pub screen: Screen,
    pub format: Format,
    pub is_one_line: bool,
}

impl EventSink for Brief {
    fn handle(&mut self, event: &Event) {
        match event {
            Event::Result(report) => {
                self.format.show_remarks(&mut self.screen, report);
                let text = self.result(report);
                self.screen.line(colour_of(report.status), &text);
            }
            Event::Diff(report) if !self.is_one_line => diff::show(&mut self.screen, report),
            Event::Notice(notice) => self.screen.notice(notice),
            _ => {}
        }
    }

    fn flush(&mut self) {
        self.screen.flush();
    }
}

impl Brief {
    fn result(&self, report: &Report) -> String {
        let (host, values) = (report.host, report.values);
        let text = |key| values.get(key).map(Value::to_string).unwrap_or_default();
        let word = match report.status {
            Status::Ok => "SUCCESS",
            Status::Changed => "CHANGED",
            Status::Failed => "FAILED",
            Status::Skipped => return format!("{host} | SKIPPED"),
            Status::Unreachable if self.is_one_line => return format!("{host} | UNREACHABLE!: {}", text("msg")),
            Status::Unreachable => "UNREACHABLE",
        };
        let is_command = matches!(report.task.task.builtin(), Some("command" | "shell" | "raw"));
        if is_command
            && report.status != Status::Unreachable
            && !values.contains("ansible_job_id")
            && !values.contains("module_stderr")
        {
            let code = values.get("rc").cloned().unwrap_or(Value::Int(-1));
            if !self.is_one_line {
                return format!(
                    "{host} | {word} | rc={code} >>\n{}{}{}\n",
                    text("stdout"),
                    text("stderr"),
                    text("msg")
                );
            }
            let flat = |key| text(key).replace('\n', "\\n").replace('\r', "\\r");
            let errors = if values.is_true("stderr") { format!(" (stderr) {}", flat("stderr")) } else { String::new() };
            return format!("{host} | {word} | rc={code} | (stdout) {}{errors}", flat("stdout"));
        }
        let mark = if matches!(report.status, Status::Failed | Status::Unreachable) { "!" } else { "" };
        let dump = self.format.dump(report, true);
        let dump = if self.is_one_line { dump.lines().map(str::trim_start).collect() } else { dump };
        format!("{host} | {word}{mark} => {dump}")
    }
}
