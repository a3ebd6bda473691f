//! Where each host stands, from the journal alone. It needs no key, since names are never sealed.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use indexmap::IndexMap;
use understudy_base::error::Result;
use understudy_base::notice::{Notifier, some_of};
use understudy_compat::{Value, dict, json};

use super::entry::{Entry, RunInfo, Start, Wait};
use super::file::JournalFile;
use super::run_info::{duration, now};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    Done,
    Failed,
    Midway,
    #[default]
    Untouched,
}

#[derive(Default)]
struct Host {
    state: State,
    play: Option<String>,
    last_task: Option<String>,
    /// The attempts that have no result, by id.
    in_flight: BTreeMap<u64, String>,
    /// The task that failed, or the first of those that were undone.
    restart: Option<String>,
    has_failed_in_this_run: bool,
}

#[derive(Default)]
pub(crate) struct Status {
    pub runs: Vec<RunInfo>,
    pub is_running: bool,
    pub waiting: Option<Wait>,
    exit_code: Option<u8>,
    play: Option<String>,
    hosts: IndexMap<String, Host>,
    /// The host and the task of each attempt.
    attempts: HashMap<u64, (String, String)>,
}

impl State {
    fn name(self) -> &'static str {
        match self {
            State::Done => "done",
            State::Failed => "failed",
            State::Midway => "midway",
            State::Untouched => "untouched",
        }
    }
}

impl Status {
    pub fn read(path: &Path) -> Result<Status> {
        // A run that is going on may be in the middle of an entry.
        let is_running = JournalFile::is_in_use(path)?;
        Ok(Status { is_running, ..Status::of(&JournalFile::entries(path, &Notifier::default())?) })
    }

    pub(super) fn of(entries: &[Entry]) -> Status {
        let mut status = Status::default();
        entries.iter().for_each(|entry| status.follow(entry));
        status
    }

    /// Whether a resumed run would have nothing to do.
    pub(super) fn is_finished(&self) -> bool {
        self.exit_code == Some(0) && self.hosts.values().all(|host| host.state == State::Done)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.attempts.is_empty()
    }

    /// Whether the last run was for all the tasks that the first was for, and really ran them.
    fn has_same_tasks(&self) -> bool {
        self.runs
            .first()
            .zip(self.runs.last())
            .is_none_or(|(first, last)| !last.check && (last.selection.is_none() || last.selection == first.selection))
    }

    fn host(&mut self, name: &str) -> &mut Host {
        self.hosts.entry(name.to_owned()).or_default()
    }

    fn follow(&mut self, entry: &Entry) {
        match entry {
            Entry::Run(info) => self.runs.push(info.clone()),
            Entry::Hosts { hosts } | Entry::Batch { hosts } => hosts.iter().for_each(|host| _ = self.host(host)),
            Entry::Play { name } => self.play = Some(name.clone()),
            Entry::Start(_) | Entry::Failed { .. } | Entry::BatchEnd { .. }
                if self.runs.last().is_some_and(|run| run.check) => {}
            Entry::BatchEnd { .. } if !self.has_same_tasks() => {}
            Entry::Start(start) => self.start(start),
            Entry::Done { id, cut_off: false, .. } => {
                if let Some(host) = self.attempts.get(id).and_then(|(host, _)| self.hosts.get_mut(host)) {
                    host.in_flight.remove(id);
                }
            }
            Entry::Failed { host, task, rescuable: false, .. } => {
                let host = self.host(host);
                (host.state, host.has_failed_in_this_run, host.last_task) = (State::Failed, true, Some(task.clone()));
                host.restart.get_or_insert_with(|| task.clone());
            }
            Entry::Undone { attempts } => self.undo(attempts),
            Entry::BatchEnd { completed, finished, .. } => {
                completed.iter().for_each(|host| self.complete(host, State::Midway));
                finished.iter().for_each(|host| self.complete(host, State::Done));
            }
            Entry::Aborted { hosts } => {
                for host in hosts {
                    let host = self.host(host);
                    host.state = if host.state == State::Failed { State::Failed } else { State::Midway };
                    host.has_failed_in_this_run = true;
                }
            }
            Entry::Waiting { on } => self.waiting = on.clone(),
            Entry::Approved { .. } => self.waiting = None,
            Entry::Resumed => {
                (self.exit_code, self.waiting) = (None, None);
                self.hosts.values_mut().for_each(|host| host.has_failed_in_this_run = false);
            }
            Entry::End { exit_code } => self.end(*exit_code),
            Entry::Done { .. }
            | Entry::Failed { .. }
            | Entry::Read(_)
            | Entry::Rescued { .. }
            | Entry::RolledBack { .. } => {}
        }
    }

    fn start(&mut self, start: &Start) {
        self.attempts.insert(start.id, (start.host.clone(), start.task.clone()));
        if let Some((id, (host, _))) = start.replaces.and_then(|id| self.attempts.get_key_value(&id)) {
            self.hosts.get_mut(host).into_iter().for_each(|host| _ = host.in_flight.remove(id));
        }
        let play = self.play.clone();
        let host = self.host(&start.host);
        host.in_flight.retain(|_, task| *task != start.task);
        host.in_flight.insert(start.id, start.task.clone());
        if !host.has_failed_in_this_run {
            (host.state, host.restart, host.last_task, host.play) =
                (State::Midway, None, Some(start.task.clone()), play);
        }
    }

