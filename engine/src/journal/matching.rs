//! Finding the record of a call. What was called decides; names only choose among equal calls.

use std::collections::{HashMap, HashSet};

use understudy_compat::Value;
use understudy_project::playbook::Task;

use super::history::{History, Record};
use super::site::{Site, TaskName};

/// A call that this run is about to make.
pub(super) struct Wanted<'a> {
    pub host: &'a str,
    pub task: &'a Task,
    pub at: String,
    pub site: Site,
    pub call: Value,
    /// For a handler, the last attempt that notified it. An earlier record of the handler did not see that change.
    pub notified_by: Option<u64>,
    pub batch: &'a [understudy_compat::Text],
}

pub(super) enum Match {
    Same(Record),
    /// The same task and item is on record, with other arguments.
    Changed(Record),
    InFlight(Record),
    None,
}

/// The records, and what this run knows of the playbook as it is now.
#[derive(Default)]
pub(super) struct Matcher {
    pub history: History,
    tasks: HashSet<TaskName>,
    plays: HashSet<String>,
    titles: HashSet<String>,
    last_taken: HashMap<String, u64>,
}

impl Matcher {
    pub fn new(history: History) -> Matcher {
        Matcher { history, ..Matcher::default() }
    }

    /// Notes a task that the playbook has, so that no other takes its records.
    pub fn add_task(&mut self, task: TaskName) {
        self.plays.insert(task.play.clone());
        self.titles.insert(task.title.clone());
        self.tasks.insert(task);
    }

    pub fn has_title(&self, title: &str) -> bool {
        self.titles.contains(title)
    }

    pub fn titles(&self) -> impl Iterator<Item = &str> {
        self.titles.iter().map(String::as_str)
    }

    /// Takes the record that fits best.
    pub fn take(&mut self, wanted: &Wanted) -> Match {
        let same = (self.find(wanted.host, wanted, |it| self.is_own(it, wanted) && has_same_items(it, wanted)))
            .or_else(|| self.find_of_peer(wanted));
        if let Some(record) = same.and_then(|(host, id)| self.remove(&host, id)) {
            return Match::Same(record);
        }
        let is_same = |it: &Record| it.call == wanted.call && (self.is_own(it, wanted) || !self.is_claimed(it));
        let is_for_us = |it: &Record| it.host == wanted.host || is_of_peer(it, wanted);
        if let Some(index) =
            self.history.in_flight.iter().position(|it| is_for_us(it) && is_same(it) && is_after_notifier(it, wanted))
        {
            return Match::InFlight(self.history.in_flight.remove(index));
        }
        let alike = (self.find(wanted.host, wanted, |it| self.is_own(it, wanted) && may_ignore_items(wanted)))
            .or_else(|| self.find(wanted.host, wanted, |it| self.was_renamed(it, wanted)));
        if let Some(record) = alike.and_then(|(host, id)| self.remove(&host, id)) {
            return Match::Same(record);
        }
        let changed = self.records_of(wanted.host).find(|it| self.was_changed(it, wanted)).map(|it| it.id);
        changed.and_then(|id| self.remove(wanted.host, id)).map_or(Match::None, Match::Changed)
    }

    /// Whether another host of the batch ran this `run_once` task, with any arguments.
    pub fn was_done_by_peer(&self, wanted: &Wanted) -> bool {
        let fits = |it: &Record| {
            is_of_peer(it, wanted)
                && self.is_own(it, wanted)
                && has_same_items(it, wanted)
                && is_after_notifier(it, wanted)
        };
        wanted.site.is_for_batch && self.history.done.values().flat_map(|records| records.values()).any(fits)
    }

    /// Takes the host's oldest record, whatever it is.
    pub fn take_next(&mut self, host: &str) -> Option<Record> {
        self.history.done.get_mut(host)?.pop_first().map(|(_, record)| record)
    }

    /// Takes the earlier attempt at this call that may have made its change without that being on record.
    pub fn take_unreported_change(&mut self, wanted: &Wanted) -> Option<u64> {
        let records = self.history.unreported_changes.get_mut(wanted.host)?;
        let is_same_task =
            |it: &Record| it.title == wanted.site.task.title && (wanted.task.name.is_truthy() || it.at == wanted.at);
        let is_earlier_try =
            |it: &mut Record| it.call == wanted.call || (is_same_task(it) && has_same_items(it, wanted));
        records.extract_if(.., is_earlier_try).map(|record| record.changed_by).max()
    }

