//! Running one task on one host: its conditions, its loop, its attempts.

use understudy_project::playbook::Task;

mod attempt;
mod host_task;
mod loops;
mod outcome;
mod register;
pub(crate) mod result_keys;
mod template_calls;

pub(crate) use self::host_task::HostTask;
pub(crate) use self::outcome::{FactsKind, Outcome, ReportKind};
pub(crate) use self::template_calls::RunCalls;

/// What the scheduler hands each task to.
pub(crate) trait Executor: Sync {
    fn run(&self, task: &HostTask) -> Outcome;

    /// Whether results may be unknown values. No task then waits for a host, and a keyword or an include that cannot be
    /// worked out is passed over.
    fn gives_unknown_results(&self) -> bool {
        false
    }

    /// Hears of an include that was passed over.
    fn pass_over(&self, _include: &Task) {}

    /// Hears of a `meta` task whose conditions the scheduler is about to test.
    fn before_meta(&self, _task: &HostTask) {}
}

/// Runs each task's action.
pub(crate) struct ActionExecutor;

impl Executor for ActionExecutor {
    fn run(&self, task: &HostTask) -> Outcome {
        task.run()
    }
}