    /// The first attempt of a host's list is where it starts over.
    fn undo(&mut self, attempts: &[u64]) {
        for (name, task) in attempts.iter().rev().filter_map(|id| self.attempts.get(id)) {
            if let Some(host) = self.hosts.get_mut(name) {
                (host.restart, host.has_failed_in_this_run) = (Some(task.clone()), true);
            }
        }
    }

    /// A resumed run passes through earlier plays again, which takes no host back from `done`.
    fn complete(&mut self, name: &str, state: State) {
        let host = self.host(name);
        if state == State::Done && !(host.has_failed_in_this_run && host.restart.is_some()) {
            (host.state, host.restart) = (state, None);
            host.in_flight.clear();
        } else if host.state == State::Untouched {
            host.state = State::Midway;
        }
    }

    /// A run that succeeds has finished every host, unless `--limit` kept it from some that an earlier run had.
    fn end(&mut self, exit_code: u8) {
        self.exit_code = Some(exit_code);
        if exit_code == 0
            && self.has_same_tasks()
            && self.runs.first().map(|it| &it.limit) == self.runs.last().map(|it| &it.limit)
        {
            self.hosts.values_mut().for_each(|host| {
                *host = Host {
                    state: State::Done,
                    play: host.play.take(),
                    last_task: host.last_task.take(),
                    ..Host::default()
                }
            });
        }
    }

    pub fn to_json(&self) -> String {
        let host = |(name, host): (&String, &Host)| {
            dict! {
                "name" => name,
                "state" => host.state.name(),
                "play" => host.play.as_ref(),
                "last_task" => host.last_task.as_ref(),
                "in_flight" => host.in_flight.values().collect::<Value>(),
                "resumes_with" => host.resumes_with(),
            }
        };
        let plain = |text: serde_json::Result<String>| json::parse(&text.unwrap_or_default()).unwrap_or_default();
        let status = dict! {
            "version" => 1,
            "running" => self.is_running,
            "exit_code" => self.exit_code.map(u32::from),
            "play" => self.play.as_ref(),
            "waiting" => plain(serde_json::to_string(&self.waiting)),
            "runs" => plain(serde_json::to_string(&self.runs)),
            "hosts" => self.hosts.iter().map(host).collect::<Value>(),
        };
        json::dump(&status.into(), &json::Style { indent: Some(1), ..Default::default() })
    }

    pub fn to_text(&self) -> String {
        let mut lines = Vec::new();
        for (index, run) in self.runs.iter().enumerate() {
            lines.push(format!(
                "{} {}\n  {}",
                if index == 0 { "Begun" } else { "Resumed" },
                run.when_and_who(),
                run.command
            ));
        }
        let play = self.play.as_ref().map(|play| format!(" in the play '{play}'")).unwrap_or_default();
        lines.push(match self.exit_code {
            _ if self.is_running => format!("The run is going on{play}."),
            Some(_) if self.runs.last().is_some_and(|run| run.check) => "It was a dry run.".into(),
            Some(code) => format!("The run ended{play} with exit code {code}."),
            None => format!("The run was cut off{play}."),
        });
        lines.extend(self.waiting.as_ref().map(|wait| match wait {
            Wait::Gate { hosts } => format!("It is at the gate before {}.", some_of(hosts)),
            Wait::Bake { until } => {
                format!("It is in a bake time, with {} left.", duration(until.saturating_sub(now())))
            }
            Wait::Approval { hosts } => format!("It waits for `understudy approve` after {}.", some_of(hosts)),
        }));
        lines.push(String::new());
        let width = self.hosts.keys().map(|name| name.chars().count()).max().unwrap_or(0);
        for (name, host) in &self.hosts {
            lines.push(
                format!("{name:width$}  {:9}  {}", host.state.name(), host.describe(self.is_running)).trim_end().into(),
            );
        }
        let count =
            |state: State| format!("{} {}", self.hosts.values().filter(|it| it.state == state).count(), state.name());
        lines
            .push(format!("\n{}", [State::Done, State::Failed, State::Midway, State::Untouched].map(count).join(", ")));
        lines.join("\n")
    }
}

impl Host {
    /// `None` where that is the task after the last, which the journal does not name.
    fn resumes_with(&self) -> Option<&String> {
        self.restart.as_ref().or(self.in_flight.values().next())
    }

    fn describe(&self, is_running: bool) -> String {
        let Some(last) = self.last_task.as_ref().filter(|_| self.state != State::Done) else { return String::new() };
        let stands = match self.in_flight.values().next() {
            Some(task) => format!("'{task}' is in flight"),
            None if self.state == State::Failed => format!("at '{last}'"),
            None => format!("after '{last}'"),
        };
        match self.resumes_with().filter(|_| !is_running) {
            Some(task) => format!("{stands}; a resume starts with '{task}'"),
            None => stands,
        }
    }
}
