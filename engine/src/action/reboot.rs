//! `reboot`, for Linux hosts.

use std::time::{Duration, Instant};

use understudy_compat::shell::quote;
use understudy_compat::{Dict, Value, dict};
use understudy_modules::{Request, internal};

use super::wait_for_connection::retry;
use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) const ARGUMENTS: &[&str] = &[
    "boot_time_command",
    "connect_timeout",
    "msg",
    "post_reboot_delay",
    "pre_reboot_delay",
    "reboot_command",
    "reboot_timeout",
    "search_paths",
    "test_command",
];
const PAUSE: Duration = Duration::from_secs(2);

pub(super) fn reboot(invocation: &Invocation) -> Result<Dict, ActionError> {
    let start = Instant::now();
    let report = |rebooted: bool, problem: Option<String>| {
        let mut result =
            dict! { "changed" => rebooted, "rebooted" => rebooted, "elapsed" => start.elapsed().as_secs() };
        result.update(&problem.map(failure).unwrap_or_default());
        Ok(result)
    };
    if invocation.target()?.is_local() {
        return report(
            false,
            Some(format!("Running {} with local connection would reboot the control node.", invocation.task().action)),
        );
    }
    let limit = invocation.seconds("reboot_timeout")?.unwrap_or(Duration::from_secs(600));
    let (command, settling) =
        (shutdown_command(invocation)?, invocation.seconds("post_reboot_delay")?.unwrap_or_default());
    if invocation.mode.check {
        return report(true, None);
    }
    let identify = invocation.text("boot_time_command").unwrap_or("cat /proc/sys/kernel/random/boot_id".into());
    let before = match execute(invocation, &identify)? {
        Ok(boot) => boot,
        Err(why) => return report(false, Some(format!("Failed to get the host's boot time: {why}"))),
    };
    match execute(invocation, &command) {
        // The host may go down before it answers.
        Ok(Ok(_)) | Err(ActionError::Unreachable(_)) => invocation.wait(settling),
        Ok(Err(why)) => return report(false, Some(format!("Reboot command failed. Error was: '{why}'"))),
        Err(error) => return Err(error),
    }
    let timed_out = |what| Some(format!("Timed out waiting for {what} (timeout={})", limit.as_secs()));
    let is_new = |trial: &Invocation| {
        Ok(execute(trial, &identify)?.map_or_else(Some, |boot| (boot == before || boot.is_empty()).then_some(boot)))
    };
    if retry(invocation, limit, PAUSE, is_new)?.is_some() {
        return report(true, timed_out("last boot time check"));
    }
    let test = invocation.text("test_command").unwrap_or("whoami".into());
    let complaint = retry(invocation, limit, PAUSE, |trial| Ok(execute(trial, &test)?.err()))?;
    report(true, complaint.and(timed_out("post-reboot test command")))
}

fn shutdown_command(invocation: &Invocation) -> Result<String, ActionError> {
    let folders = match invocation.args.get("search_paths") {
        Some(Value::List(folders)) => folders.iter().map(Value::to_string).collect::<Vec<_>>().join(":"),
        _ => invocation
            .text("search_paths")
            .map(|folders| folders.replace(',', ":"))
            .unwrap_or("/sbin:/bin:/usr/sbin:/usr/bin:/usr/local/sbin".into()),
    };
    let minutes = invocation.seconds("pre_reboot_delay")?.unwrap_or_default().as_secs() / 60;
    let message = quote(&invocation.text("msg").unwrap_or("Reboot initiated by Ansible".into()));
    // BusyBox has no `shutdown`.
    let usual = || format!("if command -v shutdown; then shutdown -r +{minutes} {message}; else reboot; fi");
    Ok(format!("PATH={}; {}", quote(&folders), invocation.text("reboot_command").unwrap_or_else(usual)))
}

/// What a command prints if it succeeds, and otherwise why it did not.
fn execute(invocation: &Invocation, command: &str) -> Result<Result<String, String>, ActionError> {
    let request = Request {
        module: internal::EXEC.into(),
        ..invocation.request(invocation.action, dict! { "command" => command })?
    };
    let ran = invocation.send(None, request)?;
    let text = |key| ran.get_str(key).unwrap_or_default().trim();
    // A negative status is the signal with which the shutdown ended it.
    let has_succeeded = ran.get("rc").and_then(Value::as_i64).is_some_and(|rc| rc <= 0);
    Ok(if has_succeeded {
        Ok(text("stdout").into())
    } else {
        Err(format!("{}, {}{}", text("stdout"), text("stderr"), text("msg")))
    })
}
