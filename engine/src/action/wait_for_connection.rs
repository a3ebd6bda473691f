//! `wait_for_connection`

use std::time::{Duration, Instant};

use understudy_compat::{Dict, dict};

use super::{Invocation, failure};
use crate::runtime::ActionError;

/// Tries `attempt` on a new connection until it has no complaint. Returns the last one if time runs out.
pub(super) fn retry(
    invocation: &Invocation,
    limit: Duration,
    pause: Duration,
    mut attempt: impl FnMut(&Invocation) -> Result<Option<String>, ActionError>,
) -> Result<Option<String>, ActionError> {
    let (start, usual) = (Instant::now(), invocation.target()?);
    let timeout = invocation.seconds("connect_timeout")?.map(|time| time.as_secs()).filter(|seconds| *seconds > 0);
    let trial = invocation.through(timeout.map_or_else(|| usual.clone(), |seconds| usual.with_timeout(seconds)));
    loop {
        invocation.runtime.control.check().map_err(ActionError::Fatal)?;
        invocation.runtime.hosts.reset(usual);
        let outcome = attempt(&trial);
        if timeout.is_some() {
            invocation.runtime.hosts.reset(trial.target()?);
        }
        let complaint = match outcome {
            Err(ActionError::Unreachable(message) | ActionError::Failed(message)) => Some(message),
            other => other?,
        };
        if complaint.is_none() || start.elapsed() + pause >= limit {
            return Ok(complaint);
        }
        invocation.wait(pause);
    }
}

pub(super) fn wait_for_connection(invocation: &Invocation) -> Result<Dict, ActionError> {
    let limit = invocation.seconds("timeout")?.unwrap_or(Duration::from_secs(600));
    let pause = invocation.seconds("sleep")?.unwrap_or(Duration::from_secs(1));
    if invocation.mode.check {
        return Ok(dict! { "skipped" => true });
    }
    let start = Instant::now();
    invocation.wait(invocation.seconds("delay")?.unwrap_or_default());
    let complaint = retry(invocation, limit, pause, |trial| {
        let answer = trial.run_module("ansible.legacy.ping", Dict::new())?;
        Ok((answer.get_str("ping") != Some("pong"))
            .then(|| answer.get_str("msg").unwrap_or("ping test failed").to_owned()))
    })?;
    let mut result =
        complaint.map(|why| failure(format!("timed out waiting for ping module test: {why}"))).unwrap_or_default();
    result.insert("elapsed", start.elapsed().as_secs());
    Ok(result)
}
