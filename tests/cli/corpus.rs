//! The cases that were recorded from Ansible.

use std::process::Command;

use crate::project::{PROGRAM, Ran, repository};

#[test]
fn every_recorded_case_passes() {
    check_cases(&[], "UNDERSTUDY_PYTHON");
}

#[test]
fn every_case_recorded_from_the_newest_ansible_passes() {
    check_cases(&["--oracle", "2.22"], "UNDERSTUDY_NEWEST_PYTHON");
}

/// `library` is the variable that names the Python with the oracle's library.
fn check_cases(options: &[&str], library: &str) {
    let is_installed = |program, flag| Command::new(program).arg(flag).output().is_ok();
    if !is_installed("python3", "-V") || !is_installed("ssh", "-V") {
        return eprintln!("skipped: the corpus needs python3 and ssh");
    }
    let mut check = Command::new(repository("tests/conformance/check"));
    check.args(options);
    if let Some(python) = std::env::var_os(library) {
        check.env("UNDERSTUDY_PYTHON", python);
    } else {
        eprintln!("skipped in part: the cases with Python plugins need {library}");
        let cases = std::fs::read_dir(repository("tests/conformance/cases")).unwrap();
        check.args(
            cases.map(|case| case.unwrap().file_name()).filter(|name| !name.to_string_lossy().contains("plugin-")),
        );
    }
    Ran::from(check.args(["--", PROGRAM])).exits(0).says(" 0 failed");
}
