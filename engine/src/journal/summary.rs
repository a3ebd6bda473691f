//! What a resumed or replayed run says at its end.

use std::collections::{BTreeMap, BTreeSet};

use understudy_base::error::{Error, Result, nearest};
use understudy_base::notice::{Notice, some_of};
use understudy_project::playbook::title_matches;

use super::history::Record;
use super::{Journal, Use, call};

/// What the closing summary says, and the results that the hosts have to keep.
#[derive(Default)]
pub(super) struct Tally {
    pub recalled: usize,
    pub made: usize,
    /// The tasks that are on record with other arguments and were not run, each with its hosts.
    pub differing: BTreeMap<String, Vec<String>>,
    pub open_receipts: BTreeSet<String>,
}

impl Journal {
    /// Says what came from the journal, and what is on record that this run never came to.
    pub(super) fn sum_up(&self, exit_code: u8) -> Result<()> {
        let (matcher, tally) = (self.matcher.lock(), self.tally.lock());
        let history = &matcher.history;
        // A handler's record is left over when a newer change has made it run again.
        let is_outdated = |it: &Record| {
            (self.is_resuming() || history.is_resumed)
                && it.site.as_ref().is_some_and(|site| site.is_handler || site.is_read_only || site.is_for_batch)
        };
        let left_over = history.done.values().flat_map(|records| records.values()).filter(|it| !is_outdated(it));
        if self.used_to == Use::Replay {
            return left_over.min_by_key(|record| record.id).map_or(Ok(()), |Record { title, host, .. }| {
                let path = self.path.display();
                Err(Error::other(format!(
                    "the journal {path} has the task '{title}' on {host}, which this run never came to"
                )))
            });
        } else if !self.is_resuming() {
            return Ok(());
        }
        for glob in self.run.redo.iter().filter(|glob| !self.used_redo_globs.lock().contains(*glob)) {
            if !matcher.titles().any(|title| title_matches(glob, title)) {
                let hint = nearest(glob, matcher.titles()).map(|near| format!(" Did you mean '{near}'?"));
                let hint = hint.unwrap_or_default();
                self.run.notifier.warn(format!("--redo '{glob}' matched no task, so it ran nothing again.{hint}"));
            }
        }
        let verb = if self.used_to == Use::Preview { "are left to make" } else { "were made now" };
        let mut text =
            format!("Resumed: {} results were recorded earlier, and {} calls {verb}.", tally.recalled, tally.made);
        for (title, hosts) in &tally.differing {
            text += &format!("\n  '{title}' was done with other arguments, and not again, on {}", some_of(hosts));
        }
        let mut passed_over = BTreeMap::<&str, BTreeSet<&str>>::new();
        let is_change = |it: &&Record| it.outcome.as_ref().is_none_or(call::has_changed);
        let is_in_run = |it: &&Record| {
            exit_code == 0
                && self.info.limit.is_none()
                && self.used_to == Use::Resume
                && !it.site.as_ref().is_some_and(|site| site.is_read_only)
        };
        for record in left_over.chain(&history.in_flight).filter(is_change).filter(is_in_run) {
            passed_over.entry(&record.title).or_default().insert(&record.host);
        }
        for (title, hosts) in passed_over {
            text += &format!(
                "\n  '{title}' ran earlier on {}, in a way that this run had no call for",
                some_of(&Vec::from_iter(hosts))
            );
        }
        self.run.notifier.notify(Notice::Advice(text));
        Ok(())
    }
}
