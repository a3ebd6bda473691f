//! Two lines at the foot of a terminal that say where a rollout stands.

use std::collections::HashSet;
use std::io::{self, Write};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use parking_lot::Mutex;
use understudy_project::plugins::Property;

use crate::event::{BatchNumber, Event, EventSink, Status};

const TICK: Duration = Duration::from_millis(100);
/// A task that takes longer is slow, and its hosts are named.
const SLOW: Duration = Duration::from_secs(2);
const ERASE: &str = "\r\x1b[K\x1b[A\x1b[K";

/// Shared by the screen, which must erase it before it writes, and by the thread that redraws it.
#[derive(Clone)]
pub(super) struct Footer(Arc<Mutex<State>>);

struct State {
    is_drawn: bool,
    began: Instant,
    budget: Option<usize>,
    play: String,
    batch: BatchNumber,
    /// The fewest failures in this batch that stop the run.
    aborts_at: usize,
    batch_failures: usize,
    task_began: Instant,
    /// Whether the task may be asking the user something.
    is_prompting: bool,
    /// The gate or the bake time that the run is at.
    waiting: Option<String>,
    done: usize,
    running: IndexSet<String>,
    failed: HashSet<String>,
}

impl Footer {
    pub fn start(budget: Option<usize>) -> Footer {
        let now = Instant::now();
        let state = Arc::new(Mutex::new(State {
            is_drawn: false,
            began: now,
            budget,
            play: String::new(),
            batch: BatchNumber::default(),
            aborts_at: 0,
            batch_failures: 0,
            task_began: now,
            is_prompting: false,
            waiting: None,
            done: 0,
            running: IndexSet::new(),
            failed: HashSet::new(),
        }));
        let shared: Weak<_> = Arc::downgrade(&state);
        // Without the thread there is only no footer.
        let _ = std::thread::Builder::new().spawn(move || {
            loop {
                std::thread::sleep(TICK);
                let Some(state) = shared.upgrade() else { break };
                state.lock().redraw();
            }
        });
        Footer(state)
    }

    /// Runs `write` with the footer out of its way.
    pub fn above<T>(&self, write: impl FnOnce() -> T) -> T {
        let mut state = self.0.lock();
        let was_drawn = state.erase();
        let result = write();
        if was_drawn {
            state.redraw();
        }
        result
    }
}

impl EventSink for Footer {
    fn reads_loop_results(&self) -> bool {
        false
    }

    fn handle(&mut self, event: &Event) {
        let mut state = self.0.lock();
        match event {
            Event::PlayStart(play) => {
                (state.play, state.batch) = (play.name.into(), play.batch);
                (state.aborts_at, state.batch_failures) = (play.aborts_at, 0);
            }
            Event::Waiting(label) => {
                (state.waiting, state.task_began) = (label.map(str::to_owned), Instant::now());
                state.erase();
            }
            Event::TaskStart(task) => {
                (state.done, state.task_began, state.is_prompting) =
                    (0, Instant::now(), task.task.has(Property::Interactive))
            }
            Event::HostStart { host, .. } => drop(state.running.insert((*host).into())),
            Event::Result(report) => {
                state.done += usize::from(state.running.shift_remove(report.host));
                if report.is_final_failure() {
                    state.failed.insert(report.host.into());
                    state.batch_failures += usize::from(report.status == Status::Failed);
                }
                if state.running.is_empty() {
                    state.erase();
                }
            }
            _ => {}
        }
    }
}

impl State {
    fn erase(&mut self) -> bool {
        if self.is_drawn {
            let _ = write!(io::stdout(), "{ERASE}").and_then(|()| io::stdout().flush());
        }
        std::mem::take(&mut self.is_drawn)
    }

    fn redraw(&mut self) {
        if self.waiting.is_none() && (self.running.is_empty() || self.is_prompting) {
            return;
        }
        let columns =
            rustix::termios::tcgetwinsize(io::stdout()).map_or(80, |size| usize::from(size.ws_col)).max(20) - 1;
        let [first, second] = self.lines(columns);
        // With wrapping off, a line that is wider than it seems cannot push the other out of reach.
        let text = format!("{}\x1b[?7l{first}\n{second}\x1b[?7h", if self.is_drawn { ERASE } else { "" });
        let _ = io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush());
        self.is_drawn = true;
    }

    fn lines(&self, columns: usize) -> [String; 2] {
        let seconds = self.began.elapsed().as_secs();
        let in_batch = self.aborts_at.saturating_sub(self.batch_failures + 1);
        let left = self.budget.map_or(in_batch, |budget| budget.saturating_sub(self.failed.len()).min(in_batch));
        let standing = format!(
            " | batch {} of {} | {left} more may fail | {}:{:02}",
            self.batch.number,
            self.batch.of,
            seconds / 60,
            seconds % 60
        );
        let mut hosts = format!("{} done, {} running, {} failed", self.done, self.running.len(), self.failed.len());
        if let Some(label) = &self.waiting {
            hosts = format!("{} s | {label}", self.task_began.elapsed().as_secs());
        } else if self.task_began.elapsed() > SLOW {
            let names: Vec<_> = self.running.iter().map(String::as_str).collect();
            hosts += &format!(" | {} s waiting for {}", self.task_began.elapsed().as_secs(), names.join(", "));
        }
        [fit(&self.play, columns.saturating_sub(standing.len())) + &standing, fit(&hosts, columns)]
    }
}

fn fit(text: &str, columns: usize) -> String {
    let text = text.replace(char::is_control, " ");
    if text.chars().count() <= columns {
        text
    } else {
        text.chars().take(columns.saturating_sub(1)).chain(['…']).collect()
    }
}
