//! Ansible's `default` output.

use understudy_base::config::Config;
use understudy_base::options::Options;
use understudy_base::setting;
use understudy_compat::rules::Rule;
use understudy_compat::{Dict, Value, json};
use understudy_project::playbook::{Inherited, Work};
use understudy_project::plugins::Property;

use super::values::{Format, colour_of, host_label};
use super::{Colour, Screen, diff};
use crate::event::{Event, EventSink, JobState, PlayInfo, Report, Stats, Status, TaskInfo};

pub(super) struct Console {
    screen: Screen,
    format: Format,
    shows: Shows,
    is_check: bool,
    is_lockstep: bool,
    /// The task whose banner is the last on the screen.
    banner: Option<u64>,
}

struct Shows {
    skipped: bool,
    ok: bool,
    failures_on_stderr: bool,
    arguments: bool,
    custom_stats: bool,
    host_starts: bool,
    check_markers: bool,
    path_on_failure: bool,
}

impl EventSink for Console {
    fn reads_loop_results(&self) -> bool {
        false
    }

    fn handle(&mut self, event: &Event) {
        match event {
            Event::PlaybookStart { file, plays, shows_skipped } => {
                self.shows.skipped = shows_skipped.unwrap_or(self.shows.skipped);
                if self.screen.verbosity > 1 {
                    self.screen.banner(&format!("PLAYBOOK: {}", file.file_name().unwrap_or_default().display()));
                    self.screen.line(Colour::Verbose, &format!("{plays} plays in {}", file.display()));
                }
                self.dry_run_banner();
            }
            Event::PlayStart(play) => self.play(play),
            Event::NoHostsMatched => self.screen.line(Colour::Skipped, "skipping: no hosts matched"),
            Event::NoHostsRemaining => self.screen.banner("NO MORE HOSTS LEFT"),
            // Where results may be hidden, or come in any order, a banner waits for its first.
            Event::TaskStart(task) if self.is_lockstep && self.shows.skipped && self.shows.ok => self.task_banner(task),
            Event::TaskStart(_) => self.banner = self.banner.filter(|_| !self.is_lockstep),
            Event::HostStart { task, host } if self.shows.host_starts => {
                self.screen.line(Colour::Ok, &format!(" [started TASK: {} on {host}]", task.title));
            }
            Event::HostStart { .. } | Event::Prompt(_) | Event::Waiting(_) => {}
            Event::Result(report) => self.result(report),
            Event::ItemResult(report) => self.item(report),
            Event::Retry { report, left } => self.retry(report, *left),
            Event::Job { report, state } => self.job(report, *state),
            Event::Diff(report) => {
                self.ensure_banner(&report.task);
                diff::show(&mut self.screen, report);
            }
            Event::Included { task, source, hosts, item } => {
                self.ensure_banner(task);
                let item =
                    item.filter(|item| item.is_truthy()).map(|item| format!(" => (item={item})")).unwrap_or_default();
                self.screen.line(Colour::Skipped, &format!("included: {source} for {}{item}", hosts.join(", ")));
            }
            Event::Notified { handler, host } if self.screen.verbosity > 1 => {
                self.screen.line(Colour::Verbose, &format!("NOTIFIED HANDLER {} for {host}", handler.title));
            }
            Event::Notified { .. } => {}
            Event::Recap(stats) => self.recap(stats),
            Event::Notice(notice) => self.screen.notice(notice),
        }
    }

    fn flush(&mut self) {
        self.screen.flush();
    }
}

impl Console {
    pub fn new(config: &Config, options: &Options, screen: Screen, format: Format) -> Console {
        let shows = Shows {
            skipped: config.switch(&setting::DISPLAY_SKIPPED_HOSTS),
            ok: config.switch(&setting::callback::DISPLAY_OK_HOSTS),
            failures_on_stderr: config.switch(&setting::callback::DISPLAY_FAILED_STDERR),
            arguments: config.switch(&setting::DISPLAY_ARGS_TO_STDOUT) && !config.switch(&setting::DEFAULT_NO_LOG),
            custom_stats: config.switch(&setting::SHOW_CUSTOM_STATS),
            host_starts: config.switch(&setting::callback::SHOW_PER_HOST_START),
            check_markers: config.switch(&setting::callback::CHECK_MODE_MARKERS),
            path_on_failure: config.switch(&setting::callback::SHOW_TASK_PATH_ON_FAILURE),
        };
        Console { screen, format, shows, is_check: options.check, is_lockstep: true, banner: None }
    }

