//! The `profile_tasks` callback: the time under each banner, and the slowest tasks at the end.

use std::time::{Duration, Instant};

use indexmap::IndexMap;
use understudy_base::notice::Notice;

use crate::event::{Event, EventSink};

const WIDTH: usize = 79;

pub(super) struct Profile {
    console: Box<dyn EventSink>,
    shown: usize,
    began: Instant,
    current: (Option<u64>, Instant),
    tasks: IndexMap<u64, (String, Duration)>,
}

fn clock(duration: Duration) -> String {
    let seconds = duration.as_secs();
    format!("{}:{:02}:{:02}.{:03}", seconds / 3600, seconds / 60 % 60, seconds % 60, duration.subsec_millis())
}

impl Profile {
    pub fn new(console: Box<dyn EventSink>, shown: usize) -> Profile {
        Profile { console, shown, began: Instant::now(), current: (None, Instant::now()), tasks: IndexMap::new() }
    }

    fn say(&mut self, text: String) {
        self.console.handle(&Event::Notice(&Notice::Output(text)));
    }

    fn turn_to(&mut self, next: Option<u64>) {
        let (last, since) = std::mem::replace(&mut self.current, (next, Instant::now()));
        if let Some((_, total)) = last.and_then(|id| self.tasks.get_mut(&id)) {
            *total += since.elapsed();
        }
        let now = chrono::Local::now().format("%A %d %B %Y  %H:%M:%S %z");
        self.say(format!(
            "{:*<WIDTH$}",
            format!("{now} ({})       {} ", clock(since.elapsed()), clock(self.began.elapsed()))
        ));
    }
}

impl EventSink for Profile {
    fn handle(&mut self, event: &Event) {
        self.console.handle(event);
        match event {
            Event::TaskStart(info) => {
                self.tasks.entry(info.task.id).or_insert_with(|| (info.title.into(), Duration::ZERO));
                self.turn_to(Some(info.task.id));
            }
            Event::Recap(_) => {
                self.turn_to(None);
                self.say("=".repeat(WIDTH));
                self.tasks.sort_by(|_, (_, one), _, (_, other)| other.cmp(one));
                for (title, took) in std::mem::take(&mut self.tasks).into_values().take(self.shown) {
                    self.say(format!("{:-<70}{:->9}", format!("{title} "), format!(" {:.2}s", took.as_secs_f64())));
                }
            }
            _ => {}
        }
    }

    fn flush(&mut self) {
        self.console.flush();
    }
}
