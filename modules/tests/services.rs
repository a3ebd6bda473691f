use std::fs;

use understudy_compat::{Dict, dict};
use understudy_modules::{Request, run_local};

use crate::{done, request, run};

/// Runs `systemd` against a stand-in whose unit is in `state`, and returns the result and the verbs that changed it.
fn with_unit(state: &str, check_mode: bool, args: Dict) -> (Dict, String) {
    let folder = tempfile::tempdir().unwrap();
    let script = format!(
        "#!/bin/sh\ncase $1 in\nshow) echo LoadState=loaded; echo ActiveState={state};;\n\
         is-enabled) echo disabled; exit 1;;\n*) printf '%s ' $1 >> $0.log;;\nesac"
    );
    // A child writes it, because a file that this process had open may be busy in another test's fork.
    run(
        "shell",
        dict! { "_raw_params" => "cat > systemctl; chmod +x systemctl", "stdin" => script, "chdir" => folder.path() },
    );
    let environment = vec![("PATH".into(), folder.path().display().to_string())];
    let result = done(run_local(&Request { environment, check_mode, ..request("systemd", args) }));
    (result, fs::read_to_string(folder.path().join("systemctl.log")).unwrap_or_default())
}

#[test]
fn systemd_takes_only_the_steps_that_are_needed() {
    for (state, wanted, verbs) in [
        ("active", "started", ""),
        ("active", "restarted", "restart "),
        ("active", "stopped", "stop "),
        ("inactive", "reloaded", "start "),
        ("inactive", "stopped", ""),
    ] {
        let args = dict! { "name" => "web", "state" => wanted, "enabled" => false };
        let (result, taken) = with_unit(state, false, args.clone());
        assert_eq!((taken.as_str(), result.is_true("changed")), (verbs, !verbs.is_empty()));
        let (predicted, taken) = with_unit(state, true, args);
        assert_eq!((taken.as_str(), predicted.is_true("changed")), ("", !verbs.is_empty()));
    }
}