    fn records_of(&self, host: &str) -> impl Iterator<Item = &Record> {
        self.history.done.get(host).into_iter().flat_map(|records| records.values())
    }

    fn find(&self, host: &str, wanted: &Wanted, fits: impl Fn(&Record) -> bool) -> Option<(String, u64)> {
        let found =
            self.records_of(host).find(|it| fits(it) && is_after_notifier(it, wanted) && it.call == wanted.call)?;
        Some((found.host.clone(), found.id))
    }

    /// A `run_once` call that another host made, for a batch that this host is or was in.
    fn find_of_peer(&self, wanted: &Wanted) -> Option<(String, u64)> {
        let fits = |it: &Record| is_of_peer(it, wanted) && (self.is_own(it, wanted) || !self.is_claimed(it));
        let mut peers = self.history.done.keys().filter(|host| wanted.site.is_for_batch && *host != wanted.host);
        peers.find_map(|peer| self.find(peer, wanted, fits))
    }

    fn remove(&mut self, host: &str, id: u64) -> Option<Record> {
        self.last_taken.insert(host.to_owned(), id);
        self.history.done.get_mut(host)?.remove(&id)
    }

    /// Whether the playbook still has the record's task, word for word.
    fn is_claimed(&self, record: &Record) -> bool {
        record.site.as_ref().map_or_else(|| self.has_title(&record.title), |site| self.tasks.contains(&site.task))
    }

    /// Whether the record is of the wanted task, as it is or as it was before an edit.
    fn is_own(&self, record: &Record, wanted: &Wanted) -> bool {
        let task = &wanted.site.task;
        record.title == task.title
            && record.site.as_ref().is_none_or(|site| {
                site.task.play == task.play && (site.task.written == task.written || !self.is_claimed(record))
            })
    }

    /// Whether the record's task or play has gone, and the wanted one stands in its place.
    fn was_renamed(&self, record: &Record, wanted: &Wanted) -> bool {
        let is_next = || {
            let mut ids = self.records_of(wanted.host).map(|it| it.id).peekable();
            let last = self.last_taken.get(wanted.host).copied();
            ids.peek() == Some(&record.id) || ids.find(|id| Some(*id) > last) == Some(record.id)
        };
        let is_play_gone = record.site.as_ref().is_some_and(|site| !self.plays.contains(&site.task.play));
        !self.is_claimed(record)
            && (has_same_items(record, wanted) || may_ignore_items(wanted))
            && ((record.title == wanted.site.task.title && is_play_gone) || is_next())
    }

    fn was_changed(&self, record: &Record, wanted: &Wanted) -> bool {
        let is_same_visit = match &record.site {
            Some(site) => site.items == wanted.site.items && (record.is_settled || site.route == wanted.site.route),
            // Version 1 does not say which item a call was for, nor which of the tasks that have no name made it.
            None => {
                record.is_settled
                    || (wanted.site.items.is_empty() && (wanted.task.name.is_truthy() || record.at == wanted.at))
            }
        };
        let is_same_task =
            self.is_own(record, wanted) || (record.title == wanted.site.task.title && self.was_renamed(record, wanted));
        is_same_visit && is_same_task && is_after_notifier(record, wanted)
    }
}

fn has_same_items(record: &Record, wanted: &Wanted) -> bool {
    record.site.as_ref().is_none_or(|site| site.items == wanted.site.items)
}

/// An item may differ in parts that its call does not use. But a fixed call in a looped include, such as a drain, is
/// the same for every item, and belongs with its own item's other calls.
fn may_ignore_items(wanted: &Wanted) -> bool {
    wanted.task.looping.is_some() || wanted.task.args.values().any(Value::needs_templating)
}

fn is_after_notifier(record: &Record, wanted: &Wanted) -> bool {
    wanted.notified_by.is_none_or(|notifier| record.id > notifier)
}

fn is_of_peer(record: &Record, wanted: &Wanted) -> bool {
    wanted.site.is_for_batch
        && record.site.as_ref().is_none_or(|site| site.is_for_batch)
        && (record.batch.iter().any(|host| host == wanted.host)
            || wanted.batch.iter().any(|host| **host == record.host))
}
