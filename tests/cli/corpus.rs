//! The cases that were recorded from Ansible.

use std::process::Command;

use crate::project::{PROGRAM, Ran, repository};

#[test]
fn every_recorded_case_passes() {
    let is_installed = |program, flag| Command::new(program).arg(flag).output().is_ok();
    if !is_installed("python3", "-V") || !is_installed("ssh", "-V") {
        return eprintln!("skipped: the corpus needs python3 and ssh");
    }
    let mut check = Command::new(repository("tests/conformance/check"));
    if std::env::var_os("UNDERSTUDY_PYTHON").is_none() {
        eprintln!("skipped in part: the cases with Python plugins need UNDERSTUDY_PYTHON");
        let cases = std::fs::read_dir(repository("tests/conformance/cases")).unwrap();
        check.args(
            cases.map(|case| case.unwrap().file_name()).filter(|name| !name.to_string_lossy().starts_with("plugin-")),
        );
    }
    Ran::from(check.args(["--", PROGRAM])).exits(0).says(" 0 failed");
}
