//! Recording where the scheduler has come to, and what that means for the attempts so far.

use understudy_compat::Text;

use super::entry::Entry;
use super::site::{self, Site, TaskName};
use super::trail::BlockEnd;
use super::{Journal, Use, names, now};
use crate::runtime::{Milestone, TaskEnd, TaskKey};

impl Journal {
    pub(super) fn note_milestone(&self, milestone: Milestone) {
        match milestone {
            Milestone::Loaded { play, tasks } if self.used_to != Use::Record => {
                let mut matcher = self.matcher.lock();
                tasks.iter().for_each(|task| matcher.add_task(TaskName::of(play, task)));
            }
            Milestone::Loaded { .. } => {}
            Milestone::HostsExpected(hosts) => self.note_down(&Entry::Hosts { hosts: names(hosts) }),
            Milestone::PlayStart { name } => {
                let mut play = self.play.lock();
                (play.number, play.name) = (play.number + 1, name.to_owned());
                self.trails.lock().clear();
                if !play.is_rollback {
                    self.note_down(&Entry::Play { name: name.to_owned() });
                }
            }
            Milestone::BatchStart(_) | Milestone::BatchEnd { .. } if self.play.lock().is_rollback => {}
            Milestone::BatchStart(hosts) => self.note_down(&Entry::Batch { hosts: names(hosts) }),
            Milestone::BatchEnd { completed, finished } => {
                self.note_down(&Entry::BatchEnd { completed: names(completed), finished: names(finished), time: now() })
            }
            Milestone::Rollback(hosts) => self.roll_back(hosts),
            Milestone::RolledBack(hosts) => self.note_down(&Entry::RolledBack { hosts: names(hosts) }),
            Milestone::ForcedHandlers { host, are_running } => self.trail(host).is_in_forced_handlers = are_running,
            Milestone::ForBatch { host, task } => self.trail(host).task_for_batch = Some(task),
            Milestone::Notified { host, topic } => self.trail(host).notify(topic),
            Milestone::HandlerDue { host, topic, handler } => self.trail(host).make_due(topic, handler),
            Milestone::HandlerStart { host, handler } => self.trail(host).start_handler(handler),
            Milestone::BlockStart { hosts, body } => {
                let name = site::block_name(body);
                hosts.iter().for_each(|host| self.trail(host).enter_block(name.clone()));
            }
            Milestone::Cleanup { host, has_failed, is_final } => {
                let mut trail = self.trail(host);
                trail.enter_cleanup(has_failed, is_final);
                self.undo(trail.newly_undone());
            }
            Milestone::Rescued(host) => {
                self.trail(host).rescue();
                self.note_down(&Entry::Rescued { host: host.into() });
            }
            Milestone::RescueCutShort(host) => self.lose_in_rescue(host),
            Milestone::BlockEnd { hosts, has_lost_any } => self.leave_block(hosts, has_lost_any),
        }
    }

    fn leave_block(&self, hosts: &[Text], has_lost_any: bool) {
        let end = match has_lost_any {
            false => BlockEnd::NoneLost,
            true if hosts.iter().any(|host| self.trail(host).has_cleaned_up_for_batch()) => BlockEnd::CleanedUpForBatch,
            true => BlockEnd::SomeLost,
        };
        hosts.iter().for_each(|host| self.undo_unreached(host));
        self.undo(hosts.iter().flat_map(|host| self.trail(host).leave_block(end)).collect());
    }

    /// Cleaning up also undoes what an earlier run did further on in the block, where this one never came.
    pub(super) fn undo_unreached(&self, host: &str) {
        let Some(block) = self.trail(host).restarted_block() else { return };
        let play = self.play.lock().name.clone();
        let is_within = |site: &Site| site.task.play == play && site.blocks.split(' ').any(|name| name == block);
        let matcher = self.matcher.lock();
        let unreached = matcher.history.done.get(host).into_iter().flat_map(|records| records.values());
        let undone = unreached.filter(|it| it.site.as_ref().is_some_and(is_within)).map(|it| it.id).collect();
        drop(matcher);
        self.undo(undone);
    }

    /// The failure that the `rescue` was to take up is final after all.
    fn lose_in_rescue(&self, host: &str) {
        let play = self.play.lock().clone();
        let mut trail = self.trail(host);
        let failed_task = trail.lose();
        self.undo(trail.newly_undone());
        if let Some(task) = failed_task.filter(|_| !play.is_rollback) {
            let (host, attempts) = (host.to_owned(), Vec::new());
            self.note_down(&Entry::Failed { host, play: play.number, task, attempts, rescuable: false });
        }
    }

    fn roll_back(&self, hosts: &[Text]) {
        self.undo(hosts.iter().flat_map(|host| self.trail(host).undo_play()).collect());
        self.note_down(&Entry::Aborted { hosts: names(hosts) });
        self.play.lock().is_rollback = true;
    }

    pub(super) fn note_end_of_task(&self, key: TaskKey, end: TaskEnd) {
        let (task, play) = (key.info.task, self.play.lock().clone());
        let mut trail = self.trail(key.host);
        let attempts = trail.end_task(task.id, end == TaskEnd::Changed);
        // What fails because the run is being halted says nothing about the task.
        if matches!(end, TaskEnd::Rescuable | TaskEnd::Lost) && self.run.control.check().is_ok() && !play.is_rollback {
            let (host, rescuable) = (key.host.to_string(), end == TaskEnd::Rescuable);
            trail.fail(site::title(task), !rescuable);
            // Undone first: a journal that ends between the two has the host start the block over either way.
            self.undo(trail.newly_undone());
            self.note_down(&Entry::Failed { host, play: play.number, task: site::title(task), attempts, rescuable });
        }
    }
}
