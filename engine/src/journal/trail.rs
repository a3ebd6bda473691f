//! One host's way through this run: its attempts, the blocks that it is in, and what notified its handlers.

use std::collections::HashMap;

/// An attempt or a reading, whether it was made now or taken from the journal.
#[derive(Clone, Copy)]
pub(super) struct Step {
    pub id: u64,
    pub has_effects: bool,
    pub is_for_batch: bool,
    /// Whether it still counts when its block starts over.
    pub survives_undo: bool,
}

/// A block with a `rescue` or an `always`. Positions are those of [`Trail::steps`].
#[derive(Default)]
struct Block {
    name: String,
    start: usize,
    /// Where its first `rescue` or `always` began.
    cleanup: Option<usize>,
    /// Whether the host entered one of those with a failure.
    has_failed: bool,
    /// Whether that failure was another host's, as under `any_errors_fatal`.
    was_aborted: bool,
    /// Where the earliest block inside it starts that was cleaned up after the failure.
    inner_undone: Option<usize>,
}

#[derive(Default)]
pub(super) struct Trail {
    steps: Vec<Step>,
    blocks: Vec<Block>,
    /// The positions that the journal already says are undone.
    undone: std::ops::Range<usize>,
    /// Where the task or the item that is running began.
    task_start: usize,
    /// The task of its own that failed, until a `rescue` has dealt with that.
    failed_task: Option<String>,
    is_lost: bool,
    pub is_last_recalled: bool,
    /// Whether it runs handlers ahead of the tasks that its failure left undone. A resumed run has them due again.
    pub is_in_forced_handlers: bool,
    /// The task that it runs for its whole batch.
    pub task_for_batch: Option<u64>,
    /// The attempt behind the running task's change.
    change: Option<u64>,
    /// The task that last changed something, and the attempt behind that.
    last_change: Option<(u64, u64)>,
    topics: HashMap<String, u64>,
    handlers: HashMap<u64, u64>,
    /// The last attempt that notified the handler that is running.
    pub notified_by: Option<u64>,
}

impl Trail {
    pub fn add(&mut self, step: Step) {
        self.steps.push(step);
    }

    /// The running task's result comes from this attempt.
    pub fn note_result(&mut self, changed_by: u64) {
        self.change = self.change.max(Some(changed_by));
    }

    /// A task or an item has ended. Returns its steps.
    pub fn end_task(&mut self, task: u64, has_changed: bool) -> Vec<u64> {
        // A task that makes no call, such as `debug`, may still notify. Its change is as new as the call before it.
        let behind = self.change.take().or_else(|| Some(self.steps.iter().rfind(|step| step.has_effects)?.id));
        let earlier = self.last_change.filter(|(known, _)| *known == task).map(|(_, id)| id);
        let has_own_steps = self.task_start < self.steps.len();
        if has_changed && (has_own_steps || earlier.is_none()) {
            self.last_change = behind.max(earlier).map(|id| (task, id));
        }
        let start = std::mem::replace(&mut self.task_start, self.steps.len());
        self.steps[start..].iter().map(|step| step.id).collect()
    }

    pub fn fail(&mut self, task: String, is_final: bool) {
        self.failed_task = Some(task);
        self.is_lost |= is_final;
    }

    /// Returns the failed task, if its failure was not final until now.
    pub fn lose(&mut self) -> Option<String> {
        let was_lost = std::mem::replace(&mut self.is_lost, true);
        self.failed_task.clone().filter(|_| !was_lost)
    }

    pub fn notify(&mut self, topic: &str) {
        if let Some((_, id)) = self.last_change {
            self.topics.entry(topic.to_owned()).and_modify(|known| *known = id.max(*known)).or_insert(id);
        }
    }

    pub fn make_due(&mut self, topic: &str, handler: u64) {
        if let Some(id) = self.topics.get(topic).copied() {
            self.handlers.entry(handler).and_modify(|known| *known = id.max(*known)).or_insert(id);
        }
    }

    pub fn start_handler(&mut self, handler: u64) {
        self.notified_by = self.handlers.remove(&handler);
    }

