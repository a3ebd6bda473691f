//! The event seam: the run says what happens, and reports decide how to show it.

mod mask;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

pub(crate) use self::mask::Masks;
use indexmap::IndexMap;
use parking_lot::Mutex;
use std::sync::OnceLock;
use understudy_base::error::Location;
use understudy_base::notice::{Notice, Notifier};
use understudy_compat::rules::Rules;
use understudy_compat::{Dict, Text, Value};
use understudy_project::files::Layers;
use understudy_project::files::Spanned;
use understudy_project::playbook::{Condition, Task};

pub(crate) enum Event<'a> {
    PlaybookStart {
        file: &'a Path,
        plays: usize,
        /// What a variable says in place of the setting `display_skipped_hosts`.
        shows_skipped: Option<bool>,
    },
    /// An entry of `vars_prompt`, before it is asked.
    Prompt(&'a Dict),
    /// Once for each batch.
    PlayStart(PlayInfo<'a>),
    NoHostsMatched,
    /// Too many hosts of the batch have failed.
    NoHostsRemaining,
    TaskStart(TaskInfo<'a>),
    HostStart {
        task: TaskInfo<'a>,
        host: &'a str,
    },
    /// What a task came to on a host.
    Result(Report<'a>),
    /// What one item of a loop came to.
    ItemResult(Report<'a>),
    /// An attempt that did not meet `until`.
    Retry {
        report: Report<'a>,
        left: u64,
    },
    /// A background job is still running, or has ended.
    Job {
        report: Report<'a>,
        state: JobState,
    },
    Diff(Report<'a>),
    Included {
        task: TaskInfo<'a>,
        source: &'a str,
        hosts: &'a [Text],
        item: Option<&'a Value>,
    },
    Notified {
        handler: TaskInfo<'a>,
        host: &'a str,
    },
    /// What the run waits for between two batches, or `None` once it goes on.
    Waiting(Option<&'a str>),
    Recap(&'a Stats),
    Notice(&'a Notice),
}

impl Event<'_> {
    /// The method of an Ansible callback that stands for it.
    pub fn callback_name(&self) -> Option<&'static str> {
        Some(match self {
            Event::PlaybookStart { .. } => "v2_playbook_on_start",
            Event::Prompt(_) => "v2_playbook_on_vars_prompt",
            Event::PlayStart(_) => "v2_playbook_on_play_start",
            Event::NoHostsMatched => "v2_playbook_on_no_hosts_matched",
            Event::NoHostsRemaining => "v2_playbook_on_no_hosts_remaining",
            Event::TaskStart(info) if info.task.context.is_handler => "v2_playbook_on_handler_task_start",
            Event::TaskStart(_) => "v2_playbook_on_task_start",
            Event::HostStart { .. } => "v2_runner_on_start",
            Event::Result(report) => match report.status {
                Status::Ok | Status::Changed => "v2_runner_on_ok",
                Status::Skipped => "v2_runner_on_skipped",
                Status::Failed => "v2_runner_on_failed",
                Status::Unreachable => "v2_runner_on_unreachable",
            },
            Event::ItemResult(report) => match report.status {
                Status::Ok | Status::Changed => "v2_runner_item_on_ok",
                Status::Skipped => "v2_runner_item_on_skipped",
                Status::Failed | Status::Unreachable => "v2_runner_item_on_failed",
            },
            Event::Retry { .. } => "v2_runner_retry",
            Event::Job { state: JobState::Running, .. } => "v2_runner_on_async_poll",
            Event::Job { state: JobState::Succeeded, .. } => "v2_runner_on_async_ok",
            Event::Job { state: JobState::Failed, .. } => "v2_runner_on_async_failed",
            Event::Diff(_) => "v2_on_file_diff",
            Event::Included { .. } => "v2_playbook_on_include",
            Event::Notified { .. } => "v2_playbook_on_notify",
            Event::Recap(_) => "v2_playbook_on_stats",
            Event::Waiting(_) | Event::Notice(_) => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlayInfo<'a> {
    pub name: &'a str,
    pub source: &'a Spanned,
    pub patterns: &'a [String],
    /// Its `vars`.
    pub variables: &'a Layers,
    /// The hosts of this batch.
    pub hosts: &'a [Text],
    /// Those of the whole play.
    pub all_hosts: &'a Value,
    /// The fewest failures among them that stop the run.
    pub aborts_at: usize,
    pub batch: BatchNumber,
    /// Whether its hosts go through the tasks together.
    pub is_lockstep: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BatchNumber {
    /// Counted from 1.
    pub number: usize,
    pub of: usize,
}

#[derive(Clone, Copy)]
pub(crate) struct TaskInfo<'a> {
    pub task: &'a Task,
    /// What its banner says.
    pub title: &'a str,
}

impl<'a> TaskInfo<'a> {
    pub fn title_without_role(&self) -> &'a str {
        let role = self.task.context.role.as_ref().map(|used| used.role.full_name.as_str());
        role.and_then(|role| self.title.strip_prefix(role)?.strip_prefix(" : ")).unwrap_or(self.title)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum JobState {
    Running,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Ok,
    Changed,
    Skipped,
    Failed,
    Unreachable,
}

/// A result as it may be shown: what `no_log` hides is already gone.
#[derive(Clone, Copy)]
pub(crate) struct Report<'a> {
    pub task: TaskInfo<'a>,
    pub host: &'a str,
    pub delegate: Option<&'a Delegate>,
    pub status: Status,
    /// Whether `ignore_errors` or `ignore_unreachable` lets the host go on.
    pub is_ignored: bool,
    /// Whether a `rescue` takes the host up if it has failed.
    pub is_rescuable: bool,
    /// Whether showing the values is the point of the task, as with `debug`.
    pub is_shown: bool,
    /// Whether its items have been reported one by one.
    pub is_loop: bool,
    pub is_censored: bool,
    /// Whether it comes from a journal.
    pub is_recorded: bool,
    pub values: &'a Dict,
    /// The label of the loop's item.
    pub item: Option<&'a Value>,
    /// The rules of the run, some of which bear on how it is shown.
    pub rules: Rules,
    /// Where its error points, if the message does not say so.
    pub origin: Option<&'a Location>,
    /// The name of its connection plugin, if some sink reads that.
    pub connection: Option<&'a str>,
    /// Why it was skipped.
    pub false_condition: Option<&'a Condition>,
}

impl Report<'_> {
    /// Why it failed, in its own words or in those of its first item that did.
    pub fn reason(&self) -> String {
        let items =
            self.values.get("results").and_then(Value::as_list).unwrap_or_default().iter().filter_map(Value::as_dict);
        let values = items.into_iter().find(|item| item.is_true("failed")).unwrap_or(self.values);
        let parts = ["censored", "msg", "reason", "message", "stderr"]
            .iter()
            .filter_map(|key| values.get(key))
            .filter(|text| text.is_truthy());
        Some(parts.map(Value::to_string).collect::<Vec<_>>().join(": "))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| "failed".into())
    }

    /// Whether the host is out of the run.
    pub fn is_final_failure(&self) -> bool {
        !self.is_ignored
            && (self.status == Status::Unreachable || (self.status == Status::Failed && !self.is_rescuable))
    }
}

/// The host that a task ran on in its own host's place.
#[derive(Clone)]
pub(crate) struct Delegate {
    pub name: Text,
    /// Its `ansible_host`, if it has one.
    pub address: Option<String>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub ok: u64,
    pub changed: u64,
    pub unreachable: u64,
    pub failed: u64,
    pub skipped: u64,
    pub rescued: u64,
    pub ignored: u64,
}

#[derive(Default)]
pub(crate) struct Stats {
    /// Sorted by name for the recap.
    pub hosts: IndexMap<Text, Counts>,
    /// What `set_stats` gave, by host, and under `_run` for the whole run.
    pub custom: Dict,
}

/// Something that shows or records a run.
pub(crate) trait EventSink: Send {
    fn handle(&mut self, event: &Event);

    /// The run is about to wait, or has ended: what is held back must go out.
    fn flush(&mut self) {}

    /// Whether it looks at the facts under `results` when a loop has ended, besides those of each item as it comes.
    fn reads_loop_results(&self) -> bool {
        true
    }

    /// Whether it looks at [`Report::connection`], which takes time to work out.
    fn reads_connections(&self) -> bool {
        false
    }
}

pub(crate) struct Events {
    sinks: Mutex<Vec<Box<dyn EventSink>>>,
    warned: Mutex<HashSet<String>>,
    /// No sink sees these secrets.
    pub masks: Masks,
    rules: OnceLock<Rules>,
}

impl Default for Events {
    fn default() -> Events {
        Events { sinks: <_>::default(), warned: <_>::default(), masks: Masks::for_output(), rules: OnceLock::new() }
    }
}

impl Events {
    pub fn subscribe(&self, sink: Box<dyn EventSink>) {
        self.sinks.lock().push(sink);
    }

    /// Says which rules the run follows, once that is known.
    pub fn follow(&self, rules: Rules) {
        self.rules.get_or_init(|| rules);
    }

    pub fn rules(&self) -> Rules {
        self.rules.get().copied().unwrap_or_default()
    }

    /// Puts another consumer around the first, which is the one that shows the run.
    pub fn wrap_first(&self, wrap: impl FnOnce(Box<dyn EventSink>) -> Box<dyn EventSink>) {
        let mut sinks = self.sinks.lock();
        if !sinks.is_empty() {
            let first = sinks.remove(0);
            sinks.insert(0, wrap(first));
        }
    }

    pub fn emit(&self, event: Event) {
        let send = |event: &Event| self.sinks.lock().iter_mut().for_each(|sink| sink.handle(event));
        if self.masks.is_empty() && understudy_compat::redaction::is_empty() {
            send(&event)
        } else {
            self.masks.with_masked(event, &send)
        }
    }

    /// See [`EventSink::reads_loop_results`].
    pub fn need_loop_results(&self) -> bool {
        self.sinks.lock().iter().any(|sink| sink.reads_loop_results())
    }

    /// See [`EventSink::reads_connections`].
    pub fn need_connections(&self) -> bool {
        self.sinks.lock().iter().any(|sink| sink.reads_connections())
    }

    /// Each warning is given once.
    pub fn notify(&self, notice: Notice) {
        if !matches!(&notice, Notice::Warning(message) if !self.warned.lock().insert(message.clone())) {
            self.emit(Event::Notice(&notice));
        }
    }

    /// A handle by which the layers below send their notices here.
    pub fn notifier(self: &Arc<Self>) -> Notifier {
        let events = self.clone();
        Notifier::new(move |notice| events.notify(notice))
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.notify(Notice::Warning(message.into()));
    }

    /// Ends every consumer, which may then write what it has gathered.
    pub fn close(&self) {
        self.flush();
        let ended = std::mem::take(&mut *self.sinks.lock());
        drop(ended);
    }

    pub fn flush(&self) {
        self.sinks.lock().iter_mut().for_each(|sink| sink.flush());
    }
}
