//! The order of tasks: sections, roles, blocks, `rescue` and `always`.
//!
//! The hosts walk the tree together. One that fails skips ahead to the section that takes it up again.

use std::sync::Arc;

use understudy_compat::pattern::fnmatch;

use super::batch::{Batch, Member};
use crate::error::Result;
use crate::playbook::{Block, Role, Sections, Step, Task};

/// What still lies ahead of a host that fails here.
#[derive(Clone, Copy, Default)]
pub(super) struct Safety {
    pub has_rescue: bool,
    pub has_always: bool,
    /// The handlers that `force_handlers` runs.
    pub has_forced_handlers: bool,
    pub is_in_handler: bool,
}

impl Batch<'_> {
    pub(super) fn play(&self, hosts: &[&Member]) -> Result<()> {
        self.gather_facts(hosts)?;
        for section in &self.setup.sections {
            if self.setup.force_handlers {
                let entered = active(hosts);
                self.steps(section, &entered, Safety { has_forced_handlers: true, ..Safety::default() })?;
                self.despite_failures(&entered, || self.flush_handlers(&entered, Safety::default()))?;
            } else {
                self.steps(section, hosts, Safety::default())?;
                self.flush_handlers(hosts, Safety::default())?;
            }
        }
        Ok(())
    }

    fn gather_facts(&self, hosts: &[&Member]) -> Result<()> {
        let needs_facts = |member: &&Member| self.setup.needs_facts(self.world, &member.host);
        let hosts: Vec<_> = hosts.iter().copied().filter(needs_facts).collect();
        Step::tasks(&self.setup.gathering, Sections::Body)
            .iter()
            .try_for_each(|task| self.task(task, &hosts, Safety::default()))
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

    pub(super) fn steps(&self, steps: &[Step], hosts: &[&Member], safety: Safety) -> Result<()> {
        for step in steps {
            match step {
                _ if self.is_stopped() => break,
                Step::Task(task) if self.is_before_start(task) => {}
                Step::Task(task) => self.task(task, hosts, safety)?,
                Step::Block(block) => self.block(block, &active(hosts), safety)?,
                Step::Role(role, steps) => self.role(role, steps, active(hosts), safety)?,
            }
        }
        Ok(())
    }

    fn is_before_start(&self, task: &Task) -> bool {
        let mut first = self.starts_at.lock();
        first.take_if(|first| *first == task.id);
        first.is_some()
    }

    fn block(&self, block: &Block, hosts: &[&Member], outer: Safety) -> Result<()> {
        if hosts.is_empty() {
            return Ok(());
        }
        let in_rescue = Safety { has_always: outer.has_always || !block.always.is_empty(), ..outer };
        let in_body = Safety { has_rescue: outer.has_rescue || !block.rescue.is_empty(), ..in_rescue };
        self.steps(&block.body, hosts, in_body)?;
        if !block.rescue.is_empty() {
            let failed = take_up_failed(hosts);
            self.steps(&block.rescue, &failed, in_rescue)?;
            active(&failed).iter().for_each(|member| self.world.effects.rescued(self.world, member.name()));
        }
        if !block.always.is_empty() {
            self.despite_failures(hosts, || self.steps(&block.always, hosts, outer))?;
        }
        for member in hosts {
            let mut state = member.state();
            state.failures = state.failures.min(1);
        }
        Ok(())
    }

    /// Lets failed hosts take part in `work`, after which they are failed again, unless it cleared their errors.
    fn despite_failures(&self, hosts: &[&Member], work: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut failed = take_up_failed(hosts);
        failed.retain(|member| !member.state().is_pardoned);
        failed.iter().for_each(|member| member.state().deferred_failures += 1);
        let result = work();
        for member in failed {
            let mut state = member.state();
            if state.deferred_failures > 0 {
                state.deferred_failures -= 1;
                state.failures += 1;
            }
        }
        result
    }

    /// A role runs once in a play for each host, unless it allows duplicates or all of its tasks were skipped.
    fn role(&self, role: &Role, steps: &[Step], mut hosts: Vec<&Member>, safety: Safety) -> Result<()> {
        hosts.retain(|member| role.allows_duplicates || !member.state().roles_completed.contains(&role.identity));
        self.steps(steps, &hosts, safety)?;
        for member in hosts {
            let mut state = member.state();
            state.is_leaving_role = false;
            state.failures = state.failures.min(1);
            if state.failures == 0 && state.roles_started.contains(&role.identity) {
                state.roles_completed.insert(role.identity);
            }
        }
        Ok(())
    }
}

pub(super) fn active<'a>(hosts: &[&'a Member]) -> Vec<&'a Member> {
    hosts.iter().copied().filter(|member| member.is_active()).collect()
}

fn take_up_failed<'a>(hosts: &[&'a Member]) -> Vec<&'a Member> {
    let take_up = |member: &&Member| {
        let mut state = member.state();
        let is_failed = state.failures > 0 && !state.has_ended && !state.is_unreachable;
        state.failures -= u32::from(is_failed);
        is_failed
    };
    hosts.iter().copied().filter(take_up).collect()
}
