//! `pause`

use std::time::{Duration, Instant};

use understudy_base::notice::Notice;
use understudy_base::prompt;
use understudy_compat::{Dict, Value, dict};

use super::{Invocation, failure};
use crate::runtime::ActionError;

pub(super) fn pause(invocation: &Invocation) -> Result<Dict, ActionError> {
    let (length, unit, scale) = match (invocation.seconds("minutes")?, invocation.seconds("seconds")?) {
        (Some(_), Some(_)) => return Ok(failure("parameters are mutually exclusive: minutes|seconds")),
        (None, Some(seconds)) => (Some(seconds.as_secs()), "seconds", 1.0),
        (minutes, None) => (minutes.map(|minutes| minutes.as_secs() * 60), "minutes", 60.0),
    };
    let (events, echoes) = (&invocation.runtime.events, invocation.switch("echo")?.unwrap_or(true));
    let hidden = if echoes { "" } else { " (output is hidden)" };
    let question = |text: &str| format!("[{}]\n{text}{hidden}:", invocation.key.info.title.trim());
    let now = || chrono::Local::now().format("%Y-%m-%d %H:%M:%S.%6f").to_string();
    let (start, clock, mut answer) = (now(), Instant::now(), String::new());

    if let Some(length) = length.map(|length| length.max(1)) {
        events.notify(Notice::Output(format!("Pausing for {length} seconds{hidden}")));
        if let Some(text) = invocation.text("prompt") {
            events.notify(Notice::Output(question(&text)));
        }
        invocation.wait(Duration::from_secs(length));
    } else if prompt::is_interactive() {
        events.flush();
        let question =
            question(&invocation.text("prompt").unwrap_or("Press enter to continue, Ctrl+C to interrupt".into()))
                + "\n";
        answer =
            if echoes { prompt::ask(&question) } else { prompt::ask_secret(&question) }.map_err(ActionError::Fatal)?;
    } else {
        events.warn("Not waiting for response to prompt as stdin is not interactive");
    }
    let paused = Value::from((clock.elapsed().as_secs_f64() / scale * 100.0).round() / 100.0);
    let result = dict! {
        "changed" => false, "rc" => 0, "stderr" => "", "stdout" => format!("Paused for {paused} {unit}"), "start" => start,
        "stop" => now(), "delta" => clock.elapsed().as_secs(), "echo" => echoes, "user_input" => answer,
    };
    Ok(result.to_unsafe())
}
