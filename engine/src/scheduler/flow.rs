//! The order of tasks: sections, roles, blocks, `rescue` and `always`.
//!
//! The hosts walk the tree together. One that fails skips ahead to the section that takes it up again.

use crate::runtime::Milestone;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use understudy_base::error::Result;
use understudy_compat::pattern::fnmatch;
use understudy_project::playbook::{Block, Role, Sections, Step, Task};

use super::batch::{Batch, BatchHost};
use super::host_state::{Failures, HostState};

/// The sections that a host which fails here will still run.
#[derive(Clone, Copy, Default)]
pub(super) struct FailureContext {
    pub has_rescue: bool,
    pub has_always: bool,
    /// The handlers that `force_handlers` runs.
    pub has_forced_handlers: bool,
    pub is_in_handler: bool,
}

impl Batch<'_> {
    pub(super) fn play(&self, hosts: &[&BatchHost]) -> Result<()> {
        self.gather_facts(hosts)?;
        for section in &self.setup.sections {
            if self.setup.force_handlers {
                let entered = active(hosts);
                self.steps(
                    section,
                    &entered,
                    FailureContext { has_forced_handlers: true, ..FailureContext::default() },
                )?;
                self.force_handlers(&entered)?;
            } else {
                self.steps(section, hosts, FailureContext::default())?;
                self.flush_handlers(hosts, FailureContext::default())?;
            }
        }
        Ok(())
    }

    fn force_handlers(&self, hosts: &[&BatchHost]) -> Result<()> {
        let failed: Vec<_> = hosts.iter().filter(|member| member.state().has_failed()).collect();
        let note = |are_running| {
            for member in &failed {
                self.runtime.effects.note(Milestone::ForcedHandlers { host: member.name(), are_running });
            }
        };
        note(true);
        self.despite_failures(hosts, || self.flush_handlers(hosts, FailureContext::default()))?;
        note(false);
        Ok(())
    }

    fn gather_facts(&self, hosts: &[&BatchHost]) -> Result<()> {
        let needs_facts = |member: &&BatchHost| self.setup.needs_facts(self.project, &member.host);
        let hosts: Vec<_> = hosts.iter().copied().filter(needs_facts).collect();
        Step::tasks(&self.setup.gathering, Sections::Body)
            .iter()
            .try_for_each(|task| self.task(task, &hosts, FailureContext::default()))
    }

    /// Returns whether the batch has anything to run, given `--start-at-task`.
    pub(super) fn find_start(&self) -> bool {
        let mut wanted = self.run.start_at.lock();
        let Some(pattern) = wanted.as_deref() else { return true };
        let is_wanted = |task: &Arc<Task>| {
            [task.name.to_string(), task.title(&task.name)]
                .iter()
                .any(|name| name == pattern || (!name.is_empty() && fnmatch(pattern, name)))
        };
        let steps = [&self.setup.gathering].into_iter().chain(&self.setup.sections);
        let Some(first) = steps.flat_map(|steps| Step::tasks(steps, Sections::BodyAndAlways)).find(is_wanted) else {
            return false;
        };
        let is_gathering = Step::tasks(&self.setup.gathering, Sections::Body).iter().any(|task| task.id == first.id);
        *self.starts_at.lock() = Some(first.id).filter(|_| !is_gathering);
        *wanted = None;
        true
    }

    pub(super) fn steps(&self, steps: &[Step], hosts: &[&BatchHost], on_failure: FailureContext) -> Result<()> {
        for step in steps {
            match step {
                _ if self.is_stopped() => break,
                Step::Task(task) if self.is_before_start(task) => {}
                Step::Task(task) => self.task(task, hosts, on_failure)?,
                Step::Block(block) => self.block(block, &active(hosts), on_failure)?,
                Step::Role(role, steps) => self.role(role, steps, active(hosts), on_failure)?,
            }
        }
        Ok(())
    }

    fn is_before_start(&self, task: &Task) -> bool {
        let mut first = self.starts_at.lock();
        first.take_if(|first| *first == task.id);
        first.is_some()
    }

    fn block(&self, block: &Block, hosts: &[&BatchHost], outer: FailureContext) -> Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        let in_rescue = FailureContext { has_always: outer.has_always || !block.always.is_empty(), ..outer };
        let in_body = FailureContext { has_rescue: outer.has_rescue || !block.rescue.is_empty(), ..in_rescue };
        let effects = &self.runtime.effects;
        let is_followed = effects.follows_progress() && !(block.rescue.is_empty() && block.always.is_empty());
        let names = is_followed.then(|| Vec::from_iter(hosts.iter().map(|member| member.name().clone())));
        names.iter().for_each(|hosts| effects.note(Milestone::BlockStart { hosts, body: &block.body }));
        self.steps(&block.body, hosts, in_body)?;
        let mut is_cut_short = false;
        if !block.rescue.is_empty() {
            let failed: Vec<_> =
                hosts.iter().copied().filter(|member| member.state().take_failure().is_some()).collect();
            failed.iter().for_each(|member| {
                effects.note(Milestone::Cleanup { host: member.name(), has_failed: true, is_final: false })
            });
            // A resumed run that replayed such a failure would be aborted at the same place.
            let was_aborted = self.has_too_many_failures.load(Ordering::Relaxed);
            self.steps(&block.rescue, &failed, in_rescue)?;
            is_cut_short = was_aborted && self.is_stopped() && !failed.is_empty();
            if is_cut_short {
                failed.iter().for_each(|member| effects.note(Milestone::RescueCutShort(member.name())));
            } else if !self.is_stopped() {
                active(&failed).iter().for_each(|member| effects.note(Milestone::Rescued(member.name())));
            }
        }
        if !block.always.is_empty() {
            for member in hosts.iter().filter(|_| is_followed) {
                let has_failed = member.state().has_failed();
                effects.note(Milestone::Cleanup { host: member.name(), has_failed, is_final: !outer.has_rescue });
            }
            self.despite_failures(hosts, || self.steps(&block.always, hosts, outer))?;
        }
        if let Some(names) = &names {
            let is_lost = |state: HostState| state.is_unreachable() || (state.has_failed() && !outer.has_rescue);
            effects.note(Milestone::BlockEnd {
                hosts: names,
                has_lost_any: is_cut_short || hosts.iter().any(|member| is_lost(*member.state())),
            });
        }
        hosts.iter().for_each(|member| member.state().leave_block());
        Ok(())
    }

    /// Lets failed hosts take part in `work`, after which they are failed again, unless it cleared their errors.
    fn despite_failures(&self, hosts: &[&BatchHost], work: impl FnOnce() -> Result<()>) -> Result<()> {
        let has_failed = |member: &&&BatchHost| matches!(member.state().take_failure(), Some(Failures::Pending(_)));
        let failed: Vec<_> = hosts.iter().filter(has_failed).collect();
        let clearings = self.error_clearings.load(Ordering::Relaxed);
        let result = work();
        if self.error_clearings.load(Ordering::Relaxed) == clearings {
            failed.iter().for_each(|member| member.state().fail());
        }
        result
    }

    /// A role runs once in a play for each host, unless it allows duplicates or all of its tasks were skipped.
    fn role(&self, role: &Role, steps: &[Step], mut hosts: Vec<&BatchHost>, on_failure: FailureContext) -> Result<()> {
        hosts.retain(|member| role.allows_duplicates || !member.progress().roles_completed.contains(&role.identity));
        self.steps(steps, &hosts, on_failure)?;
        for member in hosts {
            member.state().leave_role();
            let mut progress = member.progress();
            if member.state().failures() == Failures::None && progress.roles_started.contains(&role.identity) {
                progress.roles_completed.insert(role.identity);
            }
        }
        Ok(())
    }
}

pub(super) fn active<'a>(hosts: &[&'a BatchHost]) -> Vec<&'a BatchHost> {
    hosts.iter().copied().filter(|member| member.state().is_active()).collect()
}
