//! The short list of what failed where, at the end of a run.

use indexmap::IndexMap;
use understudy_base::notice::some_of;

use super::{Colour, Screen};
use crate::event::{Event, EventSink};

const TASKS_SHOWN: usize = 8;

const REASON_WIDTH: usize = 140;

pub(super) struct Failures {
    screen: Screen,
    /// By task: the first reason, and the hosts.
    tasks: IndexMap<String, (String, Vec<String>)>,
}

impl Failures {
    pub fn new(screen: Screen) -> Failures {
        Failures { screen, tasks: IndexMap::new() }
    }

    fn show(&mut self) {
        self.screen.error_line(Colour::Failed, "What failed:");
        for (task, (reason, hosts)) in self.tasks.iter().take(TASKS_SHOWN) {
            self.screen.error_line(Colour::Plain, &format!("  {task}\n    on {}: {reason}", some_of(hosts)));
        }
        if self.tasks.len() > TASKS_SHOWN {
            self.screen.error_line(Colour::Plain, &format!("  and {} more tasks", self.tasks.len() - TASKS_SHOWN));
        }
        self.tasks.clear();
    }
}

impl EventSink for Failures {
    fn reads_loop_results(&self) -> bool {
        false
    }

    fn handle(&mut self, event: &Event) {
        match event {
            Event::Result(report) if report.is_final_failure() => {
                let location = &report.task.task.location;
                let task = format!("{} ({}:{})", report.task.title, location.file.display(), location.line);
                let reason = report.reason();
                let reason = reason
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .chars()
                    .filter(|c| !c.is_control())
                    .take(REASON_WIDTH)
                    .collect();
                self.tasks.entry(task).or_insert((reason, Vec::new())).1.push(report.host.into());
            }
            Event::Recap(_) if !self.tasks.is_empty() => self.show(),
            _ => {}
        }
    }
}
