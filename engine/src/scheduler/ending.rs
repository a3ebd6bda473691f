//! How a play ends: the exit code, the rollback, and what the user is told.

use std::path::Path;

use understudy_base::error::Result;
use understudy_base::notice::{Notice, some_of};
use understudy_compat::Text;

use super::batch::BatchEnd;
use super::play_run::PlayEnd;
use super::rollout::{Ending, Stop};
use super::{Hold, PlaySetup, Run};
use crate::load;
use crate::runtime::Milestone;

const FAILED_HOSTS: u8 = 2;
const UNREACHABLE_HOSTS: u8 = 4;
const STOPPED: u8 = 99;

impl Run<'_> {
    pub(super) fn exit_code_after(&self, end: &BatchEnd, is_window: bool) -> u8 {
        // A window's batches may be taken in out of order.
        let any_failed = end.any_failed || (is_window && !self.failed.lock().is_empty());
        match end.result.ending {
            Ending::TooManyFailed if !self.is_past_max_failures() => FAILED_HOSTS,
            _ if !self.unreachable.lock().is_empty() => UNREACHABLE_HOSTS,
            Ending::TooManyFailed => FAILED_HOSTS,
            Ending::Finished | Ending::PlayEnded => FAILED_HOSTS * u8::from(any_failed),
        }
    }

    /// Returns whether the run goes on.
    pub(super) fn conclude(&mut self, setup: &PlaySetup, end: PlayEnd, plays_left: usize) -> Result<bool> {
        let PlayEnd { rollout, hold, exit_code, begun } = end;
        self.exit_code = exit_code.unwrap_or(self.exit_code);
        let is_aborted = rollout.is_aborted() || matches!(hold, Some(Hold::Refused(_)));
        let goes_on = !is_aborted && hold.is_none();
        let reason = match hold {
            Some(Hold::Error(error)) => return Err(error),
            Some(Hold::Refused(reason)) => {
                self.exit_code = FAILED_HOSTS;
                Some(reason)
            }
            Some(Hold::Stopped) if !is_aborted => {
                self.exit_code = STOPPED;
                Some("Stopped between two batches, as was asked for.".into())
            }
            _ if rollout.stop() == Some(Stop::MaxFailures) => {
                let budget = self.project.options.max_failures.unwrap_or_default();
                Some(format!("Stopped: {}, and --max-failures allows {budget}.", self.losses()))
            }
            _ => (is_aborted && rollout.is_window())
                .then(|| format!("Stopped: {}, which the window does not allow.", self.losses())),
        };
        self.explanation = reason.map(|mut text| {
            if let unreached @ [_, ..] = &setup.hosts[rollout.first_unreached()..] {
                text += &format!("\nNever reached in this play: {}", unreached.join(", "));
            }
            if plays_left > 0 {
                text += &format!("\nLater plays that did not start: {plays_left}");
            }
            text
        });
        match setup.rule.as_ref().and_then(|rule| rule.on_abort.as_ref()) {
            Some(file) if is_aborted && !begun.is_empty() && !self.project.settings.check => {
                self.roll_back(file, begun).map(|()| false)
            }
            _ => Ok(goes_on),
        }
    }

    fn losses(&self) -> String {
        let lost = self.lost_hosts();
        format!("{} failed or unreachable ({})", lost.len(), some_of(&lost))
    }

    /// A run of its own, so that the hosts that failed take part. Only the recap is shared.
    fn roll_back(&mut self, file: &Path, hosts: Vec<Text>) -> Result<()> {
        self.runtime.effects.note(Milestone::Rollback(&hosts));
        self.project.notify(Notice::Advice(format!(
            "The play is aborted. Running {} on {}.",
            file.display(),
            some_of(&hosts)
        )));
        let mut rollback = Run {
            only_hosts: Some(hosts.iter().cloned().collect()),
            start_at: <_>::default(),
            stats: std::mem::take(&mut self.stats),
            ..Run::new(self.store, self.runtime, self.executor)
        };
        let outcome = load::playbook(self.store, file).and_then(|playbook| rollback.plays(&playbook, false));
        if matches!(outcome, Ok(true)) {
            self.runtime.effects.note(Milestone::RolledBack(&rollback.still_in(&hosts)));
        }
        if rollback.exit_code != 0 {
            self.project.warn(format!("The rollback did not succeed: {}.", rollback.losses()));
        }
        self.stats = rollback.stats;
        outcome.map(drop)
    }

    pub(super) fn explain_ending(&mut self) {
        let midway = std::mem::take(self.midway.get_mut());
        let midway = (!midway.is_empty()).then(|| format!("Left midway through the play: {}", midway.join(", ")));
        self.explanation.take().into_iter().chain(midway).for_each(|text| self.project.notify(Notice::Advice(text)));
    }

    pub(super) fn write_retry_file(&self, playbook: &Path) {
        let settings = &self.project.settings;
        let (failed, unreachable) = (self.failed.lock(), self.unreachable.lock());
        let mut hosts: Vec<_> = failed.union(&unreachable).map(|host| format!("{host}\n")).collect();
        if !settings.retry_files || !self.project.is_live || hosts.is_empty() {
            return;
        }
        hosts.sort();
        let folder = settings.retry_folder.as_deref().or(playbook.parent()).unwrap_or(playbook);
        let file = folder.join(playbook.with_extension("retry").file_name().unwrap_or_default());
        match std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&file, hosts.concat())) {
            Ok(()) => self.project.notify(Notice::Output(format!("\tto retry, use: --limit @{}\n", file.display()))),
            Err(error) => self.project.warn(format!("Could not create retry file '{}': {error}", file.display())),
        }
    }
}
