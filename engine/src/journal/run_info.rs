//! What a journal knows of its run, and how a resumed run differs from it.

use super::file::unusable;
use understudy_base::config::absolute;
use understudy_base::error::Result;
use understudy_base::notice::{Notice, some_of};
use understudy_compat::shell::quote;
use understudy_project::project::Project;

use super::{Journal, RunInfo};

/// In seconds since 1970.
pub(crate) fn now() -> i64 {
    chrono::Utc::now().timestamp()
}

/// `user@machine`
pub(crate) fn identity() -> String {
    let user = understudy_modules::user_name(rustix::process::getuid().as_raw());
    format!("{user}@{}", rustix::system::uname().nodename().to_string_lossy())
}

impl RunInfo {
    pub fn new(project: &Project, playbooks: &[String]) -> RunInfo {
        RunInfo {
            id: format!("{:016x}", fastrand::u64(..)),
            time: now(),
            by: identity(),
            command: command_line(project),
            playbooks: playbooks.iter().map(|name| absolute(name, None).display().to_string()).collect(),
            inventory: project.inventory_sources.clone(),
            limit: project.options.limit.clone(),
            selection: selection(project),
            rollout: project
                .options
                .rollout
                .as_ref()
                .map(|file| absolute(&file.to_string_lossy(), None).display().to_string()),
            check: project.settings.check,
            ansible: project.release.to_string(),
        }
    }

    pub fn when_and_who(&self) -> String {
        format!("{} by {}", ago(self.time), self.by)
    }
}

/// Such as `2031-05-04 03:12 (2 h 5 min ago)`.
pub(crate) fn ago(seconds: i64) -> String {
    let time = chrono::DateTime::from_timestamp(seconds, 0).unwrap_or_default().with_timezone(&chrono::Local);
    format!("{} ({} ago)", time.format("%Y-%m-%d %H:%M"), duration(now().saturating_sub(seconds)))
}

pub(super) fn duration(seconds: i64) -> String {
    match seconds {
        ..60 => format!("{} s", seconds.max(0)),
        60..3600 => format!("{} min", seconds / 60),
        3600..172_800 => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
        _ => format!("{} days", seconds / 86400),
    }
}

fn selection(project: &Project) -> Option<String> {
    let options = &project.options;
    let given = [
        ("--tags", &options.tags[..]),
        ("--skip-tags", &options.skip_tags),
        ("--start-at-task", options.start_at_task.as_slice()),
    ];
    let flags = given
        .iter()
        .filter(|(_, values)| !values.is_empty())
        .map(|(flag, values)| format!("{flag} {}", values.join(",")));
    flags.reduce(|all, flag| format!("{all} {flag}"))
}

/// Without the values of `-e` and the arguments for `ssh`, since any of them may be a secret.
fn command_line(project: &Project) -> String {
    let options = &project.options;
    let inline = options.extra_vars.iter().filter(|given| !given.starts_with('@'));
    let hidden = inline.chain(&options.connection.ssh_common_args).chain(&options.connection.ssh_extra_args);
    let hidden: Vec<_> = hidden.filter(|text| !text.is_empty()).collect();
    let shown = |word: std::ffi::OsString| {
        let word = word.to_string_lossy();
        match hidden.iter().filter_map(|text| word.strip_suffix(text.as_str())).min_by_key(|flag| flag.len()) {
            Some(flag) => format!("{flag}..."),
            None => quote(&word),
        }
    };
    std::env::args_os().map(shown).collect::<Vec<_>>().join(" ")
}

impl Journal {
    /// The playbooks that the journal was begun with, if this run's have other names.
    pub(super) fn other_playbooks(&self) -> Option<String> {
        let names = |info: &RunInfo| {
            Vec::from_iter(info.playbooks.iter().map(|path| path.rsplit('/').next().map(str::to_owned)))
        };
        let matcher = self.matcher.lock();
        matcher
            .history
            .runs
            .first()
            .filter(|first| names(first) != names(&self.info))
            .map(|first| first.playbooks.join(", "))
    }

    /// Says how old the record is, and in what this run differs from the last one.
    pub(super) fn compare_runs(&self) -> Result<()> {
        let (history, notifier) = (&self.matcher.lock().history, &self.run.notifier);
        if !history.maybe_rolled_back.is_empty() {
            notifier.warn(format!(
                "This journal was begun by an older understudy, which did not record what a rescue or an always undid. \
                 On {} one may have run after the failure; name the tasks that it undid with --redo.",
                some_of(&Vec::from_iter(history.maybe_rolled_back.iter().cloned()))
            ));
        }
        if !history.half_rolled_back.is_empty() {
            notifier.warn(format!(
                "The rollback did not finish on {}. The aborted play starts over on whatever it left there.",
                some_of(&Vec::from_iter(history.half_rolled_back.iter().cloned()))
            ));
        }
        let (Some(first), Some(last)) = (history.runs.first(), history.runs.last()) else { return Ok(()) };
        if let (Some(rules), None, true) = (&last.rollout, &self.info.rollout, history.has_waited) {
            let error = unusable(
                &self.path,
                format!("its run was steered by {rules}, whose gates and waits this one would skip"),
            );
            return Err(
                error.hint("give --rollout again; to go on unguarded, give it a file that holds only `version: 1`")
            );
        }
        notifier.notify(Notice::Advice(format!("Resuming the run begun {}.", first.when_and_who())));
        let described = |info: &RunInfo| {
            [
                ("playbook", info.playbooks.join(", ")),
                ("inventory", info.inventory.join(", ")),
                ("limit", info.limit.clone().unwrap_or_else(|| "none".into())),
                ("choice of tasks", info.selection.clone().unwrap_or_else(|| "all".into())),
                ("rollout file", info.rollout.clone().unwrap_or_else(|| "none".into())),
                ("version of Ansible", info.ansible.clone()),
            ]
        };
        for ((what, recorded), (_, now)) in described(last).into_iter().zip(described(&self.info)) {
            if recorded != now {
                notifier
                    .warn(format!("The journal was recorded with another {what}: {recorded}. This run's is {now}."));
            }
        }
        if self.info.selection.is_some() && self.info.selection != first.selection {
            notifier.warn(
                "Tasks that this run leaves out give no results and notify no handlers, even if they are on record.",
            );
        }
        Ok(())
    }
}
