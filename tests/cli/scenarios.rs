//! The shell scripts in `tests/scenarios`.

use std::process::Command;

use crate::project::{PROGRAM, Ran, repository};

#[test]
fn every_scenario_passes() {
    Ran::from(Command::new(repository("tests/scenarios/run")).args(["--", PROGRAM])).exits(0).says(" 0 failed");
}
