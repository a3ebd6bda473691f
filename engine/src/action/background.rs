//! Jobs that `async` leaves running.

use std::time::Duration;

use understudy_compat::{Dict, Value, dict};

use super::{Invocation, failure};
use crate::event::JobState;
use crate::runtime::ActionError;

/// We look sooner than `poll` says at first, since most jobs end long before it.
const FIRST_LOOK: Duration = Duration::from_millis(50);

pub(super) fn async_status(invocation: &Invocation) -> Result<Dict, ActionError> {
    let job = invocation.text("jid").ok_or_else(|| ActionError::Failed("missing required arguments: jid".into()))?;
    ask(invocation, &job.into(), &invocation.text("mode").unwrap_or("status".into()))
}

fn ask(invocation: &Invocation, job: &Value, mode: &str) -> Result<Dict, ActionError> {
    let module = invocation.module("ansible.legacy.async_status")?;
    let mut request =
        invocation.request(&module, dict! { "jid" => job, "mode" => mode, "_async_dir" => invocation.job_folder() })?;
    request.background = None;
    invocation.call(&module, request)
}

/// The result of a job that an action started for itself, and that ends by its own time limit.
pub(super) fn outcome(invocation: &Invocation, job: &Value) -> Result<Dict, ActionError> {
    loop {
        let status = ask(invocation, job, "status")?;
        if has_ended(&status) {
            return ask(invocation, job, "cleanup").map(|_| status);
        }
        invocation.runtime.control.check().map_err(ActionError::Fatal)?;
        invocation.wait(FIRST_LOOK);
    }
}

fn has_ended(status: &Dict) -> bool {
    status.is_true("finished") || status.is_true("failed") || status.is_true("skipped")
}

/// Waits for the job that `started` describes. `report` is told of it once in each `poll`, and of its end.
pub(crate) fn await_job(
    invocation: &Invocation,
    started: &Dict,
    poll: Duration,
    mut report: impl FnMut(&Dict, JobState),
) -> Result<Dict, ActionError> {
    let Some(job) = started.get("ansible_job_id") else {
        return Ok(failure("No job id was returned by the async task"));
    };
    let limit = invocation.mode.background.unwrap_or_default();
    let (mut waited, mut pause, mut next_report) = (Duration::ZERO, FIRST_LOOK, poll);
    let mut last = started.clone();
    while next_report - poll < limit {
        let step = pause.min(next_report - waited);
        invocation.wait(step);
        invocation.runtime.control.check().map_err(ActionError::Fatal)?;
        (waited, pause) = (waited + step, (pause + pause / 2).min(poll));
        match ask(invocation, job, "status") {
            Ok(status) if has_ended(&status) => {
                ask(invocation, job, "cleanup")?;
                report(&status, if status.is_true("failed") { JobState::Failed } else { JobState::Succeeded });
                return Ok(status);
            }
            Ok(status) => last = status,
            // The job may be restarting the network or sshd.
            Err(ActionError::Unreachable(_)) if waited < limit => invocation.runtime.hosts.reset(invocation.target()?),
            Err(error) => return Err(error),
        }
        if waited >= next_report {
            report(&last, JobState::Running);
            next_report = next_report.saturating_add(poll);
        }
    }
    let message = format!("async task did not complete within the requested time - {}s", limit.as_secs());
    let late = dict! { "failed" => true, "msg" => message, "async_result" => last };
    report(&late, JobState::Failed);
    Ok(late)
}
