//! Callback, vars and inventory plugins, with the library that `UNDERSTUDY_PYTHON` names.

mod secrets;

use std::process::Command;

fn run(stdout_callback: &str) -> Option<String> {
    if std::env::var_os("UNDERSTUDY_PYTHON").is_none() {
        eprintln!("skipped: UNDERSTUDY_PYTHON is not set");
        return None;
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_understudy"));
    command
        .current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/plugins/project"))
        .env("PYTHONDONTWRITEBYTECODE", "1");
    let output =
        command.env("ANSIBLE_STDOUT_CALLBACK", stdout_callback).args(["-i", "hosts.yml", "play.yml"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).ok()
}

#[test]
fn a_callback_speaks_right_after_the_console_of_what_the_other_plugins_gave() {
    let Some(output) = run("default") else { return };
    assert!(output.contains("}\ntally: made Describe red 3\n"), "{output}");
    assert!(output.contains("tally: ok=1") && !output.contains("LOUD"), "{output}");
}

#[test]
fn a_python_callback_takes_the_consoles_place() {
    let Some(output) = run("loud") else { return };
    for once in ["LOUD", "TASK [Describe]", "\"msg\": \"red 3\"", "PLAY RECAP"] {
        assert_eq!(output.matches(once).count(), 1, "{output}");
    }
}
