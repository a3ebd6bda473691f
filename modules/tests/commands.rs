use std::time::Duration;

use understudy_compat::{Value, dict};
use understudy_modules::{Request, run_local};

use crate::{done, failure, request, run};

#[test]
fn the_environment_belongs_to_the_task() {
    let echo = request("command", dict! { "_raw_params" => "echo $WHAT" });
    let environment = vec![("WHAT".into(), "this".into())];
    assert_eq!(done(run_local(&Request { environment, ..echo.clone() })).get_str("stdout"), Some("this"));
    assert_eq!(done(run_local(&echo)).get_str("stdout"), Some("$WHAT"));
}

#[test]
fn large_input_and_output_do_not_block_each_other() {
    let text = "0123456789".repeat(100_000);
    assert_eq!(run("command", dict! { "_raw_params" => "cat", "stdin" => &text }).get_str("stdout"), Some(&*text));
}

#[test]
fn a_daemon_that_keeps_the_output_open_does_not_hold_the_task() {
    let result = run("shell", dict! { "_raw_params" => "sleep 600 & echo $!" });
    let still_running = run("shell", dict! { "_raw_params" => format!("kill {}", result.get_str("stdout").unwrap()) });
    assert_eq!(still_running.get("rc"), Some(&Value::Int(0)));
}

#[test]
fn a_timeout_kills_the_command() {
    let slow = request("shell", dict! { "_raw_params" => "sleep 600" });
    let result = done(run_local(&Request { timeout: Some(Duration::from_secs(1)), ..slow }));
    assert_eq!(
        failure(&result),
        "The shell action failed to execute in the expected time frame (1) and was terminated"
    );
}

#[test]
fn a_missing_program_fails_with_its_error_number() {
    let result = run("command", dict! { "argv" => vec!["no-such-program", "x"] });
    assert_eq!(failure(&result), "[Errno 2] No such file or directory: b'no-such-program'");
    assert_eq!(result.get("rc"), Some(&Value::Int(2)));
}