    pub fn enter_block(&mut self, name: String) {
        // Only `clear_host_errors` brings a lost host to a new block outside all others.
        self.is_lost &= !self.blocks.is_empty();
        self.blocks.push(Block { name, start: self.steps.len(), ..Block::default() });
    }

    /// The batch goes into a `rescue` or an `always`. With `is_final`, no `rescue` is left for this host's failure.
    pub fn enter_cleanup(&mut self, has_failed: bool, is_final: bool) {
        let Some(block) = self.blocks.last_mut() else { return };
        block.cleanup.get_or_insert(self.steps.len());
        block.has_failed |= has_failed;
        block.was_aborted |= has_failed && self.failed_task.is_none();
        self.is_lost |= has_failed && is_final;
    }

    pub fn rescue(&mut self) {
        self.failed_task.take_if(|_| !self.is_lost);
        if let Some(block) = self.blocks.last_mut() {
            (block.has_failed, block.inner_undone) = (false, None);
        }
    }

    /// Whether it cleaned up the innermost block on behalf of its batch.
    pub fn has_cleaned_up_for_batch(&self) -> bool {
        let start = self.blocks.last().and_then(|block| block.cleanup).unwrap_or(self.steps.len());
        self.steps[start..].iter().any(|step| step.has_effects && step.is_for_batch)
    }

    /// Where the block starts over, if the host has cleaned up after a failure in it.
    fn undone_from(&self, block: &Block) -> Option<usize> {
        let has_cleaned_up = block.cleanup.is_some_and(|start| self.steps[start..].iter().any(|step| step.has_effects));
        (block.has_failed && has_cleaned_up).then_some(block.start).or(block.inner_undone)
    }

    pub fn block_names(&self) -> String {
        Vec::from_iter(self.blocks.iter().map(|block| block.name.as_str())).join(" ")
    }

    /// The outermost block that a lost host has to do again from its start.
    pub fn restarted_block(&self) -> Option<String> {
        let starts_over = |block: &&Block| self.is_lost && self.undone_from(block) == Some(block.start);
        self.blocks.iter().find(starts_over).map(|block| block.name.clone())
    }

    /// The steps of a lost host that cleaning up has undone, but for those that were returned before.
    pub fn newly_undone(&mut self) -> Vec<u64> {
        let start = self.blocks.iter().filter_map(|block| self.undone_from(block)).min().filter(|_| self.is_lost);
        start.map(|start| self.undo(start)).unwrap_or_default()
    }

    fn undo(&mut self, start: usize) -> Vec<u64> {
        let known = std::mem::replace(&mut self.undone, start..self.steps.len());
        (start..self.steps.len())
            .filter(|at| !known.contains(at) && !self.steps[*at].survives_undo)
            .map(|at| self.steps[at].id)
            .collect()
    }

    /// Leaves the innermost block, and returns the steps that have to be made again. `batch` says whether the block
    /// has lost any host for good, and if so, whether one host cleaned up for all.
    pub fn leave_block(&mut self, batch: BlockEnd) -> Vec<u64> {
        let mut undone = self.newly_undone();
        let Some(block) = self.blocks.pop() else { return undone };
        if let (Some(start), Some(outer)) = (self.undone_from(&block), self.blocks.len().checked_sub(1)) {
            let known = &mut self.blocks[outer].inner_undone;
            *known = Some(known.map_or(start, |known| known.min(start)));
        }
        match batch {
            BlockEnd::NoneLost => {}
            // The failure that it was rolled back for will not happen again, so it has to do the block after all.
            _ if block.was_aborted && !block.has_failed => undone.extend(self.undo(block.start)),
            BlockEnd::CleanedUpForBatch if block.has_failed => undone.extend(self.undo(block.start)),
            BlockEnd::CleanedUpForBatch => {
                undone.extend(self.steps[block.start..].iter().filter(|step| step.is_for_batch).map(|step| step.id))
            }
            BlockEnd::SomeLost => {}
        }
        undone
    }

    /// Every step of this play.
    pub fn undo_play(&mut self) -> Vec<u64> {
        self.undo(0)
    }
}

#[derive(Clone, Copy)]
pub(super) enum BlockEnd {
    NoneLost,
    SomeLost,
    CleanedUpForBatch,
}
