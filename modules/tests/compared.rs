use std::fs;
use std::path::Path;

/// The short name of the module that a line's case runs.
fn module_of(case: &str) -> Option<&str> {
    case.split_once("task: {")?.1.split(':').next()?.rsplit('.').next()
}

/// A native module is a promise to do what Ansible's does, so each needs a case that runs under both.
#[test]
fn every_native_module_is_compared_with_ansibles() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests");
    let on_machines = fs::read_dir(tests.join("machine/cases")).unwrap().map(|entry| entry.unwrap().path());
    let files = on_machines.chain([tests.join("differential/modules.yml")]);
    let cases: String = files.map(|file| fs::read_to_string(file).unwrap()).collect();
    // A case that is declined is served by Ansible's module under both engines.
    let is_compared =
        |name: &str| cases.lines().any(|case| module_of(case) == Some(name) && !case.contains("declined: true"));
    let missing: Vec<_> = understudy_modules::names().iter().filter(|name| !is_compared(name)).collect();
    assert!(missing.is_empty(), "add a case to tests/differential/modules.yml for {missing:?}");
}