    fn dry_run_banner(&mut self) {
        if self.is_check && self.shows.check_markers {
            self.screen.banner("DRY RUN");
        }
    }

    fn check_marker(&self, written: Option<&Value>) -> &'static str {
        let is_check = written.and_then(Value::to_switch).unwrap_or(self.is_check);
        if is_check && self.shows.check_markers { " [CHECK MODE]" } else { "" }
    }

    fn play(&mut self, play: &PlayInfo) {
        (self.is_lockstep, self.banner) = (play.is_lockstep, None);
        let marker = self.check_marker(play.source.get("check_mode").map(|given| given.value()).as_ref());
        self.screen.banner(&match play.name.trim() {
            "" => format!("PLAY{marker}"),
            name => format!("PLAY [{name}]{marker}"),
        });
    }

    fn task_banner(&mut self, info: &TaskInfo) {
        let context = &info.task.context;
        let kind = if context.is_handler { "RUNNING HANDLER" } else { "TASK" };
        let mut arguments = String::new();
        if self.shows.arguments && !context.given(Inherited::NoLog).next().is_some_and(Value::is_truthy) {
            arguments =
                info.task.args.iter().map(|(name, value)| format!(" {name}={value}")).collect::<Vec<_>>().join(",");
        }
        let marker = self.check_marker(context.given(Inherited::CheckMode).next());
        self.screen.banner(&format!("{kind} [{}{arguments}]{marker}", info.title.trim()));
        if self.screen.verbosity >= 2 {
            self.task_path(info);
        }
        self.banner = Some(info.task.id);
    }

    fn task_path(&mut self, info: &TaskInfo) {
        let location = &info.task.location;
        self.screen.line(Colour::Faint, &format!("task path: {}:{}", location.file.display(), location.line));
    }

    fn ensure_banner(&mut self, info: &TaskInfo) {
        if self.banner != Some(info.task.id) {
            self.task_banner(info);
        }
    }

    /// Whether the result gets a line. If so, its banner and remarks are shown first.
    fn open(&mut self, report: &Report) -> bool {
        let is_shown = match report.status {
            Status::Ok => self.shows.ok,
            Status::Skipped => self.shows.skipped,
            _ => true,
        };
        if is_shown {
            self.ensure_banner(&report.task);
            self.format.show_remarks(&mut self.screen, report);
        }
        is_shown && !(report.task.task.is_include() && report.status == Status::Ok)
    }

    fn details(&self, report: &Report) -> String {
        let is_quiet = report.task.task.builtin() == Some("gather_facts");
        match (self.screen.verbosity > 0 && !is_quiet) || report.is_shown {
            true => format!(" => {}", self.format.dump(report, false)),
            false => String::new(),
        }
    }

    fn result(&mut self, report: &Report) {
        if !self.open(report) {
            return;
        }
        let (host, colour) = (host_label(report), colour_of(report.status));
        let is_summed_up = report.is_loop && (!report.is_censored || report.rules.has(Rule::ConsoleOutput));
        match report.status {
            Status::Ok | Status::Changed if is_summed_up => {}
            Status::Failed if is_summed_up && !report.task.task.has(Property::ShowsValue) => {}
            Status::Ok => self.screen.line(colour, &format!("ok: [{host}]{}", self.details(report))),
            Status::Changed => self.screen.line(colour, &format!("changed: [{host}]{}", self.details(report))),
            Status::Skipped => {
                self.screen.line(colour, &format!("skipping: [{}]{}", report.host, self.details(report)));
                self.why_skipped(report);
            }
            Status::Failed => {
                if self.shows.path_on_failure && self.screen.verbosity < 2 {
                    self.task_path(&report.task);
                }
                self.failure(colour, &format!("fatal: [{host}]: FAILED! => {}", self.format.dump(report, false)));
            }
            Status::Unreachable => {
                self.failure(colour, &format!("fatal: [{host}]: UNREACHABLE! => {}", self.format.dump(report, false)))
            }
        }
        self.mark_recorded(report);
        if report.is_ignored {
            self.screen.line(Colour::Skipped, "...ignoring");
        }
    }

    /// On a line of its own, so that the status line keeps the form that scripts read.
    fn mark_recorded(&mut self, report: &Report) {
        if report.is_recorded {
            self.screen.line(Colour::Faint, "...recorded earlier");
        }
    }

    fn why_skipped(&mut self, report: &Report) {
        let is_meta = matches!(report.task.task.work, Work::Meta(_));
        if let Some(condition) = report.false_condition.filter(|_| self.screen.verbosity > 0 && !is_meta) {
            let reason = format!("  false: {} (on the {} at {})", condition.test, condition.owner, condition.location);
            self.screen.line(Colour::Faint, &reason);
        }
    }

    fn item(&mut self, report: &Report) {
        if !self.open(report) {
            return;
        }
        let (host, colour, item) = (host_label(report), colour_of(report.status), report.item.unwrap_or(&Value::None));
        match report.status {
            Status::Ok => self.screen.line(colour, &format!("ok: [{host}] => (item={item}){}", self.details(report))),
            Status::Changed => {
                self.screen.line(colour, &format!("changed: [{host}] => (item={item}){}", self.details(report)))
            }
            Status::Skipped => self
                .screen
                .line(colour, &format!("skipping: [{}] => (item={item}) {}", report.host, self.details(report))),
            Status::Failed | Status::Unreachable => {
                self.failure(
                    Colour::Failed,
                    &format!("failed: [{host}] (item={item}) => {}", self.format.dump(report, false)),
                );
            }
        }
        self.mark_recorded(report);
    }

    fn failure(&mut self, colour: Colour, text: &str) {
        if self.shows.failures_on_stderr {
            self.screen.error_line(colour, text)
        } else {
            self.screen.line(colour, text)
        }
    }

    fn retry(&mut self, report: &Report, left: u64) {
        let mut line =
            format!("FAILED - RETRYING: [{}]: {} ({left} retries left).", host_label(report), report.task.title);
        if self.screen.verbosity > 2 || report.is_shown {
            line += &format!("Result was: {}", self.format.dump(report, false));
        }
        self.screen.line(Colour::Faint, &line);
    }

    fn job(&mut self, report: &Report, state: JobState) {
        let values = report.values.get("async_result").and_then(Value::as_dict).unwrap_or(report.values);
        let field = |name| values.get(name).cloned().unwrap_or_default();
        let (host, job) = (report.host, field("ansible_job_id"));
        self.screen.line(
            Colour::Faint,
            &match state {
                JobState::Running => format!(
                    "ASYNC POLL on {host}: jid={job} started={} finished={}",
                    field("started"),
                    field("finished")
                ),
                JobState::Succeeded => format!("ASYNC OK on {host}: jid={job}"),
                JobState::Failed => format!("ASYNC FAILED on {host}: jid={job}"),
            },
        );
    }

    fn recap(&mut self, stats: &Stats) {
        self.screen.banner("PLAY RECAP");
        for (host, counts) in &stats.hosts {
            let colour = match (counts.failed + counts.unreachable, counts.changed) {
                (1.., _) => Colour::Failed,
                (_, 1..) => Colour::Changed,
                _ => Colour::Ok,
            };
            let columns = [
                ("ok", counts.ok, Colour::Ok),
                ("changed", counts.changed, Colour::Changed),
                ("unreachable", counts.unreachable, Colour::Unreachable),
                ("failed", counts.failed, Colour::Failed),
                ("skipped", counts.skipped, Colour::Skipped),
                ("rescued", counts.rescued, Colour::Ok),
                ("ignored", counts.ignored, Colour::Warning),
            ];
            let column = |(name, count, colour)| {
                self.screen.paint(if count > 0 { colour } else { Colour::Plain }, &format!("{name}={count:<4}"))
            };
            let line =
                format!("{} : {}", self.screen.paint(colour, &format!("{host:<26}")), columns.map(column).join(" "));
            self.screen.line(Colour::Plain, &line);
        }
        self.screen.line(Colour::Plain, "");
        if self.shows.custom_stats && !stats.custom.is_empty() {
            self.custom_stats(&stats.custom);
        }
        self.dry_run_banner();
        self.screen.flush();
    }

    fn custom_stats(&mut self, custom: &Dict) {
        self.screen.banner("CUSTOM STATS: ");
        let mut owners: Vec<_> = custom.iter().map(|(owner, values)| (owner.to_string(), values)).collect();
        owners.sort_by_key(|(owner, _)| (owner == "_run", owner.clone()));
        for (owner, values) in owners {
            let text = json::dump(values, &json::Style { indent: Some(1), sort_keys: true, ..Default::default() })
                .replace('\n', "");
            self.screen.line(
                Colour::Plain,
                &if owner == "_run" { format!("\n\tRUN: {text}") } else { format!("\t{owner}: {text}") },
            );
        }
        self.screen.line(Colour::Plain, "");
    }
}
